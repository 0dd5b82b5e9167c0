"""Annotators' confusion matrices, shrunk toward coarser estimates where the votes are few.

A matrix is proportional to counts + s · T. T has the annotator's accuracy on its diagonal, and is tilted
toward their favourite classes. That accuracy gets 5 extra votes at the crowd's, which gets 10 at 0.8. The
strength s, between 1 and 50, is a moment estimate. For tags, T holds the annotator's sensitivity and
specificity over all tags.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._stored import part
from ._ballots import Ballots, Marks, count_marks, normalize, summing, total

PRIOR_VOTES = 5  # the weight of the crowd's accuracy in each annotator's


@part("expectation")
@dataclass(frozen=True)
class Expectation:
    """The confusion matrices that a few numbers per annotator predict.

    Each has the annotator's `accuracy` on its diagonal, and shares out the rest by `spread`. Its columns
    are then tilted by the annotator's `leaning` toward each answer.
    """

    accuracy: np.ndarray  # (n_annotators + 1, n_answers)
    spread: np.ndarray  # (n_answers, n_answers): the truth in the rows, which sum to 1 around a zero diagonal
    leaning: np.ndarray  # (n_annotators + 1, n_answers)

    def table(self, marks: Marks) -> np.ndarray:
        """The chance of each mark given each truth, of shape (n_marks, n_answers)."""
        right, wrong = self.accuracy, 1 - self.accuracy
        row_sums = right * self.leaning + wrong * (self.leaning @ self.spread.T)
        table = (wrong / row_sums).take(marks.annotator, axis=0)
        table *= self.spread.T.take(marks.answer, axis=0)
        table[np.arange(len(table)), marks.answer] = (right / row_sums)[marks.annotator, marks.answer]
        table *= self.leaning[marks.annotator, marks.answer, None]
        return table


@part("confusions")
@dataclass(frozen=True)
class Confusions:
    """P(vote | truth) = (counts + strength · expected) / (totals + strength).

    Arrays by annotator end in one more, of whom nothing is known.
    """

    keys: np.ndarray  # (n_marks,): each mark's position among all that are possible, ascending
    counts: np.ndarray  # (n_marks, n_answers): one column per truth
    totals: np.ndarray  # (n_annotators + 1, n_questions, n_answers)
    expected: Expectation
    strength: float

    def table(self, marks: Marks) -> np.ndarray:
        """The chance of each mark given each truth, of shape (n_marks, n_answers)."""
        table = self.expected.table(marks)
        table *= self.strength
        keys = np.ravel_multi_index(marks, self.totals.shape)
        if np.array_equal(keys, self.keys):
            table += self.counts
        else:
            position = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
            is_known = self.keys[position] == keys
            table[is_known] += self.counts[position[is_known]]
        table /= (self.totals + self.strength)[marks.annotator, marks.question]
        return table

    def table_without(self, marks: Marks, truth: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Like `table`, as if each mark had met its `truth` less often by `weight`."""
        each, (_, n_questions, n_answers) = np.arange(len(truth)), self.totals.shape
        spread, totals = self.expected.spread, self.totals[marks.annotator, marks.question]
        met = weight[:, None] * (truth[:, None] == np.arange(n_answers))
        accuracy, leaning = self.expected.accuracy[marks.annotator], self.expected.leaning[marks.annotator]
        n_votes, gone = self.totals.sum(axis=1)[marks.annotator], met
        if n_questions == 1:
            n_votes, gone = total(n_votes)[:, None], weight[:, None]
        if (self.expected.leaning != 1).any():
            predicted = totals * accuracy + (totals * (1 - accuracy)) @ spread + 1
            voted = leaning * predicted
            voted[each, marks.answer] -= weight
            predicted -= met * accuracy + (met * (1 - accuracy)) @ spread
            leaning = np.maximum(voted, 1) / np.maximum(predicted, 1)
        surprise = (marks.answer == truth) - accuracy[each, truth]
        accuracy = accuracy - gone * surprise[:, None] / (n_votes + PRIOR_VOTES - gone)
        expected = Expectation(accuracy.clip(1e-6, 1 - 1e-6), spread, leaning).table(
            marks._replace(annotator=each)
        )
        counts = self.table(marks) * (totals + self.strength) - self.strength * self.expected.table(marks)
        return (np.maximum(counts - met, 0) + self.strength * expected) / (
            np.maximum(totals - met, 0) + self.strength
        )

    def __array__(self, dtype: None = None, copy: bool | None = None) -> np.ndarray:
        """All of them, of shape (n_annotators, n_questions, n_answers, n_answers), the truth in the rows."""
        *shape, n_answers = self.totals[:-1].shape
        annotator, question = np.indices(shape).reshape(2, -1)
        matrices = np.empty((*shape, n_answers, n_answers))
        for answer in range(n_answers):
            column = self.table(Marks(annotator, question, np.full(len(question), answer)))
            matrices[..., answer] = column.reshape(*shape, n_answers)
        return matrices


def shrink_confusions(
    ballots: Ballots, counts: np.ndarray, *, pools: float = 0.0, leans: bool = True
) -> Confusions:
    """Estimate the confusion matrices from the `counts` of each mark and truth.

    A matrix is shrunk toward its annotator's one-number accuracy and, if it `leans`, their favourite classes.
    The accuracy is shrunk toward the crowd's, and that toward 8 right votes in 10. Errors are expected to
    spread evenly or, as far as it `pools`, to fall where the whole crowd's do.
    """
    marks, (_, n_questions, n_answers) = ballots.marks, ballots.shape
    totals = np.zeros((ballots.n_annotators + 1, n_questions, n_answers))
    totals[:-1] = (ballots.by_question @ counts).reshape(-1, n_questions, n_answers)
    keys, spread = np.ravel_multi_index(marks, totals.shape), even_spread(n_answers)
    accuracy = _shrunk_accuracy(marks, counts, totals, balanced=leans and n_answers == 2)
    if pools and n_answers > 2:
        pooled, odds = _pooled_errors(ballots, counts, accuracy[:, 0])
        spread += pools * (pooled - spread)
        accuracy = accuracy / (accuracy + odds**pools * (1 - accuracy))
    expected = Expectation(accuracy, spread, np.ones_like(accuracy))
    if n_answers == 1:
        return Confusions(keys, counts, totals, expected, 1.0)
    strength = _prior_strength(ballots, counts, totals[:-1], expected.table(marks))
    if leans and n_answers > 2:  # with two, a leaning is all that the matrix adds to the accuracy
        voted = np.bincount(keys, total(counts), totals.size).reshape(accuracy.shape)
        predicted = totals[:, 0] * accuracy + (totals[:, 0] * (1 - accuracy)) @ spread
        expected = replace(expected, leaning=(voted + 1) / (predicted + 1))
    return Confusions(keys, counts, totals, expected, strength)


def measure_confusions(ballots: Ballots, belief: np.ndarray, checked: np.ndarray) -> Confusions:
    """The annotators' confusions with a finished belief, on the votes that could be `checked`."""
    counts = count_marks(ballots, belief, checked * ballots.weight[:, None])
    return shrink_confusions(ballots, counts, pools=1)


def _shrunk_accuracy(marks: Marks, counts: np.ndarray, totals: np.ndarray, *, balanced: bool) -> np.ndarray:
    """By annotator and truth. Only tags differ by truth: missing one is likelier than inventing one.

    If `balanced`, the classes count alike. Otherwise a favourite class, which two classes get no leaning for,
    would pass for accuracy as soon as that class took every item, and EM would head there.
    """
    n_annotators, n_questions, n_answers = totals.shape
    if n_answers == 1:
        return np.ones((n_annotators, 1))
    hits = counts[np.arange(len(counts)), marks.answer]
    right = np.bincount(marks.annotator * n_answers + marks.answer, hits, n_annotators * n_answers)
    right, voted = right.reshape(-1, n_answers), np.einsum("aqk->ak", totals)
    if n_questions == 1:
        sizes = voted.sum(axis=0) + 1
        weight = sizes.mean() / sizes if balanced else np.ones(n_answers)
        right, voted = (right @ weight)[:, None], (voted @ weight)[:, None]
    crowd = (right.sum(axis=0) + 8) / (voted.sum(axis=0) + 10)
    return (right + PRIOR_VOTES * crowd) / (voted + PRIOR_VOTES) * np.ones(n_answers)


def _prior_strength(ballots: Ballots, counts: np.ndarray, totals: np.ndarray, expected: np.ndarray) -> float:
    """How many votes the one-number model is worth: the fewer, the further the counts stray from it.

    For a row of n counts drawn around a Dirichlet prior of strength s, Pearson's statistic over its
    degrees of freedom has the mean 1 + (n - 1) / (s + 1). This solves that for s over all rows, starting
    from the strength 5.
    """
    n = totals.reshape(-1, ballots.n_answers)
    np.divide(counts, expected, out=expected)
    expected *= counts
    pearson = ((ballots.by_question @ expected) / np.maximum(n, 1) - n) / (ballots.n_answers - 1)
    others = np.maximum(n - 1, 0)
    precision = others / (n + 5) ** 2
    excess = (np.vdot(precision, pearson - 1) + 1 / 6) / (np.vdot(precision, others) + 1)
    return float(max(1 / max(excess, 1 / 51) - 1, 1))


def even_spread(n_answers: int) -> np.ndarray:
    return (1 - np.eye(n_answers)) / max(n_answers - 1, 1)


def _pooled_errors(
    ballots: Ballots, counts: np.ndarray, accuracy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the crowd's errors go, and by what factor each class changes the odds of an error.

    Annotators count by the root of their skill, as those who guess say little of which classes look alike.
    Where errors are few, they are expected to spread evenly or, for ordered classes, by their distance.
    """
    n_answers = ballots.n_answers
    skill = np.sqrt(np.maximum(accuracy - 1 / n_answers, 0.01))[ballots.marks.annotator]
    skill /= np.average(skill, weights=total(counts) + 1e-12)
    errors = ((summing(ballots.marks.answer, n_answers) * skill) @ counts).T
    right = errors.diagonal().copy()
    np.fill_diagonal(errors, 0)
    typical = (right.sum() + 1) / (right.sum() + errors.sum() + 2)
    odds = (total(errors) / (1 - typical) + PRIOR_VOTES) / (right / typical + PRIOR_VOTES)
    expected = np.ones_like(errors)
    if ballots.is_ordinal:
        distance = np.abs(np.subtract.outer(*[np.arange(n_answers)] * 2))
        expected = (np.bincount(distance.ravel(), errors.ravel() + 1) / np.bincount(distance.ravel()))[
            distance
        ]
    np.fill_diagonal(expected, 0)
    return normalize(errors + (n_answers - 1) * normalize(expected)), odds
