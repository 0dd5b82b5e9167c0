"""Which columns hold the item, the annotator and the label."""

import re
import unicodedata
from dataclasses import dataclass

from ._table import Table

# For each role, patterns from the surest to the least sure. All usual names of a label are equally sure,
# because in a file with both "label" and "answer" the first is often the true class.
_USUAL_NAMES = {
    "item": [
        "(item|task|question|hit)(id)?",
        "(item|task|sample|example|instance|object|subject|document|doc|image|file|song|clip)(id|name|no|url)?|id",
    ],
    "annotator": [
        "(annotator|worker|rater|labell?er|coder|judge)(id|name|email)?|completedby",
        "(user|reviewer|performer|contributor|participant|expert)(id|name|email)?",
    ],
    "label": ["(label|answer|vote|class|category|response|rating|choice|tag|annotation|judge?ment)s?"],
}
_PATTERNS = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in _USUAL_NAMES.items()}
_TRUTH = re.compile("true|truth|gold")
_NOTES = re.compile("(note|comment|remark)s?")
_NOT_A_WORD = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Request:
    """What the caller said about the columns."""

    item: str | None
    annotator: str | list[str] | None
    label: str | None
    wide: bool

    def roles_in(self, names: list[str]) -> int:
        """For how many of the three roles this row could be the header."""
        keys = list(map(name_key, names))
        roles = [("item", self.item), ("annotator", self.annotator), ("label", self.label)]
        return sum(
            (isinstance(given, str) and name_key(given) in keys) or bool(_candidates(role, names, keys))
            for role, given in roles
        )


def name_key(name: str) -> str:
    """A column's name without letter case, spaces and punctuation."""
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKC", name).casefold()) or name


def names_an_item(name: str) -> bool:
    return bool(_candidates("item", [name], [name_key(name)]))


def names_the_truth(name: str) -> bool:
    return bool(_TRUTH.search(name.casefold()))


def long_columns(table: Table, request: Request) -> list[int]:
    """The positions of item, annotator and label."""
    assert not isinstance(request.annotator, list)
    given = {"item": request.item, "annotator": request.annotator, "label": request.label}
    named = {role: find_column(table, name, role) for role, name in given.items() if name is not None}
    if len(set(named.values())) < len(named):
        raise ValueError(f"item, annotator and label must name three different columns, but got {given}.")
    return [named[role] if role in named else _guess(table, role, set(named.values())) for role in given]


def wide_columns(table: Table, request: Request) -> tuple[int, list[int]]:
    """The positions of the item and of the annotators."""
    names, keys = table.names, list(map(name_key, table.names))
    if request.item is not None:
        item = find_column(table, request.item, "item")
    else:
        candidates = _candidates("item", names, keys)
        item = candidates[0] if len(candidates) == 1 else 0

    if request.annotator is not None:
        wanted = [request.annotator] if isinstance(request.annotator, str) else request.annotator
        annotators = [find_column(table, name, "annotator") for name in wanted]
    elif _candidates("annotator", names, keys) and _candidates("label", names, keys):
        raise ValueError(f"The columns {_listed(names)} are those of one row a vote. Pass layout='long'.")
    else:
        annotators = [
            column for column, key in enumerate(keys) if column != item and not _NOTES.fullmatch(key)
        ]
    named = [names[column] for column in annotators if names[column]]
    if not named or item in annotators or len(set(named)) < len(named):
        raise ValueError(
            "A wide table has a column of item ids, and a column with a name of its own for each "
            f"annotator, but the header reads {_listed(names)}. Mend or add the header, or name the columns "
            "with item and annotator."
        )
    return item, annotators


def optional_column(table: Table, name: str) -> int | None:
    key = name_key(name)
    return next((column for column, other in enumerate(table.names) if name_key(other) == key), None)


def find_column(table: Table, name: str, role: str) -> int:
    found = [column for column, other in enumerate(table.names) if other == name]
    found = found or [column for column, other in enumerate(table.names) if name_key(other) == name_key(name)]
    if len(found) > 1:
        raise ValueError(
            f"{role}={name!r} fits {len(found)} columns of the file. Rename all but one of them."
        )
    if not found:
        raise ValueError(f"{role}={name!r} is not a column of the file, which has {_listed(table.names)}.")
    return found[0]


def _candidates(role: str, names: list[str], keys: list[str]) -> list[int]:
    # Mechanical Turk writes Answer. before each form field, and Input. before each column of the requester's.
    if role == "label" and (answers := _with_prefix("answer.", names)):
        return answers
    for pattern in _PATTERNS[role]:
        if found := [column for column, key in enumerate(keys) if pattern.fullmatch(key)]:
            return found
    if role == "item":
        return [column for column in _with_prefix("input.", names) if not names_the_truth(names[column])]
    return []


def _with_prefix(prefix: str, names: list[str]) -> list[int]:
    return [column for column, name in enumerate(names) if name.casefold().startswith(prefix)]


def _guess(table: Table, role: str, taken: set[int]) -> int:
    names = ["" if column in taken else name for column, name in enumerate(table.names)]
    if role == "label" and table.questions:
        found = [column for column, name in enumerate(names) if name in table.questions]
    else:
        found = _candidates(role, names, list(map(name_key, names)))
    if len(found) == 1:
        return found[0]
    if found:
        raise ValueError(
            f"The {role} could be in any of the columns {_listed([names[column] for column in found])}. "
            f"Choose one, as in {role}={names[found[0]]!r}."
        )
    raise ValueError(
        f"None of the columns {_listed(table.names)} has a usual name for the {role}. Name it with the "
        f"argument {role}. If each annotator has a column of their own, pass layout='wide'; if the file has "
        "no header, add one."
    )


def _listed(names: list[str]) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown if len(shown) <= 50 else [*shown[:25], "...", *shown[-25:]])
