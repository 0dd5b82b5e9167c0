"""JSON: a list of objects, or objects one after the other. pandas' reader would round long ids."""

import json
import re
from typing import Any

import pandas as pd

from .. import _limits
from .._source import EmptyFileError
from ._header import FindHeader

JSON_KEY = "JSON key"
START = re.compile(r'\s*(\[\s*[\[\]{]|\[\s*$|\{\s*["}])')
_NEXT_VALUE = re.compile(r"\S")
_TOO_DEEP = "The JSON is nested deeper than {} levels, the limit of the readers. Export it again."


def read_json(text: str, find_header: FindHeader) -> pd.DataFrame:
    """One row per object, numbered from 1. The cells hold JSON values."""
    records: list[Any] = []
    decoder, end = json.JSONDecoder(), 0
    while start := _NEXT_VALUE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except RecursionError:
            raise ValueError(_TOO_DEEP.format(_limits.JSON_DEPTH)) from None
        except ValueError as error:
            raise ValueError(f"The JSON is damaged or cut short: {error}. Export it again.") from None
        records += value if isinstance(value, list) else [value]
    if len(records) == 1 and text.lstrip()[0] == "{":
        records = _unkeyed(records[0], find_header)
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("The JSON must be a list of objects, such as Label Studio's tasks or one per vote.")
    if not any(records):
        raise EmptyFileError("The file holds no votes or labels: it is an empty list.")
    level = records
    for _ in range(_limits.JSON_DEPTH - 1):
        values = (one.values() if isinstance(one, dict) else one for one in level)
        level = [value for some in values for value in some if isinstance(value, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP.format(_limits.JSON_DEPTH))
    _limits.check_table_size(len(records), len(set().union(*records)))
    return pd.DataFrame(records, index=pd.RangeIndex(1, len(records) + 1, name="record"), dtype=object)


def _unkeyed(whole: dict[str, Any], find_header: FindHeader) -> list[Any]:
    """The records in a file that is one object: keyed by column as pandas writes it, or by item."""
    kinds = set(map(type, whole.values())) - {type(None)}
    if whole and find_header({1: list(whole)}).fit[0] >= 2:  # its keys are the names of columns
        return pd.DataFrame(whole, dtype=object).to_dict("records") if kinds in ({dict}, {list}) else [whole]
    if len(kinds) != 1 and kinds != {int, float}:
        return [whole]
    records = []
    for key, value in whole.items():
        is_records = isinstance(value, list) and set(map(type, value)) == {dict}
        for one in value if is_records else [value]:
            records.append({JSON_KEY: key} | (one or {} if kinds == {dict} or is_records else {"label": one}))
    return records
