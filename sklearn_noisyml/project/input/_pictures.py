"""Which columns name pictures, and the file that each of their cells means."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import pandas as pd

from ..._messages import InputError, note
from ...datasets._tables import Cells, listed, spelled, tidy
from ._numbers import BLANKS, words_in
from ._table import holds_arrays

# Some of these cannot be read. They are listed so that they are named, and not passed over in silence.
SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|png|gif|bmp|tiff?|webp|avif|p[bgpn]m|jp2|hei[cf]|jxl|dng|cr[23]|nef|arw)$",
    re.IGNORECASE,
)
SYSTEM_NAMES = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")  # how the names of hidden files and folders start
_ADDRESS = re.compile(r"\w+://")
_NAMES_OF_PICTURES = {"image", "img", "picture", "photo", "file", "filename", "path"}
_N_CELLS = 30  # by which a column is judged
_NEARLY_ALL = 0.9
# The search below a table's folder is bounded, as that may be someone's whole home.
_DEPTH = 4
_N_FOLDERS = 3000


def names_pictures(column: pd.Series) -> bool:
    """Whether most cells are spelled like the paths of pictures, which may or may not be there."""
    cells = _some_cells(column)
    return sum(bool(SUFFIX.search(cell)) and not _ADDRESS.match(cell) for cell in cells) > len(cells) / 2


def picture_columns(
    table: pd.DataFrame, id_column: str | None, path: Path | None, ignored: Collection[str] = ()
) -> dict[str, list[str | None]]:
    """For each column that names pictures, their files. `path` is the table's own, if it has one."""
    finder = PictureFinder(path)
    found = {}
    for name, column in table.items():
        if name in ignored and name != id_column:
            continue
        is_spelled_so = names_pictures(column) or finder.opens_as_pictures(column)
        if not is_spelled_so and (name in ignored or not _may_hold_bare_names(table, name, id_column)):
            continue
        cells = Cells.of(column).to_numpy().tolist()
        files = finder.files(cells)
        there = {cell: file for cell, file in zip(cells, files, strict=True) if file and os.path.isfile(file)}
        if there and (is_spelled_so or len(there) >= _NEARLY_ALL * len(set(files) - {None})):
            found[name] = files
            cell, file = next(iter(there.items()))
            if file != finder.as_written(cell):
                note(
                    f"The column {name!r} names pictures: {cell!r} is read as "
                    f"{os.path.relpath(file, finder.base)}."
                )
    return found


def _may_hold_bare_names(table: pd.DataFrame, name: str, id_column: str | None) -> bool:
    """Whether the cells may be names without a suffix. Rows' numbers would fit any numbered pictures."""
    cells = _some_cells(table[name])
    if not cells:
        return False
    words = words_in(name)
    is_named_so = bool(_NAMES_OF_PICTURES.intersection(words)) and words[-1] in {
        *_NAMES_OF_PICTURES,
        "id",
        "name",
    }
    # A lone column whose values repeat, such as an age, describes the items and does not name them.
    if is_named_so or (table.shape[1] == 1 and _are_mostly_distinct(table[name])):
        return all(len(cell.split()) == 1 for cell in cells)
    return name == id_column and not all(cell.isdigit() for cell in cells)


def _are_mostly_distinct(column: pd.Series) -> bool:
    return len(Cells.of(column).texts) >= _NEARLY_ALL * len(column)


def _some_cells(column: pd.Series) -> list[str]:
    if column.dtype.kind in "bfM" or holds_arrays(column):
        return []
    cells = column.to_numpy()
    if column.dtype == object:
        cells = cells[cells != ""]
    return [text for text in map(spelled, cells[:: max(len(cells) // _N_CELLS, 1)]) if text]


def opens_as_picture(path: Path | str) -> bool:
    if not os.path.isfile(path):
        return False
    from ...embedding._images import is_image

    return is_image(path)


def as_cell(name: str) -> str:
    """A file's name as it comes back from a sheet. A byte that is not UTF-8 is written like %E9."""
    return tidy(re.sub("[\udc80-\udcff]", lambda found: f"%{ord(found[0]) & 255:X}", name))


class PictureFinder:
    """Finds the files that a table's cells name, from the table's folder, or else from the current one.

    A cell may lack the picture's folder or suffix. It may also differ from the file's name in the ways that
    Windows and macOS pass over: the direction of its slashes, its letter case, and how accents are stored.
    """

    def __init__(self, table: Path | None = None) -> None:
        self.base = Path.cwd() if table is None else table.absolute().parent
        self.table_words = set() if table is None else set(words_in(table.stem))

    def opens_as_pictures(self, column: pd.Series) -> bool:
        """Whether the cells are the paths of pictures that have no suffix, and so have to be opened."""
        cells = _some_cells(column)[:: _N_CELLS // 5]
        return sum(opens_as_picture(os.path.join(self.base, cell)) for cell in cells) > len(cells) / 2

    def as_written(self, cell: str) -> str:
        return os.path.join(self.base, cell.replace("\\", "/"))

    def files(self, cells: Sequence[str]) -> list[str | None]:
        """Each cell's file. None for an empty cell, and the path as it is written if no file fits."""
        files = {cell: self.as_written(cell) for cell in set(cells) if cell.casefold() not in BLANKS}
        lost = {cell: self._candidates(cell) for cell, path in files.items() if not os.path.isfile(path)}
        # If some paths are right as they stand, a file of the same name elsewhere is another picture.
        are_elsewhere = len(lost) == len(files)
        folder = self._likeliest_folder(lost) if are_elsewhere else str(self.base)
        found = {}
        for cell, candidates in lost.items():
            fitting = [path for start, path in candidates if folder in (None, start)]
            if len(fitting) > 1:  # their names differ only in letter case
                fitting = [path for path in fitting if as_cell(os.path.basename(path)) == _parts(cell)[-1]]
            if len(fitting) == 1:
                found[cell] = fitting[0]
        # A few names may fit unrelated pictures, and cat/1.jpg and dog/1.jpg would both fit any 1.jpg.
        if not are_elsewhere or len(set(found.values())) > len(files) / 2:
            files |= found
        return [files.get(cell) for cell in cells]

    def _candidates(self, cell: str) -> list[tuple[str, str]]:
        """The files whose paths end most like the cell, each with the folder that comes before that end."""
        wanted = [part.casefold() for part in _parts(cell)]
        by_length = defaultdict(list)
        for path in self._by_name.get(wanted[-1], []) if wanted else []:
            length = 1
            start = os.path.dirname(path)
            while length < len(wanted) and as_cell(os.path.basename(start)).casefold() == wanted[-length - 1]:
                length += 1
                start = os.path.dirname(start)
            by_length[length].append((start, path))
        return by_length[max(by_length)] if by_length else []

    def _likeliest_folder(self, candidates: dict[str, list[tuple[str, str]]]) -> str | None:
        """The folder that the cells start from. None if no name stands in two, so that all may serve."""
        folders = [{start for start, _ in found} for found in candidates.values()]
        if all(len(some) < 2 for some in folders):
            return None
        n_found = Counter(folder for some in folders for folder in some)

        def fit(folder: str) -> tuple[int, int]:
            """train.csv goes with train_images, where test_images has the same names."""
            shared_words = self.table_words.intersection(words_in(os.path.relpath(folder, self.base)))
            return n_found[folder], len(shared_words)

        best, second = sorted(n_found, key=fit, reverse=True)[:2]
        are_pictures = sum(map(bool, folders)) > len(folders) / 2  # A few cells may fit by chance.
        if are_pictures and fit(best) == fit(second):
            rivals = sorted(os.path.relpath(folder, self.base) for folder in (best, second))
            raise InputError(
                f"Pictures such as {min(candidates)!r} are in each of the folders {listed(rivals)}. Put the "
                "right folder in front of their names."
            )
        return best

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The pictures below the folder, by their names in lower case, with and without the suffix."""
        by_name = defaultdict(list)
        for folder, names in islice(_walk(str(self.base)), _N_FOLDERS):
            for name in filter(SUFFIX.search, names):
                key = as_cell(name).casefold()
                by_name[key].append(os.path.join(folder, name))
                by_name[SUFFIX.sub("", key)].append(os.path.join(folder, name))
        return by_name


def _parts(cell: str) -> list[str]:
    return [part for part in re.split(r"[\\/]", cell) if part not in ("", ".")]


def _walk(top: str) -> Iterator[tuple[str, list[str]]]:
    """Each folder with the names of its files, the nearest first."""
    level = [top]
    for _ in range(_DEPTH + 1):
        below = []
        for folder in level:
            _, folders, names = next(os.walk(folder), (folder, [], []))
            yield folder, [name for name in names if not name.startswith(SYSTEM_NAMES)]
            below += [
                os.path.join(folder, name) for name in sorted(folders) if not name.startswith(SYSTEM_NAMES)
            ]
        level = below
