"""The pretrained networks. Importing this file loads torch, so it waits until an item is not in the cache."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from .._optional import require
from ..neural_network._device import usable_device
from ..neural_network._torch_state import seeded_globally
from ._hub import Model

MAX_TOKENS = 512  # time and memory grow with the square of the length
_MAX_ASPECT = 8  # a processor that enlarges the short side of a thin strip would fill the memory
_SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
# Half precision is slow on most processors, and would make a cached vector depend on the device.
_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "dtype": torch.float32}

_lock = threading.RLock()  # a tokenizer serves one thread at a time


class TextEncoder:
    def __init__(self, folder: str, device: torch.device):
        library = require("sentence_transformers", extra="embed", purpose="Embedding text")
        self._model = library.SentenceTransformer(folder, device="cpu", model_kwargs={**_WEIGHTS}, **_SAFELY)
        self._model.to(device)
        if (self._model.max_seq_length or 0) > MAX_TOKENS and hasattr(self._model[0], "auto_model"):
            self._model.max_seq_length = MAX_TOKENS

    def prepare(self, text: str) -> str:
        return text

    def encode(self, texts: Sequence[str], batch_size: int) -> np.ndarray:
        with _lock:
            return self._model.encode(
                list(texts), batch_size=batch_size, normalize_embeddings=True, show_progress_bar=False
            )


class ImageEncoder:
    def __init__(self, folder: str, device: torch.device):
        # The name at the top of transformers asks for torchvision, even for the processors that use Pillow.
        from transformers import AutoModel
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        self._processor = AutoImageProcessor.from_pretrained(folder, backend="pil", **_SAFELY)
        model, loaded = AutoModel.from_pretrained(folder, output_loading_info=True, **_WEIGHTS, **_SAFELY)
        # A classifier such as ViT is published without the pooling layer, which then has random weights.
        self._has_pooler = not loaded["missing_keys"]
        if lacking := [name for name in loaded["missing_keys"] if "pooler" not in name]:
            raise ValueError(f"it lacks weights, such as {lacking[0]}")
        self._model, self._device = model.to(device).eval(), device

    def prepare(self, image: Any) -> np.ndarray:
        """The small array that the network sees, so that only one whole picture is in memory at a time."""
        width, height = (min(side, _MAX_ASPECT * min(image.size)) for side in image.size)
        if (width, height) != image.size:
            left, top = (image.width - width) // 2, (image.height - height) // 2
            image = image.crop((left, top, left + width, top + height))
        return np.asarray(self._processor(images=image, input_data_format="channels_last")["pixel_values"][0])

    def encode(self, pixels: Sequence[np.ndarray], batch_size: int) -> np.ndarray:
        batches = (
            np.stack(pixels[start : start + batch_size]) for start in range(0, len(pixels), batch_size)
        )
        with torch.inference_mode():
            return np.concatenate([self._vectors(torch.from_numpy(batch)) for batch in batches])

    def _vectors(self, batch: torch.Tensor) -> np.ndarray:
        network = getattr(self._model, "get_image_features", self._model)  # models like CLIP also read text
        output = network(pixel_values=batch.to(self._device, torch.float32))
        pooled = getattr(output, "pooler_output", None) if self._has_pooler else None
        vectors = output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)
        return torch.nn.functional.normalize(vectors).cpu().numpy()


def load_encoder(kind: str, name: str, model: Model, device: Any) -> TextEncoder | ImageEncoder:
    """Clones of an Embedder, as in folds and searches, share the network that was loaded last."""
    if device is None:
        device = (
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
    with _lock:
        return _load(kind, name, model, usable_device(device))


@lru_cache(maxsize=2)
def _load(kind: str, name: str, model: Model, device: torch.device) -> TextEncoder | ImageEncoder:
    try:
        with _quiet(), seeded_globally(0, torch.device("cpu")):
            return (TextEncoder if kind == "text" else ImageEncoder)(str(model.folder), device)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        if "trust_remote_code" in str(error):
            reason = "it needs code from its repository, which is never run"
        raise OSError(f"The model {name} cannot be loaded as an encoder of {kind}s: {reason}.") from error


@contextmanager
def _quiet() -> Iterator[None]:
    logging = require("transformers", extra="embed", purpose="Embedder").logging
    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True}))
    logging.set_verbosity_error()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
