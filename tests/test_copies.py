import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

from sklearn_noisyml._copies import find_copies


def flipped(labels, rate, seed=0):
    return labels ^ (np.random.default_rng(seed).random(len(labels)) < rate)


def survey(n_rows, n_questions, n_answers):
    X = np.random.default_rng(0).integers(n_answers, size=(n_rows, n_questions))
    return X, X.sum(axis=1) % 2


FORMS = {
    "array": lambda X: X,
    "one column": lambda X: X[:, :1],
    "pictures": lambda X: X.reshape(len(X), 2, 2),
    "sparse": sparse.coo_matrix,
    "frame": lambda X: pd.DataFrame(X).assign(word="same", gap=np.nan),
    "texts": lambda X: [str(row) for row in X],
    "dicts": lambda X: [dict(enumerate(row)) for row in X.tolist()],
}


@pytest.mark.parametrize("form", FORMS)
def test_each_copy_points_to_its_original(form):
    X = np.random.default_rng(0).normal(size=(60, 4))
    y = flipped(X[:, 0] > 0, 0.2)
    rows = np.r_[0:60, 5, 5, 17]
    assert find_copies(FORMS[form](X), y) is None
    assert find_copies(FORMS[form](X[rows]), y[rows]).tolist() == rows.tolist()


@pytest.mark.parametrize(("n_copies", "conflicts"), [(2, 0), (2, 0.2), (20, 0)])
def test_detailed_rows_are_copies(n_copies, conflicts):
    X = np.tile(np.random.default_rng(0).normal(size=(100, 2)), (n_copies, 1))
    assert find_copies(X, flipped(X[:, 0] > 0, conflicts)).tolist() == list(range(100)) * n_copies


@pytest.mark.parametrize("shape", [(1000, 1, 200), (1000, 2, 3), (6000, 3, 4), (1000, 8, 2), (1000, 4, 6)])
@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_equal_answers_to_a_survey_are_no_copies(shape, noise):
    X, y = survey(*shape)
    assert find_copies(X, flipped(y, noise)) is None
    assert find_copies(OneHotEncoder().fit_transform(X), flipped(y, noise)) is None


@pytest.mark.parametrize("noise", [0, 0.2])
def test_categories_that_are_encoded_as_vectors_are_no_copies(noise):
    X, y = survey(500, 1, 20)
    vectors = np.random.default_rng(0).normal(size=(20, 8))
    assert find_copies(vectors[X[:, 0]], flipped(y, noise)) is None


def test_a_survey_that_was_pasted_twice_holds_copies():
    X, y = survey(300, 10, 2)
    copies = find_copies(np.tile(X, (2, 1)), np.tile(flipped(y, 0.2), 2))
    assert copies[:300].tolist() == copies[300:].tolist()


@pytest.mark.parametrize("n_columns", [1, 5])
def test_a_few_rows_that_stand_many_times_are_copies(n_columns):
    X = np.tile(np.random.default_rng(0).normal(size=(30, n_columns)), (12, 1))
    assert find_copies(X, X[:, 0] > 0).tolist() == list(range(30)) * 12


def test_many_copies_of_which_a_few_were_relabelled():
    X = np.tile(np.random.default_rng(0).normal(size=(100, 4)), (10, 1))
    assert find_copies(X, flipped(X[:, 0] > 0, 0.01)).tolist() == list(range(100)) * 10


@pytest.mark.parametrize(("n_rows", "noise"), [(600, 0.2), (2000, 0)])
def test_a_category_beside_a_column_that_it_determines_is_no_copy(n_rows, noise):
    town, y = survey(n_rows, 1, 100)
    assert find_copies(np.hstack([town, town // 10]), flipped(y, noise)) is None


def test_in_a_short_survey_that_was_pasted_twice_each_row_has_one_copy():
    X, y = survey(600, 2, 8)
    copies = find_copies(np.tile(X, (2, 1)), np.tile(flipped(y, 0.2), 2))
    assert copies.tolist() == list(range(600)) * 2
