"""What must hold on any data, tried on seeded simulations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from sklearn_noisyml import (
    Consensus,
    CrowdClassifier,
    DawidSkene,
    DenoisedClassifierCV,
    LabelDenoiser,
    MajorityVote,
    NoisyLabelTransformer,
    Votes,
)
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import annotator_report
from sklearn_noisyml.labeling import suggest_checks

pytestmark = pytest.mark.filterwarnings("ignore:The held-out scores")
seeds = pytest.mark.parametrize("seed", range(4))


def items(seed, shares, distance, n=1500):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n, p=shares)
    return distance * np.eye(6)[y] + rng.normal(size=(n, 6)), y


def held_out(X, y):
    return cross_val_predict(LogisticRegression(), X, y, method="predict_proba")


def gold_at(rows, y):
    return np.where(np.isin(np.arange(len(y)), rows), y, np.nan)


def log_loss(proba, y):
    return -np.log(proba[np.arange(len(y)), y]).mean()


@seeds
@pytest.mark.parametrize("shares", [[0.97, 0.03], [0.5, 0.5], [0.7, 0.2, 0.07, 0.03]], ids=str)
@pytest.mark.parametrize("distance", [0, 0.6, 1.5, 4])
def test_clean_labels_stay(seed, shares, distance):
    X, y = items(seed, shares, distance)
    assert np.mean(LabelDenoiser().fit(y, held_out(X, y)).labels_ != y) < 0.03


@seeds
@pytest.mark.parametrize("refit", [True, False])
def test_clean_labels_keep_their_shares_in_the_predictions(seed, refit):
    X, y = items(seed, [0.94, 0.06], 0.6)
    model = DenoisedClassifierCV(LogisticRegression(), cv=3, refit=refit, random_state=0).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.2)


@seeds
@pytest.mark.parametrize("n_gold", [0, 100])
@pytest.mark.parametrize("shares", [[0.6, 0.4], [0.5, 0.3, 0.2]], ids=str)
def test_one_label_is_one_vote(seed, n_gold, shares):
    X, y = items(seed, shares, 2)
    noisy, gold = NoisyLabelTransformer(0.25, random_state=seed).fit_transform(y), gold_at(range(n_gold), y)
    proba = held_out(X, noisy)
    assert_allclose(
        Consensus().fit(noisy, proba=proba, gold=gold).label_proba_,
        LabelDenoiser().fit(noisy, proba, gold=gold).label_proba_,
        atol=0.01,
    )


@seeds
@pytest.mark.parametrize("picks", ["random", "suggested"])
def test_more_gold_helps_where_the_annotators_share_a_bias(seed, picks):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=2000)
    table = (2 * y[:, None] - 1.8 + rng.normal(0, 0.6, (2000, 1)) + rng.normal(size=(2000, 5)) > 0).astype(
        int
    )
    model = Consensus().fit(table)
    order = (
        suggest_checks(model, 2000, random_state=seed)["item"] if picks == "suggested" else np.arange(2000)
    )
    rest = np.setdiff1d(np.arange(2000), order[:300])
    none, few, many = (
        log_loss(model.fit(table, gold=gold_at(order[:n], y)).label_proba_[rest], y[rest])
        for n in (0, 40, 300)
    )
    assert many < 0.95 * none and many < few < none + 0.01


@pytest.mark.parametrize("n_gold", [1, 5, 10])
def test_a_handful_of_gold_does_no_harm(n_gold):
    for seed in range(15):
        y = np.random.default_rng(seed).integers(2, size=600)
        votes = make_votes(y, error_rates=[0.2] * 3, random_state=100 + seed)
        before, after = (
            np.sum(Consensus().fit_predict(votes, gold=gold_at(range(n), y)) != y) for n in (0, n_gold)
        )
        assert after < 1.25 * before


def test_random_gold_teaches_even_if_the_majority_is_mostly_wrong():
    y = np.arange(1000) % 4
    seen = np.where(y == 0, 0, y % 3 + 1)  # three of the four classes are taken for another
    votes = make_votes(seen, error_rates=[0.1] * 5, random_state=0)
    assert np.mean(Consensus().fit_predict(votes, gold=gold_at(range(100), y)) == y) > 0.9


@seeds
@pytest.mark.parametrize("Model", [DawidSkene, Consensus])
@pytest.mark.parametrize("n_gold", [0, 50])
def test_one_changed_vote_or_check_changes_the_other_items_little(seed, Model, n_gold):
    y = np.random.default_rng(seed).integers(3, size=600)
    table = np.column_stack([make_votes(y, error_rates=[0.25], random_state=10 * seed + k) for k in range(4)])
    changed, gold = table.copy(), gold_at(range(n_gold), y)
    changed[-1, 0] = (table[-1, 0] + 1) % 3
    before = Model().fit(table, gold=gold).label_proba_
    for after in (
        Model().fit(changed, gold=gold),
        Model().fit(table, gold=gold_at([*range(n_gold), 599], y)),
    ):
        assert np.abs(after.label_proba_ - before)[:-1].mean() < 0.01


@seeds
@pytest.mark.parametrize("distance", [0.6, 1.5, 3])
def test_slightly_other_probabilities_give_slightly_other_doubts(seed, distance):
    X, y = items(seed, [0.6, 0.3, 0.1], distance)
    noisy = NoisyLabelTransformer(0.2, random_state=seed).fit_transform(y)
    proba = held_out(X, noisy)
    moved = softmax(np.log(proba) + np.random.default_rng(seed).normal(0, 0.01, proba.shape), axis=1)
    before, after = (LabelDenoiser().fit(noisy, part).label_error_proba_ for part in (proba, moved))
    assert np.abs(after - before).mean() < 0.01


@seeds
@pytest.mark.parametrize(("n_grades", "n_raters"), [(5, 3), (7, 5)])
def test_the_consensus_of_grades_is_no_worse_than_their_median(seed, n_grades, n_raters):
    y = np.random.default_rng(seed).integers(n_grades, size=1000)
    votes = make_votes(y, error_rates=[0.6] * n_raters, scale="ordinal", random_state=seed + 50)
    median, ours = (Model().fit_predict(votes) for Model in (MajorityVote, Consensus))
    assert np.mean(ours == y) > np.mean(median == y) - 0.02
    assert np.bincount(ours).min() > 500 / n_grades


@seeds
def test_weak_features_leave_good_lone_votes_alone(seed):
    X, y = items(seed, [0.5, 0.5], 0.7, n=400)
    votes = make_votes(y, error_rates=[0.05] * 3, votes_per_item=1, random_state=seed + 50)
    assert np.sum(CrowdClassifier().fit(X, votes).labels_ != y) < 1.5 * np.sum(votes != y)


@seeds
def test_of_two_annotators_either_may_be_the_good_one(seed):
    votes = make_votes(np.arange(1000) % 2, error_rates=[0.05, 0.3], random_state=seed)
    report = annotator_report(Consensus().fit(votes))
    assert (report["accuracy_low"] < 0.7).all() and (report["accuracy_high"] > 0.95).all()


def test_a_group_of_everyone_changes_nothing():
    table = np.random.default_rng(0).integers(2, size=(100, 4))
    assert_allclose(Consensus([range(4)]).fit(Votes(table)).label_proba_, Consensus().fit(table).label_proba_)


@pytest.mark.parametrize(("n_annotators", "n_classes"), [(1000, 60), (30, 60), (1500, 2)])
def test_sparse_tables_do_not_learn_their_own_items_by_heart(n_annotators, n_classes):
    rng, shares = np.random.default_rng(0), np.arange(1, n_classes + 1) ** -0.7
    y, rates = rng.choice(n_classes, 2500, p=shares / shares.sum()), rng.uniform(0.05, 0.5, n_annotators)
    votes = make_votes(y, error_rates=rates, votes_per_item=3, random_state=0)
    # The majority's ties go to the first class, which here is the commonest and so the best guess.
    assert np.mean(Consensus().fit_predict(votes) == y) > np.mean(votes == y) - 0.02


@seeds
def test_a_group_does_not_lose_to_one_poor_outsider(seed):
    y = np.arange(1500) % 3
    votes = make_votes(y, error_rates=[0.13] * 4 + [0.47], random_state=seed)
    assert np.mean(Consensus([range(4)]).fit_predict(votes) == y) > 0.93
    numbers = np.random.default_rng(seed).normal(size=1500)
    ratings = make_votes(numbers, error_rates=[0.3] * 4 + [2], scale="interval", random_state=seed)
    assert np.std(Consensus([range(4)]).fit_predict(ratings) - numbers) < 1.2 * np.std(
        np.asarray(ratings) - numbers
    )


@seeds
@pytest.mark.parametrize("Model", [DawidSkene, Consensus])
def test_three_votes_reveal_that_a_class_is_rare(seed, Model):
    y = (np.arange(3000) % 20 == 0).astype(int)
    votes = make_votes(y, error_rates=[0.15] * 3, random_state=seed)
    assert np.mean(Model().fit_predict(votes) == y) > 0.965 > 0.95 > np.mean(votes == y)


@pytest.mark.parametrize("seed", range(20))
def test_ten_random_checks_do_not_mislead_about_three_equal_annotators(seed):
    """By chance, so few checks may make one annotator look far better than the others."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=600)
    votes = make_votes(y, error_rates=[0.2] * 3, votes_per_item=3, random_state=100 + seed)
    gold = np.where(np.isin(np.arange(600), rng.permutation(600)[:10]), y, np.nan)
    n_wrong = np.sum(Consensus().fit_predict(votes) != y)
    assert np.sum(Consensus().fit_predict(votes, gold=gold) != y) < 1.25 * n_wrong
