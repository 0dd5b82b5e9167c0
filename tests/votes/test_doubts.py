"""Tables that are not what they are taken for, and long tables whose rows are not single votes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklearn_noisyml import Votes

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SCALES = ["nominal", "ordinal", "interval"]
ROLES = {"item": "photo", "annotator": "who", "label": "bird"}


def ratings(n_items=40, n_annotators=4):
    rng = np.random.default_rng(3)
    shape = n_items, n_annotators
    return np.where(rng.random(shape) < 0.3, rng.integers(4, size=shape), rng.integers(4, size=(n_items, 1)))


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("shape", [(40, 4), (8, 50), (200, 2)])
def test_plain_votes_get_no_warning(scale, shape):
    assert len(Votes(ratings(*shape), scale=scale)) == shape[0]


def test_rules_that_each_give_one_class_get_no_warning():
    truth = np.arange(30) % 3
    table = np.where(truth[:, None] == np.arange(3), np.arange(3), -1)
    assert list(Votes(table, missing_label=-1)) == truth.tolist()


@pytest.mark.parametrize("form", ["equal totals", "gaps for zeros", "unequal totals"])
def test_counts_per_class_get_a_warning(form):
    table = ratings(n_annotators=9)
    if form == "unequal totals":
        table[::2, :3] = -1
    counts = np.column_stack([(table == label).sum(axis=1) for label in range(4)])
    with pytest.warns(UserWarning, match="counts of votes"):
        Votes(np.where(counts, counts, np.nan) if form == "gaps for zeros" else counts)


@pytest.mark.parametrize("scale", SCALES)
def test_annotators_in_rows_get_a_warning(scale):
    with pytest.warns(UserWarning, match=r"4 items and 40 annotators.*table\.T"):
        Votes(ratings().T, scale=scale)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "extra", [{"row": range(40)}, {"page": np.arange(40) // 2}, {"year": [2020, 2021] * 20}]
)
def test_a_column_of_other_data_gets_a_warning(scale, extra):
    with pytest.warns(UserWarning, match=f"annotator {next(iter(extra))!r} shares almost no"):
        Votes(pd.DataFrame(ratings()).assign(**extra), scale=scale)


def test_a_small_table_gets_the_same_warnings():
    table = pd.DataFrame([[rating] * 3 for rating in (1, 2, 3, 4, 5, 1, 2)])
    with pytest.warns(UserWarning, match="'id' shares almost no"):
        Votes(table.assign(id=range(1, 8)))
    with pytest.warns(UserWarning, match="3 items and 7 annotators"):
        Votes(table.T)


@pytest.mark.parametrize(
    ("birds", "message"),
    [([0, 1, -1, 1], "missing_label=-1"), (["owl", "tit", '"owl"', "tit"], "read as two classes")],
)
def test_a_long_table_gets_the_same_warnings_unless_the_classes_are_listed(birds, message):
    frame = pd.DataFrame({"photo": [1, 2, 1, 2], "who": list("aabb"), "bird": birds})
    with pytest.warns(UserWarning, match=message):
        Votes.from_long(frame, **ROLES)
    assert len(Votes.from_long(frame, **ROLES, classes=sorted(set(birds))).classes) == 3


def test_two_equal_columns_of_ids_do_not_vouch_for_each_other():
    with pytest.warns(UserWarning, match=r"'row' shares.*same goes for 'key'"):
        Votes(pd.DataFrame(ratings()).assign(row=range(40), key=range(40)))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[0, 1], [2, -1]], "missing_label=-1"),
        ([["owl", "**owl**"], ["tit", "tit"]], "read as two classes"),
        ([[["owl", "owl", "tit"]]], "names a label twice"),
    ],
)
def test_doubtful_answers_get_a_warning(table, message):
    with pytest.warns(UserWarning, match=message):
        Votes(table)


def test_several_markers_in_a_table_and_among_tags():
    assert Votes([["owl", "?", "pass"]], missing_label=["?", "pass"]).classes.tolist() == ["owl"]
    frame = pd.DataFrame({"photo": 1, "who": list("abc"), "bird": [["owl", "?"], ["?"], []]})
    votes = Votes.from_long(frame, **ROLES, missing_label="?")
    assert votes.to_frame()[["annotator", "label"]].to_numpy().tolist() == [["a", {"owl"}], ["c", set()]]


def test_a_marker_is_no_step_of_an_ordered_scale():
    birds = pd.Categorical(["big", "?", "small"], ["?", "small", "big"], ordered=True)
    frame = pd.DataFrame({"photo": [1, 2, 3], "who": "a", "bird": birds})
    votes = Votes.from_long(frame, **ROLES, scale="ordinal", missing_label="?")
    assert (votes.classes.tolist(), votes.answered.tolist()) == (["small", "big"], [True, False, True])


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns, index=[5, 5, 5]),
        lambda columns: pd.DataFrame(columns).astype({"who": str, "bird": str}),
        lambda columns: pd.DataFrame(columns).assign(who=list(map(np.array, columns["who"]))),
    ],
)
def test_parallel_lists_are_one_vote_each(make):
    columns = {"photo": [7, 8, 9], "who": [["jo", "ida"], [], ["jo"]], "bird": [[1, 0], [], [1]]}
    votes = Votes.from_long(make(columns), **ROLES)
    assert votes.to_frame().to_numpy().tolist() == [[7, "ida", 0], [7, "jo", 1], [9, "jo", 1]]
    assert votes.items.tolist() == [7, 8, 9]


def test_an_item_of_several_columns_is_a_tuple():
    frame = pd.DataFrame({"page": [1, 1, 2], "box": ["a", "b", "a"], "who": "jo", "bird": [0, 1, 2]})
    roles = ROLES | {"item": ["page", "box"]}
    assert Votes.from_long(frame, **roles).items.tolist() == [(1, "a"), (1, "b"), (2, "a")]
    index = frame.set_index(["page", "box"]).index[::-1]
    assert list(Votes.from_long(frame, **roles, items=index)) == [2, 1, 0]
    with pytest.raises(ValueError, match="empty at row 1"):
        Votes.from_long(frame.assign(box=["a", None, "a"]), **roles)
