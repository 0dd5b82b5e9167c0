"""The one softmax regression: logits that are a sum of linear terms, with priors on the coefficients."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize

from ._vote_matrix import softmax

_MAX_ENTRIES = 100_000  # a fit of a few slopes needs no more
_MIN_ROWS = 150
_TOL = 0.02  # of the gradient, in the coefficients' standard errors
Cost = Callable[[list[np.ndarray]], tuple[float, list[np.ndarray]]]


@dataclass(frozen=True)
class Term:
    """`design @ coefficients`, whose prior has the mean 0 and the standard deviation `spread`.

    A design with a row for each logit has one coefficient per column. A design with a row for each item and
    question has one per column and answer.
    """

    design: Any
    spread: Any = 1.0  # for all columns or for each, as is `lowest`
    lowest: Any = -np.inf
    freedom: float = 1e9  # with few degrees of freedom, the prior is Student's t, which lets a few stand out

    def information(self, curvature: np.ndarray) -> np.ndarray:
        """The second derivative of a cost in each coefficient, from that in each of the term's values."""
        squares = self.design.multiply(self.design) if sparse.issparse(self.design) else self.design**2
        return squares.T @ curvature.reshape(self.design.shape[0], -1)


def minimise(
    terms: Sequence[Term],
    cost: Cost,
    curvature: Sequence[np.ndarray],
    start: Mapping[int, Any],
    *,
    tolerance: float = _TOL,
) -> tuple[list[np.ndarray], float]:
    """The coefficients that minimise `cost` less the log of their prior, and that minimum.

    `cost` takes the terms' values, and returns its own value and its gradient in each. `curvature` is a guess
    at its second derivatives, in the same shapes, by which the coefficients are scaled to speed up L-BFGS.
    The search begins at 0, except for the terms whose positions `start` names.
    """
    designs = [term.design for term in terms]
    transposed = [design.T for design in designs]
    information = [term.information(part) for term, part in zip(terms, curvature, strict=True)]
    owners = np.cumsum([part.size for part in information])[:-1]

    def flatten(values: Sequence[Any]) -> np.ndarray:
        columns = (np.reshape(value, (-1, 1)) if np.ndim(value) < 2 else value for value in values)
        return np.concatenate(
            [(0 * part + value).ravel() for part, value in zip(information, columns, strict=True)]
        )

    def split(values: np.ndarray) -> list[np.ndarray]:
        return [
            part.reshape(like.shape) for part, like in zip(np.split(values, owners), information, strict=True)
        ]

    precision = flatten([term.spread for term in terms]) ** -2.0
    freedom = flatten([term.freedom for term in terms])
    unit = (precision + flatten(information)) ** -0.5

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = unit * scaled
        value, gradients = cost([d @ c for d, c in zip(designs, split(coefficients), strict=True)])
        pulled = [(t @ g.reshape(t.shape[1], -1)).ravel() for t, g in zip(transposed, gradients, strict=True)]
        squares = precision * coefficients**2
        pull = precision * coefficients * (freedom + 1) / (freedom + squares)
        return value + (freedom + 1) @ np.log1p(squares / freedom) / 2, unit * (np.concatenate(pulled) + pull)

    lowest = flatten([term.lowest for term in terms])
    found = minimize(
        objective,
        flatten([start.get(position, 0) for position in range(len(terms))]) / unit,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lowest) if np.isfinite(lowest).any() else None,  # SciPy reads bounds one by one
        options={
            "ftol": 0,
            "gtol": tolerance,
            "maxiter": 300,
            "maxcor": 20,
        },
    )
    return split(unit * found.x), float(found.fun)


def log_narrowing(term: Term, gradient: np.ndarray, weight: np.ndarray) -> float:
    """The log of the factor by which the data narrow the range of a term's coefficients: the Occam factor.

    This is Laplace's approximation, taken for each coefficient by itself. `gradient` is that of the cost in
    the logits, with a row for each `weight`, and its square stands in for the curvature.
    """
    information = term.information(gradient**2 / weight[:, None])
    # Adding the same to every answer's logit changes nothing, so one coefficient of each row is idle.
    n_columns = information.shape[1]
    active = max(n_columns - 1, 1) / n_columns
    return active * np.log1p(information * np.reshape(term.spread, (-1, 1)) ** 2).sum() / 2


def fit_softmax(
    base: np.ndarray, terms: Sequence[Term], target: np.ndarray, weight: np.ndarray
) -> tuple[list[np.ndarray], float]:
    """Minimise the weighted cross-entropy between `target` and softmax(`base` + the terms)."""
    wanted = weight[..., None] * target
    weight = np.repeat(weight, target.shape[-1]).reshape(target.shape)
    named = np.flatnonzero(wanted)

    def cost(values: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        proba = softmax(add_values(base, values, target.shape))
        value = -wanted.ravel()[named] @ np.log(proba.ravel()[named] + 1e-300)
        return value, [weight * proba - wanted] * len(terms)

    start = softmax(base + np.zeros(target.shape))
    curvature = weight * (start * (1 - start) + 0.01 / target.shape[-1])
    # A small problem affords more steps. Its size is its weight, so that weights and repeats stop alike.
    tolerance = _TOL * min(1, (1 + weight.sum()) / _MAX_ENTRIES)
    return minimise(terms, cost, [curvature] * len(terms), {}, tolerance=tolerance)


def add_values(base: Any, values: Sequence[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """The sum of `base` and the values of some terms, in place of the first of those."""
    logits = values[0].reshape(shape)
    for other in (base, *(part.reshape(shape) for part in values[1:])):
        logits += other
    return logits


def sample_rows(weight: np.ndarray, n_questions: int, n_answers: int) -> np.ndarray:
    """The rows that have weight, or a fixed random sample of them that is large enough to fit slopes on."""
    rows = np.flatnonzero(weight)
    enough = int(max(_MIN_ROWS, _MAX_ENTRIES / n_answers) * n_questions**0.5)
    if len(rows) <= enough:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, enough, replace=False))
