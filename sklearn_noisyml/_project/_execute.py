"""A whole run: from what was read, through the fit, to the files."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ..inspection import AnnotatorDisplay
from ..labeling import suggest_votes
from . import _folder
from ._answers import DROP
from ._checked_sheets import import_sheets, read_sheets
from ._cleaned import result_files
from ._features import Encoders, fit_features
from ._fit import Evidence, Learner
from ._notes import Progress, note
from ._review import Review
from ._review_sheet import as_people_write, review_sheet, review_workbook
from ._run import Run
from ._sheets import to_csv
from ._snapshot import Snapshot, Summary, snapshot_path
from ._standing import standing_of
from ._store import to_bytes


class Done(NamedTuple):
    summary: Summary
    review: Review
    files: dict[str, bytes]


def execute(
    run: Run, folder: Path, sheets: Sequence[Path], encoders: Encoders, progress: Progress, command: str
) -> Done:
    """Take in the sheets, fit, and leave a snapshot for the page. The caller writes the files."""
    checked = read_sheets(sheets, run.items, run.answers)
    review = Review(run, folder)
    _check_evidence(run, has_answers=bool(review.answers) or any(answers for _, answers in checked))
    _folder.prepare(folder, run.inputs if run.is_votes else ())
    evidence, steps, duplicates = _features(run, encoders, progress)

    review = Review(run, folder, evidence.usable)
    run.identity.keep_in(folder)
    import_sheets(review, checked)
    for text in review.remarks():
        note(text)
    learner = Learner(run, evidence, progress)
    model = learner.fit(review.answers)

    progress.step("Writing")
    summary = Summary(run, learner.findings(model, review.answers), duplicates, command)
    review.refresh()  # the page may have been in use during the fit
    _folder.write_whole({snapshot_path(folder): to_bytes(Snapshot(summary, evidence))})
    sheet = review_sheet(review, summary.findings)
    files = {
        **result_files(review, summary.findings),
        _folder.REVIEW: to_csv(as_people_write(sheet, run.answers)),
        _folder.REVIEW_WORKBOOK: review_workbook(sheet, run.answers, standing_of(review, summary.findings)),
    }
    if len(duplicates) or (folder / "duplicates.csv").exists():
        files["duplicates.csv"] = to_csv(_named(duplicates, run))
    if run.is_votes:
        files |= {"annotators.png": _picture(model), "next_votes.csv": to_csv(_next_votes(model, review))}
    elif steps is not None:
        files["model.joblib"] = _stored(steps, model, run)
    return Done(summary, review, files)


def _check_evidence(run: Run, has_answers: bool) -> None:
    if not run.features and len(run.votes.codes.item) == run.votes.answered.sum() and not has_answers:
        raise ValueError(
            "No item has two votes, so there is nothing to weigh a vote against. Describe the items with "
            "--items, or if the wrong column was taken for their ids, name the right one with --item."
        )


def _features(
    run: Run, encoders: Encoders, progress: Progress
) -> tuple[Evidence, Pipeline | None, pd.DataFrame]:
    if not run.features:
        no_duplicates = pd.DataFrame({"item": [], "group": [], "conflict": []}).astype(int)
        return Evidence(None, np.ones(len(run.votes), dtype=bool)), None, no_duplicates
    found = fit_features(run.items, run.features, run.votes, encoders, progress)
    duplicates = found.duplicates[["item", "group", "conflict"]].astype(int)
    return Evidence(found.X, found.usable, found.groups), found.steps, duplicates


def _named(duplicates: pd.DataFrame, run: Run) -> pd.DataFrame:
    rows, is_conflict = duplicates["item"].to_numpy(), duplicates["conflict"].to_numpy() > 0
    return duplicates.assign(item=run.items.ids[rows], conflict=is_conflict, given=run.given[rows])


def _stored(steps: Pipeline, model: Any, run: Run) -> bytes:
    last = "regress" if run.number_style else "classify", model.set_params(verbose=False)
    pipeline, file = Pipeline([*steps.steps, last]), io.BytesIO()
    if run.votes.ndim == 2:
        pipeline.tags_ = run.votes.classes  # the columns of its predictions
    joblib.dump(pipeline, file)
    return file.getvalue()


def _next_votes(model: Any, review: Review) -> pd.DataFrame:
    asked = suggest_votes(model, len(review.run.votes), random_state=0)
    dropped = review.run.items.ids[[row for row, text in review.answers.items() if text == DROP]]
    advice = "Ask a new annotator, since all the known ones have voted on this item. Or check it yourself."
    asked["what_to_do"] = np.where(asked["annotator"].isna(), advice, "Ask this annotator.")
    return asked[~asked["item"].isin(dropped)]


def _picture(model: Any) -> bytes:
    from matplotlib.figure import Figure  # unlike pyplot, it needs no screen and keeps no state

    n_rows = len(model.annotators_) if len(model.annotators_) <= 60 else 20
    figure, file = Figure(figsize=(6.4, max(2.4, 1 + 0.18 * n_rows)), layout="constrained"), io.BytesIO()
    AnnotatorDisplay.from_estimator(model, ax=figure.subplots())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # one per letter that the font lacks
        figure.savefig(file, format="png", dpi=120)
    return file.getvalue()
