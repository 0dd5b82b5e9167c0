"""What `DenoisedClassifierCV` and `LabelDenoiser` share: from held-out scores to the fitted attributes."""

from typing import Any

import numpy as np
from scipy import sparse

from .._crossfit import fit_likeness
from .._result import HoldsResult, Result
from .._sklearn import StrOptions
from .._stored import Stored
from .._target import LabelTarget, read_labels
from ..noise._estimate import Estimate, estimate_noise
from ..noise._forms import Noise, known_noise

_MAX_ENTRIES = 100_000_000  # of a matrix of tags, each of which gets its own belief


class Denoiser(HoldsResult, Stored):
    """The base of the estimators that estimate the noise in one label per item."""

    noise: str | dict[str, Any]
    _parameter_constraints: dict = {"noise": [StrOptions({"auto", "symmetric", "missing"}), dict]}

    def _read_labels(self, y: Any, **arguments: Any) -> LabelTarget:
        if sparse.issparse(y) and np.prod(y.shape, dtype=float) > _MAX_ENTRIES:
            raise ValueError(
                f"y has shape {y.shape}, and {type(self).__name__} holds a belief about every entry; the "
                f"limit is {_MAX_ENTRIES:,} entries. Take fewer tags or rows at a time, or train "
                "RobustMultiLabelNet, which keeps the tags sparse."
            )
        return read_labels(y, **arguments)

    def _read_noise(self, target: LabelTarget) -> Noise:
        if isinstance(self.noise, dict):
            return known_noise(self.noise, target.kind, target.names)
        if self.noise == "missing" and target.kind == "multiclass":
            raise ValueError(
                f"noise='missing' is for tags or two classes, but y holds {len(target.classes)} classes. Use "
                "'auto'."
            )
        return self.noise

    def _store_estimate(self, estimate: Estimate, target: LabelTarget, weight: np.ndarray) -> None:
        self.classes_ = target.classes
        self.false_positive_rate_ = estimate.fp
        self.false_negative_rate_ = estimate.fn
        self.transition_matrix_ = estimate.matrix
        self.label_proba_ = target.full_proba(estimate.posterior)
        self.labels_ = target.likeliest(self.label_proba_)
        self._result = Result(
            items=target.items,
            classes=target.names,
            is_tags=target.is_tags,
            proba=self.label_proba_,
            gold=target.gold_answers,
            counted=weight > 0,
            given=target.answers,
            has_features=True,
            suspicion=estimate.suspicion,
        )
        self.label_error_proba_ = self._result.doubt if target.is_tags else self._result.doubt[:, 0]


def denoise(
    scores: np.ndarray,
    scorable: LabelTarget,
    features: Any,
    target: LabelTarget,
    weight: np.ndarray,
    noise: Noise,
) -> Estimate:
    """Estimate the noise in the labels `scorable`, which are those of `target` that have usable scores.

    `scores` has shape (n_sources, n_samples, n_outputs). `features` are the items as numbers, or None.
    """
    likeness = None if features is None else fit_likeness(features, weight)
    estimate = estimate_noise(scores, scorable, weight, noise, gold=target.gold_answers, likeness=likeness)
    if scorable is not target:  # where no fold could score a label, it stands
        unscored = np.isnan(scorable.matrix) & ~np.isnan(target.overwritten.matrix)
        estimate.posterior[unscored] = target.overwritten.matrix[unscored]
    return estimate
