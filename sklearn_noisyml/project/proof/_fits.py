"""How well a class, a set of tags or a number fits the features of its item, from 0 to 1."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from ..learning import BatchScores

_N_PAIRS = 20_000  # of an item and another item's label
_NEAR = 3  # median errors of the prediction, within which a number fits well


class Fits(NamedTuple):
    fit: np.ndarray
    group: np.ndarray  # the label's class; tags and numbers form one group

    def means(self, n_groups: int) -> tuple[np.ndarray, np.ndarray]:
        """Each group's mean fit and its standard error. An empty group takes the overall mean."""
        sizes = np.bincount(self.group, minlength=n_groups)
        n = np.maximum(sizes, 1)
        mean = np.where(sizes > 0, np.bincount(self.group, self.fit, n_groups) / n, self.fit.mean())
        squares = np.bincount(self.group, (self.fit - mean[self.group]) ** 2, n_groups)
        # One more square of the usual size keeps a group of one item from looking exact.
        error = np.sqrt(squares + self.fit.var()) / n
        return mean, np.where(sizes > 0, error, np.sqrt(self.fit.var() / len(self.fit)))


class Judge(ABC):
    known: np.ndarray  # the held-out predictions for the project's rows
    predicted: np.ndarray  # those for the batch
    n_groups = 1
    n_other_labels = np.inf  # that a wrong label may be

    @abstractmethod
    def fits(self, predictions: np.ndarray, labels: np.ndarray) -> Fits: ...

    @abstractmethod
    def likeliest(self) -> np.ndarray:
        """The batch's labels by its features alone."""

    def foreign_fits(self, predictions: np.ndarray, labels: np.ndarray) -> Fits:
        """The fits of labels to items that have another one."""
        items, others = np.random.default_rng(0).integers(len(labels), size=(2, _N_PAIRS))
        differ = labels[items] != labels[others]
        if not differ.any():
            return Fits(np.zeros(1), np.zeros(1, dtype=int))
        return self.fits(predictions[items[differ]], labels[others[differ]])


class ClassJudge(Judge):
    def __init__(self, scores: "BatchScores") -> None:
        self.classes = scores.classes
        self.known = scores.known
        self.predicted = scores.proba
        self.n_groups = len(self.classes) + 1  # the last is for the classes that the project does not have
        self.n_other_labels = max(len(self.classes) - 1, 1)

    def fits(self, predictions: np.ndarray, labels: np.ndarray) -> Fits:
        codes = pd.Index(self.classes, dtype=object).get_indexer(pd.Index(labels, dtype=object))
        fit = np.where(codes >= 0, predictions[np.arange(len(labels)), codes], 0)
        return Fits(fit, codes % self.n_groups)

    def likeliest(self) -> np.ndarray:
        return self.classes.astype(object)[self.predicted.argmax(axis=1)]


class TagJudge(Judge):
    def __init__(self, scores: "BatchScores") -> None:
        self.tags = scores.classes
        self.known = scores.known
        self.predicted = scores.proba

    def fits(self, predictions: np.ndarray, labels: np.ndarray) -> Fits:
        """The chance of exactly these tags."""
        tags = self.tags.tolist()
        has_tag = np.array([[tag in label for tag in tags] for label in labels])
        is_possible = has_tag.sum(axis=1) == [len(label) for label in labels]
        fit = np.where(has_tag, predictions, 1 - predictions).prod(axis=1) * is_possible
        return Fits(fit, np.zeros(len(labels), dtype=int))

    def likeliest(self) -> np.ndarray:
        return np.fromiter((frozenset(self.tags[row > 0.5].tolist()) for row in self.predicted), dtype=object)


class NumberJudge(Judge):
    def __init__(self, known: np.ndarray, predicted: np.ndarray, given: np.ndarray) -> None:
        self.known = known
        self.predicted = predicted
        self.near = max(_NEAR * np.nanmedian(np.abs(given.astype(float) - known)), 1e-12)

    def fits(self, predictions: np.ndarray, labels: np.ndarray) -> Fits:
        distance = np.minimum(np.abs(labels.astype(float) - predictions) / self.near, 30)
        return Fits(np.exp(-0.5 * distance**2), np.zeros(len(labels), dtype=int))

    def likeliest(self) -> np.ndarray:
        return self.predicted.astype(object)


def judge_for(scores: "BatchScores", given: np.ndarray) -> Judge:
    """`given` holds the project's own labels."""
    if scores.value is not None and scores.known_value is not None:
        return NumberJudge(scores.known_value, scores.value, given)
    if any(isinstance(label, frozenset) for label in given):
        return TagJudge(scores)
    return ClassJudge(scores)
