import tracemalloc
from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from sklearn_noisyml import Votes
from sklearn_noisyml.metrics import fleiss_kappa, krippendorff_alpha, pairwise_agreement, vote_agreement_score


def ratings(missing, n_annotators=6, n_items=80):
    rng = np.random.default_rng(0)
    steps = np.clip(rng.integers(5, size=(n_items, 1)) + rng.integers(-1, 2, (n_items, n_annotators)), 0, 4)
    return np.where(rng.random(steps.shape) < missing, np.nan, np.array([1, 2, 3, 7, 20])[steps])


@pytest.mark.parametrize("missing", [0, 0.7])
@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval"])
def test_alpha_matches_the_krippendorff_package(scale, missing):
    table = ratings(missing)
    expected = krippendorff.alpha(table.T, level_of_measurement=scale)
    assert krippendorff_alpha(Votes(table, scale=scale)) == pytest.approx(expected)


def test_ordinal_alpha_follows_the_declared_order():
    words = {1: "poor", 2: "fair", 3: "good", 7: "great", 20: "best"}
    table = pd.DataFrame(ratings(0.3))
    votes = Votes(table.map(words.get), scale="ordinal", classes=["awful", *words.values()])
    assert krippendorff_alpha(votes) == pytest.approx(krippendorff_alpha(Votes(table, scale="ordinal")))


def test_fleiss_matches_statsmodels_whoever_gave_the_votes():
    table = ratings(0)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table)[0])
    gaps = np.random.default_rng(0).permuted(np.hstack([table, table * np.nan]), axis=1)
    lone = [[1] + [np.nan] * 11]
    assert fleiss_kappa(table) == pytest.approx(expected)
    assert fleiss_kappa(np.vstack([gaps, lone])) == pytest.approx(expected)


def test_fleiss_counts_each_item_once():
    # The agreements are 1 and 1/3. Class 0 has the shares 1 and 1/3, so chance is 4/9 + 1/9.
    assert fleiss_kappa([[0, 0, None], [0, 1, 1]]) == pytest.approx((2 / 3 - 5 / 9) / (1 - 5 / 9))


@pytest.mark.filterwarnings("ignore")  # scikit-learn's, of pairs without a kappa
@pytest.mark.parametrize(("missing", "n_annotators"), [(0, 4), (0.5, 6), (0.9, 14)])
def test_pairs_match_scikit_learn(missing, n_annotators):
    table, expected = pd.DataFrame(ratings(missing, n_annotators, 200)).add_prefix("w"), []
    for pair in combinations(table, 2):
        first, second = table[list(pair)].dropna().to_numpy().T
        if len(first):
            expected.append([*pair, len(first), np.mean(first == second), cohen_kappa_score(first, second)])
    expected = pd.DataFrame(expected, columns=["first", "second", "n_items", "agreement", "kappa"])
    pd.testing.assert_frame_equal(pairwise_agreement(table), expected, atol=1e-12)


def test_one_tag_is_two_classes_and_each_tag_has_its_own_chance():
    table = pd.DataFrame(ratings(0.3))
    binary = table.map(lambda value: value > 2, na_action="ignore")
    # "always" adds no disagreement, observed or expected, and "low" adds as much of each as "high".
    tags = Votes(binary.map(lambda high: {"always", "high" if high else "low"}, na_action="ignore"))
    one_tag = Votes(binary.map(lambda high: {"high"} if high else set(), na_action="ignore"))
    pairs = pairwise_agreement(binary)
    for votes, n_same, n_tags in ((tags, 1, 3), (one_tag, 0, 1)):
        assert krippendorff_alpha(votes) == pytest.approx(krippendorff_alpha(binary))
        assert fleiss_kappa(votes) == pytest.approx(fleiss_kappa(binary))
        agreement = (n_same + (n_tags - n_same) * pairs["agreement"]) / n_tags
        pd.testing.assert_frame_equal(pairwise_agreement(votes), pairs.assign(agreement=agreement))


@pytest.mark.parametrize(
    ("table", "reason", "n_pairs"),
    [
        ([["a", "a"], ["a", "a"], ["b", None]], "unanimous", 1),
        ([[{"a"}, {"a"}], [{"a"}, {"a"}]], "unanimous", 1),
        ([["a", None], ["b", None]], "single annotator", 0),
        (["a", "b"], "single annotator", 0),
        ([["a", None], [None, "b"]], "do not overlap", 0),
    ],
)
def test_nothing_to_compare_gives_nan_and_says_why(table, reason, n_pairs):
    for statistic in (krippendorff_alpha, fleiss_kappa):
        with pytest.warns(UndefinedMetricWarning, match=reason):
            assert np.isnan(statistic(table))
    with pytest.warns(UndefinedMetricWarning, match=reason):
        pairs = pairwise_agreement(table)
    assert pairs.shape == (n_pairs, 5) and pairs["kappa"].isna().all()


def test_perfect_agreement_on_several_classes_is_one():
    table = [["a", "a"], ["b", "b"]]
    assert krippendorff_alpha(table) == fleiss_kappa(table) == pairwise_agreement(table)["kappa"][0] == 1


@pytest.mark.parametrize("statistic", [fleiss_kappa, pairwise_agreement])
def test_numbers_are_sent_to_alpha(statistic):
    with pytest.raises(ValueError, match="krippendorff_alpha"):
        statistic(Votes(ratings(0), scale="interval"))


def test_numbers_are_not_scored_by_equality():
    with pytest.raises(ValueError, match="mean_squared_error"):
        vote_agreement_score(Votes(ratings(0), scale="interval"), np.ones(80))


@pytest.mark.parametrize("statistic", [krippendorff_alpha, fleiss_kappa, pairwise_agreement])
def test_memory_follows_the_votes(statistic):
    vote = np.arange(20_000)
    frame = pd.DataFrame({"item": vote // 2, "annotator": vote % 9999, "label": vote // 3 % 200})
    votes = Votes.from_long(frame, item="item", annotator="annotator", label="label")
    tracemalloc.start()
    try:
        statistic(votes)
        assert tracemalloc.get_traced_memory()[1] < 10e6  # a dense table would take 800 MB
    finally:
        tracemalloc.stop()
