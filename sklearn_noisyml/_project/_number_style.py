"""How a table writes its numeric labels, so that answers are read and corrections written the same way."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Self

import numpy as np

from ..datasets._tables import Cells
from ._parser import _numbers as numbers_in

_PARTS = re.compile(r"(?P<before>[^\d.,]*)(?P<digits>.*\d)(?P<after>\D*)", re.DOTALL)
_ZERO = re.compile(r"[$€£¥]\s*[-–]|[-–]\s*[$€£¥]")
_TWO_NUMBERS = re.compile(r"\d\s+(?!\d{3}(\D|$))\d")  # unlike 12 500
_MOST_DECIMALS = 20
_SIGNS = re.compile(r"[-+−().,]")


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
        parts = [found for text in texts if (found := _PARTS.fullmatch(text))]
        if not parts:
            return cls(mark)
        plain = [part["digits"].partition(mark) for part in parts if "e" not in part["digits"].lower()]
        grouped = Counter(re.sub(r"\d", "", whole)[:1] for whole, *_ in plain if len(whole) > 3)
        before, after = Counter(unit_of(part[0]) for part in parts).most_common(1)[0][0]
        decimals = [len(fraction) for *_, fraction in plain] if len(plain) == len(parts) else [0, 300]
        return cls(
            mark,
            max(grouped, key=grouped.__getitem__, default=""),
            before,
            after,
            min(decimals),
            max(decimals),
        )

    @property
    def is_percent(self) -> bool:
        return "%" in self.before + self.after

    def write(self, number: float) -> str:
        exact = Decimal(repr(abs(float(number)))).scaleb(2 * self.is_percent).normalize()
        whole, _, fraction = f"{exact:,f}".partition(".")
        fraction = fraction.ljust(self.least_decimals, "0")
        digits = whole.replace(",", self.thousands) + self.mark * bool(fraction) + fraction
        if len(fraction) > _MOST_DECIMALS:
            digits = f"{exact:e}".replace(".", self.mark)
        return f"{'-' * (number < 0)}{self.before}{digits}{self.after}"

    def read(self, texts: list[str]) -> dict[str, float]:
        """The numbers that a reviewer typed, with either mark. 1,250 means what it would in the table."""
        spelled, found = [text + "%" * (self.is_percent and "%" not in text) for text in texts], {}
        for text, point, comma in zip(texts, values_of(spelled, "."), values_of(spelled, ","), strict=True):
            if np.isnan(point) or np.isnan(comma):
                found[text] = np.fmax(point, comma)
            elif self.mark == ",":
                found[text] = comma if "." not in text or self.thousands == "." else np.nan
            else:
                found[text] = point if "," not in text or self.thousands == "," else np.nan
        return {text: float(number) for text, number in found.items() if np.isfinite(number)}


def values_of(texts: list[str], mark: str) -> np.ndarray:
    """The numbers that a spreadsheet shows so, or NaN. 5% is 0.05, and the accountants' "$ -" is 0."""
    numbers = numbers_in(Cells(np.arange(len(texts)), texts), mark)
    for row, text in enumerate(texts):
        if not _PARTS.fullmatch(text):
            numbers[row] = 0 if _ZERO.fullmatch(text) else np.nan
        elif _TWO_NUMBERS.search(text):
            numbers[row] = np.nan
        elif "%" in text:
            numbers[row] = Decimal(repr(numbers[row].item())).scaleb(-2)
    return numbers


def unit_of(text: str) -> tuple[str, str]:
    """What stands before and after the digits of a number, apart from its sign."""
    found = _PARTS.fullmatch(text)
    return (_SIGNS.sub("", found["before"]), _SIGNS.sub("", found["after"])) if found else ("", "")
