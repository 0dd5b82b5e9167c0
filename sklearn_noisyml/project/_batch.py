"""Judge the labels of new items by what a project has learnt."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._messages import Argument, InputError
from ..metrics._audit import AuditedScore
from ._model import ModelBuilder
from ._outcomes import MODEL, only_where, rounded, slips_between
from ._state import State
from ._task import Task
from .columns import transform_features
from .export import labels_frame
from .input import read_batch
from .insight import outlier_scores_of_batch
from .proof import batch_errors


class CheckedBatch(NamedTuple):
    """What :meth:`Project.check` found."""

    errors: AuditedScore
    labels: pd.DataFrame


def check_batch(state: State, builder: ModelBuilder, table: Any, label: Any) -> CheckedBatch:
    run = state.run
    if not builder.has_model:
        raise InputError(
            "A new batch is judged by the columns of its items, and this project has learnt from none. For "
            "votes on classes or tags, describe the items with ",
            Argument("items"),
            ".",
        )
    if label is None:
        label = run.items.label_columns or "label"  # as the cleaned table of votes names it
    items = read_batch(
        table,
        label=label,
        id=run.items.id_column,
        classes=np.array(state.classes, dtype=object),
        is_tags=run.kind == "tags",
        number_style=run.items.number_style,
        missing=run.options.missing,
        label_separator=run.items.separator,
    )
    if run.columns.hides_ids(run.items):  # wherever the batch has them
        items = replace(items, is_numbered=True)
    batch = Task.of(items, run.columns, replace(run.options, target=None))
    steps, learner = builder.parts()
    X, usable = transform_features(steps, items)
    scores = learner.score_batch(X, state.review.lessons, state.dropped)
    # A picture that cannot be read says nothing about its label.
    found = batch_errors(state.review, scores, only_where(usable, batch.given))
    best = np.where(usable, rounded(batch, found.label, None), batch.given)
    outcomes = {
        "given": pd.Series(batch.given, dtype=object),
        "answer": None,
        "label": pd.Series(best, dtype=object),
        "probability": np.where(best == batch.given, 1 - found.doubt, np.nan),
        "doubt": found.doubt,
        "changed_by": np.where(best == batch.given, "", MODEL),
        "slip": slips_between(batch, batch.given, best),
        "outlier_score": np.where(usable, outlier_scores_of_batch(run, X), np.nan),
    }
    return CheckedBatch(found.errors, labels_frame(batch, pd.DataFrame(outcomes)))
