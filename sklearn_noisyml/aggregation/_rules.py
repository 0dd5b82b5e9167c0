"""Rules: annotators who only ever vote one class, and otherwise abstain.

Their confusion matrix is the same in every row, so it says nothing. What tells is *that* they voted: by
Bayes's rule the chance of it is proportional to P(truth | the rule voted) / P(truth).
"""

import numpy as np

from ._ballots import Ballots, Marks, normalize
from ._confusions import PRIOR_VOTES, Confusions

_BY_CHANCE = 0.01  # the risk that any ordinary annotator is taken for a rule


def find_rules(ballots: Ballots) -> np.ndarray:
    """The class of each rule, and -1 for the others and for one more, unknown annotator."""
    rules, marks = np.full(ballots.n_annotators + 1, -1), ballots.marks
    if ballots.gold.shape[1] == 1:
        n_votes = ballots.matrix.T @ ballots.weight
        n_classes = np.bincount(marks.annotator, n_votes > 0, len(rules))
        share = np.bincount(marks.answer, n_votes)[marks.answer] / n_votes.sum()
        is_unlikely = share**n_votes < _BY_CHANCE / np.count_nonzero(n_classes)
        is_rule = (n_classes[marks.annotator] == 1) & is_unlikely
        rules[marks.annotator[is_rule]] = marks.answer[is_rule]
    return rules


def mark_chances(marks: Marks, confusions: Confusions, rules: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The chance of each mark given each truth, of shape (n_marks, n_answers); a rule's up to a factor."""
    chances, is_rule = confusions.table(marks), rules[marks.annotator] == marks.answer
    if is_rule.any():
        own = Marks(*(field[is_rule] for field in marks))
        anyone = own._replace(annotator=np.full(len(own.answer), -1))
        expected = normalize(confusions.expected.table(anyone))
        chances[is_rule] = normalize((confusions.totals[own.annotator, 0] + PRIOR_VOTES * expected) / shares)
    return chances
