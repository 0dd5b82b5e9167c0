"""The noise estimate on scores whose true rates are known by construction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from sklearn_noisyml import LabelDenoiser, NoisyLabelTransformer


def simulate(fp, fn, n=6000, n_labels=4, slope=5.0):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(n, n_labels))
    clean = (rng.random(scores.shape) < expit(slope * scores - 1)).astype(int)
    noisy = NoisyLabelTransformer(
        false_positive_rate=fp, false_negative_rate=fn, random_state=1
    ).fit_transform(clean)
    return scores, noisy


def estimate(scores, noisy, noise="auto"):
    return LabelDenoiser(noise).fit(noisy, expit(scores))


@pytest.mark.parametrize(
    ("fp", "fn"),
    [(0, 0), (0.1, 0.1), (0.3, 0.3), (0, 0.5), (0.3, 0), (0.1, 0.3), ([0.05, 0.1, 0.2, 0.3],) * 2],
)
def test_recovers_the_rates_without_being_told_their_kind(fp, fn):
    found, tolerance = estimate(*simulate(fp, fn)), 0.05 if np.ndim(fp) else 0.03  # tags share strength
    assert_allclose(found.false_positive_rate_, np.broadcast_to(fp, 4), atol=tolerance)
    assert_allclose(found.false_negative_rate_, np.broadcast_to(fn, 4), atol=tolerance)


def test_posterior_is_bayes_rule_under_the_true_model():
    scores, noisy = simulate(0.1, 0.3)
    prior = expit(5 * scores - 1)
    one, zero = prior * np.where(noisy, 0.7, 0.3), (1 - prior) * np.where(noisy, 0.1, 0.9)
    assert np.abs(estimate(scores, noisy).label_proba_ - one / (one + zero)).mean() < 0.01


def test_a_twin_label_exposes_errors_that_the_scores_cannot():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4000, 1))
    clean = np.tile(rng.random(scores.shape) < expit(scores), 3).astype(int)
    noisy = NoisyLabelTransformer(0.15, random_state=1).fit_transform(clean)
    known = {"noise_rate": 0.15}
    posterior = estimate(np.tile(scores, 3), noisy, known).label_proba_
    # The majority of three is wrong with probability 3 * 0.15**2 * 0.85 + 0.15**3 = 0.061.
    assert np.mean((posterior > 0.5) != clean) < 0.075


@pytest.mark.parametrize(("slope", "reason"), [(0, "no better than chance"), (0.4, "too weak")])
def test_weak_scores_warn_and_change_no_label(slope, reason):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(1000, 1))
    given = (rng.random(scores.shape) < expit(slope * scores)).astype(int)
    with pytest.warns(UserWarning, match=reason):
        found = estimate(scores[:, 0], given[:, 0])
    assert_array_equal(found.labels_, given[:, 0])
    assert 0 < found.label_error_proba_.mean() < 0.1


@pytest.mark.parametrize(
    "matrix", [np.eye(4), 0.6 * np.eye(4) + 0.1, 0.7 * np.eye(4) + 0.3 * np.roll(np.eye(4), 1, 1)]
)
def test_recovers_a_transition_matrix(matrix):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(6000, 4))
    clean = (softmax(5 * scores, axis=1).cumsum(axis=1) < rng.random((6000, 1))).sum(axis=1)
    noisy = NoisyLabelTransformer(transition_matrix=matrix, random_state=1).fit_transform(clean)
    assert_allclose(
        LabelDenoiser().fit(noisy, softmax(scores, axis=1)).transition_matrix_, matrix, atol=0.035
    )
