"""What Consensus adds to the classic models."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.exceptions import NotFittedError

from sklearn_noisyml import Consensus, DawidSkene, MajorityVote, Votes
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import annotator_report

pytestmark = pytest.mark.filterwarnings("error")
by_em = pytest.mark.parametrize("Model", [DawidSkene, Consensus])
Y = np.arange(300) % 3
VOTES = make_votes(Y, error_rates=np.linspace(0.05, 0.6, 8), votes_per_item=4, random_state=0)


def spoil(y, rate, rng):
    n_classes = y.max() + 1
    return np.where(rng.random(len(y)) < rate, (y + rng.integers(1, n_classes, len(y))) % n_classes, y)


def first(y, n):
    return np.where(np.arange(len(y)) < n, y, np.nan)


def overconfidence(model, y):
    return model.label_proba_.max(axis=1).mean() - np.mean(model.labels_ == y)


def test_items_that_mislead_everyone_lower_the_confidence():
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    looks = 2 * y - 1 + 0.9 * rng.normal(size=2000)
    table = (looks[:, None] + rng.normal(size=(2000, 7)) > 0).astype(int)
    classic, ours = (overconfidence(Model().fit(table), y) for Model in (DawidSkene, Consensus))
    assert classic > 0.1 and abs(ours) < 0.6 * classic


@pytest.fixture(scope="module")
def copycats():
    """Three people see some items each. Three models see all, and copy one source that is 25% wrong."""
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=1500)
    source = spoil(y, 0.25, rng)
    people = {name: np.where(rng.random(1500) < 0.6, spoil(y, 0.1, rng), np.nan) for name in "abc"}
    return pd.DataFrame(people | {name: spoil(source, 0.02, rng) for name in "xyz"}), y


@pytest.mark.parametrize(("related", "n_gold"), [([["x", "y", "z"]], 0), (None, 150)])
def test_a_hint_or_gold_unmasks_annotators_who_copy_each_other(copycats, related, n_gold):
    table, y = copycats
    model = Consensus(related).fit(table, gold=first(y, n_gold))
    assert np.mean(model.labels_ == y) > np.mean(DawidSkene().fit_predict(table) == y) + 0.1
    error = annotator_report(model)["accuracy"] - table.eq(y, axis=0).sum() / table.count()
    assert error.abs().max() < (0.11 if related else 0.06)  # a hint does not say how much is copied


@by_em
def test_a_rare_class_is_not_explained_away(Model):
    y = (np.arange(5000) < 50).astype(int)
    votes = make_votes(y, error_rates=np.linspace(0.05, 0.25, 20), votes_per_item=5, random_state=0)
    assert np.sum(Model().fit_predict(votes) != y) < 30  # the majority errs on over 100


@by_em
def test_rules_that_vote_one_class_and_annotators_who_always_say_the_same(Model):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=900)
    rules = [np.where(rng.random(900) < np.where(y == k, 0.5, 0.03), k, np.nan) for k in [0, 1, 2] * 3]
    fired = np.isfinite(rules).any(axis=0)
    assert np.mean(Model().fit_predict(np.column_stack(rules)[fired]) == y[fired]) > 0.88
    honest = [spoil(y, 0.1, rng) for _ in range(3)]
    assert np.mean(Model().fit_predict(np.column_stack(honest + [0 * y] * 8)) == y) > 0.96


@by_em
def test_a_little_gold_sides_with_an_honest_minority(Model):
    y = np.arange(800) % 2
    votes = make_votes(y, error_rates=[0.1, 0.1, 0.9, 0.9, 0.9], random_state=0)
    assert np.mean(Model().fit_predict(votes, gold=first(y, 40)) == y) > 0.97


@by_em
@pytest.mark.parametrize("n_annotators", [1, 3])
def test_gold_that_was_picked_for_its_errors_does_not_turn_the_right_votes(Model, n_annotators):
    y = np.arange(1000) % 2
    votes = make_votes(y, error_rates=[0.25] * n_annotators, random_state=0)
    is_wrong = votes != y
    with pytest.warns(UserWarning, match="only corrections"):
        labels = Model().fit_predict(votes, gold=np.where(is_wrong & (np.cumsum(is_wrong) <= 100), y, np.nan))
    assert np.sum(labels != y) <= is_wrong.sum() - 100


@pytest.mark.parametrize("gold", [np.where(Y == 0, 0, np.nan), first(Y, 3), Y, [7] + [None] * 299])
def test_gold_of_one_class_on_three_items_on_all_or_of_a_new_class(gold):
    is_picked = np.count_nonzero(pd.notna(gold)) == 100
    with pytest.warns(UserWarning, match="holds one class") if is_picked else nullcontext():
        labels, known = Consensus().fit_predict(VOTES, gold=gold), pd.notna(gold)
    assert_array_equal(labels[known], np.asarray(gold)[known])
    assert np.mean(labels == Y) > np.mean(Consensus().fit_predict(VOTES) == Y) - 0.03


def test_proba_gets_the_say_that_it_earns():
    rng = np.random.default_rng(0)
    votes = make_votes(Y, error_rates=[0.3] * 5, votes_per_item=2, random_state=0)
    good = np.exp(3 * np.eye(3)[Y] + rng.normal(size=(300, 3))) ** 5  # far too sure
    good, useless = good / good.sum(axis=1, keepdims=True), rng.dirichlet([0.1] * 3, size=300)
    alone, helped, hindered = (
        np.mean(Consensus().fit_predict(votes, proba=p) == Y) for p in (None, good, useless)
    )
    assert helped > 0.9 > 0.8 > alone and hindered > alone - 0.05
    by_name = pd.DataFrame(good)[[2, 0, 1]]
    assert np.mean(Consensus().fit_predict(votes, proba=by_name, gold=[7] + [None] * 299) == Y) > 0.9


@pytest.mark.parametrize(
    "y", [Y, np.column_stack([Y == 0, Y > 0, Y == 2]).astype(int)], ids=["classes", "tags"]
)
def test_predict_repeats_the_fit_on_any_part_of_its_votes(y):
    votes = make_votes(y, error_rates=np.linspace(0.05, 0.4, 6), votes_per_item=3, random_state=0)
    model = Consensus([[0, 1]]).fit(votes, gold=[*y[:30], *[y[0] * np.nan] * 270])
    frame = votes[40:43].to_frame()  # fewer annotators, and perhaps fewer classes
    part = Votes.from_long(frame, item="item", annotator="annotator", label="label")
    assert_allclose(model.predict_proba(part), model.label_proba_[40:43])
    assert_array_equal(model.predict(votes)[30:], model.labels_[30:])


def test_a_new_annotator_counts_between_the_best_and_the_worst():
    model = Consensus().fit(VOTES)
    best, new, worst = model.predict_proba(pd.DataFrame(np.where(np.eye(3), 1, np.nan), columns=[0, 99, 7]))[
        :, 1
    ]
    assert best > new > worst
    assert model.predict(pd.DataFrame({7: [0], 98: [2], 99: [2]})) == 2


def test_refitting_refreshes_the_confusion_matrices():
    model = Consensus()
    assert not hasattr(model, "confusion_matrices_")
    assert model.fit(VOTES).confusion_matrices_.shape == (8, 3, 3)
    assert model.fit([[0, 1], [1, 1]]).confusion_matrices_.shape == (2, 2, 2)


@pytest.mark.parametrize("Model", [MajorityVote, DawidSkene, Consensus])
def test_thousands_of_annotators_with_a_hundred_classes(Model):
    y = np.arange(500) % 100
    votes = make_votes(y, error_rates=np.full(5100, 0.05), votes_per_item=3, random_state=0)
    assert np.mean(Model().fit_predict(votes) == y) > 0.98


def test_an_item_with_thousands_of_votes():
    table = np.full((3, 3000), np.nan)
    table[0], table[1:, :3] = np.arange(3000) % 10 > 0, [[0], [1]]
    model = Consensus().fit(table)
    assert model.labels_.tolist() == [1, 0, 1] and np.isfinite(model.label_proba_).all()


@pytest.mark.parametrize(
    ("related", "message"),
    [([[0, "gpt"]], "'gpt'.*not among"), ([0, 1], "list of groups"), ([[0, 1], [1, 2]], "in two groups")],
)
def test_bad_groups_are_named(related, message):
    with pytest.raises(ValueError, match=message):
        Consensus(related).fit(VOTES)


def test_predict_names_what_it_cannot_take():
    with pytest.raises(NotFittedError):
        Consensus().predict(VOTES)
    model = Consensus().fit(VOTES)
    with pytest.raises(ValueError, match="5, which is not among the classes"):
        model.predict([[0, 5] * 4])
    with pytest.raises(ValueError, match="single classes"):
        model.predict([[{0}, {1}] * 4])


@pytest.mark.parametrize(("name", "floor"), [("bird", 0.86), ("MS", 0.79), ("web", 0.82)])
def test_real_crowds(data_dir, name, floor):
    answers, truth = (pd.read_csv(data_dir / "real" / name / f"{part}.csv") for part in ("votes", "truth"))
    votes = Votes.from_long(answers, item="item", annotator="annotator", label="label")
    labels = pd.Series(Consensus().fit_predict(votes), votes.items)
    assert np.mean(labels[truth["item"]].to_numpy() == truth["label"]) > floor


@pytest.mark.parametrize("has_proba", [False, True])
def test_lone_votes_stand_when_nothing_can_judge_them(has_proba):
    y = np.arange(1000) % 10
    votes = make_votes(y, error_rates=[0.25] * 20, votes_per_item=1, random_state=0)
    proba = np.random.default_rng(0).dirichlet(np.ones(10), size=1000) if has_proba else None
    assert_array_equal(Consensus().fit_predict(votes, proba=proba), votes)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_second_votes_do_not_exchange_the_classes(seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(5, 2000, p=[0.1, 0.15, 0.15, 0.25, 0.35])
    near_miss = np.clip(y[:, None] + rng.choice([-1, 0, 1], (2000, 100), p=[0.25, 0.5, 0.25]), 0, 4)
    n_votes = 1 + (rng.random((2000, 1)) < 0.1)
    votes = Votes(np.where(rng.random((2000, 100)).argsort(axis=1) < n_votes, near_miss, np.nan))
    assert np.mean(Consensus().fit_predict(votes) == y) > np.mean(votes == y) - 0.02


@by_em
def test_annotators_with_favourites_do_not_give_one_class_every_item(Model):
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 2
    table = 1.6 * (y[:, None] - 0.5) + rng.normal(0.3, 1, 200) + rng.normal(size=(1000, 200)) > 0
    votes = Votes(np.where(rng.random(table.shape).argsort(axis=1) < 3, table, np.nan))
    assert np.mean(Model().fit_predict(votes) == y) > 0.75  # crowd-kit: 0.77; one class: 0.5


def test_gold_on_lone_votes_is_not_learnt_by_heart():
    y = np.arange(1500) % 5
    votes = make_votes(y, error_rates=[0.3] * 100, votes_per_item=1, random_state=0)
    model = Consensus().fit(votes, gold=first(y, 150))
    assert np.mean(model.labels_[150:] == y[150:]) > np.mean((votes == y)[150:]) - 0.01
    assert model.label_proba_[150:].max(axis=1).mean() == pytest.approx(0.7, abs=0.07)


@pytest.mark.parametrize("per_item", [1, 2, 5])
def test_corrections_alone_teach_nothing_beside_scores_and_say_so(per_item):
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    votes = make_votes(y, error_rates=np.linspace(0.1, 0.45, 20), votes_per_item=per_item, random_state=0)
    proba = softmax(np.eye(2)[y] + rng.normal(size=(2000, 2)), axis=1)
    before = Consensus().fit_predict(votes, proba=proba)
    is_picked = (before != y) & (np.cumsum(before != y) <= 100)
    with pytest.warns(UserWarning, match="only corrections"):
        after = Consensus().fit_predict(votes, proba=proba, gold=np.where(is_picked, y, np.nan))
    assert np.mean(after != np.where(is_picked, y, before)) < 0.005


def test_scores_that_the_same_items_mislead_are_not_counted_twice():
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 4
    looks = 1.5 * np.eye(4)[y] + 0.7 * rng.normal(size=(2000, 4))
    table = (looks[:, None] + rng.gumbel(size=(2000, 3, 4)) / 2).argmax(axis=2)
    proba = softmax(looks + 0.3 * rng.normal(size=(2000, 4)), axis=1)
    assert abs(overconfidence(Consensus().fit(table, proba=proba), y)) < 0.06


@by_em
@pytest.mark.parametrize(("second_votes", "invented"), [(0.1, 0.01), (0.1, 0.2), (1, 0.15)])
def test_a_rare_tag_does_not_take_every_item_where_votes_are_few(Model, second_votes, invented):
    rng = np.random.default_rng(0)
    truth = rng.random((3000, 2)) < 0.03
    marked = rng.random((3000, 3, 2)) < np.where(truth, 0.65, invented)[:, None]
    is_cast = rng.random((3000, 3)).argsort(axis=1) < 1 + (rng.random((3000, 1)) < second_votes)
    item, annotator = np.nonzero(is_cast)
    tags = [set(np.flatnonzero(row).tolist()) for row in marked[is_cast]]
    long = pd.DataFrame({"item": item, "annotator": annotator, "label": tags})
    votes = Votes.from_long(long, item="item", annotator="annotator", label="label")
    assert np.mean(Model().fit_predict(votes) != truth) < np.mean(np.asarray(votes) != truth) + 0.01


def test_annotators_do_not_take_the_blame_for_weak_scores():
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 3
    table = np.column_stack([spoil(y, 0.25, rng) for _ in range(200)])
    n_votes = 1 + (rng.random((1000, 1)) < 0.15)
    votes = Votes(np.where(rng.random(table.shape).argsort(axis=1) < n_votes, table, np.nan))
    proba = softmax(0.6 * np.eye(3)[y] + rng.normal(size=(1000, 3)), axis=1)
    assert np.mean(Consensus().fit_predict(votes, proba=proba) == y) > np.mean(votes == y) - 0.02


@by_em
@pytest.mark.parametrize("n_rules", [5, 12, 40])
def test_rules_of_unequal_reach_for_classes_of_unequal_size(Model, n_rules):
    rng = np.random.default_rng(0)
    y, voted = rng.choice(4, 2000, p=[0.1, 0.2, 0.3, 0.4]), np.arange(n_rules) % 4
    rate = rng.choice([0.05, 0.3], n_rules) * np.where(y[:, None] == voted, 1, rng.uniform(0, 0.3, n_rules))
    table = np.where(rng.random(rate.shape) < rate, voted, np.nan)
    fired = np.isfinite(table).any(axis=1)
    votes = Votes(table[fired])
    assert np.mean(Model().fit_predict(votes) == y[fired]) > np.mean(votes == y[fired]) - 0.02


def test_a_catch_all_rule_does_not_overrule_the_specific_ones():
    """One rule names class 0 for most items, whatever their class. Ten others fire seldom and are right."""
    rng = np.random.default_rng(0)
    y = rng.integers(5, size=3000)
    rules = {f"rule {n}": np.where((y == n % 5) & (rng.random(3000) < 0.2), y, np.nan) for n in range(10)}
    is_covered = pd.DataFrame(rules).notna().any(axis=1)
    rules["catch-all"] = np.where(rng.random(3000) < 0.7, 0, np.nan)
    # The majority is a tie on most of those items, and would get about two in three right.
    assert np.mean((Consensus().fit_predict(pd.DataFrame(rules)) == y)[is_covered]) > 0.9
