"""The kernel that carries gold to like items, against scikit-learn's regressions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.kernel_ridge import KernelRidge

from sklearn_noisyml._core import _priors as priors
from sklearn_noisyml._crossfit import fit_likeness

N = 60
X = np.random.default_rng(0).normal(size=(N, 5))
VALUES = np.random.default_rng(1).normal(size=(N, 2))
LIKENESS = fit_likeness(X, np.ones(N))
KERNEL = LIKENESS.among(np.arange(N)).astype(float)


def ridge(penalty, train, values, row):
    model = KernelRidge(alpha=penalty, kernel="precomputed").fit(KERNEL[np.ix_(train, train)], values[train])
    return model.predict(KERNEL[np.ix_([row], train)])[0]


def test_smoothing_is_a_kernel_ridge_regression_without_the_row():
    smoothed = LIKENESS.smooth(VALUES, np.ones(N, dtype=bool))
    for row in (0, 31):
        others = np.delete(np.arange(N), row)
        expected = ridge(priors.SMOOTHING_PENALTY, others, VALUES - VALUES.mean(axis=0), row)
        assert_allclose(smoothed[row], expected, atol=1e-4)


@pytest.mark.parametrize("row", [3, 50], ids=["checked", "unchecked"])
def test_spreading_is_one_on_the_other_checked_rows(row):
    checked = np.arange(20)
    spread = LIKENESS.spread(checked, VALUES[checked], np.full(20, 0.7))
    assert_allclose(spread[row], ridge(0.7, checked[checked != row], VALUES, row), atol=1e-4)


def test_the_kernel_depends_on_neither_the_rows_order_nor_rows_without_weight():
    order = np.random.default_rng(0).permutation(N)
    padded = fit_likeness(np.vstack([X[order], 100 * X[:5]]), np.repeat([1.0, 0.0], [N, 5]))
    assert_allclose(padded.among(np.arange(N)), KERNEL[np.ix_(order, order)], atol=1e-3)
    assert KERNEL.diagonal().mean() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_neighbours_lie_in_the_same_cluster_and_are_never_the_item_itself(form):
    points, moon = make_moons(200, noise=0.03, random_state=0)
    neighbours = fit_likeness(form(points), np.ones(200)).neighbours
    assert_allclose(neighbours.sum(axis=1), 1, atol=1e-3)
    assert not neighbours.diagonal().any()
    assert np.mean(np.abs(neighbours @ moon - moon) < 0.5) > 0.9


def test_equal_rows_are_smoothed_to_their_mean():
    likeness = fit_likeness(np.ones((N, 3)), np.ones(N))
    assert_allclose(likeness.smooth(VALUES, np.ones(N, dtype=bool)), 0, atol=1e-3)
