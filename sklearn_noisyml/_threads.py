"""Run linear algebra on one thread, so that its last bits do not depend on a worker's share of the cores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.RLock()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """The limit is process-wide, and only the thread that set it can lift it, so threads take turns."""
    with _lock, _controller().limit(limits=1, user_api="blas"):
        yield
