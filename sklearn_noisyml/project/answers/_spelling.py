"""Labels as text, and back. A label is a class, a frozenset of tags, or a number.

Each label has one spelling of ours, which files hold. People may type it in other ways.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..._messages import Argument, InputError
from ...datasets._tables import listed, plain
from ...datasets._tables._cells import is_float32
from ...datasets.votes._answers import split_choices
from ...datasets.votes._ids import joined_id
from ...datasets.votes._request import NO_CHOICE
from ...datasets.votes._spellings import match_labels
from ..input import Items, NumberStyle
from ..proof import DROP, UNSURE

WITHOUT_LABEL = (UNSURE, DROP)
_LARGEST = 1e30  # of a number, whose square the models must be able to hold
_DECIMAL_COMMA = re.compile(r"^(-?\d+),(?=\d\d?$)")  # as in 3,5 stars


class NoSuchClass(InputError):
    """An answer that would be right if there were such classes or tags as `names`."""

    def __init__(self, *pieces: str | Argument, names: Sequence[Any] = ()) -> None:
        super().__init__(*pieces)
        self.names = names


class Spelling(ABC):
    """The labels that one run can have."""

    kind: str
    wanted: str  # what an answer is, as in "the true class"
    classes: list[Any]  # or tags

    def text(self, label: Any) -> str:
        """Our spelling of a label or an answer, and "" for none."""
        if label is None:
            return ""
        return label if isinstance(label, str) else self._text(label)

    def texts(self, labels: Iterable[Any]) -> np.ndarray:
        labels = list(labels)
        known = {label: self.text(label) for label in set(labels)}
        return np.array([known[label] for label in labels], dtype=object)

    def shown(self, label: Any) -> str:
        """A label as people see and type it."""
        return self.text(label)

    def read(self, answer: Any, *, is_typed: bool = True) -> Any:
        """The label that an answer means, or UNSURE or DROP.

        A workbook and the record hold numbers with a decimal point, whatever the table does. Such text is
        not `is_typed`.
        """
        if isinstance(answer, np.generic):
            answer = answer.item()
        if isinstance(answer, str) and plain(answer) in WITHOUT_LABEL:
            return plain(answer)
        if isinstance(answer, str) and not answer.strip():
            raise self._refusal(answer)
        return self._read(answer, is_typed)

    def with_classes(self, new: Sequence[Any]) -> "Spelling":
        return self

    def _refusal(self, answer: Any) -> InputError:
        return InputError(f"{str(answer)[:60]!r} is no {self.wanted}. ", *self.way_out())

    @abstractmethod
    def way_out(self) -> tuple[str | Argument, ...]:
        """A sentence that helps someone whose answer was refused."""

    @abstractmethod
    def _text(self, label: Any) -> str: ...

    @abstractmethod
    def _read(self, answer: Any, is_typed: bool) -> Any: ...


class ClassSpelling(Spelling):
    kind = "classes"
    wanted = "class"

    def __init__(self, classes: Sequence[Any]) -> None:
        self.classes = list(classes)
        self._by_text = {value_text(one): one for one in self.classes}

    def with_classes(self, new: Sequence[Any]) -> Spelling:
        return ClassSpelling(self._joined_with(new))

    def way_out(self) -> tuple[str | Argument, ...]:
        return (
            f"Choose from {listed(list(self._by_text))}, or list all classes with ",
            Argument("classes"),
            ".",
        )

    def _text(self, label: Any) -> str:
        return value_text(label)

    def _read(self, answer: Any, is_typed: bool) -> Any:
        return self._classes_of([answer])[0]

    def _classes_of(self, names: Collection[Any]) -> list[Any]:
        for name in names:
            if not pd.api.types.is_scalar(name) or pd.isna(name):
                raise self._refusal(name)
        found = [self._class_of(name) for name in names]
        unknown = [name for name, one in zip(names, found, strict=True) if one is None]
        if unknown:
            new = [self._like_the_others(name) for name in unknown]
            raise NoSuchClass(*self._refusal(unknown[0]).args, names=new)
        return found

    def _class_of(self, name: Any) -> Any:
        text = value_text(name)
        if text in self._by_text:
            return self._by_text[text]
        if not isinstance(name, str) and name in self.classes:  # as 1 is True
            return self.classes[self.classes.index(name)]
        matches = match_labels([text, _DECIMAL_COMMA.sub(r"\1.", text)], self.classes)
        return next(iter(matches.values()), None)

    def _like_the_others(self, name: Any) -> Any:
        """A new class has the type of the others, as the table's column and the model need that."""
        text = " ".join(value_text(name).split())
        if isinstance(self.classes[0], str):
            return text
        if isinstance(self.classes[0], bool):
            raise InputError(f"{text[:60]!r} is no class. The labels are True or False, and take no other.")
        if not re.fullmatch(r"-?\d{1,18}", text):
            raise InputError(
                f"{text[:60]!r} is no class. The classes are whole numbers, such as {self.classes[0]}, so a "
                "new one has to be a whole number too."
            )
        return int(text)

    def _joined_with(self, new: Sequence[Any]) -> list[Any]:
        return [*self.classes, *(one for one in new if self._class_of(one) is None)]


class TagSpelling(ClassSpelling):
    kind = "tags"

    def __init__(self, tags: Sequence[Any], separator: str) -> None:
        super().__init__(tags)
        self.separator = separator
        self.wanted = f"list of tags, as in a{separator}b or {NO_CHOICE}"

    def with_classes(self, new: Sequence[Any]) -> Spelling:
        return TagSpelling(self._joined_with(new), self.separator)

    def _text(self, label: Any) -> str:
        if not pd.api.types.is_list_like(label):  # one tag by itself
            return value_text(label)
        names = [value_text(tag) for tag in sorted(label)]
        if any(self.separator in name or name[0] in "[{" for name in names):
            return json.dumps(names, ensure_ascii=False)
        return self.separator.join(names) or NO_CHOICE

    def _read(self, answer: Any, is_typed: bool) -> Any:
        if isinstance(answer, str):
            names = self._names_in(answer.strip())
        else:
            names = list(answer) if pd.api.types.is_list_like(answer) else [answer]
        if any(isinstance(name, str) and plain(name) in ("", *WITHOUT_LABEL) for name in names):
            raise self._refusal(answer)
        return frozenset(self._classes_of(names))

    def _names_in(self, text: str) -> list[Any]:
        whole = split_choices(text, None)
        if all(self._class_of(name) is not None for name in whole):  # a tag may hold the separator
            return whole
        if plain(text) in ("none", "-"):
            return []
        return split_choices(text, self.separator)


class NumberSpelling(Spelling):
    kind = "numbers"
    wanted = "number"
    classes = []

    def __init__(self, style: NumberStyle, *, is_float32: bool = False) -> None:
        self.style = style
        self.is_float32 = is_float32

    def shown(self, label: Any) -> str:
        return self.style.write(float(label)) if isinstance(label, Real) else self.text(label)

    def way_out(self) -> tuple[str | Argument, ...]:
        return (f"Write it as in {self.style.write(1250.5)}.",)

    def _text(self, label: Any) -> str:
        return repr(float(label) + 0.0).removesuffix(".0")  # adding zero turns -0 into 0

    def _read(self, answer: Any, is_typed: bool) -> Any:
        try:
            number = float(answer)
        except (TypeError, ValueError):
            number = np.nan
        if isinstance(answer, str) and (is_typed or np.isnan(number)):
            number = self.style.read(answer)
        if not abs(number) < _LARGEST:
            raise self._refusal(answer)
        # An answer confirms a label if the table's column cannot tell the two apart.
        return float(str(np.float32(number))) if self.is_float32 else number


def spelling_of(items: Items) -> Spelling:
    votes = items.votes
    if votes.scale == "interval":
        dtypes = items.table.frame.dtypes.iloc[list(items.table.label_positions)]
        return NumberSpelling(items.number_style or NumberStyle(), is_float32=any(map(is_float32, dtypes)))
    classes = votes.classes.tolist()
    for name in map(str, classes):
        if plain(name) in WITHOUT_LABEL:
            raise InputError(
                f"The label {name} is kept for the answers of a review. Empty those cells, or rename it."
            )
    return ClassSpelling(classes) if votes.ndim == 1 else TagSpelling(classes, items.separator)


def value_text(value: Any) -> str:
    """A class or an id as files spell it."""
    if isinstance(value, tuple):
        return joined_id(map(value_text, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def id_texts(ids: pd.Index) -> np.ndarray:
    return np.array([value_text(one) for one in ids.tolist()], dtype=object)
