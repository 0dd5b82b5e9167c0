"""Fit P(seen label = 1) = fp + (1 - fp - fn) * sigmoid(features @ coef) to held-out scores.

Every label has its own coefficients and rates, shrunk toward pooled ones by a normal prior whose width the
data decide. The fit is Fisher scoring; the labels meet only in the pooled values, so a step costs a small
solve a label.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

_RATE_SPREAD = 0.2  # how far a label's rates are expected to lie from the pooled ones, in logits
_WIDE_SPREAD = 2.0
_COEF_SPREAD = 0.2
_SPREAD_STRENGTH = 2.0  # that expectation counts as much as this many labels
_WAIT, _MAX_STEPS = 3, 60
_DEGREES = 5
TAIL = 0.01


@dataclass(frozen=True)
class RateForm:
    """Which rates are free. Each of `fp` and `fn` is known (one a label), or None if it is estimated."""

    fp: np.ndarray | None = None
    fn: np.ndarray | None = None
    tied: bool = False  # fp = fn

    @property
    def n_free(self) -> int:
        return 1 if self.tied else (self.fp is None) + (self.fn is None)

    def of_labels(self, kept: np.ndarray) -> "RateForm":
        fp, fn = (None if rate is None else rate[kept] for rate in (self.fp, self.fn))
        return RateForm(fp, fn, self.tied)

    def rates(self, free: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """fp and fn, whose sum stays below 1, and their derivatives of shape (n_labels, 2, n_free)."""
        share = expit(np.clip(free, -30, 8))
        slope = share * (1 - share)
        jacobian = np.zeros((len(free), 2, self.n_free))
        if self.tied:
            jacobian[:, :, 0] = slope / 2
            return share[:, 0] / 2, share[:, 0] / 2, jacobian
        if self.fn is not None and self.fp is None:
            jacobian[:, 0, 0] = (1 - self.fn) * slope[:, 0]
            return (1 - self.fn) * share[:, 0], self.fn, jacobian
        fp = share[:, 0] if self.fp is None else self.fp
        if self.fn is not None:
            return fp, self.fn, jacobian
        jacobian[:, 1, -1] = (1 - fp) * slope[:, -1]
        if self.fp is None:
            jacobian[:, :, 0] = np.column_stack([slope[:, 0], -slope[:, 0] * share[:, 1]])
        return fp, (1 - fp) * share[:, -1], jacobian

    def start(self, fp: float, fn: float) -> np.ndarray:
        """The free parameters that give about these rates."""
        if self.tied:
            return logit([2 * min(fp, fn)])
        return logit([rate for rate, known in ((fp, self.fp), (fn, self.fn)) if known is None])


@dataclass(frozen=True)
class Curve:
    """A fitted curve, and the log of its marginal likelihood, by which forms are compared."""

    coef: np.ndarray  # (n_labels, n_features)
    fp: np.ndarray
    fn: np.ndarray
    evidence: float


def curve_logits(coef: np.ndarray, features: np.ndarray, tail: float = TAIL) -> np.ndarray:
    """The clean label's logits, of shape (n_labels, n_samples)."""
    return _bend((coef[:, None, :] @ features)[:, 0], tail)


def _bend(linear: np.ndarray, tail: float = TAIL) -> np.ndarray:
    """Give the sigmoid thinner tails. Its own are so long that it takes part of the noise floor for one."""
    return linear * (1 + tail * linear**2)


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
    expected = (
        np.concatenate(
            [np.full(n_coefs, _COEF_SPREAD), np.full(form.n_free, _RATE_SPREAD if alike else _WIDE_SPREAD)]
        )
        ** 2
    )
    center = np.concatenate([np.zeros(n_coefs), np.full(form.n_free, -1.0)])
    weak = np.full(len(start), 1 / 2**2)
    likelihood = _Likelihood(features, seen, weight, form)
    pooled, own, variance = start, np.zeros((n_labels, len(start))), expected

    n_determined = float(n_coefs)

    def penalty(pooled: np.ndarray, own: np.ndarray) -> float:
        return 0.5 * (np.sum(own**2 / variance) + weak @ (pooled - center) ** 2)

    def cost(pooled: np.ndarray, own: np.ndarray) -> float:
        return penalty(pooled, own) + 0.5 * n_determined * _sharpness(form, pooled[n_coefs:], n_labels)[0]

    value = likelihood.at(pooled + own)
    for step in range(_MAX_STEPS):
        # The pooled coefficients' prior is Student's t, as a normal that is re-weighted each step: it keeps
        # weak scores from a steep curve that they cannot support, and lets go when the data insist.
        weak[:n_coefs] = (_DEGREES + 1) / (_DEGREES + pooled[:n_coefs] ** 2)
        gradient, fisher = likelihood.derivatives()
        covariance = np.linalg.inv(fisher + np.diag(1 / variance))
        pull = covariance @ fisher
        precision = np.diag(weak) + (fisher - fisher @ pull).sum(axis=0)
        alone = (covariance @ (gradient - own / variance)[..., None])[..., 0]
        rest = (gradient - (fisher @ alone[..., None])[..., 0]).sum(axis=0) - weak * (pooled - center)
        rest[n_coefs:] -= 0.5 * n_determined * _sharpness(form, pooled[n_coefs:], n_labels)[1]
        # The rates wait until the coefficients suit them, or the first steps throw away a good start.
        moving = slice(n_coefs if step < _WAIT else None)
        pooled_step = np.zeros_like(pooled)
        pooled_step[moving] = np.linalg.solve(precision[moving, moving], rest[moving])
        own_step = alone - pull @ pooled_step

        before = value - cost(pooled, own)
        for size in 0.5 ** np.arange(12) / max(1, np.abs(pooled_step + own_step).max() / 2):
            trial = pooled + size * pooled_step, own + size * own_step
            value = likelihood.at(trial[0] + trial[1])
            if value - cost(*trial) >= before:
                break
        pooled, own = trial
        gain = value - cost(pooled, own) - before

        # MacKay's update of the prior's width, from how many labels' own values the data determine.
        uncertainty = covariance + pull @ np.linalg.solve(precision, pull.transpose(0, 2, 1))
        determined = np.sum(1 - np.diagonal(uncertainty, axis1=1, axis2=2) / variance, axis=0)
        update = (np.sum(own**2, axis=0) + _SPREAD_STRENGTH * expected) / (determined + _SPREAD_STRENGTH)
        if step >= _WAIT and gain < 0.005 and np.all(np.abs(np.log(update / variance)) < 0.1):
            break
        variance, n_determined = update, n_coefs + determined[:n_coefs].sum()

    occam = np.linalg.slogdet(np.eye(len(start)) + fisher * variance)[1].sum()
    occam += np.linalg.slogdet(precision / weak)[1]
    return Curve(
        (pooled + own)[:, :n_coefs],
        likelihood.fp,
        likelihood.fn,
        evidence=value - penalty(pooled, own) - 0.5 * occam,
    )


def _sharpness(form: RateForm, free: np.ndarray, n_labels: int) -> tuple[float, np.ndarray]:
    """The log of the share of information on a coefficient that survives these rates, and its gradient.

    Integrating the coefficients out, rather than maximising over them, adds half of this for each one that
    the data determine. Without it, weak scores pass for clean labels.
    """
    fp, fn, jacobian = form.rates(np.tile(free, (n_labels, 1)))
    kept, tilt = 1 - fp - fn, fp - fn
    lean = 2 * tilt / (1 - tilt**2)
    gradient = (lean - 2 / kept) @ jacobian[:, 0] - (lean + 2 / kept) @ jacobian[:, 1]
    return float(np.mean(np.log(kept**2 / (1 - tilt**2)))), gradient / n_labels


class _Likelihood:
    """The log-likelihood at a point, and then its derivatives there."""

    def __init__(self, features: np.ndarray, seen: np.ndarray, weight: np.ndarray, form: RateForm) -> None:
        self.features, self.seen, self.weight, self.form = features, seen, weight, form
        self.n_coefs = features.shape[1]

    def at(self, parameters: np.ndarray) -> float:
        self.fp, self.fn, self.rate_jacobian = self.form.rates(parameters[:, self.n_coefs :])
        self.linear = (parameters[:, None, : self.n_coefs] @ self.features)[:, 0]
        self.clean = 1 / (1 + np.exp(-np.clip(_bend(self.linear), -25, 25)))
        self.noisy = np.clip(
            self.fp[:, None] + (1 - self.fp - self.fn)[:, None] * self.clean, 1e-12, 1 - 1e-12
        )
        return float(np.vdot(self.weight, np.log(np.abs(1 - self.seen - self.noisy))))

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the Fisher information of each label's parameters."""
        clean, n_coefs = self.clean, self.n_coefs
        jacobian = np.empty((len(clean), n_coefs + self.form.n_free, clean.shape[1]))
        steepness = (1 - self.fp - self.fn)[:, None] * clean * (1 - clean) * (1 + 3 * TAIL * self.linear**2)
        np.multiply(self.features, steepness[:, None], out=jacobian[:, :n_coefs])
        by_fp, by_fn = self.rate_jacobian[:, 0, :, None], self.rate_jacobian[:, 1, :, None]
        jacobian[:, n_coefs:] = by_fp - (by_fp + by_fn) * clean[:, None]
        scaled = jacobian * (self.weight / (self.noisy * (1 - self.noisy)))[:, None]
        return (scaled @ (self.seen - self.noisy)[..., None])[..., 0], scaled @ jacobian.transpose(0, 2, 1)
