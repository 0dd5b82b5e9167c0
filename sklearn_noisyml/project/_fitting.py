"""The slow step: features, held-out scores and the model of the noise, unless the folder holds them."""

import hashlib
import warnings
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from .. import __version__
from .._messages import Argument, level_of_the_user, note, pieces_of
from ._files import input_digest
from ._progress import Progress
from ._run import Groundwork, Run, data_of
from ._task import Task
from .columns import Features, fit_features
from .insight import outlier_scores
from .learning import fit_baseline
from .proof import random_order

_MODELS = {"encoder", "image_encoder", "device"}


def fit_run(
    task: Task, earlier: Run | None, progress: Progress, order: np.ndarray | None = None
) -> tuple[Run, Pipeline | None]:
    """The run, and the steps from a raw table to its features if those had to be fitted."""
    if order is None:
        order = random_order(task.keys, task.given)
    of_task = {field.name: getattr(task, field.name) for field in fields(Task)}
    fingerprint = _fingerprint(task)
    if earlier is not None and earlier.fit.fingerprint == fingerprint:
        run = Run(**of_task, fit=earlier.fit, random_order=order)
        with suppress(ValueError):  # The learner refuses the arrays of another version.
            _ = run.learner
            progress.step("Using the saved fit, as the table is the same")
            for text in run.fit.notes:
                note(text)
            return run, None

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        features = features_of(task, progress)
    for warning in caught:
        warnings.warn(warning.message, stacklevel=level_of_the_user())
    notes = [warning.message for warning in caught if isinstance(warning.message, UserWarning)]
    # Such a note says that a model could not be used as was asked. The next run should try again.
    is_makeshift = any(
        isinstance(piece, Argument) and piece.name in _MODELS for one in notes for piece in pieces_of(one)
    )
    fit = Groundwork(
        fingerprint=f"makeshift {fingerprint}" if is_makeshift else fingerprint,
        X=features.X,
        usable=features.usable,
        groups=features.groups,
        blocks=features.blocks,
        duplicates=features.duplicates,
        baseline=fit_baseline(data_of(task, features.X, features.usable, features.groups), progress),
        notes=tuple(map(str, notes)),
    )
    run = Run(**of_task, fit=fit, random_order=order)
    return replace(run, fit=replace(fit, outlier_score=outlier_scores(run))), features.steps


def features_of(task: Task, progress: Progress) -> Features:
    options = task.options
    return fit_features(
        task.items,
        task.columns,
        encoder=options.encoder,
        image_encoder=options.image_encoder,
        device=options.device,
        progress=progress,
    )


def _fingerprint(task: Task) -> str:
    """A hash of all that the fit depends on. The keys stand for the cells."""
    votes = task.items.votes
    roles = task.columns.to_frame()
    models = [task.options.encoder, task.options.image_encoder]
    facts = [
        __version__,
        task.digest,
        task.is_votes,
        votes.scale,
        [task.spelling.text(one) if task.kind == "classes" else one for one in votes.classes.tolist()],
        roles.loc[~roles["role"].isin(["id", "ignored"]), ["role", "kind"]].to_csv(),
        [_model_digest(name) for name in models],
    ]
    digest = hashlib.sha256(ascii(facts).encode())
    # The keys leave out the columns that an earlier run has added, which may have been given a role.
    unkeyed = [name for name in task.items.cells if name not in task.identity.cells]
    used = [name for name in unkeyed if roles.loc[name, "role"] not in ("ignored", "left out")]
    for array in (*votes.codes, *(pd.util.hash_array(task.items.cells[name].to_numpy()) for name in used)):
        digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()


def _model_digest(name: str | None) -> object:
    """A model in a folder of the user's may have been trained again since."""
    if name is None or not Path(name).is_dir():
        return name
    latest = max((file.stat().st_mtime_ns for file in Path(name).rglob("*") if file.is_file()), default=0)
    return name, input_digest(Path(name)), latest
