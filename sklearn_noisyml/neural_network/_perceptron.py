"""The built-in network."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ._forward import BATCH_NORM_EPS


class Perceptron(nn.Module):
    """Dense layers, each followed by optional batch normalisation, ReLU and dropout. Returns logits.

    Weights, and dropout on a CPU, come from `rng`, because torch's own layers draw from the global generator.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        rng: np.random.Generator,
        *,
        batch_norm: bool,
        dropout: float = 0.0,
        input_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.rng = rng
        self.dropout = dropout
        self.input_dropout = input_dropout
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
        self._list_layers()

    def _list_layers(self) -> None:
        # Indexing a ParameterList costs as much as a small layer does.
        self._layers = list(zip(self.coefs, self.intercepts, strict=True))
        self._norms = list(self.norms)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Move the module. Some devices get new parameters, in place of new data in the old ones."""
        super().to(*args, **kwargs)
        self._list_layers()
        return self

    def forward(self, X: Tensor) -> Tensor:
        out = self._drop(X, self.input_dropout)
        for layer, (coef, intercept) in enumerate(self._layers[:-1]):
            out = torch.addmm(intercept, out, coef)
            if self._norms:
                out = self._norms[layer](out)
            out = self._drop(out.relu_(), self.dropout)
        coef, intercept = self._layers[-1]
        return torch.addmm(intercept, out, coef)

    def _drop(self, values: Tensor, rate: float) -> Tensor:
        if not (self.training and rate):
            return values
        if not values.is_cpu:
            return functional.dropout(values, rate)
        # Sixteen random bits per entry are plenty, and several times cheaper than a random float.
        size = values.numel()
        bits = self.rng.bit_generator.random_raw(-(-size // 4)).view(np.uint16)[:size]
        mask = (bits >= int(rate * 65536)).astype(np.float32).reshape(values.shape)
        mask *= 1 / (1 - rate)
        return values * torch.from_numpy(mask)
