"""What the learner makes of labels, features and answers."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

from sklearn_noisyml import Consensus, Votes
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.project.learning import Data, Learner, fit_baseline

N = 400
X, BLOB = make_blobs(N, centers=[(0, 5), (5, 0), (-5, 0), (0, -5)], random_state=0)
TRUTH = np.array(["a", "b", "c", "c"], dtype=object)[BLOB]
RULE = np.array(["a", "b", "c", "b"], dtype=object)[BLOB]  # wrong on a whole blob, which nothing reveals
FLIPPED = np.where(np.arange(N) % 10 == 0, np.where(TRUTH == "a", "b", "a"), TRUTH)
COIN = np.arange(N) % 2  # classes of which the features say nothing


def one_each(labels, **settings):
    return Votes(pd.DataFrame({"label": labels}), **settings)


def learner_of(votes, **columns):
    """A learner whose baseline has been through a file."""
    data = Data(votes=votes if isinstance(votes, Votes) else one_each(votes), **{"X": X} | columns)
    file = io.BytesIO()
    np.savez(file, **fit_baseline(data))
    file.seek(0)
    return Learner(data, np.load(file, allow_pickle=False))


def answers_to(rows, truth=TRUTH):
    return {int(row): truth[row] for row in rows}


@pytest.fixture(scope="module")
def ruled():
    return learner_of(RULE)


@pytest.fixture(scope="module")
def flipped():
    return learner_of(FLIPPED)


def test_plain_errors_are_proposed_and_asked_first_only_while_they_are_in_the_output(flipped):
    findings = flipped.learn({})
    is_wrong = FLIPPED != TRUTH
    assert np.mean(findings.label == TRUTH) > 0.98
    assert_array_equal(findings.is_proposed, findings.label != FLIPPED)
    assert is_wrong[findings.order(apply=False)[:40]].mean() > 0.9
    assert findings.risk(apply=True).sum() < findings.risk(apply=False).sum() / 2
    assert findings.probability[findings.order(apply=True)[0]] == findings.probability.min()


def test_copies_of_a_doubtful_row_are_not_all_asked_at_once():
    features = np.random.default_rng(0).normal(size=(N, 20))
    features[:10] = features[0]
    findings = learner_of(COIN, X=features).learn({})
    order = replace(findings, urgency=np.where(np.arange(N) < 10, 0.4, 0.3)).order(apply=True)
    assert order[0] < 10
    assert (order[1:10] >= 10).all()
    assert sorted(order) == list(range(N))


def test_answers_mend_an_error_that_the_features_had_learnt(ruled):
    assert not ruled.learn({}).is_proposed[BLOB == 3].any()
    answers = answers_to(range(60))
    assert np.mean(ruled.learn(answers).label == TRUTH) > 0.97
    assert np.mean(ruled.final_model(answers).predict(X) == TRUTH) > 0.95


def test_answers_that_hold_only_corrections_do_not_condemn_the_other_labels(flipped):
    findings = flipped.learn(answers_to(np.flatnonzero(FLIPPED != TRUTH)))
    assert np.mean(findings.label == TRUTH) > 0.98


def test_answered_dropped_and_unusable_rows_are_not_asked_and_keep_their_labels():
    learner = learner_of(FLIPPED, usable=np.arange(N) != 20)
    findings = learner.learn({0: "c", 1: TRUTH[1]}, dropped=[10])
    assert findings.label[[0, 10, 20]].tolist() == ["c", FLIPPED[10], FLIPPED[20]]
    assert_allclose(findings.probability[[0, 1, 10, 20]], [1, 1, np.nan, np.nan])
    assert_allclose(findings.doubt[[0, 1, 10, 20]], [FLIPPED[0] != "c", 0, np.nan, np.nan])
    for apply in (False, True):
        assert sorted(findings.order(apply)) == sorted(set(range(N)) - {0, 1, 10, 20})


def test_a_held_out_row_has_not_learnt_from_its_own_answer(ruled):
    answers = answers_to(range(60))
    rows = [7, 2, 30, 4]
    before = ruled.held_out(answers, rows)
    after = ruled.held_out(answers | {30: "a" if TRUTH[30] != "a" else "b"}, rows)
    assert_array_equal(before.proba[2], after.proba[2])
    assert before.label.tolist() == TRUTH[rows].tolist()
    assert not before.is_answered.any()
    assert len(ruled.held_out(answers, []).label) == 0


def test_an_answer_may_add_a_class(ruled):
    truth = np.where(BLOB == 3, "ab", TRUTH)
    answers = answers_to(range(80), truth)
    findings = ruled.learn(answers)
    assert findings.classes.tolist() == ["a", "ab", "b", "c"]
    assert np.mean(findings.label == truth) > 0.95
    assert findings.likely(int(np.argmax(BLOB == 3)), 1) == ["ab"]
    assert ruled.final_model(answers).classes_.tolist() == ["a", "ab", "b", "c"]


def test_rows_without_a_label_are_filled_in():
    findings = learner_of(np.where(np.arange(N) < 40, TRUTH, None)).learn({})
    assert np.mean(findings.label == TRUTH) > 0.95
    assert np.isnan(findings.doubt[40:]).all()
    assert not findings.is_proposed[40:].any()
    assert_allclose(findings.risk(apply=False)[40:], 1 - findings.probability[40:])


@pytest.mark.parametrize("n_labels", [1, 2, 3])
def test_hardly_any_label_is_enough_to_start(n_labels):
    votes = one_each(np.where(np.arange(N) < n_labels, TRUTH, None), classes=["a", "b", "c"])
    findings = learner_of(votes).learn(answers_to(range(100, 160)))
    assert np.mean(findings.label == TRUTH) > 0.9


def test_a_class_of_one_row_keeps_its_label():
    labels = np.where(np.arange(N) == 5, "rare", TRUTH)
    assert learner_of(labels).learn({}).label[5] == "rare"


def test_nothing_outside_the_training_split_is_corrected_or_reaches_the_model():
    is_training = np.arange(N) < 300
    learner = learner_of(FLIPPED, is_training=is_training)
    findings = learner.learn({})
    assert_array_equal(findings.label[300:], FLIPPED[300:])
    assert (findings.doubt[300:][(FLIPPED != TRUTH)[300:]] > 0.5).mean() > 0.8
    assert findings.order(apply=True)[0] >= 300

    scrambled = learner_of(np.where(is_training, FLIPPED, "a"), is_training=is_training)
    model = scrambled.final_model(answers_to(range(300, 340), RULE))
    assert_allclose(model.predict_proba(X), learner.final_model({}).predict_proba(X), atol=1e-3)


def test_copies_in_one_group_do_not_vouch_for_each_other():
    rows = np.tile(np.arange(200), 2)
    learner = learner_of(FLIPPED[rows], X=X[rows], groups=rows)
    assert np.mean(learner.learn({}).label == TRUTH[rows]) > 0.98


def test_the_checks_show_which_source_errs():
    vendor = np.array(["good", "fine", "bad", None, "good"], dtype=object)[np.arange(N) % 5]
    labels = np.where(vendor == "bad", 1 - COIN, COIN)
    findings = learner_of(labels, sources=[vendor]).learn(answers_to(range(80), COIN))
    assert np.mean(findings.label == COIN) > 0.97


@pytest.mark.parametrize(("label_errs", "opinion_errs"), [(0.3, 0.03), (0.03, 0.3)])
def test_the_checks_show_whether_the_label_or_an_opinion_is_to_be_believed(label_errs, opinion_errs):
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(N) < label_errs, 1 - COIN, COIN)
    opinion = np.where(rng.random(N) < opinion_errs, 1 - COIN, COIN)
    opinion[-1] = 7  # no class of the labels
    findings = learner_of(labels, opinions=[one_each(opinion)]).learn(answers_to(range(80), COIN))
    assert np.mean(findings.label == COIN) > 0.93


def test_tags_are_learnt_and_an_answer_may_add_one():
    truth = np.array([frozenset(tags) for tags in (["up"], ["side", "new"], ["side"], ["low"])])[BLOB]
    given = np.array([frozenset(tags) for tags in (["up"], ["side"], ["side"], ["low", "up"])])[BLOB]
    learner = learner_of(given)
    assert_array_equal(learner.data.given, given)
    answers = answers_to(range(100), truth)
    findings = learner.learn(answers)
    assert np.mean(findings.label == truth) > 0.95
    assert (findings.rival != given).all()
    predicted = learner.final_model(answers).predict(X)
    assert np.mean([set(findings.classes[row == 1]) for row in predicted] == truth) > 0.9


def test_votes_without_features_get_the_belief_of_consensus():
    votes = make_votes(TRUTH, error_rates=[0.1, 0.3, 0.4, 0.4], random_state=0)
    learner = learner_of(votes, X=None, is_votes=True)
    for n_answers in (0, 50):
        answers = answers_to(range(n_answers))
        expected = Consensus().fit(votes, gold=np.where(np.arange(N) < n_answers, TRUTH, None)).label_proba_
        assert_allclose(learner.learn(answers).proba, expected, atol=1e-3)
        assert_allclose(learner.consensus(answers).label_proba_, expected)
    assert learner.final_model({}) is None


def test_votes_that_tie_give_no_label():
    votes = Votes([["a", "b", None], ["a", "b", "b"], [None, None, None], ["a", None, None]])
    assert Data(votes=votes, is_votes=True).given.tolist() == [None, "b", None, "a"]


def test_a_new_batch_is_scored_as_the_own_rows_are(flipped):
    X_new, blob = make_blobs(N, centers=[(0, 5), (5, 0), (-5, 0), (0, -5)], random_state=1)
    scores = flipped.score_batch(X_new, {})
    truth = np.array(["a", "b", "c", "c"])[blob]
    assert np.mean(scores.classes[scores.proba.argmax(axis=1)] == truth) > 0.97
    assert scores.proba.max(axis=1).mean() == pytest.approx(scores.known.max(axis=1).mean(), abs=0.02)


def test_numbers_have_their_slips_undone_and_their_gaps_filled():
    truth = (50 + 3 * X[:, 0] + np.random.default_rng(0).normal(size=N)).round(1)
    given = truth.copy()
    given[:3] = [1000 * truth[0], -truth[1], np.nan]
    learner = learner_of(one_each(given, scale="interval"))
    findings = learner.learn(answers_to(range(10, 40), truth), dropped=[5])
    assert_allclose(findings.label[:2].astype(float), truth[:2])
    assert findings.label[2] == pytest.approx(truth[2], abs=4)
    assert np.flatnonzero(findings.is_proposed).tolist() == [0, 1]
    assert {0, 1} < set(findings.order(apply=False)[:3])
    assert learner.held_out(answers_to(range(10, 40), truth), [12, 11]).label.tolist() == [
        truth[12],
        truth[11],
    ]
    assert_allclose(learner.final_model({}).predict(X), truth, atol=5)
    assert_allclose(learner.score_batch(X[:5], {}).value, truth[:5], atol=4)


def test_ratings_learn_a_bias_that_all_raters_share():
    truth = X[:, 0]
    ratings = truth[:, None] + 3 + np.random.default_rng(0).normal(size=(N, 4))
    learner = learner_of(Votes(ratings, scale="interval"), X=None, is_votes=True)
    findings = learner.learn(answers_to(range(100), truth))
    assert abs(np.mean(findings.label[100:] - truth[100:])) < 0.5
    assert sorted(findings.order(apply=False)) == list(range(100, N))


def test_the_final_model_predicts_grades_that_are_no_whole_numbers():
    grades = np.array([0.5, 1.0, 2.5, 2.5])[BLOB]
    assert np.mean(learner_of(one_each(grades, scale="ordinal")).final_model({}).predict(X) == grades) > 0.95


def test_with_every_row_dropped_there_is_no_model_and_nothing_to_ask(flipped):
    with pytest.raises(ValueError, match="No row is left"):
        flipped.final_model({}, dropped=range(N))
    assert len(flipped.learn({}, dropped=range(N)).order(apply=True)) == 0
    with pytest.raises(ValueError, match="fewer than two rows"):
        flipped.score_batch(X, {}, dropped=range(N))


def test_a_baseline_of_another_release_is_refused(ruled):
    with pytest.raises(ValueError, match="another release"):
        Learner(replace(ruled.data), {"version": np.array(0)})
