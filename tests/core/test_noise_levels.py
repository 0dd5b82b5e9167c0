"""The rate of the noise where the scores alone hardly tell it."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import norm

from sklearn_noisyml import LabelDenoiser
from sklearn_noisyml._core._regression import Term, log_narrowing
from sklearn_noisyml._core._tag_shares import log_likelihood_of_shares

pytestmark = pytest.mark.filterwarnings("ignore:The held-out scores")


def weakly_scored_tags(shares, signal, seed, n_items=400):
    rng = np.random.default_rng(seed)
    tags = (rng.random((n_items, len(shares))) < shares).astype(int)
    return tags, expit(signal * tags + rng.normal(size=tags.shape) - 1), rng


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_flips_that_outnumber_rare_tags_are_measured(rate, seed):
    tags, proba, rng = weakly_scored_tags(0.3 / np.arange(1, 21), 0.7, seed)
    noisy = tags ^ (rng.random(tags.shape) < rate)
    model = LabelDenoiser().fit(noisy, proba)
    assert model.false_positive_rate_.mean() == pytest.approx(rate, abs=0.03)
    assert np.mean(model.labels_ != tags) < rate / 1.5


@pytest.mark.parametrize("signal", [0, 0.7])
@pytest.mark.parametrize("shares", [0.3 / np.arange(1, 21), np.linspace(0.1, 0.5, 8)], ids=["rare", "common"])
def test_clean_tags_of_uneven_shares_stay_however_weak_the_scores(shares, signal):
    tags, proba, _ = weakly_scored_tags(shares, signal, seed=0)
    assert np.mean(LabelDenoiser().fit(tags, proba).labels_ != tags) < 0.002


@pytest.mark.parametrize("signal", [0, 0.3])
@pytest.mark.parametrize(("n_tags", "share"), [(3, 0.3), (6, 0.2), (10, 0.1), (30, 0.05)])
def test_clean_tags_of_equal_shares_stay_however_weak_the_scores(n_tags, share, signal):
    tags, proba, _ = weakly_scored_tags(np.full(n_tags, share), signal, seed=0)
    assert np.mean(LabelDenoiser().fit(tags, proba).labels_ != tags) < 0.002


@pytest.mark.parametrize("seed", range(6))
def test_errors_in_plainly_separate_classes_are_mended(seed):
    """The scores take about three values, so right labels with unsure scores fit as well as wrong ones."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=300)
    given = np.where(rng.random(300) < 0.1, (truth + rng.integers(1, 3, size=300)) % 3, truth)
    proba = softmax(3 * np.eye(3)[truth] + rng.normal(0, 0.2, (300, 3)), axis=1)
    assert np.sum(LabelDenoiser().fit(given, proba).labels_ != truth) <= np.sum(given != truth) / 4


def test_shares_that_crowd_above_a_floor_speak_for_flips():
    """Twenty tags as uneven as real ones seem nearly even after a fifth of all entries is flipped."""
    shares = 0.2 + 0.6 * expit(norm.ppf(np.linspace(0.05, 0.95, 20), -3, 1.2))
    rates = np.array([0, 0.1, 0.2])
    evidence = [
        log_likelihood_of_shares(shares, 1000, np.full((20, 2), odds)) for odds in rates / (1 - 2 * rates)
    ]
    assert evidence[0] < evidence[1] < evidence[2]


def test_the_occam_factor_is_that_of_a_normal_mean():
    """With a prior spread of s, n values of variance 1 narrow the mean's range by sqrt(1 + n s²)."""
    residuals = np.tile([[1.0], [-1.0]], (50, 1))
    narrowing = log_narrowing(Term(np.ones((100, 1)), 3), residuals, np.ones(100))
    assert narrowing == pytest.approx(np.log(np.sqrt(1 + 100 * 3**2)))


def test_thinning_the_votes_on_many_tags_keeps_their_shares_and_the_rate():
    tags, proba, rng = weakly_scored_tags(0.3 / np.arange(1, 41), 3, seed=0, n_items=3000)
    missed = tags * (rng.random(tags.shape) < 0.6)
    model = LabelDenoiser().fit(missed, proba)
    assert model.false_negative_rate_.mean() == pytest.approx(0.4, abs=0.1)
    assert model.label_proba_.sum() == pytest.approx(tags.sum(), rel=0.15)


def test_rare_tags_that_the_classifier_overlooks_are_not_taken_for_invented():
    """The tags have 2 to 30 examples. The scores are plain for two thirds of them, and blind to the rest."""
    rng = np.random.default_rng(0)
    tags = (rng.random((1000, 50)) < np.geomspace(0.002, 0.03, 50)).astype(int)
    is_seen = tags * (rng.random(tags.shape) < 2 / 3)
    labels = LabelDenoiser().fit(tags, expit(5 * is_seen + rng.normal(size=tags.shape) - 5)).labels_
    assert labels[(tags == 1) & (is_seen == 0)].mean() > 0.5
