"""Apply a loss to logits, with a weight for each label."""

import copy
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .. import losses
from .._target import Kind
from ..losses._losses import LabelLoss
from ..losses._softmax import CrossEntropy, SoftmaxLoss
from ._problem import LossCorrection, Problem

_NAMED = {  # for sigmoids, and for a softmax
    "mae": (losses.MAELoss, losses.SoftmaxMAELoss),
    "mse": (losses.MSELoss, losses.SoftmaxMSELoss),
    "bce": (losses.BCELoss, CrossEntropy),
    "gce": (losses.GCELoss, losses.SoftmaxGCELoss),
}
_SLOW_FROM_COLD = (losses.MAELoss, losses.GCELoss, losses.SoftmaxMAELoss, losses.SoftmaxGCELoss)
_TAKE_CLASSES = (SoftmaxLoss, nn.CrossEntropyLoss, nn.NLLLoss, nn.MultiMarginLoss)
_TAKE_LOGITS = (nn.BCEWithLogitsLoss, nn.MultiLabelSoftMarginLoss, nn.SoftMarginLoss)
_TAKE_PROBABILITIES = (nn.BCELoss, nn.L1Loss, nn.MSELoss, nn.SmoothL1Loss, nn.HuberLoss)


def _make_loss(loss: Any, kind: Kind, correction: LossCorrection | None = None) -> nn.Module:
    """The module for the estimator's `loss`, which leaves the mean to `Criterion` where it can."""
    if correction is not None:
        if kind == "multiclass":
            return losses.SoftmaxCorrectedLoss(correction.matrix)
        return losses.CorrectedLoss(false_positive_rate=correction.fp, false_negative_rate=correction.fn)
    if isinstance(loss, str):
        return _NAMED.get(loss, _NAMED["bce"])[kind == "multiclass"]()  # with nothing to correct, it is BCE
    loss = loss() if isinstance(loss, type) else copy.deepcopy(loss)
    is_torchs = type(loss).forward.__module__ == nn.L1Loss.__module__
    if is_torchs and not isinstance(loss, (*_TAKE_CLASSES, *_TAKE_LOGITS, *_TAKE_PROBABILITIES)):
        raise ValueError(
            f"torch's {type(loss).__name__} does not compare a classifier's outputs with 0/1 labels or class "
            "numbers. Use a named loss such as 'bce', or wrap it in a module of your own whose forward takes "
            "probabilities and 0/1 labels."
        )
    if isinstance(loss, _TAKE_CLASSES) and kind == "multilabel":
        raise ValueError(
            f"{type(loss).__name__} needs a softmax, but each tag of a 0/1 matrix has its own sigmoid. Use "
            "loss='bce', or pass y as a vector of classes."
        )
    if isinstance(loss, nn.modules.loss._Loss):
        loss.reduction = "none"
    return loss


class Criterion(nn.Module):
    """The mean of a loss over a batch's labels, each times its weight. Until `start`, the loss is BCE.

    The target is a 0/1 matrix or vector for sigmoids, and a vector of class numbers for a softmax.
    """

    _cost_of_zero: Tensor  # for each tag, the weight of an entry that is labelled 0
    _cost_of_one: Tensor

    def __init__(self, loss: Any, problem: Problem) -> None:
        super().__init__()
        self.warm_up_loss = _make_loss("bce", problem.kind)
        self.loss = _make_loss(loss, problem.kind, problem.correction)
        self.is_warming_up = True
        self._is_softmax = problem.kind == "multiclass"
        self._problem = problem
        self._sharpness = 1.0
        self._leans_to_tags = False
        if problem.tag_shares is not None:
            thresholds = torch.from_numpy(_thresholds(problem.tag_shares)).float()
            self.register_buffer("_cost_of_zero", 2 * thresholds, persistent=False)
            self.register_buffer("_cost_of_one", 2 * (1 - thresholds), persistent=False)

    @property
    def needs_warm_up(self) -> bool:
        return isinstance(self.loss, _SLOW_FROM_COLD)

    def start(self, *, warmed_up: bool) -> None:
        """Switch to the chosen loss. After a warm-up, MAE on sigmoids is steeper, and leans to rare tags.

        BCE on noisy labels leaves small logits. There MAE is nearly linear, and it pushes all of a rare
        label's outputs down together. Scaling them keeps the boundary that the warm-up found, but fewer rows
        then carry a gradient, which only large data can afford. The more tags there are, the rarer each
        one is, and the more it needs the scaling.
        """
        self.is_warming_up = False
        if warmed_up and isinstance(self.loss, losses.MAELoss):
            problem = self._problem
            self._sharpness = min(max(math.sqrt(problem.n_rows / 1000), problem.n_outputs / 10, 1), 8)
            self._leans_to_tags = problem.tag_shares is not None

    def forward(self, logits: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        loss = self.warm_up_loss if self.is_warming_up else self.loss
        if self._sharpness != 1:
            logits = logits * self._sharpness
        if self._leans_to_tags:
            cost = torch.lerp(self._cost_of_zero, self._cost_of_one, target)
            weight = cost if weight is None else weight * cost
        if isinstance(loss, _TAKE_CLASSES):
            if not self._is_softmax:  # two classes, on one sigmoid
                logits, target = functional.pad(logits, (1, 0)), target.long()
            return _over_classes(loss, logits, target, weight)
        if target.ndim == 2:
            return _over_columns(loss, logits, target, weight)
        weight = None if weight is None else weight[:, None].expand_as(logits)
        if not self._is_softmax:
            return _over_columns(loss, logits, target[:, None], weight)
        # A loss for tags sees each class against the rest.
        one_hot = functional.one_hot(target, logits.shape[1]).to(logits.dtype)
        return logits.shape[1] * _over_columns(loss, logits.softmax(1).logit(eps=1e-7), one_hot, weight)


def _thresholds(tag_shares: np.ndarray) -> np.ndarray:
    """How likely a label of 1 must be for its tag to be worth predicting.

    Plain MAE asks for one half, which few items reach for a rare tag, so that gets down to a third. The
    threshold stays above the tag's share, and so above its rate of flips: flips alone never reach it.
    """
    return np.minimum((1 + tag_shares) / 3, 0.5)


def _over_classes(loss: nn.Module, logits: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
    log_proba = logits.log_softmax(1)  # which a softmax takes for logits as well
    rows = loss._entries(log_proba, target) if isinstance(loss, SoftmaxLoss) else loss(log_proba, target)
    return (rows if weight is None else rows * weight).mean()


def _over_columns(loss: nn.Module, logits: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
    if isinstance(loss, LabelLoss):
        entries = loss._entries(logits, target)
    else:
        output = logits if isinstance(loss, _TAKE_LOGITS) else logits.sigmoid()
        target = 2 * target - 1 if isinstance(loss, nn.SoftMarginLoss) else target
        entries = loss(output, target)
        if weight is not None and entries.shape != weight.shape:
            return _row_by_row(loss, output, target, weight)
    return (entries if weight is None else entries * weight).mean()


def _row_by_row(loss: nn.Module, output: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Weigh a loss that does its own averaging, by showing it one row's known labels at a time."""
    rows = zip(output, target, weight, weight > 0, strict=True)
    return torch.stack([loss(o[None, k], t[None, k]).mean() * w.mean() for o, t, w, k in rows]).mean()
