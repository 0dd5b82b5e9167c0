"""Run linear algebra on one thread, so that its last bits do not depend on a worker's share of the cores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limiters: list[Any] = []  # one entry for each running `single_blas_thread`


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so the first thread to come sets it and the last to leave lifts it."""
    with _lock:
        _limiters.append(_limiters[0] if _limiters else _controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            limiter = _limiters.pop()
            if not _limiters:
                limiter.restore_original_limits()
