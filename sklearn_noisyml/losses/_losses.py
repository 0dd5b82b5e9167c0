"""Losses between probabilities and 0/1 labels."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..noise._rates import invertible_rates
from ._reduction import ReducedLoss, at_least_float32, check_q


class LabelLoss(ReducedLoss):
    """A loss that is a sum over labels. A subclass defines it on logits, where it is numerically safe."""

    def _entries(self, logits: Tensor, target: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, proba: Tensor, target: Tensor) -> Tensor:
        """The loss of probabilities against 0/1 labels of the same shape. A NaN label adds no loss."""
        if proba.shape != target.shape:
            raise ValueError(f"proba has shape {tuple(proba.shape)}, but target has {tuple(target.shape)}.")
        if ((proba < 0) | (proba > 1)).any():
            raise ValueError("This loss takes probabilities in [0, 1]. Apply torch.sigmoid to logits first.")
        if ((target < 0) | (target > 1)).any():
            raise ValueError("target must hold 0, 1, or NaN for unknown. Recode labels such as -1 or -100.")
        proba = at_least_float32(proba)
        logits = torch.logit(proba, eps=torch.finfo(proba.dtype).eps)
        return self._reduce(self._entries(logits, target.to(proba.dtype).nan_to_num()), ~target.isnan())


class MAELoss(LabelLoss):
    """Absolute error, ``|y - p|``.

    If all labels are flipped with the same probability, below one half, the model that minimises this loss is
    the same as on the clean labels.

    Parameters
    ----------
    reduction : {"mean", "sum", "none"}, default="mean"
        How the entries are combined.

    Examples
    --------
    >>> import torch
    >>> from sklearn_noisyml.losses import MAELoss
    >>> MAELoss()(torch.tensor([[0.9, 0.3]]), torch.tensor([[1.0, 0.0]]))
    tensor(0.2000)
    """

    def _entries(self, logits: Tensor, target: Tensor) -> Tensor:
        return (logits.sigmoid() - target).abs()


class MSELoss(LabelLoss):
    """Squared error, ``(y - p) ** 2``.

    Parameters
    ----------
    reduction : {"mean", "sum", "none"}, default="mean"
        How the entries are combined.
    """

    def _entries(self, logits: Tensor, target: Tensor) -> Tensor:
        return functional.mse_loss(logits.sigmoid(), target, reduction="none")


class BCELoss(LabelLoss):
    """Binary cross-entropy, ``-log p_y``, where ``p_y`` is the probability of the given label.

    Parameters
    ----------
    reduction : {"mean", "sum", "none"}, default="mean"
        How the entries are combined.
    """

    def _entries(self, logits: Tensor, target: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, target, reduction="none")


class GCELoss(LabelLoss):
    """Generalised cross-entropy, ``(1 - p_y ** q) / q``.

    Parameters
    ----------
    q : float in (0, 1], default=0.7
        Near 0 the loss is BCE; at 1 it is MAE.
    reduction : {"mean", "sum", "none"}, default="mean"
        How the entries are combined.
    """

    def __init__(self, q: float = 0.7, *, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.q = check_q(q)

    def _entries(self, logits: Tensor, target: Tensor) -> Tensor:
        surprise = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        return torch.expm1(-self.q * surprise) / -self.q


class CorrectedLoss(LabelLoss):
    """Binary cross-entropy on ``fp + (1 - fp - fn) * p``, the chance that the noisy label is 1.

    The model's output ``p`` then learns the chance that the true label is 1.

    Parameters
    ----------
    noise_rate : float or array-like of shape (n_labels,), default=None
        The chance of a flip in either direction. None is 0.
    false_positive_rate : float or array-like of shape (n_labels,), default=None
        fp, the chance that a true 0 is seen as 1; overrides `noise_rate`.
    false_negative_rate : float or array-like of shape (n_labels,), default=None
        fn, the chance that a true 1 is seen as 0; overrides `noise_rate`.
    reduction : {"mean", "sum", "none"}, default="mean"
        How the entries are combined.
    """

    _rates: Tensor

    def __init__(
        self,
        noise_rate: Any = None,
        *,
        false_positive_rate: Any = None,
        false_negative_rate: Any = None,
        reduction: str = "mean",
    ) -> None:
        super().__init__(reduction=reduction)
        given = (noise_rate, false_positive_rate, false_negative_rate)
        rates = invertible_rates(*given, max(np.size(rate) for rate in given), multiclass=False)
        self.register_buffer("_rates", torch.tensor(np.array(rates), dtype=torch.float32))

    def _entries(self, logits: Tensor, target: Tensor) -> Tensor:
        fp, fn = self._rates.to(logits.device)
        if len(fp) not in (1, logits.shape[-1]):
            raise ValueError(f"The loss has rates for {len(fp)} labels, but y has {logits.shape[-1]}.")
        # The chance of the given label, worked out on its own side so that it never rounds to 0.
        agree = torch.sigmoid((2 * target - 1) * logits)
        return -torch.log(torch.where(target > 0, fp, fn) + (1 - fp - fn) * agree + 1e-30)
