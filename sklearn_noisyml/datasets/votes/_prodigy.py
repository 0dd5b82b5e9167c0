"""The JSON lines of Prodigy's db-out. The field `answer` is the button that was pressed."""

from dataclasses import replace

import pandas as pd

from .._tables import Cells
from ._long import long_entries
from ._request import Entries, Request


def recognises(table: pd.DataFrame) -> bool:
    return "_input_hash" in table and "answer" in table


def with_item(tables: list[pd.DataFrame], request: Request) -> Request:
    """Each proposed label is a question of its own about the same input, whichever file it is in."""
    asked = [table for table in tables if recognises(table) and _label(table, request) == "answer"]
    proposed = {text for table in asked if "label" in table for text in Cells.of(table["label"]).texts}
    return replace(request, item=request.item or "_task_hash") if len(proposed) > 1 else request


def _label(table: pd.DataFrame, request: Request) -> str | list[str]:
    return request.label or ("accept" if "accept" in table else "answer")


def entries(table: pd.DataFrame, request: Request) -> Entries:
    """The chosen options or, where a label was proposed, whether it was accepted or rejected."""
    if request.label is None and "spans" in table and "accept" not in table and "label" not in table:
        raise ValueError("These Prodigy tasks mark spans of text. Export tasks that classify whole items.")
    label, button = _label(table, request), Cells.of(table["answer"])
    left_out = button.where({"ignore"}.__contains__)
    if label != "answer" and (rejected := button.where({"reject"}.__contains__)).any():
        request.notes.append(f"Left out the answers that their annotators rejected ({rejected.sum():,}).")
        left_out |= rejected
    item = request.item or "_input_hash"
    session = "_session_id" if "_session_id" in table and "_annotator_id" not in table else None
    request = replace(request, item=item, annotator=request.annotator or session, label=label)
    return long_entries(table, request, left_out=left_out)
