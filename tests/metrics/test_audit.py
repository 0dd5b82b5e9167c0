import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_noisyml import Votes
from sklearn_noisyml.metrics import audited_score

pytestmark = pytest.mark.filterwarnings("error")

BINARY = ["precision", "recall", "f1"]
AVERAGED = [f"{name}_{average}" for name in BINARY for average in ("micro", "macro")]
CASES = [("binary", metric) for metric in ["accuracy", *BINARY, "f1_macro"]] + [
    (kind, metric) for kind in ("classes", "tags") for metric in ["accuracy", *AVERAGED]
]


def simulate(kind, rng, n_items=2000, noise=0.1):
    """Noisy labels, predictions that repeat some of their errors, and the truth."""
    n_answers, shape = (4 if kind == "classes" else 2), ((n_items, 3) if kind == "tags" else n_items)
    truth = rng.choice(n_answers, shape, p=[0.4, 0.3, 0.15, 0.15] if kind == "classes" else [0.7, 0.3])
    noisy, other = (
        np.where(rng.random(shape) < rate, (truth + rng.integers(1, n_answers, shape)) % n_answers, truth)
        for rate in (noise, 0.15)
    )
    return noisy, np.where(rng.random(shape) < 0.2, noisy, other), truth


def sample(truth, rng, n_gold=200):
    gold, rows = np.full(truth.shape, np.nan), rng.choice(len(truth), n_gold, replace=False)
    gold[rows] = truth[rows]
    return gold


def true_score(metric, truth, predicted):
    name, _, average = metric.partition("_")
    return getattr(metrics, f"{name}_score")(truth, predicted, **({"average": average} if average else {}))


NOISY, PREDICTED, TRUTH = simulate("classes", np.random.default_rng(0))
GOLD = sample(TRUTH, np.random.default_rng(0))


@pytest.mark.parametrize(("kind", "metric"), CASES)
def test_gold_on_every_item_gives_the_score_of_scikit_learn(kind, metric):
    noisy, predicted, truth = simulate(kind, np.random.default_rng(0), 300)
    if kind == "classes":
        noisy[0] = 9  # a class that is neither true nor predicted is not averaged
    estimate, low, high = audited_score(noisy, predicted, truth, metric=metric)
    assert estimate == pytest.approx(true_score(metric, truth, predicted))
    assert low < estimate < high


@pytest.mark.parametrize("level", [0.8, 0.95])
@pytest.mark.parametrize("n_right", [0, 1, 37, 50])
def test_the_share_of_right_labels_has_the_wilson_interval(n_right, level):
    gold = np.append(np.arange(50) < n_right, np.full(450, np.nan))
    found = audited_score([1] * 500, [1] * 500, gold, confidence_level=level)
    assert_allclose(found, [n_right / 50, *binomtest(n_right, 50).proportion_ci(level, "wilson")], atol=1e-7)


def test_the_estimate_weighs_each_group_by_its_size():
    # The labels agree with 80 predictions, and of the 10 checked 9 are right. Of the other 20, 1 in 4 is.
    noisy, gold = np.arange(100) < 80, np.full(100, np.nan)
    gold[:10], gold[80:84] = [0] + [1] * 9, [1, 0, 0, 0]
    assert audited_score(noisy, np.ones(100, bool), gold).estimate == pytest.approx(0.8 * 0.9 + 0.2 * 0.25)


@pytest.mark.parametrize(
    ("kind", "metric", "noise"),
    [
        ("classes", "accuracy", 0.02),
        ("binary", "recall", 0.4),
        ("classes", "f1_macro", 0.1),
        ("tags", "f1_micro", 0.1),
    ],
)
def test_intervals_cover_and_are_not_needlessly_wide(kind, metric, noise):
    rng = np.random.default_rng(0)
    noisy, predicted, truth = simulate(kind, rng, noise=noise)
    found = [audited_score(noisy, predicted, sample(truth, rng), metric=metric) for _ in range(200)]
    (estimate, low, high), target = np.transpose(found), true_score(metric, truth, predicted)
    assert np.mean((low <= target) & (target <= high)) >= 0.93
    assert abs(estimate.mean() - target) < estimate.std() / 4
    assert np.mean(high - low) < 1.8 * 2 * 1.96 * estimate.std()


@pytest.mark.parametrize(("noise", "limit"), [(0.05, 0.75), (0.75, 1.02)])
def test_good_labels_narrow_the_interval_and_useless_ones_do_not_widen_it(noise, limit):
    rng, ratios = np.random.default_rng(0), []
    for _ in range(20):
        noisy, _, truth = simulate("classes", rng, noise=noise)
        predicted, gold = np.where(rng.random(2000) < 0.15, (truth + 1) % 4, truth), sample(truth, rng)
        _, low, high = audited_score(noisy, predicted, gold)
        ratios.append(
            (high - low) / np.ptp(binomtest(np.sum(gold == predicted), 200).proportion_ci(method="wilson"))
        )
    assert np.mean(ratios) < limit


def test_text_votes_columns_and_sets_give_the_same():
    names = np.array(["a", "b", "c", "d"], dtype=object)
    gold = pd.Series(np.where(np.isnan(GOLD), "", names[TRUTH]))
    expected = audited_score(NOISY, PREDICTED, GOLD, metric="f1_macro")
    assert audited_score(Votes(names[NOISY]), names[PREDICTED, None], gold, metric="f1_macro") == expected

    noisy, predicted, truth = simulate("tags", np.random.default_rng(0))
    gold = sample(truth, np.random.default_rng(0))
    sets = [None if np.isnan(row[0]) else set(names[:3][row == 1]) for row in gold]
    with_unknown = pd.DataFrame(np.where(noisy, 1, np.nan), columns=names[:3])
    expected = audited_score(noisy, predicted, gold, metric="f1_micro")
    assert audited_score(with_unknown, sparse.csr_array(predicted), sets, metric="f1_micro") == expected


@pytest.mark.parametrize("favoured", [NOISY != PREDICTED, NOISY == PREDICTED, NOISY == 2, PREDICTED == 1])
def test_gold_that_is_not_random_warns(favoured):
    with pytest.warns(UserWarning, match="not look like a random sample"):
        audited_score(NOISY, PREDICTED, np.where(favoured & (np.arange(2000) < 700), TRUTH, np.nan))


def test_half_stars_are_classes_on_an_ordinal_scale():
    stars = Votes(NOISY / 2, scale="ordinal")
    assert audited_score(stars, PREDICTED / 2, GOLD / 2) == audited_score(NOISY, PREDICTED, GOLD)


def test_other_doubts_warn():
    with pytest.warns(UserWarning, match="macro average may miss"):
        audited_score(NOISY, PREDICTED, sample(TRUTH, np.random.default_rng(0), 10), metric="f1_macro")
    with pytest.warns(UndefinedMetricWarning, match="no predicted positives"):
        assert audited_score([0, 1, 1], [0, 0, 0], [0, 1, None], metric="precision") == (0, 0, 1)


def test_no_positive_in_the_gold_leaves_recall_open():
    predicted = np.arange(1000) % 100 == 0
    gold = np.where((np.arange(1000) % 100 == 1), 0, np.nan)
    _, low, high = audited_score(predicted, predicted, gold, metric="recall")
    assert low < 0.1 and high == 1


TAGS = pd.DataFrame({"calm": [0, 1, 1], "loud": [1, 1, 0]})


@pytest.mark.parametrize(
    ("arguments", "metric", "message"),
    [
        ((NOISY, PREDICTED, None), "accuracy", "needs gold"),
        ((NOISY, PREDICTED, GOLD * np.nan), "accuracy", "needs gold"),
        ((NOISY, PREDICTED, GOLD[:200]), "accuracy", "one entry for each"),
        ((NOISY, PREDICTED[1:], GOLD), "accuracy", "y_pred has"),
        ((NOISY, PREDICTED / 7, GOLD), "accuracy", "not probabilities"),
        ((NOISY, PREDICTED.astype(str), GOLD), "accuracy", "one kind"),
        ((NOISY, GOLD, GOLD), "accuracy", "y_pred has missing"),
        ((GOLD, PREDICTED, NOISY), "accuracy", "y_noisy has missing"),
        ((NOISY, PREDICTED, GOLD), "f1", "f1_macro"),
        ((NOISY, PREDICTED, GOLD), "auc", "'metric' parameter"),
        ((Votes([1, 2], scale="interval"), [1, 2], [1, 2]), "accuracy", "scale='ordinal'"),
        ((TAGS, TAGS, TAGS), "recall", "recall_micro"),
        ((TAGS, TAGS / 2, TAGS), "accuracy", "y_pred holds 0.5"),
        ((TAGS, TAGS.add_prefix("is "), TAGS), "accuracy", "do not match"),
        ((TAGS, TAGS, TAGS.where(TAGS == 1)), "accuracy", "only some tags of row 0"),
        ((["a", "b", np.nan], ["a", "b", "a"], ["a", None, None]), "accuracy", "y_noisy"),
    ],
)
def test_bad_input_is_named(arguments, metric, message):
    with pytest.raises(ValueError, match=message):
        audited_score(*arguments, metric=metric)


def test_the_positive_of_an_ordinal_scale_is_its_higher_class():
    truth, predicted = ["low", "high", "high", "low"], ["low", "high", "low", "low"]
    votes = Votes(truth, scale="ordinal", classes=["low", "high"])
    assert audited_score(votes, predicted, truth, metric="recall").estimate == 0.5


def test_gold_may_add_a_half_star():
    stars = Votes([1, 2, 2, 1], scale="ordinal")
    assert audited_score(stars, [1, 2, 2, 1], [1, 2, 2, 1.5]).estimate == 0.75


@pytest.mark.parametrize("kind", ["binary", "classes", "tags"])
def test_gold_that_was_put_into_the_predictions_gives_no_estimate(kind):
    noisy, _, truth = simulate(kind, np.random.default_rng(0))
    gold = truth.astype(float)
    gold[200:] = np.nan
    cleaned = np.where(np.isnan(gold), noisy, truth)
    with pytest.warns(UserWarning, match="y_pred seems to have been made with the gold"):
        assert_allclose(audited_score(noisy, cleaned, gold), [np.nan, 0, 1])


def test_gold_that_was_put_into_the_noisy_labels_scores_the_model_alone():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=2000)
    predicted = truth ^ (rng.random(2000) < 0.1)
    cleaned = truth ^ (rng.random(2000) < 0.3)
    cleaned[:200] = truth[:200]
    gold = np.where(np.arange(2000) < 200, truth, np.nan)
    score = audited_score(cleaned, predicted, gold)
    assert score.estimate == pytest.approx(np.mean(predicted[:200] == truth[:200]))
    assert score.low < 0.9 < score.high
