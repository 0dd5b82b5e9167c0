"""What the losses for tags and for classes share."""

import torch
from torch import Tensor


class ReducedLoss(torch.nn.Module):
    """A loss with torch's `reduction`, in which unknown labels do not count."""

    def __init__(self, *, reduction: str = "mean") -> None:
        super().__init__()
        if reduction not in ("mean", "sum", "none"):
            raise ValueError(f"reduction must be 'mean', 'sum' or 'none'; got {reduction!r}.")
        self.reduction = reduction

    def _reduce(self, entries: Tensor, known: Tensor) -> Tensor:
        entries = entries * known
        if self.reduction == "none":
            return entries
        return entries.sum() / (known.sum().clamp(min=1) if self.reduction == "mean" else 1)


def at_least_float32(values: Tensor) -> Tensor:
    """Half precision, as under autocast, rounds the probabilities that matter most to 0 or 1."""
    return values.to(torch.promote_types(values.dtype, torch.float32))


def check_q(q: float) -> float:
    if not 0 < q <= 1:
        raise ValueError(f"q must lie in (0, 1]; got {q!r}.")
    return q
