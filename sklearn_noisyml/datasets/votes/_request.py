"""What goes into the reader of a layout or an export, and what comes out."""

from dataclasses import dataclass, field

from .._tables import Cells

NO_CHOICE = "[]"  # the label of a form that was submitted with no box ticked


@dataclass(frozen=True)
class Request:
    """What the caller said about the columns, and the warnings that they are to get."""

    item: str | list[str] | None
    annotator: str | list[str] | None
    label: str | list[str] | None
    has_tags: bool = False
    file_name: str | None = None  # of one among several files: its annotator, if no column names one
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Entries:
    """Three columns of one length. Their texts may include items and annotators that have no entry."""

    item: Cells
    annotator: Cells
    label: Cells
    item_source: str | None  # where the ids stand, for messages; None if we numbered the items
