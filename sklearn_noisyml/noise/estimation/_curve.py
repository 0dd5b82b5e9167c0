"""Fit P(seen label = 1) = fp + (1 - fp - fn) * sigmoid(features @ coef) to held-out scores.

Label j has the parameters ``pooled + own[j]``: its coefficients, then its free rates. The fit maximises

    log-likelihood - (Σ own² / variance + Σ precision · (pooled - center)² + n_determined · sharpness) / 2

over `pooled` and `own` by Fisher scoring, and after each step lets the data decide `variance`. The labels
meet only in `pooled`, so a step costs one small solve per label.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ._likelihood import TAIL, Likelihood, RateForm, bend

_RATE_SPREAD = 0.2  # how far a label's rates are expected to lie from the pooled ones, in logits
_WIDE_SPREAD = 2.0
_COEF_SPREAD = 0.2
_SPREAD_STRENGTH = 2.0  # that expectation counts as much as this many labels
_WAIT, _MAX_STEPS = 3, 60
_DEGREES = 5


@dataclass(frozen=True)
class Curve:
    """A fitted curve, and the log of its marginal likelihood, by which forms are compared."""

    coef: np.ndarray  # (n_labels, n_features)
    fp: np.ndarray
    fn: np.ndarray
    evidence: float


def curve_logits(coef: np.ndarray, features: np.ndarray, tail: float = TAIL) -> np.ndarray:
    """The clean label's logits, of shape (n_labels, n_samples)."""
    return bend((coef[:, None, :] @ features)[:, 0], tail)


@dataclass(frozen=True)
class _Point:
    """The parameters, or a step in them."""

    pooled: np.ndarray
    own: np.ndarray

    @property
    def by_label(self) -> np.ndarray:
        return self.pooled + self.own


@dataclass(frozen=True)
class _Prior:
    """The terms of the objective that follow the log-likelihood."""

    form: RateForm
    n_labels: int
    n_coefs: int
    expected: np.ndarray  # the variance, before the data are seen
    variance: np.ndarray
    n_determined: float  # how many coefficients the data determine

    @classmethod
    def initial(cls, form: RateForm, n_labels: int, n_coefs: int, alike: bool) -> Self:
        spread = np.repeat([_COEF_SPREAD, _RATE_SPREAD if alike else _WIDE_SPREAD], [n_coefs, form.n_free])
        return cls(form, n_labels, n_coefs, spread**2, spread**2, n_coefs)

    @property
    def center(self) -> np.ndarray:
        return np.repeat([0.0, -1.0], [self.n_coefs, self.form.n_free])

    def precision(self, point: _Point) -> np.ndarray:
        """The pooled coefficients' prior is Student's t, as a normal that is re-weighted at each step.

        It keeps weak scores from a steep curve that they cannot support, and lets go when the data insist.
        """
        of_coefs = (_DEGREES + 1) / (_DEGREES + point.pooled[: self.n_coefs] ** 2)
        return np.append(of_coefs, np.full(self.form.n_free, 1 / 2**2))

    def penalty(self, point: _Point, precision: np.ndarray) -> float:
        return (np.sum(point.own**2 / self.variance) + precision @ (point.pooled - self.center) ** 2) / 2

    def sharpness(self, point: _Point) -> tuple[float, np.ndarray]:
        """The last term of the objective, and its gradient in `pooled`.

        Sharpness is the log of the share of information on a coefficient that survives the rates.
        Integrating the coefficients out, rather than maximising over them, adds half of it for each one that
        the data determine. Without it, weak scores pass for clean labels.
        """
        fp, fn, jacobian = self.form.rates(np.tile(point.pooled[self.n_coefs :], (self.n_labels, 1)))
        kept, tilt = 1 - fp - fn, fp - fn
        lean = 2 * tilt / (1 - tilt**2)
        gradient = ((lean - 2 / kept) @ jacobian[:, 0] - (lean + 2 / kept) @ jacobian[:, 1]) / self.n_labels
        value = float(np.mean(np.log(kept**2 / (1 - tilt**2))))
        return self.n_determined * value / 2, self.n_determined * np.append(
            np.zeros(self.n_coefs), gradient
        ) / 2


class _Curvature:
    """The Fisher information of the objective at a point, with each label's `own` eliminated."""

    def __init__(self, fisher: np.ndarray, prior: _Prior, point: _Point) -> None:
        self.fisher, self.precision = fisher, prior.precision(point)
        self.own_covariance = np.linalg.inv(fisher + np.diag(1 / prior.variance))
        self.coupling = self.own_covariance @ fisher  # how far `own` gives way to a step in `pooled`
        self.pooled_information = np.diag(self.precision) + (fisher - fisher @ self.coupling).sum(axis=0)


def fit_curve(
    features: np.ndarray,
    seen: np.ndarray,
    weight: np.ndarray,
    form: RateForm,
    start: np.ndarray,
    *,
    alike: bool = True,
) -> Curve:
    """Fit the curve from `start`, the pooled coefficients followed by the free rates.

    Unless `alike`, the labels' rates are expected to differ by orders of magnitude.

    `features` has shape (n_labels, n_features, n_samples); `seen` and `weight` have (n_labels, n_samples).
    """
    n_labels, n_coefs, _ = features.shape
    likelihood, prior = (
        Likelihood(features, seen, weight, form),
        _Prior.initial(form, n_labels, n_coefs, alike),
    )
    point = _Point(start, np.zeros((n_labels, len(start))))
    likelihood.at(point.by_label)
    for n_steps in range(_MAX_STEPS):
        gradient, fisher = likelihood.derivatives()
        curvature = _Curvature(fisher, prior, point)
        # The rates wait until the coefficients suit them, or the first steps throw away a good start.
        step = _scoring_step(gradient, curvature, prior, point, slice(n_coefs if n_steps < _WAIT else None))
        point, gain = _line_search(likelihood, prior, curvature.precision, point, step)
        updated = _update_variance(prior, curvature, point)
        if (
            n_steps >= _WAIT
            and gain < 0.005
            and np.all(np.abs(np.log(updated.variance / prior.variance)) < 0.1)
        ):
            break
        prior = updated
    evidence = likelihood.value - prior.penalty(point, curvature.precision) - _occam_factor(prior, curvature)
    return Curve(point.by_label[:, :n_coefs], likelihood.fp, likelihood.fn, evidence)


def _scoring_step(
    gradient: np.ndarray, curvature: _Curvature, prior: _Prior, point: _Point, moving: slice
) -> _Point:
    """Newton's step with the Fisher information. Only the pooled parameters that are `moving` take part."""
    own_step = (curvature.own_covariance @ (gradient - point.own / prior.variance)[..., None])[..., 0]
    pooled_gradient = (gradient - (curvature.fisher @ own_step[..., None])[..., 0]).sum(axis=0)
    pooled_gradient -= curvature.precision * (point.pooled - prior.center) + prior.sharpness(point)[1]
    pooled_step = np.zeros_like(point.pooled)
    pooled_step[moving] = np.linalg.solve(
        curvature.pooled_information[moving, moving], pooled_gradient[moving]
    )
    return _Point(pooled_step, own_step - curvature.coupling @ pooled_step)


def _line_search(
    likelihood: Likelihood, prior: _Prior, precision: np.ndarray, point: _Point, step: _Point
) -> tuple[_Point, float]:
    """Halve `step` until the objective rises. Returns the point, where `likelihood` stays, and the gain."""

    def objective(point: _Point) -> float:
        return likelihood.value - prior.penalty(point, precision) - prior.sharpness(point)[0]

    before = objective(point)
    for size in 0.5 ** np.arange(12) / max(1, np.abs(step.by_label).max() / 2):
        trial = _Point(point.pooled + size * step.pooled, point.own + size * step.own)
        likelihood.at(trial.by_label)
        if (gain := objective(trial) - before) >= 0:
            break
    return trial, gain


def _update_variance(prior: _Prior, curvature: _Curvature, point: _Point) -> _Prior:
    """MacKay's update, from how many labels' own values the data determine."""
    through_pooled = np.linalg.solve(curvature.pooled_information, curvature.coupling.transpose(0, 2, 1))
    uncertainty = np.diagonal(
        curvature.own_covariance + curvature.coupling @ through_pooled, axis1=1, axis2=2
    )
    determined = np.sum(1 - uncertainty / prior.variance, axis=0)
    variance = (np.sum(point.own**2, axis=0) + _SPREAD_STRENGTH * prior.expected) / (
        determined + _SPREAD_STRENGTH
    )
    return replace(prior, variance=variance, n_determined=prior.n_coefs + determined[: prior.n_coefs].sum())


def _occam_factor(prior: _Prior, curvature: _Curvature) -> float:
    """What Laplace's approximation charges for the parameters that the data determine."""
    of_own = np.linalg.slogdet(np.eye(len(prior.variance)) + curvature.fisher * prior.variance)[1].sum()
    return (of_own + np.linalg.slogdet(curvature.pooled_information / curvature.precision)[1]) / 2
