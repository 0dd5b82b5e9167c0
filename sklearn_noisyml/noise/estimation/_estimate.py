"""Estimate the noise in any kind of target, from held-out scores."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._targets import Kind, Target
from .._rates import RATE_NAMES, check_transitions, even_transitions, invertible_rates
from ._flips import Flips, estimate_flips, posterior
from ._likelihood import RateForm
from ._softmax import sample_rows
from ._transitions import Transitions, estimate_transitions, one_sided_rates

Noise = str | RateForm | np.ndarray  # the name of a form, known rates, or a known transition matrix
_SIGNAL = 3.0  # in standard errors
_MUCH_NOISE, _SUPPORT = 0.2, 1.0  # fp + fn, and the log-evidence that so much needs
# A transition matrix gains some likelihood by chance, as nothing is charged for its many entries. So it must
# outweigh an exponential prior on fp + fn with this mean.
_USUAL_NOISE = 0.1
_CERTAIN = 9.0  # in logits: odds of 8,000 to 1
_NO_NOISE = 1e-9  # not quite 0, so that the labels can still be ranked by doubt


@dataclass(frozen=True)
class Estimate:
    """A fitted noise model, each column's rates, and the chance that each entry is truly 1."""

    model: Flips | Transitions
    fp: np.ndarray
    fn: np.ndarray
    posterior: np.ndarray
    prior: np.ndarray | None = None  # for flips: the logits that `posterior` adds the given label to


def known_noise(rates: dict[str, Any], kind: Kind, n_outputs: int) -> RateForm | np.ndarray:
    """Check known rates, given under the argument names of `NoisyLabelTransformer`."""
    rates = {name: value for name, value in rates.items() if value is not None}
    if not rates or rates.keys() - {*RATE_NAMES, "transition_matrix"}:
        raise ValueError(
            f"noise takes the keys {', '.join(RATE_NAMES)} or transition_matrix; got {list(rates)}."
        )
    if "transition_matrix" in rates:
        if len(rates) > 1 or kind == "multilabel":
            raise ValueError(
                "transition_matrix is for a vector of classes, and goes without the other rates."
            )
        matrix = check_transitions(rates["transition_matrix"], max(n_outputs, 2))
        if kind == "multiclass":
            if np.linalg.matrix_rank(matrix) < n_outputs:
                raise ValueError(
                    "transition_matrix is singular, so some classes cannot be told apart. Merge them."
                )
            return matrix
        rates = {"false_positive_rate": matrix[0, 1], "false_negative_rate": matrix[1, 0]}
    both, positive, negative = (rates.get(name) for name in RATE_NAMES)
    fp, fn = invertible_rates(both, positive, negative, n_outputs, multiclass=kind == "multiclass")
    return even_transitions(fn[0], n_outputs) if kind == "multiclass" else RateForm(fp, fn)


def estimate_noise(
    scores: np.ndarray, given: np.ndarray, weight: np.ndarray, kind: Kind, noise: Noise, *, warn: bool = True
) -> Estimate:
    """Fit the noise model to scores of shape (n_sources, n_samples, n_outputs)."""
    # Without the last bits, which depend on a row's place in a batch, equal input gives equal rates.
    scores = scores.astype(np.float32, copy=False)
    weight = weight * ~(np.isnan(given).all(axis=1) if kind == "multilabel" else np.isnan(given[:, 0]))
    if not (isinstance(noise, str) or (isinstance(noise, RateForm) and noise.n_free > 0)):
        return _fit(scores, given, weight, kind, noise)
    rows = sample_rows(weight, 1 if kind == "multilabel" else given.shape[1])
    sample = scores[:, rows].astype(np.float64)
    if _signal(sample, given[rows], weight[rows]) < _SIGNAL:
        reason = "predict the labels no better than chance"
    elif all(map(_is_always_sure, sample)):
        reason = "are as sure where they are wrong as where they are right"
    elif _is_guess(estimate := _fit(scores, given, weight, kind, noise), noise):
        reason = "are too weak to tell noisy labels from items that are hard to classify"
    else:
        return estimate
    if warn:
        warnings.warn(
            f"The held-out scores {reason}, so the noise rates cannot be estimated. The labels are taken as "
            "given, which does not mean that they are right. Check 200 random labels and pass them as gold, "
            "pass known rates, or use more rows, better features or another estimator.",
            stacklevel=2,
        )
    return _fit(scores, given, weight, kind, _without_unknown_rates(noise, kind, given.shape[1]))


def _fit(scores: np.ndarray, given: np.ndarray, weight: np.ndarray, kind: Kind, noise: Noise) -> Estimate:
    if kind == "multiclass":
        assert not isinstance(noise, RateForm)
        codes = Target(given, kind, np.arange(given.shape[1])).answers[:, 0]
        return from_transitions(*estimate_transitions(scores, codes, weight, noise), weight)
    assert not isinstance(noise, np.ndarray)
    scores = scores.astype(np.float64)
    if kind == "binary":
        rows = sample_rows(weight, 1)
        flips = estimate_flips(scores[:, rows], given[rows], weight[rows], noise)[0]
        prior = flips.logits(scores)
    else:
        flips, prior = estimate_flips(scores, given, weight, noise)
    return Estimate(flips, flips.fp, flips.fn, posterior(prior, given, flips.fp, flips.fn), prior)


def from_transitions(model: Transitions, posterior: np.ndarray, weight: np.ndarray) -> Estimate:
    return Estimate(model, *one_sided_rates(model.matrix, weight @ posterior / weight.sum()), posterior)


def _is_always_sure(scores: np.ndarray) -> bool:
    """Whether the probabilities were just 0 and 1, as a full-grown tree's are. Its errors look like noise."""
    above = scores[scores > scores.min()]
    return not above.size or (np.ptp(scores) > _CERTAIN and np.mean(above == above.max()) > 0.98)


def _is_guess(estimate: Estimate, noise: Noise) -> bool:
    """Whether the estimate claims much noise, though none would explain the labels about as well."""
    known = (noise.fp, noise.fn) if isinstance(noise, RateForm) else (None, None)
    claimed = sum(rate.mean() for rate, k in zip((estimate.fp, estimate.fn), known, strict=True) if k is None)
    needed = claimed / _USUAL_NOISE if isinstance(estimate.model, Transitions) else _SUPPORT
    return claimed > _MUCH_NOISE and estimate.model.support < needed


def _without_unknown_rates(noise: Noise, kind: Kind, n_outputs: int) -> Noise:
    if kind == "multiclass":
        return even_transitions(_NO_NOISE, n_outputs)
    rates = (noise.fp, noise.fn) if isinstance(noise, RateForm) else (None, None)
    fp, fn = (np.full(n_outputs, _NO_NOISE) if rate is None else rate for rate in rates)
    return RateForm(fp, fn)


def _signal(scores: np.ndarray, given: np.ndarray, weight: np.ndarray) -> float:
    """How far the scores follow the labels, within each label, in standard errors of pure chance."""
    weights = ~np.isnan(given) * weight[:, None]
    total = np.maximum(weights.sum(axis=0), 1e-12)

    def deviation(values: np.ndarray) -> np.ndarray:
        return values - (weights * values).sum(axis=-2, keepdims=True) / total

    z, y = deviation(scores), deviation(np.nan_to_num(given))
    # Summed by row first, because the labels of a row are not independent.
    chance = (z * y * ~np.isnan(given)).sum(axis=2) ** 2 @ weight
    return float(np.max((weights * z * y).sum(axis=(1, 2)) / np.sqrt(chance + 1e-12)))
