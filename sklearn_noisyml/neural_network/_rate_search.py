"""The rates that the corrected loss undoes: given, or estimated from held-out scores."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from .._rows import as_counts
from .._targets import stratified_order
from ..noise._rates import binary_transitions
from ..noise.estimation import Noise, RateForm, Transitions, estimate_noise, known_noise
from ..noise.estimation._transitions import one_sided_rates
from ._data import NOISE_ARGUMENTS, Correction, Sample
from ._modules import module_logits
from ._training import train

_FOLDS = 4
_ENOUGH_ROWS = 5000  # held out; further folds would add time but little precision


def find_correction(sample: Sample, rng: np.random.Generator, options: Any) -> Correction:
    """The noise as given, with what is not given estimated."""
    given = {name: getattr(options, name) for name in NOISE_ARGUMENTS}
    auto = isinstance(given["noise_rate"], str)
    known = {name: value for name, value in given.items() if not (value is None or isinstance(value, str))}
    noise: Noise = known_noise(known, sample.kind, sample.Y.shape[1]) if known else "auto"
    if auto and isinstance(noise, RateForm) and len(known) == 1:
        if "false_positive_rate" in known:
            noise = RateForm(noise.fp, None)
        elif "false_negative_rate" in known:
            noise = RateForm(None, noise.fn)
    if isinstance(noise, np.ndarray):
        return _from_transitions(noise, sample)
    if isinstance(noise, RateForm) and noise.fp is not None and noise.fn is not None:
        return _from_rates(noise.fp, noise.fn, sample)
    held_out, scores = _held_out_scores(sample, rng, options)
    estimate = estimate_noise(
        scores[None], held_out.Y[held_out.rows], as_counts(held_out.weight), sample.kind, noise
    )
    if isinstance(estimate.model, Transitions):
        return Correction(estimate.fp, estimate.fn, estimate.model.matrix)
    return _from_rates(estimate.fp, estimate.fn, sample)


def _from_rates(fp: np.ndarray, fn: np.ndarray, sample: Sample) -> Correction:
    return Correction(fp, fn, binary_transitions(fp[0], fn[0]) if sample.kind == "binary" else None)


def _from_transitions(matrix: np.ndarray, sample: Sample) -> Correction:
    seen = np.average(sample.Y[sample.rows], axis=0, weights=sample.weight)
    prevalence = np.linalg.solve(matrix.T, seen).clip(1e-6)
    return Correction(*one_sided_rates(matrix, prevalence / prevalence.sum()), matrix)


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
