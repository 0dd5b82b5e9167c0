"""The two ways to a workspace: fit a task, or open a folder."""

from collections.abc import Sequence
from pathlib import Path

from .._messages import Argument, InputError, note
from ._fitting import fit_run
from ._folder import Folder
from ._progress import Progress
from ._run import Run
from ._task import Task
from ._workspace import Workspace
from .answers import Ledger, read_sheets
from .saved import LaterVersionError, earlier_run, load_run, run_stamp


def fitted_workspace(
    task: Task, folder: Folder, sheets: Sequence[Path], progress: Progress, *, is_apply_given: bool
) -> Workspace:
    """Whatever can fail because of the input does so before the slow work, and before anything is written."""
    checked = read_sheets(sheets, task, folder)
    _check_evidence(
        task, has_answers=bool(Ledger(task, folder).answers) or any(one.labels for one in checked)
    )
    folder.prepare(task.items.inputs if task.is_votes else ())

    saved = _saved_run(folder.path)
    before = saved or (None if folder.path is None else earlier_run(folder.path))
    # A sample that is under way goes on in its own order, even if another release has drawn that.
    order = before.random_order if before is not None and before.digest == task.digest else None
    run, steps = fit_run(task, saved, progress, order)

    workspace = Workspace(run, steps, folder, progress, follows_folder=False)
    workspace.keep()
    if is_apply_given and "apply" in folder.choices.read():
        with folder.locked():
            folder.choices.update({"apply": None})
    workspace.add_sheets(checked)
    workspace.settle_inherited()
    workspace.learn(may_freeze=True)
    for remark in workspace.notes():
        note(*remark.args)
    return workspace


def opened_workspace(folder: Path, progress: Progress) -> Workspace:
    """Nothing is written until something is answered or saved."""
    steps = None
    if run_stamp(folder):
        run = load_run(folder)
    else:
        earlier = earlier_run(folder)
        if earlier is None:
            raise InputError(
                f"{folder} holds no run to review. First fit a project, or run the command labels or votes, "
                "with ",
                Argument("folder", str(folder)),
                ".",
            )
        run, steps = fit_run(earlier.task, None, progress, earlier.random_order)
    return Workspace(run, steps, Folder(folder), progress, follows_folder=True)


def _saved_run(folder: Path | None) -> Run | None:
    if folder is None or not run_stamp(folder):
        return None
    try:
        return load_run(folder)
    except LaterVersionError:
        raise
    except InputError:
        return None  # It is damaged, and about to be replaced.


def _check_evidence(task: Task, *, has_answers: bool) -> None:
    votes = task.items.votes
    has_second_votes = len(votes.codes.item) > votes.answered.sum()
    if not (
        task.columns.named("feature") or task.columns.named("opinion") or has_second_votes or has_answers
    ):
        raise InputError(
            "No item has two votes, so there is nothing to weigh a vote against. Describe the items with ",
            Argument("items"),
            ", or if the wrong column was taken for their ids, name the right one with ",
            Argument("item"),
            ".",
        )
