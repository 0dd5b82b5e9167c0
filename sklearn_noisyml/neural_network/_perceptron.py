"""The built-in network."""

import copy
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from ._forward import BATCH_NORM_EPS
from ._scaling import FeatureScaling
from ._words import WordsOfTags

_MASK_POSITIONS = 1 << 16  # how many different masks a strip holds


class Perceptron(nn.Module):
    """Dense layers, each followed by optional batch normalisation, ReLU and dropout. Returns logits.

    Weights, and dropout on a CPU, come from `rng`, because torch's own layers draw from the global generator.
    """

    centres: Tensor | None  # these two are the `scaling` of the features
    factors: Tensor

    def __init__(
        self,
        sizes: Sequence[int],
        rng: np.random.Generator,
        *,
        batch_norm: bool,
        dropout: float = 0.0,
        input_dropout: float = 0.0,
        scaling: FeatureScaling | None = None,
        shortcuts: "Shortcuts | None" = None,
    ) -> None:
        super().__init__()
        self.drop_hidden = Dropout(dropout, rng)
        self.drop_input = Dropout(input_dropout, rng)
        self.coefs = nn.ParameterList(
            torch.from_numpy((2 * rng.random(shape, dtype=np.float32) - 1) * (1 / max(shape)) ** 0.5)
            for shape in pairwise(sizes)
        )
        self.intercepts = nn.ParameterList(torch.zeros(size, dtype=torch.float32) for size in sizes[1:])
        self.norms = nn.ModuleList(
            nn.BatchNorm1d(size, eps=BATCH_NORM_EPS, dtype=torch.float32)
            for size in sizes[1:-1]
            if batch_norm
        )
        self.shortcuts = shortcuts
        self.register_buffer("centres", None if scaling is None else torch.tensor(scaling.centres))
        self.register_buffer("factors", None if scaling is None else torch.tensor(scaling.factors))
        self._list_layers()

    def _list_layers(self) -> None:
        # Indexing a ParameterList costs as much as a small layer does.
        self.layers = list(zip(self.coefs, self.intercepts, strict=True))
        self._norms = list(self.norms)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Move the module. Some devices get new parameters, in place of new data in the old ones."""
        super().to(*args, **kwargs)
        self._list_layers()
        return self

    def forward(self, X: Tensor) -> Tensor:
        out = X if self.centres is None else (X - self.centres) * self.factors
        if self.training:
            out = self.drop_input.from_tensor(out)
        for layer, (coef, intercept) in enumerate(self.layers[:-1]):
            out = torch.addmm(intercept, out, coef)
            if self._norms:
                out = self._norms[layer](out)
            out = out.relu_()
            if self.training:
                out = self.drop_hidden.from_tensor(out)
        coef, intercept = self.layers[-1]
        logits = torch.addmm(intercept, out, coef)
        if self.shortcuts is None:
            return logits
        return torch.addmm(logits, X, self.shortcuts.matrix(X.shape[1], logits.shape[1]))


class Shortcuts(nn.Module):
    """Weights that lead from single words straight to their tags, past the hidden layers and dropout.

    A weight is its root squared, times its unit. So the L2 penalty on the roots is an L1 penalty on the
    weights, which silences those that only fit noise.
    """

    words: Tensor
    tags: Tensor
    units: Tensor

    def __init__(self, n_shortcuts: int) -> None:
        super().__init__()
        self.roots = nn.Parameter(torch.ones(n_shortcuts, dtype=torch.float32))  # 0 has no gradient
        self.register_buffer("words", torch.zeros(n_shortcuts, dtype=torch.int64))
        self.register_buffer("tags", torch.zeros(n_shortcuts, dtype=torch.int64))
        self.register_buffer("units", torch.zeros(n_shortcuts, dtype=torch.float32))

    @classmethod
    def between(cls, pairs: WordsOfTags, penalty: float | np.ndarray) -> Self:
        """Shortcuts whose L1 penalties are `penalty` standard errors for each unit of the L2 penalty."""
        shortcuts = cls(len(pairs.words))
        shortcuts.words.copy_(torch.from_numpy(pairs.words))
        shortcuts.tags.copy_(torch.from_numpy(pairs.tags))
        shortcuts.units.copy_(torch.from_numpy(1 / (2 * penalty * pairs.standard_errors)))
        return shortcuts

    def matrix(self, n_words: int, n_tags: int) -> Tensor:
        weights = self.roots * self.roots * self.units
        return weights.new_zeros(n_words, n_tags).index_put_((self.words, self.tags), weights)


class Dropout:
    """Sets random entries to zero, and scales the others up so that the mean stays.

    On a CPU, drawing a mask takes as long as a layer does. So each mask is cut, at a random place, from one
    long strip of random entries.
    """

    def __init__(self, rate: float, rng: np.random.Generator) -> None:
        self.rate = rate
        self.scale = 1 / (1 - float(rate))
        self._rng = rng
        self._strip = np.empty(0, dtype=np.float32)

    def from_tensor(self, values: Tensor) -> Tensor:
        if not self.rate:
            return values
        if not values.is_cpu:
            return functional.dropout(values, self.rate)
        return values * torch.from_numpy(self.mask(values.shape))

    def from_array(self, values: Any) -> Any:
        """The same for a NumPy or CSR array."""
        if not self.rate:
            return values
        if not sparse.issparse(values):
            return values * self.mask(values.shape)
        dropped = copy.copy(values)  # which shares the indices
        dropped.data = values.data * self.mask(values.data.shape)
        return dropped

    def mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """Zero for each entry that is dropped, and `scale` for the others."""
        size = math.prod(shape)
        if len(self._strip) < size + _MASK_POSITIONS:
            is_kept = self._rng.random(size + 2 * _MASK_POSITIONS, dtype=np.float32) >= self.rate
            self._strip = is_kept * np.float32(self.scale)
        start = int(self._rng.random() * _MASK_POSITIONS)
        return self._strip[start : start + size].reshape(shape)
