"""Scores of classes or tags from the features, by models that did not see the row that they score."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..._core._likeness import thinning
from ..._crossfit import Folding, Scorer, Trainer, fill, finite_range, fit_neighbours, fit_smoother
from ._classifier import N_ROWS, Choice, boosting_rows

_MAX_SMOOTHED = 4000  # rows, from which the kernel regression learns in each fold


@dataclass(frozen=True)
class Lesson:
    """What the models are to learn."""

    X: np.ndarray
    target: np.ndarray  # (n_items, len(classes)): the probability of each class or tag
    weight: np.ndarray
    classes: np.ndarray
    is_tags: bool
    choice: Choice

    def fit_classifier(self, rows: np.ndarray, seed: int, patience: int = 1) -> Scorer:
        """Trees learn from a sample of a large table, which `patience` makes that many times as large."""
        if self.choice.uses_trees:
            most = patience * boosting_rows(self.X.shape[1], len(self.classes))
            rows = _sample_of_every_class(rows, self.target[rows].argmax(axis=1), max(most, N_ROWS))
        kind: Any = "multilabel" if self.is_tags else "multiclass"
        # Trees get the likeliest labels, since weights make them several times slower.
        trainer = Trainer(
            self.choice.classifier(),
            self.X,
            self.weight,
            kind=kind,
            classes=self.classes,
            soft=not self.choice.uses_trees,
        )
        # The user chose neither the solver nor its steps, and a fit that is nearly done serves as well.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            warnings.filterwarnings("ignore", "The number of unique classes")  # usual with few labels
            return trainer.fit(self.target, rows, seed)

    def fit_ridge(self, rows: np.ndarray, seed: int) -> Any:
        return fit_smoother(self.X, self.target, self.weight, rows, seed, quick=True, linear=True)

    def fit_kernel(self, rows: np.ndarray, seed: int) -> Any:
        rows = np.random.default_rng(seed).permutation(rows)[:_MAX_SMOOTHED]
        return fit_smoother(
            self.X[rows], self.target[rows], self.weight[rows], np.arange(len(rows)), seed, quick=True
        )

    def fit_neighbours(self, rows: np.ndarray, seed: int) -> Any:
        return fit_neighbours(self.X, self.target, self.weight, rows, seed)

    @property
    def judges(self) -> dict[str, Callable[[np.ndarray, int], Any]]:
        """The kinds of model. The two beside the classifier keep a poor one from spoiling good labels."""
        # One ridge regression judges all tags as well as a logistic regression for each, and far faster.
        is_ridge = self.is_tags and not self.choice.uses_trees
        return {
            "Classifier": self.fit_ridge if is_ridge else self.fit_classifier,
            "Smoothing": self.fit_kernel,
            "Neighbours": self.fit_neighbours,
        }


def _sample_of_every_class(rows: np.ndarray, codes: np.ndarray, n: int) -> np.ndarray:
    """About `n` of the rows, with the classes in their proportions. Even the rarest keeps a row."""
    evenly = np.argsort(codes, kind="stable")[thinning(len(rows), n)]
    first_of_class = np.unique(codes, return_index=True)[1]
    return rows[np.union1d(evenly, first_of_class)]


def held_out_scores(lesson: Lesson, folding: Folding) -> tuple[list[list[Any]], np.ndarray]:
    """Each judge's models, and their scores in the shape (n_judges, n_items, len(classes))."""
    models = []
    scores = []
    for name, fit in lesson.judges.items():
        of_folds, found = folding.run(fit, lesson.X, name)
        models.append(of_folds)
        scores.append(finite(found))
    return models, np.array(scores, dtype=np.float32)


def finite(scores: np.ndarray) -> np.ndarray:
    """Give a class that a model never saw the lowest score."""
    return fill(scores, finite_range(scores))


def unseen_rows(lesson: Lesson, folding: Folding) -> np.ndarray:
    """The rows whose class is in no other fold, so that no model can speak for it."""
    is_unseen = np.zeros(len(lesson.target), dtype=bool)
    if not lesson.is_tags:
        likeliest = lesson.target.argmax(axis=1)
        for train, test in folding.folds:
            is_unseen[test] = ~np.isin(likeliest[test], likeliest[train])
    return is_unseen
