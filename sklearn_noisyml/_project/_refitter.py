"""Refit a run in a process of its own, so that no fit can hold up the reviewer."""

import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import IO, Any

from ._fit import Findings, Learner
from ._folder import file_stamp
from ._snapshot import Snapshot, snapshot_path
from ._store import Stored


class Refitter:
    """The two processes exchange pickles through their pipes, and never through the run's folder."""

    def __init__(self, folder: Path) -> None:
        # Ctrl-C is for the server alone. This process ends when its input does, also if the server is killed.
        code = (
            "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
            f"from {__name__} import _work; _work()"
        )
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", code, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

    def refit(self, answers: dict[int, str], stamp: tuple[int, ...]) -> Findings | None:
        """Wait for a fit to these answers. It is None if the snapshot no longer has this stamp."""
        assert self._process.stdin is not None and self._process.stdout is not None
        try:
            _send((answers, stamp), self._process.stdin)
            reply = pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            reply = "Its process has ended, perhaps for lack of memory."
        if isinstance(reply, str):
            raise RuntimeError(reply)
        return reply

    def close(self) -> None:
        with self._process:
            self._process.kill()


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _work() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    warnings.simplefilter("ignore")
    replies, requests = os.fdopen(os.dup(1), "wb"), Queue[Any]()
    os.dup2(2, 1)  # what a library prints must not get between the replies
    Thread(target=_listen, args=[requests], daemon=True).start()
    path, learner, loaded = snapshot_path(Path(sys.argv[1])), None, None
    while True:
        answers, stamp = requests.get()
        try:
            if loaded != stamp:
                with Stored(path) as stored:
                    snapshot = stored.read(Snapshot)
                learner, loaded = Learner(snapshot.summary.run, snapshot.evidence), file_stamp(path)
            assert learner is not None
            _send(learner.findings(learner.fit(answers), answers) if loaded == stamp else None, replies)
        except Exception as error:
            _send(str(error) or type(error).__name__, replies)


def _listen(requests: Queue) -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)
