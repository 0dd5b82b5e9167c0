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
        plain = [part["digits"].partition(mark) for part in parts if "e" not in part["digits"].lower()]
        grouped = Counter(re.sub(r"\d", "", whole)[:1] for whole, *_ in plain if len(whole) > 3)
        before, after = Counter(map(unit_of, texts)).most_common(1)[0][0]
        decimals = [len(fraction) for *_, fraction in plain] if len(plain) == len(parts) else [0, 300]
        return cls(
            mark,
            max(grouped, key=grouped.__getitem__, default=""),
            before,
            after,
            min(decimals),
            max(decimals),
        )

    def write(self, number: float) -> str:
        whole, _, fraction = f"{Decimal(repr(abs(number))).normalize():,f}".partition(".")
        fraction = fraction.ljust(self.least_decimals, "0")
        digits = whole.replace(",", self.thousands) + self.mark * bool(fraction) + fraction
        return f"{'-' * (number < 0)}{self.before}{digits}{self.after}"

    def read(self, texts: list[str]) -> dict[str, float]:
        """The numbers that a reviewer typed, with either mark. 1,250 means what it would in the table."""
        cells, found = Cells(np.arange(len(texts)), texts), {}
        for text, point, comma in zip(texts, numbers_in(cells, "."), numbers_in(cells, ","), strict=True):
            if np.isnan(point) or np.isnan(comma):
                found[text] = np.fmax(point, comma)
            elif self.mark == ",":
                found[text] = comma if "." not in text or self.thousands == "." else np.nan
            else:
                found[text] = point if "," not in text or self.thousands == "," else np.nan
        return {text: float(number) for text, number in found.items() if np.isfinite(number)}


def unit_of(text: str) -> tuple[str, str]:
    """What stands before and after the digits of a number, apart from its sign."""
    found = _PARTS.fullmatch(text)
    return (_SIGNS.sub("", found["before"]), _SIGNS.sub("", found["after"])) if found else ("", "")
