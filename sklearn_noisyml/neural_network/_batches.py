"""A sample as skorch's dataset, and its batches on the device."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from skorch.dataset import Dataset
from torch import Tensor

from .._target import count_unknown
from ._data import WeightedRows, dense_rows
from ._device import batches_of, dense_bytes, room_for_data, upload
from ._problem import Problem
from ._words import is_mostly_zeros


class Batch(tuple):
    """The pair (X, y) that skorch's callbacks expect, with what the loss needs on the side."""

    target: Tensor  # y, with 0 for unknown
    weight: Tensor | None  # of the shape of y
    in_numpy = False  # whether it is to go through the module by a `NumpyPass`

    def __new__(cls, X: Any, y: Tensor, weight: Tensor | None = None, has_unknown: bool = False) -> Self:
        batch = super().__new__(cls, (X, y))
        if weight is not None and y.ndim == 2:
            weight = weight[:, None] * ~y.isnan() if has_unknown else weight[:, None].expand_as(y)
        batch.target, batch.weight = y.nan_to_num() if has_unknown else y, weight
        return batch


class Source:
    """All rows of X and their labels: on the device if they fit, and otherwise where they were.

    With `in_numpy`, the batches of an X that is mostly zeros are CSR arrays, and not tensors.
    """

    def __init__(
        self, sample: WeightedRows, problem: Problem, device: torch.device, *, in_numpy: bool
    ) -> None:
        self.device, self.keeps_integers = device, problem.keeps_integers
        self.labels = sample.Y
        if problem.kind != "multilabel":
            self.labels = sample.Y[:, 0] if problem.kind == "binary" else sample.Y.argmax(axis=1)
        self._X, self._y = sample.X, self.labels
        self.in_numpy = in_numpy
        self._stays_sparse = in_numpy and is_mostly_zeros(sample.X)
        if self._stays_sparse:
            self._X = sparse.csr_array(sample.X, dtype=np.float32)
        size = dense_bytes(self._X, self.keeps_integers) + dense_bytes(self._y, keep_integers=True)
        if size <= room_for_data(device):
            self._X = upload(self._X, device, self.keeps_integers)
            self._y = upload(self._y, device, keep_integers=True)

    def batches(self, rows: np.ndarray, size: int) -> Iterator[tuple[Any, Tensor]]:
        X: Iterator[Any]
        if self._stays_sparse:
            X = (self._X[rows[start : start + size]] for start in range(0, len(rows), size))
        else:
            X = batches_of(self._X, rows, size, self.device, self.keeps_integers)
        return zip(X, batches_of(self._y, rows, size, self.device, keep_integers=True), strict=True)


class Rows(Dataset):
    """Some rows of a source, cut into batches by slicing: torch's loader would fetch them one by one."""

    def __init__(self, sample: WeightedRows, source: Source, held_out: WeightedRows | None = None) -> None:
        self.sample, self.source = sample, source
        self.held_out = None if held_out is None else Rows(held_out, source)
        known_share = 1 - count_unknown(sample.Y, axis=1)[sample.rows] / sample.Y.shape[1]
        self._has_unknown = bool(known_share.min() < 1)
        self._weight = None
        if self._has_unknown or np.ptp(sample.weight) > 0:
            self._weight = sample.weight / np.mean(sample.weight * known_share)

    @property
    def X(self) -> Any:
        return self.sample.X[self.sample.rows]

    @property
    def y(self) -> np.ndarray:
        return dense_rows(self.source.labels, self.sample.rows)

    def __len__(self) -> int:
        return len(self.sample)

    def __getitem__(self, index: int) -> tuple[Any, Tensor]:
        X, y = next(self.source.batches(self.sample.rows[[index]], 1))
        if sparse.issparse(X):
            X = torch.from_numpy(X.toarray())
        return {name: value[0] for name, value in X.items()} if isinstance(X, dict) else X[0], y[0]

    def batches(self, size: int, rng: np.random.Generator | None) -> Iterator[Batch]:
        """One epoch, shuffled by `rng`. Only the order is drawn here, so it is the same on every device."""
        order = np.arange(len(self)) if rng is None else rng.permutation(len(self))
        if rng is not None and len(order) % size == 1:
            # Batch normalisation fails on a lone row. Another one sits out in the next epoch.
            order = order[:-1] if len(order) > 1 else order.repeat(2)
        weights: Iterator[Tensor | None] = repeat(None)
        if self._weight is not None:
            weights = batches_of(self._weight, order, size, self.source.device, keep_integers=False)
        for (X, y), weight in zip(self.source.batches(self.sample.rows[order], size), weights, strict=False):
            batch = Batch(X, y, weight, self._has_unknown)
            batch.in_numpy = self.source.in_numpy
            yield batch


class Loader:
    """What skorch iterates over, once per epoch."""

    def __init__(self, rows: Rows, batch_size: int, rng: np.random.Generator | None) -> None:
        self.rows, self.batch_size, self.rng = rows, batch_size, rng

    def __iter__(self) -> Iterator[Batch]:
        return self.rows.batches(self.batch_size, self.rng)
