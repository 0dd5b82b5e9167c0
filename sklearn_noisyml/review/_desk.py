"""One folder under review: what the page asks of it, from several threads at once."""

import time
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from threading import Event, RLock, Thread
from typing import Any, Self

from .._project import _folder
from .._project._checked_sheets import PAGE
from .._project._cleaned import describe_cleaning, result_files
from .._project._refitter import Refitter
from .._project._review import Review
from .._project._snapshot import Summary, read_summary, snapshot_path
from .._project._standing import N_LEAST, standing_of
from ._item_view import item_view, picture_of
from ._report import report

_PAUSE = 1  # seconds between looks for new answers
_RESERVED = 10  # seconds after a tab's last sign of life, for which its item is kept from the others
_N_LISTED = 200


class Desk:
    def __init__(self, folder: Path) -> None:
        self.folder, self._lock, self._closed = folder, RLock(), Event()
        self._stamp: tuple[int, ...] | None = None
        self._shown: dict[str, tuple[str, float]] = {}  # by tab: the item's key, and when it last called
        self._fitted_to: dict[int, str] | None = None
        self._trouble = ""
        self.refresh()

    def __enter__(self) -> Self:
        self._refitter = Refitter(self.folder)
        self._learning = Thread(target=self._learn, daemon=True)
        self._learning.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        with suppress(OSError):  # a request that was half sent
            self._refitter.close()
        self._learning.join()

    def refresh(self) -> None:
        """Take in a new run of the command, and the answers of other programs."""
        with self._lock:
            stamp = _folder.file_stamp(snapshot_path(self.folder))
            if stamp != self._stamp and (stamp or self._stamp is None):
                summary = read_summary(self.folder)
                self.summary, self.review = summary, Review(summary.run, self.folder, summary.findings.usable)
                self._stamp, self._fitted_to = stamp, None
                self._check_input()
            self.review.refresh()

    def _check_input(self) -> None:
        run = self.summary.run
        self._input_stamps, self._changed = list(map(_folder.file_stamp, run.inputs)), run.changed_inputs()

    def _learn(self) -> None:
        while not self._closed.wait(_PAUSE):
            try:
                with self._lock:
                    self.refresh()
                    answers, stamp = dict(self.review.answers), self._stamp or ()
                if list(map(_folder.file_stamp, self.summary.run.inputs)) != self._input_stamps:
                    self._check_input()
                if self._is_fitted_to(answers):
                    continue
                try:
                    findings = self._refitter.refit(answers, stamp)
                finally:  # a fit that failed is tried again only with other answers
                    self._fitted_to = answers
                with self._lock:
                    if findings is not None and stamp == self._stamp:
                        self.summary, self._trouble = replace(self.summary, findings=findings), ""
                    else:
                        self._fitted_to = None
            except (RuntimeError, OSError, ValueError) as error:
                self._trouble = f"The model has stopped learning from your answers. {error}"

    def _is_fitted_to(self, answers: dict[int, str]) -> bool:
        if self._fitted_to is None:  # the run's own fit
            return not answers and not self.summary.findings.had_answer.any()
        return answers == self._fitted_to

    def remarks(self) -> list[str]:
        changed = [
            f"{path} has changed or moved since the run. The page shows the items as they were then, and "
            f"your answers are about those. To review the new data, run this again: {self.summary.command}"
            for path in self._changed[:1]
        ]
        return [*changed, *self.review.remarks(), *filter(None, [self._trouble])]

    def next_item(self, tab: str) -> dict[str, Any] | None:
        """The item to ask in this tab: the one that it showed before, until that is answered."""
        with self._lock:
            self.refresh()
            rows, now = self.summary.run.identity.rows, time.monotonic()
            row = rows.get(self._shown.pop(tab, ("", 0))[0])
            if row is None or row in self.review.answers:
                elsewhere = {
                    rows.get(key, -1) for key, since in self._shown.values() if now - since < _RESERVED
                }
                queues = (self.review.queue(self.summary.findings, skip) for skip in (elsewhere, ()))
                if (row := next((row for queue in queues for row in queue), None)) is None:
                    return None
            self._shown[tab] = self.summary.run.identity.keys[row], now
            return item_view(self.summary, self.review, row)

    def keep_reserved(self, tab: str) -> None:
        with self._lock:
            if tab in self._shown:
                self._shown[tab] = self._shown[tab][0], time.monotonic()

    def item(self, key: str) -> dict[str, Any]:
        with self._lock:
            row = self._row(key)
            return item_view(self.summary, self.review, row)

    def picture(self, key: str, number: int, size: int) -> bytes:
        with self._lock:
            row, run = self._row(key), self.summary.run
        return picture_of(run, row, run.items.pictures[number], size)

    def answer(self, key: str, typed: str | list[str]) -> str:
        """Save an answer, or with "" take it back. Returns the answer that the item had before."""
        with self._lock:
            row, answers = self._row(key), self.summary.run.answers
            text = answers.from_page(typed)
            before = self.review.answers.get(row, "")
            self.review.add([(row, text, PAGE)])
            return answers.shown(before)

    def _row(self, key: str) -> int:
        self.refresh()
        run = self.summary.run
        if (row := run.identity.find([key], self.folder, run.ignored).get(key)) is None:
            raise LookupError("The command has run again on changed data, and this item is no longer in it.")
        return row

    def answered(self) -> list[dict[str, str]]:
        """The latest answers, newest first."""
        with self._lock:
            self.refresh()
            run, latest = self.summary.run, list(self.review.answers.items())[: -_N_LISTED - 1 : -1]
        return [
            {
                "key": run.identity.keys[row],
                "id": str(run.items.ids[row]),
                "gist": run.gist(row),
                "answer": run.answers.shown(text),
            }
            for row, text in latest
        ]

    def status(self) -> dict[str, Any]:
        summary, review = self._as_of_now()
        standing = standing_of(review, summary.findings)
        return {
            "title": summary.run.inputs[0].name,
            "n_answered": len(review.answers),
            "n_checked": standing.n_checked,
            "n_least": min(N_LEAST, standing.n_checked + standing.n_open),
            "n_open": standing.n_open,
            "share": standing.share._asdict() if standing.share and standing.has_interval else None,
            "how_many_wrong": standing.how_many_wrong(),
            "recent_checks": standing.recent_checks(),
            "advice": standing.advice(),
            "should_stop": standing.should_stop,
            "is_learning": not self._is_fitted_to(review.answers),
            "remarks": self.remarks(),
        }

    def files(self) -> dict[str, bytes]:
        summary, review = self._as_of_now()
        return result_files(review, summary.findings) | {"report.html": report(summary, review)}

    def export(self) -> dict[str, Path]:
        """Write the results anew, with all the answers and the latest fit."""
        return _folder.write(self.folder, self.files(), self.summary.run.inputs)

    def cleaning(self) -> list[str]:
        summary, review = self._as_of_now()
        return describe_cleaning(review, summary.findings)

    def _as_of_now(self) -> tuple[Summary, Review]:
        """A state that later answers leave alone, so that slow work needs no lock."""
        with self._lock:
            self.refresh()
            review = copy(self.review)
            review.answers = dict(review.answers)
            return self.summary, review
