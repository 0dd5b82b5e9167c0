"""The one softmax regression: logits that are a sum of linear terms, with normal priors on the coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize

from ._vote_matrix import softmax

_MAX_ENTRIES, _MIN_ROWS = 100_000, 400  # a fit of a few slopes needs no more
Cost = Callable[[list[np.ndarray]], tuple[float, list[np.ndarray]]]


@dataclass(frozen=True)
class Term:
    """`design @ coefficients`, whose prior has the mean 0 and the standard deviation `spread`.

    A design with a row for each logit has one coefficient per column. A design with a row for each item and
    question has one per column and answer.
    """

    design: Any
    spread: float | np.ndarray = 1.0
    lowest: float | np.ndarray = -np.inf
    start: float = 0.0  # of the search


def minimise(terms: Sequence[Term], cost: Cost, curvature: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The coefficients that minimise `cost` of the terms' values, less the log of their prior.

    `cost` returns its value and its gradient in each term's values. `curvature` is a guess at its second
    derivatives, in the same shapes, by which the coefficients are scaled to speed up L-BFGS.
    """
    designs = [term.design for term in terms]
    transposed = [design.T for design in designs]
    squares = [design.multiply(design) if sparse.issparse(design) else design**2 for design in designs]
    information = [
        square.T @ part.reshape(square.shape[0], -1) for square, part in zip(squares, curvature, strict=True)
    ]
    ends = np.cumsum([part.size for part in information])

    def flatten(values: Sequence[Any]) -> np.ndarray:
        pairs = zip(values, information, strict=True)
        return np.concatenate([np.broadcast_to(value, part.shape).ravel() for value, part in pairs])

    def split(values: np.ndarray) -> list[np.ndarray]:
        return [
            values[end - part.size : end].reshape(part.shape)
            for end, part in zip(ends, information, strict=True)
        ]

    precision = flatten([np.reshape(term.spread, (-1, 1)) for term in terms]) ** -2.0
    unit = (precision + flatten(information)) ** -0.5

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = unit * scaled
        value, gradients = cost([d @ c for d, c in zip(designs, split(coefficients), strict=True)])
        pulled = [t @ g.reshape(t.shape[1], -1) for t, g in zip(transposed, gradients, strict=True)]
        prior = precision * coefficients
        return value + prior @ coefficients / 2, unit * (flatten(pulled) + prior)

    lowest = flatten([np.reshape(term.lowest, (-1, 1)) for term in terms])
    found = minimize(
        objective,
        flatten([term.start for term in terms]) / unit,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lowest) if np.isfinite(lowest).any() else None,
        options={"ftol": 1e-13, "gtol": 1e-3, "maxiter": 300},
    )
    return split(unit * found.x)


def fit_softmax(
    base: np.ndarray, terms: Sequence[Term], target: np.ndarray, weight: np.ndarray
) -> list[np.ndarray]:
    """Minimise the weighted cross-entropy between `target` and softmax(`base` + the terms)."""
    weight = weight[..., None]
    wanted = weight * target

    def cost(values: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        logits = sum((part.reshape(base.shape) for part in values), base)
        proba = softmax(logits)
        return -np.vdot(wanted, np.log(proba + 1e-300)), [weight * proba - wanted] * len(terms)

    start = (softmax(base.copy()) + target) / 2
    return minimise(terms, cost, [weight * start * (1 - start)] * len(terms))


def sample_rows(weight: np.ndarray, n_answers: int) -> np.ndarray:
    """The rows that have weight, or a fixed random sample of them that is large enough to fit slopes on."""
    rows, enough = np.flatnonzero(weight), max(_MIN_ROWS, _MAX_ENTRIES // n_answers)
    if len(rows) <= enough:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, enough, replace=False))
