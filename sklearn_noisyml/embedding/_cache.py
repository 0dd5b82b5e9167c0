"""Vectors on disk: one SQLite file for each model and revision, which holds only digests and floats."""

import hashlib
import os
import re
import sqlite3
import uuid
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._optional import require

VARIABLE = "SKLEARN_NOISYML_CACHE"
_VERSION = 2  # raise it when the same model and item would give another vector
_PATIENCE = 120  # seconds to wait for another process, which may have been suspended
_TABLES = """
    CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL, checksum INTEGER);
    CREATE TABLE IF NOT EXISTS claims (digest BLOB PRIMARY KEY, owner BLOB NOT NULL);
"""


def cache_folder() -> Path:
    """This user's own."""
    platformdirs = require("platformdirs", extra="embed", purpose="Embedder")
    return Path(
        os.environ.get(VARIABLE) or platformdirs.user_cache_dir("sklearn-noisyml", appauthor=False)
    ).expanduser()


def cache_file(memory: Any, kind: str, revision: str, prompt: str | None = None) -> Path | None:
    """A revision is a digest of the model's files, so it names the model wherever that is kept."""
    if memory is False:
        return None
    if memory is None:
        memory = cache_folder()
    model = re.sub(r"[^0-9a-f]", "", revision)
    if prompt is not None:
        model += "-" + hashlib.sha256(prompt.encode()).hexdigest()[:16]
    return Path(memory).expanduser() / f"{kind}-{model}-{_VERSION}.sqlite"


def _checksum(digest: bytes, vector: bytes) -> int:
    """SQLite does not notice a changed byte within a value."""
    return zlib.crc32(digest + vector)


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
        """The length of the vectors, if there are any."""
        some = self.get(digest for (digest,) in self._run("SELECT digest FROM vectors LIMIT 1", [()]))
        return next((len(vector) for vector in some.values()), None)

    def get(self, digests: Iterable[bytes]) -> dict[bytes, np.ndarray]:
        """The vectors that are there and intact. Damaged ones are deleted, so that they are made again."""
        rows = self._run(
            "SELECT digest, CAST(vector AS BLOB), checksum FROM vectors WHERE digest = ?",
            zip(digests, strict=True),
        )
        intact = {}
        damaged = []
        for digest, vector, checksum in rows:
            if checksum == _checksum(digest, vector):
                intact[digest] = np.frombuffer(vector, "<f4")
            else:
                damaged.append((digest,))
        self._run("DELETE FROM vectors WHERE digest = ?", damaged)
        return intact

    def put(self, vectors: Mapping[bytes, np.ndarray]) -> None:
        as_bytes = {digest: vector.astype("<f4").tobytes() for digest, vector in vectors.items()}
        rows = ((digest, vector, _checksum(digest, vector)) for digest, vector in as_bytes.items())
        self._run("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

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
