import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_noisyml import Votes
from sklearn_noisyml.metrics import agreement_report, fleiss_kappa, krippendorff_alpha

pytestmark = pytest.mark.filterwarnings("error")

# Krippendorff's example of 12 items and 4 annotators, which Gwet also uses. 0 is no vote.
EXAMPLE = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, 0, 0, 0],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, 0, 0],
        [0, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, 3],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, 0],
    ]
).T


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("nominal", [0.81818, 0.76248, 0.77544]),
        ("ordinal", [0.96818, 0.85891, 0.89894]),
        ("interval", [0.97538, 0.87423, 0.91400]),
    ],
)
def test_equals_irrcac(scale, expected):
    """With its identity, ordinal and quadratic weights. Its kappa is of the 11 items that have two votes."""
    votes = Votes(EXAMPLE, missing_label=0, scale=scale)
    estimate = agreement_report(votes)["estimate"]
    assert_allclose(estimate[["agreement", "fleiss_kappa", "gwet_ac"]], expected, atol=5e-6)
    assert estimate["krippendorff_alpha"] == krippendorff_alpha(votes)


def test_a_single_tag_counts_as_two_classes():
    table = (EXAMPLE[1:9] > 2).astype(int)
    tags = Votes(pd.DataFrame(table).map(lambda yes: {"high"} if yes else set()))
    assert_allclose(agreement_report(tags, random_state=0), agreement_report(table, random_state=0))
    assert agreement_report(tags).at["fleiss_kappa", "estimate"] == pytest.approx(fleiss_kappa(table))


@pytest.mark.parametrize("n_agreed", [30, 39])
def test_the_agreement_of_two_annotators_has_jeffreys_interval(n_agreed):
    first = np.arange(40) % 2
    table = np.column_stack([first, np.where(np.arange(40) < n_agreed, first, 1 - first)])
    found = agreement_report(table, confidence_level=0.9, random_state=0).loc["agreement", ["low", "high"]]
    assert_allclose(found, stats.beta.interval(0.9, n_agreed + 0.5, 40.5 - n_agreed), atol=0.01)


def test_intervals_cover_the_values_of_a_known_model():
    # A vote is the true class with chance 0.8, and otherwise drawn from the classes' shares.
    rng, shares = np.random.default_rng(0), np.array([0.6, 0.3, 0.1])
    by_chance = shares @ shares
    agreement, gwets_chance = 0.64 + 0.36 * by_chance, (1 - by_chance) / 2
    target = np.array([agreement, 0.64, 0.64, (agreement - gwets_chance) / (1 - gwets_chance)])
    truth, guess = rng.choice(3, (150, 60, 1), p=shares), rng.choice(3, (150, 60, 3), p=shares)
    tables = np.where(rng.random(guess.shape) < 0.8, truth, guess)
    estimate, low, high = np.transpose([agreement_report(t, random_state=0) for t in tables], (2, 0, 1))
    assert (np.mean((low <= target) & (target <= high), axis=0) >= 0.92).all()
    assert (np.mean(high - low, axis=0) < 1.2 * 2 * 1.96 * estimate.std(axis=0)).all()


def test_perfect_agreement_on_a_few_items_is_not_certain():
    report = agreement_report([["a", "a"], ["b", "b"]] * 5, random_state=0)
    assert (report["estimate"] == 1).all() and (report["low"] < 0.85).all()


def test_what_is_undefined_is_nan_with_a_warning():
    with pytest.warns(UndefinedMetricWarning, match="unanimous"):
        assert_allclose(agreement_report([["a", "a"]] * 9)["estimate"], [1, np.nan, np.nan, 1])
    with pytest.warns(UndefinedMetricWarning, match="do not overlap"):
        assert agreement_report([["a", None], [None, "b"]]).isna().all(axis=None)
