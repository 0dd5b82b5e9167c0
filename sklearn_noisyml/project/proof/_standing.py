"""Where a review stands, in figures and in the sentences that the page, the summary and the report share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...inspection._share_wrong import errors_beyond_doubt
from ...metrics._audit import AuditedScore
from ._count import Count, Labelling, count_errors

if TYPE_CHECKING:
    from ._review import Review

_N_LEAST = 100  # checks before we advise stopping without a target, so that the sample says something
_N_RECENT = 50
_FEW_ERRORS = 2  # in so many checks
_UNKNOWN = AuditedScore(math.nan, math.nan, math.nan)


@dataclass(frozen=True, kw_only=True)
class Standing:
    """Dropped rows count in none of the shares. Ratings are not right or wrong, so their shares are NaN."""

    errors_given: AuditedScore
    errors_left_off: AuditedScore  # without the model's corrections
    errors_left_on: AuditedScore
    what: str  # is counted, as in "given labels"
    n_items: int  # in the cleaned table
    n_given: int  # those of them that came with a label
    n_empty: int  # those that have none in the cleaned table
    n_open: int
    n_checked: int
    n_unsure: int
    n_dropped: int
    n_random: int
    n_random_unknown: int  # the random checks that were skipped or unsure
    n_mended: int  # the given labels that answers have changed
    n_proposed: int  # the unchecked given labels that the model would change
    n_filled: int  # the empty labels that it would fill in
    n_proposals_checked: int
    n_proposals_right: int
    n_likely_wrong: int  # the open rows that are more likely wrong than right in the cleaned table
    finds_few: bool  # the last checks found few errors, and the next ones are expected to
    apply: bool
    target: float | None
    is_frozen: bool
    is_proven: bool
    n_needed: int | None  # about how many answers the proof still takes; None if it is out of reach

    @property
    def errors_left(self) -> AuditedScore:
        return self.errors_left_on if self.apply else self.errors_left_off

    @property
    def is_done(self) -> bool:
        if self.target is not None:
            return self.is_proven
        if not self.n_open:
            return True
        return self.n_checked >= _N_LEAST and self.finds_few and not self.n_likely_wrong

    def headline(self) -> list[str]:
        """How many labels were wrong, how many are mended, how many are left, and what that rests on."""
        if self._is_ratings:
            return []
        return [*self.so_far(), self.left(), *self._grounds()]

    def so_far(self) -> list[str]:
        """How many labels were wrong, and how many are mended."""
        if self._is_ratings:
            return []
        if not self.n_given:
            return [self._mended()]
        return [f"Wrong in the input: {_amount(self.errors_given, self.n_given, self.what)}.", self._mended()]

    def left(self) -> str:
        """How many wrong labels the cleaned table has."""
        if self._is_ratings:
            return ""
        state = "Wrong or empty" if self.n_empty else "Still wrong"
        return f"{state} in the cleaned table: {_amount(self.errors_left, self.n_items, 'labels')}."

    @property
    def _is_ratings(self) -> bool:
        return math.isnan(self.errors_left.estimate)

    def _mended(self) -> str:
        sentence = f"The review has mended {_counted(self.n_mended, 'label')}"
        if self.apply and self.n_proposed:
            sentence += f", and the model has changed {self.n_proposed:,}"
        if self.apply and self.n_filled:
            sentence += f". The model has filled in {_counted(self.n_filled, 'empty label')}"
        return f"{sentence}."

    def _grounds(self) -> list[str]:
        if not self.n_open and not self.n_unsure and self.errors_left.low == self.errors_left.high:
            return ["Every item has been checked."]
        if math.isnan(self.errors_left.high):
            return [
                "These are the model's own figures. Errors that follow a pattern look right to a model, so "
                "there may be many times more. An upper limit takes random checks, which are among the items "
                "that the review asks for."
            ]
        sentence = (
            f"The ranges hold with 95% confidence, and rest on {_counted(self.n_random, 'random check')}."
        )
        if self.n_random_unknown or self.n_unsure:
            sentence += " They allow for the items that were skipped or marked as unsure."
        return [sentence]

    def corrections(self) -> list[str]:
        """What the model proposes, and the evidence for and against it."""
        changes = []
        if self.n_proposed:
            changes.append(f"change {_counted(self.n_proposed, 'unchecked label')}")
        if self.n_filled:
            changes.append(f"fill in {_counted(self.n_filled, 'empty label')}")
        if not changes or self._is_ratings:
            return []
        record = "No such proposal has been checked yet."
        if self.n_proposals_checked:
            record = (
                f"Where such a proposal was checked, it was right {self.n_proposals_right:,} of "
                f"{_counted(self.n_proposals_checked, 'time')}."
            )
        return [
            f"The model proposes to {' and to '.join(changes)}.",
            record,
            f"Errors left with these corrections: {_amount(self.errors_left_on, self.n_items)}. "
            f"Without them: {_amount(self.errors_left_off, self.n_items)}.",
            f"They are {'in' if self.apply else 'not in'} the cleaned table.",
        ]

    def progress(self) -> list[str]:
        """How far the proof of the target has come."""
        if self.target is None:
            return []
        claim = f"at most {100 * self.target:g}% of the labels in the cleaned table are wrong"
        if self.is_proven:
            return [
                f"The target is proven: {claim}, with 95% confidence, provided that the answers are right."
            ]
        if self.n_needed is None:
            return [
                f"It cannot be proven that {claim}, because too many items are marked as unsure or cannot be "
                "shown, and they count as wrong."
            ]
        sentences = [f"It is not yet proven that {claim}. That will take {self._answers_needed()}."]
        if self.is_frozen and self.apply:
            sentences.append("The model's corrections are frozen while random checks test them.")
        return sentences

    def _answers_needed(self) -> str:
        """A forecast, and so with two digits at most."""
        assert self.n_needed is not None
        step = max(5, 10 ** (len(str(self.n_needed)) - 2))
        n_rounded = step * max(math.ceil(self.n_needed / step), 1)
        return f"about {_counted(min(n_rounded, self.n_open), 'more answer')}"

    def advice(self) -> str:
        """What the reviewer should do now."""
        if self.is_proven:
            return "You can stop here: the target is proven."
        if self.target is not None and self.n_needed is None:
            return (
                "Answer or drop the items that are marked as unsure or cannot be shown, or raise the target."
            )
        if not self.n_open:
            return "No item is left to ask."
        if self.n_needed is not None:
            return f"Go on: the proof needs {self._answers_needed()}."
        if self.is_done:
            reason = (
                "the raters' bias is measured" if self._is_ratings else "more checks would remove few errors"
            )
            return f"You can stop here: {reason}."
        if self.n_checked < _N_LEAST:
            n_more = min(_N_LEAST - self.n_checked, self.n_open)
            return f"Check at least {_counted(n_more, 'more item' if self.n_checked else 'item')}."
        if self.n_likely_wrong:
            labels = _counted(self.n_likely_wrong, "label")
            advice = (
                f"Go on: the cleaned table still has {labels} that the model takes for wrong or finds empty."
            )
            return advice if self.apply else f"{advice} Check them, or accept the model's corrections."
        return "It is worth going on, since checking still finds errors."


def percent(share: float, rounding: Callable[[float], int] = round) -> str:
    """With a decimal only where the share is small."""
    scale = 10 if share < 0.1 else 1
    return f"{rounding(round(100 * scale * share, 6)) / scale:g}%"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _amount(share: AuditedScore, n_items: int, what: str = "") -> str:
    """As in "about 210 of the 1,000 labels (21%, between 14% and 29%)"."""
    number = f"{round(share.estimate * n_items):,}"
    if what:
        number += f" of the {n_items:,} {what}"
    if share.low == share.high:
        return f"{number} ({percent(share.estimate)})"
    if not math.isnan(share.high):
        limits = f"between {percent(share.low, math.floor)} and {percent(share.high, math.ceil)}"
    elif share.low >= 0.001:
        limits = f"at least {percent(share.low, math.floor)}"
    else:
        limits = "with no upper limit yet"
    return f"about {number} ({percent(share.estimate)}, {limits})"


def standing_of(review: "Review") -> Standing:
    checks = review.checks
    has_given = pd.notna(review.given) & ~checks.is_dropped
    n_items = int(np.count_nonzero(~checks.is_dropped))
    n_mended = int((checks.contradict(review.given) & has_given).sum())
    is_ratings = review.is_votes and review.findings.std is not None

    corrected = review.corrected
    is_changed = corrected.labels != review.given
    is_tested = is_changed & checks.is_checked

    off = _count(review, apply=False)
    on = _count(review, apply=True)
    errors_given = _share(off, n_mended, int(has_given.sum()))
    left = {False: _left(review, off, apply=False), True: _left(review, on, apply=True)}
    if is_ratings:
        errors_given = left[False] = left[True] = _UNKNOWN

    recent = np.array([row for row in review.answers if checks.is_checked[row]][-_N_RECENT:], dtype=int)
    n_recent_errors = checks.contradict(review.output.labels)[recent].sum()
    n_next_errors = review.chances[:_N_RECENT].sum()
    plan = None if review.target is None else review.plan
    return Standing(
        errors_given=errors_given,
        errors_left_off=left[False],
        errors_left_on=left[True],
        what="majority labels" if review.is_votes else "labels",
        n_items=n_items,
        n_given=int(has_given.sum()),
        n_empty=_n_empty(review, review.output),
        n_open=int(checks.is_open.sum()),
        n_checked=int(checks.is_checked.sum()),
        n_unsure=int(checks.is_unsure.sum()),
        n_dropped=int(checks.is_dropped.sum()),
        n_random=review.count.n_random,
        n_random_unknown=review.count.n_random_unknown,
        n_mended=n_mended,
        n_proposed=int((is_changed & checks.is_unknown & has_given).sum()),
        n_filled=int((is_changed & checks.is_unknown & ~has_given).sum()),
        n_proposals_checked=int(is_tested.sum()),
        n_proposals_right=int((is_tested & ~checks.contradict(corrected.labels)).sum()),
        n_likely_wrong=0 if is_ratings else int((review.output.risk[checks.is_open] > 0.5).sum()),
        finds_few=is_ratings or bool(max(n_recent_errors, round(n_next_errors)) <= _FEW_ERRORS),
        apply=review.apply,
        target=review.target,
        is_frozen=review.is_frozen,
        is_proven=review.is_proven,
        n_needed=None if plan is None else plan.n_answers,
    )


def _count(review: "Review", *, apply: bool) -> Count:
    labelling = review.corrected if apply else review.uncorrected
    count = review.count if apply == review.apply else count_errors(labelling, review.checks, review.samples)
    if apply or not math.isnan(count.high):
        return count
    # Without a random check, the only lower limit is what the model is sure of.
    margin = np.nan_to_num(review.findings.margin)[review.checks.is_open & pd.notna(review.given)]
    return Count(count.estimate, min(errors_beyond_doubt(margin, 0.95), count.estimate), math.nan, 0, 0)


def _n_empty(review: "Review", labelling: Labelling) -> int:
    return int((review.checks.is_unknown & pd.isna(labelling.labels)).sum())


def _left(review: "Review", count: Count, *, apply: bool) -> AuditedScore:
    n_items = int(np.count_nonzero(~review.checks.is_dropped))
    share = _share(count, _n_empty(review, review.corrected if apply else review.uncorrected), n_items)
    if apply == review.apply and review.is_proven:
        proven = review.most_left / max(n_items, 1)
        return AuditedScore(*np.fmin(share, proven).tolist())
    return share


def _share(count: Count, n_known: int, n_items: int) -> AuditedScore:
    figures = np.array([count.estimate, count.low, count.high]) + n_known
    return AuditedScore(*(figures / max(n_items, 1)).tolist())
