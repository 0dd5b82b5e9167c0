"""Rules: annotators who only ever vote one class, and otherwise abstain.

Their confusion matrix is the same in every row, so it says nothing. What tells is *that* they voted, so a
vote counts by the rule's rate of voting on each true class. That rate is measured on the items that have
another vote or gold. Rules overlap little, so it is shrunk hard toward that of a rule which is right 8 times
in 10.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._stored import part
from ._ballots import Ballots, Marks, normalize, total
from ._confusions import Confusions

_BY_CHANCE = 0.01  # the risk that any ordinary annotator is taken for a rule
_PRECISION, _PRIOR_VOTES = 0.8, 20  # that is expected where the classes are equally common, and its weight


@part("rules")
@dataclass(frozen=True)
class Rules:
    """Arrays by annotator end in one more, of whom nothing is known."""

    answer: np.ndarray  # the class of each rule, and -1 for the others
    n_votes: np.ndarray
    sizes: np.ndarray  # how many items each class is believed to have

    def given(self, ballots: Ballots, shares: np.ndarray) -> "Rules":
        return replace(self, sizes=ballots.informed_weight[:, 0].sum() * shares[0])

    def other_votes(self, ballots: Ballots) -> np.ndarray:
        """How many of each item's votes are not those of rules."""
        if self.answer.max() < 0:
            return ballots.n_votes
        return ballots.matrix @ (self.answer[ballots.marks.annotator] < 0)


def no_rules(ballots: Ballots) -> Rules:
    return Rules(np.full(ballots.n_annotators + 1, -1), np.zeros(ballots.n_annotators + 1), np.zeros(0))


def find_rules(ballots: Ballots) -> Rules:
    rules, marks = no_rules(ballots), ballots.marks
    if ballots.gold.shape[1] > 1 or ballots.n_answers == 1:
        return rules
    n_votes = ballots.matrix.T @ ballots.weight
    n_classes = np.bincount(marks.annotator, n_votes > 0, len(rules.answer))
    share = np.bincount(marks.answer, n_votes)[marks.answer] / n_votes.sum()
    is_unlikely = share**n_votes < _BY_CHANCE / np.count_nonzero(n_classes)
    is_rule = (n_classes[marks.annotator] == 1) & is_unlikely
    rules.answer[marks.annotator[is_rule]] = marks.answer[is_rule]
    rules.n_votes[marks.annotator[is_rule]] = n_votes[is_rule]
    return rules


def mark_chances(marks: Marks, confusions: Confusions, rules: Rules) -> np.ndarray:
    """The chance of each mark given each truth, of shape (n_marks, n_answers); a rule's up to a factor."""
    chances, is_rule = confusions.table(marks), rules.answer[marks.annotator] == marks.answer
    if is_rule.any():
        chances[is_rule] = normalize(_rates(marks.annotator[is_rule], confusions, rules))
    return chances


def _rates(who: np.ndarray, confusions: Confusions, rules: Rules) -> np.ndarray:
    """How often the rules `who` vote on an item of each class: the posterior mean under a gamma prior."""
    n_answers, fired = len(rules.sizes), confusions.totals[who, 0]
    is_own = rules.answer[who, None] == np.arange(n_answers)
    # The votes that nothing could check were not counted, so their items are no chances to vote either.
    unchecked = np.maximum(rules.n_votes[who] - total(fired), 0)
    chances = np.maximum(rules.sizes - is_own * unchecked[:, None], fired)
    odds, n_fired = _PRECISION / (1 - _PRECISION) * (n_answers - 1), total(fired) + 0.5
    n_own, n_other = total(chances * is_own) + 0.25, total(chances * ~is_own) + 0.25
    # No rate is above 1, so a rule that hardly ever abstains is expected to say nothing.
    own = np.minimum(odds * n_fired / (odds * n_own + n_other), 1)
    expected = np.where(is_own, own[:, None], ((n_fired - own * n_own) / n_other)[:, None])
    prior = _PRIOR_VOTES / n_answers
    return (fired + prior) / (chances + prior / expected)
