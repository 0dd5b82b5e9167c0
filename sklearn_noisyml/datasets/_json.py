"""JSON text as a table: a Label Studio export, or records of one vote each."""

import json
import re
from typing import Any

import numpy as np

from . import _limits
from ._label_studio import flatten_tasks, is_task
from ._table import Cells, Table, check_table_size

_START = re.compile(rb'\s*(\[\s*[\[\]{]|\[\s*$|\{\s*["}])')
_SPACE = re.compile(r"\s*")
_NOT_STRUCTURE = bytes(set(range(256)).difference(b'"[]{}'))
_CHUNK = 1 << 20


def is_json(content: bytes) -> bool:
    return bool(_START.match(content))


def json_table(content: bytes) -> Table:
    records = _records(content)
    if not records:
        raise ValueError("The file holds no votes: it is an empty list.")
    questions: list[str] = []
    is_export = any(map(is_task, records))
    if is_export:
        records, questions = flatten_tasks(records)
    names = list(dict.fromkeys(key for record in records for key in record))
    check_table_size(len(records), len(names))

    def read(columns: list[int]) -> list[Cells]:
        return [Cells.from_texts([_text(record.get(names[j])) for record in records]) for j in columns]

    def place(row: int) -> str:
        return f"task {records[row].get('id')}" if is_export else f"record {row + 1}"

    return Table(names, read, place, questions)


def _records(content: bytes) -> list[dict[str, Any]]:
    """The objects of one list, or of a file with an object a line."""
    _check_depth(content)
    text, decoder = content.decode().strip(), json.JSONDecoder()
    records, position = [], 0
    while position < len(text):
        try:
            value, position = decoder.raw_decode(text, position)
        except ValueError as error:
            raise ValueError(f"The JSON is damaged or cut short: {error}. Export it again.") from None
        records += value if isinstance(value, list) else [value]
        position = _SPACE.match(text, position).end()  # type: ignore[union-attr]
    if not all(isinstance(record, dict) for record in records):
        raise ValueError(
            "The JSON must be a list of objects: Label Studio's tasks, or records of one vote each."
        )
    return records


def _check_depth(content: bytes) -> None:
    marks = content.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    depth = quotes = 0
    for start in range(0, len(marks), _CHUNK):
        chunk = np.frombuffer(marks[start : start + _CHUNK], dtype=np.uint8)
        n_quotes = quotes + np.cumsum(chunk == ord('"'))
        steps = np.isin(chunk, list(b"[{")).astype(np.int8) - np.isin(chunk, list(b"]}"))
        depths = depth + np.cumsum(steps * (n_quotes % 2 == 0))
        if depths.max() > _limits.JSON_DEPTH:
            raise ValueError(
                f"The JSON is nested more than {_limits.JSON_DEPTH} levels deep, the limit of load_votes. "
                "It is damaged, or not an export of votes."
            )
        depth, quotes = depths[-1], n_quotes[-1]


def _text(value: object) -> str:
    """A value as a CSV export spells it."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
