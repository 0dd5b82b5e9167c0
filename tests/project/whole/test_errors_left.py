"""What a whole project says of its cleaned table, where the model cannot see the errors."""

import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml import Project

TRUTH = np.arange(600) % 2
IS_WRONG = np.arange(600) % 3 == 0


@pytest.fixture
def table():
    """A third of the labels are wrong, and the features say nothing."""
    X = np.random.default_rng(0).normal(size=(600, 2))
    return pd.DataFrame(X, columns=["a", "b"]).assign(label=TRUTH ^ IS_WRONG)


def answer_next(project, n):
    answers = {item: TRUTH[item] for item in project.to_check(n)["item"]}
    project.answer(answers)
    return answers


@pytest.mark.parametrize("again", ["first", "second"])
def test_the_answers_that_cleaned_a_table_do_not_clear_it(table, tmp_path, again):
    first = Project(table, "label", folder=tmp_path / "first").fit()
    answers = answer_next(first, 150)
    cleaned = first.cleaned()[table.columns]
    second = Project(cleaned, "label", folder=tmp_path / again).fit()
    second.answer(answers)
    assert not second.errors_left.high < np.mean(cleaned["label"] != TRUTH)
    assert not second.is_done
    answer_next(second, 200)
    assert second.errors_left.low > 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("again", ["in the folder", "with the record"])
def test_the_answers_that_cleaned_a_table_do_not_make_the_model_trust_it(make_pets, tmp_path, again):
    table, truth = make_pets(n=300)
    first = Project(table, "kind", folder=tmp_path).fit()
    first.answer(truth[:150])
    cleaned = first.cleaned()
    if again == "in the folder":
        cleaned = cleaned[table.columns]
        Project(cleaned, "kind", folder=tmp_path).fit()
        second = Project.open(tmp_path)
    else:
        second = Project(cleaned, "kind", checked=tmp_path / "review-answers.csv").fit()
    doubt = second.labels["probability_given_is_wrong"]
    without_answers = Project(cleaned, "kind").fit().labels["probability_given_is_wrong"]
    assert doubt[:150].eq(0).all()
    assert doubt[150:].tolist() == pytest.approx(without_answers[150:].tolist())


def test_one_label_that_was_mended_by_hand_does_not_undo_what_was_learnt(make_pets, tmp_path):
    table, truth = make_pets(n=300)
    Project(table, "kind", folder=tmp_path).fit().answer(truth[:150])
    mended = table.index[table["kind"] != truth][0]
    table.loc[mended, "kind"] = truth[mended]
    fresh = Project(table, "kind").fit()
    fresh.answer(truth[:150])
    assert Project(table, "kind", folder=tmp_path).fit().labels.equals(fresh.labels)


def test_the_labels_that_the_model_fills_in_are_counted(table):
    table["label"] = pd.Series(TRUTH).where(table.index < 50)
    project = Project(table, "label", apply=True).fit()
    answer_next(project, 150)
    assert project.errors_left.low > 0.1  # a guess is wrong on half of the 400 other rows
    assert not project.is_done


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
def test_slips_of_the_decimal_point_that_the_model_undoes_count_as_mended():
    rng = np.random.default_rng(0)
    kinds = rng.integers(3, size=400)
    table = pd.DataFrame(rng.normal(size=(400, 3)) + 3 * np.eye(3)[kinds], columns=list("abc"))
    is_slip = rng.random(400) < 0.15
    truth = (100 + 10 * table["a"] + 5 * table["b"] + rng.normal(size=400)).round(2)
    table["price"] = truth.mask(is_slip, (10 * truth).round(1))
    project = Project(table, "price", apply=True).fit()
    project.answer(truth[project.to_check(100)["item"]])
    assert np.allclose(project.cleaned()["price"], truth)
    assert project.errors_left.low == 0 < project.errors_given.low
