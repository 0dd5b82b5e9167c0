"""The rates that the corrected loss undoes: given, or estimated from held-out scores."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from .._rows import as_counts
from .._targets import Kind, stratified_order
from ..noise._rates import RATE_NAMES, invertible_rates
from ..noise.estimation import Noise, RateForm, estimate_noise
from ._data import Sample
from ._modules import module_logits
from ._training import train

_FOLDS = 4
_ENOUGH_ROWS = 5000  # held out; further folds would add time but little precision


def correction_rates(
    sample: Sample, kind: Kind, rng: np.random.Generator, options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """fp and fn for each output."""
    both, positive, negative = (getattr(options, name) for name in RATE_NAMES)
    auto = isinstance(both, str) or (both is None and positive is None and negative is None)
    n_outputs, multiclass = sample.Y.shape[1], kind == "multiclass"
    fp, fn = invertible_rates(None if auto else both, positive, negative, n_outputs, multiclass=multiclass)
    if not auto or (positive is not None and negative is not None):
        return fp, fn
    noise: Noise = "auto"
    if positive is not None or negative is not None:
        noise = RateForm(None if positive is None else fp, None if negative is None else fn)
    held_out, scores = _held_out_scores(sample, rng, options)
    estimate = estimate_noise(
        scores[None], held_out.Y[held_out.rows], as_counts(held_out.weight), kind, noise
    )
    return estimate.fp, estimate.fn


def _held_out_scores(sample: Sample, rng: np.random.Generator, options: Any) -> tuple[Sample, np.ndarray]:
    if len(sample) < _FOLDS:
        raise ValueError(
            f"Estimating the noise rate needs at least {_FOLDS} rows; got n_samples={len(sample)}."
        )
    plain = SimpleNamespace(**{**vars(options), "loss": "bce", "warm_up": 0, "skorch_callbacks": None})
    order = stratified_order(sample.Y[sample.rows], rng)
    held, scores = [], []
    for fold in range(_FOLDS):
        held.append(order[fold::_FOLDS])
        module = train(sample.take(np.setdiff1d(order, held[-1])), None, rng, plain).net.module_
        scores.append(module_logits(module, sample.X, sample.rows[held[-1]]))
        if sum(map(len, held)) >= _ENOUGH_ROWS:
            break
    return sample.take(np.concatenate(held)), np.concatenate(scores)
