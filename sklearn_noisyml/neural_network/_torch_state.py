"""Borrow torch's process-wide settings, and give them back."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

# Below this many multiplications a batch, threads cost more than they save. One thread also makes the
# result the same in every worker, whatever its share of the cores.
_THREADED_FROM = 1e8

_generator_lock = threading.RLock()
_threads_lock = threading.Lock()
_thread_counts: list[int] = []  # one entry for each running `_single_thread`


@contextmanager
def seeded_globally(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed the generator that a user's module draws from. Threads take turns, as they share it."""
    where = torch.device(device)
    gpus = (
        [torch.cuda.current_device() if where.index is None else where.index] if where.type == "cuda" else []
    )
    with _generator_lock, torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        yield


def fitting_threads(module: torch.nn.Module, batch_size: int) -> AbstractContextManager:
    """Run a small module on one thread, and a large one on as many as torch is set to."""
    small = batch_size * sum(parameter.numel() for parameter in module.parameters()) < _THREADED_FROM
    return _single_thread() if small else nullcontext()


@contextmanager
def _single_thread() -> Iterator[None]:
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
