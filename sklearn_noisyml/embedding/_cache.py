"""Vectors on disk: one SQLite file for each model and revision, which holds only digests and floats."""

import os
import re
import sqlite3
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._optional import require

VARIABLE = "SKLEARN_NOISYML_CACHE"
_VERSION = 1  # raise it when the same model and item would give another vector
_PATIENCE = 120  # seconds to wait for another process, which may have been suspended
_TABLES = """
    CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS claims (digest BLOB PRIMARY KEY, owner BLOB NOT NULL);
"""


def cache_file(memory: Any, kind: str, revision: str) -> Path | None:
    """A revision is a digest of the model's files, so it names the model wherever that is kept."""
    if memory is False:
        return None
    if memory is None:
        platformdirs = require("platformdirs", extra="embed", purpose="Embedder")
        memory = os.environ.get(VARIABLE) or platformdirs.user_cache_dir("sklearn-noisyml", appauthor=False)
    return Path(memory).expanduser() / f"{kind}-{re.sub(r'[^0-9a-f]', '', revision)}-{_VERSION}.sqlite"


class Cache:
    """Processes that need the same items share the work. Each claims a few, and holds a lock file meanwhile.

    The system frees the lock of a process that is killed, so its claims hold nobody up. A cache that cannot
    be used costs a warning, and never the result.
    """

    def __init__(self, file: Path | None):
        self._file, self._database = file, None
        if file is not None:
            with self._giving_up_on_errors():
                file.parent.mkdir(parents=True, exist_ok=True)
                self._database = sqlite3.connect(file, timeout=_PATIENCE)
                self._database.executescript(_TABLES)

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
        self._database = None

    def width(self) -> int | None:
        rows = self._run("SELECT length(vector) / 4 FROM vectors LIMIT 1", [()])
        return rows[0][0] if rows else None

    def get(self, digests: Iterable[bytes]) -> dict[bytes, np.ndarray]:
        rows = self._run("SELECT digest, vector FROM vectors WHERE digest = ?", zip(digests, strict=True))
        return {digest: np.frombuffer(vector, "<f4") for digest, vector in rows}

    def put(self, vectors: Mapping[bytes, np.ndarray]) -> None:
        rows = ((digest, vector.astype("<f4").tobytes()) for digest, vector in vectors.items())
        self._run("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def claim(self, digests: Sequence[bytes]) -> Iterator[list[bytes]]:
        """Those of `digests` that no other process has embedded or is embedding."""
        owner = uuid.uuid4().bytes
        with self._lock(owner):
            self._run(
                "INSERT OR IGNORE INTO claims SELECT ?1, ?2 WHERE ?1 NOT IN (SELECT digest FROM vectors)",
                ((digest, owner) for digest in digests),
            )
            mine = {row[0] for row in self._run("SELECT digest FROM claims WHERE owner = ?", [(owner,)])}
            yield [digest for digest in digests if digest in mine or self._database is None]

    def wait_for(self, digests: Sequence[bytes]) -> None:
        """Return when the claims on `digests` have ended, whether or not they gave a vector."""
        for (owner,) in set(
            self._run("SELECT owner FROM claims WHERE digest = ?", zip(digests, strict=True))
        ):
            with self._lock(owner):
                pass

    @contextmanager
    def _lock(self, owner: bytes) -> Iterator[None]:
        """Hold an owner's lock, and then drop the owner's claims."""
        if self._file is None or self._database is None:
            yield
            return
        path = self._file.with_name(f"{owner.hex()}.lock")
        lock = require("filelock", extra="embed", purpose="Embedder").FileLock(path)
        with suppress(OSError):  # which includes the timeout. At worst an item is embedded twice.
            lock.acquire(timeout=_PATIENCE)
        try:
            yield
        finally:
            self._run("DELETE FROM claims WHERE owner = ?", [(owner,)])
            lock.release()
            with suppress(OSError):
                path.unlink()

    def _run(self, statement: str, parameters: Iterable[tuple[Any, ...]]) -> list[Any]:
        if (database := self._database) is not None:
            with self._giving_up_on_errors(), database:
                return [row for one in parameters for row in database.execute(statement, one)]
        return []

    @contextmanager
    def _giving_up_on_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.close()
            warnings.warn(
                f"The vectors are not cached, as {self._file} cannot be used ({error}). Delete that file if "
                f"it is damaged, or name another folder in the environment variable {VARIABLE}.",
                stacklevel=2,
            )
