import warnings

import numpy as np
import pytest
import quadprog
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel, sigmoid_kernel
from sklearn.svm import LinearSVC

from sklearn_noisyml import MultiLabelerOvASVC
from sklearn_noisyml.svm import _dispatch
from sklearn_noisyml.svm._steps import line_search

pytestmark = pytest.mark.filterwarnings("error")


def random_problem(seed, spread=0):
    """Two to four classes, repeated rows, and column scales over `2 * spread` orders of magnitude."""
    rng = np.random.default_rng(seed)
    n_rows, n_features, n_classes = rng.integers(12, 70), rng.integers(1, 30), rng.integers(2, 5)
    y = np.arange(n_rows) % n_classes
    X = rng.normal(size=(n_rows, n_features)) + rng.normal(size=(n_classes, n_features))[y]
    X[-4:] = X[:4]
    return X * 10 ** rng.uniform(-spread, spread, n_features), y, 10 ** rng.uniform(-3, 0)


def signs_of(y):
    classes = np.unique(y)
    return np.where(y[:, None] == classes[int(len(classes) == 2) :], 1.0, -1.0)


def liblinear(X, y, alpha, weight=None, **options):
    total = len(y) if weight is None else weight.sum()
    peer = LinearSVC(C=1 / (2 * alpha * total), tol=1e-12, max_iter=1000, dual=False, **options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return peer.fit(X, y, sample_weight=weight)


def assert_stationary(model, X, y, alpha):
    """The KKT conditions: w = Σ a·y·x / α with a = ξ / m."""
    signs = signs_of(y)
    slack = np.maximum(1 - signs * model.decision_function(X).reshape(signs.shape), 0)
    features = np.column_stack([X, np.ones(len(X))])
    gradient = alpha * np.column_stack([model.coef_, model.intercept_]) - (signs * slack).T @ features / len(
        X
    )
    assert_allclose(gradient / np.maximum(np.abs(features).max(axis=0), 1), 0, atol=1e-6)


@pytest.mark.parametrize("solver", ["quadprog", "newton"])
@pytest.mark.parametrize("seed", range(12))
def test_matches_linear_svc(solver, seed):
    X, y, alpha = random_problem(seed, spread=1)
    weight = np.random.default_rng(seed).uniform(0.2, 3, len(y)) if seed % 2 else None
    options = {"fit_intercept": bool(seed % 3)}
    model = MultiLabelerOvASVC(alpha, solver=solver, **options).fit(X, y, sample_weight=weight)
    peer = liblinear(X, y, alpha, weight, **options)
    assert model.solver_ == solver
    assert_allclose(model.coef_, peer.coef_, atol=1e-6)
    assert_allclose(model.intercept_, peer.intercept_, atol=1e-6)


@pytest.mark.parametrize("solver", ["auto", "newton"])
@pytest.mark.parametrize("spread", [2, 4, 6])
def test_kkt_conditions_hold_on_badly_scaled_features(solver, spread):
    for seed in range(20):
        X, y, alpha = random_problem(seed, spread)
        assert_stationary(MultiLabelerOvASVC(alpha, solver=solver).fit(X, y), X, y, alpha)


def test_kkt_conditions_hold_with_huge_collinear_columns_and_an_outlier():
    X, y = make_classification(600, 6, random_state=0)
    X[0] *= 1e5
    X = np.column_stack([X, 1e5 * X[:, 0], 1e5 * X[:, 0]])
    assert_stationary(MultiLabelerOvASVC(0.01).fit(X, y), X, y, 0.01)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "laplacian", "cosine"])
def test_newton_matches_quadprog(kernel, container):
    for seed in range(5):
        X, y, alpha = random_problem(seed)
        exact = MultiLabelerOvASVC(alpha, kernel=kernel, solver="quadprog").fit(X, y)
        model = MultiLabelerOvASVC(alpha, kernel=kernel, solver="newton").fit(container(X), y)
        for new in (X + 0.5, container(X + 0.5)):
            assert_allclose(model.decision_function(new), exact.decision_function(X + 0.5), atol=1e-6)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(("shape", "dense"), [((300, 3000), False), ((1500, 400), False), ((80, 1100), True)])
@pytest.mark.parametrize("alpha", [1e-2, 1e-4])
def test_wide_problems_match_linear_svc(shape, dense, alpha, fit_intercept):
    X = sparse.random(*shape, density=0.02, format="csr", random_state=0)
    y = np.random.default_rng(0).integers(3, size=shape[0])
    model = MultiLabelerOvASVC(alpha, solver="newton", fit_intercept=fit_intercept)
    peer = liblinear(X, y, alpha, fit_intercept=fit_intercept)
    assert_allclose(model.fit(X.toarray() if dense else X, y).coef_, peer.coef_, atol=2e-6)


def embeddings():
    X, y = make_classification(600, 220, n_informative=20, n_classes=3, flip_y=0.2, random_state=0)
    return X + 3, y


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_conjugate_gradients_alone_reach_the_optimum_on_many_features(monkeypatch, container):
    monkeypatch.setattr(_dispatch, "solve_primal", None)
    monkeypatch.setattr(_dispatch, "solve_dual", None)
    X, y = embeddings()
    X[np.random.default_rng(0).random(X.shape) < 0.5] = 0
    assert_stationary(MultiLabelerOvASVC(0.3).fit(container(X), y), X, y, 0.3)


@pytest.mark.parametrize("scale", [1e5, 1e9])
def test_an_outlier_that_stalls_conjugate_gradients_does_not_move_the_optimum(scale):
    X, y = embeddings()
    X[0] *= scale
    assert_stationary(MultiLabelerOvASVC(0.3).fit(X, y), X, y, 0.3)


def test_a_sparse_matrix_may_be_all_zero():
    model = MultiLabelerOvASVC(solver="newton").fit(sparse.csr_array((9, 300)), [0, 1, 1] * 3)
    assert not model.coef_.any() and model.intercept_ > 0


def test_empty_columns_get_no_weight():
    X, y, alpha = random_problem(0)
    empty = sparse.csr_array((len(y), 5000))
    model = MultiLabelerOvASVC(alpha, solver="newton").fit(sparse.hstack([empty, X], format="csr"), y)
    peer = liblinear(X, y, alpha)
    assert not model.coef_[:, :5000].any()
    assert_allclose(model.coef_[:, 5000:], peer.coef_, atol=1e-6)
    assert_allclose(model.intercept_, peer.intercept_, atol=1e-6)


@pytest.mark.parametrize("alpha", [1e-2, 1e-5])
def test_a_large_kernel_fit_matches_the_linear_fit_on_explicit_features(alpha):
    X, y = make_classification(1300, 5, n_informative=3, n_classes=3, random_state=0)
    products = np.einsum("ij,ik->ijk", X, X).reshape(len(X), -1)  # the features of (x·y)²
    model = MultiLabelerOvASVC(alpha, kernel="poly", degree=2, gamma=1.0).fit(X, y)
    expected = liblinear(products, y, alpha).decision_function(products)
    assert_allclose(model.decision_function(X), expected, atol=1e-4)


@pytest.mark.parametrize("n_rows", [60, 1200])
def test_the_rbf_dual_meets_its_kkt_conditions(n_rows):
    X, y = make_classification(n_rows, 5, n_informative=3, n_classes=3, random_state=0)
    model = MultiLabelerOvASVC(1e-3, kernel="rbf").fit(X, y)
    coef = np.zeros((n_rows, 3))
    coef[model.support_] = model.dual_coef_.T
    decision = (rbf_kernel(X, gamma=1 / (5 * X.var())) + 1) @ coef
    assert_allclose(model.decision_function(X), decision, atol=1e-9)
    assert_allclose(signs_of(y) * coef * 1e-3 * n_rows, np.maximum(1 - signs_of(y) * decision, 0), atol=1e-6)
    assert len(model.support_) < n_rows or n_rows == 60


@pytest.mark.parametrize(
    ("options", "container"),
    [
        ({"alpha": 3e-4}, np.asarray),
        ({"alpha": 1e-7}, np.asarray),
        ({"alpha": 3e-4, "gamma": 3.0}, np.asarray),
        ({"alpha": 3e-4, "fit_intercept": False, "n_jobs": 2}, sparse.csr_array),
        ({"alpha": 3e-4, "kernel": rbf_kernel}, np.asarray),
        ({"alpha": 1.0}, np.asarray),
    ],
    ids=[
        "mild",
        "stiff",
        "narrow kernel",
        "sparse in threads",
        "stored matrix",
        "every row a support vector",
    ],
)
def test_working_sets_reach_quadprogs_optimum(options, container):
    X, y = make_classification(
        450, 5, n_informative=4, n_redundant=0, n_classes=3, class_sep=2, random_state=0
    )
    weight = np.random.default_rng(0).uniform(0.2, 3, len(y))
    exact, model = (
        MultiLabelerOvASVC(**{"kernel": "rbf", **options}, solver=solver).fit(container(X), y, weight)
        for solver in ("quadprog", "newton")
    )
    assert_allclose(model.decision_function(X), exact.decision_function(X), atol=1e-5)


def test_the_iteration_limit_holds_for_all_working_sets_together():
    X, y = make_classification(600, 5, class_sep=2, random_state=0)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert MultiLabelerOvASVC(1e-4, kernel="rbf", max_iter=3).fit(X, y).n_iter_ == 3


def test_named_callable_and_precomputed_kernels_agree():
    X, y, alpha = random_problem(0)
    weight = np.arange(len(y)) % 3
    expected = (
        MultiLabelerOvASVC(alpha, kernel="rbf", gamma="auto").fit(X, y, weight).decision_function(X + 1)
    )
    assert_allclose(
        MultiLabelerOvASVC(alpha, kernel=rbf_kernel).fit(X, y, weight).decision_function(X + 1), expected
    )
    gram = pairwise_kernels(X, metric="rbf")
    model = MultiLabelerOvASVC(alpha, kernel="precomputed").fit(gram, y, weight)
    assert_allclose(model.decision_function(rbf_kernel(X + 1, X)), expected)
    assert_allclose(gram, rbf_kernel(X))


@pytest.mark.parametrize("seed", range(10))
def test_line_search_finds_the_minimum(seed):
    rng = np.random.default_rng(seed)
    gap, cost = rng.normal(size=30), rng.uniform(size=30)
    gain = gap + rng.normal(size=30)

    def objective(step):
        return (step**2 + cost @ np.maximum(gap - step * gain, 0) ** 2) / 2

    weights = cost * (gap > 0)
    step = line_search(gap, gain, cost, -weights @ (gap * gain), 1 + weights @ gain**2)
    assert step == pytest.approx(optimize.fminbound(objective, 0, 1, xtol=1e-9), abs=1e-6)


@pytest.mark.parametrize("fails", ["silently", "loudly"])
def test_a_wrong_answer_of_quadprog_is_caught(monkeypatch, fails):
    def broken(hessian, *_):
        if fails == "loudly":
            raise ValueError("matrix G is not positive definite")
        return np.ones(len(hessian)), 0, 0, [1, 0]

    monkeypatch.setattr(quadprog, "solve_qp", broken)
    X, y, alpha = random_problem(0)
    with pytest.warns(ConvergenceWarning, match="quadprog did not reach"):
        model = MultiLabelerOvASVC(alpha, solver="quadprog").fit(X, y)
    assert model.solver_ == "newton"
    assert_stationary(model, X, y, alpha)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_iteration_limit_warns(kernel):
    X, y, _ = random_problem(0)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        MultiLabelerOvASVC(1e-4, kernel=kernel, solver="newton", max_iter=1).fit(X, y)


def test_an_indefinite_kernel_warns_and_loses_its_negative_eigenvalues():
    X, y, alpha = random_problem(1)
    values, vectors = np.linalg.eigh(sigmoid_kernel(X, gamma=1.0, coef0=-1.0))
    root = vectors * np.sqrt(np.maximum(values, 0))
    with pytest.warns(ConvergenceWarning, match="indefinite"):
        model = MultiLabelerOvASVC(alpha, kernel="sigmoid", gamma=1.0, coef0=-1.0).fit(X, y)
    assert_allclose(model.decision_function(X), liblinear(root, y, alpha).decision_function(root), atol=1e-5)


def test_a_large_indefinite_kernel_is_refused():
    X, y = make_classification(3001, 5, random_state=0)
    with pytest.raises(ValueError, match="indefinite"):
        MultiLabelerOvASVC(0.01, kernel="sigmoid", gamma=1.0).fit(X, y)
