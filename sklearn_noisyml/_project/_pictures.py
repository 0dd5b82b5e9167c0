"""Where a run's pictures are: in a folder with one sub-folder per class, or in a table's column of paths."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import pandas as pd

from ..datasets._tables import listed, tidy
from ._notes import note

# Some of these cannot be read. They are listed so that they are named, and not passed over in silence.
_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|png|gif|bmp|tiff?|webp|avif|p[bgpn]m|jp2|hei[cf]|jxl|dng|cr[23]|nef|arw)$",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"\w+://")
_SYSTEM_NAMES = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")  # how the names of hidden files and folders start
_N_CELLS = 200  # by which a column is judged


def list_folder(folder: Path) -> pd.DataFrame:
    """The pictures under the folder, sorted, as `read_table` would give them: text in object columns.

    The column "path" is each one's path under the folder, with forward slashes. The column "label" is the
    name of its first sub-folder, or "" if it lies in the folder itself.
    """
    paths = sorted(
        tuple(map(_as_cell, path.relative_to(folder).parts)) for path in _pictures_in(folder, set())
    )
    labels = [parts[0] if len(parts) > 1 else "" for parts in paths]
    if not any(labels):
        raise ValueError(
            "No sub-folder holds a picture. Put the pictures into one sub-folder for each class, or name a "
            "table in place of the folder."
        )
    inner = pd.Series([name for _, name in sorted({parts[:2] for parts in paths if len(parts) > 2})])
    if len(repeated := inner[inner.duplicated()].unique()) > 1:
        note(
            f"The classes are taken to be {listed(dict.fromkeys(filter(None, labels)))}. If they are "
            f"{listed(repeated[:3])} and so on, name the folder that holds those."
        )
    columns = {"path": ["/".join(parts) for parts in paths], "label": labels}
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(paths) + 1, name="picture"), dtype=object)


def _pictures_in(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Links are followed, unless they lead back to a folder `above`."""
    above = above | {folder.resolve()}
    for path in folder.iterdir():
        if path.name.startswith(_SYSTEM_NAMES):
            continue
        if path.is_dir():
            if path.resolve() not in above:
                yield from _pictures_in(path, above)
        elif _SUFFIX.search(path.name) or _opens_as_picture(path):
            yield path


def picture_columns(table: pd.DataFrame, base: Path) -> tuple[str, ...]:
    """The columns whose cells are the paths of pictures, relative to the folder `base`."""
    return tuple(name for name, column in table.items() if _holds_pictures(column, base))


def names_pictures(column: pd.Series) -> bool:
    """Whether most cells are spelled like the paths of pictures, which may or may not be there."""
    cells = _some_cells(column)
    return sum(bool(_SUFFIX.search(cell)) and not _ADDRESS.match(cell) for cell in cells) > len(cells) / 2


def _holds_pictures(column: pd.Series, base: Path) -> bool:
    cells = _some_cells(column)
    if names_pictures(column):
        return any(os.path.isfile(picture_path(cell, base)) for cell in cells)
    few = cells[:: max(len(cells) // 5, 1)]  # files without a suffix have to be opened
    return sum(_opens_as_picture(base / cell) for cell in few) > len(few) / 2


def _some_cells(column: pd.Series) -> list[str]:
    filled = column.to_numpy()[column.to_numpy() != ""]
    return list(dict.fromkeys(map(str, filled[:: max(len(filled) // _N_CELLS, 1)])))


def _opens_as_picture(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    from ..embedding._images import is_image

    return is_image(path)


def picture_path(cell: str, base: Path) -> Path:
    """The file that a cell of such a column names.

    A cell may differ from the file's name in the ways that Windows and macOS pass over: the direction of its
    slashes, its letter case, and how its accents and spaces are stored.
    """
    if os.path.isfile(base / cell):
        return base / cell
    written = Path(cell.replace("\\", "/"))
    path = base / written.anchor
    for part in written.parts[bool(written.anchor) :]:
        if os.path.isdir(path) and not os.path.exists(path / part):
            names = _names_in(path.absolute(), path.stat().st_mtime_ns).get(_as_cell(part).casefold(), [])
            names = [name for name in names if _as_cell(name) == _as_cell(part)] or names
            part = names[0] if len(names) == 1 else part
        path /= part
    return path


@lru_cache(maxsize=1024)
def _names_in(folder: Path, changed: int) -> dict[str, list[str]]:
    """A folder's entries by their spelling in lower case. `changed` tells when to list them again."""
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder) if os.access(folder, os.R_OK) else []:
        names.setdefault(_as_cell(name).casefold(), []).append(name)
    return names


def _as_cell(name: str) -> str:
    """A file's name as it comes back from a sheet. A byte that is not UTF-8 is written like %E9."""
    return tidy(re.sub("[\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 255:X}", name))
