"""All that follows from the answers at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ..inspection import annotator_report
from ._outcomes import cleaning_sentences, outcomes_of
from ._run import Run
from .answers import WITHOUT_LABEL
from .learning import Findings
from .proof import DROP, Answer, Review, Standing
from .report import open_conflicts


@dataclass(frozen=True, kw_only=True, eq=False)
class State:
    """Later answers leave it alone, so slow work on it needs no lock."""

    run: Run
    review: Review
    answers_by_reviewer: dict[int, dict[str, Any]]  # by row: the labels that stand, of which the last counts

    @property
    def apply(self) -> bool:
        return self.review.apply

    @property
    def target(self) -> float | None:
        return self.review.target

    @property
    def findings(self) -> Findings:
        return self.review.findings

    @property
    def standing(self) -> Standing:
        return self.review.standing

    @cached_property
    def answers(self) -> dict[int, Any]:
        """By row: a label, UNSURE or DROP."""
        return {row: answer.label for row, answer in self.review.answers.items()}

    @cached_property
    def checked(self) -> dict[int, Any]:
        return checked_among(self.review.answers)

    @cached_property
    def dropped(self) -> list[int]:
        return dropped_among(self.review.answers)

    @cached_property
    def classes(self) -> list[Any]:
        """Or the tags. Those that answers have brought in come last."""
        return [*self.run.spelling.classes, *self.run.classes_new_in(self.checked.values())]

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        return outcomes_of(self.run, self.review)

    @cached_property
    def consensus(self) -> Any:
        """Of votes: the fitted `Consensus` that says whom to trust."""
        return self.run.learner.consensus(self.checked)

    @cached_property
    def annotators(self) -> pd.DataFrame | None:
        return annotator_report(self.consensus).reset_index() if self.run.is_votes else None

    @property
    def open_conflicts(self) -> list[list[int]]:
        """The groups of duplicates whose labels differ, and that no answers have settled."""
        return open_conflicts(self)

    def cleaning(self, name: str = "cleaned.csv") -> list[str]:
        """Sentences on what the cleaned table holds."""
        return cleaning_sentences(self.outcomes, name, is_votes=self.run.is_votes, apply=self.apply)


def checked_among(answers: Mapping[int, Answer]) -> dict[int, Any]:
    """The answers that name a label."""
    return {row: answer.label for row, answer in answers.items() if answer.label not in WITHOUT_LABEL}


def dropped_among(answers: Mapping[int, Answer]) -> list[int]:
    return [row for row, answer in answers.items() if answer.label == DROP]
