"""The full report of Appen, which was Figure Eight and CrowdFlower. Its own columns start with _."""

from dataclasses import replace

import pandas as pd

from ._columns import choose
from ._long import long_entries
from ._request import Entries, Request


def recognises(table: pd.DataFrame) -> bool:
    return "_unit_id" in table and "_worker_id" in table


def entries(table: pd.DataFrame, request: Request) -> Entries:
    names, label = list(table.columns), request.label
    if label is None:
        fields = [column for column, name in enumerate(names) if name and not name.startswith("_")]
        questions = [column for column in fields if f"{names[column]}_gold" in table]
        label = names[choose("label", table, questions or fields)]
    item, annotator = request.item or "_unit_id", request.annotator or "_worker_id"
    return long_entries(table, replace(request, item=item, annotator=annotator, label=label), is_form=True)
