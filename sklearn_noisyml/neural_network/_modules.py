"""The torch modules that get trained: the default perceptron, or the user's own."""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ._data import dense_blocks
from ._forward import BATCH_NORM_EPS
from ._torch_state import fitting_threads

_ROWS = 256


class Perceptron(nn.Module):
    """Dense layers, each followed by optional batch normalisation, ReLU and dropout. Returns logits.

    Weights and dropout come from `rng`, because torch's own layers draw from the global generator.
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
        self.intercepts = nn.ParameterList(torch.zeros(size) for size in sizes[1:])
        self.norms = nn.ModuleList(
            nn.BatchNorm1d(size, eps=BATCH_NORM_EPS) for size in sizes[1:-1] if batch_norm
        )
        # Indexing a ParameterList costs as much as a small layer does.
        self._layers = list(zip(self.coefs, self.intercepts, strict=True))
        self._norms = list(self.norms)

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
        # Sixteen random bits an entry are plenty, and several times cheaper than a random float.
        size = values.numel()
        bits = self.rng.bit_generator.random_raw(-(-size // 4)).view(np.uint16)[:size]
        mask = (bits >= int(rate * 65536)).astype(np.float32).reshape(values.shape)
        mask *= 1 / (1 - rate)
        return values * torch.from_numpy(mask).to(values.device)


def own_module(module: Any) -> nn.Module:
    """A module to train: a copy of the user's instance, or a new one from their class or factory."""
    built = copy.deepcopy(module) if isinstance(module, nn.Module) else module()
    if not isinstance(built, nn.Module):
        raise ValueError(
            f"module must be a torch module, or a class or function that returns one; got {module!r}."
        )
    return built.float()


def check_output(module: nn.Module, X: Any, n_outputs: int) -> None:
    """Run the user's module once. This also gives lazy layers their shapes."""
    batch = torch.from_numpy(next(dense_blocks(X, np.array([0, 0]))))
    output = module.cpu().eval()(batch)
    shape = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
    if shape != (2, n_outputs) and not (n_outputs == 1 and shape == (2,)):
        raise ValueError(
            f"For 2 rows, module returned {shape}, but this target needs {(2, n_outputs)}: one logit a "
            "label, one a class for three or more classes, or a single logit for two."
        )
    step = output.grad_fn
    while step is not None and step.name().startswith(("Squeeze", "View")):
        step = step.next_functions[0][0]
    if step is not None and step.name().startswith(("Sigmoid", "Softmax", "LogSoftmax")):
        raise ValueError(
            "module must return logits, as the sigmoid is applied for it. Remove its last activation."
        )


def module_logits(module: nn.Module, X: Any, rows: np.ndarray) -> np.ndarray:
    """The module's outputs for the given rows of X, in float64."""
    device = next(module.parameters()).device
    module.eval()
    with torch.no_grad(), fitting_threads(module, _ROWS):
        blocks = [
            module(batch.to(device)).reshape(len(batch), -1).cpu().numpy()
            for block in dense_blocks(X, rows)
            for batch in torch.from_numpy(block.astype(np.float32)).split(_ROWS)
        ]
    return np.concatenate(blocks).astype(np.float64)


def numpy_weights(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def load_weights(module: nn.Module, weights: dict[str, np.ndarray]) -> nn.Module:
    module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return module.eval()
