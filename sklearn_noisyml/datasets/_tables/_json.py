"""JSON: a list of objects, or objects one after the other. pandas' reader would round long ids."""

import json
import re
from typing import Any

import pandas as pd

from .. import _limits

START = re.compile(r'\s*(\[\s*[\[\]{]|\[\s*$|\{\s*["}])')
_NEXT_VALUE = re.compile(r"\S")
_TOO_DEEP = "The JSON is nested deeper than {} levels, the limit of the readers. Export it again."


def read_json(text: str) -> pd.DataFrame:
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
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("The JSON must be a list of objects, such as Label Studio's tasks or one per vote.")
    if not any(records):
        raise ValueError("The file holds no votes or labels: it is an empty list.")
    level = records
    for _ in range(_limits.JSON_DEPTH - 1):
        values = (one.values() if isinstance(one, dict) else one for one in level)
        level = [value for some in values for value in some if isinstance(value, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP.format(_limits.JSON_DEPTH))
    _limits.check_table_size(len(records), len(set().union(*records)))
    return pd.DataFrame(records, index=pd.RangeIndex(1, len(records) + 1, name="record"), dtype=object)
