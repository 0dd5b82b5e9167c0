"""Choose the regularisation by leave-one-out scores.

They come in closed form for least squares, which is the SVM's loss while all rows are within the margin.
One eigendecomposition gives them for every alpha.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from .._rows import as_counts, distinct_rows

_MAX_ROWS = 1500  # of a kernel matrix: half a second
_MAX_NARROW_ROWS = 10_000
_MAX_COPIES = 10
_TIE = 1e-3  # among scores this close the largest alpha wins, as it is the fastest to fit
_UNINFORMED = 0.01  # where the scores cannot choose


def choose_alpha(
    X: Any,
    reference: np.ndarray,
    weight: np.ndarray,
    class_weight: np.ndarray,
    *,
    gram: Callable[[np.ndarray], np.ndarray],
    is_linear: bool,
    fit_intercept: bool,
) -> float:
    """The alpha whose held-out decisions agree best with `reference`. `gram` takes positions of rows."""
    rows, counts = distinct_rows(X, reference[:, None], weight=as_counts(weight))
    is_narrow = is_linear and X.shape[1] < min(len(rows), _MAX_ROWS)
    n_rows = min(_MAX_ROWS**3 // X.shape[1] ** 2, _MAX_NARROW_ROWS) if is_narrow else _MAX_ROWS
    # The rows stand in the order of their hashes, so the first are a random sample. Their shares stay
    # those of the whole, which makes the choice hold for the whole: a prior does not depend on the rows.
    share = (counts * class_weight[reference[rows]] / counts.sum())[:n_rows]
    left_out = _left_out(counts)[:n_rows][share > 0]
    rows, share = rows[:n_rows][share > 0], share[share > 0]
    is_class = reference[rows, None] == np.unique(reference[rows])
    if is_class.shape[1] < 2:
        return _UNINFORMED
    root = np.sqrt(share)[:, None]
    if is_narrow:
        features = X[rows].toarray() if sparse.issparse(X) else X[rows]
        values, vectors = _spectrum_of_features(
            root * np.column_stack([features, [fit_intercept] * len(rows)])
        )
    else:
        values, vectors = _spectrum(root * (gram(rows) + fit_intercept) * root.T)
    if not len(values):
        return _UNINFORMED
    signs = 2.0 * is_class - 1
    projected, squares = vectors.T @ (root * signs), vectors**2
    # A kernel's eigenvalues go down to 0, and below this floor, which is C ≈ 500, its solver crawls.
    floor = 1e-9 * values[-1] if is_narrow else 1e-3 * values.sum() / len(rows)
    alphas, scores = _grid(values, floor), []
    for alpha in alphas:
        kept = values / (values + alpha)
        fitted, leverage = (
            vectors @ (kept[:, None] * projected) / root,
            (left_out * (squares @ kept))[:, None],
        )
        scores.append(_agreement((fitted - leverage * signs) / (1 - leverage), is_class, share))
    return float(alphas[np.flatnonzero(scores >= np.max(scores) - _TIE)[-1]])


def _left_out(counts: np.ndarray) -> np.ndarray:
    """The share of each row's copies that is left out.

    A few copies are duplicates, which must not vouch for each other. Many are a common pattern of
    discrete features, which new items will show too.
    """
    unit = np.gcd.reduce(counts.astype(np.int64)) if np.all(counts % 1 == 0) else 1
    return np.minimum(_MAX_COPIES * unit / counts, 1)


def _spectrum(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues that are positive beyond rounding, ascending, and their eigenvectors."""
    if not np.isfinite(gram).all():
        raise np.linalg.LinAlgError("The squares of the features overflow.")
    values, vectors = linalg.eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    kept = values > 1e-12 * abs(values[-1])
    return values[kept], vectors[:, kept]


def _spectrum_of_features(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = _spectrum(features.T @ features)
    return values, features @ (vectors / np.sqrt(values))


def _grid(values: np.ndarray, floor: float) -> np.ndarray:
    """Two alphas per decade, from one that hardly shrinks the eigenvalues to one that shrinks them all."""
    low = max(values[0] / 10, floor)
    return 10 ** (np.arange(np.floor(2 * np.log10(low) + 0.1), 2 * np.log10(10 * values[-1]) + 0.1) / 2)


def _agreement(decision: np.ndarray, is_class: np.ndarray, share: np.ndarray) -> float:
    """The mean of a smoothed accuracy and of the correlation with the classes.

    Like predictions, and unlike the loss, both ignore the scale of the decisions. Accuracy alone would
    give up rare classes.
    """
    decision = decision - decision.mean(axis=1, keepdims=True)
    decision /= np.sqrt(np.average(np.mean(decision**2, axis=1), weights=share)) or 1
    own, rival = decision[is_class], np.where(is_class, -np.inf, decision).max(axis=1)
    return np.average(expit(2 * (own - rival)) + own / np.sqrt(is_class.shape[1] - 1), weights=share) / 2
