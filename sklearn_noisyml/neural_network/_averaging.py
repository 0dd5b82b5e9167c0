"""A running average of a module's weights."""

import torch
from torch import Tensor, nn

# The average gives epoch t a weight of about t ** (_RECENCY - 1), so it suits runs of any length.
_RECENCY = 4


def state_of(module: nn.Module) -> list[Tensor]:
    """The module's parameters and buffers themselves, outside autograd."""
    return [value for value in module.state_dict().values() if isinstance(value, Tensor)]


def copied(state: list[Tensor]) -> list[Tensor]:
    return [value.clone() for value in state]


def overwrite(state: list[Tensor], values: list[Tensor]) -> None:
    for own, value in zip(state, values, strict=True):
        own.copy_(value)


class Average:
    """Between two epochs of training the module holds the average, for validation and callbacks to see."""

    def __init__(self, module: nn.Module) -> None:
        self._module, self._state, self._count = module, state_of(module), 0
        self._means = copied(self._state)
        self._moving: list[Tensor] | None = None

    def show(self) -> None:
        """Add the module's weights to the average, and put that in their place."""
        share = _RECENCY / (self._count + _RECENCY)
        self._count += 1
        self._state = state_of(self._module)  # training may have replaced a buffer
        self._moving = copied(self._state)
        for mean, value in zip(self._means, self._moving, strict=True):
            if value.is_floating_point():
                mean.lerp_(value, share)
            else:
                mean.copy_(value)
        overwrite(self._state, self._means)

    def hide(self, *, keep_edits: bool) -> None:
        """Put back the weights that training left, perhaps except those that a callback has set since."""
        if self._moving is None:
            return
        if keep_edits:
            triples = zip(self._state, self._means, self._moving, strict=True)
            self._moving = [torch.where(own == mean, moving, own) for own, mean, moving in triples]
        overwrite(self._state, self._moving)
        self._moving = None
