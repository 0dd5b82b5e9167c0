import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from sklearn_noisyml import (
    Consensus,
    CrowdClassifier,
    DawidSkene,
    DenoisedClassifierCV,
    MajorityVote,
    MultiLabelerOvASVC,
    NoisyLabelTransformer,
    Votes,
)
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import RemainingErrorsDisplay, consensus_report, label_error_report
from sklearn_noisyml.labeling import suggest_checks, suggest_votes

X, CODES = make_blobs(600, centers=2.5 * np.eye(3), random_state=0)
TRUTH = pd.Series(np.array(["a", "b", "c"])[CODES], index=[f"s{i}" for i in range(600)])
NOISY = NoisyLabelTransformer(0.25, random_state=0).fit_transform(TRUTH)
VOTES = make_votes(TRUTH, error_rates=[0.2, 0.3, 0.4], random_state=0)
GOLD = TRUTH.where(np.arange(600) < 50)
TAGS = pd.DataFrame({"p": X[:, 0] > 1, "q": X[:, 1] > 1}, index=TRUTH.index).astype(int)


def denoised():
    return DenoisedClassifierCV(LogisticRegression(), cv=2, random_state=0)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (denoised(), (X, NOISY)),
        (Consensus(), (VOTES,)),
        (MajorityVote(), (VOTES,)),
        (DawidSkene(), (VOTES,)),
        (MultiLabelerOvASVC(0.01), (X, VOTES)),
        (CrowdClassifier(LogisticRegression(), cv=2), (X, VOTES)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_checks_go_where_the_labels_are_still_wrong(model, data):
    model.fit(*data, gold=GOLD)
    report, todo = consensus_report(model), suggest_checks(model, 60, random_state=0)
    is_wrong = report["label"] != TRUTH
    assert list(todo) == ["item", "given", "suggested", "probability"]
    assert is_wrong[todo["item"]].mean() > 1.8 * is_wrong.mean()
    assert (todo["given"] == pd.Series(np.asarray(data[-1]), TRUTH.index)[todo["item"]].to_numpy()).all()
    assert (todo["suggested"] != todo["given"]).all()
    assert sorted(suggest_checks(model, 10_000)["item"]) == sorted(TRUTH.index[50:])
    assert todo.equals(suggest_checks(model, 60, random_state=0))
    assert (report["probability"][:50] == 1).all()
    errors = label_error_report(model)
    assert (errors["suggested"] != errors["given"]).all()
    assert not errors["item"].isin(TRUTH.index[:50]).any()


@pytest.mark.parametrize("crowd", [False, True])
def test_tags_are_checked_by_item(crowd):
    votes = make_votes(TAGS, error_rates=[0.1, 0.2, 0.2], random_state=0)
    given = pd.DataFrame(np.asarray(votes), TAGS.index, TAGS.columns)
    model = Consensus().fit(votes) if crowd else denoised().fit(X, given)
    todo, proba = suggest_checks(model, 600).set_index("item").loc[TAGS.index], model.label_proba_
    assert todo["given"].tolist() == [frozenset(TAGS.columns[row == 1]) for row in given.to_numpy()]
    assert (todo["suggested"] != todo["given"]).all()
    assert_allclose(todo["probability"], 1 - np.where(given, proba, 1 - proba).prod(axis=1))
    assert consensus_report(model)["label"].tolist() == [frozenset(TAGS.columns[row]) for row in proba > 0.5]


def test_items_without_votes_are_candidates_with_no_given_label():
    model = CrowdClassifier(LogisticRegression(), cv=2).fit(X, Votes(TRUTH.where(np.arange(600) >= 100)))
    todo = suggest_checks(model, 30, random_state=0)
    assert todo["given"].isna().mean() > 0.5
    assert (todo["given"].isna() == todo["probability"].isna()).all()
    assert consensus_report(model)["n_votes"].tolist() == [0] * 100 + [1] * 500


def test_ratings():
    votes = Votes([[1.0, 1.5, 1.0], [4.0, None, None], [2.0, 2.5, 3.0]] * 20, scale="interval")
    model = Consensus().fit(votes)
    assert_allclose(consensus_report(model)[["label", "std"]].T, [model.labels_, model.label_std_])
    assert suggest_checks(model, 60, random_state=0).set_index("item")["given"].sort_index()[:2].tolist() == [
        3.5 / 3,
        4,
    ]
    with pytest.raises(ValueError, match="not right or wrong"):
        RemainingErrorsDisplay.from_estimator(model)


def test_a_model_without_a_belief_is_named():
    with pytest.raises(ValueError, match="Wrap it in DenoisedClassifierCV"):
        suggest_checks(LogisticRegression().fit(X, TRUTH), 5)


@pytest.mark.parametrize("kind", ["checks", "votes"])
def test_the_curve_of_remaining_errors_starts_at_their_expected_number(kind):
    model = Consensus().fit(VOTES)
    display = RemainingErrorsDisplay.from_estimator(model, kind=kind, random_state=0)
    curve = display.line_.get_ydata()
    plt.close(display.figure_)
    assert curve[0] == pytest.approx(np.sum(1 - model.label_proba_.max(axis=1)))
    assert (np.diff(curve) <= 0).all()
    assert curve[0] - curve[100] > 2 * (curve[-101] - curve[-1])
    assert (curve[-1] < 1e-6) == (kind == "checks")


def test_the_report_of_an_ordinal_majority_gives_the_median():
    report = consensus_report(MajorityVote().fit(Votes([[1, 1, 3, 4, 5]], scale="ordinal")))
    assert report.iloc[0].tolist() == [3, 0.2, 5]


@pytest.mark.parametrize("suggest", [suggest_checks, suggest_votes])
def test_items_without_labels_are_open_and_those_without_weight_are_not(suggest):
    tags = TAGS.astype(float)
    tags.iloc[:10] = np.nan
    model = denoised().fit(X, tags, sample_weight=np.arange(600) < 500)
    assert set(suggest(model, 600)["item"]) == set(TAGS.index[:500])
