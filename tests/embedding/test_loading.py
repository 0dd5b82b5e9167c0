"""The choice of precision and device, and the models that are refused."""

import shutil

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_noisyml import Embedder
from sklearn_noisyml.embedding import _loading
from sklearn_noisyml.embedding._encoders import TextEncoder
from sklearn_noisyml.embedding._loading import is_bfloat16_fast

TEXTS = ["a cat", "a far longer text about two dogs", "", "one more"]
PICTURES = list(np.random.default_rng(0).integers(256, size=(3, 20, 30, 3), dtype=np.uint8))


def vectors(kind, model, **parameters):
    _loading._load.cache_clear()
    embedder = Embedder(kind, model=model, memory=False, **parameters)
    return embedder.fit_transform(TEXTS if kind == "text" else PICTURES)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_bfloat16_gives_nearly_the_vectors_of_float32(kind, request, monkeypatch):
    model = request.getfixturevalue(f"{kind}_model")
    exact = vectors(kind, model, device="cpu")
    monkeypatch.setattr(_loading, "is_bfloat16_fast", lambda: True)
    fast = vectors(kind, model, device="cpu")
    assert fast.dtype == np.float32
    assert (fast != exact).any()
    assert (fast * exact).sum(axis=1).min() > 0.999


def test_a_model_whose_vectors_bfloat16_would_change_stays_in_float32(text_model, monkeypatch):
    exact = vectors("text", text_model)
    run = TextEncoder._run
    monkeypatch.setattr(TextEncoder, "_run", lambda self, batch: run(self, batch) + self.uses_bfloat16)
    monkeypatch.setattr(_loading, "is_bfloat16_fast", lambda: True)
    assert_array_equal(vectors("text", text_model), exact)


@pytest.mark.parametrize(("of_bfloat16", "expected"), [(0.4, True), (1.0, False), (20.0, False)])
def test_bfloat16_is_used_only_where_it_is_faster(monkeypatch, of_bfloat16, expected):
    def seconds(work, **_):
        return [of_bfloat16 if work().dtype == torch.bfloat16 else 1.0]

    monkeypatch.setattr("timeit.repeat", seconds)
    assert is_bfloat16_fast.__wrapped__() is expected


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that cannot run on a GPU")
def test_the_cpu_stands_in_for_a_gpu_that_was_not_asked_for(text_model, monkeypatch):
    expected = vectors("text", text_model, device="cpu")
    gpu = _loading.GpuIfItRuns
    monkeypatch.setattr(
        _loading,
        "load_encoder",
        lambda *model: gpu(lambda device: _loading._load_on(*model[:-1], device), "cuda"),
    )
    with pytest.warns(UserWarning, match="The GPU cannot run the encoder"):
        assert_array_equal(vectors("text", text_model), expected)


def test_the_cpu_takes_over_when_the_gpu_fails_midway():
    class Stub:
        def __init__(self, device):
            self.device = torch.device(device)

        def encode(self, inputs, batch_size):
            if self.device.type == "cuda":
                raise RuntimeError("CUDA out of memory")
            return inputs

    with pytest.warns(UserWarning, match="out of memory"):
        assert _loading.GpuIfItRuns(Stub, "cuda").encode(["done"], 1) == ["done"]


def saved(network, image_model, folder):
    """With the tiny picture model's processor."""
    shutil.copytree(image_model, folder)
    network.save_pretrained(folder)
    return folder


def test_a_model_that_hides_patches_at_random_is_refused(image_model, tmp_path):
    from transformers import ViTMAEConfig, ViTMAEModel

    config = ViTMAEConfig(
        image_size=16, patch_size=4, hidden_size=8, num_hidden_layers=1, num_attention_heads=1
    )
    with torch.random.fork_rng(devices=[]):
        folder = saved(ViTMAEModel(config), image_model, tmp_path / "masked")
    with pytest.raises(OSError, match=r"masked cannot be loaded .* at random"):
        vectors("image", folder)


def test_a_map_of_features_is_averaged(image_model, tmp_path):
    from transformers import PoolFormerConfig, PoolFormerModel
    from transformers.models.bit.image_processing_pil_bit import BitImageProcessorPil

    config = PoolFormerConfig(depths=[1, 1], hidden_sizes=[8, 8], num_encoder_blocks=2)
    with torch.random.fork_rng(devices=[]):
        network = PoolFormerModel(config).eval()
    inputs = BitImageProcessorPil.from_pretrained(image_model)(PICTURES, return_tensors="pt")
    mean = network(**inputs).last_hidden_state.mean(dim=(2, 3)).detach()
    found = vectors("image", saved(network, image_model, tmp_path / "model"))
    assert_allclose(found, torch.nn.functional.normalize(mean), atol=1e-5)
