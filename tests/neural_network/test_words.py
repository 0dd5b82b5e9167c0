"""Rare tags on sparse words, and the pass in NumPy that trains the built-in network on a CPU."""

import copy
import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from skorch.callbacks import EpochScoring, EpochTimer, Freezer

from sklearn_noisyml import RobustMultiLabelNet
from sklearn_noisyml.neural_network._backpropagation import NumpyPass
from sklearn_noisyml.neural_network._perceptron import Dropout

N_TAGS = 30
RNG = np.random.default_rng(0)
# Tag j is rarer the higher j is. Word j mostly comes with it, and the other words mean nothing.
TAGS = (RNG.random((800, N_TAGS)) < 0.3 / np.arange(2, N_TAGS + 2)).astype(int)
WORDS = np.column_stack([TAGS * (RNG.random(TAGS.shape) < 0.9), RNG.random((800, 600)) < 0.015]).astype(float)
X, Y = WORDS[:400], TAGS[:400]


def flipped(rate):
    return Y ^ (np.random.default_rng(1).random(Y.shape) < rate)


def f1_on_new_rows(model, features=WORDS):
    return f1_score(TAGS[400:], model.predict(features[400:]), average="micro")


def quick_net(**settings):
    return RobustMultiLabelNet(**{"hidden_layer_sizes": 16, "max_iter": 4, "random_state": 0, **settings})


@pytest.mark.parametrize("rate", [0, 0.1, 0.2])
@pytest.mark.filterwarnings("error")
def test_rare_tags_are_learnt_better_than_by_a_logistic_regression(rate):
    regression = OneVsRestClassifier(LogisticRegression()).fit(X, flipped(rate))
    network = RobustMultiLabelNet(random_state=0).fit(X, flipped(rate))
    assert f1_on_new_rows(network) > f1_on_new_rows(regression) + 0.1


@pytest.mark.parametrize("unit", [0.05, -1])
def test_words_may_have_small_or_negative_values(unit):
    """As TF-IDF and hashing give them. Predicting each tag from its own word has an F1 of 0.95."""
    network = RobustMultiLabelNet(hidden_layer_sizes=16, random_state=0).fit(unit * X, Y)
    assert f1_on_new_rows(network, unit * WORDS) > 0.85


def test_a_huge_column_does_not_drown_the_words():
    features = sparse.csr_array(np.column_stack([WORDS, np.random.default_rng(1).integers(10**6, size=800)]))
    network = RobustMultiLabelNet(hidden_layer_sizes=16, random_state=0).fit(features[:400], Y)
    assert f1_on_new_rows(network, features) > 0.85


def test_a_tag_with_many_flips_is_not_predicted_everywhere():
    rates = np.where(np.arange(N_TAGS) == 20, 0.35, 0.02)
    network = RobustMultiLabelNet(random_state=0).fit(X, flipped(rates))
    assert network.predict(WORDS[400:])[:, 20].mean() < 0.35


def test_containers_and_row_order_change_nothing():
    unknown = np.where(np.random.default_rng(2).random(Y.shape) < 0.1, np.nan, Y)
    expected = quick_net().fit(X, unknown).predict_proba(X)
    for features, tags in [(sparse.csc_matrix(X), sparse.csr_array(unknown)), (X[::-1], unknown[::-1])]:
        assert_array_equal(quick_net().fit(features, tags).predict_proba(X), expected)


@pytest.mark.parametrize("batch_norm", [False, True])
def test_a_stored_model_keeps_its_shortcuts_and_trains_on(batch_norm):
    model = quick_net(batch_norm=batch_norm).fit(sparse.csr_array(X), Y)
    stored = pickle.loads(pickle.dumps(model))
    assert_array_equal(stored.predict_proba(X), model.predict_proba(X))
    assert_allclose(stored.net_.predict_proba(sparse.csr_array(X)), model.predict_proba(X), atol=1e-5)
    before = stored.net_.module_.shortcuts.roots.clone()
    stored.net_.partial_fit(X, Y, epochs=1)
    assert not torch.equal(stored.net_.module_.shortcuts.roots, before)


@pytest.mark.parametrize("container", [torch.from_numpy, sparse.csr_array])
@pytest.mark.parametrize("hidden_layer_sizes", [(), (8, 5)])
def test_the_gradient_in_numpy_is_autograds(container, hidden_layer_sizes):
    # A sparse batch draws a mask for its stored entries only, so its input dropout cannot be compared.
    input_dropout = 0.2 if container is torch.from_numpy else 0.0
    model = quick_net(hidden_layer_sizes=hidden_layer_sizes, input_dropout=input_dropout).fit(X, Y)
    ours = model.net_.module_.train()
    autograds = copy.deepcopy(ours)
    batch = X[:50].astype(np.float32)

    numpy_pass = NumpyPass(ours, container(batch))
    numpy_pass.logits.sin().sum().backward()
    numpy_pass.backward()
    autograds(torch.from_numpy(batch)).sin().sum().backward()
    for weight, expected in zip(ours.parameters(), autograds.parameters(), strict=True):
        assert_allclose(weight.grad, expected.grad, rtol=1e-4, atol=1e-4)


def test_the_quick_step_is_adams_own():
    """With any callback, the optimiser's own method takes the step."""
    with_callback = quick_net(skorch_callbacks=[EpochTimer()]).fit(X, Y)
    assert_array_equal(quick_net().fit(X, Y).predict_proba(X), with_callback.predict_proba(X))


def test_callbacks_score_and_freeze_a_network_on_words():
    callbacks = [EpochScoring("f1_micro"), Freezer(["intercepts.0", "shortcuts.*"])]
    net = quick_net(skorch_callbacks=callbacks).fit(sparse.csr_array(X), Y).net_
    assert 0 <= net.history[-1, "f1_micro"] <= 1
    assert not net.module_.intercepts[0].any()
    assert (net.module_.shortcuts.roots == 1).all()


def test_dropout_treats_each_place_alike_and_independently():
    dropout = Dropout(0.2, np.random.default_rng(0))
    masks = np.array([dropout.mask((4, 5)).ravel() for _ in range(5000)])
    assert set(masks.ravel()) == {0, 1.25}
    assert_allclose(masks.mean(axis=0), 1, atol=0.04)
    assert_allclose(np.corrcoef(masks.T), np.eye(20), atol=0.07)
