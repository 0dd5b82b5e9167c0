"""What a reviewer can answer: a class, a set of tags or a number, each with one spelling as text.

A run holds every label and answer in that spelling, so that equal texts are equal answers.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..datasets._tables import listed, plain
from ..datasets.votes._answers import split_choices
from ..datasets.votes._request import NO_CHOICE
from ..datasets.votes._spellings import as_numbers, match_labels
from ..votes import Votes
from ._number_style import NumberStyle

UNSURE, DROP = "[unsure]", "[drop]"
WITHOUT_LABEL = (UNSURE, DROP)
_LARGEST = 1e30  # of a number, whose square the models must be able to hold


class Answers(ABC):
    """The possible answers of one run."""

    kind: str
    names: list[str]  # of the classes or tags

    @abstractmethod
    def spell(self, label: Any) -> str: ...

    @abstractmethod
    def label(self, text: str) -> Any:
        """The inverse of `spell`, or None if the text is no answer in our own spelling."""

    @abstractmethod
    def _typed_labels(self, texts: list[str]) -> dict[str, Any]: ...

    @abstractmethod
    def describe(self) -> tuple[str, str]:
        """What an answer is, and a sentence that helps someone who typed something else."""

    def spell_all(self, labels: Iterable[Any]) -> np.ndarray:
        """The texts, with "" for a missing label."""
        labels = list(labels)
        texts = {one: "" if one is None or one != one else self.spell(one) for one in set(labels)}
        return np.array([texts.get(one, "") for one in labels], dtype=object)

    def shown(self, text: str) -> str:
        """An answer as people see and type it, which `from_page` reads back."""
        return text

    def allows(self, text: str) -> bool:
        return text in WITHOUT_LABEL or self.label(text) is not None

    def names_in(self, text: str) -> list[str]:
        """The classes or tags that an answer names."""
        return [text] if text in self.names else []

    def from_page(self, typed: str | list[str]) -> str:
        """Our spelling of what the page sent: an answer, a list of tags, or "" to take an answer back."""
        if isinstance(typed, str) and (not typed or (self.allows(typed) and self.shown(typed) == typed)):
            return typed
        text = typed if isinstance(typed, str) else json.dumps(typed, ensure_ascii=False)
        if text not in (found := self.read([text])):
            wanted, way_out = self.describe()
            raise ValueError(f"{text[:60]!r} is no {wanted}. {way_out}")
        return found[text]

    def read(self, texts: Iterable[str]) -> dict[str, str]:
        """Our spelling of what people typed. Texts that are no answer are left out."""
        texts = list(texts)
        found = {text: plain(text) for text in texts if plain(text) in WITHOUT_LABEL}
        labels = self._typed_labels([text for text in texts if text not in found])
        return found | {text: self.spell(label) for text, label in labels.items()}


class Classes(Answers):
    kind = "classes"

    def __init__(self, classes: np.ndarray) -> None:
        self._classes = {self.spell(one): one for one in classes.tolist()}
        self.names = list(self._classes)
        if taken := [name for name in self.names if plain(name) in WITHOUT_LABEL]:
            raise ValueError(
                f"The label {taken[0]} is kept for the answers of a review. Empty those cells, or rename it."
            )

    def spell(self, label: Any) -> str:
        return str(int(label) if isinstance(label, float) and label.is_integer() else label)

    def label(self, text: str) -> Any:
        return self._classes.get(text)

    def _typed_labels(self, texts: list[str]) -> dict[str, Any]:
        pointed = {text: re.sub(r"^(-?\d+),(?=\d\d?$)", r"\1.", text) for text in texts}  # 3,5 is 3.5
        known = match_labels([*texts, *pointed.values()], self._classes.values())
        return {
            text: known.get(text, known.get(one)) for text, one in pointed.items() if {text, one} & set(known)
        }

    def describe(self) -> tuple[str, str]:
        return "class", f"Choose from {listed(self.names)}, or list all classes with --classes."


class Tags(Classes):
    kind = "tags"

    def __init__(self, tags: np.ndarray, separator: str) -> None:
        self._classes = {str(one): one for one in tags.tolist()}
        self.names, self.separator = list(self._classes), separator

    def spell(self, label: Any) -> str:
        names = [str(one) for one in sorted(label)]
        if any(self.separator in name or name[0] in "[{" for name in names):
            return json.dumps(names, ensure_ascii=False)
        return self.separator.join(names) or NO_CHOICE

    def label(self, text: str) -> Any:
        for names in (split_choices(text, None), text.split(self.separator)) if text else ():
            if set(names) <= self._classes.keys():
                tags = frozenset(self._classes[name] for name in names)
                return tags if self.spell(tags) == text else None
        return None

    def names_in(self, text: str) -> list[str]:
        return [str(tag) for tag in sorted(self.label(text) or ())]

    def _typed_labels(self, texts: list[str]) -> dict[str, Any]:
        choices = {text: split_choices(text, self.separator) for text in texts}
        known = match_labels({one for chosen in choices.values() for one in chosen}, self._classes.values())
        labels: dict[str, Any] = {text: frozenset() for text in texts if plain(text) in ("none", "-")}
        for text, chosen in choices.items():
            if known.keys() >= set(chosen):
                labels[text] = frozenset(known[one] for one in chosen)
        for text in texts:  # a tag may hold the separator
            if set(whole := split_choices(text, None)) <= self._classes.keys():
                labels[text] = frozenset(self._classes[name] for name in whole)
        return labels

    def describe(self) -> tuple[str, str]:
        return f"list of tags, as in a{self.separator}b or {NO_CHOICE}", super().describe()[1]


class Numbers(Answers):
    kind = "numbers"
    names = []

    def __init__(self, style: NumberStyle | None) -> None:
        self.style = style  # of a table's label column; votes have none

    def spell(self, label: Any) -> str:
        return repr(float(label) + 0.0).removesuffix(".0")  # adding zero turns -0 into 0

    def label(self, text: str) -> Any:
        try:
            number = float(text)
        except ValueError:
            return None
        return number if abs(number) < _LARGEST and self.spell(number) == text else None

    def shown(self, text: str) -> str:
        return text if self.style is None or self.label(text) is None else self.style.write(float(text))

    def _typed_labels(self, texts: list[str]) -> dict[str, Any]:
        numbers = as_numbers(texts) if self.style is None else self.style.read(texts)
        return {text: number for text, number in numbers.items() if abs(number) < _LARGEST}

    def describe(self) -> tuple[str, str]:
        return "number", f"Write it as in {self.style.write(1250.5) if self.style else 1250.5}."


def answers_for(votes: Votes, separator: str, style: NumberStyle | None = None) -> Answers:
    if votes.scale == "interval":
        return Numbers(style)
    return Classes(votes.classes) if votes.ndim == 1 else Tags(votes.classes, separator)
