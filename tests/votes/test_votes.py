import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score, learning_curve, train_test_split
from sklearn.neighbors import KNeighborsClassifier

from sklearn_noisyml import Votes

ROWS = [("s3", "w2", "pop"), ("s3", "w1", "rock"), ("s1", "w1", "jazz"), ("s3", "w3", "rock")]


def long(rows, dtype=None, **options):
    frame = pd.DataFrame(rows, columns=["item", "annotator", "label"], dtype=dtype)
    return Votes.from_long(frame, item="item", annotator="annotator", label="label", **options)


def triples(votes):
    return set(votes.to_frame().itertuples(index=False, name=None))


tables = st.integers(1, 5).flatmap(
    lambda width: st.lists(
        st.lists(st.sampled_from(["a", "b", "c", None]), min_size=width, max_size=width).filter(any),
        min_size=1,
        max_size=12,
    )
)


@given(tables)
def test_looks_like_the_majority_with_ties_to_the_first_class(table):
    counts = [Counter(filter(None, row)) for row in table]
    expected = [min(count, key=lambda label: (-count[label], label)) for count in counts]
    votes = Votes(table)
    assert list(votes) == np.asarray(votes).tolist() == [votes[i] for i in range(len(table))] == expected
    assert (votes.shape, votes.ndim, votes.dtype) == ((len(table),), 1, object)
    assert (votes == expected).all() and not (votes != expected).any()


@given(tables, st.randoms(use_true_random=False), st.sampled_from([None, "category", "string"]))
def test_long_and_wide_agree_in_any_order(table, random, dtype):
    rows = [(f"i{i}", f"a{j}", v) for i, row in enumerate(table) for j, v in enumerate(row)]
    random.shuffle(rows)
    items = [f"i{i}" for i in range(len(table))]
    wide = pd.DataFrame(table, index=items).add_prefix("a")
    pd.testing.assert_frame_equal(long(rows, dtype, items=items).to_frame(), Votes(wide).to_frame())


@given(tables, st.data())
def test_indexing_keeps_every_vote_of_the_rows(table, data):
    rows = data.draw(st.lists(st.integers(-len(table), len(table) - 1), min_size=1))
    expected = Votes([table[row] for row in rows]).to_frame()
    for part in (Votes(table)[rows], Votes(table)[np.array(rows), ...]):
        pd.testing.assert_frame_equal(part.to_frame().iloc[:, 1:], expected.iloc[:, 1:])
        assert_array_equal(part.items, np.arange(len(table))[rows])


def test_indexing_by_mask_slice_and_nothing():
    votes = long(ROWS)
    assert triples(votes[pd.Series([False, True])]) == triples(votes[1:]) == {ROWS[2]}
    assert np.asarray(votes[:0]).shape == (0,)
    with pytest.raises(IndexError):
        votes[2]


@pytest.mark.parametrize("dtype", [None, "category"])
def test_items_keep_their_first_appearance_and_annotators_are_sorted(dtype):
    votes = long(ROWS, dtype)
    assert list(votes.items) == ["s3", "s1"]
    assert list(votes.annotators) == ["w1", "w2", "w3"]


def test_annotators_without_votes_are_kept():
    frame = pd.DataFrame({"i": [1], "a": pd.Categorical(["x"], ["z", "x"]), "l": [0]})
    assert list(Votes.from_long(frame, item="i", annotator="a", label="l").annotators) == ["z", "x"]
    assert list(Votes(pd.DataFrame({"z": [np.nan], "x": ["cat"]})).annotators) == ["z", "x"]


def test_an_item_without_votes_has_no_majority():
    votes = long(ROWS, items=["s1", "s2", "s3"])
    assert votes.answered.tolist() == [True, False, True]
    assert list(votes[votes.answered]) == ["jazz", "rock"]
    with pytest.raises(ValueError, match=r"'s2'.*votes\.answered"):
        np.asarray(votes)


def test_repeats_count_once_and_changed_answers_need_a_rule():
    assert len(long(ROWS + ROWS).to_frame()) == len(ROWS)
    changed = [*ROWS, ("s3", "w2", "jazz")]
    with pytest.raises(ValueError, match=r"'w2'.*'s3'.*duplicates"):
        long(changed)
    assert triples(long(changed, duplicates="first")) == set(ROWS)
    assert triples(long(changed, duplicates="last")) == set(changed[1:])


@pytest.mark.parametrize(
    ("table", "options", "classes"),
    [
        (np.array([[-1, 1], [1, np.nan]]), {}, [-1, 1]),
        (np.array([[-1, 1], [1, 0]]), {"missing_label": -1}, [0, 1]),
        (np.ma.masked_equal([[9, 1], [1, 0]], 9), {}, [0, 1]),
        (np.array([["", "b"], ["a", "a"]]), {"missing_label": ""}, ["a", "b"]),
        ([["b", " "], ["a", "a"], ["", ""]], {}, ["a", "b"]),
        ([["b", np.nan], ["a", "a"]], {}, ["a", "b"]),
        ([[True, None], [False, True]], {}, [False, True]),
        (pd.DataFrame([[1, None], [2, 1]], dtype="Int64"), {}, [1, 2]),
        (["b", "a", "b"], {}, ["a", "b"]),
    ],
)
def test_spellings_of_no_vote(table, options, classes):
    votes = Votes(table, **options)
    assert [(type(c), c) for c in votes.classes.tolist()] == [(type(c), c) for c in classes]
    assert len(votes.to_frame()) == 3


def test_multi_label_votes_look_like_the_majority_matrix():
    rows = [(1, "a", ["x", "y"]), (1, "b", {"x"}), (1, "c", ("y", "x")), (2, "a", []), (2, "b", "y")]
    votes = long([*rows, (2, "c", None), (1, "a", ["y", "x"])], classes=["y", "x", "z"])
    assert (votes.shape, votes.ndim) == ((2, 3), 2)
    assert_array_equal(votes, [[1, 1, 0], [0, 0, 0]])
    assert_array_equal(votes[:, 0], [1, 0])
    assert triples(votes[[1], :]) == {(2, "a", frozenset()), (2, "b", frozenset("y"))}
    assert triples(Votes([[["x"], []], [None, ["x", "y"]]])) == {
        (0, 0, frozenset("x")),
        (0, 1, frozenset()),
        (1, 1, frozenset("xy")),
    }


def test_annotators_who_share_no_class_are_still_annotators():
    rules = pd.DataFrame({"worker 1": ["a", "a", ""], "worker 2": ["", "b", "b"], "label": ["c", "", ""]})
    assert list(Votes(rules).annotators) == list(rules)


def test_polars_frames_keep_their_names():
    pl = pytest.importorskip("polars")
    assert triples(Votes(pl.DataFrame({"x": [0, None], "y": [1, 1]}))) == {
        (0, "x", 0),
        (0, "y", 1),
        (1, "y", 1),
    }
    frame = pl.DataFrame({"item": [4, 4], "annotator": ["x", "y"], "label": [["a"], []]})
    votes = Votes.from_long(frame, item="item", annotator="annotator", label="label", items=frame["item"][:1])
    assert triples(votes.append(frame)) == {(4, "x", frozenset("a")), (4, "y", frozenset())}


def test_does_not_share_memory_with_its_input_and_pickles():
    items = np.array([3, 1])
    votes = long([(1, "a", 0), (3, "a", 1)], items=items)
    items[:] = 0
    assert triples(pickle.loads(pickle.dumps(votes))) == {(1, "a", 0), (3, "a", 1)}


def test_scikit_learn_takes_it_for_the_majority():
    rng = np.random.default_rng(0)
    X, votes = rng.normal(size=(60, 3)), Votes(rng.choice(["a", "b", "c"], size=(60, 3)))
    model = LogisticRegression()
    for run in (
        lambda y: cross_val_score(model, X, y, scoring="f1_macro", error_score="raise"),
        lambda y: learning_curve(model, X, y, train_sizes=[1.0], cv=2, error_score="raise")[2],
        lambda y: SelectKBest(k=1).fit(X, y).scores_,
        lambda y: CalibratedClassifierCV(model, cv=2).fit(X, y).predict_proba(X),
        lambda y: train_test_split(y, stratify=y, random_state=0)[0],
    ):
        assert_array_equal(run(votes), run(np.asarray(votes)))
    assert isinstance(train_test_split(votes)[0], Votes)
    tagged = Votes([[{"a"} if x > 0 else {"b"}] for x in X[:, 0]])
    assert f1_score(tagged, KNeighborsClassifier(1).fit(X, tagged).predict(X), average="micro") == 1


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: long([]), "no votes"),
        (lambda: long(ROWS, items=["s1"]), "'s3', which items= lacks"),
        (lambda: long(ROWS, items=["s1", "s3", "s1"]), "repeats 's1'"),
        (lambda: long(ROWS, items={"s1", "s3"}), "in order"),
        (lambda: long(ROWS, classes=["pop", "rock"]), "'jazz', which classes= lacks"),
        (lambda: long(ROWS, duplicates="mean"), "duplicates= must"),
        (lambda: long([*ROWS, ("s1", None, "pop")]), "'annotator' is empty at row 4"),
        (lambda: long([(1, "a", [])]), "no tag is known"),
        (lambda: long([(1, "a", {"x": 1})]), "flat set"),
        (lambda: Votes.from_long(pd.DataFrame({"a": []}), item="i", annotator="a", label="l"), "item='i'"),
        (lambda: Votes([[None]]), "no votes"),
        (lambda: Votes([[0.5, 1]]), "continuous"),
        (lambda: Votes([[np.inf, 1]]), "continuous"),
        (lambda: Votes([["1", 1]]), "all text or all whole numbers"),
        (lambda: Votes([[1, 2], [1]]), "differ in length"),
        (lambda: Votes(np.array([["a", np.nan]])), "missing_label='nan'"),
        (lambda: Votes(np.zeros((2, 2, 2))), "set of tags"),
        (lambda: Votes(sparse.eye(2)), "from_long"),
        (lambda: Votes(long(ROWS).to_frame()), "from_long"),
        (lambda: Votes(pd.DataFrame([[0, 1, 0]], columns=["HITId", "WorkerId", "Answer"])), "from_long"),
        (lambda: Votes(pd.DataFrame(ROWS, columns=["song", "who", "genre"])), "from_long"),
        (lambda: Votes(pd.DataFrame([[1, 2]], columns=["a", "a"])), "two columns"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
