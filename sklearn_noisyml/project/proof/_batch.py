"""The share of wrong labels in a new batch, from how well they fit their items. See doc/math/proof.rst."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...metrics._audit import AuditedScore
from ._count import TAIL
from ._fits import Fits, judge_for
from ._review import Review

if TYPE_CHECKING:
    from ..learning import BatchScores

BATCH_ASSUMPTION = (
    "This assumes that the new items are like the project's, class by class, and were labelled in the same "
    "way, apart from errors that make labels fit their items worse. Items of a new kind look like errors, "
    "and new errors that the model shares go unseen."
)
_N_DRAWS = 2000


class BatchErrors(NamedTuple):
    errors: AuditedScore  # among the rows that have a label; `high` is NaN if the project has no random check
    doubt: np.ndarray  # the chance that a row's given label is wrong; NaN without one
    label: np.ndarray  # its likeliest label


def batch_errors(review: Review, scores: "BatchScores", given: np.ndarray) -> BatchErrors:
    """Judge the labels `given` to new items, which have these `scores`, by those of the reviewed project."""
    judge = judge_for(scores, review.given)
    old = np.flatnonzero(pd.notna(review.given) & (review.checks.is_open | review.checks.is_checked))
    new = np.flatnonzero(pd.notna(given))
    if not len(new):
        raise ValueError("No row of the batch has a label, so there is nothing to check.")
    own = judge.fits(judge.known[old], review.given[old])
    foreign = judge.foreign_fits(judge.known[old], review.given[old])
    mended = judge.fits(judge.known[old], review.proposals[old])
    batch = judge.fits(judge.predicted[new], given[new])

    errors_given = review.standing.errors_given
    rng = np.random.default_rng(0)
    before = rng.binomial(len(new), _plausible(errors_given, rng)) / len(new)
    shift = _foreign_share(batch, own, foreign, judge.n_groups, rng)
    best_shift = min(np.median(_foreign_share(mended, own, foreign, judge.n_groups, rng)), -1e-9)
    # Three points fix the scale: the mended labels have no errors, the given ones as many as were found, and
    # another item's label is wrong unless it happens to mend an error.
    all_foreign = 1 - before / judge.n_other_labels
    shares = np.where(shift < 0, before * (1 - shift / best_shift), before + shift * (all_foreign - before))
    shares = shares.clip(0, 1) + 0.0  # adding zero turns -0 into 0
    low, estimate, high = np.quantile(shares, [TAIL, 0.5, 1 - TAIL]).tolist()
    # Labels that fit as well as the model's own may share its errors. This is NaN without random checks.
    high = float(np.maximum(high, review.standing.errors_left_on.high))
    errors = AuditedScore(estimate, low, high)

    doubt = np.full(len(given), np.nan)
    doubt[new] = _doubts(batch.fit, estimate, foreign.fit.mean() / max(1 - own.fit.mean(), 1e-9))
    return BatchErrors(errors, doubt, np.where(doubt <= 0.5, given, judge.likeliest()))


def _plausible(share: AuditedScore, rng: np.random.Generator) -> np.ndarray:
    """Draws of a share that lie beyond each of its limits as often as the truth does."""
    steps = rng.standard_normal(_N_DRAWS) / ndtri(1 - TAIL)
    width = np.where(steps < 0, share.estimate - share.low, np.nan_to_num(share.high - share.estimate))
    return np.clip(share.estimate + steps * width, 0, 1)


def _foreign_share(
    fits: Fits, own: Fits, foreign: Fits, n_groups: int, rng: np.random.Generator
) -> np.ndarray:
    """Draws of the share of `fits` that are like `foreign`, not `own`. It is negative if they fit better.

    Each class is judged by itself, so a batch may have other shares of the classes than the project.
    """
    mean, own_mean, foreign_mean = (
        rng.normal(*part.means(n_groups), size=(_N_DRAWS, n_groups)) for part in (fits, own, foreign)
    )
    # The limits keep a class that the features say nothing about from outweighing the others.
    shares = np.clip((own_mean - mean) / np.maximum(own_mean - foreign_mean, 1e-9), -2, 2)
    return shares @ np.bincount(fits.group, minlength=n_groups) / len(fits.group)


def _doubts(fit: np.ndarray, share_wrong: float, rival_share: float) -> np.ndarray:
    """By Bayes's rule. One wrong label takes `rival_share` of the fit that the right one leaves."""
    share_wrong = float(np.clip(share_wrong, 0.01, 0.99))
    if_wrong = share_wrong * rival_share * (1 - fit)
    return if_wrong / np.maximum(if_wrong + (1 - share_wrong) * fit, 1e-300)
