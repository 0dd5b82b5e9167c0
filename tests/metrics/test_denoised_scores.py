import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, hamming_loss, make_scorer
from sklearn.model_selection import GridSearchCV

from sklearn_noisyml import NoisyLabelTransformer
from sklearn_noisyml.metrics import denoised_f1_score, denoised_hamming_loss

RNG = np.random.default_rng(0)
TAGS = (RNG.random((2000, 3)) < [0.1, 0.3, 0.5]).astype(int)


@pytest.mark.parametrize(
    ("clean", "rates", "average"),
    [
        (TAGS, {"noise_rate": 0.3}, "micro"),
        (TAGS, {"false_positive_rate": [0, 0.1, 0.2], "false_negative_rate": 0.5}, "macro"),
        (TAGS[:, 1], {"false_negative_rate": 0.5}, "binary"),
        (TAGS[:, 1], {"false_negative_rate": 0.5}, "macro"),
        (TAGS.argmax(axis=1), {"transition_matrix": [[0.6, 0.4, 0], [0, 0.8, 0.2], [0, 0, 1]]}, "macro"),
        (RNG.choice(list("abcd"), 2000, p=[0.1, 0.2, 0.3, 0.4]), {"noise_rate": 0.4}, "macro"),
    ],
)
def test_the_mean_over_simulated_noise_is_the_clean_score(clean, rates, average):
    predicted = NoisyLabelTransformer(0.15, random_state=99).fit_transform(clean)
    noisy = [
        NoisyLabelTransformer(**{"noise_rate": 0} | rates, random_state=s).fit_transform(clean)
        for s in range(60)
    ]
    ours = "auto" if average == "binary" else average
    f1 = np.mean([denoised_f1_score(y, predicted, average=ours, **rates) for y in noisy])
    hamming = np.mean([denoised_hamming_loss(y, predicted, **rates) for y in noisy])
    assert f1 == pytest.approx(f1_score(clean, predicted, average=average), abs=0.01)
    assert hamming == pytest.approx(hamming_loss(clean, predicted), abs=0.01)


@pytest.mark.parametrize("average", ["micro", "macro", None])
def test_without_noise_they_are_scikit_learns_and_skip_unknown_labels(average):
    predicted, weight = TAGS[::-1], np.random.default_rng(0).random(2000)
    given = np.where(np.arange(2000)[:, None] < 500, np.nan, TAGS)
    known = {"y_true": TAGS[500:], "y_pred": predicted[500:], "sample_weight": weight[500:]}
    ours = denoised_f1_score(given, predicted, noise_rate=0, average=average, sample_weight=weight)
    assert_allclose(ours, f1_score(**known, average=average))
    assert_allclose(
        denoised_hamming_loss(given, predicted, noise_rate=0, sample_weight=weight), hamming_loss(**known)
    )


def test_a_search_on_noisy_labels_picks_the_model_that_is_best_on_clean_ones():
    X = np.random.default_rng(0).normal(size=(4000, 1))
    noisy = NoisyLabelTransformer(0, false_negative_rate=0.6, random_state=1).fit_transform(X[:, 0] > 0.5)
    scoring = make_scorer(denoised_hamming_loss, greater_is_better=False, false_negative_rate=0.6)
    search = GridSearchCV(LogisticRegression(), {"class_weight": [None, {0: 1, 1: 4}]}, scoring=scoring)
    assert search.fit(X, noisy).best_index_ == 1
    assert search.set_params(scoring="accuracy").fit(X, noisy).best_index_ == 0


@pytest.mark.parametrize(
    ("predicted", "settings", "message"),
    [
        (TAGS, {}, "Pass noise_rate"),
        (TAGS, {"noise_rate": 0.5}, "below 1"),
        (TAGS[:, :2], {"noise_rate": 0.1}, "shape"),
        (TAGS / 2, {"noise_rate": 0.1}, "y_pred holds 0.5"),
    ],
)
def test_bad_input_names_the_cause(predicted, settings, message):
    with pytest.raises(ValueError, match=message):
        denoised_f1_score(TAGS, predicted, **settings)
