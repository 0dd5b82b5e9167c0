"""From the texts of a label column to classes, or to sets of tags."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from ...votes._doubts import label_doubts, repeats_warning
from ...votes._encode import as_markers
from ...votes._lists import has_repeats, parse_cell
from .. import _limits
from .._tables import Cells, listed, tidy
from ._spellings import as_numbers, match_labels, merge_spellings, spelling_key

_EXCEL_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}
_RANGE = re.compile(r"[\[(]\s*[-+.\w]+\s*,\s*[-+.\w]+\s*[\])]")
_FEW_CLASSES = 30
_IF_FREE_TEXT = (
    "Name a column of classes with label= or, if an answer lists several tags, pass label_separator=. For "
    "measurements, pass scale='interval'."
)


def read_answers(
    cells: Cells,
    *,
    separator: str | None,
    is_tags: bool,
    scale: str,
    classes: Any,
    is_grid: bool,
    notes: list[str],
    missing_label: Any = None,
) -> pd.Categorical:
    """A class or number for each cell, or a frozenset of tags. Warnings go to `notes`.

    A cell that is empty, or holds only `missing_label` (one marker or several), is NaN.
    """
    if markers := as_markers(missing_label):
        cells = cells.renamed([_without(markers, text, separator) for text in cells.texts])
    n_cells = cells.counts()
    choices, counts = _count_choices(cells.texts, n_cells, separator, scale)
    if not counts and not (choices and is_tags and classes is not None):
        raise ValueError("The file holds no votes: it has no rows, or every label is empty.")
    if classes is None and scale == "nominal":
        _check_not_free_text(counts)
    named = {} if classes is None else match_labels(counts, classes)
    if separator is None and scale == "nominal":
        whole = [text for text, chosen in zip(cells.texts, choices, strict=True) if chosen == [text]]
        _check_single_choices([text for text in whole if text not in named])
    numbers = {} if scale == "nominal" else as_numbers(list(counts))
    class_of: dict[str, Any] = {text: numbers.get(text, text) for text in counts} | named
    if classes is None and scale != "interval" and len(numbers) < len(counts):
        class_of = merge_spellings(counts, notes)
    if classes is None:
        notes += label_doubts(class_of.values(), scale, is_grid)
    notes += map(repeats_warning, list(filter(has_repeats, choices))[:1])

    answers = np.empty(len(choices), dtype=object)
    n_empty = n_cells[[not chosen for chosen in choices]].sum() if scale == "nominal" else 0
    is_one_box = n_empty and len(set(class_of.values() if classes is None else classes)) == 1
    if is_tags or is_one_box or any(len(chosen) > 1 for chosen in choices):
        what = "different answers times tags"
        _limits.check(len(choices) * len(counts), _limits.TABLE_CELLS, what, "Leave out the rarest tags.")
        answers[:] = [frozenset(class_of[choice] for choice in chosen) for chosen in choices]
    else:
        answers[:] = [class_of[chosen[0]] if chosen else None for chosen in choices]
        if n_empty:
            notes.append(
                f"Left out the answers with nothing ticked ({n_empty:,}). No answer has two choices, so the "
                "labels are read as single classes. If they are tags, and ticking nothing means that no tag "
                "applies, pass label_separator='|'."
            )
    codes, distinct = pd.factorize(answers)
    return pd.Categorical.from_codes(np.append(codes, -1)[cells.codes], pd.Index(distinct, dtype=object))


def _without(markers: list[Any], text: str, separator: str | None) -> str:
    """The answer less its markers for no answer; empty if it holds nothing else."""
    chosen = [text] if match_labels([text], markers) else split_choices(text, separator)
    if not (marked := match_labels(chosen, markers)):
        return text
    return json.dumps(kept) if (kept := [choice for choice in chosen if choice not in marked]) else ""


def _count_choices(
    texts: list[str], n_cells: np.ndarray, separator: str | None, scale: str
) -> tuple[list[list[str]], Counter[str]]:
    """The choices in each distinct text, and how often each choice was made."""
    choices: list[list[str]] = []
    counts: Counter[str] = Counter()
    ranges = set() if separator else _ranges(texts)
    for text, count in zip(texts, n_cells.tolist(), strict=True):
        choices.append([text] if text in ranges else split_choices(text, separator))
        for choice in choices[-1]:
            counts[choice] += count
        if scale != "interval":
            _limits.check(len(counts), _limits.CLASSES, "classes", _IF_FREE_TEXT)
    _check_spelling(counts)
    return choices, counts


def _ranges(texts: list[str]) -> set[str]:
    """The names of bins. [0, 10] is one beside (10, 20], and otherwise a list of two tags."""
    ranges = set(filter(_RANGE.fullmatch, texts))
    return ranges if any(text[0] == "(" or text[-1] == ")" for text in ranges) else set()


def split_choices(text: str, separator: str | None) -> list[str]:
    chosen = _listed_choices(text) if text[0] in "[{" else None
    if chosen is None:
        chosen = [text]
    if separator:
        chosen = [part for choice in chosen for part in choice.split(separator)]
    return chosen if chosen == [text] else list(filter(None, map(tidy, chosen)))


def _listed_choices(text: str) -> list[str] | None:
    """The choices in a cell that holds JSON or a Python list; None for other text, such as [unclear]."""
    if (value := parse_cell(text)) is text:
        return None
    # Label Studio writes [{"choices": [...]}], and Mechanical Turk {"label": ...} or {"rock": true}.
    while True:
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
            value = value[0]
        elif isinstance(value, dict) and all(isinstance(ticked, bool) for ticked in value.values()):
            value = [name for name, ticked in value.items() if ticked]
        elif isinstance(value, dict) and len(value) == 1:
            (value,) = value.values()
        else:
            break
    options = value if isinstance(value, list | set | tuple) else [] if value is None else [value]
    paths = [option if isinstance(option, list) else [option] for option in options]  # of a taxonomy
    if not all(isinstance(step, str | int | float) for path in paths for step in path):
        raise ValueError(
            f"The answer {text[:120]} is not a class or a list of classes; it may hold regions or several "
            "questions. Name a column or control of choices with label=, or pick the answers out yourself "
            "into a table with one row per vote."
        )
    return [" / ".join(map(str, path)) for path in paths]


def _check_not_free_text(counts: Counter[str]) -> None:
    alone = [text for text, count in counts.items() if count == 1]
    if len(alone) > max(_FEW_CLASSES, counts.total() / 2):
        raise ValueError(
            f"{len(alone):,} of the {counts.total():,} answers are each a class of their own, such as "
            f"{listed(alone[:3])}, so the labels look like free text. {_IF_FREE_TEXT}"
        )


def _check_spelling(texts: Iterable[str]) -> None:
    for text in texts:
        if text in _EXCEL_ERRORS:
            raise ValueError(
                f"A label is {text}, a spreadsheet's error. Fix the formula, or pass missing_label={text!r}."
            )
        if "\n" in text:
            raise ValueError(
                f"The label {text[:60]!r} runs over several lines. If a quote is not closed, close it. If "
                "each line is a tag, pass label_separator='\\n'."
            )


def _check_single_choices(texts: list[str]) -> None:
    """Refuse rock|pop, which would pass for a class of its own."""
    alone = {text.casefold() for text in texts}
    for separator in "|;,#":
        lists = {
            text: [part.strip().casefold() for part in text.split(separator)]
            for text in texts
            if separator in text.strip(separator)
        }
        if separator == "," and all(isinstance(spelling_key(text), Decimal) for text in lists):
            continue
        # "Yes, surely" and "FOOD#PRICE" are names. In a list, a tag also stands alone or first.
        first = alone.union(parts[0] for parts in lists.values())
        for text, parts in lists.items():
            if separator in "|;" or parts[0] in alone or not first.isdisjoint(parts[1:]):
                raise ValueError(
                    f"The label {text[:60]!r} looks like several choices. Pass "
                    f"label_separator={separator!r} if it is, or label_separator='' if it is one class. For "
                    "a number, pass scale='interval'."
                )
