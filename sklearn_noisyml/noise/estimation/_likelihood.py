"""The likelihood of 0/1 labels under P(seen label = 1) = fp + (1 - fp - fn) * sigmoid(features @ coef).

The sigmoid's argument u becomes u + TAIL · u³, which keeps its tails from absorbing part of a plateau.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

TAIL = 0.01


@dataclass(frozen=True)
class RateForm:
    """Which rates are free. Each of `fp` and `fn` is known (one per label), or None if it is estimated."""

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


def bend(linear: np.ndarray, tail: float = TAIL) -> np.ndarray:
    """Give the sigmoid thinner tails. Its own are so long that it takes part of the noise floor for one."""
    return linear * (1 + tail * linear**2)


class Likelihood:
    """The log-likelihood at a point, and then its derivatives there. `seen` may hold probabilities."""

    def __init__(self, features: np.ndarray, seen: np.ndarray, weight: np.ndarray, form: RateForm) -> None:
        self.features, self.seen, self.weight, self.form = features, seen, weight, form
        self.n_coefs, self.is_soft = features.shape[1], bool((seen % 1).any())

    def at(self, parameters: np.ndarray) -> float:
        self.fp, self.fn, self.rate_jacobian = self.form.rates(parameters[:, self.n_coefs :])
        self.linear = (parameters[:, None, : self.n_coefs] @ self.features)[:, 0]
        self.clean = 1 / (1 + np.exp(-np.clip(bend(self.linear), -25, 25)))
        self.noisy = np.clip(
            self.fp[:, None] + (1 - self.fp - self.fn)[:, None] * self.clean, 1e-12, 1 - 1e-12
        )
        if self.is_soft:
            fit = self.seen * np.log(self.noisy) + (1 - self.seen) * np.log1p(-self.noisy)
        else:  # the same, with one logarithm
            fit = np.log(np.abs(1 - self.seen - self.noisy))
        self.value = float(np.vdot(self.weight, fit))
        return self.value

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
