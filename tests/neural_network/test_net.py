import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
import skorch
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import f1_score
from torch import nn

from sklearn_noisyml import NoisyLabelTransformer, RobustMultiLabelNet
from sklearn_noisyml.datasets import load_arff
from sklearn_noisyml.losses import MSELoss

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 5))
Y = (X[:, :3] > [0, 0.3, 0.6]).astype(int)


def net(*args, **settings):
    small = {"hidden_layer_sizes": (16,), "max_iter": 30, "learning_rate_init": 0.02, "input_dropout": 0.0}
    return RobustMultiLabelNet(*args, **{**small, "random_state": 0, **settings})


def f1(model):
    return f1_score(Y, model.predict(X), average="micro")


class Dropping(nn.Sequential):
    def __init__(self):
        super().__init__(nn.LazyLinear(16), nn.ReLU(), nn.Dropout(0.2), nn.Linear(16, 3))


class OwnSquares(nn.Module):
    def forward(self, p, y):
        return ((p - y) ** 2).mean()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"loss": "gce"},
        {"warm_up": 0, "solver": "rmsprop"},
        {"loss": "bce", "solver": "sgd", "learning_rate_init": 0.1},
        {"batch_norm": True, "batch_size": 599, "early_stopping": False, "learning_rate_init": 0.1},
        {"module": Dropping},
        {"hidden_layer_sizes": (), "average": False, "learning_rate": "adaptive"},
    ],
    ids=str,
)
def test_learns_through_flips_and_predicts_as_its_skorch_net_does(settings):
    model = net(**settings).fit(X, NoisyLabelTransformer(0.15, random_state=0).fit_transform(Y))
    assert f1(model) > 0.87
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert isinstance(copy.net_, skorch.NeuralNet)
        assert_allclose(copy.net_.predict_proba(X.astype(np.float32)), model.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize(
    "rates",
    [{"false_negative_rate": 0.6}, {"noise_rate": "auto"}, {"noise_rate": "auto", "false_positive_rate": 0}],
)
def test_corrected_loss_undoes_missing_tags(rates):
    missing = NoisyLabelTransformer(0, false_negative_rate=0.6, random_state=0).fit_transform(Y)
    model = net("corrected", **rates).fit(X, missing)
    assert f1(model) > 0.85
    assert_allclose(model.false_negative_rate_, 0.6, atol=0.08)


def test_collapse_warns_and_names_the_way_out():
    with pytest.warns(UserWarning, match="collapsed.*'corrected'"):
        net().fit(X, NoisyLabelTransformer(0, false_negative_rate=0.8, random_state=0).fit_transform(Y))


@pytest.mark.filterwarnings("error")
def test_rare_tags_survive_flips_on_large_data_without_a_false_alarm():
    features = np.random.default_rng(1).normal(size=(20000, 5))
    rare = (features[:, :3] > 1.7).astype(int)
    model = net(hidden_layer_sizes=(64,)).fit(
        features, NoisyLabelTransformer(0.3, random_state=0).fit_transform(rare)
    )
    assert f1_score(rare, model.predict(features), average="macro") > 0.8


def test_unknown_labels_are_not_zeros():
    unknown = np.random.default_rng(1).random(Y.shape) < 0.7
    model = net().fit(X, np.where(unknown, np.nan, Y))
    assert f1(model) > 0.9
    assert model.score(X, np.where(unknown, np.nan, model.predict(X))) == 1
    assert model.score(X, np.where(unknown, np.nan, 1 - model.predict(X))) == 0


def test_containers_and_row_order_change_nothing():
    expected = net(max_iter=3).fit(X, Y).predict_proba(X)
    for features, labels in [
        (sparse.csc_matrix(X), sparse.csr_array(Y)),
        (pd.DataFrame(X), pd.DataFrame(Y).astype("boolean")),
        (X[::-1], Y[::-1]),
    ]:
        assert_array_equal(net(max_iter=3).fit(features, labels).predict_proba(X), expected)


@pytest.mark.parametrize(
    ("name", "module"),
    [("mse", MSELoss()), ("mse", nn.MSELoss), ("mse", OwnSquares()), ("bce", nn.BCEWithLogitsLoss())],
)
def test_a_torch_loss_equals_the_named_one_with_weights_and_unknowns(name, module):
    rng = np.random.default_rng(1)
    data = X[:80], np.where(rng.random((80, 3)) < 0.2, np.nan, Y[:80]), rng.random(80)
    settings = {"max_iter": 3, "module": lambda: nn.Linear(5, 3)}
    assert_allclose(
        net(module, **settings).fit(*data).loss_curve_,
        net(name, **settings).fit(*data).loss_curve_,
        rtol=1e-4,
    )


def test_weights_set_the_probability_of_a_contested_row():
    model = net("bce", alpha=0.0, dropout=0.0, max_iter=200).fit(
        [[1.0], [1.0]], [0, 1], sample_weight=[0.2, 0.8]
    )
    assert model.predict_proba([[1.0]])[0, 1] == pytest.approx(0.8, abs=0.02)


def test_no_common_row_is_lost_to_the_validation_split():
    category = np.arange(3000) % 60
    model = net("bce", hidden_layer_sizes=(), max_iter=10).fit(np.eye(60)[category], category % 2)
    assert_allclose(model.predict_proba(np.eye(60))[:, 1], np.arange(60) % 2, atol=0.25)


def test_constant_labels_are_ordinary_input():
    predicted = net().fit(X, np.column_stack([Y[:, 0], np.zeros(600), np.ones(600)])).predict(X)
    assert_array_equal(predicted[:, 1:].mean(axis=0), [0, 1])


def test_early_stopping_keeps_the_best_epoch():
    noisy = NoisyLabelTransformer(0.3, random_state=0).fit_transform(Y)
    long = net("bce", max_iter=200, n_iter_no_change=5).fit(X, noisy)
    best = np.argmin(long.validation_loss_curve_) + 1
    assert best < long.n_iter_ < 200
    assert_array_equal(net("bce", max_iter=best).fit(X, noisy).predict_proba(X), long.predict_proba(X))


def test_adam_goes_on_from_a_loaded_state(tmp_path):
    model, files = (
        net(max_iter=1).fit(X, Y),
        {f"f_{name}": tmp_path / name for name in ("params", "optimizer")},
    )
    model.net_.save_params(**files)
    for _ in range(2):
        model.net_.load_params(**files)
        model.net_.partial_fit(X, Y, epochs=1)
    steps = {state["step"].item() for state in model.net_.optimizer_.state.values()}
    assert steps == {sum(model.net_.history[:2, "train_batch_count"])}


def test_warm_up_is_bce():
    assert (
        net(warm_up=2, max_iter=3).fit(X, Y).loss_curve_[:2] == net("bce", max_iter=2).fit(X, Y).loss_curve_
    )


def test_own_module_is_repeatable_and_left_untouched():
    module = nn.Sequential(nn.Dropout(0.2), nn.Linear(5, 3))
    before, state = module[1].weight.clone(), torch.get_rng_state()
    first, second = (net(module=module, max_iter=3).fit(X, Y).predict_proba(X) for _ in range(2))
    assert_array_equal(first, second)
    assert torch.equal(module[1].weight, before)
    assert torch.equal(torch.get_rng_state(), state)


class Interrupt(skorch.callbacks.Callback):
    def on_epoch_end(self, net, **kwargs):
        raise KeyboardInterrupt


def test_ctrl_c_stops_the_fit_but_skorchs_early_stopping_only_ends_it():
    model = net(skorch_callbacks=[Interrupt(), skorch.callbacks.EarlyStopping()])
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    with pytest.raises(sklearn.exceptions.NotFittedError):
        model.predict(X)
    stop = skorch.callbacks.EarlyStopping(patience=2, threshold=0.99)
    assert net("bce", skorch_callbacks=[stop]).fit(X, Y).n_iter_ == 3


def test_skorch_callbacks_see_the_batches_under_metadata_routing():
    callbacks = [skorch.callbacks.GradientNormClipping(1e-12), skorch.callbacks.EpochTimer()]
    with sklearn.config_context(enable_metadata_routing=True):
        model = net("bce", max_iter=3, solver="sgd", alpha=0.0, skorch_callbacks=callbacks).fit(X, Y)
    assert np.ptp(model.validation_loss_curve_) < 1e-6
    assert len(model.net_.history[:, "dur"]) == 3


@pytest.mark.parametrize(
    ("settings", "features", "labels", "message"),
    [
        ({}, np.where(X > 2, np.nan, X), Y, "NaN"),
        ({}, np.where(X > 2, np.inf, X), Y, "infinity"),
        ({}, X, Y[1:], "inconsistent numbers"),
        ({}, X, pd.DataFrame(2 * Y, columns=["calm", "b", "c"]), r"holds 2 at row \d+, label '.*Votes"),
        ({}, X, np.ones(600), "only one class"),
        ({}, X, np.where(Y[:, 0], 1, np.nan), "only one class"),
        ({}, X, np.full((600, 2), np.nan), "Every label"),
        ({"loss": "hinge"}, X, Y, "'loss' parameter"),
        ({"loss": "corrected", "noise_rate": 0.5}, X, Y, "below 1"),
        ({"loss": "corrected", "noise_rate": 1.5}, X, Y, r"\[0, 1\]"),
        ({"loss": "corrected", "noise_rate": [0.1, 0.2]}, X, Y, "3 label column"),
        ({"loss": nn.CrossEntropyLoss()}, X, Y, "needs a softmax"),
        ({"warm_up": 30}, X, Y, "leaves none"),
        ({"device": "gpu"}, X, Y, "device='cpu'"),
        ({"module": nn.Linear(5, 2)}, X, Y, r"needs \(2, 3\)"),
        ({"module": nn.Sequential(nn.Linear(5, 3), nn.Sigmoid())}, X, Y, "must return logits"),
        ({"loss": "bce", "solver": "sgd", "learning_rate_init": 1e30}, X, Y, "lower learning_rate_init"),
    ],
)
def test_bad_input_names_the_cause(settings, features, labels, message):
    with pytest.raises(ValueError, match=message):
        net(**settings).fit(features, labels)


def test_a_rate_that_the_loss_ignores_warns():
    with pytest.warns(UserWarning, match="only by loss='corrected'"):
        net("bce", noise_rate=0.2, max_iter=1).fit(X, Y)


def test_mae_beats_bce_on_flipped_emotions(data_dir):
    train, test = (
        load_arff(data_dir / f"multilabel/emotions/emotions-{part}.arff") for part in ("train", "test")
    )
    noisy = NoisyLabelTransformer(0.3, random_state=0).fit_transform(train.target)
    mean, std = train.data.mean(axis=0), train.data.std(axis=0)
    mae, bce = (
        f1_score(
            test.target,
            model.fit((train.data - mean) / std, noisy).predict((test.data - mean) / std),
            average="micro",
        )
        for model in (RobustMultiLabelNet(loss, random_state=0) for loss in ("mae", "bce"))
    )
    assert mae > max(bce, 0.55)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "features",
    [X * [1, 1, 1, 1e6, 1], X * [1e-4, 1e-4, 1, 1e-4, 1e-4], X + 2000],
    ids=["one", "most", "offset"],
)
@pytest.mark.filterwarnings("error")
def test_features_on_wildly_different_scales_are_learnt_as_well(container, features):
    model = net().fit(container(features), Y)
    assert f1_score(Y, model.predict(container(features)), average="micro") > 0.95
    stored = pickle.loads(pickle.dumps(model))
    assert_allclose(stored.net_.predict_proba(features), model.predict_proba(features), atol=1e-3)


def test_a_module_is_told_of_features_on_wildly_different_scales():
    with pytest.warns(UserWarning, match="Feature 2 is on a scale.*StandardScaler"):
        net("bce", module=nn.Linear(5, 3), max_iter=1).fit(X * [1, 1, 1e4, 1, 1], Y)
