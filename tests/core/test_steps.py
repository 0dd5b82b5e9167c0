"""Each step of the core against a formula or another library."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from sklearn_noisyml import Consensus, DawidSkene, Votes
from sklearn_noisyml._core import NoiseForm, _priors, fit_core, make_vote_matrix
from sklearn_noisyml._core._likelihood import Likelihood
from sklearn_noisyml._core._noise_prior import NoiseLevel
from sklearn_noisyml._core._regression import Term, fit_softmax
from sklearn_noisyml._core._scores import ScoreTerms, _predict_columns
from sklearn_noisyml._core._vote_matrix import median_logits
from sklearn_noisyml._core._vote_sample import sample_votes
from sklearn_noisyml._target import read_votes
from sklearn_noisyml.aggregation._matrix import to_matrix
from sklearn_noisyml.datasets import make_votes

Y = np.arange(300) % 3
VOTES = make_votes(Y, error_rates=np.linspace(0.05, 0.6, 8), votes_per_item=3, random_state=0)
MATRIX = to_matrix(VOTES, read_votes(VOTES).gold_answers, np.ones(300))


def test_the_sums_of_both_em_steps_match_plain_loops():
    rng = np.random.default_rng(0)
    table, belief = rng.normal(size=(8, 3, 3)), rng.dirichlet([1, 1, 1], 300)
    sums, counts = np.zeros((300, 3)), np.zeros((8, 3, 3))
    for item, annotator, label in VOTES.to_frame().itertuples(index=False):
        sums[item] += table[annotator, label]
        counts[annotator, label] += belief[item]
    annotator, _, answer = MATRIX.responses
    assert_allclose(MATRIX.add_up(table[annotator, answer])[:, 0], sums)
    assert_allclose(MATRIX.count_truths(belief[:, None], np.ones((300, 1))), counts[annotator, answer])


def test_the_softmax_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    X, weight = rng.normal(size=(300, 4)) + np.eye(4)[Y], rng.uniform(0.5, 2, 300)
    [ours], _ = fit_softmax(np.zeros((300, 3)), [Term(X, 0.5)], np.eye(3)[Y], weight)
    theirs = LogisticRegression(C=0.5**2, fit_intercept=False, tol=1e-10).fit(X, Y, weight)
    assert_allclose(ours.T, theirs.coef_, atol=0.01)


def test_tags_are_predicted_from_each_other_as_by_refitting_without_each_row():
    given, scored = np.random.default_rng(0).normal(size=(2, 30, 3))
    others = np.hstack([given[:, 1:], scored])
    expected = cross_val_predict(Ridge(6, fit_intercept=False), others, given[:, 0], cv=LeaveOneOut())
    assert_allclose(_predict_columns(given, scored, np.ones(30))[:, 0], expected)


@pytest.mark.parametrize("known", [0.0, 0.05])
def test_the_gradient_of_the_noise_likelihood_matches_finite_differences(known):
    rng, sample = np.random.default_rng(0), sample_votes(MATRIX.take(np.arange(10)), np.zeros((1, 10, 1, 3)))
    link = ScoreTerms.of(rng.normal(size=(1, 30, 3)), sample.question, sample.weight, MATRIX.voted, 1)
    form, affinity = NoiseForm(np.full((1, 3, 3), known)), rng.uniform(0.5, 2, (3, 3))
    level = NoiseLevel(MATRIX.voted / 5, [], highest=0.5)
    likelihood = partial(Likelihood(sample, link, MATRIX.voted, form, affinity, 0.9), level)
    values = [rng.normal(size=shape) for shape in [(30, 3), (30, 3), (1, 3), (30, 1)]]
    for position, gradient in enumerate(likelihood([part.copy() for part in values])[1]):
        step = 1e-6 * rng.normal(size=values[position].shape)
        up, down = (
            likelihood(
                [part + sign * step if k == position else part.copy() for k, part in enumerate(values)]
            )[0]
            for sign in (1, -1)
        )
        assert (up - down) / 2 == pytest.approx(np.vdot(gradient, step), rel=1e-5)


def test_caution_follows_its_formula_where_all_annotators_are_alike():
    table = np.array([[0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 0, 0], [0, 0, 0]] * 10)
    table = np.vstack([table, 1 - table])
    kept, counts = 1 / (1 + 2 * _priors.DISCOUNT), np.stack([3 - table.sum(axis=1), table.sum(axis=1)], 1)
    logits = kept * np.log(DawidSkene().fit(table).label_proba_)
    logits += (1 - kept) * _priors.COUNT_WEIGHT * np.log(counts + 1 / 2)  # each class has half of the items
    assert_allclose(Consensus().fit(table).label_proba_, softmax(logits, axis=1))


def test_the_weighted_vote_on_an_ordinal_scale_peaks_at_the_median():
    ratings = np.random.default_rng(0).integers(6, size=(200, 5))
    counts = np.eye(6)[ratings].sum(axis=1)
    assert_allclose(median_logits(counts, 0.5).argmax(axis=1), np.median(ratings, axis=1))


def test_whole_weights_equal_repeats_with_gold_and_scores():
    rng = np.random.default_rng(0)
    weight, scores = rng.integers(4, size=300), np.eye(3)[Y, None] + rng.normal(size=(300, 1, 3))
    rows, gold = (
        np.repeat(np.arange(300), weight),
        read_votes(VOTES, gold=[*Y[:30], *[None] * 270]).gold_answers,
    )
    weighted = fit_core(to_matrix(VOTES, gold, weight.astype(float)), [scores])
    repeated = fit_core(to_matrix(VOTES[rows], gold[rows], np.ones(len(rows))), [scores[rows]])
    assert_allclose(weighted.belief[rows], repeated.belief, atol=1e-4)


def test_a_class_that_nobody_names_does_not_take_the_disputed_items():
    rng = np.random.default_rng(0)
    table = (rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 7)) > 0).astype(int)
    assert DawidSkene().fit(Votes(table, classes=[0, 1, 2])).label_proba_[:, 2].mean() < 0.001


def test_the_manual_lists_every_prior_with_its_value():
    page = (Path(__file__).parents[2] / "doc" / "math" / "priors.rst").read_text(encoding="utf-8")
    listed = {name: float(value) for name, value in re.findall(r"^``([A-Z_]+)``\s+(\S+)", page, re.MULTILINE)}
    assert listed == {name: value for name, value in vars(_priors).items() if name.isupper()}


@pytest.mark.parametrize("n_questions", [1, 3])
def test_the_belief_from_lone_votes_is_the_general_one(n_questions):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(200, n_questions))
    answers = np.where(rng.random(truth.shape) < 0.1, -1, truth ^ (rng.random(truth.shape) < 0.1))
    votes = make_vote_matrix(
        np.arange(200),
        np.zeros(200, dtype=int),
        answers,
        n_annotators=1,
        n_answers=2,
        gold=np.full(truth.shape, -1),
        weight=np.ones(200),
    )
    fit = fit_core(votes, 2 * np.eye(2)[truth] + rng.normal(size=(2, *truth.shape, 2)))
    assert_allclose(fit.belief, softmax(fit.model.logits(votes, fit.guessing.scores), axis=-1))
