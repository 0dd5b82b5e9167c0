import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import average_precision_score, root_mean_squared_error
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_noisyml import DenoisedRegressorCV
from sklearn_noisyml.inspection import (
    RemainingErrorsDisplay,
    consensus_report,
    label_error_report,
    share_wrong,
)
from sklearn_noisyml.labeling import suggest_checks, suggest_votes

N = 300
_rng = np.random.default_rng(0)
X, SCATTER = _rng.normal(size=(N, 3)), _rng.normal(size=N)
SIGNAL = X[:, 0] + 0.5 * X[:, 1]
PRICES = np.exp(12 + 0.3 * SIGNAL + 0.05 * SCATTER).round(-2)
SWAPPED = np.concatenate([PRICES[:-60], np.roll(PRICES[-60:], 1)])
SLIPS = {
    3: (10, "10 times too large"),
    40: (0.001, "1,000 times too small"),
    41: (-1, "wrong sign"),
    99: (1e6, "1,000,000 times too large"),
}


def fit(y, estimator=None, X=X, **arguments):
    model = DenoisedRegressorCV(Ridge() if estimator is None else estimator, cv=3, random_state=0)
    return model.fit(X, y, **arguments)


def gold_at(rows, truth=PRICES):
    return np.where(np.isin(np.arange(N), rows), truth, np.nan)


@pytest.fixture(scope="module")
def slipped():
    y = pd.Series(PRICES.copy(), index=[f"house {i}" for i in range(N)])
    y.iloc[list(SLIPS)] *= [factor for factor, _ in SLIPS.values()]
    y.iloc[7] = np.nan
    return y, fit(y)


def test_slips_are_undone_exactly_and_named(slipped):
    y, model = slipped
    assert_array_equal(np.delete(model.labels_, 7), np.delete(PRICES, 7))
    assert_allclose(model.predict(X), Ridge().fit(np.delete(X, 7, 0), np.delete(PRICES, 7)).predict(X))
    report = label_error_report(model).set_index("item")
    assert report["slip"].head(4).to_dict() == {f"house {i}": name for i, (_, name) in SLIPS.items()}
    assert (report["slip"].iloc[4:] == "").all()
    assert_array_equal(report["given"], y[report.index])
    assert report["suggested"]["house 40"] == PRICES[40]


def test_a_missing_number_is_predicted_and_neither_judged_nor_counted(slipped):
    y, model = slipped
    assert np.isnan(model.label_error_proba_[7])
    assert abs(model.labels_[7] - PRICES[7]) < 3 * model.label_std_[7] < 0.3 * PRICES[7]
    assert "house 7" not in set(label_error_report(model)["item"])
    assert suggest_checks(model, N)["item"].iloc[-1] == "house 7"
    report = consensus_report(model)
    assert report.loc["house 7"].tolist() == [model.labels_[7], 0, 0, model.label_std_[7]]
    assert (report["probability"].drop("house 7") > 0.5).all()
    assert share_wrong(model).estimate == pytest.approx(4 / (N - 1), abs=0.005)
    assert model.score(X, y) == pytest.approx(model.score(np.delete(X, 7, 0), y.dropna()))


def test_swaps_are_found_and_their_replacements_are_checked_first():
    model, is_wrong = fit(SWAPPED), SWAPPED != PRICES
    assert average_precision_score(is_wrong, model.label_error_proba_) > 0.8
    assert_array_equal(model.labels_ != SWAPPED, model.label_error_proba_ > 0.5)
    error = root_mean_squared_error(PRICES, model.labels_)
    assert error < root_mean_squared_error(PRICES, SWAPPED) / 3
    assert 0.6 < np.sqrt(np.mean(model.label_std_**2)) / error < 1.6
    assert share_wrong(model).low < is_wrong.mean()
    todo = suggest_checks(model, 20, random_state=0)
    assert is_wrong[todo["item"]].mean() > 0.9
    assert_array_equal(todo["given"], SWAPPED[todo["item"]])
    remaining = RemainingErrorsDisplay.from_estimator(model, random_state=0).remaining
    assert remaining[0] == pytest.approx(np.sum(model.labels_ != PRICES), rel=0.25)
    assert remaining[-1] == pytest.approx(0, abs=1e-9)
    with pytest.raises(ValueError, match="use suggest_checks"):
        suggest_votes(model, 5)


CLEAN = {
    "constant": np.full(N, 3.5),
    "all zero": np.zeros(N),
    "skewed": np.exp(SIGNAL + SCATTER),
    "signed": SIGNAL + 0.3 * SCATTER,
    "negative": -PRICES,
    "counts": _rng.poisson(np.exp(SIGNAL / 2)),
    "two values": (SIGNAL + SCATTER > 0).astype(int),
    "zero-inflated": PRICES * (_rng.random(N) < 0.4),
    "mostly 40": np.where(_rng.random(N) < 0.6, 40, (40 + 8 * SIGNAL + 3 * SCATTER).round()),
    "two clusters": SIGNAL + 0.3 * SCATTER + 30 * (_rng.random(N) < 0.3),
    "heteroscedastic": 20 + SIGNAL + 0.2 * np.exp(X[:, 2] / 2) * SCATTER,
    "unrelated to X": np.exp(SCATTER),
    "far from zero": 1.7e9 + SIGNAL + 0.3 * SCATTER,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CLEAN)
def test_right_numbers_of_any_shape_are_kept(name):
    y = CLEAN[name]
    model = fit(y)
    assert_array_equal(model.labels_, y)
    assert_allclose(model.predict(X), Ridge().fit(X, y).predict(X))
    assert model.label_error_proba_.mean() < 0.03
    assert np.isfinite(model.label_std_).all()


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_changes_nothing(unit):
    assert_allclose(fit(SWAPPED * unit).label_error_proba_, fit(SWAPPED).label_error_proba_, atol=0.01)


@pytest.mark.parametrize(("placeholder", "n"), [(999_999_999_999, 9), (9_999_999, 90), (-999, 30), (1, 5)])
def test_a_placeholder_is_replaced_by_the_prediction(placeholder, n):
    model = fit(np.where(np.arange(N) < n, placeholder, PRICES))
    assert_allclose(model.labels_[:n], PRICES[:n], rtol=0.2)
    assert_array_equal(model.labels_[n:], PRICES[n:])
    assert (label_error_report(model)["slip"].head(n) == "").all()


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_of_two_units_the_commoner_is_right(factor):
    assert_array_equal(fit(PRICES * np.where(np.arange(N) < 90, factor, 1)).labels_, PRICES)


def test_a_fraction_among_counts_is_a_slip():
    counts = np.random.default_rng(0).poisson(np.exp(1 + SIGNAL / 3))
    y = counts / np.where((np.arange(N) < 30) & (counts < 10), 10, 1)
    assert_array_equal(fit(y).labels_, counts)


def test_slips_are_found_among_numbers_of_all_sizes():
    truth = np.exp(5 + 2 * SIGNAL + 0.1 * SCATTER).round(3)
    y = truth * np.where(np.arange(N) < 15, 10, 1)
    on_logs = TransformedTargetRegressor(Ridge(), func=np.arcsinh, inverse_func=np.sinh)
    assert_allclose(fit(y, on_logs).labels_, truth, rtol=1e-12)
    is_inner = np.abs(SIGNAL) < 2  # a straight line cannot follow the numbers to their ends
    assert_allclose(fit(y).labels_[is_inner], truth[is_inner], rtol=1e-12)


def test_a_rare_kind_of_item_that_the_regressor_misses_is_no_error():
    is_palace = np.arange(N) % 25 == 0
    y, blind = PRICES * np.where(is_palace, 10, 1), DummyRegressor()
    assert_array_equal(fit(y, blind).labels_, PRICES)
    assert_array_equal(fit(y, blind, np.column_stack([X, is_palace])).labels_, y)


def test_gold_is_kept_and_any_difference_counts_as_wrong():
    rows, y = np.arange(0, N, 3), SWAPPED + (np.arange(N) == 0)
    model = fit(y, gold=gold_at(rows))
    assert_array_equal(model.labels_[rows], PRICES[rows])
    assert_array_equal(model.label_error_proba_[rows], (y != PRICES)[rows])
    assert not model.label_std_[rows].any()
    assert not np.isin(label_error_report(model)["item"], rows).any()
    assert not np.isin(suggest_checks(model, N)["item"], rows).any()
    n_wrong = int(np.sum((y != PRICES)[rows]))
    expected = (n_wrong / 100, *binomtest(n_wrong, 100).proportion_ci(method="wilson"))
    assert share_wrong(model) == pytest.approx(expected)

    later = fit(y)  # checks that arrive after the fit
    is_checked = np.isin(np.arange(N), rows)
    later._result = replace(
        later._result,
        gold=np.where(is_checked, 0, -1)[:, None],
        estimate=np.where(is_checked, PRICES, later.labels_),
    )
    assert share_wrong(later, sample=is_checked) == pytest.approx(expected)


def test_gold_that_differs_only_by_single_precision_confirms_the_number():
    truth = (PRICES / 7).round(1)
    model = fit(truth.astype(np.float32), gold=gold_at(range(50), truth).tolist())
    assert not model.label_error_proba_[:50].any()


@pytest.mark.filterwarnings("error")
def test_gold_corrects_an_error_that_all_rows_share():
    y = 1.3 * PRICES + 20_000 * X[:, 2]
    model = fit(y, gold=gold_at(range(100)))
    assert root_mean_squared_error(PRICES[100:], model.labels_[100:]) < root_mean_squared_error(PRICES, y) / 8
    assert_array_equal(fit(y, gold=gold_at([0])).labels_[1:], y[1:])  # one check proves nothing


def test_gold_that_holds_only_corrections_does_not_condemn_the_other_numbers():
    with pytest.warns(UserWarning, match="only corrections"):
        model = fit(SWAPPED, gold=gold_at(range(N - 60, N - 20)))
    assert np.mean(model.labels_[:-60] != PRICES[:-60]) < 0.01


def test_a_pipeline_takes_raw_frames_and_text():
    size, town = (
        np.array(["small", "roomy", "vast"])[np.arange(N) % 3],
        np.where(X[:, 0] > 0, "Ames", "Boone"),
    )
    frame = pd.DataFrame({"text": [f"a {word} house" for word in size], "town": town})
    truth = (100 + 50 * (np.arange(N) % 3) + 10 * (X[:, 0] > 0) + 3 * SCATTER).round()
    y = truth * np.where(np.arange(N) == 5, 100, 1)
    columns = make_column_transformer((TfidfVectorizer(), "text"), (OneHotEncoder(), ["town"]))
    for data, step in ((frame, columns), (frame["text"].tolist(), TfidfVectorizer())):
        model = fit(y, make_pipeline(step, Ridge()), data)
        assert_array_equal(model.labels_, truth)
        assert pickle.loads(pickle.dumps(model)).score(data, truth) > 0.95


@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsRegressor(),
        PoissonRegressor(solver="newton-cholesky"),
        GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=2),
        TransformedTargetRegressor(
            make_pipeline(StandardScaler(), Ridge()), func=np.log, inverse_func=np.exp
        ),
        FrozenEstimator(Ridge().fit(X, PRICES)),
        KernelRidge(kernel="precomputed"),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_regressor_with_weights_and_gold(estimator):
    data = X @ X.T + 1 if isinstance(estimator, KernelRidge) else X
    y, weight = PRICES / np.where(np.arange(N) == 20, 1000, 1), np.arange(N) % 3
    model = fit(y, estimator, data, sample_weight=weight, gold=gold_at(range(15)))
    assert_array_equal(model.labels_, PRICES)
    assert model.score(data, PRICES) > 0.8


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_last_step_of_a_pipeline(routing):
    weight = np.linspace(0.5, 1.5, N)
    with config_context(enable_metadata_routing=routing):
        model = fit(PRICES, make_pipeline(StandardScaler(), Ridge()), sample_weight=weight)
    expected = Ridge().fit(StandardScaler().fit_transform(X), PRICES, sample_weight=weight)
    assert_allclose(model.estimator_[-1].coef_, expected.coef_)


def test_groups_keep_copies_of_a_wrong_number_from_vouching_for_each_other():
    copies = np.repeat(np.arange(100), 6)
    y = (PRICES[:100] * np.where(np.arange(100) == 0, 10, 1))[copies]
    nearest = KNeighborsRegressor(1)
    nearly_equal = X[copies] + 1e-6 * np.arange(600)[:, None]
    assert (fit(y, nearest, X[copies]).label_error_proba_[:6] > 0.5).all()
    assert (fit(y, nearest, nearly_equal).label_error_proba_[:6] < 0.5).all()
    assert (fit(y, nearest, nearly_equal, groups=copies).label_error_proba_[:6] > 0.5).all()


def test_gold_alone_trains_the_model_but_has_no_share_of_wrong_numbers():
    model = fit(np.full(N, np.nan), gold=gold_at(range(100)))
    assert_allclose(model.predict(X), Ridge().fit(X[:100], PRICES[:100]).predict(X))
    with pytest.raises(ValueError, match="only gold"):
        share_wrong(model)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [*PRICES[:-1], np.inf]}, "y holds infinity at row 299"),
        ({"y": [1, "n/a", *PRICES[2:]]}, "y holds the text 'n/a' at row 1"),
        ({"y": pd.Series(["1", "2", "12 kg", *PRICES[3:].astype(str)])}, "the text '12 kg' at row 2"),
        ({"y": np.column_stack([PRICES, PRICES])}, "For several targets"),
        ({"y": np.full(N, np.nan)}, "no number to learn from"),
        ({"y": pd.Series(pd.to_timedelta(PRICES, unit="s"))}, "dates or durations"),
        ({"y": PRICES, "gold": ["ok", *[None] * (N - 1)]}, "gold holds the text 'ok' at row 0"),
        ({"y": PRICES, "gold": PRICES[:5]}, "gold must have one entry for each"),
        ({"y": PRICES, "estimator": LogisticRegression()}, "must be a regressor"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(**arguments)


def test_every_spelling_of_a_missing_number_is_the_same():
    is_missing = np.arange(N) % 10 == 0
    y = np.where(is_missing, np.nan, PRICES)
    expected = fit(y).labels_
    for other in (
        pd.Series(y).astype("Int64"),
        np.where(is_missing, None, y),
        np.ma.array(PRICES, mask=is_missing),
    ):
        assert_array_equal(fit(other).labels_, expected)
