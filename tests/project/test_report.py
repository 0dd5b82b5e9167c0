"""What the report and the project say about why labels are wrong. All data and reviewers are simulated."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.neighbors import NearestNeighbors

from sklearn_noisyml import Project
from sklearn_noisyml.project.insight import class_shares, reviewer_agreement
from sklearn_noisyml.project.insight._classes import alike_pairs
from sklearn_noisyml.project.insight._outliers import mahalanobis_distances, neighbour_distances

NAMES = np.array(["ant", "bee", "cat"])


def animals(n=300):
    """Three plain classes. The vendor "cheap" calls half of its items by the next class's name."""
    X, codes = make_blobs(n, centers=[(0, 0), (14, 0), (0, 14)], random_state=0)
    rows = np.arange(n)
    is_cheap = rows % 3 == 0
    table = pd.DataFrame(X.round(3), columns=["length", "weight"])
    table["vendor"] = np.where(is_cheap, "cheap", "good")
    table["kind"] = NAMES[(codes + (rows % 6 == 0)) % 3]
    return table, pd.Series(NAMES[codes])


def report_of(project):
    return project.workspace.files(["report.html"])["report.html"].decode()


def section(report, title):
    return report.partition(title)[2].partition("<h2>")[0]


def review(project, truth, n):
    for _ in range(n // 20):
        project.answer(truth[project.to_check(20)["item"]])


@pytest.fixture(scope="module")
def reviewed():
    table, truth = animals()
    project = Project(table, "kind").fit()
    review(project, truth, 160)
    return project, table, truth


def test_each_sources_interval_holds_its_share_of_wrong_labels(reviewed):
    project, _, _ = reviewed
    found = project.errors_by_source.set_index("source")
    assert found.index.tolist() == ["cheap", "good"]
    assert found["n_items"].tolist() == [100, 200]
    assert found.loc["cheap", "low"] <= 0.5 <= found.loc["cheap", "high"]
    assert found.loc["good", "n_found"] == 0
    assert found.loc["good", "high"] < found.loc["cheap", "low"]
    assert "<td>cheap</td>" in section(report_of(project), "Errors by vendor")


def test_the_true_shares_lie_in_their_intervals(reviewed):
    project, table, _ = reviewed
    shares = class_shares(project.workspace.learn(), 30).set_index("name")
    assert shares["given"].to_dict() == pytest.approx(table["kind"].value_counts(normalize=True).to_dict())
    assert (shares["low"] <= 1 / 3).all()
    assert (shares["high"] >= 1 / 3).all()


def test_the_commonest_confusion_is_counted_and_nobody_is_addressed(reviewed):
    project, table, truth = reviewed
    report = report_of(project)
    counts = pd.crosstab(table["kind"], truth).stack()
    for given, true in [("bee", "ant"), ("cat", "bee"), ("ant", "cat")]:
        found = re.search(rf"<td>{given}</td><td>{true}</td><td[^>]*>(\d+)</td><td[^>]*>(\d+)</td>", report)
        assert int(found[1]) + int(found[2]) == counts[given, true]
    assert not re.search(r"\b[Yy]our?\b", report)


def test_shares_that_are_known_exactly_have_no_range():
    table, truth = animals(60)
    project = Project(table, "kind").fit()
    project.answer(truth)
    report = report_of(project)
    assert section(report, "really is").count('33%</td><td class="number">known exactly') == 3
    assert not re.search(r"\d% to \d|between \d", report)


def test_text_stays_text_and_ignored_columns_stay_out():
    table, _ = animals(60)
    table = table.assign(
        id=[f"mail{row}" for row in table.index], secret="hush", note="<script>alert(1)</script>"
    )
    project = Project(table, "kind", id="id", ignore=["secret", "id"]).fit()
    report = report_of(project)
    assert "This report holds data" in report
    assert "&lt;script&gt;alert(1)" in report
    for html in (report, project._repr_html_()):
        assert not re.search(r"<script|hush|secret|mail0|https?:|<link", html)


def test_duplicates_are_listed_until_they_are_settled_and_copies_of_training_items_are_named():
    table, truth = animals(90)
    table = table.drop(columns="vendor").assign(kind=truth, split=["train"] * 70 + ["test"] * 20)
    other = next(name for name in NAMES if name != truth[1])
    table.loc[89] = [*table.loc[1, ["length", "weight"]], other, "test"]
    project = Project(table, "kind").fit()
    report = report_of(project)
    assert "Settle the duplicates" in report
    assert "<td>89</td><td>test</td><td>1</td>" in section(report, "duplicate training items")
    project.answer({89: truth[1]})
    assert "Settle the duplicates" not in report_of(project)


def test_reviewers_are_compared_by_their_latest_labels():
    table, _ = animals(60)
    project = Project(table, "kind").fit()
    project.answer({0: "ant", 1: "ant", 2: "ant", 3: "ant"}, reviewer="first")
    project.answer({0: "ant", 1: "cat", 2: "cat", 3: "[unsure]"}, reviewer="second")
    project.answer({2: "cat"}, reviewer="first")
    agreement = reviewer_agreement(project.workspace.learn())
    assert agreement == (2, 3, 3, 2, {1: {"first": "ant", "second": "cat"}})
    assert "agree in 2 of 3 comparisons" in report_of(project)
    project.answer({1: None})  # without a name, this takes back everyone's answers
    assert reviewer_agreement(project.workspace.learn()) == (2, 2, 2, 2, {})


def test_two_names_for_one_class_are_found_and_no_others():
    table, truth = animals()
    table = table.drop(columns="vendor").assign(kind=truth)
    assert Project(table, "kind").fit().similar_classes.empty
    table.loc[(truth == "cat") & (table.index % 2 == 0), "kind"] = "kitten"
    project = Project(table, "kind").fit()
    assert project.similar_classes[["first", "second"]].to_numpy().tolist() == [["cat", "kitten"]]
    assert "<td>cat</td><td>kitten</td>" in section(report_of(project), "may be one")


def test_features_without_signal_make_no_classes_look_alike():
    rng = np.random.default_rng(0)
    assert alike_pairs(rng.integers(6, size=300), rng.dirichlet(np.ones(6), 300)).empty


def test_strays_have_the_highest_outlier_scores_and_typical_items_are_of_their_class():
    table, truth = animals()
    table.loc[[5, 50], ["length", "weight"]] = [[30, -25], [-30, 35]]
    project = Project(table, "kind").fit()
    assert set(project.labels.nlargest(2, "outlier_score")["item"]) == {5, 50}
    checked = truth.index[truth == "bee"][-1]
    project.answer({checked: "bee"})
    typical = project.workspace.typical_rows("bee", 8)
    assert typical[0] == checked
    assert truth[typical].tolist() == ["bee"] * 8
    assert truth[project.workspace.similar_rows(checked, 5)].tolist() == ["bee"] * 5


def test_the_distances_behind_the_outlier_score_are_those_of_other_libraries():
    points = np.random.default_rng(0).normal(size=(200, 4)) * [1, 2, 3, 9]
    expected = (NearestNeighbors(n_neighbors=10).fit(points).kneighbors()[0] ** 2).mean(axis=1)
    np.testing.assert_allclose(neighbour_distances(points, np.arange(200)), expected)
    shrunk = np.cov(points.T, bias=True) + 3 * points.var(axis=0).mean() * np.eye(4)
    expected = cdist(points, [points.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(shrunk))[:, 0]
    assert np.ptp(mahalanobis_distances(points, points) / expected) < 1e-6


def test_the_best_annotator_comes_first_and_checked_ratings_are_not_said_to_be_off():
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.uniform(0, 100, 40).round(1))
    votes = pd.DataFrame(
        [
            (item, rater, round(value + rng.normal(0, error), 1))
            for item, value in truth.items()
            for rater, error in {"rough": 20, "fine": 1, "fair": 6}.items()
        ],
        columns=["item", "annotator", "label"],
    )
    project = Project.from_votes(votes, scale="interval").fit()
    assert "typically off by" in report_of(project)
    project.answer(truth)
    report = report_of(project)
    assert "typically off by" not in report
    assert re.findall(r"<td>(rough|fine|fair)</td>", report) == ["fine", "fair", "rough"]
