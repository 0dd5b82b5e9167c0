"""How common each class is. Left free, that runs away where the votes cannot pin it down."""

import numpy as np

from ._ballots import Ballots, normalize, total, weighted_sum
from ._rules import Rules


def identified_shares(
    ballots: Ballots, belief: np.ndarray, rules: Rules, *, has_scores: bool = False
) -> np.ndarray:
    """The class shares, in which an item with fewer than three votes counts as its votes do.

    Two votes cannot tell a common class from one that the annotators favour: one class would take every
    item, and the confusion matrices would merely repeat each annotator's habits. Scores make up for the
    missing votes as far as they make the belief certain. The same holds for each tag. Two of the three
    votes must not be those of rules, as a class may just have more rules.
    """
    weight, has_gold, n_votes = ballots.informed_weight, ballots.gold >= 0, ballots.n_votes[:, None]
    can_tell = (n_votes > 2) & (rules.other_votes(ballots)[:, None] > 1)
    say = np.where(can_tell | has_gold, 1, total(belief**2) if has_scores else 0)
    counts = weighted_sum(weight * say, belief) + _voted(ballots, weight * (1 - say) / np.maximum(n_votes, 1))
    # Someone who merely guessed would name a class on one in n_answers of its items.
    most = ballots.n_answers * _voted(ballots, weight) + weighted_sum(weight * has_gold, belief)
    return normalize(np.minimum(counts, most) + 1)


def _voted(ballots: Ballots, weight: np.ndarray) -> np.ndarray:
    """The weighted number of votes for each answer to each question."""
    marks, (_, n_questions, n_answers) = ballots.marks, ballots.shape
    by_mark = ballots.matrix.T @ weight.ravel()
    counts = np.bincount(marks.question * n_answers + marks.answer, by_mark, n_questions * n_answers)
    return counts.reshape(n_questions, n_answers)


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
