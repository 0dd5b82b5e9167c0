"""Evidence, part two: the model of Dawid and Skene (1979), in which all errors are independent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._progress import progress
from . import _priors as priors
from ._guessing import Guessing
from ._tables import Tables, count_tables, rule_likeness, smooth_by_distance, uncounted_tables
from ._vote_matrix import VoteMatrix, median_logits, normalize, softmax, total, weighted_sum

MAX_ITER, TOL = 1000, 1e-4


@dataclass(frozen=True)
class Evidence:
    tables: Tables
    skill: np.ndarray  # (n_annotators + 1,): each annotator's weight in a vote, 1 on average
    n_iter: int
    has_converged: bool


def fit_evidence(
    votes: VoteMatrix,
    guessing: Guessing,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    verbose: bool | int = False,
) -> Evidence:
    """Estimate the annotators' tables by EM, until a step moves less than `tol` of the counts."""
    steps = _em_steps(votes, guessing)
    counts, tables = next(steps)
    early = tables
    for n_iter in progress(range(1, max_iter + 1), verbose=verbose, description="Dawid-Skene"):
        previous, (counts, tables) = counts, next(steps, (counts, tables))
        # Left to converge, annotators who err together would come to vouch for each other.
        early = tables if n_iter == 1 else early
        if has_converged := bool(np.abs(counts - previous).sum() <= tol * counts.sum()):
            break
    return Evidence(tables, _skill(votes, early, total(counts)), n_iter, has_converged)


def fixed_evidence(votes: VoteMatrix, guessing: Guessing) -> Evidence:
    """The evidence if every annotator errs as `guessing` says."""
    tables = uncounted_tables(votes.n_annotators, guessing.shares, guessing.precision)
    return Evidence(tables, np.ones(votes.n_annotators + 1), 1, True)


def _em_steps(votes: VoteMatrix, guessing: Guessing) -> Iterator[tuple[np.ndarray, Tables]]:
    """The counts by response and truth, and the tables that they give: at the start, and after each step."""
    weight, expected, shares = votes.voted_weight, guessing.precision, votes.shares
    if votes.is_ordinal:
        median = softmax(median_logits(shares.toarray(), 1e-9))
        shares = sparse.csr_array(median * (median > 1e-6) * (votes.n_votes > 0))
    start = guessing.belief(votes, shares)
    # One or two votes cannot tell a poor annotator from a rare class, so such an item stays near its start.
    # Neighbouring grades are harder still to tell apart.
    n_others = (votes.matrix.sum(axis=1).reshape(weight.shape) - 1).clip(0)
    moving = weight * (1 - priors.GUESS_RATE ** (n_others if votes.is_ordinal else n_others**2))
    fixed_counts = votes.count_truths(start, weight - moving)
    fixed_sizes = weighted_sum(weight - moving, start)
    belief, moving_votes, fires = start, votes.weighted(moving).T, None
    while True:
        counts = fixed_counts + moving_votes @ belief.reshape(-1, votes.n_answers)
        smoothed = smooth_by_distance(votes, counts) if votes.is_ordinal else counts
        sizes = fixed_sizes + weighted_sum(moving, belief) + 1
        tables = count_tables(votes, smoothed, normalize(sizes), expected)
        if fires is None:
            fires, silence = _read_rules(votes, tables)
        tables = replace(tables, seen=tables.seen / fires, silence=silence)
        yield counts, tables
        if not moving.any():
            return
        logits = tables.evidence(votes)
        belief = softmax(logits if guessing.scores is None else logits + guessing.scores)


def _read_rules(votes: VoteMatrix, tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    """The likelihood ratio of each annotator's voting at all, and the log-likelihood of nobody's voting.

    They count as far as someone is like a labelling rule, whose evidence is whether it fires.
    """
    likeness, n_votes = rule_likeness(votes, priors.PRIOR_VOTES)
    ratio, reach = tables.seen / tables.shares, n_votes / (votes.n_voted + 1)
    # Given each truth, the odds of its voting are those overall times the ratio.
    abstains = -np.log1p(reach / (1 - reach) * ratio)
    return np.exp(likeness * (np.log(ratio) - abstains)), (likeness * abstains).sum(axis=0)


def _skill(votes: VoteMatrix, tables: Tables, n_votes: np.ndarray) -> np.ndarray:
    """A power of each annotator's accuracy beyond chance (Cohen's kappa with the truth)."""
    annotator, question, answer = votes.responses
    right, chance = tables.precision[np.arange(len(answer)), answer], tables.shares[question, answer]
    gained, possible, counted = (
        np.bincount(annotator, n_votes * part, votes.n_annotators + 1)
        for part in (right - chance, 1 - chance, 1)
    )
    typical = gained.sum() / (possible.sum() + 1e-300)
    skill = ((gained + 1e-9 * typical) / (possible + 1e-9)).clip(0.01) ** priors.SKILL_POWER
    return skill / np.average(skill, weights=counted + 1e-300)
