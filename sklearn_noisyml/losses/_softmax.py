"""Losses between the logits of a softmax and integer classes."""

from typing import Any

import torch
from torch import Tensor

from ..noise._rates import check_transitions
from ._reduction import ReducedLoss, at_least_float32, check_q

_UNKNOWN = -100  # torch's default ignore_index


class SoftmaxLoss(ReducedLoss):
    """A loss that is called as torch's `CrossEntropyLoss` is. A subclass defines it on log-probabilities."""

    def _entries(self, log_proba: Tensor, target: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, logits: Tensor, target: Tensor) -> Tensor:
        """The loss of logits of shape (n, n_classes, ...) against class numbers of shape (n, ...).

        A class number of -100 is unknown, and adds no loss.
        """
        if target.is_floating_point() or logits.ndim < 2 or logits.movedim(1, -1).shape[:-1] != target.shape:
            raise ValueError(
                f"{type(self).__name__} takes logits of shape (n, n_classes) and n integer classes; got "
                f"{tuple(logits.shape)} and {tuple(target.shape)} of {target.dtype}. For a 0/1 matrix, use "
                "the loss without 'Softmax' in its name."
            )
        target = target.long()
        known = target != _UNKNOWN
        log_proba = at_least_float32(logits).movedim(1, -1).log_softmax(-1)
        return self._reduce(self._entries(log_proba, target * known), known)


def _of_given_class(values: Tensor, target: Tensor) -> Tensor:
    return values.gather(-1, target.unsqueeze(-1)).squeeze(-1)


class CrossEntropy(SoftmaxLoss):
    """``-log p_y``, for the network's own use. Users have torch's."""

    def _entries(self, log_proba: Tensor, target: Tensor) -> Tensor:
        return -_of_given_class(log_proba, target)


class SoftmaxMAELoss(SoftmaxLoss):
    """Absolute error summed over the classes, ``2 * (1 - p_y)``.

    ``p_y`` is the predicted probability of the given label. If wrong labels are spread evenly over the
    classes, and the true class stays the likeliest label, the model that minimises this loss is the same as
    on the clean labels (Ghosh, Kumar and Sastry, 2017). It learns slowly from random weights, so train on
    cross-entropy first.

    Parameters
    ----------
    reduction : {"mean", "sum", "none"}, default="mean"
        How the rows are combined.

    Examples
    --------
    >>> import torch
    >>> from sklearn_noisyml.losses import SoftmaxMAELoss
    >>> SoftmaxMAELoss()(torch.zeros(1, 4), torch.tensor([2]))
    tensor(1.5000)
    """

    def _entries(self, log_proba: Tensor, target: Tensor) -> Tensor:
        return -2 * torch.expm1(_of_given_class(log_proba, target))


class SoftmaxMSELoss(SoftmaxLoss):
    """Squared error summed over the classes, which is the Brier score.

    Parameters
    ----------
    reduction : {"mean", "sum", "none"}, default="mean"
        How the rows are combined.
    """

    def _entries(self, log_proba: Tensor, target: Tensor) -> Tensor:
        proba = log_proba.exp()
        return proba.square().sum(-1) - 2 * _of_given_class(proba, target) + 1


class SoftmaxGCELoss(SoftmaxLoss):
    """Generalised cross-entropy, ``(1 - p_y ** q) / q`` (Zhang and Sabuncu, 2018).

    Parameters
    ----------
    q : float in (0, 1], default=0.7
        Near 0 the loss is cross-entropy; at 1 it is half of MAE.
    reduction : {"mean", "sum", "none"}, default="mean"
        How the rows are combined.
    """

    def __init__(self, q: float = 0.7, *, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        self.q = check_q(q)

    def _entries(self, log_proba: Tensor, target: Tensor) -> Tensor:
        return torch.expm1(self.q * _of_given_class(log_proba, target)) / -self.q


class SoftmaxCorrectedLoss(SoftmaxLoss):
    """Cross-entropy on ``p @ transition_matrix``, the chance of each noisy label (Patrini et al., 2017).

    The model's softmax ``p`` then learns the chance of each true class.

    Parameters
    ----------
    transition_matrix : array-like of shape (n_classes, n_classes)
        Entry ``[i, j]`` is the chance that an item of true class i is labelled j. A frame is read
        by its names, which stand for the columns of the logits in sorted order.
    reduction : {"mean", "sum", "none"}, default="mean"
        How the rows are combined.
    """

    _log_chances: Tensor

    def __init__(self, transition_matrix: Any, *, reduction: str = "mean") -> None:
        super().__init__(reduction=reduction)
        if isinstance(transition_matrix, Tensor):
            transition_matrix = transition_matrix.tolist()
        names = getattr(transition_matrix, "columns", range(len(transition_matrix)))
        matrix = check_transitions(transition_matrix, sorted(names))
        # One row per given class. The floor keeps the loss finite on a label that the matrix rules out.
        chances = torch.tensor(matrix.T, dtype=torch.float32).clamp(min=1e-30).contiguous()
        self.register_buffer("_log_chances", chances.log())

    def _entries(self, log_proba: Tensor, target: Tensor) -> Tensor:
        if len(self._log_chances) != log_proba.shape[-1]:
            raise ValueError(
                f"transition_matrix has {len(self._log_chances)} classes, but the logits have "
                f"{log_proba.shape[-1]}."
            )
        # Unlike indexing, this refuses a negative class.
        log_chances = torch.nn.functional.embedding(target, self._log_chances.to(target.device))
        return -torch.logsumexp(log_proba + log_chances, -1)
