from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_noisyml import Consensus, CrowdClassifier, DawidSkene, MajorityVote, MultiLabelerOvASVC, Votes
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import annotator_report, label_error_report
from sklearn_noisyml.labeling import suggest_checks

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("Model", [MajorityVote, Consensus])
Y = np.random.default_rng(0).normal(50, 15, 1500)
ERROR, BIAS = np.array([4, 6, 8, 10, 12, 16]), np.array([8, -8, 4, -4, 0, 0])
VOTES = make_votes(Y, error_rates=ERROR, bias=BIAS, votes_per_item=3, scale="interval", random_state=0)
GOLD = np.where(np.arange(1500) < 100, Y, np.nan)


def rmse(estimate):
    return np.sqrt(np.mean((estimate - Y)[100:] ** 2))


def test_the_majority_of_numbers_is_their_mean_with_its_standard_error():
    model = MajorityVote().fit(
        Votes([[1, 3, None], [2, 2, 5], [7, None, None]], scale="interval"), gold=[None, None, 6]
    )
    assert_allclose(model.labels_, [2, 3, 6])
    assert_allclose(model.label_std_**2, [8 / 3 / 2, 8 / 3 / 3, 0])


def test_the_consensus_beats_the_mean_and_knows_its_error():
    model = Consensus().fit(VOTES)
    assert rmse(model.labels_) < 0.85 * rmse(np.asarray(VOTES))
    assert 0.93 < np.mean(np.abs(model.labels_ - Y) < 1.96 * model.label_std_) < 0.97
    assert_allclose(model.predict(VOTES[:5]), model.labels_[:5])


@both
def test_the_report_recovers_bias_and_error(Model):
    report = annotator_report(Model().fit(VOTES))
    assert report.columns.tolist() == ["n_votes", "bias", "error"] and report.index[0] == 5
    assert_allclose(report.sort_index()[["bias", "error"]].T, [BIAS, ERROR], atol=1.2)


def test_gold_reveals_a_bias_that_all_share():
    votes = make_votes(Y, error_rates=[5] * 3, bias=[10] * 3, scale="interval", random_state=0)
    model = Consensus().fit(votes, gold=GOLD)
    assert_array_equal(model.labels_[:100], Y[:100])
    assert rmse(model.labels_) < 3.2
    assert_allclose(annotator_report(model)["bias"], 10, atol=1)


def test_much_gold_decides_however_far_off_the_ratings_are():
    fahrenheit = 32 + 1.8 * (Y[:, None] + np.random.default_rng(1).normal(0, 0.1, (1500, 4)))
    assert rmse(Consensus().fit_predict(Votes(fahrenheit, scale="interval"), gold=GOLD)) < 1.1 * 0.1 / 2


def test_gold_reveals_the_biases_of_raters_who_never_overlap():
    votes = make_votes(
        Y, error_rates=[2, 2], bias=[8, -8], votes_per_item=1, scale="interval", random_state=1
    )
    assert rmse(Consensus().fit_predict(votes, gold=GOLD)) < 1.1 * 2


@pytest.mark.parametrize("n_gold", [1, 2, 10])
@pytest.mark.parametrize("seed", range(3))
def test_a_little_gold_changes_single_ratings_little(n_gold, seed):
    votes = make_votes(Y, error_rates=[2] * 3, votes_per_item=1, scale="interval", random_state=seed)
    gold = np.where(np.arange(1500) < n_gold, Y, np.nan)
    assert rmse(Consensus().fit_predict(votes, gold=gold)) < 1.15 * rmse(np.asarray(votes))


@pytest.mark.parametrize("seed", range(3))
def test_gold_keeps_the_relative_error_of_skewed_amounts(seed):
    rng = np.random.default_rng(seed)
    y = rng.lognormal(3, 1.5, 1500)
    votes = Votes(y[:, None] * rng.lognormal(0, 0.1, (1500, 2)), scale="interval")
    estimate = Consensus().fit_predict(votes, gold=np.where(np.isnan(GOLD), np.nan, y))
    errors = np.abs(np.array([estimate, np.asarray(votes)]) / y - 1)[:, 100:]
    assert np.median(errors[0]) < 1.2 * np.median(errors[1])


def test_gold_on_the_least_sure_items_does_not_shrink_the_others():
    table = Y[:, None] + np.random.default_rng(1).normal(0, 15, (1500, 10))
    table[:200, 1:] = np.nan
    votes = Votes(table, scale="interval")
    model = Consensus().fit(votes)
    is_gold = np.isin(np.arange(1500), suggest_checks(model, 100, random_state=0)["item"])
    checked = Consensus().fit_predict(votes, gold=np.where(is_gold, Y, np.nan))
    without, with_gold = np.std((np.array([model.labels_, checked]) - Y)[:, ~is_gold], axis=1)
    assert with_gold < without


@pytest.mark.parametrize("n_gold", [1, 100])
def test_a_slip_in_the_gold_stays_with_its_item(n_gold):
    checked = np.where(np.arange(1500) < n_gold, Y, np.nan)
    slipped = checked * np.where(np.arange(1500) == 0, 1000, 1)
    right, wrong = (rmse(Consensus().fit_predict(VOTES, gold=gold)) for gold in (checked, slipped))
    assert wrong < 1.02 * right


@pytest.mark.parametrize(
    ("slips", "expected"),
    [(np.s_[::50, 0], nullcontext()), (np.s_[:, 0], pytest.warns(match="annotator 0 .* another unit"))],
    ids=["some votes", "one rater"],
)
def test_ratings_in_the_wrong_unit_hurt_hardly_more_than_in_the_median(slips, expected):
    table = Y[:, None] + np.random.default_rng(1).normal(0, 5, (1500, 5))
    table[slips] *= 1000
    table[0, 1:] = np.nan  # a slip that nothing can outvote must not spoil the other items
    with expected:
        votes = Votes(table, scale="interval")
    estimate = Consensus().fit_predict(votes)
    assert rmse(estimate) < 1.05 * rmse(np.nanmedian(table, axis=1))
    assert np.abs(estimate - Y)[1:].max() < 15


def test_a_few_raters_who_are_far_off_do_not_shift_every_item():
    bias = np.where(np.arange(40) < 2, 40, 0)
    votes = make_votes(Y, error_rates=[5] * 40, bias=bias, votes_per_item=5, scale="interval", random_state=1)
    assert abs(np.mean(Consensus().fit_predict(votes) - Y)) < 0.3  # the plain mean is off by 2


def test_related_raters_count_as_one():
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 10, (3, 1500))
    copies = [noise[2] + rng.normal(size=1500) for _ in range(4)]
    votes = Votes((Y + np.array([*noise[:2], *copies])).T, scale="interval")
    assert rmse(Consensus([[2, 3, 4, 5]]).fit_predict(votes)) < 0.92 * rmse(np.asarray(votes))


def test_the_unit_of_the_ratings_changes_nothing():
    frame = VOTES.to_frame().assign(label=lambda f: 1e6 + f["label"] / 1000)
    scaled = Votes.from_long(frame, item="item", annotator="annotator", label="label", scale="interval")
    expected = 1e6 + Consensus().fit_predict(VOTES, gold=GOLD) / 1000
    assert_allclose(Consensus().fit_predict(scaled, gold=1e6 + GOLD / 1000), expected, rtol=0, atol=1e-5)


@both
@pytest.mark.parametrize("table", [[[2.5, 2.5], [2.5, 2.5]], [[1.5, 1.5], [4, 4]], [[1.5, None], [None, 4]]])
def test_unanimous_and_lone_ratings_stand(Model, table):
    votes = Votes(table, scale="interval")
    assert_allclose(Model().fit_predict(votes), np.asarray(votes))


@both
def test_a_slip_tops_the_list_of_errors(Model):
    table = Y[:50, None] + np.random.default_rng(0).normal(size=(50, 4))
    table[7, 2] += 30
    top = label_error_report(Model().fit(Votes(table, scale="interval"))).iloc[0]
    assert (top["item"], top["annotator"]) == (7, 2) and top["probability"] > 0.99
    assert abs(top["suggested"] - Y[7]) < 10


def test_ordered_classes():
    scale = ["poor", "fair", "good", "great"]
    votes = Votes([["poor", "fair", "great"], ["poor", "poor", "good"]], scale="ordinal", classes=scale)
    assert MajorityVote().fit_predict(votes).tolist() == ["fair", "poor"]
    y = np.arange(600) % 5 + 1
    votes = make_votes(y, error_rates=[0.3] * 5, bias=[0, 0, 0, 0, 1], scale="ordinal", random_state=0)
    model = Consensus().fit(votes)
    assert np.mean(model.labels_ == y) > np.mean(votes == y)
    plain = DawidSkene().fit(votes)  # these errors are independent, so caution would be too timid
    assert_allclose(
        np.mean(plain.label_std_**2), np.mean((plain.label_proba_ @ plain.classes_ - y) ** 2), atol=0.03
    )
    frame = votes.to_frame()
    distance = (frame["label"] - y[frame["item"]]).groupby(frame["annotator"]).agg(["mean", "std"])
    assert_allclose(annotator_report(model).sort_index()[["bias", "error"]], distance, atol=0.1)


def test_a_refit_on_another_scale_leaves_nothing_behind():
    model = Consensus().fit([[0, 1], [1, 1]])
    assert model.confusion_matrices_.shape == (2, 2, 2)
    assert not any(hasattr(model.fit(VOTES), name) for name in ("label_proba_", "confusion_matrices_"))
    assert not hasattr(model.fit([[0, 1], [1, 1]]), "label_std_")


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: DawidSkene().fit(VOTES), "Consensus and MajorityVote take numbers"),
        (lambda: CrowdClassifier().fit(Y[:, None], VOTES), "Consensus and MajorityVote take numbers"),
        (lambda: MultiLabelerOvASVC().fit(Y[:, None], VOTES), "Consensus"),
        (lambda: Consensus().fit(VOTES, gold=["high"] * 1500), "must hold real numbers"),
        (lambda: Consensus().fit(VOTES, gold=GOLD * np.inf), "infinity"),
        (lambda: Consensus().fit(VOTES, proba=Y), "one more annotator"),
        (lambda: Consensus().fit(VOTES).predict_proba(VOTES), "Use predict"),
        (lambda: Consensus().fit(VOTES).predict(Votes(pd.DataFrame([[1, 2]]))), "scale='interval'"),
    ],
)
def test_what_cannot_take_numbers_says_so(fit, message):
    with pytest.raises(ValueError, match=message):
        fit()


def test_a_group_of_everyone_changes_nothing():
    assert_allclose(Consensus([list(range(6))]).fit(VOTES).label_std_, Consensus().fit(VOTES).label_std_)


def test_predict_reads_a_plain_table_on_the_fitted_scale():
    model = Consensus().fit(Votes([[0.5, 0.5, 1], [2.5, 2.5, 2.5]], scale="ordinal"))
    assert model.predict([[2.5, 2.5, None]]) == 2.5


def test_probabilities_in_sorted_order_are_not_taken_for_the_scales_in_silence():
    scale, y = np.array(["low", "mid", "high"], dtype=object), np.arange(30) % 3
    votes = Votes(scale[np.column_stack([y, y])], scale="ordinal", classes=scale)
    proba = pd.DataFrame(0.1 + 0.7 * np.eye(3)[y], columns=scale)
    Consensus().fit(votes, proba=proba.to_numpy()).fit(votes, proba=proba[sorted(scale)])
    with pytest.raises(ValueError, match="In the order 'high', 'low', 'mid'"):
        Consensus().fit(votes, proba=proba[sorted(scale)].to_numpy())


@pytest.mark.parametrize("scale", ["nominal", "interval"])
def test_predict_does_not_lose_its_annotators_in_silence(scale):
    table = pd.DataFrame({"ann": [0, 1, 1], "bo": [0, 1, 0], "cy": [1, 1, 0]})
    named, numbered = (Consensus().fit(Votes(t, scale=scale)) for t in (table, table.to_numpy()))
    assert_array_equal(
        named.predict(table[["cy", "ann"]]), numbered.predict(table.set_axis(range(3), axis=1)[[2, 0]])
    )
    for model, new in [(named, table.to_numpy()), (numbered, table), (numbered, table.to_numpy()[:, 1:])]:
        with pytest.raises(ValueError, match="named as in annotators_"):
            model.predict(new)
    with pytest.raises(ValueError, match="annotator '0' is known already"):
        numbered.predict(pd.DataFrame({"0": [1]}))


def test_predict_reads_a_plain_table_of_tags_that_names_none():
    model = Consensus().fit([[{"a"}, {"a"}], [set(), set()], [{"b"}, {"b"}]] * 5)
    assert model.predict([[set(), set()]]).tolist() == [[0, 0]]


def test_the_error_is_the_sample_deviation_from_the_gold_and_one_vote_gives_none():
    votes = Votes([[1, 5], [4, None], [4, None], [2, None]], scale="interval")
    report = annotator_report(Consensus().fit(votes, gold=[2, 2, 3, None]))
    assert_allclose(report[["bias", "error"]], [[2 / 3, np.std([-1, 2, 1], ddof=1)], [3, np.nan]])
