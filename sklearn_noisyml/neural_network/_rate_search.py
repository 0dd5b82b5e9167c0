"""The rates that the corrected loss undoes: given, or estimated from held-out scores."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._crossfit import Scorer, cross_fit, make_folds
from .._rows import as_counts
from .._target import stratified_order, target_of_matrix
from .._tensors import from_tensor
from ..noise._estimate import estimate_noise
from ..noise._forms import KnownRates, Noise, known_noise
from ..noise._rates import binary_transitions, one_sided_rates
from ._data import WeightedRows, dense_rows
from ._problem import NOISE_ARGUMENTS, LossCorrection, Problem
from ._training import train

_FOLDS = 4
_ENOUGH_ROWS = 5000  # held out; further folds would add time but little precision
_MOST_SCORES = 5_000_000  # per fold: the estimate holds them dense, many times over


def find_correction(
    sample: WeightedRows, problem: Problem, names: np.ndarray, rng: np.random.Generator, options: Any
) -> LossCorrection:
    """The noise as given, with what is not given estimated. `names` are the classes, or the tags."""
    given = {name: from_tensor(getattr(options, name)) for name in NOISE_ARGUMENTS}
    auto = isinstance(given["noise_rate"], str)
    known = {name: value for name, value in given.items() if not (value is None or isinstance(value, str))}
    noise: Noise = known_noise(known, problem.kind, names) if known else "auto"
    if auto and isinstance(noise, KnownRates) and len(known) == 1:
        if "false_positive_rate" in known:
            noise = KnownRates(noise.fp, None)
        elif "false_negative_rate" in known:
            noise = KnownRates(None, noise.fn)
    if isinstance(noise, np.ndarray):
        return _from_transitions(noise, sample)
    if isinstance(noise, KnownRates) and noise.fp is not None and noise.fn is not None:
        return _from_rates(noise.fp, noise.fn, problem)
    held_out, scores = _held_out_scores(sample, problem, rng, options)
    target = target_of_matrix(dense_rows(held_out.Y, held_out.rows), problem.kind, problem.classes)
    estimate = estimate_noise(scores[None], target, as_counts(held_out.weight), noise)
    return LossCorrection(estimate.fp, estimate.fn, estimate.matrix)


def _from_rates(fp: np.ndarray, fn: np.ndarray, problem: Problem) -> LossCorrection:
    return LossCorrection(fp, fn, binary_transitions(fp[0], fn[0]) if problem.kind == "binary" else None)


def _from_transitions(matrix: np.ndarray, sample: WeightedRows) -> LossCorrection:
    seen = np.average(sample.Y[sample.rows], axis=0, weights=sample.weight)
    prevalence = np.linalg.solve(matrix.T, seen).clip(1e-6)
    return LossCorrection(*one_sided_rates(matrix, prevalence / prevalence.sum()), matrix)


def _held_out_scores(
    sample: WeightedRows, problem: Problem, rng: np.random.Generator, options: Any
) -> tuple[WeightedRows, np.ndarray]:
    """Enough of the rows, and their logits from nets that BCE trained on the others."""
    if len(sample) < _FOLDS:
        raise ValueError(
            f"Estimating the noise rate needs at least {_FOLDS} rows; got n_samples={len(sample)}."
        )
    plain = SimpleNamespace(**{**vars(options), "loss": "bce", "warm_up": 0, "skorch_callbacks": None})
    n_outputs = problem.n_outputs

    def fit(positions: np.ndarray, _seed: int) -> Scorer:
        net = train(sample.take(positions), problem, rng, plain)
        return Scorer([net], [np.arange(n_outputs)], np.zeros(n_outputs), problem.kind)

    labels = sample.Y[sample.rows]
    folds = make_folds(_FOLDS, sample.rows, labels, sample.weight, stratified_order(labels, rng))
    n_wanted = min(_ENOUGH_ROWS, _MOST_SCORES // n_outputs)
    folds = folds[: math.ceil(n_wanted / len(folds[0][1]))]
    # The sample's order is random, so its first rows are as good as any.
    tests = [test[: _MOST_SCORES // n_outputs] for _, test in folds]
    held = np.sort(np.concatenate(tests))
    folds = [(rest, held.searchsorted(test)) for (rest, _), test in zip(folds, tests, strict=True)]
    X = sample.X[sample.rows[held]]
    return sample.take(held), cross_fit(fit, X, folds, 0, n_jobs=1, verbose=False, name="Folds")[1]
