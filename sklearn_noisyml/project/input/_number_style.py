"""How a table writes its numeric labels, so that answers are read and corrections written the same way."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

import numpy as np

from ..._messages import InputError
from ...datasets._tables import MARKS, number_parts, parse_numbers

_MOST_DECIMALS = 20  # beyond which a number is written with an exponent
_ANY_DECIMALS = 300
_LARGEST = 1e30  # the models must be able to hold a number's square
_TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class NumberStyle:
    mark: str = "."  # the decimal one
    thousands: str = ""
    before: str = ""  # the unit, as in $5
    after: str = ""  # or as in 5 %
    least_decimals: int = 0
    most_decimals: int = 0

    @classmethod
    def of(cls, texts: list[str], mark: str) -> Self:
        """The commonest habits of these spellings of numbers."""
        numbers = [parts for parts in map(number_parts, texts) if parts is not None]
        if not numbers:
            return cls(mark)
        before, after = Counter((parts.before, parts.after) for parts in numbers).most_common(1)[0][0]
        separators: Counter[str] = Counter()
        n_decimals = set()
        for parts in numbers:
            if "e" in parts.digits.lower():
                n_decimals |= {0, _ANY_DECIMALS}
                continue
            whole, _, fraction = parts.digits.partition(mark)
            n_decimals.add(len(fraction))
            if len(whole) > 3:
                separators[re.sub(r"\d", "", whole)[:1]] += 1
        thousands = separators.most_common(1)[0][0] if separators else ""
        return cls(mark, thousands, before, after, min(n_decimals), max(n_decimals))

    @property
    def is_percent(self) -> bool:
        return "%" in self.before + self.after

    def value_of(self, shown: float) -> float:
        """The value that a spreadsheet gives a number shown in this style: 7% is 0.07."""
        return float(Decimal(repr(float(shown))).scaleb(-2)) if self.is_percent else float(shown)

    def write(self, number: float) -> str:
        """The number with all its digits, in a spelling that `read` gives back."""
        shown = Decimal(repr(abs(float(number)))).scaleb(2 if self.is_percent else 0).normalize()
        whole, _, fraction = f"{shown:,f}".partition(".")
        fraction = fraction.ljust(self.least_decimals, "0")
        digits = whole.replace(",", self.thousands)
        if len(fraction) > _MOST_DECIMALS:
            digits = f"{shown:e}".replace(".", self.mark)
        elif fraction:
            digits += self.mark + fraction
        if _TWO_READINGS.fullmatch(digits) and not self._settles(digits):
            digits += "0"
        sign = "-" if number < 0 else ""
        return f"{sign}{self.before}{digits}{self.after}"

    def read(self, text: str) -> float:
        """The number that someone typed, with either decimal mark. The error says what to type instead."""
        typed = unicodedata.normalize("NFKC", text).strip()
        parts = number_parts(typed)
        readings = {mark: parse_numbers([typed], mark)[0] for mark in MARKS}
        values = sorted({value for value in readings.values() if abs(value) < _LARGEST}, key=abs)
        if parts is None or not values:
            raise InputError(f"{text[:60]!r} is no number. Write it as in {self._example()}.")
        if parts.unit not in ("", (self.before + self.after).strip()):
            raise InputError(
                f"{text[:60]!r} is in {parts.unit}, but the labels are not. Write it as in {self._example()}."
            )
        if len(values) == 1:
            return self.value_of(values[0])
        if not self._settles(parts.digits):
            fraction, thousands = (self.write(self.value_of(value)) for value in values)
            raise InputError(f"{text[:60]!r} may mean {fraction} or {thousands}. Write one of those.")
        return self.value_of(readings[self.mark])

    def _settles(self, digits: str) -> bool:
        """Whether the table's habits tell what digits such as 215.000 or 215,000 mean."""
        has_three_decimals = self.most_decimals >= 3
        if self.mark not in digits:
            return not has_three_decimals or self.thousands in MARKS
        # Nobody adds zeros to get more decimals than the table has.
        return has_three_decimals or (self.thousands in MARKS and not digits.endswith("0"))

    def _example(self) -> str:
        return self.write(self.value_of(12.5 if self.is_percent else np.round(1250.5, self.most_decimals)))
