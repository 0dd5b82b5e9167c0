"""The batch results of Amazon Mechanical Turk."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._tables import Cells, find_column, name_key
from ._columns import is_text_box, named
from ._long import long_entries
from ._request import Entries, Request

_FORM = "Answer.taskAnswers"  # all fields of a form, as JSON
_OPTION = re.compile(r"Answer\.([^.]+)\.(.+)", re.IGNORECASE)  # a field's option in a column of its own


def recognises(table: pd.DataFrame) -> bool:
    return not {"assignmentstatus", name_key(_FORM)}.isdisjoint(map(name_key, table.columns))


def entries(table: pd.DataFrame, request: Request) -> Entries:
    table = table.rename(columns=lambda name: _FORM if name_key(name) == name_key(_FORM) else name)
    table = table.mask(table == "{}", "")  # a field that was submitted empty
    label = request.label
    if isinstance(label, str) and name_key(label) == name_key(_FORM):
        label = None
    n_options = sum(bool(_OPTION.fullmatch(name)) for name in table.columns)
    names_columns = isinstance(label, list) or (label is not None and named(table, label) is not None)
    if not names_columns and (_FORM in table or n_options > 1):
        table = _one_column_per_question(table, keep_text=label is not None)
    if not names_columns and f"Answer.{label}" in table:
        label = f"Answer.{label}"
    for column, name in enumerate(table.columns):
        # A plain HTML checkbox sends "on" or nothing. The tag is its name.
        if name.startswith("Answer.") and (cells := Cells.of(table.iloc[:, column])).texts == ["on"]:
            table.isetitem(column, cells.renamed([name.removeprefix("Answer.")]).to_numpy())
    rejected = _rejected(table, request.notes)
    return long_entries(table, replace(request, label=label), is_form=True, left_out=rejected)


def _rejected(table: pd.DataFrame, notes: list[str]) -> np.ndarray:
    rejected = np.zeros(len(table), dtype=bool)
    if status := named(table, "AssignmentStatus"):
        rejected |= status.where(lambda text: text.casefold() == "rejected")
        if reason := named(table, "Reject"):  # written by a requester who reviews offline
            rejected |= reason.where(lambda text: text.casefold() != "reject")
    if rejected.any():
        notes.append(
            f"Left out the rejected assignments ({rejected.sum():,}). To keep them, remove the column "
            "AssignmentStatus."
        )
    return rejected


def _one_column_per_question(table: pd.DataFrame, keep_text: bool) -> pd.DataFrame:
    """Spread the form's fields over columns. Loose boxes and radio buttons are one question together."""
    forms = _forms(table)
    if not any(forms):
        return table
    fields = pd.DataFrame(forms, index=table.index, dtype=object)
    boxes = {name: value for name in fields if (value := _box_value(fields[name].dropna()))}
    questions = {f"Answer.{name}": fields[name] for name in fields if name not in boxes}
    if not keep_text and (boxes or any(isinstance(value, dict) for form in forms for value in form.values())):
        questions = {name: column for name, column in questions.items() if not _is_typed(name, column)}
    if boxes:
        values = list(boxes.values())
        tag = {name: name if one == "on" or values.count(one) > 1 else one for name, one in boxes.items()}
        ticked = [
            [tag[name] for name in boxes if form.get(name) in (True, {boxes[name]: True})] for form in forms
        ]
        name = f"Answer.{next(iter(boxes))}" if len(boxes) == 1 else "Answer.boxes"
        questions[name] = pd.Series(ticked, index=table.index, dtype=object).where(list(map(bool, forms)))
    kept = [name != _FORM and (_FORM in table or not _OPTION.fullmatch(name)) for name in table.columns]
    return table.loc[:, kept].assign(**questions)


def _forms(table: pd.DataFrame) -> list[dict[str, Any]]:
    forms: list[dict[str, Any]] = [{} for _ in table.index]
    if _FORM not in table:
        for column, name in enumerate(table.columns):
            if option := _OPTION.fullmatch(name):
                for form, text in zip(forms, Cells.of(table.iloc[:, column]).to_numpy(), strict=True):
                    if text and text != name:
                        value = {"true": True, "false": False}.get(text.lower(), text)
                        form.setdefault(option[1], {})[option[2]] = value
        return forms
    texts = Cells.of(table.iloc[:, find_column(table.columns, _FORM, "label")]).to_numpy()
    for row, form, text in zip(table.index, forms, texts, strict=True):
        try:
            (fields,) = json.loads(text) if text not in ("", "[]", _FORM) else [{}]
            form.update(fields)
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError(
                f"{_FORM} in row {row} is not one form in JSON. Export the batch again."
            ) from error
    return forms


def _box_value(answers: pd.Series) -> str | None:
    """The value under which a lone checkbox or radio button reports; None for any other field."""
    states = [one if isinstance(one, dict) else {"on": one} for one in answers]
    values = {value for state in states for value in state}
    is_box = len(values) == 1 and all(isinstance(on, bool) for state in states for on in state.values())
    return values.pop() if is_box else None


def _is_typed(name: str, column: pd.Series) -> bool:
    """A text box gives a string as a drop-down list does, but no two people type the same."""
    cells = Cells.of(column)
    is_text = all(isinstance(value, str) for value in column.dropna())
    return is_text and (is_text_box(name, cells) or cells.counts().max(initial=0) < 2)
