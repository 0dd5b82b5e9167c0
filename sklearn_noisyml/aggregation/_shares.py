"""How common each class is. Left free, that runs away where the votes cannot pin it down."""

import numpy as np

from ._ballots import Ballots, class_shares, normalize, total


def identified_shares(ballots: Ballots, belief: np.ndarray, *, has_scores: bool = False) -> np.ndarray:
    """The class shares, in which an item with fewer than three votes counts as its votes do.

    Two votes cannot tell a common class from one that the annotators favour: one class would take every
    item, and the confusion matrices would merely repeat each annotator's habits. Scores make up for the
    missing votes as far as they make the belief certain. Tags are left free, because each annotator's
    habits are measured on all tags at once.
    """
    if ballots.shape[1] > 1:
        return class_shares(ballots, belief)
    belief, has_gold = belief[:, 0], ballots.gold[:, 0] >= 0
    say = np.where((ballots.n_votes > 2) | has_gold, 1, total(belief**2) if has_scores else 0)
    weight = ballots.informed_weight[:, 0]
    counts = (weight * say) @ belief + _voted(ballots, weight * (1 - say) / np.maximum(ballots.n_votes, 1))
    # Someone who merely guessed would name a class on one in n_answers of its items.
    most = ballots.n_answers * _voted(ballots, weight) + weight[has_gold] @ belief[has_gold]
    return normalize(np.minimum(counts, most) + 1)[None]


def _voted(ballots: Ballots, weight: np.ndarray) -> np.ndarray:
    """The weighted number of votes for each class."""
    return np.bincount(ballots.marks.answer, ballots.matrix.T @ weight, ballots.n_answers)


def checked_share(ballots: Ballots) -> np.ndarray:
    """For each question, the share of the informed items on which votes can be checked."""
    return (ballots.weight @ ballots.checked) / ballots.informed_weight.sum(axis=0)


def trust_in_shares(ballots: Ballots, checked: np.ndarray) -> np.ndarray:
    """The power to which the class shares are raised as each item's prior; it broadcasts against a belief.

    Unless overlapping votes have measured the error rates, class frequencies must not overrule lone
    votes: an assumed error rate would explain away every vote for a rare class. So for a lone vote the
    shares count only as far as the votes were `checked`.
    """
    if (checked == 1).all():
        return np.ones(1)
    return np.where(ballots.informed & ~ballots.checked, checked, 1)[..., None]
