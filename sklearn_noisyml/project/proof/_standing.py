"""Where a review stands, in figures and in the sentences that the page, the summary and the report share."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...metrics._audit import AuditedScore
from ._queue import EARLY_SPACING

_N_LEAST = 100  # checks before we advise stopping without a target, so that the sample says something
_N_TELLING = 15  # random checks, before which a forecast rests on the model, and so is too hopeful


@dataclass(frozen=True, kw_only=True)
class Standing:
    """Dropped rows count in none of the shares. Ratings are not right or wrong, so their shares are NaN."""

    errors_given: AuditedScore
    errors_left_off: AuditedScore  # without the model's corrections
    errors_left_on: AuditedScore
    is_votes: bool
    is_numbers: bool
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
        return not self._n_lacking and self.finds_few and not self.n_likely_wrong

    @property
    def _n_lacking(self) -> int:
        """The answers before stopping can be advised. Those from before a change of labels are not enough."""
        n_random_lacking = _N_TELLING - (self.n_random - self.n_random_unknown)
        return max(_N_LEAST - self.n_checked, EARLY_SPACING * n_random_lacking, 0)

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
        what = "majority labels" if self.is_votes else "labels"
        return [f"Wrong in the input: {_amount(self.errors_given, self.n_given, what)}.", self._mended()]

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
        sentences = [f"The review has mended {counted(self.n_mended, 'label')}."]
        if self.apply and self.n_proposed:
            sentences.append(f"The model has changed {counted(self.n_proposed, 'unchecked label')}.")
        if self.apply and self.n_filled:
            sentences.append(f"The model has filled in {counted(self.n_filled, 'empty label')}.")
        return " ".join(sentences)

    def _grounds(self) -> list[str]:
        if not self.n_open and not self.n_unsure and self.errors_left.low == self.errors_left.high:
            return ["Every item has been checked."]
        if math.isnan(self.errors_left.high):
            return [
                "Errors that follow a pattern look right to a model, so there may be many times more. An "
                "upper limit takes random checks, which are among the items that the review asks for."
            ]
        if not self.n_open:
            return ["The ranges allow for the items that are marked as unsure or cannot be shown."]
        sentence = (
            f"The ranges hold with 95% confidence, and rest on {counted(self.n_random, 'random check')}."
        )
        if self.n_random_unknown or self.n_unsure:
            sentence += " They allow for the items that were skipped or marked as unsure."
        return [sentence]

    def corrections(self) -> list[str]:
        """What the model proposes, and the evidence for and against it."""
        changes = []
        if self.n_proposed:
            changes.append(f"change {counted(self.n_proposed, 'unchecked label')}")
        if self.n_filled:
            changes.append(f"fill in {counted(self.n_filled, 'empty label')}")
        if not changes or self._is_ratings:
            return []
        record = "No such proposal has been checked yet."
        if self.n_proposals_checked:
            record = (
                f"Where such a proposal was checked, it was right {self.n_proposals_right:,} of "
                f"{counted(self.n_proposals_checked, 'time')}."
            )
        return [
            f"The model proposes to {' and to '.join(changes)}.",
            f"{record} A predicted number counts as wrong unless it is exact." if self.is_numbers else record,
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
        about = "about" if self.n_random >= _N_TELLING or self.n_needed >= self.n_open else "at least"
        return f"{about} {counted(min(n_rounded, self.n_open), 'more answer')}"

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
        if self._n_lacking:
            n_more = min(self._n_lacking, self.n_open)
            return f"Check at least {counted(n_more, 'more item' if self.n_checked else 'item')}."
        if self.n_likely_wrong:
            labels = counted(self.n_likely_wrong, "label")
            advice = (
                f"Go on: the cleaned table still has {labels} that the model takes for wrong or finds empty."
            )
            return advice if self.apply else f"{advice} Check them, or accept the model's corrections."
        return "It is worth going on, since checking still finds errors."


def percent(share: float, rounding: Callable[[float], int] = round) -> str:
    """With a decimal only where the share is small."""
    scale = 10 if share < 0.1 else 1
    return f"{rounding(round(100 * scale * share, 6)) / scale:g}%"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _amount(share: AuditedScore, n_items: int, what: str = "") -> str:
    """As in "about 210 of the 1,000 labels (21%, between 14% and 29%)"."""
    number = f"{round(share.estimate * n_items):,}"
    if what:
        number += f" of the {n_items:,} {what}"
    if share.low == share.high:
        return f"{number} ({percent(share.estimate)})"
    low = percent(share.low, math.floor)
    if not math.isnan(share.high):
        return (
            f"about {number} ({percent(share.estimate)}, between {low} and {percent(share.high, math.ceil)})"
        )
    known = f"at least {low}" if share.low >= 0.001 else "not known yet"
    return f"{known}; the model alone expects {number} ({percent(share.estimate)})"
