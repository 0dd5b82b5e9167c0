"""Work out the figures of a review's standing."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...inspection._share_wrong import errors_beyond_doubt
from ...metrics._audit import AuditedScore
from ._count import TAIL, Count, Labelling, count_errors
from ._standing import Standing

if TYPE_CHECKING:
    from ._review import Review

_N_RECENT = 50  # checks
_FEW_ERRORS = 2  # in so many checks
_UNKNOWN = AuditedScore(math.nan, math.nan, math.nan)


def standing_of(review: "Review") -> Standing:
    checks = review.checks
    has_given = pd.notna(review.given) & ~checks.is_dropped
    n_mended = int((checks.contradict(review.given) & has_given).sum())
    is_proposed = review.corrected.labels != review.given
    is_tested = is_proposed & checks.is_checked
    is_numbers = review.findings.std is not None
    is_ratings = is_numbers and review.is_votes

    off = _count_uncorrected(review)
    on = count_errors(review.corrected, checks, review.samples)
    in_use = on if review.apply else off
    plan = None if review.proof is None else review.proof.plan
    return Standing(
        errors_given=_UNKNOWN if is_ratings else _share(off, n_mended, int(has_given.sum())),
        errors_left_off=_UNKNOWN if is_ratings else _share_left(review, off, apply=False),
        errors_left_on=_UNKNOWN if is_ratings else _share_left(review, on, apply=True),
        is_votes=review.is_votes,
        is_numbers=is_numbers,
        n_items=checks.n_kept,
        n_given=int(has_given.sum()),
        n_empty=_n_empty(review, review.output),
        n_open=int(checks.is_open.sum()),
        n_checked=int(checks.is_checked.sum()),
        n_unsure=int(checks.is_unsure.sum()),
        n_dropped=int(checks.is_dropped.sum()),
        n_random=in_use.n_random,
        n_random_unknown=in_use.n_random_unknown,
        n_mended=n_mended,
        n_proposed=int((is_proposed & checks.is_unknown & has_given).sum()),
        n_filled=int((is_proposed & checks.is_unknown & ~has_given).sum()),
        n_proposals_checked=int(is_tested.sum()),
        n_proposals_right=int((is_tested & ~checks.contradict(review.corrected.labels)).sum()),
        n_likely_wrong=0 if is_ratings else int((review.output.risk[checks.is_open] > 0.5).sum()),
        finds_few=is_ratings or _finds_few(review),
        apply=review.apply,
        target=review.target,
        is_frozen=review.is_frozen,
        is_proven=review.is_proven,
        n_needed=None if plan is None else plan.n_answers,
    )


def _count_uncorrected(review: "Review") -> Count:
    count = count_errors(review.uncorrected, review.checks, review.samples)
    if not math.isnan(count.high):
        return count
    # Without a random check, the only lower limit is what the model is sure of.
    margin = review.findings.margin[review.checks.is_open & pd.notna(review.given)]
    return replace(count, low=min(errors_beyond_doubt(margin, 1 - 2 * TAIL), count.estimate))


def _finds_few(review: "Review") -> bool:
    checks = review.checks
    recent = list(review.lessons)[-_N_RECENT:]
    n_found = checks.contradict(review.output.labels)[recent].sum()
    n_expected = round(review.chances[:_N_RECENT].sum())
    return bool(max(n_found, n_expected) <= _FEW_ERRORS)


def _n_empty(review: "Review", labelling: Labelling) -> int:
    return int((review.checks.is_unknown & pd.isna(labelling.labels)).sum())


def _share_left(review: "Review", count: Count, *, apply: bool) -> AuditedScore:
    n_items = review.checks.n_kept
    share = _share(count, _n_empty(review, review.corrected if apply else review.uncorrected), n_items)
    if apply != review.apply or review.proof is None or not review.proof.is_proven:
        return share
    proven = review.proof.most_left / max(n_items, 1)
    return AuditedScore(*np.fmin(share, proven).tolist())


def _share(count: Count, n_known: int, n_items: int) -> AuditedScore:
    figures = np.array([count.estimate, count.low, count.high]) + n_known
    return AuditedScore(*(figures / max(n_items, 1)).tolist())
