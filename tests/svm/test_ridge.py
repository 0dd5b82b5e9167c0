import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

from sklearn_noisyml import MultiLabelerOvASVC
from sklearn_noisyml.svm import _ridge
from sklearn_noisyml.svm._kernels import KernelOnRows

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
Y = np.arange(2300) % 3
X = RNG.normal(size=(2300, 100)) + 0.25 * RNG.normal(size=(3, 100))[Y]
X, X_NEW, Y, Y_NEW = X[:300], X[300:], Y[:300], Y[300:]
NOISY = np.where(RNG.random(300) < 0.3, RNG.integers(3, size=300), Y)


@pytest.mark.parametrize(
    ("kernel", "n_features"), [("linear", 4), ("linear", 30), ("precomputed", 30), (linear_kernel, 30)]
)
def test_held_out_decisions_are_those_of_refitted_ridge_regressions(kernel, n_features):
    rows = [*range(15), 0, 1]  # two copies, which are left out with their originals
    features, labels, weight = X[rows, :n_features], Y[rows], np.arange(17.0) % 4
    gram = linear_kernel(features[:15])[np.ix_(rows, rows)]  # some processors would round the copies apart
    on_rows = KernelOnRows(gram if kernel == "precomputed" else features, kernel, True)
    tuned = _ridge.TunedRidge(on_rows, labels, weight, np.ones(3), fit_intercept=True)
    ridge, padded = Ridge(tuned.alpha * weight.sum(), fit_intercept=False), np.c_[features, np.ones(17)]
    for row, found in enumerate(tuned.held_out_decisions()):
        ridge.fit(padded, 2 * np.eye(3)[labels] - 1, weight * np.not_equal(rows, rows[row]))
        assert_allclose(found, ridge.predict(padded[[row]])[0], atol=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_choice_is_near_the_best_on_new_items(kernel):
    model = MultiLabelerOvASVC(kernel=kernel, solver="newton").fit(X, NOISY)
    fixed = [
        MultiLabelerOvASVC(a, kernel=kernel, solver="newton").fit(X, NOISY) for a in np.logspace(-4, 2, 7)
    ]
    scores = [other.score(X_NEW, Y_NEW) for other in fixed]
    assert model.score(X_NEW, Y_NEW) > max(scores) - 0.03 > min(scores) + 0.05
    assert_allclose(fixed[0].set_params(alpha=model.alpha_).fit(X, NOISY).intercept_, model.intercept_)


def test_the_choice_ignores_units_storage_order_and_duplicates():
    def chosen(*data, **options):
        return MultiLabelerOvASVC(solver="newton", **options).fit(*data).alpha_

    alpha = chosen(X, NOISY, fit_intercept=False)
    assert chosen(100 * X, NOISY, fit_intercept=False) == pytest.approx(1e4 * alpha)
    assert chosen(sparse.csr_array(X[::-1]), NOISY[::-1], fit_intercept=False) == alpha
    assert chosen(np.tile(X, (3, 1)), np.tile(NOISY, 3), fit_intercept=False) == alpha
    for weight in (1e-3, 50):
        assert chosen(X, NOISY, np.full(300, weight), fit_intercept=False) == alpha
    precomputed = chosen(rbf_kernel(X), NOISY, kernel="precomputed")
    assert chosen(X, NOISY, kernel="rbf", gamma="auto") == precomputed


def test_a_sample_of_large_data_chooses_for_the_whole(monkeypatch):
    whole = MultiLabelerOvASVC().fit(X_NEW, Y_NEW).alpha_
    monkeypatch.setattr(_ridge, "_MAX_NARROW_ROWS", 500)
    assert 0.1 <= MultiLabelerOvASVC().fit(X_NEW, Y_NEW).alpha_ / whole <= 10


def test_a_rare_class_is_kept():
    X, y = make_classification(
        3000, 10, weights=[0.99], class_sep=3, flip_y=0, n_clusters_per_class=1, random_state=0
    )
    assert MultiLabelerOvASVC().fit(X, y).predict(X[y == 1]).mean() > 0.9


@pytest.mark.parametrize("noise", [0, 0.2])
def test_one_categorical_feature_is_learnt(noise):
    rng = np.random.default_rng(0)
    category = rng.choice(6, 600, p=[0.3, 0.25, 0.2, 0.1, 0.1, 0.05])
    y = (category >= 4) ^ (rng.random(600) < noise)
    assert MultiLabelerOvASVC().fit(np.eye(6)[category], y).predict(np.eye(6)).tolist() == [0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_features_that_say_nothing_still_fit(fit_intercept):
    model = MultiLabelerOvASVC(fit_intercept=fit_intercept).fit(np.zeros((9, 2)), [0, 0, 1] * 3)
    assert model.alpha_ > 0 and not model.predict(np.zeros((1, 2))).any()
