"""A vector of classes, on a softmax."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.datasets import make_blobs
from torch import nn

from sklearn_noisyml import NoisyLabelTransformer, RobustMultiLabelNet
from sklearn_noisyml.losses import MAELoss, SoftmaxGCELoss

X, y = make_blobs(900, centers=[(-2, 0), (2, 0), (0, 3)], cluster_std=0.6, random_state=0)
# Most of the first class is given as the second.
TRANSITIONS = np.array([[0.4, 0.6, 0], [0, 0.8, 0.2], [0.1, 0, 0.9]])
CONFUSED = NoisyLabelTransformer(transition_matrix=TRANSITIONS, random_state=0).fit_transform(y)


def net(*args, **settings):
    small = {"hidden_layer_sizes": 16, "max_iter": 15, "learning_rate_init": 0.03, "input_dropout": 0.0}
    return RobustMultiLabelNet(*args, **{**small, "batch_size": 128, "random_state": 0, **settings})


def test_mae_learns_every_class_through_even_noise():
    names = np.array(["a", "b", "c"])[y]
    model = net().fit(X, NoisyLabelTransformer(0.45, random_state=0).fit_transform(names))
    assert model.score(X, names) > 0.97
    assert_allclose(model.predict_proba(X), softmax(model.decision_function(X), axis=1))
    assert_allclose(model.net_.predict_proba(X), model.predict_proba(X), atol=1e-5)


def test_a_transition_matrix_undoes_what_cross_entropy_learns():
    assert net("bce").fit(X, CONFUSED).score(X, y) < 0.8
    model = net("corrected", transition_matrix=TRANSITIONS).fit(X, CONFUSED)
    assert model.score(X, y) > 0.97
    assert_allclose(model.false_negative_rate_, [0.6, 0.2, 0.1])
    assert_allclose(model.false_positive_rate_, [0.05, 0.3, 0.1], atol=0.02)


def test_the_transition_matrix_is_estimated_if_not_given():
    mild = np.array([[0.7, 0.3, 0], [0, 0.8, 0.2], [0.1, 0, 0.9]])
    noisy = NoisyLabelTransformer(transition_matrix=mild, random_state=0).fit_transform(y)
    assert_allclose(net("corrected", max_iter=8).fit(X, noisy).transition_matrix_, mild, atol=0.07)


def test_for_two_classes_a_matrix_is_two_rates():
    by_matrix = net("corrected", transition_matrix=[[0.9, 0.1], [0.3, 0.7]], max_iter=2).fit(X, y > 0)
    by_rates = net("corrected", false_positive_rate=0.1, false_negative_rate=0.3, max_iter=2).fit(X, y > 0)
    assert by_matrix.loss_curve_ == by_rates.loss_curve_
    assert_allclose(by_rates.transition_matrix_, [[0.9, 0.1], [0.3, 0.7]])


@pytest.mark.parametrize(
    ("name", "module", "labels"),
    [
        ("bce", nn.CrossEntropyLoss(), y),
        ("bce", nn.NLLLoss(), y),
        ("bce", nn.CrossEntropyLoss(), y > 0),
        ("gce", SoftmaxGCELoss(), y),
        ("mae", MAELoss(), y),
        ("mse", nn.MSELoss(), y),
    ],
)
def test_a_torch_loss_equals_the_named_one(name, module, labels):
    data = X, labels, np.random.default_rng(0).random(len(y))
    settings = {"max_iter": 2, "warm_up": 0, "module": lambda: nn.Linear(2, len(set(labels)))}
    assert_allclose(
        net(module, **settings).fit(*data).loss_curve_,
        net(name, **settings).fit(*data).loss_curve_,
        rtol=1e-4,
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"transition_matrix": np.eye(2)}, "3 classes"),
        ({"transition_matrix": np.full((3, 3), 1 / 3)}, "singular"),
        ({"transition_matrix": TRANSITIONS, "noise_rate": 0.1}, "cannot be combined with other rates"),
        ({"false_negative_rate": 0.1}, "exactly two classes"),
    ],
)
def test_bad_noise_names_the_cause(settings, message):
    with pytest.raises(ValueError, match=message):
        net("corrected", **settings).fit(X, y)


def test_the_warning_of_weak_scores_advises_only_what_fit_takes():
    rng = np.random.default_rng(0)
    model = RobustMultiLabelNet("corrected", hidden_layer_sizes=4, max_iter=2, random_state=0)
    with pytest.warns(UserWarning, match="cannot be estimated.* Pass known rates") as caught:
        model.fit(rng.normal(size=(200, 2)), rng.integers(3, size=200))
    assert not any("gold" in str(warning.message) for warning in caught)
