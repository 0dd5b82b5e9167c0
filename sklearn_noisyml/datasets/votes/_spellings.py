"""Which texts are the same class, or the same number."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from ...votes._spelling import plain, spelling_key, undecorated
from .._tables import MARKS, number_parts, parse_numbers

_CODE = re.compile(r"^0\d|^\d+[eE][1-9]")  # as 007 and 2E1 are more often than numbers
# A second spelling is no slip if it is used this many times, and this often beside the first.
_OFTEN = 10
_COMMON = 1 / 3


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

    def preference(text: str) -> tuple[Any, ...]:
        return len(text) == len(undecorated(text)), counts[text], text.isascii(), -len(text), text

    spellings: dict[str | Decimal, list[str]] = {}
    for text in sorted(counts, key=preference, reverse=True):
        spellings.setdefault(keys[text], []).append(text)
    apart = _classes_that_look_alike(list(spellings.values()), counts)
    class_of: dict[str, str | int] = {
        text: text if text in apart else spellings[key][0] for text, key in keys.items()
    }

    merged = []
    for kept, *others in spellings.values():
        respelled = [text for text in others if text not in apart]
        if respelled:
            merged.append(f"{' and '.join(map(repr, respelled))} as {kept!r}")
    if merged:
        notes.append(
            "Labels that differ only in letter case or spelling are one class: read "
            f"{', '.join(merged[:10])}. To keep them apart, list all labels with classes=."
        )
    return class_of


def _classes_that_look_alike(spellings: list[list[str]], counts: Counter[str]) -> set[str]:
    """The further spellings that are classes of their own, as M is beside m, and 1.10 beside 1.1.

    A slip of the finger is rare, and someone's habit of writing shows in most classes. These are neither.
    """
    rivals = [
        [
            text
            for text in others
            if counts[text] >= max(_OFTEN, _COMMON * counts[usual]) and text == undecorated(text)
        ]
        for usual, *others in spellings
    ]
    is_habit = sum(map(bool, rivals)) > len(spellings) / 2
    return set() if is_habit else {text for texts in rivals for text in texts}


def as_numbers(texts: list[str]) -> dict[str, float]:
    """The ratings among the texts. Each annotator may use a decimal point or a decimal comma."""
    bare = [undecorated(plain(text)) for text in texts]
    readings = {mark: parse_numbers(bare, mark) for mark in MARKS}
    usual_mark = "," if (np.isnan(readings["."]) & np.isfinite(readings[","])).any() else "."
    numbers = {}
    for text, spelled, with_point, with_comma in zip(texts, bare, *readings.values(), strict=True):
        parts = number_parts(spelled)
        values = {value for value in (with_point, with_comma) if np.isfinite(value)}
        if not values or parts is None or parts.unit:
            continue
        if len(values) == 1:
            numbers[text] = float(values.pop())
        elif usual_mark in spelled:
            numbers[text] = float(with_comma if usual_mark == "," else with_point)
        else:
            raise ValueError(
                f"The label {text} could be a fraction or a number of thousands. Save the numbers with a "
                "decimal point and without a thousands separator."
            )
    return numbers
