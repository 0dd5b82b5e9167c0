import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sklearn_noisyml.inspection import duplicate_report


def groups(X, **settings):
    return sorted(duplicate_report(X, **settings).groupby("group")["item"].agg(list))


def with_copies(n_rows, n_features, n_copies, noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    return np.vstack([X, X[:n_copies] + noise * rng.normal(size=(n_copies, n_features))])


def test_conflicts_come_first_and_a_missing_label_is_none():
    X = with_copies(50, 20, 3, 0.01)
    X[52] = X[2]
    y = pd.Series(["a"] * 50 + ["a", None, "b"], index=[f"r{i}" for i in range(53)])
    report = duplicate_report(X, y)
    assert report.columns.tolist() == ["item", "group", "similarity", "label", "conflict"]
    assert report["item"].tolist() == ["r2", "r52", "r0", "r50", "r1", "r51"]
    assert report["group"].tolist() == [0, 0, 1, 1, 2, 2]
    assert report["conflict"].tolist() == [True, True, False, False, False, False]
    assert report["label"].tolist()[:2] == ["a", "b"]
    assert report["similarity"].tolist()[:2] == [1, 1] and report["similarity"][2:].between(0.9, 0.999).all()
    assert groups(X, threshold=1) == [[2, 52]]


@pytest.mark.parametrize("container", [np.array, list, sparse.csr_array, pd.DataFrame])
def test_tags_conflict_if_any_differs(container):
    report = duplicate_report([[0], [0], [5], [5]], container([[1, 0], [1, 0], [1, 0], [1, 1]]))
    assert report["label"].tolist() == [(1, 0), (1, 1), (1, 0), (1, 0)]
    assert report["conflict"].tolist() == [True, True, False, False]


@pytest.mark.parametrize(("n_features", "noise"), [(2, 1e-4), (5, 0.01), (30, 0.1), (400, 0.3)])
@pytest.mark.parametrize("n_copies", [20, 500])
def test_one_threshold_finds_the_copies_and_little_else_in_any_dimension(n_features, noise, n_copies):
    found = groups(with_copies(500, n_features, n_copies, noise))
    assert all(any({i, 500 + i} <= set(group) for group in found) for i in range(n_copies))
    assert sum(map(len, found)) <= 2 * n_copies + 10 and len(found) >= n_copies - 5


def test_large_units_offsets_and_constant_columns_change_nothing():
    X = with_copies(300, 10, 10, 0.02)
    other = np.column_stack([X * 10.0 ** np.arange(-5, 5).clip(0) + 1e6, np.ones(310)])
    assert groups(other) == groups(X) == [[i, 300 + i] for i in range(10)]


def test_small_steps_do_not_chain():
    X = np.random.default_rng(0).normal(size=(1000, 50))
    X[:100] = np.linspace(X[0], X[99], 100)
    found = groups(X)
    assert len(found) >= 3 and not any({0, 99} <= set(group) for group in found)
    assert duplicate_report(X)["similarity"].min() >= 0.5


@pytest.mark.parametrize("n_features", [100, 2000])
def test_sparse_rows_give_what_dense_ones_do(n_features):
    X = sparse.random(200, n_features, density=30 / n_features, random_state=0).toarray()
    X[-5:], X[[7, 8]] = X[:5] * 1.01, 0
    pd.testing.assert_frame_equal(duplicate_report(sparse.coo_array(X)), duplicate_report(X), atol=1e-4)
    assert groups(X) == [*([i, 195 + i] for i in range(5)), [7, 8]]


def test_memory_is_far_below_that_of_all_pairs_even_if_many_rows_are_equal():
    X = with_copies(15_000, 8, 0, 0)
    X = np.vstack([X, np.tile(X[0], (30_000, 1))])
    tracemalloc.start()
    report = duplicate_report(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (report["group"] == 0).sum() == 30_001 and peak < 15_000**2 * 4 / 4


def test_tiny_inputs():
    assert groups([[1, 0], [1, 0.001], [0, 1]]) == [[0, 1]]
    assert groups(np.ones((3, 2))) == [[0, 1, 2]]
    assert groups([[1.0]]) == groups(np.arange(10)[:, None]) == groups(np.eye(5)) == []


def test_unreadable_rows_are_in_no_group_and_other_gaps_are_refused():
    X = with_copies(30, 10, 1, 0.01)
    X[[3, 4]] = np.nan
    assert groups(X) == [[0, 30]] and groups(X[3:5]) == []
    X[5, 0] = np.nan
    with pytest.raises(ValueError, match="Row 5 of X has missing values"):
        duplicate_report(X)
    with pytest.raises(ValueError, match="3 rows, but y has 2"):
        duplicate_report(X[:3], [0, 1])
