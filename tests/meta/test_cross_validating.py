"""What the three cross-validating wrappers share."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold
from sklearn.tree import DecisionTreeClassifier

from sklearn_noisyml import CrowdClassifier, DenoisedClassifierCV, DenoisedRegressorCV, NoisyLabelTransformer
from sklearn_noisyml._crossfit import make_folds

X, TRUTH = make_blobs(300, centers=[(-3, 0), (3, 0), (0, 5)], random_state=0)
Y = NoisyLabelTransformer(0.2, random_state=0).fit_transform(TRUTH)
TWICE = np.tile(np.arange(300), 2)
classifiers = pytest.mark.parametrize("Wrapper", [DenoisedClassifierCV, CrowdClassifier])


@classifiers
def test_copies_do_not_confirm_each_other(Wrapper):
    model = Wrapper(LogisticRegression(), random_state=0).fit(X[TWICE], Y[TWICE])
    assert np.mean(model.labels_ != TRUTH[TWICE]) < np.mean(Y != TRUTH) / 2


@classifiers
def test_rows_that_are_equal_by_coincidence_inform_each_other(Wrapper):
    """The class of each combination of answers is arbitrary, so only equal rows can tell it."""
    rng = np.random.default_rng(0)
    answers = rng.integers(8, size=(1200, 2))
    truth = rng.integers(3, size=(8, 8))[tuple(answers.T)]
    # With the seed of the answers, the noise would draw the same numbers, and so follow the answers.
    y = NoisyLabelTransformer(0.1, random_state=1).fit_transform(truth)
    model = Wrapper(DecisionTreeClassifier(), random_state=0).fit(answers, y)
    assert np.sum(model.labels_ != truth) < np.sum(y != truth) / 4


@pytest.mark.parametrize(
    ("cv", "groups"),
    [(3, None), (KFold(2), None), (3, np.arange(600) // 7), (GroupKFold(3), np.arange(600) // 7)],
)
def test_no_split_has_copies_or_a_group_on_both_sides(cv, groups):
    params = {} if groups is None else {"groups": groups}
    folds = make_folds(cv, X[TWICE], Y[TWICE], np.ones(600), np.arange(600), copies=TWICE, **params)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(600))
    for train, test in folds:
        assert len(train) > 200
        assert not set(TWICE[train]) & set(TWICE[test])
        assert groups is None or not set(groups[train]) & set(groups[test])


def test_groups_that_are_copies_of_each_other_are_refused():
    with pytest.raises(ValueError, match="copy of a held-out row of another group"):
        DenoisedRegressorCV(Ridge(), cv=2).fit(X[TWICE], X[TWICE, 0], groups=np.arange(600) // 300)


@pytest.mark.parametrize("Wrapper", [DenoisedClassifierCV, DenoisedRegressorCV, CrowdClassifier])
def test_gold_and_groups_must_be_named(Wrapper):
    with pytest.raises(TypeError, match="positional"):
        Wrapper().fit(X, Y, None, TRUTH)


IS_LABELLED = np.arange(300) % 3 > 0
WORDS = np.array(["a", "b", "c"])


@pytest.mark.parametrize(
    ("y", "truth"),
    [
        (np.where(IS_LABELLED, Y, np.nan), TRUTH),
        (np.where(IS_LABELLED, Y, None).tolist(), TRUTH),
        (np.where(IS_LABELLED, Y, np.nan)[:, None], TRUTH),
        ([label if known else "" for label, known in zip(Y.tolist(), IS_LABELLED, strict=True)], TRUTH),
        (np.ma.array(Y, mask=~IS_LABELLED), TRUTH),
        (pd.Series(Y, dtype="Int64").where(IS_LABELLED), TRUTH),
        (pd.Series(Y == 1, dtype="boolean").where(IS_LABELLED), TRUTH == 1),
        (pd.Series(WORDS[Y], dtype="category").where(IS_LABELLED), WORDS[TRUTH]),
        (pd.Series(WORDS[Y], dtype="string").where(IS_LABELLED), WORDS[TRUTH]),
        (np.where(IS_LABELLED, WORDS[Y], ""), WORDS[TRUTH]),
    ],
)
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_rows_without_a_label_are_filled_in(y, truth):
    model = DenoisedClassifierCV(LogisticRegression(), cv=2, random_state=0).fit(X, y)
    assert model.classes_.tolist() == np.unique(truth).tolist()
    assert np.mean(model.labels_[~IS_LABELLED] == truth[~IS_LABELLED]) > 0.9
    assert (np.isnan(model.label_error_proba_) == ~IS_LABELLED).all()
    assert model.score(X, y) == model.score(
        X[IS_LABELLED], np.array(y, dtype=object).ravel()[IS_LABELLED].tolist()
    )


def test_the_default_classifier_fills_in_too_and_takes_gold_for_such_rows():
    y = np.where(IS_LABELLED, Y, np.nan)
    gold = np.where(np.arange(300) < 30, TRUTH, -1)
    model = DenoisedClassifierCV(cv=2, random_state=0).fit(X, y, gold=gold)
    assert model.classes_.tolist() == [0, 1, 2]
    assert np.mean(model.labels_[~IS_LABELLED] == TRUTH[~IS_LABELLED]) > 0.9


def test_nan_that_numpy_turned_into_text_is_no_class():
    with pytest.raises(ValueError, match="the text 'nan'"):
        DenoisedClassifierCV(LogisticRegression()).fit(X, np.where(IS_LABELLED, WORDS[Y], "nan"))


def test_minus_one_does_not_pass_for_a_checked_price():
    price = 100 + X[:, 0]
    model = DenoisedRegressorCV(Ridge(), cv=2, random_state=0)
    with pytest.raises(ValueError, match="gold holds -1"):
        model.fit(X, price, gold=np.where(IS_LABELLED, price, -1))
    assert model.fit(X, price, gold=[-1] + [None] * 299).labels_[0] == -1
