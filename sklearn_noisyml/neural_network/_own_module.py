"""Build a user's module, find out what it takes, and read what it returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ._device import batches_of, is_memory_error
from ._module_state import copy_to
from ._problem import Problem


def build_module(module: Any, params: dict[str, Any], device: torch.device) -> nn.Module:
    """A copy of the user's instance, or a new module from their class or factory.

    As in skorch, `params` beside an instance make a new one of its class.
    """
    if isinstance(module, nn.Module) and params:
        module = type(module)
    # The arguments may hold modules too, such as a pretrained encoder, which training must not change.
    module, params = copy_to((module, params), device)
    built = module if isinstance(module, nn.Module) else module(**params)
    if not isinstance(built, nn.Module):
        raise ValueError(
            f"module must be a torch module, or a class or function that returns one; got {module!r}."
        )
    if not any(parameter.requires_grad for parameter in built.parameters()):
        raise ValueError("module has no parameters to train. Unfreeze some with requires_grad_(True).")
    for part in built.modules():
        if isinstance(part, nn.Embedding | nn.EmbeddingBag):
            part.sparse = False  # Adam and the L2 penalty need dense gradients
    return built.float().to(device)


def call(module: nn.Module, X: Any) -> Any:
    """Run the module. The logits are its output, the first part of a tuple, or a part named "logits"."""
    output = module(**X) if isinstance(X, Mapping) else module(X)
    if isinstance(output, Tensor):
        return output
    if isinstance(output, Mapping):
        return output.get("logits", output)
    return getattr(output, "logits", output[0] if isinstance(output, tuple | list) else output)


def as_columns(logits: Any, X: Any, problem: Problem) -> Tensor:
    """The output for the batch X, checked, in the shape (n_rows, n_outputs).

    A softmax over two classes is a sigmoid of their difference.
    """
    n_rows, n_classes = len(next(iter(X.values())) if isinstance(X, Mapping) else X), len(problem.classes)
    shape = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
    for width in {n_classes, problem.n_outputs}:
        # A module may squeeze out the axis of a lone row or output.
        is_squeezed = min(n_rows, width) == 1 and isinstance(shape, tuple) and len(shape) < 2
        if shape == (n_rows, width) or (is_squeezed and logits.numel() == n_rows * width):
            logits = logits.reshape(n_rows, width)
            return logits.diff() if width > problem.n_outputs else logits
    raise ValueError(
        f"For {_describe(X)}, module returned {shape}, but this target needs {(n_rows, n_classes)}: one "
        f"logit per tag or class, or a single one for two classes. Give its last layer {n_classes} outputs."
    )


def try_module(module: nn.Module, X: Any, problem: Problem, device: torch.device) -> bool:
    """Check the module on two rows, which also shapes lazy layers. Returns whether it needs integers.

    An array of integers may hold counts, pixels or token ids, and only the module knows which.
    """
    module.eval()
    failures = []
    for keep_integers in _ways_to_send(X):
        batch = next(batches_of(X, np.array([0, 0]), 2, device, keep_integers))
        try:
            logits = call(module, batch)
        except (RuntimeError, IndexError, TypeError, ValueError) as error:
            if is_memory_error(error):
                raise
            failures.append((f"On {_describe(batch)}: {error}", error))
        else:
            as_columns(logits, batch, problem)
            _check_last_step(logits)
            return keep_integers
    raise ValueError(
        "module fails on two rows of X. Its first layer must fit their shape, and token ids must be an array "
        f"of integers. {' '.join(message for message, _ in failures)}"
    ) from failures[-1][1]


def _ways_to_send(X: Any) -> list[bool]:
    """The values of `keep_integers` to try, in order."""
    if isinstance(X, Mapping):
        return [True]
    if X.dtype.kind not in "iu":
        return [False]
    # A module that turns floats back into ids would get other ids, where float32 has rounded them.
    return [False, True] if max(int(X.max()), -int(X.min())) <= 2**24 else [True, False]


def starts_linear(module: nn.Module) -> bool:
    """Whether the first layer is a dense one, which needs features on one scale."""
    return isinstance(next(part for part in module.modules() if not list(part.children())), nn.Linear)


def _describe(batch: Any) -> str:
    if isinstance(batch, Mapping):
        return ", ".join(f"{name}={_describe(value)}" for name, value in batch.items())
    return f"{batch.dtype} of shape {tuple(batch.shape)}"


def _check_last_step(logits: Tensor) -> None:
    step = logits.grad_fn
    while step is not None and step.name().startswith(("Squeeze", "View")):
        step = step.next_functions[0][0]
    if step is not None and step.name().startswith(("Sigmoid", "Softmax", "LogSoftmax")):
        raise ValueError(
            "module must return logits, because the estimator applies the sigmoid or softmax itself. Remove "
            "the module's last activation."
        )
