"""A running average of a module's weights."""

import torch
from torch import Tensor, nn

# The average gives epoch t a weight of about t ** (_RECENCY - 1), so it suits runs of any length.
_RECENCY = 4
_STATISTICS = ("running_mean", "running_var")  # of normalisation layers, which must match the weights


def _averaged(module: nn.Module) -> dict[str, Tensor]:
    """The tensors themselves, outside autograd. Other buffers, such as masks and counters, have no mean."""
    statistics = ((name, value) for name, value in module.named_buffers() if name.endswith(_STATISTICS))
    return {
        name: value.detach()
        for name, value in (*module.named_parameters(), *statistics)
        if (value.is_floating_point() or value.is_complex()) and value.layout == torch.strided
    }


class Average:
    """Between two epochs of training the module holds the average, for validation and callbacks to see."""

    def __init__(self, module: nn.Module) -> None:
        self._module, self._count = module, 0
        self._means: dict[str, Tensor] = {}
        self._moving: dict[str, Tensor] = {}  # the weights that training left, while the average is shown

    def show(self) -> None:
        """Add the module's weights to the average, and put that in their place."""
        share = _RECENCY / (self._count + _RECENCY)
        self._count += 1
        for name, own in _averaged(self._module).items():
            self._moving[name] = own.clone()
            mean = self._means.get(name, own).lerp(own, share)
            # Interpolating between infinities, as in a mask that is held as a parameter, gives NaN.
            self._means[name] = torch.where(mean.isnan(), own, mean)
            own.copy_(self._means[name])

    def hide(self, *, keep_edits: bool) -> None:
        """Put back the weights that training left, perhaps except those that a callback has set since."""
        for name, own in _averaged(self._module).items():
            if (moving := self._moving.pop(name, None)) is not None:
                own.copy_(torch.where(own == self._means[name], moving, own) if keep_edits else moving)
