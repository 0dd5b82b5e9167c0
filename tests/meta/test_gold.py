"""Checked labels, and ready-made probabilities."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.datasets import make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from sklearn_noisyml import DenoisedClassifierCV, LabelDenoiser, NoisyLabelTransformer
from sklearn_noisyml.inspection import label_error_report

X, BLOB = make_blobs(1200, centers=[(0, 4), (4, 0), (-4, 0), (0, -4)], random_state=0)
TRUTH = np.array(["a", "b", "c", "c"], dtype=object)[BLOB]
RULE = np.array(["a", "b", "c", "b"], dtype=object)[BLOB]  # wrong on a whole blob, which nothing reveals
FLIPPED = NoisyLabelTransformer(0.2, random_state=1).fit_transform(TRUTH)
PROBA = cross_val_predict(LogisticRegression(), X, FLIPPED, method="predict_proba")
FIRST = np.arange(1200) < 100


def denoised(estimator=GaussianNB(), **settings):  # noqa: B008
    return DenoisedClassifierCV(estimator, cv=2, random_state=0, **settings)


@pytest.mark.parametrize("estimator", [None, LogisticRegression()], ids=str)
def test_gold_reveals_an_error_that_the_features_predict(estimator):
    assert denoised(estimator).fit(X, RULE).label_error_proba_.mean() < 0.03
    model = denoised(estimator).fit(X, RULE, gold=np.where(FIRST, TRUTH, None))
    assert model.label_error_proba_.mean() == pytest.approx(0.25, abs=0.03)
    assert np.mean(model.labels_ == TRUTH) > 0.97
    assert model.score(X, TRUTH) > 0.95
    assert model.transition_matrix_[2, 1] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("refit", [True, False])
def test_gold_reveals_it_in_tags(refit):
    truth = pd.DataFrame({"low": X[:, 1] < 2, "left": X[:, 0] < -2}).astype(int)
    given = truth.assign(low=truth["low"] * (BLOB != 3))
    gold = truth.where(pd.Series(FIRST), axis=0)
    gold.iloc[:5, 1] = np.nan
    model = denoised(refit=refit).fit(X, given, gold=gold)
    assert np.mean(model.labels_ == truth.to_numpy()) > 0.98
    assert_allclose(model.false_negative_rate_, [1 / 3, 0], atol=0.05)
    assert len(label_error_report(model)) == gold.isna().to_numpy().sum()


def test_gold_is_never_overruled_nor_reported():
    gold = np.where(FIRST, TRUTH, None)
    gold[0] = next(label for label in "abc" if label not in (TRUTH[0], FLIPPED[0]))
    for model in (denoised().fit(X, FLIPPED, gold=gold), LabelDenoiser().fit(FLIPPED, PROBA, gold=gold)):
        assert_array_equal(model.labels_[FIRST], gold[FIRST])
        assert_array_equal(model.label_error_proba_[FIRST], gold[FIRST] != FLIPPED[FIRST])
        report = label_error_report(model)
        assert sorted(report["item"]) == list(range(100, 1200))
        assert "note" not in report.attrs
    assert "200 random" in label_error_report(LabelDenoiser().fit(FLIPPED, PROBA)).attrs["note"]


@pytest.mark.parametrize("picks", ["top", "bottom", "three", "one class", "all"])
@pytest.mark.filterwarnings("ignore:The gold")
def test_no_choice_of_gold_does_harm(picks):
    before = LabelDenoiser().fit(FLIPPED, PROBA)
    order = label_error_report(before)["item"].to_numpy()
    rows = {
        "top": order[:150],
        "bottom": order[-150:],
        "three": [0, 1, 2],
        "one class": TRUTH == "a",
        "all": order,
    }
    gold = np.full(1200, None)
    gold[rows[picks]] = TRUTH[rows[picks]]
    after = LabelDenoiser().fit(FLIPPED, PROBA, gold=gold)
    assert np.mean(after.labels_ == TRUTH) > np.mean(before.labels_ == TRUTH) - 0.005
    assert after.label_error_proba_.mean() == pytest.approx(np.mean(FLIPPED != TRUTH), abs=0.03)


def test_gold_of_corrections_alone_teaches_nothing_and_says_so():
    picked = (FIRST & (RULE != TRUTH)) | (np.arange(1200) == np.argmax(RULE == "a"))
    with pytest.warns(UserWarning, match="only corrections"):
        model = denoised().fit(X, RULE, gold=np.where(picked, TRUTH, None))
    assert np.mean(model.labels_[~FIRST] == RULE[~FIRST]) > 0.97


def test_gold_may_name_a_new_class():
    gold = np.where(FIRST, np.where(BLOB == 3, "d", TRUTH), "")
    for model in (denoised().fit(X, RULE, gold=gold), LabelDenoiser().fit(FLIPPED, PROBA, gold=gold)):
        assert model.classes_.tolist() == ["a", "b", "c", "d"]
        assert np.mean(model.labels_[BLOB == 3] == "d") > (0.5 if hasattr(model, "predict") else 0.05)


def test_gold_in_another_letter_case_names_the_same_class():
    model = LabelDenoiser().fit(FLIPPED, PROBA, gold=["A ", "b", "C"] + [None] * 1197)
    assert model.classes_.tolist() == model.labels_[:3].tolist() == ["a", "b", "c"]


def test_known_rates_stay_known_with_gold():
    model = LabelDenoiser({"noise_rate": 0.3}).fit(FLIPPED, PROBA, gold=np.where(FIRST, TRUTH, None))
    assert_allclose(np.diag(model.transition_matrix_), 0.7)


def test_searches_cut_the_gold_and_reports_look_through_them():
    y, gold = pd.Series(RULE == "b", index=np.arange(1200) + 7000), np.where(FIRST, TRUTH == "b", np.nan)
    search = GridSearchCV(denoised(), {"noise": ["auto"]}, cv=2).fit(X, y, gold=gold)
    assert label_error_report(search)["item"].min() == 7100
    assert label_error_report(FrozenEstimator(search))["item"].min() == 7100
    assert label_error_report(TunedThresholdClassifierCV(denoised(), cv=2).fit(X, y))["item"].min() == 7000


def test_ready_made_probabilities_give_the_wrappers_estimate():
    trained = GaussianNB().fit(X[:300], FLIPPED[:300])
    wrapper = DenoisedClassifierCV(FrozenEstimator(trained)).fit(X[300:], FLIPPED[300:])
    frame = pd.DataFrame(trained.predict_proba(X[300:]), columns=trained.classes_)
    assert_allclose(
        LabelDenoiser().fit(FLIPPED[300:], frame[["c", "a", "b"]]).label_proba_,
        wrapper.label_proba_,
        atol=1e-4,
    )


@pytest.mark.parametrize("shape", [(4000, 1), (4000, 3)])
def test_probabilities_of_tags_and_of_two_classes(shape):
    logits = 5 * np.random.default_rng(0).normal(size=shape)
    clean = (np.random.default_rng(1).random(shape) < expit(logits)).astype(int).squeeze()
    noisy = NoisyLabelTransformer(0, false_negative_rate=0.3, random_state=2).fit_transform(clean)
    model = LabelDenoiser("missing").fit(noisy, expit(logits / 3).squeeze())
    assert_allclose(model.false_negative_rate_, 0.3, atol=0.04)
    assert np.mean(model.labels_ == clean) > np.mean(noisy == clean) + 0.07


def test_a_sample_of_many_rows_gives_the_noise_of_all():
    rng = np.random.default_rng(0)
    truth = rng.integers(200, size=3000)
    proba = softmax(rng.normal(size=(3000, 200)) + 5 * np.eye(200)[truth], axis=1)
    noisy = np.where(rng.random(3000) < 0.2, rng.permutation(truth), truth)
    model = LabelDenoiser().fit(noisy, proba)
    assert model.label_error_proba_.mean() == pytest.approx(np.mean(noisy != truth), abs=0.02)
    assert np.mean(model.labels_ == truth) > 0.96


@pytest.mark.parametrize(
    ("proba", "message"),
    [
        (PROBA[1:], r"shape \(1200, 3\)"),
        (PROBA[:, :2], r"shape \(1200, 3\)"),
        (np.where(FIRST[::-1, None], np.nan, PROBA), "NaN at row 1100"),
        (np.log(PROBA), r"outside \[0, 1\].*softmax"),
        (PROBA / 2, "sum to 1"),
        (pd.DataFrame(PROBA, columns=["a", "b", "x"]), "do not match the classes"),
        (pd.DataFrame(PROBA).assign(id="x"), "table of numbers"),
    ],
)
def test_bad_probabilities_are_named(proba, message):
    with pytest.raises(ValueError, match=message):
        LabelDenoiser().fit(FLIPPED, proba)


def test_columns_in_another_order_are_named():
    with pytest.raises(ValueError, match="In the order 'c', 'a', 'b' they would agree"):
        LabelDenoiser().fit(FLIPPED, PROBA[:, [2, 0, 1]])


def test_a_frame_may_name_a_class_that_nobody_gave():
    kept = (FLIPPED != "a") & (PROBA.argmax(axis=1) != 0)
    model = LabelDenoiser().fit(FLIPPED[kept], pd.DataFrame(PROBA[kept], columns=list("abc")))
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert np.mean(model.labels_ == model.classes_[PROBA[kept].argmax(axis=1)]) > 0.9


def test_doubtful_probabilities_get_a_warning():
    with pytest.warns(UserWarning, match="training rows"):
        LabelDenoiser().fit(FLIPPED, 0.6 * np.equal.outer(FLIPPED, ["a", "b", "c"]) + 0.4 * PROBA)


def test_weak_scores_on_few_rows_do_not_overturn_most_labels():
    rng, changed = np.random.default_rng(0), []
    for _ in range(20):
        truth = rng.integers(5, size=200)
        proba = softmax(0.5 * np.eye(5)[truth] + rng.normal(size=(200, 5)), axis=1)
        with warnings.catch_warnings(action="ignore"):
            changed.append(np.mean(LabelDenoiser().fit(truth, proba).labels_ != truth))
    assert max(changed) < 0.15


@pytest.mark.filterwarnings("error")
def test_gold_teaches_even_if_no_checked_row_has_one_of_many_classes():
    rng = np.random.default_rng(0)
    truth = np.arange(1200) % 6
    given = np.where(truth == 0, 1, truth)  # a confusion that the scores share
    given[truth == 2] = np.where(rng.random(200) < 0.3, 5, 2)
    proba = softmax(3 * np.eye(6)[given] + rng.normal(size=(1200, 6)), axis=1)
    proba[truth == 0] = softmax(3 * np.eye(6)[1] + 2 * np.eye(6)[0] + rng.normal(size=(200, 6)) / 4, axis=1)
    given[0] = 0
    is_checked = (truth != 5) & (np.arange(1200) < 300)
    model = LabelDenoiser().fit(given, proba, gold=np.where(is_checked, truth, np.nan))
    assert np.mean(model.labels_[truth == 0] == 0) > 0.8


def test_gold_that_leaves_one_class_is_named_as_the_cause():
    gold = np.where(FLIPPED == "b", None, "b")
    with pytest.raises(ValueError, match=r"one class, \['b'\].* gold"):
        LabelDenoiser().fit(FLIPPED, PROBA, gold=gold)
    with pytest.raises(ValueError, match=r"one class, \['b'\].* gold"):
        denoised().fit(X, FLIPPED, gold=gold)
