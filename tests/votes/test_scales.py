import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict

from sklearn_noisyml import Votes

GRADES = ["low", "mid", "high"]
stars = st.lists(
    st.lists(st.sampled_from([1, 1.5, 2, 2.5, 3, None]), min_size=4, max_size=4).filter(any),
    min_size=1,
    max_size=8,
)


@given(stars)
def test_interval_votes_look_like_the_mean(table):
    votes, cells = Votes(table, scale="interval"), np.array(table, dtype=float)
    assert_allclose(np.asarray(votes), np.nanmean(cells, axis=1))
    assert_array_equal(votes.classes[votes.codes.answer[:, 0]], cells[~np.isnan(cells)])
    assert votes.dtype == float and votes[:1].scale == "interval"


@given(stars)
def test_ordinal_votes_look_like_the_median_whichever_rows_are_taken(table):
    votes = Votes(table, scale="ordinal", classes=[1, 1.5, 2, 2.5, 3])
    vector = np.asarray(votes)
    assert np.isin(vector, votes.classes).all()
    assert np.abs(vector - np.nanmedian(np.array(table, dtype=float), axis=1)).max() <= 0.25
    assert [votes[row] for row in range(len(votes))] == list(vector) == list(votes[::-1])[::-1]


@pytest.mark.parametrize("pair", [(0, 1), (3, 4), (4, 5)])
def test_a_tied_median_goes_up_as_often_as_down(pair):
    assert np.mean(Votes([pair] * 2000, scale="ordinal")) == pytest.approx(np.mean(pair), abs=0.03)


def test_a_tied_median_leans_to_the_mean():
    assert list(Votes([[1, 3, 4, 4], [3, 3, 4, 5]], scale="ordinal", classes=range(1, 6))) == [3, 4]


def test_words_stand_in_the_order_of_classes_or_of_an_ordered_categorical():
    wide = pd.DataFrame([["high", "low", "mid"], ["high", "high", "low"]])
    ordered = pd.CategoricalDtype(GRADES, ordered=True)
    frame = wide.melt(ignore_index=False).reset_index()
    columns = {"item": "index", "annotator": "variable", "label": "value", "scale": "ordinal"}
    for votes in (
        Votes(wide, scale="ordinal", classes=GRADES),
        Votes(wide.astype(ordered), scale="ordinal"),
        Votes.from_long(frame, classes=GRADES, **columns),
        pickle.loads(pickle.dumps(Votes.from_long(frame.astype({"value": ordered}), **columns))),
    ):
        assert (list(votes.classes), list(votes), votes.scale) == (GRADES, ["mid", "high"], "ordinal")
        assert votes.codes.answer.ravel().tolist() == [2, 0, 1, 2, 2, 0]


def test_stock_estimators_train_on_ratings():
    rng = np.random.default_rng(0)
    X, halves = rng.normal(size=(40, 2)), rng.integers(2, 8, size=(40, 3)) / 2
    for model, votes in (
        (LinearRegression(), Votes(halves, scale="interval")),
        (LinearRegression(), Votes(halves, scale="ordinal")),
        (LogisticRegression(), Votes(rng.choice(GRADES, size=(40, 3)), scale="ordinal", classes=GRADES)),
    ):
        expected = cross_val_predict(model, X, np.asarray(votes), cv=2)
        assert_array_equal(cross_val_predict(model, X, votes, cv=2), expected)


def test_votes_stored_without_a_scale_are_nominal():
    votes = Votes([[1, 1, 5]])
    del vars(votes)["scale"], vars(votes)["_has_row_numbers"]
    assert pickle.loads(pickle.dumps(votes)).scale == "nominal"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[3.5, 4]], {}, "3.5.*scale='ordinal'"),
        ([["3", "4"], ["5", "n/a"]], {"scale": "interval"}, "annotator 1 on item 1 is 'n/a'"),
        ([[3, np.inf]], {"scale": "interval"}, "annotator 1 on item 0 is inf"),
        ([[{1}, 2]], {"scale": "ordinal"}, "annotator 0 on item 0.*tags"),
        ([["low", "high"]], {"scale": "ordinal"}, "lowest to highest with classes="),
        ([["low", "high"]], {"scale": "ordinal", "classes": set(GRADES)}, "no order"),
        ([["low", "top"]], {"scale": "ordinal", "classes": GRADES}, "'top', which classes= lacks"),
        ([[1, 2]], {"scale": "interval", "classes": [1, 2]}, "Leave out classes="),
        ([[1, 2]], {"scale": "ratio"}, "scale= must be one of"),
    ],
)
def test_bad_ratings_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        Votes(table, **options)


def test_a_category_for_no_vote_takes_no_place_on_the_scale():
    answers = pd.Series(pd.Categorical(["no", "n/a", "yes"], ["no", "n/a", "yes"], ordered=True))
    assert Votes(answers, scale="ordinal", missing_label="n/a").classes.tolist() == ["no", "yes"]
