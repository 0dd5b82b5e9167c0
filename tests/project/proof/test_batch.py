"""The share of wrong labels in a new batch."""

from dataclasses import replace

import numpy as np
import pytest

from sklearn_noisyml import Votes
from sklearn_noisyml.project.learning import Data, Learner, fit_baseline
from sklearn_noisyml.project.proof import Answer, Review, batch_errors

N_OLD = 600
N_NEW = 400
CENTRES = 3 * np.eye(4)


def draw(kind, n, rng, shares=(0.4, 0.3, 0.2, 0.1)):
    """Features, true labels, and given ones of which a tenth are another item's."""
    classes = rng.choice(4, n, p=shares)
    X = CENTRES[classes] + 0.7 * rng.normal(size=(n, 4))
    if kind == "classes":
        truth = np.array(list("abcd"), dtype=object)[classes]
    elif kind == "tags":
        truth = np.array([frozenset(tags) for tags in ("a", "ab", "bc", "c")])[classes]
    else:
        truth = (X @ [1, 2, 3, 4] + 0.3 * rng.normal(size=n)).astype(object)
    return X, truth, np.where(rng.random(n) < 0.1, rng.permutation(truth), truth)


def reviewed(kind, n_answers):
    X, truth, given = draw(kind, N_OLD, np.random.default_rng(0))
    votes = Votes(given[:, None], scale="interval" if kind == "numbers" else "nominal")
    data = Data(votes=votes, X=X)
    learner = Learner(data, fit_baseline(data))
    order = np.random.default_rng(1).permutation(N_OLD)
    review = Review(
        learner=learner, given=given, random_order=order, answers={}, findings=learner.learn({}), apply=False
    )
    checked = {row: truth[row] for row in review.random_checks(n_answers)}
    answers = {row: Answer(label, True) for row, label in checked.items()}
    return replace(review, answers=answers, findings=learner.learn(checked))


def judge(review, X, labels):
    checked = {row: answer.label for row, answer in review.answers.items()}
    return batch_errors(review, review.learner.score_batch(X, checked), labels)


@pytest.fixture(scope="module")
def of_classes():
    return reviewed("classes", 150)


@pytest.mark.parametrize("kind", ["classes", "tags", "numbers"])
def test_a_batch_like_the_project_passes_and_a_scrambled_one_fails(kind):
    review = reviewed(kind, 150)
    rng = np.random.default_rng(2)
    X, truth, given = draw(kind, N_NEW, rng)
    for labels in (given, rng.permutation(given)):
        estimate, low, high = judge(review, X, labels).errors
        assert low <= estimate <= high < low + 0.25
        assert estimate == pytest.approx(np.mean(labels != truth), abs=0.08)


def test_two_swapped_classes_show_in_the_share_and_in_the_rows(of_classes):
    X, truth, _ = draw("classes", N_NEW, np.random.default_rng(2))
    labels = np.select([truth == "c", truth == "d"], ["d", "c"], truth)
    found = judge(of_classes, X, labels)
    assert found.errors.low < np.mean(labels != truth) < found.errors.high
    assert np.mean(found.label == truth) > 0.95


def test_other_shares_of_the_classes_are_no_errors(of_classes):
    X, truth, _ = draw("classes", N_NEW, np.random.default_rng(2), shares=(0, 0, 0.2, 0.8))
    assert judge(of_classes, X, truth).errors.low == 0


def test_a_class_that_the_project_lacks_is_wrong_and_an_empty_label_is_not_counted(of_classes):
    X, truth, _ = draw("classes", N_NEW, np.random.default_rng(2))
    labels = np.where(np.arange(N_NEW) < 100, None, "z")
    found = judge(of_classes, X, labels)
    assert found.errors.low > 0.8
    assert np.isnan(found.doubt[:100]).all()
    assert np.mean(found.label == truth) > 0.95
    with pytest.raises(ValueError, match="No row of the batch has a label"):
        judge(of_classes, X[:100], labels[:100])


def test_without_answers_a_scrambled_batch_still_fails_but_there_is_no_upper_limit():
    rng = np.random.default_rng(2)
    X, truth, given = draw("classes", N_NEW, rng)
    labels = rng.permutation(given)
    _, low, high = judge(reviewed("classes", 0), X, labels).errors
    assert 0.5 < low < np.mean(labels != truth)
    assert np.isnan(high)
