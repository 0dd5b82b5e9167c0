import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import accuracy_score, hamming_loss, make_scorer
from sklearn.model_selection import GridSearchCV

from sklearn_noisyml import MultiLabelerOvASVC, Votes
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.metrics import vote_agreement_score


def test_one_annotator_gives_the_accuracy_or_the_hamming_score():
    rng = np.random.default_rng(0)
    y, predicted, weight = rng.integers(3, size=50), rng.integers(4, size=50), rng.random(50)
    expected = accuracy_score(y, predicted, sample_weight=weight)
    assert vote_agreement_score(y, predicted, sample_weight=weight) == pytest.approx(expected)
    tags, predicted = rng.integers(2, size=(2, 50, 4))
    score = vote_agreement_score(make_votes(tags, error_rates=[0]), predicted)
    assert score == pytest.approx(1 - hamming_loss(tags, predicted))


def test_annotators_count_by_their_margin_over_chance():
    y, rates = np.arange(8000) % 2, np.array([0.05, 0.1, 0.3, 0.5, 0.8])
    expected = np.average(1 - rates, weights=np.maximum(1 - 2 * rates, 0))
    score = vote_agreement_score(make_votes(y, error_rates=rates, random_state=0), y)
    assert score == pytest.approx(expected, abs=0.015)


def test_pleasing_annotators_who_always_say_the_same_does_not_pay():
    y = np.arange(300) % 3
    votes = Votes(np.column_stack([y, y, y, y * 0, y * 0]))
    assert vote_agreement_score(votes, y) > 0.95
    assert vote_agreement_score(votes, y * 0) < 0.4


def test_items_without_votes_are_left_out():
    assert vote_agreement_score([["a", "a"], [None, None]], ["a", "b"]) == 1


def test_works_as_a_scorer():
    X, y = make_blobs(90, centers=[[0, 9], [4, 9], [8, 9]], random_state=0)
    search = GridSearchCV(
        MultiLabelerOvASVC(), {"alpha": [1e3, 1e-3]}, scoring=make_scorer(vote_agreement_score)
    )
    assert search.fit(X, make_votes(y, error_rates=[0.2] * 3, random_state=0)).best_params_ == {"alpha": 1e-3}


@pytest.mark.parametrize(
    ("votes", "predicted", "message"),
    [(["a", "b"], ["a"], "shape"), (["a", "b"], [0, 1], "classes such as"), ([[{1, 2}]], [[0.5, 1]], "0/1")],
)
def test_bad_input_is_named(votes, predicted, message):
    with pytest.raises(ValueError, match=message):
        vote_agreement_score(votes, predicted)


def test_half_stars_are_classes_on_an_ordinal_scale():
    assert vote_agreement_score(
        Votes([0.5, 1, 2.5, 1], scale="ordinal"), [0.5, 1, 2.5, 2.5]
    ) == pytest.approx(0.75)
