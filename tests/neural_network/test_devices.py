"""What can be shown of accelerators on a CPU, and the same fit on any accelerator that is at hand."""

import pickle
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from skorch.callbacks import EpochTimer
from torch import nn

from sklearn_noisyml import RobustMultiLabelNet
from sklearn_noisyml.neural_network import _batches
from sklearn_noisyml.neural_network._torch_state import seeded_globally

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 4))
Y = np.where(RNG.random((200, 3)) < 0.1, np.nan, X[:, :3] > 0)
CLASSES = X[:, :3].argmax(axis=1)
DEVICES = ["cpu"] + ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()


def net(*args, **settings):
    return RobustMultiLabelNet(
        *args, **{"hidden_layer_sizes": 8, "max_iter": 2, "random_state": 0, **settings}
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("data", [(X, CLASSES), (sparse.csr_array(X), sparse.csr_array(Y), RNG.random(200))])
def test_data_on_the_device_trains_as_streamed_data_does(monkeypatch, data, device):
    upload = Mock(wraps=_batches.upload)
    monkeypatch.setattr(_batches, "upload", upload)
    results = []
    for room in (1000, 10_000):
        monkeypatch.setattr(_batches, "room_for_data", Mock(return_value=room))
        results.append(net("bce", device=torch.device(device)).fit(*data).predict_proba(X))
        assert upload.called == (room == 10_000)
    assert_array_equal(*results)


@pytest.mark.parametrize(
    ("settings", "y"),
    [
        ({"warm_up": 0, "batch_norm": True}, Y),
        ({"loss": "corrected", "noise_rate": 0.1, "skorch_callbacks": [EpochTimer()]}, Y),
        ({"loss": "corrected", "noise_rate": 0.1}, CLASSES),
        ({"module": lambda: nn.Linear(4, 3)}, CLASSES),
    ],
)
def test_an_epoch_reads_nothing_from_the_device_before_its_end(monkeypatch, settings, y):
    """torch's meta device holds no values, so it raises on any read, and on tensors left on the CPU."""
    reads = []
    monkeypatch.setattr(torch.Tensor, "tolist", lambda self: reads.append(len(self)) or [0.5] * len(self))
    monkeypatch.setattr(
        "sklearn_noisyml.neural_network._classifier.RobustMultiLabelNet._logits",
        Mock(side_effect=lambda X: [np.ones((len(X), 3))]),
    )
    model = net(device="meta", max_iter=1, batch_size=90, solver="sgd", **settings).fit(X, y)
    assert next(model.net_.module_.parameters()).is_meta
    assert reads == [2, 1]  # the training batches' losses, and then the validation's


@pytest.mark.parametrize("device", [*DEVICES, "cuda:99"])
def test_a_stored_model_predicts_on_its_device_or_else_on_the_cpu(device):
    model = net().fit(X, CLASSES)
    moved = pickle.loads(pickle.dumps(model)).set_params(device=device)
    assert_allclose(moved.predict_proba(sparse.csr_array(X)), model.predict_proba(X), atol=1e-5)
    assert moved.net_.device.type == ("cpu" if device == "cuda:99" else device)


@pytest.mark.parametrize(
    "error",
    [torch.cuda.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory")],
    ids=["cuda", "mps"],
)
@pytest.mark.parametrize("rows_that_fit", [1, 10])
def test_a_full_device_names_the_way_out(error, rows_that_fit):
    class Hungry(nn.Linear):
        def forward(self, X):
            if len(X) > rows_that_fit:
                raise error
            return super().forward(X)

    with pytest.raises(type(error), match="Lower batch_size") as caught:
        net(module=Hungry(4, 3)).fit(X, CLASSES)
    assert caught.value.__cause__ is error
    if rows_that_fit > 1:
        assert net(module=Hungry(4, 3), batch_size=10).fit(X, CLASSES).predict(X).shape == (200,)


def test_mps_is_seeded_and_gets_its_state_back(monkeypatch):
    mps = Mock()
    for name in ("get_rng_state", "manual_seed", "set_rng_state"):
        monkeypatch.setattr(torch.mps, name, getattr(mps, name))
    with seeded_globally(7, torch.device("mps")):
        mps.manual_seed.assert_called_once_with(7)
    mps.set_rng_state.assert_called_once_with(mps.get_rng_state.return_value, 0)


def test_fused_adam_is_forced_only_on_cpu_and_cuda():
    model = net().fit(X, CLASSES)
    assert model.net_.optimizer_.defaults["fused"]
    moved = pickle.loads(pickle.dumps(model)).set_params(device="meta")
    assert moved.net_.optimizer_.defaults["fused"] is None


class Scaled(nn.Module):
    """It holds tensors in a submodule, as a plain attribute and in a list."""

    def __init__(self, layer, scale):
        super().__init__()
        self.layer, self.scale, self.shifts = layer, scale, [scale[:1] / 2]

    def forward(self, X):
        return self.layer(X * self.scale + self.shifts[0])


@pytest.mark.parametrize("form", ["instance", "arguments", "partial"])
@pytest.mark.parametrize("is_fitted", [False, True])
def test_tensors_that_were_on_a_gpu_are_stored_for_a_cpu(monkeypatch, form, is_fitted):
    layer, scale, weight = nn.Linear(4, 3), torch.rand(4), torch.ones(3)
    before, whole = layer.weight.detach().clone(), Scaled(layer, scale)
    settings = {
        "instance": {"module": whole},
        "arguments": {"module": Scaled, "module__layer": layer, "module__scale": scale},
        "partial": {"module": partial(Scaled, layer, scale=scale)},
    }[form]
    model = net(nn.CrossEntropyLoss(weight), **settings)
    model = model.fit(X, CLASSES) if is_fitted else model
    # torch notes each tensor's device in the file. Here it is told that the caller's tensors are on a GPU.
    callers = {t.untyped_storage().data_ptr() for t in (*layer.parameters(), scale, weight, *whole.shifts)}
    with monkeypatch.context() as patch:
        where = Mock(side_effect=lambda storage: "cuda:99" if storage.data_ptr() in callers else "cpu")
        patch.setattr(torch.serialization, "location_tag", where)
        stored = pickle.dumps(model)
    loaded = pickle.loads(stored)
    if not is_fitted:
        loaded, model = loaded.fit(X, CLASSES), model.fit(X, CLASSES)
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert where.called and torch.equal(layer.weight, before)


def test_noise_rates_may_be_tensors_from_anywhere(monkeypatch):
    matrix = (0.625 * torch.eye(3) + 0.125).requires_grad_()
    model = net("corrected", transition_matrix=matrix).fit(X, CLASSES)
    with monkeypatch.context() as patch:
        where = {matrix.untyped_storage().data_ptr(): "cuda:99"}
        patch.setattr(torch.serialization, "location_tag", lambda part: where.get(part.data_ptr(), "cpu"))
        stored = pickle.dumps(model)
    assert_array_equal(pickle.loads(stored).transition_matrix_, matrix.tolist())


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta")
def test_every_tensor_of_a_module_follows_it_to_the_device():
    model = net(module=Scaled(nn.Linear(4, 3), torch.rand(4))).fit(X, CLASSES)
    module = pickle.loads(pickle.dumps(model)).set_params(device="meta").net_.module_
    assert module.layer.weight.is_meta and module.scale.is_meta and module.shifts[0].is_meta


@pytest.mark.parametrize("module", [None, nn.Linear(4, 3)])
def test_the_skorch_net_moves_to_a_device_that_is_named(module):
    model = net(module=module).fit(X, CLASSES)
    expected = model.net_.predict_proba(X)
    assert_array_equal(model.net_.set_params(device="cpu").predict_proba(X), expected)
    assert len(model.net_.partial_fit(X, CLASSES, epochs=1).history) == 3
    assert next(model.net_.set_params(device="meta").module_.parameters()).is_meta


def test_torchs_default_type_changes_nothing():
    expected = net(batch_norm=True).fit(X, CLASSES).predict_proba(X)
    torch.set_default_dtype(torch.float64)
    try:
        assert_array_equal(net(batch_norm=True).fit(X, CLASSES).predict_proba(X), expected)
    finally:
        torch.set_default_dtype(torch.float32)
