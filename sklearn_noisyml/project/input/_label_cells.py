"""Labels as the cells of the user's table, in its own spelling and types."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...datasets._tables import Cells
from ._number_style import NumberStyle

_OPPOSITES = {"0": "1", "false": "true", "no": "yes", "n": "y", "off": "on"}


def class_cells(column: pd.Series, given: np.ndarray, labels: np.ndarray) -> pd.Series:
    """A column of classes, holding `labels` in place of the `given` ones."""
    is_text = pd.api.types.is_string_dtype(column.dropna().astype(object))
    return _rewritten(column, given, labels, str if is_text else lambda label: label)


def number_cells(column: pd.Series, given: np.ndarray, labels: np.ndarray, style: NumberStyle) -> pd.Series:
    is_text = pd.api.types.is_string_dtype(column.dropna().astype(object))
    return _rewritten(column, given, labels, style.write if is_text else float)


def tag_cells(column: pd.Series, given: np.ndarray, labels: np.ndarray, separator: str) -> pd.Series:
    """A column whose cells hold several tags: as lists, as lists written out, or joined by `separator`."""
    cells = column.dropna().tolist()
    container = next((type(cell) for cell in cells if pd.api.types.is_list_like(cell)), None)
    has_written_lists = container is None and any(
        str(cell).lstrip().startswith("[") and cell != "[]" for cell in cells
    )

    def spell(tags: frozenset) -> Any:
        ordered = sorted(tags)
        if container is not None:
            return np.array(ordered, dtype=object) if container is np.ndarray else container(ordered)
        names = [str(tag) for tag in ordered]
        if has_written_lists or any(separator in name or name[0] in "[{" for name in names):
            return json.dumps(names, ensure_ascii=False)
        return separator.join(names)

    return _rewritten(column, given, labels, spell)


def box_cells(column: pd.Series, tag: Any, given: np.ndarray, labels: np.ndarray) -> pd.Series:
    """The column of 0 and 1 for one tag."""

    def ticks(sets: np.ndarray) -> np.ndarray:
        return np.array([None if tags is None else tag in tags for tags in sets], dtype=object)

    def spell(is_ticked: bool) -> Any:
        """For a column that shows only the other state."""
        if pd.api.types.infer_dtype(column) == "boolean":
            return is_ticked
        if not pd.api.types.is_string_dtype(column.dropna().astype(object)):
            return int(is_ticked)
        seen = {text.casefold() for text in Cells.of(column).texts}
        unticked = next((no for no, yes in _OPPOSITES.items() if seen & {no, yes}), "0")
        return _OPPOSITES[unticked] if is_ticked else unticked

    return _rewritten(column, ticks(given), ticks(labels), spell)


def _rewritten(
    column: pd.Series, given: np.ndarray, labels: np.ndarray, spell: Callable[[Any], Any]
) -> pd.Series:
    """A changed row gets the cell that is usual for its new label, or failing that what `spell` gives."""
    column = column.reset_index(drop=True)
    changed = np.flatnonzero(given != labels)
    if not len(changed):
        return column
    usual = _usual_cells(column, given)
    cells = column.to_numpy(dtype=object, copy=True)
    for row in changed.tolist():
        label = labels[row]
        if label in usual:
            cells[row] = usual[label]
        else:
            cells[row] = None if label is None else spell(label)
    return _with_type(pd.Series(cells, dtype=object, name=column.name), column.dtype)


def _usual_cells(column: pd.Series, labels: Sequence[Any] | np.ndarray) -> dict[Any, Any]:
    """For each label, the commonest of the cells that stand for it."""
    spellings = pd.DataFrame({"label": pd.factorize(labels)[0], "cell": Cells.of(column).codes})
    n_uses = spellings.groupby(["label", "cell"])["cell"].transform("size")
    rows = (
        spellings.loc[n_uses.sort_values(ascending=False, kind="stable").index].drop_duplicates("label").index
    )
    return dict(zip(np.asarray(labels)[rows], column.iloc[rows].tolist(), strict=True))


def _with_type(cells: pd.Series, dtype: Any) -> pd.Series:
    """The cells with the column's own type, unless that would change one of them."""
    if isinstance(dtype, pd.CategoricalDtype):
        new = [cell for cell in cells.dropna().unique() if cell not in dtype.categories]
        return cells.astype(pd.CategoricalDtype([*dtype.categories, *new], dtype.ordered) if new else dtype)
    try:
        typed = cells.astype(dtype)
    except (ValueError, TypeError, OverflowError):
        return cells.infer_objects()
    is_faithful = dtype.kind not in "biu" or typed.dropna().tolist() == cells.dropna().tolist()
    return typed if is_faithful else cells.infer_objects()
