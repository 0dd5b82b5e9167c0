"""Numbers as spreadsheets show them and people type them. Labels, features and answers are all read here."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from babel.numbers import NumberFormatError, parse_decimal

MARKS = (".", ",")  # of decimals
CURRENCIES = "$€£¥₹₩₽₺"

_SWAP_MARKS = str.maketrans(".,", ",.")
_PLAIN = re.compile("[-+.0-9eE]*")
_AROUND = rf"[-+−–()%\s{CURRENCIES}]{{0,6}}"
_NUMBER = re.compile(
    rf"(?P<before>{_AROUND})(?P<digits>[.,]?\d([\d.,'’\s]{{0,40}}[\d.,])?([eE][+-]?\d{{1,3}})?)(?P<after>{_AROUND})"
)
_SIGNS = re.compile(r"[-+−–()]")
_NEGATIVE_SIGNS = ("-", "−", "–", "()")
_GROUP_SEPARATORS = re.compile(r"['’\s]")
_GROUPINGS = ("en_US", "en_IN")  # 1,234,567 and 12,34,567
_ACCOUNTANTS_ZERO = re.compile(rf"[{CURRENCIES}]\s*[-–]|[-–]\s*[{CURRENCIES}]")


class NumberParts(NamedTuple):
    """A number's text, taken apart. The unit keeps its spaces, and stands before or after the digits."""

    sign: str
    before: str
    digits: str
    after: str

    @property
    def unit(self) -> str:
        return (self.before + self.after).strip()


def number_parts(text: str) -> NumberParts | None:
    """None unless the text is digits with, at most, a sign and a currency or percent sign."""
    found = _NUMBER.fullmatch(text)
    if found is None:
        return None
    return NumberParts(
        sign="".join(_SIGNS.findall(found["before"] + found["after"])),
        before=_SIGNS.sub("", found["before"]),
        digits=found["digits"],
        after=_SIGNS.sub("", found["after"]),
    )


def parse_numbers(texts: Sequence[str], mark: str) -> np.ndarray:
    """The number that each text shows if `mark` is the decimal one, or NaN. Units are passed over."""
    if mark == ",":
        texts = [text.translate(_SWAP_MARKS) for text in texts]
    # Plain numbers are read many times faster without Babel, and fastest if the whole column is plain.
    if _PLAIN.fullmatch("".join(texts)):
        with suppress(ValueError):
            return np.array(texts, dtype=object).astype(float)
    return np.array([_number(text) for text in texts], dtype=float)


def _number(text: str) -> float:
    if _PLAIN.fullmatch(text) or text in ("inf", "-inf"):
        with suppress(ValueError):
            return float(text)
    parts = number_parts(text)
    if parts is None:
        return 0.0 if _ACCOUNTANTS_ZERO.fullmatch(text) else np.nan
    if parts.sign not in ("", "+", *_NEGATIVE_SIGNS):
        return np.nan
    digits = _GROUP_SEPARATORS.sub(",", parts.digits)
    for locale in _GROUPINGS:
        with suppress(NumberFormatError, ArithmeticError):
            number = float(parse_decimal(digits, locale, strict=True))
            return -number if parts.sign in _NEGATIVE_SIGNS else number
    return np.nan


def fitting_marks(texts: Sequence[str]) -> list[str]:
    """The decimal marks under which the most texts are numbers. Both fit 12, and both fit 1.250."""
    # A wrong mark mostly fails on the first few texts, which saves time in a wide table.
    samples = (texts[:1], texts[:10], texts)
    faultless = [mark for mark in MARKS if not any(_n_unread(sample, mark) for sample in samples)]
    if faultless:
        return faultless
    n_unread = {mark: _n_unread(texts, mark) for mark in MARKS}
    return [mark for mark in MARKS if n_unread[mark] == min(n_unread.values())]


def _n_unread(texts: Sequence[str], mark: str) -> int:
    return int(np.isnan(parse_numbers(texts, mark)).sum())


def decimal_marks(columns: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The decimal mark of each of a table's columns of numbers.

    Where both fit, the columns that leave no doubt decide, unless the cells are sums of money, which hardly
    ever have three decimals.
    """
    fitting = {name: fitting_marks(texts) for name, texts in columns.items()}
    settled = {marks[0] for marks in fitting.values() if len(marks) == 1}
    usual = "," if settled == {","} else "."
    chosen = {}
    for name, marks in fitting.items():
        written = set("".join(columns[name]))
        if len(marks) == 1:
            chosen[name] = marks[0]
        elif written.intersection(CURRENCIES) and written.intersection(MARKS):
            chosen[name] = "," if "." in written else "."
        else:
            chosen[name] = usual
    return chosen
