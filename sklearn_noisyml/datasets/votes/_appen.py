"""The full report of Appen, which was Figure Eight and CrowdFlower. Its own columns start with _."""

from dataclasses import replace

import pandas as pd

from .._tables import name_key
from ._columns import candidates, choose
from ._long import long_entries
from ._request import Entries, Request


def recognises(table: pd.DataFrame) -> bool:
    keys = set(map(name_key, table.columns))
    return {"unitid", "workerid"} <= keys and ("_unit_id" in table or "trust" in keys)


def entries(table: pd.DataFrame, request: Request) -> Entries:
    names, label = list(table.columns), request.label
    if label is None:
        fields = [column for column, name in enumerate(names) if name and not name.startswith("_")]
        questions = [column for column in fields if f"{names[column]}_gold" in table]
        label = names[choose("label", table, questions or candidates("label", names) or fields)]
    item, annotator = request.item or "_unit_id", request.annotator or "_worker_id"
    return long_entries(table, replace(request, item=item, annotator=annotator, label=label), is_form=True)
