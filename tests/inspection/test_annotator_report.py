import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import is_classifier
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_noisyml import Consensus, CrowdClassifier, DawidSkene, MajorityVote, MultiLabelerOvASVC, Votes
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import annotator_report, label_error_report

X, Y = make_blobs(300, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
RATES = pd.Series({"b": 0.3, "a": 0.05, "d": 0.5, "c": 0.17})
VOTES = make_votes(Y, error_rates=RATES, random_state=0)
COLUMNS = ["n_votes", "accuracy", "accuracy_low", "accuracy_high"]


@pytest.fixture(
    scope="module", params=[Consensus, MajorityVote, DawidSkene, MultiLabelerOvASVC, CrowdClassifier]
)
def fitted(request):
    model = request.param()
    return model.fit(X, VOTES) if is_classifier(model) else model.fit(VOTES)


def test_lists_the_worst_first_with_accuracies_near_the_true_ones(fitted):
    report, frame = annotator_report(fitted), VOTES.to_frame()
    actual = (frame["label"] == Y[frame["item"]]).groupby(frame["annotator"]).mean()
    assert report.index.tolist() == ["d", "b", "c", "a"]
    assert report.columns.tolist() == COLUMNS + ["penalty"] * isinstance(fitted, MultiLabelerOvASVC)
    assert_allclose(report["accuracy"], actual[report.index], atol=0.04)
    assert (report["n_votes"] == 300).all()


def test_the_likeliest_wrong_votes_are_wrong(fitted):
    report = label_error_report(fitted)
    assert report.columns.tolist() == ["item", "annotator", "label", "given", "suggested", "probability"]
    assert len(report) == 1200 and report["probability"].is_monotonic_decreasing
    top = report.head(100)
    assert np.mean(top["given"] != Y[top["item"]]) > 0.95
    assert np.mean(top["suggested"] == Y[top["item"]]) > 0.9


def test_multi_label_votes_are_judged_tag_by_tag():
    tags = pd.DataFrame(np.random.default_rng(0).integers(2, size=(200, 3)), columns=["z", "x", "y"])
    model = DawidSkene().fit(make_votes(tags, error_rates=[0.05, 0.1, 0.2, 0.4], random_state=0))
    assert_allclose(annotator_report(model)["accuracy"], [0.6, 0.8, 0.9, 0.95], atol=0.04)
    report = label_error_report(model)
    assert len(report) == 200 * 4 * 3
    assert all(
        tags.at[row.item, row.label] == row.suggested != row.given for row in report.head(50).itertuples()
    )


def test_with_gold_everywhere_it_is_the_jeffreys_interval():
    model = DawidSkene().fit([[0, 0]] * 8 + [[0, 1]] * 2, gold=[0] * 10)
    assert_allclose(annotator_report(model).loc[1], [10, 0.8, *stats.beta(8.5, 2.5).interval(0.95)])


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("n_items", "n_annotators", "n_runs"), [(100, 100, 10), (1000, 10, 40)], ids=["5", "500"]
)
def test_intervals_cover_the_true_accuracy(n_classes, n_items, n_annotators, n_runs):
    covered = []
    for seed in range(n_runs):
        rng = np.random.default_rng(seed)
        rates, y = rng.uniform(0.02, 0.48, n_annotators), rng.integers(n_classes, size=n_items)
        votes = make_votes(y, error_rates=rates, votes_per_item=5, random_state=seed)
        report = annotator_report(Consensus().fit(votes)).sort_index().assign(true=1 - rates).dropna()
        covered.extend(report["true"].between(report["accuracy_low"], report["accuracy_high"]))
    assert 0.90 <= np.mean(covered) <= 0.98


def test_two_annotators_alone_cannot_be_told_apart():
    votes = make_votes(np.arange(2000) % 2, error_rates=[0.05, 0.3], random_state=0)
    report = annotator_report(DawidSkene().fit(votes)).sort_index()
    assert (report["accuracy_high"] - report["accuracy_low"] > 0.15).all()


def test_lone_votes_are_no_evidence_unless_features_check_them():
    lone = make_votes(Y, error_rates=[0.1, 0.4], votes_per_item=1, random_state=0)
    with pytest.warns(UserWarning, match="CrowdClassifier"):
        assert annotator_report(DawidSkene().fit(lone))["accuracy"].isna().all()
    assert label_error_report(DawidSkene().fit(lone))["probability"].isna().all()
    assert_allclose(annotator_report(CrowdClassifier().fit(X, lone))["accuracy"], [0.6, 0.9], atol=0.08)


def test_annotators_without_evidence_come_last():
    report = annotator_report(
        DawidSkene().fit([[None, 1, None, None], [None, None, 0, 0], [None, None, 1, 1]])
    )
    assert_array_equal(report["n_votes"], [2, 2, 0, 1])
    assert_array_equal(report[COLUMNS[1:]].isna().all(axis=1), [False, False, True, True])


def test_looks_inside_searches_and_pipelines_and_refuses_other_models():
    search = GridSearchCV(make_pipeline(MultiLabelerOvASVC()), {}, cv=2).fit(X, VOTES)
    assert "penalty" in annotator_report(search)
    with pytest.raises(NotFittedError):
        annotator_report(DawidSkene())
    with pytest.raises(ValueError, match="knows no annotators"):
        annotator_report(LogisticRegression().fit(X, Y))


@pytest.mark.parametrize(
    ("name", "scale"), [("llmjudge", "ordinal"), ("ZC_us", "nominal"), ("MS", "nominal")]
)
def test_real_annotators_are_ranked_no_worse_than_by_counting_who_agrees(data_dir, name, scale):
    """On these sets, annotators who err together vouch for each other in the model of independent errors."""
    answers = pd.read_csv(data_dir / "real" / name / "votes.csv")
    truth = pd.read_csv(data_dir / "real" / name / "truth.csv", index_col="item")["label"]
    answers["right"] = answers["label"] == answers["item"].map(truth)
    n_alike = answers.groupby(["item", "label"])["label"].transform("size")
    answers["agreed"] = (n_alike - 1) / (answers.groupby("item")["label"].transform("size") - 1)
    votes = Votes.from_long(answers, item="item", annotator="annotator", label="label", scale=scale)
    figures = (
        answers.groupby("annotator")[["right", "agreed"]]
        .mean()
        .join(annotator_report(Consensus().fit(votes)))
    )
    correlations = figures[figures["n_votes"] >= 20].corr("spearman")["right"]
    assert correlations["accuracy"] > correlations["agreed"] - 0.1
