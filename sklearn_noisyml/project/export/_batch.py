"""The labels of a checked batch as a file."""

import io
from pathlib import Path

import pandas as pd

from ..._messages import InputError
from .._files import write_whole
from .._spreadsheets import to_csv
from .._task import Task
from ._tables import spelled


def write_batch(task: Task, labels: pd.DataFrame, path: Path) -> None:
    """As CSV, or as Parquet if the name says so. A file that holds anything else is not replaced."""
    table = spelled(task, labels)
    is_parquet = path.suffix.lower() == ".parquet"
    if path.exists() and not _has_columns(path, list(table), is_parquet):
        raise InputError(f"{path} exists, and is not the result of an earlier check. Name another file.")
    if is_parquet:
        file = io.BytesIO()
        table.assign(item=labels["item"]).to_parquet(file)
        write_whole({path: file.getvalue()})
    else:
        write_whole({path: to_csv(table)})


def _has_columns(path: Path, names: list[str], is_parquet: bool) -> bool:
    try:
        return list(pd.read_parquet(path) if is_parquet else pd.read_csv(path, nrows=0)) == names
    except ValueError:
        return False
