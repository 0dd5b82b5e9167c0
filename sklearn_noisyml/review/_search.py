"""Find items by their label, the model's suggestion, their source, their answer and their text."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ..project import DROP, UNSURE
from ._moment import Moment, is_label


@dataclass(frozen=True)
class Search:
    """An empty field lets every item through."""

    text: str = ""
    label: str = ""
    suggested: str = ""
    source: str = ""
    answer: str = ""
    order: str = ""

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        return cls(**{field.name: query.get(field.name, "") for field in fields(cls)})

    def rows(self, moment: Moment, reviewer: str) -> np.ndarray:
        is_found = np.ones(len(moment.run.ids), dtype=bool)
        if self.text.strip():
            is_found &= moment.catalogue.holds_text(self.text)
        if self.label:
            labels = moment.run.given.copy()
            for row in moment.answers:
                labels[row] = moment.label_of(row)
            is_found &= _has_name(moment, labels, self.label)
        if self.suggested:
            is_found &= _has_name(moment, moment.state.findings.label, self.suggested)
        if self.source:
            if self.source not in moment.catalogue.sources:
                raise ValueError(f"There is no source {self.source!r}.")
            column, source = moment.catalogue.sources[self.source]
            is_found &= np.asarray(column == source)
        if self.answer:
            is_found &= self._has_answer(moment, reviewer)
        rows = self._in_order(moment)
        return rows[is_found[rows]]

    def _has_answer(self, moment: Moment, reviewer: str) -> np.ndarray:
        def fits(row: int) -> bool:
            answer = moment.answer_to(row)
            match self.answer:
                case "any":
                    return True
                case "mine":
                    return reviewer in moment.answers[row]
                case "changed":
                    return is_label(answer) and answer != moment.run.given[row]
                case "conflict":
                    return row in moment.conflicts
                case "unsure":
                    return answer == UNSURE
                case "drop":
                    return answer == DROP
            return False

        has_answer = np.full(len(moment.run.ids), self.answer == "none")
        for row in moment.answers:
            has_answer[row] = fits(row)
        return has_answer

    def _in_order(self, moment: Moment) -> np.ndarray:
        rows = np.arange(len(moment.run.ids))
        if self.order == "table":
            return rows
        if self.order == "outlier" and moment.run.outlier_score is not None:
            return np.argsort(-moment.run.outlier_score, kind="stable")  # NaN goes last
        if self.order == "newest":
            first = np.array(moment.answered_by(None), dtype=int)
        else:
            first = moment.state.findings.order(apply=False)
            first = first[~np.isin(first, list(moment.answers))]
        return np.concatenate([first, np.setdiff1d(rows, first, assume_unique=True)])


def _has_name(moment: Moment, labels: np.ndarray, name: str) -> np.ndarray:
    wanted = moment.class_named(name)
    if moment.run.kind == "tags":
        return np.array([tags is not None and wanted in tags for tags in labels])
    return labels == wanted
