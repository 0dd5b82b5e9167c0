"""Apply a loss to logits, with a weight for each entry."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..losses import BCELoss, CorrectedLoss, GCELoss, MAELoss, MSELoss
from ..losses._losses import LabelLoss

_NAMED = {"mae": MAELoss, "mse": MSELoss, "bce": BCELoss, "gce": GCELoss}
_TAKE_LOGITS = (nn.BCEWithLogitsLoss, nn.MultiLabelSoftMarginLoss)


class Criterion(nn.Module):
    """The mean of `loss` over a batch's entries, each times its weight."""

    def __init__(self, loss: Any, rates: tuple[np.ndarray, np.ndarray] | None = None) -> None:
        super().__init__()
        if loss == "corrected" and rates is not None:
            loss = CorrectedLoss(false_positive_rate=rates[0], false_negative_rate=rates[1])
        elif isinstance(loss, str):
            loss = _NAMED[loss]()
        else:
            loss = loss() if isinstance(loss, type) else copy.deepcopy(loss)
            if isinstance(loss, nn.CrossEntropyLoss | nn.NLLLoss):
                raise ValueError(
                    f"{type(loss).__name__} needs a softmax, but each output is a sigmoid. Use loss='bce'."
                )
            if isinstance(loss, nn.modules.loss._Loss):
                loss.reduction = "none"
        self.loss = loss
        self.sharpness = 1.0  # a factor on the logits

    def forward(self, logits: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        if self.sharpness != 1:
            logits = logits * self.sharpness
        if isinstance(self.loss, LabelLoss):
            entries = self.loss._entries(logits, target)
        else:
            output = logits if isinstance(self.loss, _TAKE_LOGITS) else logits.sigmoid()
            entries = self.loss(output, target)
            if weight is not None and entries.shape != weight.shape:
                return self._row_by_row(output, target, weight)
        return (entries if weight is None else entries * weight).mean()

    def _row_by_row(self, output: Tensor, target: Tensor, weight: Tensor) -> Tensor:
        """Weigh a loss that does its own averaging, by showing it one row's known labels at a time."""
        rows = zip(output, target, weight, weight > 0, strict=True)
        return torch.stack(
            [self.loss(o[None, k], t[None, k]).mean() * w.mean() for o, t, w, k in rows]
        ).mean()
