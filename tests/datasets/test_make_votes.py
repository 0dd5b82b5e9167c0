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
