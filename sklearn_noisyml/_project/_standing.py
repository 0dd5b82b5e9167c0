"""Where a review stands: how many labels are wrong, how sure that is, and whether to go on checking.

The command, the sheet, the page and the report all say it in these words.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..inspection._share_wrong import share_from_checks
from ..metrics._audit import AuditedScore
from ._answers import DROP, UNSURE, WITHOUT_LABEL
from ._fit import Findings
from ._review import Review

N_RECENT = 50
N_LEAST = 100  # answers before we advise stopping, so that the sample says something
TELLING = 10  # items in the sample, below which one figure would mislead
_FEW_ERRORS = 2  # among the recent checks
_TO_SAMPLE = (
    " The command draws that sample itself. It grows as you answer the page, or a sheet from the top."
)


@dataclass(frozen=True, kw_only=True)
class Standing:
    what: str  # is counted, as in "labels are wrong"
    evidence: str  # what the model goes by
    n_items: int  # that have a label
    n_open: int
    n_checked: int  # the answers that name a label
    n_unsure: int
    n_dropped: int
    n_found: int  # the wrong labels among the checked ones
    n_doubted: int  # the unchecked labels that the model takes for wrong
    n_sample: int
    n_sample_open: int  # those of the sample that were unsure or dropped
    n_recent: int
    n_recent_errors: int
    share: AuditedScore | None  # None for ratings, which are not right or wrong

    @property
    def has_interval(self) -> bool:
        return self.share is not None and not math.isnan(self.share.high)

    @property
    def should_stop(self) -> bool:
        finds_little = self.share is None or self.n_recent_errors <= _FEW_ERRORS
        return not self.n_open or (self.n_checked >= N_LEAST and finds_little)

    def how_many_wrong(self) -> list[str]:
        if self.share is None:
            return []
        (estimate, low, high), of_all = self.share, f"of the {self.n_items:,} {self.what}"
        if low == high:
            return [f"You have checked them all: {self.n_found:,} {of_all} ({low:.0%})."]
        if self.has_interval:
            allowing = f", and allows for the {self.n_sample_open:,} that you were unsure of or dropped"
            return [
                f"Between {percent(low, math.floor)} and {percent(high, math.ceil)} {of_all}, with 95% "
                "confidence." + f" The best estimate is {percent(estimate)}." * (self.n_sample >= TELLING),
                f"That rests on a random sample of {self.n_sample:,} among your answers"
                f"{allowing * bool(self.n_sample_open)}." + _TO_SAMPLE * (self.n_sample < TELLING),
            ]
        if n_least := int(low * self.n_items + 1e-6):
            found = f"At least {n_least:,} {of_all} ({n_least / self.n_items:.1%})."
        elif self.n_doubted:
            found = f"The model suspects that {self.n_doubted:,} {of_all}, but cannot be sure of any."
        elif self.n_checked:
            found = f"Your checks and {self.evidence} reveal no wrong labels. There may still be some."
        else:
            return [
                f"{self.evidence.capitalize()} reveal no wrong labels. There may be many: only checks "
                "can tell."
            ]
        if self.n_checked:
            return [
                found,
                f"With the help of your {self.n_checked:,} checks, the model estimates {estimate:.0%}. An "
                f"upper limit takes a random sample.{_TO_SAMPLE}",
            ]
        return [
            found,
            f"That is only the part that {self.evidence} reveal. Errors that follow a pattern look right to "
            "a model, so the true share may be many times higher. Only checked labels can tell.",
        ]

    def recent_checks(self) -> list[str]:
        if self.share is None or not self.n_recent:
            return []
        checks = f"{self.n_recent} checks" if self.n_recent > 1 else "check"
        return [
            f"Your last {checks} found {self.n_recent_errors} wrong label{'s' * (self.n_recent_errors != 1)}."
        ]

    def advice(self) -> str:
        if not self.n_open:
            return "Every item has been answered."
        if self.should_stop:
            reason = "the raters' bias is measured" if self.share is None else "it now finds few errors"
            return f"You can stop here. More checking is no longer worth it, since {reason}."
        if self.n_checked < N_LEAST:
            more = min(N_LEAST - self.n_checked, self.n_open)
            return f"Check at least {more:,}{' more' * bool(self.n_checked)} item{'s' * (more > 1)}."
        return "It is worth going on, since checking still finds errors."


def percent(share: float, rounding: Callable[[float], int] = round) -> str:
    """With a decimal only where the share is small."""
    scale = 10 if share < 0.1 else 1
    return f"{rounding(round(100 * scale * share, 6)) / scale:g}%"


def standing_of(review: Review, findings: Findings) -> Standing:
    run, answers, counts = review.run, review.answers, review.counts
    checked = [row for row, text in answers.items() if text not in WITHOUT_LABEL]
    is_wrong = {row: answers[row] != run.given[row] for row in checked if counts[row]}
    recent, sample, share = list(islice(reversed(is_wrong.values()), N_RECENT)), review.sample(), None
    if not np.isnan(findings.doubt).all():
        doubt, (is_checked, in_sample) = findings.doubt.copy(), np.zeros((2, len(counts)), dtype=bool)
        doubt[list(is_wrong)], is_checked[list(is_wrong)], in_sample[sample] = (
            list(is_wrong.values()),
            True,
            True,
        )
        share = share_from_checks(
            doubt[counts], findings.margin[counts], is_checked[counts], in_sample[counts]
        )
    is_open, texts = findings.usable.copy(), list(answers.values())
    is_open[list(answers)] = False
    what = {"tags": "rows have a wrong or missing tag", "numbers": "numbers are wrong"}.get(
        run.answers.kind, "labels are wrong"
    )
    return Standing(
        what="majority labels are wrong" if run.is_votes else what,
        evidence="the votes"
        if run.is_votes
        else "the pictures"
        if run.items.pictures
        else "the other columns",
        n_items=int(counts.sum()),
        n_open=int(is_open.sum()),
        n_checked=len(checked),
        n_unsure=texts.count(UNSURE),
        n_dropped=texts.count(DROP),
        n_found=sum(is_wrong.values()),
        n_doubted=int((findings.doubt[is_open] > 0.5).sum()),
        n_sample=len(sample),
        n_sample_open=sum(row not in is_wrong for row in sample),
        n_recent=len(recent),
        n_recent_errors=sum(recent),
        share=share,
    )
