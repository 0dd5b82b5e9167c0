"""Load a network, try it on an example, and choose its device and its precision."""

import timeit
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import torch

from .._optional import require
from ..neural_network._device import usable_device
from ..neural_network._torch_state import seeded_globally
from ._encoders import Encoder, ImageEncoder, TextEncoder, lock
from ._hub import ModelFiles

# Vectors whose cosine is at least this may stand for each other, in the cache and in a stored model.
SAME_VECTOR = 0.999
_WORTHWHILE = 1.25  # the speed-up of a matrix product that pays for the conversions to bfloat16
_GPU_ERRORS = (RuntimeError, ValueError, OSError)


def load_encoder(
    kind: str, name: str, model: ModelFiles, prompt: str | None, device: Any
) -> "Encoder | GpuIfItRuns":
    """The encoder on `device`, where None stands for a GPU if there is one."""
    load = partial(_load_on, kind, name, model, prompt)
    if device is not None:
        return load(device)
    if torch.cuda.is_available():
        return GpuIfItRuns(load, "cuda")
    if torch.backends.mps.is_available():
        return GpuIfItRuns(load, "mps")
    return load("cpu")


class GpuIfItRuns:
    """An encoder on a GPU that the user did not ask for. It moves to the CPU when that GPU fails."""

    def __init__(self, load: Callable[[str], Encoder], gpu: str):
        self._load = load
        try:
            self._encoder = load(gpu)
        except _GPU_ERRORS as error:
            self._move_to_cpu(error)

    def prepare(self, item: Any) -> Any:
        return self._encoder.prepare(item)

    def encode(self, inputs: Sequence[Any], batch_size: int) -> np.ndarray:
        try:
            return self._encoder.encode(inputs, batch_size)
        except _GPU_ERRORS as error:
            if self._encoder.device.type == "cpu":
                raise
            self._move_to_cpu(error)
        return self._encoder.encode(inputs, batch_size)

    def _move_to_cpu(self, error: Exception) -> None:
        self._encoder = self._load("cpu")  # if this fails too, the fault lay in the model
        reason = _first_line(error.__cause__ or error)
        warnings.warn(f"The GPU cannot run the encoder ({reason}), so the CPU does the work.", stacklevel=2)


def _load_on(kind: str, name: str, model: ModelFiles, prompt: str | None, device: Any) -> Encoder:
    with lock:
        return _load(kind, name, model, prompt, usable_device(device))


@lru_cache(maxsize=2)  # clones of an Embedder, as in folds and searches, share the network
def _load(kind: str, name: str, model: ModelFiles, prompt: str | None, device: torch.device) -> Encoder:
    folder = str(model.folder)
    require("sentence_transformers" if kind == "text" else "transformers", extra="embed", purpose="Embedder")
    try:
        with _quiet(), seeded_globally(0, device):
            encoder = TextEncoder(folder, device, prompt) if kind == "text" else ImageEncoder(folder, device)
            _try_out(encoder)
    except Exception as error:  # each family of models, and each format of files, has errors of its own
        reason = _first_line(error)
        if "trust_remote_code" in str(error):
            reason = "it needs code from its repository, which is never run"
        raise OSError(f"The model {name} cannot be loaded as an encoder of {kind}s: {reason}.") from error
    return encoder


def _try_out(encoder: Encoder) -> None:
    """Refuse a network whose vectors are not repeatable, and turn on bfloat16 where that is fast and safe."""
    example = encoder.prepare(encoder.example())
    first, second = encoder.encode([example, example], 2)
    if not np.allclose(first, second, atol=1e-4):
        raise ValueError("it gives one item different vectors, as models do that hide parts at random")
    if encoder.device.type == "cpu" and is_bfloat16_fast():
        encoder.uses_bfloat16 = True
        encoder.uses_bfloat16 = bool(encoder.encode([example], 1)[0] @ first >= SAME_VECTOR)


@cache
def is_bfloat16_fast() -> bool:
    """Whether this CPU multiplies faster in bfloat16. Without the instructions, it is many times slower.

    That is measured, which takes milliseconds, because it also rests on how torch was built and is set up.
    """

    def seconds(dtype: torch.dtype) -> float:
        matrix = torch.ones(384, 384, dtype=dtype)
        return min(timeit.repeat(lambda: torch.nn.functional.linear(matrix, matrix), number=1, repeat=5))

    with torch.autocast("cpu", enabled=False):
        return seconds(torch.float32) > _WORTHWHILE * seconds(torch.bfloat16)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


@contextmanager
def _quiet() -> Iterator[None]:
    from transformers import logging

    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True}))
    logging.set_verbosity_error()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
