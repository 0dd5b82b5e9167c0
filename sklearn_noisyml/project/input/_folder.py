"""A folder of pictures as a table. The labels are its sub-folders' names, or stand in tables within it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..._messages import Argument, InputError, about, note
from ...datasets._tables import listed
from ...datasets.votes._columns import candidates
from .._files import HIDDEN
from ._pictures import SUFFIX, SYSTEM_NAMES, as_cell, opens_as_picture, picture_columns
from ._splits import are_splits
from ._table import Opened, Table, as_text, open_input

PATH = "path"
_LABEL = "label"
_SUBFOLDER = "subfolder"
_SPLIT = "split"
_UNLABELLED = re.compile(r"_*un(labell?ed|sorted|classified)_*", re.IGNORECASE)
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


@dataclass(frozen=True)
class _Picture:
    file: Path
    parts: tuple[str, ...]  # of its path under the folder
    folders: tuple[str, ...]  # those above it that have no meaning yet, from the outermost
    split: str = ""

    def one_level_down(self) -> "_Picture":
        return replace(self, folders=self.folders[1:])


def open_folder(folder: Path, label: list[str]) -> tuple[Opened, list[str]]:
    """The table of the pictures, sorted by path, and its label columns, which `label` need not name."""
    pictures = []
    tables = []
    for parts, file in sorted(_files_in(folder.absolute(), (), set())):
        if file.suffix.lower() in _TABLE_SUFFIXES:
            tables.append(file)
        elif SUFFIX.search(file.name) or opens_as_picture(file):
            pictures.append(_Picture(file, parts, folders=parts[:-1]))

    by_folders = _SUBFOLDER if label == [_SUBFOLDER] else _LABEL
    cells = _by_folders(sorted(_below_wrappers_and_splits(pictures), key=lambda one: one.parts), by_folders)
    has_classes = len(set(cells[by_folders]) - {""}) > 1
    described = _descriptions(_tables_to_read(tables, pictures, has_classes))
    if described is not None:
        label = label or _usual_label(described, has_classes)
        cells = _joined(cells if has_classes else cells.drop(columns=by_folders), described, folder)
    elif not cells[by_folders].any():
        example = f", such as {tables[0].name}," if tables else ""
        raise InputError(
            "No sub-folder gives a picture a class. Put the pictures into one sub-folder for each class, or "
            f"name a table{example} in place of the folder."
        )
    elif label in ([], [by_folders]):
        label = [by_folders]
    else:
        raise InputError(
            "In a folder of pictures, the sub-folders are the labels. Leave out ", Argument("label"), "."
        )

    files: list[str | None] = cells.index.tolist()
    table = Table(cells.reset_index(drop=True), "folder")
    cells.index = pd.RangeIndex(1, len(cells) + 1, name="picture")
    return Opened(cells, table, folder, pictures={PATH: files}), label


def _files_in(
    folder: Path, parts: tuple[str, ...], above: set[Path]
) -> Iterator[tuple[tuple[str, ...], Path]]:
    """Each file, with the parts of its path. Links are followed, unless they lead back `above`."""
    above = above | {folder.resolve()}
    for path in folder.iterdir():
        if path.name.startswith(SYSTEM_NAMES):
            continue
        if not path.is_dir():
            yield (*parts, as_cell(path.name)), path
        elif path.resolve() not in above and not (path / HIDDEN).exists():  # a project's results are no items
            yield from _files_in(path, (*parts, as_cell(path.name)), above)


def _tables_to_read(tables: list[Path], pictures: list[_Picture], has_classes: bool) -> list[Path]:
    """Of several tables away from the pictures, one may hold made-up labels, as sample submissions do."""
    metadata = [file for file in tables if file.stem.lower() == "metadata"]
    if metadata or has_classes:
        return metadata
    with_pictures = {picture.file.parent for picture in pictures}
    return [file for file in tables if file.parent in with_pictures or len(tables) == 1]


def _path_cell(file: str, folder: Path) -> str:
    return "/".join(as_cell(part) for part in Path(os.path.relpath(file, folder)).parts)


def _below_wrappers_and_splits(pictures: list[_Picture]) -> list[_Picture]:
    """The pictures without the outer folders that name a split, or that only wrap other folders."""
    by_folder = defaultdict(list)
    for picture in pictures:
        if picture.folders:
            by_folder[picture.folders[0]].append(picture)
    placed = [picture for picture in pictures if not picture.folders]

    if by_folder and are_splits(by_folder) and not pictures[0].split:
        for name, inside in by_folder.items():
            split = name if len(by_folder) > 1 else ""
            placed += _below_wrappers_and_splits(
                [replace(one.one_level_down(), split=split) for one in inside]
            )
    elif len(by_folder) == 1 and any(len(picture.folders) > 1 for picture in pictures):
        (inside,) = by_folder.values()
        placed += _below_wrappers_and_splits([picture.one_level_down() for picture in inside])
    else:
        for inside in by_folder.values():
            placed += _with_inner_splits(inside)
    return placed


def _with_inner_splits(pictures: list[_Picture]) -> list[_Picture]:
    """The pictures of one class, which may be laid out as cat/train and cat/test."""
    inner = {picture.folders[1] for picture in pictures if len(picture.folders) > 1}
    if pictures[0].split or not are_splits(inner):
        return pictures
    return [
        replace(one, folders=one.folders[:1] + one.folders[2:], split="".join(one.folders[1:2]))
        for one in pictures
    ]


def _by_folders(pictures: list[_Picture], label: str) -> pd.DataFrame:
    """By file: the path, the label from the outer or the inner folder and, if there are splits, the split."""
    outer = pd.Series(["".join(picture.folders[:1]) for picture in pictures], dtype=object)
    inner = pd.Series(["".join(picture.folders[1:2]) for picture in pictures], dtype=object)
    splits = pd.Series([picture.split for picture in pictures], dtype=object)
    if label == _SUBFOLDER:
        labels = inner
    else:
        labels = outer
        _note_inner_folders(outer, inner)

    # The only folder in a split, as in test/images, is a class only if another split has it too.
    is_alone = labels.groupby(splits).transform("nunique") == 1
    is_in_one_split = splits.groupby(labels).transform("nunique") == 1
    is_unlabelled = labels.map(_UNLABELLED.fullmatch).notna() | (is_alone & is_in_one_split & (splits != ""))
    names = sorted(set(labels[is_unlabelled]) - {""})
    if names:
        note(f"The pictures in {listed(names)} are read as having no label. If that is a class, rename it.")

    columns = {
        PATH: ["/".join(picture.parts) for picture in pictures],
        label: labels.mask(is_unlabelled, ""),
    }
    if splits.any():
        columns[_SPLIT] = splits
    files = pd.Index([str(picture.file) for picture in pictures], dtype=object)
    return pd.DataFrame(columns, dtype=object).set_axis(files)


def _note_inner_folders(outer: pd.Series, inner: pd.Series) -> None:
    names = inner[inner != ""].unique()
    if len(names) > 1 and (inner != "").mean() > 1 / 2:
        note(
            f"The classes are taken to be {listed(outer[outer != ''].unique())}. If they are the folders "
            f"within those, such as {listed(names[:3])}, pass ",
            Argument("label", _SUBFOLDER),
            ".",
        )


def _descriptions(files: list[Path]) -> pd.DataFrame | None:
    """The rows of those of the tables that name pictures, by the pictures' files."""
    parts = []
    for file in files:
        with about(file):
            cells = as_text(open_input(file).cells)
            pictures = picture_columns(cells, None, file)
        if pictures:
            name = next(iter(pictures))
            part = cells.drop(columns=name).set_axis(pd.Index(pictures[name], dtype=object))
            parts.append(part[part.index.notna()].rename(index=os.path.normpath))
    if not parts:
        return None
    described = pd.concat(parts).fillna("")
    if not described.index.is_unique:
        raise InputError(
            f"The picture {described.index[described.index.duplicated()][0]} stands in more than one row of "
            f"{listed(file.name for file in files)}. Name one table in place of the folder."
        )
    return described


def _usual_label(described: pd.DataFrame, has_classes: bool) -> list[str]:
    usual = described.columns[candidates("label", described.columns)].tolist()
    if len(usual) == 1:
        return usual
    if has_classes:
        return [_LABEL]
    if described.shape[1] == 1:
        return described.columns.tolist()
    raise InputError(
        f"The tables beside the pictures have the columns {listed(described.columns)}. Name the labels with ",
        Argument("label"),
        ".",
    )


def _joined(cells: pd.DataFrame, described: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """A row for each picture that is there or is described. The tables overrule the folders' names."""
    cells = cells.rename(index=os.path.normpath)
    files = cells.index.append(described.index.difference(cells.index))
    joined = cells.reindex(files)
    for name, column in described.items():
        joined[name] = column
    joined[PATH] = [_path_cell(file, folder) for file in files]
    return joined.fillna("").astype(object)
