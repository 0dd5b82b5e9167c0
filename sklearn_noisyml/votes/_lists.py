"""Rows that hold the votes of several annotators, as lists, records or a mapping from name to answer."""

import ast
import json
import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

ANNOTATOR = re.compile(r"(annotator|worker|rater|labell?er|coder|judge|user|performer)[ _]?(id|name)?", re.I)
_ANSWER = re.compile(r"label|answer|value|response|rating|vote|class|choice|tags?", re.I)
_LONGEST_LITERAL = 10_000
# NumPy prints ['a' 'b'], which Python would read as ['ab'], and [1 2].
_NUMPY_GAP = re.compile(r"(?<=[^\s,\[]')\s+(?=')|(?<=[\d.])\s+(?=-?\d[-\d.\s]*\]$)")


def parse_cell(cell: Any) -> Any:
    """The list or dict that a text spells in JSON or Python. Other cells, such as [unclear], are kept."""
    if isinstance(cell, str) and cell.lstrip()[:1] in ("[", "{", "("):
        text = cell.strip().replace("\xa0", " ")
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if len(text) <= _LONGEST_LITERAL and "\\" not in text:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = ast.literal_eval(_NUMPY_GAP.sub(",", text))
                return value if isinstance(value, list | tuple | set | dict) else cell
    return cell


def has_repeats(answer: Any) -> bool:
    """Whether a list names something twice, as the votes on one item do and a set of tags does not."""
    return isinstance(answer, list | tuple | np.ndarray) and len(set(map(str, answer))) < len(answer)


def spread_lists(
    table: pd.DataFrame, annotator: Hashable, label: Hashable, notes: list[str]
) -> pd.DataFrame | None:
    """The table with each row repeated for each of its votes; None if the rows are single votes already.

    If it lacks the column `annotator`, that is made of the names in records, the keys of dicts, or the
    positions in lists.
    """
    states = table.get(f"{label}.status", [None] * len(table))  # as Argilla writes them
    answers = [] if annotator in table else list(map(parse_cell, table[label].tolist()))
    if any(records := list(map(_unzipped, answers))):
        rows = (one or ([], answer, None) for one, answer in zip(records, answers, strict=True))
        names, answers, states = map(list, zip(*rows, strict=True))
        answers = [_entries(answer, "") for answer in answers]
    elif annotator not in table:
        if not (has_names := _are_by_annotator(answers)):
            if not any(map(has_repeats, answers)):
                return None
            notes.append(
                f"Each list in the column {label!r} is read as the votes of several people. They have no "
                "names, so each position in the lists counts as one annotator."
            )
        answers = [_entries(answer, "") for answer in answers]
        names = [
            list(one) if isinstance(one, dict) else [] if has_names else range(len(one)) for one in answers
        ]
    elif (separator := _separator(table[annotator], table[label])) is None:
        return None
    else:
        names, answers = ([_entries(cell, separator) for cell in table[name]] for name in (annotator, label))
    votes: list[tuple[int, Any, Any]] = []
    n_open = 0
    for row, (who, what, state) in enumerate(zip(names, answers, states, strict=True)):
        if not _are_parallel(who, what):
            raise ValueError(
                f"In {table.index.name or 'row'} {table.index[row]}, the answers {what!r:.100} in the column "
                f"{label!r} do not match the annotators {who!r:.100} in the column {annotator!r}. List one "
                "answer for each annotator."
            )
        pairs = what.items() if isinstance(what, dict) else zip(who, what, strict=False)
        skipped = {j for j, one in enumerate(_entries(state, "")) if one in ("draft", "discarded")}
        n_open += len(skipped)
        # An item without votes stays an item.
        votes += [(row, *pair) for j, pair in enumerate(pairs) if j not in skipped] or [(row, None, None)]
    if n_open:
        notes.append(f"Left out the answers whose status is draft or discarded ({n_open:,}).")
    rows, who, what = zip(*votes, strict=True)
    spread = table.iloc[list(rows)].copy()
    spread[annotator], spread[label] = (pd.Series(one, spread.index, dtype=object) for one in (who, what))
    return spread


def _unzipped(answer: Any) -> tuple[list[Any], list[Any], list[Any]] | None:
    """The names, answers and states in records such as [{"user_id": 7, "value": "pos"}]; None for others."""
    if isinstance(answer, dict) and len(answer) == 1:  # Argilla puts them under the question's name
        (answer,) = answer.values()
    if isinstance(answer, list) and answer and all(isinstance(record, dict) for record in answer):
        answer = {key: [record.get(key) for record in answer] for key in set().union(*answer)}
    if not (isinstance(answer, dict) and all(isinstance(values, list) for values in answer.values())):
        return None
    who, what = ([key for key in answer if role.fullmatch(str(key))] for role in (ANNOTATOR, _ANSWER))
    return (answer[who[0]], answer[what[0]], answer.get("status", [])) if len(who) == len(what) == 1 else None


def _are_by_annotator(answers: list[Any]) -> bool:
    """Not so a form's ticks, as in {"rock": true, "pop": false}, or one answer's label and reason."""
    mappings = [answer for answer in answers if isinstance(answer, dict)]
    keys = set().union(*mappings)
    has_answers = any(not isinstance(value, bool) for mapping in mappings for value in mapping.values())
    return has_answers and len(keys) > 1 and not any(_ANSWER.fullmatch(str(key)) for key in keys)


def _separator(annotators: pd.Series, labels: pd.Series) -> str | None:
    """What separates the names in a cell: "" if they are real lists, and None if each cell is one name."""
    if annotators.dtype.kind != "O":
        return None
    try:
        texts = [name for name in annotators.unique() if isinstance(name, str)]
    except (TypeError, NotImplementedError):  # neither pandas nor Arrow can hash a list
        return ""
    if any(isinstance(parse_cell(text), list | tuple) for text in texts):
        return ""
    # "Doe, Jane" is one name, unless the column is named in the plural and each row has as many answers.
    for separator in filter("".join(texts).__contains__, ",;|" * str(annotators.name).lower().endswith("s")):
        rows = zip(annotators, labels, strict=True)
        if all(_are_parallel(_entries(who, separator), _entries(what, separator)) for who, what in rows):
            return separator
    return None


def _entries(cell: Any, separator: str) -> Any:
    value = parse_cell(cell)
    if isinstance(value, str):
        parts = value.split(separator) if separator else [value]
        return [part.strip() for part in parts] if value.strip() else []
    if isinstance(value, dict):
        return value
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return list(value) if isinstance(value, Iterable) else [] if pd.isna(value) else [value]


def _are_parallel(names: Any, answers: Any) -> bool:
    if isinstance(answers, dict):
        return set(map(str, answers)) <= set(map(str, names))
    return len(answers) in (0, len(names))
