"""For the tests and the examples alike: a temporary cache, no downloads, and tiny models made on the spot."""

import os
import string
import tempfile

import pytest

# Set before the hub's client is imported, which reads them once. Processes that tests start inherit them.
_CACHES = tempfile.TemporaryDirectory(prefix="sklearn-noisyml-", ignore_cleanup_errors=True)
os.environ |= {
    "SKLEARN_NOISYML_CACHE": os.path.join(_CACHES.name, "vectors"),
    "HF_HOME": os.path.join(_CACHES.name, "models"),
    "HF_HUB_CACHE": os.path.join(_CACHES.name, "models", "hub"),
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}
_TINY = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


def _save_random(model_class, config, folder):
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model_class(config).save_pretrained(folder)


@pytest.fixture(scope="session")
def text_model(tmp_path_factory):
    """The folder of a random BERT that reads letter by letter, and at most 64 of them."""
    pytest.importorskip("sentence_transformers")
    from transformers import BertConfig, BertModel, BertTokenizer

    folder, letters = tmp_path_factory.mktemp("text_model"), string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{one}" for one in letters)]
    BertTokenizer({token: i for i, token in enumerate(tokens)}, model_max_length=66).save_pretrained(folder)
    config = BertConfig(vocab_size=len(tokens), intermediate_size=32, max_position_embeddings=66, **_TINY)
    _save_random(BertModel, config, folder)
    return str(folder)


@pytest.fixture(scope="session")
def image_model(tmp_path_factory):
    """The folder of a random DINOv2 that sees 16 by 16 pixels."""
    pytest.importorskip("transformers")
    from transformers import Dinov2Config, Dinov2Model
    from transformers.models.bit.image_processing_pil_bit import BitImageProcessorPil

    folder = tmp_path_factory.mktemp("image_model")
    BitImageProcessorPil(size={"shortest_edge": 16}, crop_size=16).save_pretrained(folder)
    _save_random(
        Dinov2Model, Dinov2Config(image_size=16, patch_size=4, initializer_range=0.2, **_TINY), folder
    )
    return str(folder)
