"""The votes of several annotators, and perhaps a table that describes their items."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._messages import Argument, InputError, note
from ...datasets import load_votes
from ...datasets._tables import Cells
from ...datasets._tables._parquet import as_records
from ...datasets.votes._columns import candidates
from ...datasets.votes._ids import id_as_text, rows_in
from ...votes import Votes
from ...votes._votes import Codes, from_codes, with_items
from ._classes import SEPARATOR, with_own_types
from ._ids import Ids, read_ids, typed_ids
from ._items import Items
from ._pictures import picture_columns
from ._reading import reading
from ._table import Opened, Table, as_list, find_columns, is_path, is_polars, open_input


def read_votes(
    votes: Any,
    items: Any = None,
    *,
    id: Any = None,
    ignore: Any = (),
    item: Any = None,
    annotator: Any = None,
    label: Any = None,
    layout: str = "long",
    duplicates: str = "raise",
    scale: str = "nominal",
    classes: Any = None,
    missing: Any = (),
    label_separator: str | None = None,
) -> Items:
    """Read a Votes, a frame, a file, or a folder or list of files. `items` is a frame or a file."""
    paths = [] if isinstance(votes, Votes) or hasattr(votes, "columns") else as_list(votes)
    format_name = _format_of(votes, paths)
    if not isinstance(votes, Votes):
        votes = _load(
            paths[0] if len(paths) == 1 else paths or votes,
            item=_one_or_several(item, is_list=layout == "survey"),
            annotator=_one_or_several(annotator, is_list=layout == "wide"),
            label=_one_or_several(label, is_list=False),
            layout=layout,
            duplicates=duplicates,
            scale=scale,
            classes=classes,
            missing_label=as_list(missing) or None,
            label_separator=label_separator,
        )
    _note_rewritten_ids(votes)

    ids = pd.Index(votes.items, tupleize_cols=False)
    alone = Items(
        ids=ids,
        cells=pd.DataFrame(index=pd.RangeIndex(len(ids))),
        votes=votes,
        is_votes=True,
        separator=label_separator or SEPARATOR,
        table=Table(pd.DataFrame({"item": ids}), format_name),
        inputs=tuple(Path(path).expanduser().resolve() for path in paths if is_path(path)),
    )
    if items is not None:
        with reading(items):
            return _described(alone, open_input(items, header=list(map(str, as_list(id)))), id, ignore)
    if id is not None or as_list(ignore):
        raise InputError(
            Argument("id"),
            " and ",
            Argument("ignore"),
            " name columns of ",
            Argument("items"),
            ". For the votes' ids, pass ",
            Argument("item"),
            ".",
        )
    return alone


def _format_of(votes: Any, paths: list[Any]) -> str:
    """In which kind of table the consensus is handed back, if no other table describes the items."""
    if not paths:
        return "polars" if is_polars(votes) else "pandas"
    return "parquet" if all(map(_is_parquet, paths)) else "votes"


def _is_parquet(source: Any) -> bool:
    return is_path(source) and Path(source).suffix.lower() == ".parquet"


def _one_or_several(typed: Any, is_list: bool) -> str | list[str] | None:
    """To load_votes, a list of columns means something else than a single one."""
    names = [str(name) for name in as_list(typed)]
    return names[0] if len(names) == 1 and not is_list else names or None


def _load(source: Any, **settings: Any) -> Votes:
    """Like load_votes, but the ids and labels keep their types."""
    # The messages about a folder name its files themselves.
    with reading(source if is_path(source) and not Path(source).is_dir() else None):
        if not _is_parquet(source) and not hasattr(source, "columns"):
            votes = load_votes(source, **settings)
            return with_items(votes, typed_ids(votes.items.tolist()).to_numpy())
        frame = open_input(source).table.frame
        is_indexed_by_item = settings["layout"] == "wide" and settings["item"] is None
        if (
            is_indexed_by_item
            and not candidates("item", as_records(frame).columns)
            and frame.index.names == [None]
        ):
            frame = frame.rename_axis("item")
        votes = load_votes(frame, **settings)
    return _with_types_of(as_records(frame), votes, keeps_classes=settings["classes"] is not None)


def _with_types_of(frame: pd.DataFrame, votes: Votes, keeps_classes: bool) -> Votes:
    """The votes with the ids, annotators and classes as the frame's own columns hold them."""
    columns = [column for _, column in frame.items()]
    if votes.scale != "interval" and not keeps_classes:
        usual_first = [*(columns[j] for j in candidates("label", frame.columns)), *reversed(columns)]
        votes = with_own_types(votes, usual_first)
    return from_codes(
        votes.codes,
        items=_own_values(votes.items, columns),
        annotators=_own_values(votes.annotators, columns),
        classes=votes.classes,
        scale=votes.scale,
        is_tags=votes.ndim == 2,
    )


def _own_values(texts: np.ndarray, columns: list[pd.Series]) -> np.ndarray:
    """The values that the texts stand for, in the first column that holds them all."""
    for column in columns:
        cells = Cells.of(column)
        codes = pd.Index(cells.texts, dtype=object).get_indexer(texts)
        if (codes >= 0).all():
            first_rows = np.flatnonzero(cells.filled)[
                np.unique(cells.codes[cells.filled], return_index=True)[1]
            ]
            return np.asarray(column.iloc[first_rows[codes]])
    return texts


def _described(alone: Items, opened: Opened, id: Any, ignore: Any) -> Items:
    """The items in the order of the table that describes them. It may have some without votes."""
    votes = alone.votes
    voted = [id_as_text(one) for one in votes.items.tolist()]
    ids = _ids_voted_on(opened, id, voted)
    rows = rows_in(ids.values, Cells(np.arange(len(voted)), voted), votes.answered, "The input")
    codes = votes.codes
    order = np.lexsort((codes.annotator, rows[codes.item]))
    votes = from_codes(
        Codes(rows[codes.item][order], codes.annotator[order], codes.answer[order]),
        items=ids.values.to_numpy(copy=True),
        annotators=votes.annotators,
        classes=votes.classes,
        scale=votes.scale,
        is_tags=votes.ndim == 2,
    )

    cells = opened.cells
    ignored = find_columns(cells, ignore, "ignore")
    pictures = picture_columns(cells, ids.column, opened.path, ignored)
    if ids.column is not None and ids.column not in pictures:
        cells = cells.drop(columns=ids.column)
    return replace(
        alone,
        ids=ids.values,
        id_column=ids.column,
        cells=cells.reset_index(drop=True),
        votes=votes,
        pictures=pictures,
        table=opened.table,
        inputs=alone.inputs if opened.path is None else (*alone.inputs, opened.path.resolve()),
    )


def _ids_voted_on(opened: Opened, id: Any, voted: list[str]) -> Ids:
    """The column that was named, or else the index or column that holds the most of the votes' ids."""
    if id is not None:
        return read_ids(opened, find_columns(opened.cells, [id], "id")[0], (), ())
    wanted = set(voted)
    if opened.index is not None and opened.index.is_unique and wanted <= set(map(id_as_text, opened.index)):
        return read_ids(opened, None, (), ())

    columns = {name: Cells.of(column) for name, column in opened.cells.items()}
    fit = {
        name: (len(wanted.intersection(cells.texts)), len(cells.texts) == len(cells.codes))
        for name, cells in columns.items()
    }
    best = max(fit, key=fit.__getitem__)
    # Beside an index of other whole numbers, as a filtered frame has, the votes hardly mean the positions.
    has_positions = opened.path is None and (opened.index is None or opened.index.dtype.kind not in "iu")
    is_numbered = has_positions and wanted <= set(map(str, range(len(opened.cells))))
    if is_numbered and fit[best] < (len(wanted), True):  # the frame's default index
        return Ids(pd.RangeIndex(len(opened.cells)))
    if not fit[best][0]:
        raise InputError(
            f"No column holds the ids that were voted on, such as {voted[0][:60]!r}. "
            "Name the ids of the table with ",
            Argument("id"),
            ", and those of the votes with ",
            Argument("item"),
            ".",
        )
    for name, cells in columns.items():
        if fit[name] == fit[best] and cells.texts != columns[best].texts:
            raise InputError(
                f"The ids that were voted on could be those in {best!r} or in {name!r}. Choose with ",
                Argument("id"),
                ".",
            )
    return read_ids(opened, best, (), ())


def _note_rewritten_ids(votes: Votes) -> None:
    """Votes that were collected in next_votes.csv come back with our apostrophes, or without their zeros."""
    for role, ids in (("item", votes.items), ("annotator", votes.annotators)):
        known = dict.fromkeys(map(str, ids.tolist()))
        for text in known:
            bare = text.lstrip("0") if text.isdigit() else text.removeprefix("'")
            if bare != text and bare in known:
                note(f"The {role}s {text!r} and {bare!r} are kept apart. If they are one, spell them alike.")
                break
