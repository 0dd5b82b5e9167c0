"""Shares, means and differences from a random sample of gold."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn import metrics
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_noisyml import Votes
from sklearn_noisyml.metrics import audited_difference, audited_mean, audited_score, audited_shares

pytestmark = pytest.mark.filterwarnings("error")

N_ITEMS, N_GOLD = 2000, 100
SHARES = [0.6, 0.3, 0.08, 0.02]


def first(truth, n_gold=N_GOLD):
    """Gold for the first items, which are a random sample as all are drawn alike."""
    gold = truth.astype(float)
    gold[n_gold:] = np.nan
    return gold


def swap(truth, rate, rng):
    return np.where(rng.random(truth.shape) < rate, rng.permutation(truth), truth)


def wilson(n_yes, n=N_GOLD):
    return stats.binomtest(n_yes, n).proportion_ci(method="wilson")


def coverage(found, target):
    _, low, high = np.moveaxis(found, -1, 0)
    return np.mean((low <= target) & (target <= high), axis=0)


RNG = np.random.default_rng(0)
TRUTH = RNG.choice(4, N_ITEMS, p=SHARES)
NOISY, GOLD = swap(TRUTH, 0.1, RNG), first(TRUTH)


def test_labels_that_say_nothing_give_the_golds_shares_and_wilsons_intervals():
    counts = np.bincount(TRUTH[:N_GOLD])
    expected = [[count / N_GOLD, *wilson(count)] for count in counts]
    assert_allclose(audited_shares(np.zeros(N_ITEMS, int), GOLD), expected, atol=1e-7)


def test_a_share_weighs_each_group_by_its_size():
    # 60 items are labelled no, 20 yes and 20 not at all. The gold finds 1/10, 3/4 and 1/2 of them to be yes.
    labels, gold = ["no"] * 60 + ["yes"] * 20 + [None] * 20, np.full(100, None)
    gold[:10], gold[60:64], gold[80:82] = ["yes"] + ["no"] * 9, ["yes"] * 3 + ["no"], ["yes", "no"]
    assert_allclose(audited_shares(labels, gold)["estimate"][["yes", "no"]], [0.31, 0.69])


def test_a_share_is_the_accuracy_of_always_predicting_the_class():
    expected = audited_score(NOISY == 1, np.ones(N_ITEMS, bool), first(TRUTH == 1))
    assert_allclose(audited_shares(NOISY, GOLD).loc[1, ["low", "high"]], expected[1:])


def test_shares_cover_rare_classes_that_the_labels_miss_and_are_narrower_than_the_golds():
    rng, found, own = np.random.default_rng(0), [], []
    for _ in range(150):
        truth = rng.choice(4, N_ITEMS, p=SHARES)
        noisy = np.where((truth == 3) & (rng.random(N_ITEMS) < 0.5), 0, swap(truth, 0.07, rng))
        found.append(audited_shares(noisy, first(truth)).to_numpy())
        own.append(np.ptp(wilson(np.sum(truth[:N_GOLD] == 1))))
    assert (coverage(found, SHARES) >= 0.92).all()
    assert_allclose(np.sum(found, axis=1)[:, 0], 1)
    assert np.diff(found)[:, 1, 1].mean() < 0.75 * np.mean(own)


def test_labels_votes_and_probabilities_in_any_order_give_the_same_shares():
    names = np.array(["a", "b", "c", "d"], dtype=object)
    gold = np.where(np.isnan(GOLD), None, names[TRUTH])
    expected = audited_shares(names[NOISY], gold)
    frame = pd.DataFrame(np.eye(4)[NOISY], columns=names)[["c", "a", "d", "b"]]
    for y_noisy in (Votes(names[NOISY]), frame, pd.DataFrame({"label": names[NOISY]})):
        assert_allclose(audited_shares(y_noisy, gold).loc[names], expected)
    assert_allclose(audited_shares(np.eye(4)[NOISY], GOLD), expected)


def test_probabilities_narrow_the_interval_where_the_likeliest_class_says_nothing():
    rng = np.random.default_rng(0)
    truth = rng.random(N_ITEMS) < 0.5
    yes = 0.1 + 0.1 * truth + rng.normal(0, 0.01, N_ITEMS)
    found = audited_shares(pd.DataFrame({0: 1 - yes, 1: yes}), first(truth)).loc[1]
    assert found["low"] < 0.5 < found["high"] < found["low"] + 0.1


def test_tags_as_sets_lists_and_matrices_give_the_same_shares():
    rng = np.random.default_rng(0)
    truth = (rng.random((N_ITEMS, 3)) < [0.5, 0.3, 0.6]).astype(int)
    noisy = swap(truth, 0.1, rng)
    sets = [frozenset(np.flatnonzero(row).tolist()) for row in noisy]
    gold = [frozenset(np.flatnonzero(row).tolist()) for row in truth[:N_GOLD]] + [None] * (N_ITEMS - N_GOLD)
    expected = audited_shares(noisy, first(truth))
    for y_noisy in (sets, list(map(list, sets)), sparse.csr_array(noisy)):
        assert_allclose(audited_shares(y_noisy, gold), expected)
    assert_allclose(audited_shares(noisy, truth)["estimate"], truth.mean(axis=0))


@pytest.mark.parametrize(
    ("votes", "checked", "names"),
    [
        (Votes([["a", "b"], [None, None], ["b", "b"]]), "c", ["a", "b", "c"]),
        (Votes(["lo", None, "hi"], scale="ordinal", classes=["lo", "mid", "hi"]), "lo", ["lo", "mid", "hi"]),
        (Votes(pd.Series([{"x"}, None, set()])), frozenset(), ["x"]),
        (Votes(pd.Series([{"x"}, None, {"y"}])), frozenset("z"), ["x", "y", "z"]),
    ],
)
@pytest.mark.parametrize("row", [0, 1])
def test_one_checked_item_gives_wide_intervals(votes, checked, names, row):
    gold = np.full(3, None)
    gold[row] = checked
    found = audited_shares(votes, gold)
    assert found.index.tolist() == names
    assert (np.diff(found[["low", "estimate", "high"]]) >= 0).all()
    assert (found["high"] - found["low"] > 0.75).all()


def test_without_useful_labels_a_symmetric_sample_has_students_interval():
    values = stats.norm.ppf(np.arange(0.5, 40) / 40)
    found = audited_mean(np.zeros(400), np.append(values, np.full(360, np.nan)))
    assert_allclose(found, [0, *stats.t.interval(0.95, 39, scale=stats.sem(values))], atol=1e-7)


def test_the_mean_is_free_of_the_labels_unit_and_offset():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=N_ITEMS)
    noisy = truth + rng.normal(size=N_ITEMS)
    expected = np.array(audited_mean(noisy, first(truth)))
    assert_allclose(audited_mean(1e6 * noisy - 5, first(1e-9 * truth)), 1e-9 * expected)
    assert audited_mean(noisy, truth).estimate == pytest.approx(truth.mean())


@pytest.mark.parametrize(
    ("corrupt", "limit"),
    [
        (lambda truth, rng: swap(truth, 0.05, rng), 0.6),
        (lambda truth, rng: truth * rng.choice([1, 1000, 0.1], N_ITEMS, p=[0.96, 0.02, 0.02]), 0.75),
        (lambda truth, rng: np.where(truth > 1.5, np.nan, truth), 0.75),
        (lambda truth, rng: rng.permutation(truth), 1.05),
    ],
    ids=["swaps", "slips", "gaps", "useless"],
)
def test_means_cover_and_gain_from_good_labels(corrupt, limit):
    rng = np.random.default_rng(0)
    samples = rng.lognormal(0, 0.4, (150, N_ITEMS))
    found = [audited_mean(corrupt(truth, rng), first(truth)) for truth in samples]
    assert coverage(found, np.exp(0.08)) >= 0.92
    assert np.diff(found)[:, 1].mean() < limit * 2 * 1.984 * stats.sem(samples[:, :N_GOLD], axis=1).mean()


def test_a_sample_without_errors_leaves_room_for_some():
    stars = np.arange(N_ITEMS) % 5 + 1
    _, low, high = audited_mean(stars, first(stars))
    # As many items as Wilson's interval allows may be off by a star, and the items are a sample themselves.
    least = np.hypot(wilson(0).high, 1.96 * stats.sem(stars))
    assert low < 3 - least and high > 3 + least


def test_a_constant_warns_that_its_interval_has_no_width():
    with pytest.warns(UndefinedMetricWarning, match="no width"):
        assert audited_mean([2, 2, 2], [2, None, 2]) == (2, 2, 2)


def test_the_mean_takes_votes_and_a_single_check():
    votes = Votes([[1, 2], [None, None], [4.5, 5], [3, None]], scale="interval")
    assert audited_mean(votes, np.array([None, 2, None, None])) == (2, 1.5, 4.75)
    table = np.column_stack([NOISY, TRUTH])
    assert audited_mean(Votes(table, scale="interval"), GOLD) == audited_mean(table.mean(axis=1), GOLD)


def two_models(rng, shape=N_ITEMS, n_classes=3):
    """The labels, of which B repeats half; A, which is right more often; B; and the truth."""
    truth = rng.integers(n_classes, size=shape)
    noisy, a, other = (swap(truth, rate, rng) for rate in (0.2, 0.15, 0.3))
    return noisy, a, np.where(rng.random(shape) < 0.5, noisy, other), truth


@pytest.mark.parametrize(
    ("shape", "n_classes", "metric"),
    [(300, 3, name) for name in ("accuracy", "f1_micro", "f1_macro", "precision_macro")]
    + [(300, 2, name) for name in ("precision", "recall", "f1")]
    + [((300, 3), 2, name) for name in ("accuracy", "f1_micro", "recall_macro")],
)
def test_gold_on_every_item_gives_the_difference_of_scikit_learns_scores(shape, n_classes, metric):
    noisy, a, b, truth = two_models(np.random.default_rng(0), shape, n_classes)
    name, _, average = metric.partition("_")
    score, settings = getattr(metrics, f"{name}_score"), {"average": average} if average else {}
    estimate, low, high = audited_difference(noisy, a, b, truth, metric=metric)
    assert estimate == pytest.approx(score(truth, a, **settings) - score(truth, b, **settings))
    assert_allclose(audited_difference(noisy, b, a, truth, metric=metric), [-estimate, -high, -low])
    assert audited_difference(noisy, a, a, truth, metric=metric) == (0, 0, 0)


def test_models_that_always_differ_have_wilsons_interval_for_their_wins():
    a, truth = np.ones(N_ITEMS, int), (TRUTH == 0).astype(int)
    _, *found = audited_difference(a, a, 1 - a, first(truth))
    assert_allclose(found, 2 * np.array(wilson(truth[:N_GOLD].sum())) - 1, atol=1e-7)


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro"])
def test_differences_cover_although_the_labels_favour_the_worse_model(metric):
    rng = np.random.default_rng(0)
    draws = [two_models(rng) for _ in range(150)]
    found = [audited_difference(*labels, first(truth), metric=metric) for *labels, truth in draws]
    assert coverage(found, 2 / 3 * (0.25 - 0.15)) >= 0.92  # with even classes, macro-F1 is the accuracy
    assert np.mean(np.array(found)[:, 0]) == pytest.approx(2 / 3 * 0.1, abs=0.01)


def test_an_undefined_score_leaves_the_difference_open():
    with pytest.warns(UndefinedMetricWarning, match="-1 to 1"):
        assert audited_difference([0, 1], [0, 1], [0, 0], [0, 1], metric="precision") == (0, -1, 1)


@pytest.mark.parametrize(
    "audit", [audited_shares, audited_mean, lambda y, gold: audited_difference(y, y, TRUTH, gold)]
)
def test_gold_that_favours_a_label_warns(audit):
    with pytest.warns(UserWarning, match="not look like a random sample"):
        audit(NOISY, np.where(NOISY == 2, TRUTH, np.nan))


@pytest.mark.parametrize(
    ("audit", "arguments", "message"),
    [
        (audited_shares, (NOISY, None), "needs gold"),
        (audited_shares, (NOISY, GOLD[:100]), "one entry for each"),
        (audited_shares, (Votes([1.5, 2], scale="interval"), [1, 2]), "audited_mean"),
        (audited_shares, (pd.DataFrame({"ann": ["a", "b"], "bo": ["a", "a"]}), ["a", None]), "pass Votes"),
        (audited_shares, ([[0.5, 0.9], [0.5, 0.5]], [0, None]), "sum to 1"),
        (audited_shares, ([0.2, None, 0.9], [0, None, 1]), "one column for each class"),
        (audited_shares, (np.eye(2), [2, None]), "named after the classes"),
        (audited_mean, (NOISY, GOLD * np.nan), "needs gold"),
        (audited_mean, ([1, 2], [1]), "one entry for each"),
        (audited_mean, ([1, np.inf], [1, None]), "y_noisy holds inf at row 1"),
        (audited_mean, ([1, 2], ["high", None]), "gold holds 'high' at row 0"),
        (audited_mean, ([[1, 2], [3, 4]], [1, None]), "scale='interval'"),
        (audited_mean, (Votes(["a", "b"]), ["a", None]), "audited_shares"),
        (audited_difference, (NOISY, NOISY, NOISY[1:], GOLD), "pred_b has"),
        (audited_difference, (NOISY, GOLD, NOISY, GOLD), "pred_a has missing"),
    ],
)
def test_bad_input_is_named(audit, arguments, message):
    with pytest.raises(ValueError, match=message):
        audit(*arguments)
