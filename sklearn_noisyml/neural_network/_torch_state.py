"""Borrow torch's process-wide settings, and give them back."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

# Below this many multiplications per batch, threads cost more than they save. One thread also makes the
# result the same in every worker, whatever its share of the cores.
_THREADED_FROM = 1e8

_generator_lock = threading.RLock()
_threads_lock = threading.Lock()
_thread_counts: list[int] = []  # one entry for each running `single_thread`


@contextmanager
def seeded_globally(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the generators that torch's own layers draw from. Threads take turns, as they share them."""
    backend = "mps" if device.type == "mps" else "cuda"
    indices = [device.index or 0] if device.type == backend else []
    with _generator_lock, torch.random.fork_rng(devices=indices, device_type=backend):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[indices[0]].manual_seed(seed)
        elif device.type == "mps":
            torch.mps.manual_seed(seed)
        yield


@contextmanager
def learning() -> Iterator[None]:
    """Let weights learn, whatever mode the caller is in.

    Within the caller's autocast, torch would cast each weight once, and never see it change.
    """
    was_cached = torch.is_autocast_cache_enabled()
    torch.set_autocast_cache_enabled(False)
    torch.clear_autocast_cache()
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_autocast_cache_enabled(was_cached)


def is_small(module: torch.nn.Module, uses_per_batch: int) -> bool:
    """Whether a module runs best on one thread."""
    return uses_per_batch * sum(parameter.numel() for parameter in module.parameters()) < _THREADED_FROM


@contextmanager
def single_thread() -> Iterator[None]:
    with _threads_lock:
        # A new thread inherits the last count that was set, so only the first comer sees the user's own.
        inherited = torch.get_num_threads()
        _thread_counts.append(_thread_counts[0] if _thread_counts else inherited)
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _threads_lock:
            torch.set_num_threads(_thread_counts.pop())
