"""Which texts are the same class, or the same number."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ...votes._spelling import NUMBER, plain, spelling_key, undecorated

_CODE = re.compile(r"^0\d|^\d+[eE][1-9]")  # as 007 and 2E1 are more often than numbers
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def match_labels(texts: Iterable[str], classes: Iterable[Any]) -> dict[str, Any]:
    """The class that each text spells. Texts that spell none are left out."""
    exact = {str(one): one for one in classes}
    loose = {spelling_key(name): one for name, one in exact.items()}
    keys = {text: spelling_key(text) for text in texts}
    return {text: exact.get(text, loose[key]) for text, key in keys.items() if key in loose}


def merge_spellings(counts: Counter[str], notes: list[str]) -> dict[str, str | int]:
    """Each text's class: an integer if all are whole numbers, else the commonest of its spellings."""
    keys = {text: spelling_key(text) for text in counts}
    if all(isinstance(key, Decimal) and abs(key) < 2**63 and key == int(key) for key in keys.values()):
        if code := next(filter(_CODE.search, keys), None):
            notes.append(
                f"The label {code!r} is read as the number {int(keys[code])}. If it is a code, list all "
                "codes with classes=."
            )
        return {text: int(key) for text, key in keys.items()}
    spellings: dict[str | Decimal, list[str]] = {}
    rank = {
        one: (len(one) == len(undecorated(one)), n, one.isascii(), -len(one)) for one, n in counts.items()
    }
    for text in sorted(counts, key=lambda text: (rank[text], text), reverse=True):
        spellings.setdefault(keys[text], []).append(text)
    if merged := [
        f"{' and '.join(map(repr, others))} as {kept!r}" for kept, *others in spellings.values() if others
    ]:
        notes.append(
            "Labels that differ only in letter case or spelling are one class: read "
            f"{', '.join(merged[:10])}. To keep them apart, list all labels with classes=."
        )
    return {text: spellings[key][0] for text, key in keys.items()}


def as_numbers(texts: list[str]) -> dict[str, float]:
    """The ratings among the texts, with a decimal point or comma."""
    spelled = {text: undecorated(plain(text)).replace(",", ".") for text in texts}
    numbers = {text: float(number) for text, number in spelled.items() if NUMBER.fullmatch(number)}
    has_decimal_comma = any("," in text and not _THOUSANDS.fullmatch(text) for text in numbers)
    for text in filter(_THOUSANDS.fullmatch, numbers):
        if ("," in text) != has_decimal_comma:
            raise ValueError(
                f"The label {text} could be a fraction or a number of thousands. Save the numbers with a "
                "decimal point and without a thousands separator."
            )
    return numbers
