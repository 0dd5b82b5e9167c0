"""How much less an item's votes are worth together than one by one.

Lures explain the errors that some annotators visibly share. Items also differ by degrees in how clear they
are, which makes all votes on an item err together. So every vote after the first is discounted by a share δ:
n votes count as 1 + (n − 1)(1 − δ). δ is chosen by how well an item's other votes then predict each of them.

The prior of δ is 0 with probability one half, and otherwise even up to 0.9. Its mean, 0.24, stands where that
test says nothing: below three votes, for ordered classes, and where votes were bought by disagreement.

What misleads people misleads a classifier too. So the votes and the scores are taken for two witnesses with
the correlation δ, as far as the scores are clear.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._rows import distinct_rows
from ._ballots import Ballots, answer_counts, class_shares, count_marks, normalize, softmax, total
from ._confusions import PRIOR_VOTES
from ._lures import Tables, group_claims

_DISCOUNTS = np.linspace(0, 0.9, 19)
_PRIOR = np.append(0.5, np.full(18, 0.5 / 18))  # even odds that the votes are independent
_SHARPENINGS = np.exp(np.arange(0, 3.1, 0.3))
_ADAPTIVE = 0.3  # a correlation. Real crowds that were asked evenly stay below it, and rounds reach 0.9.
_MAX_VOTES = 20_000  # held out; ample for one number
_MAX_CELLS = 8_000_000  # of the other votes of those, times the answers


def worth(n_votes: np.ndarray, discount: float) -> np.ndarray:
    """What each of `n_votes` votes on one item counts for."""
    return 1 - discount * (1 - 1 / np.maximum(n_votes, 1))


def joint_worth(logits: np.ndarray, shares: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """What the `logits` of two correlated witnesses count for, by item and question.

    The likeliest answer keeps the lead that its share alone gives it, so that a rare one stays rare.
    """
    if logits.shape[-1] == 1:
        return np.ones(logits.shape[:-1])
    best_two = np.argpartition(logits, -2, axis=-1)[..., -2:]
    lead, by_share = (
        np.diff(np.take_along_axis(values, best_two, axis=-1))[..., 0]
        for values in (logits, np.log(shares)[None])
    )
    kept = np.clip(by_share / np.maximum(lead, 1e-12), 0, 1)
    return kept + (1 - kept) / (1 + correlation)


class _HeldOut(NamedTuple):
    row: np.ndarray
    mark: np.ndarray
    weight: np.ndarray


def estimate_discount(
    ballots: Ballots, tables: Tables, panel: np.ndarray, log_prior: np.ndarray, belief: np.ndarray
) -> float:
    """The posterior mean of δ.

    A held-out vote is predicted as in MACE (Hovy et al., 2013): its annotator either looks, and draws an
    answer from the belief about the item, or guesses by habit. Wavering items and careless annotators can
    explain the same disagreement, so for each δ the odds of looking are raised by the factor that fits best.
    """
    log_prior = np.broadcast_to(log_prior, ballots.shape).reshape(-1, ballots.n_answers)
    held = _hold_out(ballots, log_prior)
    # Related annotators are known to stray from the belief together, and between ordered classes a near
    # miss is to be expected of anyone. Neither says how clear the items are.
    held = _HeldOut(*(field[panel[ballots.marks.annotator[held.mark]] == 0] for field in held))
    if not len(held.row) or ballots.is_ordinal or _follows_disagreement(ballots):
        return float(_PRIOR @ _DISCOUNTS)
    each = np.arange(len(held.row))
    own = sparse.csr_array((np.ones(len(each)), (each, held.mark)), (len(each), ballots.matrix.shape[1]))
    evidence = group_claims(ballots.matrix[held.row] - own, ballots, panel).weigh(tables).evidence
    n_others = ballots.n_votes[held.row // ballots.shape[1]] - 1
    looks, guess = _skill_and_habit(ballots, belief, held)
    odds = _SHARPENINGS[:, None] * looks / (1 - looks)

    log_likelihood = np.empty(len(_DISCOUNTS))
    for index, discount in enumerate(_DISCOUNTS):
        others = softmax(log_prior[held.row] + evidence * worth(n_others, discount)[:, None])
        chance = (odds * others[each, ballots.marks.answer[held.mark]] + guess) / (odds + 1)
        log_likelihood[index] = (np.log(chance) @ held.weight).max()
    return float(softmax(log_likelihood + np.log(_PRIOR)) @ _DISCOUNTS)


def _follows_disagreement(ballots: Ballots) -> bool:
    """Whether the items got more votes where their first ones disagreed.

    Then agreeing votes foretell a dissenting one, and held-out votes would call for the highest δ.
    """
    weight = ballots.weight * (ballots.n_votes > 1)
    if np.ptp(ballots.n_votes[weight > 0]) == 0:
        return False
    n_votes, counts = np.maximum(ballots.n_votes, 2), answer_counts(ballots)
    agreement = total(counts * (counts - 1)).mean(axis=1) / (n_votes * (n_votes - 1))
    covariance = np.cov(agreement, 1 / n_votes, aweights=weight, ddof=0)
    return bool(covariance[0, 1] > _ADAPTIVE * np.sqrt(covariance[0, 0] * covariance[1, 1]) + 1e-12)


def _hold_out(ballots: Ballots, log_prior: np.ndarray) -> _HeldOut:
    """Each vote of a sample of the rows. Only three or more votes on an item show δ."""
    n_votes = np.repeat(ballots.n_votes, ballots.shape[1])
    cells = n_votes**2 * ballots.n_answers
    can_show = (n_votes > 2) & (cells <= _MAX_CELLS) & (ballots.n_answers > 1)
    weight = np.repeat(ballots.weight, ballots.shape[1]) * can_show
    rows, weight = distinct_rows(ballots.matrix, log_prior[:, :1].round(4), weight=weight)
    fits = (np.cumsum(n_votes[rows]) <= _MAX_VOTES) & (np.cumsum(cells[rows]) <= _MAX_CELLS)
    votes = ballots.matrix[rows[fits]].tocoo()
    return _HeldOut(rows[votes.row], votes.col, weight[votes.row])


def _skill_and_habit(ballots: Ballots, belief: np.ndarray, held: _HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """For each held-out vote, how often its annotator looks, and the chance that a guess gives its answer.

    Both are measured without that vote.
    """
    marks, (_, n_questions, n_answers) = ballots.marks, ballots.shape
    annotator, question, answer = (field[held.mark] for field in marks)
    weight, each = ballots.checked * ballots.weight[:, None], np.arange(len(answer))
    counts = count_marks(ballots, belief, weight)
    shares = class_shares(ballots, belief)
    habits = np.zeros((ballots.n_annotators, n_questions, n_answers))
    habits[marks] = total(counts)
    once = np.minimum(ballots.weight[held.row // n_questions], 1)

    n_votes = habits.sum(axis=(1, 2))
    hits = counts[np.arange(len(counts)), marks.answer]
    right = np.bincount(marks.annotator, hits, len(n_votes))
    crowd = right.sum() / n_votes.sum()
    own = once * belief.reshape(-1, n_answers)[held.row, answer]
    accuracy = (right[annotator] - own + PRIOR_VOTES * crowd) / (n_votes[annotator] - once + PRIOR_VOTES)
    habits += n_answers * shares
    by_luck = np.einsum("aqk,qk->a", normalize(habits), shares)[annotator] / n_questions
    looks = np.clip((accuracy - by_luck) / (1 - by_luck), 0, 0.99)

    # Only the wrong votes are known to be guesses, and a guess is wrong unless the item has its class.
    errors = np.zeros_like(habits)
    errors[marks] = total(counts) - hits
    wrong = errors[annotator, question]
    wrong[each, answer] -= once - own
    guesses = np.maximum(wrong, 0) / (1 - shares[question]) + n_answers * shares[question]
    return looks, normalize(guesses)[each, answer]
