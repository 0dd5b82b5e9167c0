"""labels.csv and duplicates.csv, first as frames in which ids and labels keep their types."""

import numpy as np
import pandas as pd

from .._outcomes import only_where
from .._run import Run
from .._task import Task
from ..answers import id_texts

_LABEL_COLUMNS = ("label", "given", "review_answer")


def labels_frame(task: Task, outcomes: pd.DataFrame, std: np.ndarray | None = None) -> pd.DataFrame:
    """Every item's likeliest label, in the table's order."""
    table = pd.DataFrame({"item": task.ids, "label": typed_column(task, outcomes["label"])})
    if task.is_votes:
        table["n_votes"] = np.bincount(task.items.votes.codes.item, minlength=len(table))
    if task.is_ratings:
        table["std"] = std
    table["given"] = typed_column(task, outcomes["given"])
    table["is_changed"] = outcomes["changed_by"] != ""
    table["changed_by"] = outcomes["changed_by"]
    table["review_answer"] = outcomes["answer"]
    table["probability_label_is_right"] = outcomes["probability"]
    table["probability_given_is_wrong"] = outcomes["doubt"]
    if task.items.number_style is not None:
        table["slip"] = outcomes["slip"]
    table["outlier_score"] = outcomes["outlier_score"]
    return table


def duplicates_frame(run: Run) -> pd.DataFrame:
    rows = run.duplicates["item"].to_numpy(int)
    return run.duplicates.reset_index(drop=True).assign(
        item=run.ids[rows],
        conflict=run.duplicates["conflict"].to_numpy(bool),
        given=typed_column(run, run.given[rows]),
    )


def typed_column(task: Task, labels: pd.Series | np.ndarray) -> pd.Series:
    """Numbers as floats. Classes get a type other than object only if none is missing, so 7 stays 7."""
    column = pd.Series(np.asarray(labels, dtype=object), dtype=object)
    if task.kind == "numbers":
        return column.astype(float)
    return column if column.isna().any() else column.infer_objects()


def label_texts(task: Task, labels: pd.Series | np.ndarray, *, no_tags: str = "") -> np.ndarray:
    """As a file holds them. In a table, unlike in an answer, no tags are an empty cell."""
    labels = np.asarray(labels, dtype=object)
    labels = only_where(pd.notna(labels), labels)
    return np.where(labels == frozenset(), no_tags, task.spelling.texts(labels))


def spelled(task: Task, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its ids and labels as text, so that none of their digits is lost."""
    texts = {"item": id_texts(pd.Index(frame["item"], tupleize_cols=False))}
    for name in frame.columns.intersection(_LABEL_COLUMNS):
        no_tags = task.spelling.text(frozenset()) if name == "review_answer" and task.kind == "tags" else ""
        texts[name] = label_texts(task, frame[name], no_tags=no_tags)
    return frame.assign(**texts)
