"""Ridge regression on the classes as ±1, which is the SVM while all rows are within the margin.

One eigendecomposition gives its leave-one-out decisions for every alpha. They choose the SVM's alpha, and
tell the consensus what the features say of each item.

With the leverage h, a row's leave-one-out decision is (e − h y) / (1 − h). Large data lends a sample of 1,500
rows, or up to 10,000 if there are few features.
"""

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.special import expit

from .._rows import as_counts, distinct_rows, row_hashes
from ._kernels import KernelOnRows

_MAX_ROWS = 1500  # of a kernel matrix: half a second
_MAX_NARROW_ROWS = 10_000
_MAX_COPIES = 10
_TIE = 1e-3  # among scores this close the largest alpha wins, as it is the fastest to fit
_UNINFORMED = 0.01  # the alpha where the scores cannot choose


class TunedRidge:
    """Fitted on a sample of the rows, with the `alpha` whose held-out decisions agree best with `labels`."""

    def __init__(
        self,
        kernel: KernelOnRows,
        labels: np.ndarray,
        weight: np.ndarray,
        class_weight: np.ndarray,
        fit_intercept: bool,
    ) -> None:
        self.kernel, self.labels, self.constant = kernel, labels, float(fit_intercept)
        X = kernel.X
        rows, counts = distinct_rows(X, labels[:, None], weight=as_counts(weight))
        is_narrow = kernel.kernel == "linear" and X.shape[1] < min(len(rows), _MAX_ROWS)
        n_rows = min(_MAX_ROWS**3 // X.shape[1] ** 2, _MAX_NARROW_ROWS) if is_narrow else _MAX_ROWS
        # The rows stand in the order of their hashes, so the first are a random sample. Their shares stay
        # those of the whole, which makes alpha hold for the whole: a prior does not depend on the rows.
        share = counts * class_weight[labels[rows]] / counts.sum()
        sample = np.flatnonzero(share)[:n_rows]
        self.rows, self.share, self.left_out = rows[sample], share[sample], _left_out(counts)[sample]
        self.root = np.sqrt(self.share)[:, None]
        self.signs = np.where(labels[self.rows, None] == np.arange(len(class_weight)), 1.0, -1.0)
        self.values, self.vectors = self._decompose(is_narrow)
        self.projected = self.vectors.T @ (self.root * self.signs)
        self.alpha = self._best_alpha(is_narrow)

    def held_out_decisions(self) -> np.ndarray:
        """For all rows, of shape (n_rows, n_classes)."""
        coef = self.root * (self.vectors @ (self.projected / (self.values + self.alpha)[:, None]))
        decision = self.kernel.multiply(self.rows, coef) + self.constant * coef.sum(axis=0)
        keys = row_hashes(self.kernel.X) + self.labels.astype(np.uint64)
        copy_of = pd.Index(keys[self.rows]).get_indexer(keys)
        decision[copy_of >= 0] = self._leave_one_out(self.alpha)[copy_of[copy_of >= 0]]
        return decision

    def _decompose(self, is_narrow: bool) -> tuple[np.ndarray, np.ndarray]:
        if not is_narrow:
            return _spectrum(self.root * (self.kernel.gram(self.rows) + self.constant) * self.root.T)
        X = self.kernel.X[self.rows]
        X = self.root * np.column_stack(
            [X.toarray() if sparse.issparse(X) else X, [self.constant] * X.shape[0]]
        )
        values, vectors = _spectrum(X.T @ X)
        return values, X @ (vectors / np.sqrt(values))

    def _best_alpha(self, is_narrow: bool) -> float:
        is_seen = (self.signs > 0).any(axis=0)
        if is_seen.sum() < 2 or not len(self.values):
            return _UNINFORMED
        # A kernel's eigenvalues go down to 0, and below this floor, which is C ≈ 500, its solver crawls.
        floor = 1e-9 * self.values[-1] if is_narrow else 1e-3 * self.values.sum() / len(self.rows)
        alphas, is_class = _grid(self.values, floor), self.signs[:, is_seen] > 0
        scores = np.array(
            [_agreement(self._leave_one_out(a)[:, is_seen], is_class, self.share) for a in alphas]
        )
        return float(alphas[scores >= scores.max() - _TIE][-1])

    def _leave_one_out(self, alpha: float) -> np.ndarray:
        kept = self.values / (self.values + alpha)
        fitted = self.vectors @ (kept[:, None] * self.projected) / self.root
        leverage = (self.left_out * np.einsum("ij,ij,j->i", self.vectors, self.vectors, kept))[:, None]
        return (fitted - leverage * self.signs) / (1 - leverage)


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
        return np.empty(0), np.empty((len(gram), 0))  # the solver will say what is wrong
    values, vectors = linalg.eigh(gram, driver="evd", overwrite_a=True, check_finite=False)
    kept = values > 1e-12 * abs(values[-1])
    return values[kept], vectors[:, kept]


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
