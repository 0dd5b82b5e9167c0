import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_noisyml import Votes

ROWS = [(7, "bo", "pop"), (3, "bo", "rock"), (3, "cy", "pop")]


def frame(rows):
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def long(rows, **options):
    return Votes.from_long(frame(rows), item="item", annotator="annotator", label="label", **options)


def triples(votes):
    return set(votes.to_frame().itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("scale", "answers"),
    [
        ("nominal", st.sampled_from("abc")),
        ("nominal", st.frozensets(st.sampled_from("abc"), min_size=1)),
        ("ordinal", st.sampled_from([1, 2, 2.5])),
        ("interval", st.sampled_from([-1, 0.25, 8])),
    ],
)
@given(data=st.data(), duplicates=st.sampled_from(["first", "last"]), as_votes=st.booleans())
def test_appending_equals_reading_all_rows_at_once(scale, answers, data, duplicates, as_votes):
    rows = st.lists(st.tuples(st.integers(0, 3), st.sampled_from("xyz"), answers), min_size=1, max_size=6)
    first, second = data.draw(rows), data.draw(rows)
    options = {"scale": scale, "duplicates": duplicates}
    old, whole = long(first, **options), long(first + second, **options)
    before = pickle.dumps(old)
    votes = old.append(long(second, **options) if as_votes else frame(second), duplicates=duplicates)
    assert (triples(votes), list(votes.items), votes.scale) == (triples(whole), list(whole.items), scale)
    assert list(votes.annotators[: len(old.annotators)]) == list(old.annotators)
    assert (sorted if votes.ndim == 2 else list)(votes.classes) == list(whole.classes)
    assert pickle.dumps(old) == before


def test_rows_without_a_label_add_nothing_and_repeats_count_once():
    votes = long(ROWS, items=[3, 5, 7])
    for rows in ([], [(9, None, None), (3, "di", " ")], [ROWS[0], (9, "di", None)]):
        more = votes.append(frame(rows).assign(gain=0.5))
        assert (triples(more), list(more.items), list(more.annotators)) == (
            set(ROWS),
            [3, 5, 7],
            ["bo", "cy"],
        )


def test_a_frame_is_read_as_the_old_votes_are():
    tags = long([(1, "a", ["y", "x"])], classes=["y", "x"])
    more = tags.append(frame([(1, "b", [])])).append(frame([(2, "b", "w")]))
    assert list(more.classes) == ["y", "x", "w"]
    assert more.codes.answer.tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]
    words = long([(1, "a", "low")], scale="ordinal", classes=["low", "mid", "high"])
    assert list(words.append(frame([(1, "b", "high")]))) == ["mid"]
    ranks = long([(1, "a", 3)], scale="ordinal", classes=[3, 1])
    assert list(ranks.append(frame([(1, "b", 2)])).classes) == [3, 2, 1]


def grades(classes):
    return long([(1, "a", "low")], scale="ordinal", classes=classes)


@pytest.mark.parametrize(
    ("votes", "other", "message"),
    [
        (long(ROWS), frame([(3, "cy", "jazz")]), "'cy' gave item 3 different answers.*duplicates"),
        (long(ROWS), frame([("3", "di", "pop")]), "item '3' is known already"),
        (long(ROWS), frame([(3, "di", 1)]), "all text or all whole numbers"),
        (long(ROWS), frame([(3, None, "pop")]), "'annotator' is empty"),
        (long(ROWS), frame([(3, "di", ["pop"])]), "sets of tags"),
        (long(ROWS), frame(ROWS).drop(columns="label"), "label='label'"),
        (long(ROWS), ROWS, "DataFrame"),
        (long(ROWS)[[0, 0]], frame(ROWS), "several rows"),
        (long([(1, "a", 2)], scale="interval"), long([(1, "b", 2)]), "same scale"),
        (long([(1, "a", 2)], scale="interval"), frame([(1, "b", "two")]), "'b' on item 1 is 'two'"),
        (grades(["low", "high"]), frame([(1, "b", "top")]), "'top' has no place"),
        (grades(["low", "high"]), grades(["high", "low"]), "different orders"),
    ],
)
def test_bad_additions_are_named(votes, other, message):
    with pytest.raises(ValueError, match=message):
        votes.append(other)


@pytest.mark.parametrize(
    ("old", "added"),
    [
        (np.array([7, 3]), [3.0, 5.0]),  # a column turns to floats wherever it has had a gap
        (np.array([2**62 + 1, 2**62 + 2], dtype=np.uint64), [2**62 + 2, 5]),
        (np.array([2**62 + 1, 3]), [3.0, 0.5]),
        (pd.to_datetime(["2020-01-01", "2020-01-02"]), ["2020-01-02", "2020-01-03"]),
    ],
)
def test_ids_of_another_type_find_their_rows_and_leave_the_old_ones_as_they_are(old, added):
    votes = Votes(pd.DataFrame({"ann": [0, 1]}, index=old))
    more = votes.append(pd.DataFrame({"item": added, "annotator": "bo", "label": 1}))
    assert more.codes.item.tolist() == [0, 1, 1, 2]
    assert list(map(str, more.items[:2])) == list(map(str, pd.Index(old)))
