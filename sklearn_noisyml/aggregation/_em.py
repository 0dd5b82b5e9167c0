"""The model of Dawid and Skene (1979), as functions on arrays.

Each item poses one *question* with one answer a class or, for multi-label votes, one yes-or-no question
a tag. Beliefs about the truth have shape (n_items, n_questions, n_answers). Confusion matrices have
shape (n_annotators, n_questions, n_answers, n_answers), with the true answer in the rows.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from .._progress import progress

MAX_ITER = 1000
TOL = 1e-4
PRIOR_VOTES = 5  # the weight of the crowd's accuracy in each annotator's
_MAX_CELLS = 50_000_000  # of all confusion matrices together: 400 MB
_BLOCK = 1 << 16  # entries normalised at once, so that they stay in the processor's cache


@dataclass(frozen=True)
class Ballots:
    """Votes in the form that the two steps multiply by."""

    # Row (item, question) marks the columns (annotator, question, answer) of its votes.
    matrix: sparse.csr_array
    n_votes: np.ndarray  # (n_items,)
    gold: np.ndarray  # (n_items, n_questions): the true answer, or -1
    weight: np.ndarray  # (n_items,)
    n_answers: int

    @cached_property
    def checked(self) -> np.ndarray:
        """Where a vote meets another vote or gold, of shape (n_items, n_questions)."""
        return (self.n_votes[:, None] > 1) | (self.gold >= 0)

    @cached_property
    def informed(self) -> np.ndarray:
        """Where there is a vote or gold, of shape (n_items, n_questions)."""
        return (self.n_votes[:, None] > 0) | (self.gold >= 0)

    @cached_property
    def informed_weight(self) -> np.ndarray:
        return self.informed * self.weight[:, None]


def make_ballots(
    item: np.ndarray,
    annotator: np.ndarray,
    answer: np.ndarray,
    *,
    n_annotators: int,
    n_answers: int,
    gold: np.ndarray,
    weight: np.ndarray,
) -> Ballots:
    """Arrange votes, whose `answer` has shape (n_votes, n_questions), as a sparse matrix."""
    n_items, n_questions = gold.shape
    shape = (n_items * n_questions, n_annotators * n_questions * n_answers)
    index = np.int32 if max(*shape, answer.size) < 2**31 else np.int64
    question = np.arange(n_questions, dtype=index)
    rows = item.astype(index)[:, None] * n_questions + question
    columns = (annotator.astype(index)[:, None] * n_questions + question) * n_answers + answer.astype(index)
    matrix = sparse.csr_array((np.ones(answer.size), (rows.ravel(), columns.ravel())), shape=shape)
    return Ballots(matrix, np.bincount(item, minlength=n_items), gold, weight, n_answers)


def _normalize(counts: np.ndarray) -> np.ndarray:
    # A product with ones is several times faster than a sum over a short last axis.
    flat = counts.reshape(-1, counts.shape[-1])
    return (flat / (flat @ np.ones(flat.shape[1]))[:, None]).reshape(counts.shape)


def _impose_gold(belief: np.ndarray, gold: np.ndarray) -> np.ndarray:
    if gold.max() >= 0:
        known = np.nonzero(gold >= 0)
        belief[known] = 0
        belief[(*known, gold[known])] = 1
    return belief


def most_likely(belief: np.ndarray) -> np.ndarray:
    """The likeliest answers. A tie goes to the first, and rounding does not break it."""
    best = reduce(np.maximum, np.moveaxis(belief, -1, 0))
    return (belief >= best[..., None] - 1e-10).argmax(axis=-1)


def class_shares(ballots: Ballots, belief: np.ndarray) -> np.ndarray:
    """How common each answer is, of shape (n_questions, n_answers), and never quite zero."""
    return _normalize((ballots.informed_weight.T[:, None] @ belief.swapaxes(0, 1))[:, 0] + 1)


def anchor_shares(shares: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Pull estimated class shares toward `anchor`, by a weighted geometric mean.

    Left free, the shares can run away when annotators favour a class and items have few votes: one class
    takes every item, and the confusion matrices merely repeat each annotator's habits. Tags are left
    free, because each annotator's habits are measured on all tags at once.
    """
    return shares if len(shares) > 1 else _normalize(shares**0.7 * anchor**0.3)


def vote_shares(ballots: Ballots) -> np.ndarray:
    """Each answer's share of an item's votes, or of all items' where it has none."""
    n_answers, matrix = ballots.n_answers, ballots.matrix
    by_answer = (matrix.data, matrix.indices % n_answers, matrix.indptr)
    counts = sparse.csr_array(by_answer, shape=(matrix.shape[0], n_answers)).toarray()
    belief = counts.reshape(*ballots.gold.shape, n_answers)
    belief /= np.maximum(ballots.n_votes, 1)[:, None, None]
    _impose_gold(belief, ballots.gold)
    items, questions = np.nonzero(~ballots.informed)
    belief[items, questions] = class_shares(ballots, belief)[questions]
    return belief


def count_confusions(ballots: Ballots, belief: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The expected number of times that each annotator gave each answer to each truth."""
    _, n_questions, n_answers = belief.shape
    if ballots.matrix.shape[1] * n_answers > _MAX_CELLS:
        raise ValueError(
            f"The annotators' confusion matrices over {max(n_answers, n_questions)} classes would hold "
            f"{ballots.matrix.shape[1] * n_answers:,} numbers; the limit is {_MAX_CELLS:,}. "
            "Check that the label is not free text, or merge rare classes."
        )
    weighted = belief if (weight == 1).all() else belief * weight[..., None]
    counts = ballots.matrix.T @ weighted.reshape(-1, n_answers)
    return counts.reshape(-1, n_questions, n_answers, n_answers).swapaxes(2, 3).copy()


def shrink_confusions(counts: np.ndarray, shared: np.ndarray | None = None) -> np.ndarray:
    """Turn counts into probabilities, leaning on coarser estimates where the counts are few.

    A confusion matrix leans on its annotator's one-number accuracy. That leans on the crowd's, which
    leans on 8 right votes in 10. The errors are spread evenly or, given the counts `shared`, as the crowd
    spreads them there. That needs features: votes cannot tell a confusion that all share from the truth.
    """
    _, n_questions, n_answers, _ = counts.shape
    if n_answers == 1:
        return np.ones_like(counts)
    right, total = np.einsum("aqkk->ak", counts), np.einsum("aqkl->ak", counts)
    if n_questions == 1:  # tags keep two numbers, as missing one is far likelier than inventing one
        right, total = right.sum(axis=1, keepdims=True), total.sum(axis=1, keepdims=True)
    crowd = (right.sum(axis=0) + 8) / (total.sum(axis=0) + 10)
    accuracy = ((right + PRIOR_VOTES * crowd) / (total + PRIOR_VOTES))[:, None, :, None]
    identity = np.eye(n_answers)
    errors = (1 - identity) / (n_answers - 1)
    expected = errors + accuracy * (identity - errors)
    if shared is not None and n_answers > 2:
        expected = _with_shared_errors(shared, accuracy, expected)
    return _normalize(counts + _prior_strength(counts, expected) * expected)


def _with_shared_errors(counts: np.ndarray, accuracy: np.ndarray, even: np.ndarray) -> np.ndarray:
    """Place each annotator on the path from guessing through the crowd's confusion matrix to perfection."""
    n_answers = counts.shape[-1]
    identity, chance = np.eye(n_answers), 1 / n_answers
    skill = np.maximum(accuracy - chance, 0.01)
    crowd = _normalize((skill * (counts + n_answers * even / len(counts))).sum(axis=0))
    typical = np.average(np.diag(crowd[0]), weights=np.einsum("aqkl->k", counts) + 1)
    below = chance + (accuracy - chance) / max(typical - chance, 1e-9) * (crowd - chance)
    above = crowd + (accuracy - typical) / (1 - typical) * (identity - crowd)
    return np.where(accuracy <= chance, even, np.where(accuracy < typical, below, above))


def _prior_strength(counts: np.ndarray, expected: np.ndarray) -> float:
    """How many votes the one-number model is worth: the fewer, the further the counts stray from it.

    For a row of n counts drawn around a Dirichlet prior of strength s, Pearson's statistic over its
    degrees of freedom has the mean 1 + (n - 1) / (s + 1). This solves that for s over all rows, starting
    from the strength 5.
    """
    n = np.einsum("aqkl->aqk", counts)
    squares = np.einsum("aqkl,aqkl->aqk", counts, counts / expected)
    pearson = (squares / np.maximum(n, 1) - n) / (counts.shape[-1] - 1)
    others = np.maximum(n - 1, 0)
    precision = others / (n + 5) ** 2
    excess = (np.vdot(precision, pearson - 1) + 1 / 6) / (np.vdot(precision, others) + 1)
    return max(1 / max(excess, 1 / 51) - 1, 1)


def log_likelihoods(ballots: Ballots, confusion: np.ndarray) -> np.ndarray:
    """The log-probability of each item's votes, given each truth."""
    table = np.log(confusion).swapaxes(2, 3).reshape(-1, ballots.n_answers)
    return (ballots.matrix @ table).reshape(*ballots.gold.shape, ballots.n_answers)


def softmax(logits: np.ndarray, offset: np.ndarray | None = None) -> np.ndarray:
    """Turn `logits`, plus one `offset` an answer, into probabilities. It may overwrite them."""
    flat = logits.reshape(-1, logits.shape[-1])
    step = max(1, _BLOCK // flat.shape[1])
    for start in range(0, len(flat), step):
        block = flat[start : start + step].T.copy()  # NumPy is slow along a short last axis
        if offset is not None:
            block += offset[:, None]
        block -= block.max(axis=0)
        np.exp(block, out=block)
        block /= block.sum(axis=0)
        flat[start : start + step] = block.T
    return flat.reshape(logits.shape)


def posterior(
    ballots: Ballots, confusion: np.ndarray, log_prior: np.ndarray, correlation: float = 0
) -> np.ndarray:
    """The belief about each truth, given the votes and gold.

    If errors on one item have a `correlation` ρ, its n votes count as n / (1 + (n − 1) ρ).
    """
    logits = log_likelihoods(ballots, confusion)
    if correlation:
        logits /= 1 + correlation * np.maximum(ballots.n_votes - 1, 0)[:, None, None]
    if log_prior.size == ballots.n_answers:  # one prior for all saves a pass over the items
        return _impose_gold(softmax(logits, log_prior.ravel()), ballots.gold)
    logits += log_prior
    return _impose_gold(softmax(logits), ballots.gold)


def dawid_skene(
    ballots: Ballots, *, max_iter: int = MAX_ITER, tol: float = TOL, verbose: bool | int = False
) -> tuple[np.ndarray, np.ndarray, int]:
    """Run EM from the vote shares. Returns the belief, the confusion matrices and the iterations."""
    checked, informed = ballots.checked, ballots.informed
    evidence = checked * ballots.weight[:, None]
    # Unless overlapping votes have measured the error rates, class frequencies must not overrule lone
    # votes: an assumed error rate would explain away every vote for a rare class.
    total = ballots.informed_weight.sum(axis=0)
    prior_power = np.where(informed & ~checked, evidence.sum(axis=0) / total, 1)[..., None]
    if (prior_power == 1).all():
        prior_power = np.ones(1)
    threshold = tol * (ballots.n_votes @ evidence).sum()

    belief = vote_shares(ballots)
    counts, voted = count_confusions(ballots, belief, evidence), class_shares(ballots, belief)
    for n_iter in progress(range(1, max_iter + 1), verbose=verbose, description="Dawid-Skene"):
        confusion = shrink_confusions(counts)
        shares = anchor_shares(class_shares(ballots, belief), voted)
        belief = posterior(ballots, confusion, prior_power * np.log(shares))
        previous, counts = counts, count_confusions(ballots, belief, evidence)
        if np.abs(counts - previous).sum() <= threshold:
            return belief, confusion, n_iter
    warnings.warn(
        f"Dawid-Skene did not converge in {max_iter} iterations. Raise max_iter or tol of DawidSkene.",
        ConvergenceWarning,
        stacklevel=3,
    )
    return belief, confusion, max_iter
