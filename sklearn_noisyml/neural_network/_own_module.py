"""Build a user's module, find out what it takes, and read what it returns."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ._device import batches_of, is_memory_error


def build_module(module: Any, params: dict[str, Any]) -> nn.Module:
    """A copy of the user's instance, or a new module from their class or factory.

    As in skorch, `params` beside an instance make a new one of its class.
    """
    if isinstance(module, nn.Module):
        built = type(module)(**params) if params else copy.deepcopy(module)
    else:
        built = module(**params)
    if not isinstance(built, nn.Module):
        raise ValueError(
            f"module must be a torch module, or a class or function that returns one; got {module!r}."
        )
    return built.float()


def call(module: nn.Module, X: Any) -> Any:
    """Run the module. The logits are its output, the first part of a tuple, or a part named "logits"."""
    output = module(**X) if isinstance(X, Mapping) else module(X)
    if isinstance(output, Tensor):
        return output
    if isinstance(output, Mapping):
        return output.get("logits", output)
    return getattr(output, "logits", output[0] if isinstance(output, tuple | list) else output)


def as_columns(logits: Tensor, n_outputs: int) -> Tensor:
    """Logits of shape (n_rows, n_outputs). A softmax over two classes is a sigmoid of their difference."""
    if logits.ndim == 1:
        return logits[:, None]
    return logits.diff() if logits.shape[1] > n_outputs else logits


def try_module(module: nn.Module, X: Any, n_classes: int, is_binary: bool, device: torch.device) -> bool:
    """Check the module on two rows, which also shapes lazy layers. Returns whether it needs integers.

    An array of integers may hold counts, pixels or token ids, and only the module knows which.
    """
    module.eval()
    choices = [True] if isinstance(X, Mapping) else [False, True] if X.dtype.kind in "iu" else [False]
    failures = []
    for keep_integers in choices:
        batch = next(batches_of(X, np.array([0, 0]), 2, device, keep_integers))
        try:
            logits = call(module, batch)
        except (RuntimeError, IndexError, TypeError, ValueError) as error:
            if is_memory_error(error):
                raise
            failures.append((f"On {_describe(batch)}: {error}", error))
        else:
            _check_logits(logits, n_classes, is_binary)
            return keep_integers
    raise ValueError(
        "module fails on two rows of X. Its first layer must fit their shape, and token ids must be an array "
        f"of integers. {' '.join(message for message, _ in failures)}"
    ) from failures[-1][1]


def _describe(batch: Any) -> str:
    if isinstance(batch, Mapping):
        return ", ".join(f"{name}={_describe(value)}" for name, value in batch.items())
    return f"{batch.dtype} of shape {tuple(batch.shape)}"


def _check_logits(logits: Any, n_classes: int, is_binary: bool) -> None:
    shape = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
    if shape != (2, n_classes) and not ((is_binary or n_classes == 1) and shape in [(2,), (2, 1)]):
        raise ValueError(
            f"For 2 rows, module returned {shape}, but this target needs {(2, n_classes)}: one logit per tag "
            f"or class, or a single one for two classes. Give its last layer {n_classes} outputs."
        )
    step = logits.grad_fn
    while step is not None and step.name().startswith(("Squeeze", "View")):
        step = step.next_functions[0][0]
    if step is not None and step.name().startswith(("Sigmoid", "Softmax", "LogSoftmax")):
        raise ValueError(
            "module must return logits, as the sigmoid or softmax is applied for it. Remove its last "
            "activation."
        )
