"""Check a device, bring arrays to it, and say what to do when it is full."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._data import dense_blocks

_ROOM_UNASKED = 1 << 30  # bytes, on a device that does not tell what it has free
_FULL = ("out of memory", "can't allocate memory", "not enough memory")  # as each backend words it


def usable_device(device: Any) -> torch.device:
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise ValueError(f"torch cannot use device={device!r} here ({error}). Pass device='cpu'.") from error


@contextmanager
def explained_memory_errors(device: torch.device, batch_size: int) -> Iterator[None]:
    """Add the way out to torch's error, which keeps its type for those who catch it."""
    try:
        yield
    except RuntimeError as error:
        if not is_memory_error(error) or is_memory_error(error.__cause__):
            raise
        raise type(error)(
            f"Device '{device}' ran out of memory with batch_size={batch_size}. Lower batch_size, pass "
            f"average=False, which saves two copies of the weights, or use a smaller network or another "
            f"device. torch said: {error}"
        ) from error


def is_memory_error(error: BaseException | None) -> bool:
    return isinstance(error, torch.cuda.OutOfMemoryError) or any(words in str(error) for words in _FULL)


def room_for_data(device: torch.device) -> int:
    """How many bytes of data may stay on the device. On a CPU they are there already."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 3  # the rest is for the network
    return 0 if device.type == "cpu" else _ROOM_UNASKED


def dense_bytes(values: Any, keep_integers: bool) -> int:
    """What `upload` would take."""
    if isinstance(values, Mapping):
        return sum(dense_bytes(array, keep_integers) for array in values.values())
    return math.prod(values.shape) * _sent_type(values, keep_integers).itemsize


def upload(values: Any, device: torch.device, keep_integers: bool) -> Any:
    """A dense copy on the device, of an array or of each one in a dict."""
    if isinstance(values, Mapping):
        return {name: upload(array, device, keep_integers) for name, array in values.items()}
    dtype = _send(np.empty(0, values.dtype), device, keep_integers).dtype
    copy, start = torch.empty(values.shape, dtype=dtype, device=device), 0
    for block in dense_blocks(values, np.arange(values.shape[0])):
        copy[start : start + len(block)] = _send(block, device, keep_integers)
        start += len(block)
    return copy


def batches_of(
    values: Any, rows: np.ndarray, size: int, device: torch.device, keep_integers: bool
) -> Iterator[Any]:
    """The given rows on the device, `size` at a time: gathered there if uploaded, and otherwise streamed."""
    if isinstance(values, Mapping):
        each = (batches_of(array, rows, size, device, keep_integers) for array in values.values())
        for tensors in zip(*each, strict=True):
            yield dict(zip(values, tensors, strict=True))
    elif isinstance(values, Tensor):
        for index in _send(rows, device, keep_integers=True).split(size):
            yield values.index_select(0, index)
    else:
        for block in dense_blocks(values, rows, size):
            # Unlike the pieces of split, slices may be changed in place by a module.
            sent = _send(block, device, keep_integers)
            yield from (sent[start : start + size] for start in range(0, len(block), size))


def _sent_type(values: Any, keep_integers: bool) -> np.dtype:
    if not keep_integers or values.dtype.kind == "f":
        return np.dtype(np.float32)
    return np.dtype(bool if values.dtype.kind == "b" else np.int64)


def _send(block: np.ndarray, device: torch.device, keep_integers: bool) -> Tensor:
    tensor = torch.from_numpy(block.astype(_sent_type(block, keep_integers), copy=False))
    if device.type == "cuda":  # only a copy from pinned memory does not wait for the GPU
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
