"""The built-in network's gradient, worked out in NumPy.

On a small network, autograd's bookkeeping takes longer than the arithmetic, and on words sparse
products are several times as fast as dense ones. The loss and the optimiser are still torch's.
"""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from ._perceptron import Perceptron
from ._scaling import FeatureScaling


class NumpyPass:
    """One batch's way through a perceptron that is on the CPU and has no batch normalisation.

    X is a tensor or a CSR array. `logits` is a leaf of autograd: once a loss has filled in its gradient,
    `backward` carries that on to the weights.
    """

    def __init__(self, perceptron: Perceptron, X: Any) -> None:
        self._perceptron = perceptron
        self._X = X if sparse.issparse(X) else X.numpy()
        self._coefs = [coef.detach().numpy() for coef, _ in perceptron.layers]
        self._inputs: list[Any] = []  # of each layer
        self._shortcut_matrix: Tensor | None = None
        self.logits = torch.from_numpy(self._forward()).requires_grad_(perceptron.training)

    def _forward(self) -> np.ndarray:
        perceptron = self._perceptron
        out = self._X
        if perceptron.centres is not None:
            out = FeatureScaling(perceptron.centres.numpy(), perceptron.factors.numpy()).apply(out)
        if perceptron.training:
            out = perceptron.drop_input.from_array(out)
        for layer, (_, intercept) in enumerate(perceptron.layers):
            if layer > 0:
                np.maximum(out, np.zeros(out.shape[1], np.float32), out=out)  # a scalar 0 is slower
                if perceptron.training and perceptron.drop_hidden.rate:
                    out *= perceptron.drop_hidden.mask(out.shape)
            self._inputs.append(out)
            out = _product(out, self._coefs[layer])
            out += intercept.detach().numpy()
        if perceptron.shortcuts is not None:
            self._shortcut_matrix = perceptron.shortcuts.matrix(self._X.shape[1], out.shape[1])
            out += _product(self._X, self._shortcut_matrix.detach().numpy())
        return out

    def backward(self) -> None:
        perceptron = self._perceptron
        assert self.logits.grad is not None
        gradient = self.logits.grad.numpy()
        if self._shortcut_matrix is not None and self._shortcut_matrix.requires_grad:
            self._shortcut_matrix.backward(torch.from_numpy(self._X.T @ gradient))
        for layer in reversed(range(len(perceptron.layers))):
            coef, intercept = perceptron.layers[layer]
            inputs = self._inputs[layer]
            _set_gradient(coef, _product(inputs.T, gradient))
            _set_gradient(intercept, gradient.sum(axis=0))
            if layer > 0:
                # A unit is positive if it has passed both the ReLU and dropout, which scaled it up.
                gradient = (gradient * perceptron.drop_hidden.scale) @ self._coefs[layer].T
                gradient *= inputs > 0


def _product(left: Any, right: np.ndarray) -> np.ndarray:
    """left @ right. For a sparse matrix, torch's sum of embeddings is three times as fast as SciPy."""
    if not sparse.issparse(left):
        return left @ right
    left = left.tocsr()
    return functional.embedding_bag(
        torch.from_numpy(left.indices),
        torch.from_numpy(right),
        torch.from_numpy(left.indptr),
        mode="sum",
        per_sample_weights=torch.from_numpy(left.data),
        include_last_offset=True,
    ).numpy()


def _set_gradient(weight: Tensor, gradient: np.ndarray) -> None:
    if weight.requires_grad:  # a callback may have frozen it
        weight.grad = torch.from_numpy(gradient)
