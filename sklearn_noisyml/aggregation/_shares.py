"""How common each class is. Left free, that runs away where the votes cannot pin it down."""

import numpy as np

from ._ballots import Ballots, impose_gold, normalize, total, weighted_sum
from ._rules import Rules


class IdentifiedShares:
    """The class shares, in which an item with fewer than three votes counts as its votes do.

    Two votes cannot tell a common class from one that the annotators favour: one class would take every
    item, and the confusion matrices would merely repeat each annotator's habits. Scores make up for the
    missing votes as far as they make the belief certain. The same holds for each tag. Two of the three
    votes must not be those of rules, as a class may just have more rules.
    """

    def __init__(self, ballots: Ballots, rules: Rules) -> None:
        self.ballots = ballots
        can_tell = (ballots.n_votes > 2) & (rules.other_votes(ballots) > 1)
        self.is_told = can_tell[:, None] | (ballots.gold >= 0)
        self.by_votes = self._split(self.is_told)
        weight, gold = ballots.informed_weight, impose_gold(np.zeros(ballots.shape), ballots.gold)
        # Someone who merely guessed would name a class on one in n_answers of its items.
        self.most = ballots.n_answers * _voted(ballots, weight) + weighted_sum(weight, gold)

    def of(self, belief: np.ndarray, *, has_scores: bool = False) -> np.ndarray:
        weight, voted = (
            self._split(np.where(self.is_told, 1, total(belief**2))) if has_scores else self.by_votes
        )
        return normalize(np.minimum(weighted_sum(weight, belief) + voted, self.most) + 1)

    def _split(self, say: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight of each belief that has this `say`, and the votes that count for the rest."""
        weight, n_votes = self.ballots.informed_weight, np.maximum(self.ballots.n_votes, 1)[:, None]
        return weight * say, _voted(self.ballots, weight * (1 - say) / n_votes)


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
