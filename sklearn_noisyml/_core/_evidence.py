"""Evidence, part two: the model of Dawid and Skene (1979), in which all errors are independent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .._progress import progress
from . import _priors as priors
from ._guessing import Guessing
from ._rules import catch_all_share, firing_evidence
from ._tables import Tables, count_tables, smooth_by_distance, uncounted_tables
from ._vote_matrix import VoteMatrix, median_logits, normalize, softmax, total, weighted_sum

MAX_ITER = 1000
TOL = 1e-4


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
        previous = counts
        counts, tables = next(steps, (counts, tables))
        if n_iter == 1:
            # Left to converge, annotators who err together would come to vouch for each other.
            early = tables
        has_converged = bool(np.abs(counts - previous).sum() <= tol * counts.sum())
        if has_converged:
            break
    return Evidence(tables, _skill(votes, early, total(counts)), n_iter, has_converged)


def fixed_evidence(votes: VoteMatrix, guessing: Guessing) -> Evidence:
    """The evidence if every annotator errs as `guessing` says."""
    tables = uncounted_tables(votes.n_annotators, guessing.shares, guessing.precision)
    return Evidence(tables, np.ones(votes.n_annotators + 1), 1, True)


def _em_steps(votes: VoteMatrix, guessing: Guessing) -> Iterator[tuple[np.ndarray, Tables]]:
    """The counts by response and truth, and the tables that they give: at the start, and after each step."""
    weight = votes.voted_weight
    start = _starting_belief(votes, guessing)
    # One or two votes cannot tell a poor annotator from a rare class, so such an item stays near its start.
    # Neighbouring grades are harder still to tell apart.
    n_others = (votes.matrix.sum(axis=1).reshape(weight.shape) - 1).clip(0)
    moving = weight * (1 - priors.START_WEIGHT ** (n_others if votes.is_ordinal else n_others**2))
    fixed_counts = votes.count_truths(start, weight - moving)
    fixed_sizes = weighted_sum(weight - moving, start)
    moving_votes = votes.weighted(moving).T
    belief = start
    fires = None
    while True:
        counts = fixed_counts + moving_votes @ belief.reshape(-1, votes.n_answers)
        smoothed = smooth_by_distance(votes, counts) if votes.is_ordinal else counts
        sizes = fixed_sizes + weighted_sum(moving, belief) + 1
        tables = count_tables(votes, smoothed, normalize(sizes), guessing.precision)
        if fires is None:
            fires, silence = firing_evidence(votes, tables)
        tables = replace(tables, seen=tables.seen / fires, silence=silence)
        yield counts, tables
        if not moving.any():
            return
        logits = tables.evidence(votes)
        belief = softmax(logits if guessing.scores is None else logits + guessing.scores)


def _starting_belief(votes: VoteMatrix, guessing: Guessing) -> np.ndarray:
    """The mean over an item's votes of what each says alone. A catch-all rule says little."""
    idle = catch_all_share(votes)
    shares = votes.weighted_shares(1 - idle)
    if votes.is_ordinal:
        median = softmax(median_logits(shares.toarray(), 1e-9))
        shares = sparse.csr_array(median * (median > 1e-6) * (votes.n_votes > 0))
    belief = guessing.belief(votes, shares)

    telling_votes = votes.by_answer @ ((1 - idle) * votes.response_counts)
    usual = normalize(telling_votes.reshape(votes.voted.shape) + 1)
    idle_share = (votes.matrix @ idle) / (votes.matrix.sum(axis=1) + 1e-300)
    return belief + idle_share.reshape(*votes.gold.shape, 1) * (usual - belief)


def _skill(votes: VoteMatrix, tables: Tables, n_votes: np.ndarray) -> np.ndarray:
    """A power of each annotator's accuracy beyond chance (Cohen's kappa with the truth)."""
    annotator, question, answer = votes.responses
    right = tables.precision[np.arange(len(answer)), answer]
    chance = tables.shares[question, answer]
    size = votes.n_annotators + 1
    gained = np.bincount(annotator, n_votes * (right - chance), size)
    possible = np.bincount(annotator, n_votes * (1 - chance), size)
    # Someone without votes gets the crowd's kappa.
    typical = gained.sum() / (possible.sum() + 1e-300)
    kappa = (gained + 1e-9 * typical) / (possible + 1e-9)
    skill = kappa.clip(priors.LEAST_KAPPA) ** priors.SKILL_POWER
    return skill / np.average(skill, weights=np.bincount(annotator, n_votes, size) + 1e-300)
