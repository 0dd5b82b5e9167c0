import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from skorch.callbacks import EpochTimer
from skorch.helper import SliceDict
from torch import nn

from sklearn_noisyml import CrowdClassifier, DenoisedClassifierCV, RobustMultiLabelNet
from sklearn_noisyml.datasets import make_votes

RNG = np.random.default_rng(0)
y = np.arange(240) % 3
# The class is the bright channel of an image, and the first token of a text.
IMAGES = RNG.normal(size=(240, 3, 4, 4)) + 2 * np.eye(3)[y][:, :, None, None]
TOKENS = np.column_stack([y, RNG.integers(3, 30, size=(240, 4))])


def convolution(n_outputs=3):
    return nn.Sequential(nn.Conv2d(3, n_outputs, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten())


def bag(n_outputs=3):
    return nn.EmbeddingBag(30, n_outputs, mode="sum")


class Masked(nn.Module):
    """Called and read as a model of the transformers library is."""

    def __init__(self, n_outputs=3):
        super().__init__()
        self.embedding = nn.Embedding(30, n_outputs)

    def forward(self, input_ids, attention_mask):
        return {"logits": (self.embedding(input_ids) * attention_mask[..., None]).sum(1)}


class WithExtras(nn.Linear):
    def forward(self, X):
        return super().forward(X), X


class Projected(nn.Linear):
    """Part of it is random, and part is no tensor."""

    def __init__(self):
        super().__init__(9, 3)
        self.projection = torch.randn(3, 9)

    def forward(self, X):
        return super().forward(X @ self.projection)

    def get_extra_state(self):
        return {"version": 1}

    def set_extra_state(self, state):
        assert state == {"version": 1}


class Hashed(nn.Embedding):
    def forward(self, ids):
        return super().forward(ids[:, 0].long() % 3)


class Squeezed(nn.Linear):
    def forward(self, X):
        return super().forward(X).squeeze()


def net(module, **settings):
    quick = {"max_iter": 10, "learning_rate_init": 0.2, "alpha": 0.0, "batch_size": 64, "random_state": 0}
    return RobustMultiLabelNet(module=module, **{**quick, **settings})


@pytest.mark.parametrize(
    ("module", "X"),
    [
        (convolution, IMAGES),
        (convolution, torch.tensor(IMAGES)),
        (convolution, (3 + IMAGES).clip(0).astype(np.uint8)),
        (bag, TOKENS),
        (bag, TOKENS.tolist()),
        (nn.EmbeddingBag(30, 3, mode="sum", sparse=True), TOKENS),
        (Masked, {"input_ids": TOKENS, "attention_mask": TOKENS < 20}),
        (WithExtras(3, 3), np.eye(3, dtype=int)[y]),
        (Projected, np.eye(3)[y]),
        (bag, TOKENS.astype(np.uint64)),
        (bag, pd.DataFrame(TOKENS, dtype="Int64")),
        (Hashed(3, 3), TOKENS + 2**28),
    ],
    ids=[
        "images",
        "tensor",
        "bytes",
        "tokens",
        "list",
        "sparse gradients",
        "dict",
        "counts",
        "random",
        "unsigned",
        "nullable",
        "hashes",
    ],
)
def test_learns_and_is_stored(module, X):
    model = net(module, max_iter=20).fit(X, y)
    assert model.score(X, y) > 0.9
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))


def test_the_noise_is_estimated_from_a_dict_of_arrays():
    X = {"input_ids": TOKENS, "attention_mask": TOKENS < 3}
    assert_allclose(net(Masked, loss="corrected").fit(X, y).transition_matrix_, np.eye(3), atol=0.05)


def test_texts_may_be_padded_to_another_length():
    assert net(bag).fit(TOKENS, y).score(TOKENS[:, :2], y) > 0.9


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_two_classes_take_one_logit_or_two(n_outputs):
    model = net(bag, module__n_outputs=n_outputs, max_iter=20).fit(TOKENS, y == 1)
    assert model.score(TOKENS, y == 1) > 0.9
    assert_allclose(model.net_.predict_proba(TOKENS), model.predict_proba(TOKENS), atol=1e-5)


@pytest.mark.parametrize(
    ("n_outputs", "labels"),
    [(3, y), (3, np.eye(3)[y]), (2, y == 1), (1, y == 1)],
    ids=["classes", "tags", "2", "1"],
)
def test_a_lone_row_is_predicted_as_among_others_by_a_module_that_squeezes(n_outputs, labels):
    X = np.eye(3)[y]
    model = net(Squeezed(3, n_outputs), loss="bce", max_iter=1).fit(X, labels)
    assert_allclose(model.predict_proba(X[:1]), model.predict_proba(X)[:1], atol=1e-6)


def test_images_of_a_size_that_changes_the_output_are_refused():
    model = net(nn.Sequential(nn.Conv2d(3, 3, 4), nn.Flatten()), max_iter=1).fit(IMAGES, y)
    with pytest.raises(ValueError, match=r"shape \(2, 3, 4, 5\), module returned \(2, 6\)"):
        model.predict_proba(np.ones((2, 3, 4, 5)))


@pytest.mark.parametrize("module", [None, convolution])
@pytest.mark.parametrize(
    "mode", [lambda: torch.autocast("cpu"), torch.inference_mode], ids=["autocast", "inference"]
)
def test_learns_in_any_mode_of_the_caller(module, mode):
    X = IMAGES if module else np.eye(3)[y] + IMAGES[:, 0, 0, :3] / 20
    with mode():
        model = net(module, learning_rate_init=0.05, max_iter=20).fit(X, y)
        assert model.net_.score(X, y) > 0.9 and torch.is_autocast_cache_enabled()


@pytest.mark.filterwarnings("error")
def test_unscaled_features_are_named_unless_the_module_scales_them():
    X = np.eye(3)[y] * [1, 1, 1e6]
    net(nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 3)), max_iter=1).fit(X, y)
    with pytest.warns(UserWarning, match="Feature 2 .* StandardScaler"):
        net(nn.Sequential(nn.Linear(3, 3)), max_iter=1).fit(X, y)


def test_a_search_sets_the_modules_arguments():
    def bottleneck(width, n_tokens):
        return nn.Sequential(nn.EmbeddingBag(n_tokens, width), nn.Linear(width, 3))

    model = net(bottleneck, module__n_tokens=30, max_iter=2)
    search = GridSearchCV(model, {"module__width": [5, 7]}, cv=2, error_score="raise").fit(TOKENS, y)
    shape = search.best_estimator_.net_.module_[0].weight.shape
    assert shape == (30, search.best_params_["module__width"])
    assert "module__n_tokens=30" in repr(clone(model))


def test_a_stored_model_keeps_the_arguments_that_it_was_fitted_with():
    model = net(bag, module__n_outputs=1, max_iter=1).fit(TOKENS, y == 1).set_params(module__n_outputs=2)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(TOKENS), model.predict(TOKENS))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("module", "X"),
    [(convolution, IMAGES), (bag, TOKENS), (Masked, SliceDict(input_ids=TOKENS, attention_mask=TOKENS < 20))],
    ids=["images", "tokens", "dict"],
)
def test_inside_both_wrappers(module, X):
    votes = make_votes(y, error_rates=[0.1, 0.2, 0.3], random_state=0)
    for wrapper, labels in [(DenoisedClassifierCV, y), (CrowdClassifier, votes)]:
        model = wrapper(net(module, loss="bce"), cv=2).set_params(estimator__module__n_outputs=3)
        assert model.fit(X, labels).score(X, y) > 0.85


def test_a_wrapper_says_how_to_pass_a_dict():
    with pytest.raises(ValueError, match="SliceDict"):
        CrowdClassifier(net(Masked)).fit({"input_ids": TOKENS, "attention_mask": TOKENS < 20}, y)


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({"module": bag, "module__n_outputs": 5}, TOKENS, "Give its last layer 3 outputs"),
        ({"module": bag}, TOKENS / 1, "token ids must be an array of integers"),
        ({"module": nn.Linear(7, 3)}, TOKENS, r"first layer must fit.*shape \(2, 5\)"),
        ({"module": None, "module__width": 3}, TOKENS, "module__width is an argument for module"),
        ({"module": None}, IMAGES, "Flatten each item to a row, or pass a module"),
        ({"module": None}, {"input_ids": TOKENS}, "pass a module"),
        ({"module": bag}, torch.utils.data.TensorDataset(torch.tensor(TOKENS)), "the labels as y"),
        ({"module": bag}, [[1, 2], [3]] * 120, "Pad or resize"),
        ({"module": bag().requires_grad_(False)}, TOKENS, "no parameters to train"),
        ({"module": Masked}, {"input_ids": TOKENS, "attention_mask": TOKENS[1:]}, "one row per item"),
    ],
)
def test_bad_input_names_the_way_out(settings, X, message):
    with pytest.raises(ValueError, match=message):
        net(**settings).fit(X, y)


def test_a_misspelt_argument_is_not_taken_for_the_modules():
    with pytest.raises(TypeError, match="max_itr"):
        clone(net(bag, max_itr=3)).fit(TOKENS, y)


class Buffered(nn.Linear):
    """It holds state of which a mean makes no sense, and some that cannot be overwritten in place."""

    def __init__(self):
        super().__init__(3, 3)
        forbidden = torch.full((3, 3), -torch.inf).triu(1)
        self.frozen = nn.Parameter(forbidden.clone(), requires_grad=False)
        self.register_buffer("mask", forbidden)
        self.register_buffer("unset", torch.tensor(torch.nan))
        self.register_buffer("broadcast", torch.ones(1, 3).expand(3, 3))
        self.register_buffer("graph", torch.eye(3).to_sparse())
        self.register_buffer("n_batches", torch.tensor(0.0))
        self.register_buffer("sizes", torch.zeros(0))
        self.register_buffer("cache", None)

    def forward(self, X):
        if self.training:
            self.n_batches += 1
            self.sizes, self.cache = torch.cat([self.sizes, torch.tensor([len(X)])]), X[0].clone()
        return super().forward((self.graph @ X.T).T @ (self.mask + self.frozen).softmax(1))


@pytest.mark.parametrize("callbacks", [None, [EpochTimer()]])
@pytest.mark.parametrize("early_stopping", [False, True])
def test_masks_counters_and_caches_are_left_as_training_made_them(early_stopping, callbacks):
    X = np.eye(3)[y]
    model = net(Buffered, early_stopping=early_stopping, skorch_callbacks=callbacks).fit(X, y)
    for fitted in (model, pickle.loads(pickle.dumps(model))):
        module = fitted.net_.module_
        assert torch.equal(module.mask, Buffered().mask) and torch.equal(module.frozen, module.mask)
        assert module.n_batches == len(module.sizes) > 0 and module.cache.sum() == 1
        assert fitted.score(X, y) == 1


class Stored(nn.Module):
    """The same linear map, whichever way its weights are held."""

    def __init__(self, form):
        super().__init__()
        self.weight = nn.Parameter(
            {
                "plain": torch.zeros(3, 3),
                "slice": torch.zeros(3, 6)[:, ::2],
                "complex": torch.zeros(3, 3, dtype=torch.complex64),
            }[form]
        )

    def forward(self, X):
        return X @ torch.real(self.weight)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize("form", ["slice", "complex", "script"])
def test_how_the_weights_are_held_does_not_change_what_is_learnt(form):
    X = IMAGES[:, :, 0, 0]
    other = (lambda: torch.jit.script(Stored("plain"))) if form == "script" else (lambda: Stored(form))
    expected = net(lambda: Stored("plain")).fit(X, y).predict_proba(X)
    assert_allclose(net(other).fit(X, y).predict_proba(X), expected, atol=1e-4)


def test_torchs_soft_margin_loss_is_binary_cross_entropy():
    X, tags = IMAGES[:, :, 0, 0], np.eye(3)[y]
    found = [
        net(nn.Linear, module__in_features=3, module__out_features=3, loss=loss, max_iter=2).fit(X, tags)
        for loss in (nn.SoftMarginLoss(), "bce")
    ]
    assert_allclose(found[0].predict_proba(X), found[1].predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("loss", [nn.MultiLabelMarginLoss, nn.HingeEmbeddingLoss, nn.KLDivLoss, nn.CTCLoss])
def test_torchs_losses_for_other_targets_are_refused(loss):
    with pytest.raises(ValueError, match=f"{loss.__name__} does not compare"):
        net(bag, loss=loss()).fit(TOKENS, np.eye(3)[y])
