"""A project by row, for the review page and the command. Threads may share it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock, RLock
from typing import Any

from sklearn.pipeline import Pipeline

from .._messages import Argument, InputError, Note, note
from ._folder import Folder
from ._inherited import Inherited
from ._input_watch import InputWatch
from ._model import ModelBuilder
from ._progress import Progress
from ._run import Run
from ._state import State, checked_among, dropped_among
from .answers import Entry, Ledger, Sheet, new_answers
from .export import result_files, write_results
from .insight import similar_rows, typical_rows
from .proof import PLAN_EVERY, Review
from .saved import AttemptsFile, keep_run, load_run, run_stamp

# The answers from these sources are about items that the reviewer chose.
_NEVER_RANDOM = ("grid", "search")


class Workspace:
    """One run, its answers, and the latest state that was learnt from them.

    Answering and asking are quick, and never wait for learning. Other programs may use the folder meanwhile.
    """

    def __init__(
        self, run: Run, steps: Pipeline | None, folder: Folder, progress: Progress, *, follows_folder: bool
    ) -> None:
        self._folder = folder
        self._progress = progress
        self._follows_folder = follows_folder  # whether a new run in the folder replaces this one
        self._lock = RLock()
        self._learning = Lock()  # It is taken before `_lock`, never after.
        self._start(run, steps)

    def _start(self, run: Run, steps: Pipeline | None) -> None:
        self.run = run
        self.builder = ModelBuilder(run, steps, self.folder, self._progress)
        self._stamp = run_stamp(self.folder) if self._follows_folder else ()  # of this run as it is saved
        self._ledger = Ledger(run, self._folder)
        self._inherited = Inherited(run, self._folder)
        self._attempts = AttemptsFile(run, self._folder.json_file(f"proof-{run.digest}.json"))
        self._state: State | None = None
        self._learnt_from = -1  # the ledger's count of changes
        self._is_plan_due = False  # whether answers call for deciding the course of the proof anew
        self._asked: dict[int, bool] = {}  # the rows that were handed out, and which are random checks
        self._promised: dict[int, bool] = {}  # those that `first_rows` gives until they are answered
        self._input = InputWatch(run)

    @property
    def folder(self) -> Path | None:
        return self._folder.path

    def refresh(self) -> None:
        """Take in the answers of other programs, and a new run in the folder."""
        with self._lock:
            stamp = run_stamp(self.folder)
            if self._follows_folder and self.folder is not None and stamp not in ((), self._stamp):
                self._start(load_run(self.folder), None)
                self._stamp = stamp
            self._ledger.refresh()

    def keep(self) -> None:
        """Save this run in the folder. A workspace that follows the folder replaces no other run."""
        if self.folder is None:
            return
        with self._lock, self._folder.locked("run"):
            stamp = run_stamp(self.folder)
            if not stamp or (stamp != self._stamp and not self._follows_folder):
                keep_run(self.run, self.folder)
                self._stamp = run_stamp(self.folder)

    # The answers

    @property
    def answers(self) -> dict[int, Any]:
        with self._lock:
            return {row: answer.label for row, answer in self._ledger.answers.items()}

    @property
    def answers_by_reviewer(self) -> dict[int, dict[str, Any]]:
        with self._lock:
            return dict(self._ledger.by_reviewer)

    @property
    def history(self) -> tuple[Entry, ...]:
        with self._lock:
            return tuple(self._ledger.history)

    @property
    def classes(self) -> list[Any]:
        """Or the tags. Those that answers have brought in come last."""
        with self._lock:
            return [*self.run.spelling.classes, *self.run.classes_new_in(self.answers.values())]

    def row_of(self, key: str) -> int:
        """The row of an item's key, which may be from an earlier run."""
        with self._lock:
            self.refresh()
            found = self.run.identity.find([key], self._folder.earlier_inputs())
        if key not in found:
            raise LookupError(
                "The project has been fitted again on changed data, and this item is no longer in it."
            )
        return found[key]

    def add(
        self,
        answers: Mapping[int, Any],
        *,
        reviewer: str | None = None,
        source: str = "page",
        run: Run | None = None,
    ) -> None:
        """Write down all of these answers or none, without learning. None takes an answer back.

        `run` is the one that the rows are of, in case a new one has replaced it.
        """
        self._add(answers, dict.fromkeys(answers, reviewer or ""), source, run or self.run)

    def add_sheets(self, sheets: Sequence[Sheet]) -> None:
        for sheet in sheets:
            with self._lock:
                self.refresh()
                new = new_answers(sheet, self.run, self._ledger, self._folder.record)
            self._add(new, sheet.reviewers, sheet.source, self.run)

    def settle_inherited(self) -> None:
        """Find out whether the given labels have taken over the answers so far."""
        with self._lock, self._folder.locked():
            self.refresh()
            self._inherited.settle(checked_among(self._ledger.answers))
            self._learnt_from = -1

    def _add(self, answers: Mapping[int, Any], reviewers: Mapping[int, str], source: str, run: Run) -> None:
        if not answers:
            return
        self.refresh()
        _ = self.state  # which tells the random checks, and must not be learnt under the lock
        if not self._stamp:
            self.keep()
        with self._lock, self._folder.locked():
            self.refresh()
            rows = [row if run is self.run else self.row_of(run.keys[row]) for row in answers]
            labels = self._ledger.read(dict(zip(rows, answers.values(), strict=True)))
            flags: Sequence[bool | None] = [False if source in _NEVER_RANDOM else None] * len(rows)
            if source not in _NEVER_RANDOM and self._state is not None:
                flags = self._review_of_now(self._state).is_random(rows, self._asked)
            entries = [
                Entry(row, labels[row], reviewers[old_row], source, "", is_random)
                for old_row, row, is_random in zip(answers, rows, flags, strict=True)
            ]
            n_before = len(self._ledger.answers)
            self._ledger.add(entries)
            self._is_plan_due |= len(self._ledger.answers) // PLAN_EVERY != n_before // PLAN_EVERY

    # Asking

    def next_rows(self, n: int, skip: Collection[int] = ()) -> list[int]:
        """The rows to ask about, by the last state that was learnt."""
        return self._handed_out(self._review_for_asking().queue(n, skip=skip))

    def next_checks(self, n: int, skip: Collection[int] = ()) -> list[int]:
        """The next random checks alone."""
        return self._handed_out(self._review_for_asking().random_checks(n, skip=skip))

    def first_rows(self, n: int) -> list[int]:
        """Like `next_rows`, but a row keeps its place until it is answered."""
        queue = self._review_for_asking().queue(n, first=self._promised)
        with self._lock:
            answered = self._ledger.answers
            self._promised = {
                row: flag for row, flag in (self._promised | queue).items() if row not in answered
            }
        return self._handed_out(queue)

    def _handed_out(self, queue: dict[int, bool]) -> list[int]:
        with self._lock:
            self._asked |= queue
        return list(queue)

    def _review_for_asking(self) -> Review:
        self.refresh()
        state = self.state
        with self._lock:
            return self._review_of_now(state)

    def _review_of_now(self, state: State) -> Review:
        """With the present answers, but with what was learnt from the earlier ones."""
        if not self.is_behind or state.run is not self.run:
            return state.review
        return replace(
            state.review, answers=dict(self._ledger.answers), apply=self.apply, attempts=self._attempts.read()
        )

    def typical_rows(self, label: Any, n: int) -> list[int]:
        """Items that show what a class or tag means, the checked ones first."""
        return typical_rows(self.state, label, n)

    def similar_rows(self, row: int, n: int) -> list[int]:
        return similar_rows(self.run, row, n)

    # Learning

    @property
    def state(self) -> State:
        """The last one that was learnt."""
        return self._state or self.learn()

    @property
    def is_behind(self) -> bool:
        with self._lock:
            if self._state is None or self._learnt_from != self._ledger.n_changes:
                return True
            return self._state.apply != self.apply or self._state.review.attempts is not self._attempts.read()

    def learn(self, *, may_freeze: bool = False) -> State:
        """Bring the state up to date.

        The course of a proof is decided anew after every ten answers, or if `may_freeze` says so.
        Merely opening a folder, or switching the corrections back and forth, must leave a proof as it is.
        """
        with self._learning:
            with self._lock:
                self.refresh()
                may_freeze = may_freeze or self._is_plan_due
                if self._state is not None and not self.is_behind and not may_freeze:
                    return self._state
                self._is_plan_due = False
                run = self.run
                n_changes = self._ledger.n_changes
                findings = self._state.findings if self._state and n_changes == self._learnt_from else None
                answers = dict(self._ledger.answers)
                inherited = self._inherited.among(checked_among(answers))
                attempts = self._attempts.read()
                apply = self.apply
                by_reviewer = self.answers_by_reviewer

            if findings is None:
                lessons = {
                    row: label for row, label in checked_among(answers).items() if row not in inherited
                }
                findings = run.learner.learn(lessons, dropped_among(answers)).confirming(inherited, run.given)
            review = Review(
                learner=run.learner,
                given=run.given,
                random_order=run.random_order,
                answers=answers,
                inherited=inherited,
                findings=findings,
                apply=apply,
                target=run.options.target,
                attempts=attempts,
                is_votes=run.is_votes,
            )
            next_attempts = review.next_attempts() if may_freeze else attempts

            with self._lock:
                if next_attempts is not attempts and run is self.run:
                    with self._folder.locked():
                        review = replace(review, attempts=self._attempts.replace(attempts, next_attempts))
                state = State(run=run, review=review, answers_by_reviewer=by_reviewer)
                if run is self.run:
                    self._state = state
                    self._learnt_from = n_changes
                return state

    # The choices that stay with the folder

    @property
    def apply(self) -> bool:
        """Whether the cleaned table takes the model's corrections. That of votes always does."""
        switched = self._folder.choices.read().get("apply")
        return self.run.is_votes or (self.run.options.apply if switched is None else switched)

    @apply.setter
    def apply(self, is_on: bool) -> None:
        if self.run.is_votes and not is_on:
            raise InputError(
                "The cleaned table of votes holds their consensus, so ", Argument("apply"), " is always on."
            )
        with self._lock, self._folder.locked():
            if bool(is_on) != self.apply:
                self._promised = {}
            self._folder.choices.update({"apply": bool(is_on)})

    @property
    def target(self) -> float | None:
        return self.run.options.target

    @property
    def guidance(self) -> dict[str, str]:
        """A line on each class that has one, by the class as text."""
        with self._lock:
            return self._folder.guidance.read()

    def set_guidance(self, name: Any, line: str) -> None:
        with self._lock, self._folder.locked():
            self._folder.guidance.update({self.run.spelling.text(name): line})

    # Results

    def notes(self) -> list[Note]:
        """What the user should know of the input and the record."""
        with self._lock:
            return [*self._input.notes(), *self._ledger.remarks()]

    def remarks(self) -> list[str]:
        return [str(one) for one in self.notes()]

    def files(self, names: Iterable[str]) -> dict[str, bytes]:
        """The contents that `save` would write under these names."""
        state = self.learn()
        return result_files(state, self.builder, self.folder, only=set(names))

    def save(self, *, spared: Iterable[Path] = ()) -> dict[str, Path]:
        """Learn from all answers, and write every result. Returns where each one went.

        `spared` are the sheets that this run has read. If there are any, no sheet is replaced.
        """
        if self.folder is None:
            raise InputError("There is nowhere to save the results. Name a ", Argument("folder"), ".")
        self._folder.prepare()
        state = self.learn()
        files = result_files(state, self.builder, self.folder)
        self._progress.step("Writing")
        self.keep()
        with self._folder.locked("results"):
            paths, remarks = write_results(self.folder, files, state.run.items.inputs, list(spared))
        for remark in remarks:
            note(*remark.args)
        return paths
