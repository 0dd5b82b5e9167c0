"""Where a run's pictures are: in a folder with one sub-folder per class, or in a table's column of paths."""

from pathlib import Path

import pandas as pd


def list_folder(folder: Path) -> pd.DataFrame:
    """The pictures under the folder, sorted, as `read_table` would give them: text in object columns.

    The column "path" is each one's path under the folder, with forward slashes. The column "label" is the
    name of its first sub-folder, or "" if it lies in the folder itself.
    """
    raise ValueError("Folders of pictures cannot be read yet.")


def picture_columns(table: pd.DataFrame, base: Path) -> tuple[str, ...]:
    """The columns whose cells are the paths of pictures, relative to the folder `base`."""
    return ()


def picture_path(cell: str, base: Path) -> Path:
    """The file that a cell of such a column names."""
    return base / cell
