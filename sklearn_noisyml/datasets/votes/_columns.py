"""Which columns hold the item, the annotator and the label."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from .._tables import JSON_KEY, Cells, find_column, listed, name_key, place
from ._ids import joined_id
from ._request import Request

# For each role, patterns from the surest to the least sure. All usual names of a label are equally sure,
# because in a file with both "label" and "answer" the first is often the true class.
_USUAL_NAMES = {
    "item": [
        "(item|task|question|hit)(id)?",
        "(item|task|sample|example|instance|object|subject|document|doc|image|file|song|clip)(id|name|no|url)?|id",
        name_key(JSON_KEY),
    ],
    "annotator": [
        "(annotator|worker|rater|labell?er|coder|judge)(id|name|email)?|completedby",
        "(user|reviewer|performer|contributor|participant|expert)(id|name|email)?",
        r"(annotator|worker|rater|user)(id)?s|\w+responsesusers",
    ],
    "label": ["(label|answer|vote|class|category|response|rating|choice|tag|annotation|judge?ment)s?"],
}
_PATTERNS = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in _USUAL_NAMES.items()}
_TEXT_BOX = re.compile(r"(?<![a-z])(note|comment|remark|feedback|explanation|suggestion)s?\W*$", re.I)
_ANSWER = re.compile(r"^answer\.|\.responses$|^annotator_labels$")  # Mechanical Turk, Argilla, SNLI
TRUTH = re.compile("true|truth|gold", re.IGNORECASE)


def candidates(role: str, names: Iterable[str]) -> list[int]:
    """The positions of the columns with the surest of the role's usual names."""
    names = [name.casefold() for name in names]
    if role == "label" and (answers := [j for j, name in enumerate(names) if _ANSWER.search(name)]):
        return answers
    keys = list(map(name_key, names))
    for pattern in _PATTERNS[role]:
        if found := [column for column, key in enumerate(keys) if pattern.fullmatch(key)]:
            return found
    inputs = [j for j, name in enumerate(names) if name.startswith("input.") and not TRUTH.search(name)]
    return inputs if role == "item" else []


def n_roles_in(request: Request, names: list[str]) -> int:
    """For how many of the three roles this row could be the header."""
    keys = set(map(name_key, names))
    roles = {"item": request.item, "annotator": request.annotator, "label": request.label}
    return sum(
        not keys.isdisjoint(map(name_key, as_list(given))) or bool(candidates(role, names))
        for role, given in roles.items()
    )


def as_list(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


def named(table: pd.DataFrame, name: str) -> Cells | None:
    """The column that a tool writes under this name, if the table has it."""
    keys = list(map(name_key, table.columns))
    return Cells.of(table.iloc[:, keys.index(name_key(name))]) if name_key(name) in keys else None


def is_text_box(name: str, cells: Cells) -> bool:
    """Whether a field asks for comments, by its name or by answers that are sentences of their own."""
    sentences = cells.where(lambda text: text.count(" ") >= 2 and text[0] not in "[{")
    is_own = np.append(cells.counts() == 1, False)[cells.codes]
    return bool(_TEXT_BOX.search(name)) or 2 * (sentences & is_own).sum() > max(cells.filled.sum(), 1)


def choose(role: str, table: pd.DataFrame, found: list[int]) -> int:
    """The one among the columns that could play a role."""
    names = list(table.columns)
    if role == "label" and len(found) > 1:
        found = [j for j in found if not is_text_box(names[j], Cells.of(table.iloc[:, j]))] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise ValueError(
            f"The {role} could be in any of the columns {listed(names[column] for column in found)}. "
            f"Choose one, as in {role}={names[found[0]]!r}."
        )
    raise ValueError(
        f"None of the columns {listed(names)} has a usual name for the {role}. Name it with {role}=. "
        "If each annotator has a column of their own, pass layout='wide'; if each has a row, "
        "layout='survey'. If the file has no header, add one."
    )


def find_columns(table: pd.DataFrame, names: str | list[str] | None, role: str) -> list[int]:
    return [find_column(table.columns, name, role) for name in as_list(names)]


def with_one_item_column(table: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, Request]:
    """Join the columns that identify an item together. An id of which a part is missing is empty."""
    if not isinstance(request.item, list):
        return table, request
    positions = find_columns(table, request.item, "item")
    parts = zip(*(Cells.of(table.iloc[:, j]).to_numpy() for j in positions), strict=True)
    name = joined_id(table.columns[positions])
    rest = table.iloc[:, [j for j in range(table.shape[1]) if j not in positions]]
    return rest.assign(**{name: [joined_id(one) * all(one) for one in parts]}), replace(request, item=name)


def check_ids_present(table: pd.DataFrame, is_vote: np.ndarray, role: str, ids: Cells) -> None:
    if (blank := is_vote & ~ids.filled).any():
        raise ValueError(
            f"There is a label but no {role} in {place(table, blank)}. Fill it in, also where cells are "
            "merged, or remove the row if it is a total or a note."
        )
