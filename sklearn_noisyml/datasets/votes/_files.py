"""The votes of one file, or of several that are joined by their items' ids."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ...votes._doubts import id_doubts, is_content
from .._source import EmptyFileError, stem
from .._tables import Cells, header_with, name_key, open_table
from . import _appen, _label_studio, _mturk, _prodigy
from ._columns import n_roles_in
from ._long import plain_entries
from ._request import Entries, Request
from ._survey import survey_entries
from ._wide import wide_entries, wide_header

_EXPORTS = (_label_studio, _mturk, _appen, _prodigy)
_BY_FILE = "file name"
_CONTENT = re.compile(r"input.+|(text|sentence|content|prompt|tweet|image|audio|video|url|filename|data)\d?")


def read_files(path: Any, layout: str, request: Request) -> Entries:
    if isinstance(path, str | os.PathLike) and (folder := Path(path).expanduser()).is_dir():
        # Hidden files, and the ~$ files that Excel keeps beside an open workbook, hold no votes.
        path = sorted(file for file in folder.iterdir() if file.is_file() and file.name[0] not in ".~")
    find_header = partial(header_with, partial(n_roles_in, request), 3)
    read = partial(open_table, find_header=find_header if layout == "long" else partial(wide_header, request))
    if isinstance(path, str | os.PathLike | pd.DataFrame) or hasattr(path, "read"):
        table = read(path)
        return _joined([_entries(table, layout, _prodigy.with_item([table], request))], request)
    names, tables, parts = [], [], []
    for position, file in enumerate(path):
        name = str(file if isinstance(file, str | os.PathLike) else getattr(file, "name", position))
        with _about(name, request):
            tables.append(read(file))
            names.append(name)
    if not tables:
        raise ValueError("There are no votes: the folder or list holds no files, or only empty ones.")
    if by_file := request.annotator == _BY_FILE:
        request = replace(request, annotator=None)
    request = _prodigy.with_item(tables, request)
    for name, table in zip(names, tables, strict=True):
        with _about(name, request):
            part = _entries(table, layout, replace(request, file_name=stem(name)))
        own = part.annotator.renamed([stem(name)] * len(part.annotator.texts))
        parts.append(replace(part, annotator=own) if by_file else part)
    n_files = Counter(person for part in parts for person in part.annotator.texts)
    for name, part in zip(names, parts, strict=True):
        if part.annotator.texts == [stem(name)] and n_files[stem(name)] > 1:
            raise ValueError("Files of the same name would be one annotator. Name each after its annotator.")
        if len(parts) > 1 and part.item_source is None:
            raise ValueError(
                "The files' items have no ids to match them by. Name a column of ids with item=."
            )
    if twice := [person for person, count in n_files.items() if count > 1]:
        request.on_conflict.append(
            f"Several files have an annotator {twice[0]!r}, as when each person exports from their own copy "
            f"of a tool. If each file is another person, pass annotator={_BY_FILE!r}."
        )
    return _joined(parts, request)


@contextmanager
def _about(name: str, request: Request) -> Iterator[None]:
    try:
        yield
    except EmptyFileError:
        request.notes.append(f"Left out the file {name}, which is empty.")
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _entries(table: pd.DataFrame, layout: str, request: Request) -> Entries:
    if layout != "long":
        return (wide_entries if layout == "wide" else survey_entries)(table, request)
    return next((tool.entries for tool in _EXPORTS if tool.recognises(table)), plain_entries)(table, request)


def _joined(parts: list[Entries], request: Request) -> Entries:
    roles = ("item", "annotator", "label")
    item, annotator, label = (Cells.joined([getattr(part, role) for part in parts]) for role in roles)
    is_blind, n_files = len(parts) > 1, 1 if request.item else len(parts)  # ids that were named may differ
    for name in [name for name in parts[0].others if all(name in part.others for part in parts)]:
        cells = Cells.joined([Cells.of(part.others[name]) for part in parts])
        column = cells.codes, cells.texts
        if _CONTENT.fullmatch(name_key(name)) or is_content(len(item.texts), annotator.codes, *column):
            is_blind = False
            if doubts := id_doubts(item.codes, item.texts, *column, name, n_files):
                request.notes.extend(doubts)
                request.on_conflict.extend(doubts)
                break
    return replace(parts[0], item=item, annotator=annotator, label=label, is_joined_blindly=is_blind)
