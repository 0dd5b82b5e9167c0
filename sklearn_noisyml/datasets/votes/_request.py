"""What goes into the reader of a layout or an export, and what comes out."""

from dataclasses import dataclass, field

import pandas as pd

from .._tables import Cells

NO_CHOICE = "[]"  # the label of a form that was submitted with no box ticked


@dataclass(frozen=True)
class Request:
    """What the caller said about the columns, and the warnings that they are to get."""

    item: str | list[str] | None
    annotator: str | list[str] | None
    label: str | list[str] | None
    has_tags: bool = False
    markers: list[str] = field(default_factory=list)  # the texts that mean no answer
    file_name: str | None = None  # of one among several files: its annotator, if no column names one
    notes: list[str] = field(default_factory=list)
    on_conflict: list[str] = field(default_factory=list)  # likely causes, should an annotator answer twice


@dataclass(frozen=True)
class Entries:
    """Three columns of one length. Their texts may include items and annotators that have no entry."""

    item: Cells
    annotator: Cells
    label: Cells
    item_source: str | None  # where the ids stand, for messages; None if we numbered the items
    others: dict[str, pd.Series] = field(default_factory=dict)  # the columns without a role
    is_grid: bool = False  # whether the annotators were columns or keys, and not the values of a column
    is_joined_blindly: bool = (
        False  # whether they come from several files that do not show the items' content
    )
