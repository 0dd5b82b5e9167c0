"""The responses to a form: one row per annotator and one column per item."""

import re
from collections import Counter

import pandas as pd

from .._tables import JSON_KEY, Cells, listed, name_key
from ._columns import candidates, find_columns, is_text_box
from ._request import Entries, Request
from ._wide import check_guessed_columns, melt, read_grid

_PERSON = re.compile("(your)?(name|email|emailaddress)|respondent(id)?|" + name_key(JSON_KEY))
_METADATA = re.compile(
    "timestamp|(start|end|completion|lastmodified|submit|submission|recorded)(time|date)|(response)?id|score"
)


def survey_entries(table: pd.DataFrame, request: Request) -> Entries:
    names, keys = list(table.columns), list(map(name_key, table.columns))
    people = candidates("annotator", names) + [j for j, key in enumerate(keys) if _PERSON.fullmatch(key)]
    # An anonymous form leaves such a column empty, or writes the same word in each row.
    told_apart = [j for j in people if len(Cells.of(table.iloc[:, j]).texts) >= min(2, len(table))]
    id_column = next(iter(find_columns(table, request.annotator, "annotator") or told_apart), None)
    columns = find_columns(table, request.item, "item")
    if not columns:
        others = {id_column, *people}
        columns = [j for j, key in enumerate(keys) if j not in others and not _METADATA.fullmatch(key)]
        if boxes := _text_boxes(table, columns):
            request.notes.append(
                f"Left out the free text in {listed(names[j] for j in boxes)}. To choose the items' "
                "columns yourself, list them with item=."
            )
            columns = [column for column in columns if column not in boxes]
    annotators, answers = read_grid(table, id_column, columns, ("annotator", "item"), request.notes)
    if id_column is None and request.file_name is not None:  # each file's rows are other people
        annotators = annotators.renamed([f"{request.file_name} {number}" for number in annotators.texts])
    if request.item is None:
        check_guessed_columns(answers, "item", request.notes)
    annotator, item, label = melt(annotators, answers)
    return Entries(item, annotator, label, "The header", is_grid=True)


def _text_boxes(table: pd.DataFrame, columns: list[int]) -> list[int]:
    """A question may be about a comment, so a text box also has answers that no other column has."""
    cells = {column: Cells.of(table.iloc[:, column]) for column in columns}
    n_columns_with = Counter(text for one in cells.values() for text in one.texts)
    n_shared = {j: one.where(lambda text: n_columns_with[text] > 1).sum() for j, one in cells.items()}
    own = [j for j, one in cells.items() if 2 * n_shared[j] <= one.filled.sum()]
    return [column for column in own if is_text_box(table.columns[column], cells[column])]
