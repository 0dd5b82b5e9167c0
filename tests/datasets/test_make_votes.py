import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse, stats

from sklearn_noisyml.datasets import make_votes


def test_delivers_the_error_rates_and_spreads_errors_evenly():
    y, rates = np.array(["a", "b", "c"] * 2000), [0, 0.1, 0.5, 1]
    frame = make_votes(y, error_rates=rates, random_state=0).to_frame()
    wrong = frame[frame["label"] != y[frame["item"]]]
    low, high = stats.binom.interval(0.999, len(y), rates)
    counts = np.bincount(wrong["annotator"])
    assert ((low <= counts) & (counts <= high)).all()
    assert stats.chisquare(wrong[y[wrong["item"]] == "a"]["label"].value_counts()).pvalue > 0.001


def test_every_group_of_annotators_is_equally_likely():
    frame = make_votes([0, 1] * 2000, error_rates=[0] * 5, votes_per_item=3, random_state=0).to_frame()
    groups = frame.groupby("item")["annotator"].agg(frozenset).value_counts()
    assert {len(group) for group in groups.index} == {3} and len(groups) == 10
    assert stats.chisquare(groups).pvalue > 0.001


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_tags_flip_on_their_own(container):
    tags = (np.random.default_rng(0).random((2000, 4)) < 0.3).astype(int)
    assert_array_equal(make_votes(container(tags), error_rates=[0]), tags)
    flips = np.asarray(make_votes(container(tags), error_rates=[0.2], random_state=0)) != tags
    assert stats.binomtest(flips.sum(), flips.size, 0.2).pvalue > 0.001


def test_pandas_input_names_items_tags_and_annotators():
    tags = pd.DataFrame({"loud": [1, 0], "calm": [0, 0]}, index=["s2", "s1"])
    votes = make_votes(tags, error_rates=pd.Series({"w": 0}))
    assert votes.to_frame().to_numpy().tolist() == [["s2", "w", {"loud"}], ["s1", "w", set()]]


def test_a_seed_repeats_and_the_global_generator_is_left_alone():
    before = np.random.get_state()[1].copy(), np.random.get_state()[2]  # noqa: NPY002
    runs = [make_votes([0, 1] * 50, error_rates=[0.5], random_state=seed) for seed in (0, 0, None)]
    assert (runs[0] == runs[1]).all() and (runs[0] != runs[2]).any()
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([0, 1], {"error_rates": [1.5]}, r"in \[0, 1\]"),
        ([0, 1], {"error_rates": [np.nan]}, r"in \[0, 1\]"),
        ([0, 1], {"votes_per_item": 2}, "needs as many annotators"),
        ([0, 0], {}, "only one class"),
        ([0, 1, np.nan], {}, "missing entries"),
        ([[0, 2]], {}, "0/1 matrix"),
    ],
)
def test_bad_input_is_named(y, options, message):
    with pytest.raises(ValueError, match=message):
        make_votes(y, **{"error_rates": [0.1], **options})


def test_raters_have_their_bias_and_noise():
    y = np.linspace(0, 100, 4000)
    votes = make_votes(y, error_rates=[0, 2, 10], bias=[1, -5, 0], scale="interval", random_state=0)
    errors = votes.to_frame().label.to_numpy().reshape(-1, 3) - y[:, None]
    assert votes.scale == "interval"
    assert errors.mean(axis=0) == pytest.approx([1, -5, 0], abs=0.4)
    assert errors.std(axis=0) == pytest.approx([0, 2, 10], rel=0.05, abs=1e-9)


def test_ordinal_raters_err_at_their_rate_and_shift_by_steps():
    options = {"scale": "ordinal", "classes": ["low", "mid", "high"], "random_state": 0}
    votes = make_votes(["mid"] * 4000, error_rates=[0.3, 0, 0], bias=[0, 1, -4], **options)
    shares = pd.crosstab(*(votes.to_frame()[name] for name in ("annotator", "label")), normalize="index")
    expected = np.array([[0.15, 0.7, 0.15], [0, 0, 1], [1, 0, 0]])
    assert shares[options["classes"]].to_numpy() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"bias": [0, 1]}, "scale='ordinal'"), ({"bias": [1], "scale": "interval"}, "each of the 2 annotators")],
)
def test_bad_bias_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        make_votes([1, 2], error_rates=[0.1, 0.1], **options)
