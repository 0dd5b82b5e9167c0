"""Apply a loss to logits, with a weight for each label."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .. import losses
from ..losses._losses import LabelLoss
from ..losses._softmax import CrossEntropy, SoftmaxLoss
from ._data import Correction

_NAMED = {  # for sigmoids, and for a softmax
    "mae": (losses.MAELoss, losses.SoftmaxMAELoss),
    "mse": (losses.MSELoss, losses.SoftmaxMSELoss),
    "bce": (losses.BCELoss, CrossEntropy),
    "gce": (losses.GCELoss, losses.SoftmaxGCELoss),
}
_TAKE_CLASSES = (SoftmaxLoss, nn.CrossEntropyLoss, nn.NLLLoss)
_TAKE_LOGITS = (nn.BCEWithLogitsLoss, nn.MultiLabelSoftMarginLoss)


def make_loss(loss: Any, kind: str, correction: Correction | None = None) -> nn.Module:
    """The module for the estimator's `loss`, which leaves the mean to `Criterion` where it can."""
    if correction is not None:
        if kind == "multiclass":
            return losses.SoftmaxCorrectedLoss(correction.matrix)
        return losses.CorrectedLoss(false_positive_rate=correction.fp, false_negative_rate=correction.fn)
    if isinstance(loss, str):
        return _NAMED[loss][kind == "multiclass"]()
    loss = loss() if isinstance(loss, type) else copy.deepcopy(loss)
    if isinstance(loss, _TAKE_CLASSES) and kind == "multilabel":
        raise ValueError(
            f"{type(loss).__name__} needs a softmax, but each tag of a 0/1 matrix has its own sigmoid. Use "
            "loss='bce', or pass y as a vector of classes."
        )
    if isinstance(loss, nn.modules.loss._Loss):
        loss.reduction = "none"
    return loss


class Criterion(nn.Module):
    """The mean of `loss` over a batch's labels, each times its weight.

    The target is a 0/1 matrix for sigmoids, and a vector of class numbers for a softmax.
    """

    def __init__(self, loss: nn.Module) -> None:
        super().__init__()
        self.loss = loss
        self.sharpness = 1.0  # a factor on the logits

    def forward(self, logits: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        if self.sharpness != 1:
            logits = logits * self.sharpness
        if isinstance(self.loss, _TAKE_CLASSES):
            return self._over_classes(logits, target, weight)
        if target.ndim == 2:
            return self._over_columns(logits, target, weight)
        # A loss for tags sees each class against the rest.
        n_classes = logits.shape[1]
        return n_classes * self._over_columns(
            logits.softmax(1).logit(eps=1e-7),
            functional.one_hot(target, n_classes).to(logits.dtype),
            None if weight is None else weight[:, None].expand_as(logits),
        )

    def _over_classes(self, logits: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
        if target.ndim == 2:  # two classes, on one sigmoid
            logits, target = functional.pad(logits, (1, 0)), target[:, 0].long()
        log_proba = logits.log_softmax(1)  # which a softmax takes for logits as well
        rows = (self.loss._entries if isinstance(self.loss, SoftmaxLoss) else self.loss)(log_proba, target)
        return (rows if weight is None else rows * weight.flatten()).mean()

    def _over_columns(self, logits: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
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
