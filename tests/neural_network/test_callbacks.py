import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import get_scorer, log_loss
from skorch import callbacks

from sklearn_noisyml import RobustMultiLabelNet

X = np.random.default_rng(0).normal(size=(300, 4))
TAGS = (X[:, :3] > 0).astype(int)
NAMES = np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)]


def net(*skorch_callbacks, **settings):
    small = {"hidden_layer_sizes": 8, "max_iter": 6, "learning_rate_init": 0.03, "batch_size": 64}
    return RobustMultiLabelNet(
        skorch_callbacks=list(skorch_callbacks), **{**small, "random_state": 0, **settings}
    )


class Witness(callbacks.Callback):
    """Keeps each epoch's logits and the validation set, and records a score that is best in one epoch."""

    def __init__(self, best=3):
        self.best, self.logits = best, []

    def on_epoch_end(self, net, dataset_valid, **_):
        self.logits.append(net.decision_function(X))
        self.valid = dataset_valid and (dataset_valid.X, dataset_valid.y)
        net.history.record("distance", 1.0 + abs(len(net.history) - self.best))


class Worsening(callbacks.Callback):
    def on_epoch_end(self, net, **_):
        net.history.record("valid_loss", len(net.history))


def witness(model):
    return dict(model.net_.callbacks_)["Witness"]


@pytest.mark.parametrize("use_caching", [True, False])
@pytest.mark.parametrize(
    ("y", "scoring"),
    [(TAGS, "f1_micro"), (NAMES, "accuracy"), (NAMES, "neg_log_loss"), (TAGS[:, 0], "roc_auc")],
)
def test_epoch_scoring_scores_the_model_that_is_returned(y, scoring, use_caching):
    scorer = callbacks.EpochScoring(scoring, use_caching=use_caching)
    model = net(scorer, Witness(), loss="bce", max_iter=3).fit(X, y)
    features, labels = witness(model).valid
    expected = get_scorer(scoring)(model, features, model.classes_[labels] if y is NAMES else labels)
    best = np.argmin(model.validation_loss_curve_)
    assert model.net_.history[:, scoring][best] == pytest.approx(expected, rel=1e-5)


def test_batch_scoring_on_the_training_rows():
    model = net(callbacks.BatchScoring("accuracy", on_train=True), input_dropout=0.0).fit(X, NAMES)
    assert 0.6 < model.net_.history[-1, "accuracy"] < 1


@pytest.mark.parametrize("loss", ["bce", "mae"])
@pytest.mark.parametrize("best", [2, 8])
@pytest.mark.filterwarnings("ignore:.*collapsed")
def test_early_stopping_loads_its_best_epoch_not_the_estimators(loss, best):
    stop = callbacks.EarlyStopping("distance", patience=2, load_best=True, sink=len)
    model = net(Witness(best), Worsening(), stop, loss=loss, max_iter=8).fit(X, TAGS)
    assert_allclose(model.decision_function(X), witness(model).logits[best - 1], atol=1e-4)


def test_losses_of_the_warm_up_are_not_held_against_the_chosen_loss():
    class Larger(torch.nn.Module):
        def forward(self, proba, labels):
            return 100 * (proba - labels) ** 2

    stop = callbacks.EarlyStopping(patience=2)
    plateau = callbacks.LRScheduler("ReduceLROnPlateau", monitor="valid_loss", patience=1)
    model = net(stop, plateau, loss=Larger(), warm_up=2).fit(X, TAGS)
    assert model.n_iter_ == 6
    assert model.net_.optimizer_.param_groups[0]["lr"] == 0.03


def test_a_checkpoint_holds_the_weights_that_were_validated(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # or skorch 1.1 cannot unpickle any net
    checkpoint = callbacks.Checkpoint(dirname=str(tmp_path), f_pickle="net.pickle")
    model = net(checkpoint, Witness(), loss="bce").fit(X, NAMES)
    other = net(loss="bce", max_iter=1).fit(X, NAMES)
    other.net_.load_params(checkpoint=checkpoint)
    features, labels = witness(model).valid
    assert log_loss(labels, other.predict_proba(features)) == pytest.approx(min(model.validation_loss_curve_))
    pickled = pickle.loads((tmp_path / "net.pickle").read_bytes())
    assert_allclose(pickled.predict_proba(X), model.predict_proba(X), atol=1e-5)


class PowerCut(callbacks.Callback):
    def on_epoch_begin(self, net, **_):
        if len(net.history) == 3:
            raise OSError


@pytest.mark.parametrize(("warm_up", "expected"), [(1, [1, 0] + [0] * 6), (3, [1, 1, 1] + [0] * 5)])
def test_a_fit_resumes_in_the_phase_where_it_broke_off(tmp_path, warm_up, expected):
    checkpoint = callbacks.Checkpoint(dirname=str(tmp_path), monitor=None)
    settings = {"loss": "corrected", "noise_rate": 0.1, "warm_up": warm_up}
    with pytest.raises(OSError):
        net(checkpoint, PowerCut(), **settings).fit(X, TAGS)
    model = net(callbacks.LoadInitState(checkpoint), checkpoint, **settings).fit(X, TAGS)
    assert model.net_.history[:, "warm_up"] == expected
    assert model.n_warm_up_ == warm_up


def test_a_schedule_runs_on_through_both_phases():
    model = net(callbacks.LRScheduler("ExponentialLR", gamma=0.5)).fit(X, TAGS)
    assert_allclose(model.net_.history[:, "event_lr"], 0.03 * 0.5 ** np.arange(6))


def test_weights_that_a_callback_sets_outlast_the_averaging():
    class Ones(callbacks.Callback):
        def on_epoch_end(self, net, **_):
            if len(net.history) == 1:
                net.module_.intercepts[0].requires_grad_(False).fill_(1)

    assert (net(Ones()).fit(X, TAGS).net_.module_.intercepts[0] - 1).abs().max() < 0.2


@pytest.mark.parametrize("y", [TAGS, NAMES, NAMES == "a"], ids=["tags", "classes", "binary"])
@pytest.mark.parametrize("stored", [False, True])
def test_partial_fit_trains_the_estimator_on(y, stored):
    model = net(loss="bce", max_iter=1, learning_rate_init=0.01).fit(X, y)
    model = pickle.loads(pickle.dumps(model)) if stored else model
    before, state = model.score(X, y), torch.get_rng_state()
    model.net_.partial_fit(X, y, epochs=15)
    assert model.score(X, y) > before + 0.1
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))
    assert torch.equal(torch.get_rng_state(), state)


def test_partial_fit_takes_some_of_the_classes_but_no_new_one():
    model = net(loss="bce", max_iter=1).fit(X, NAMES)
    model.net_.partial_fit(X, np.full(300, "c"))
    assert set(model.predict(X)) == {"c"}
    with pytest.raises(ValueError, match="'d', which fit did not see"):
        model.net_.partial_fit(X, np.full(300, "d"))


def test_partial_fit_validates_on_the_rows_that_fit_held_out():
    model = net(Witness(), max_iter=2).fit(X, TAGS)
    held_out = witness(model).valid[0]
    model.net_.partial_fit(X, TAGS, epochs=1)
    assert_array_equal(witness(model).valid[0], held_out)


@pytest.mark.parametrize("callback", [callbacks.EarlyStopping(), callbacks.Checkpoint()])
def test_a_callback_that_needs_validation_says_how_to_get_it(callback):
    with pytest.raises(ValueError, match=r"no rows are held out.*early_stopping=True"):
        net(callback, early_stopping=False).fit(X, TAGS)
