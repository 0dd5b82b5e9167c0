"""Each item's best label by now, and who has chosen it."""

import numpy as np
import pandas as pd

from .._core._numbers import slips
from ._run import Run
from ._task import Task
from .proof import Review, counted

REVIEWER = "reviewer"
MODEL = "model"


def outcomes_of(run: Run, review: Review) -> pd.DataFrame:
    """One row per item."""
    findings = review.findings
    checks = review.checks
    answer = np.full(len(run.given), None, dtype=object)
    for row, one in review.answers.items():
        answer[row] = one.label
    label = np.where(checks.is_checked, review.proposals, rounded(run, review.proposals, findings.std))
    is_changed = label != run.given
    # While its corrections are frozen for a proof, the model may have come to prefer another label.
    if_frozen = np.where(is_changed, np.nan, 1 - findings.doubt)
    columns = {
        "given": pd.Series(run.given, dtype=object),
        "answer": pd.Series(answer, dtype=object),
        "is_checked": checks.is_checked,
        "is_dropped": checks.is_dropped,
        "label": pd.Series(label, dtype=object),
        "probability": np.where(review.proposals == findings.label, findings.probability, if_frozen),
        "doubt": findings.doubt,
        "changed_by": np.select([~is_changed, checks.is_checked], ["", REVIEWER], MODEL),
        "is_put_in": is_changed & (checks.is_checked | review.apply),
        "slip": slips_between(run, run.given, label),
        "outlier_score": run.outlier_score,
    }
    return pd.DataFrame(columns)


def slips_between(task: Task, given: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For numbers, words such as "10 times too large" where only a power of ten or the sign differs."""
    if task.items.number_style is None:
        return np.full(len(given), "")
    return slips(given.astype(float), labels.astype(float))


def rounded(task: Task, labels: np.ndarray, std: np.ndarray | None) -> np.ndarray:
    """Estimated numbers without the digits that mean nothing. Other labels stay as they are."""
    if task.kind != "numbers":
        return labels
    given = task.given
    style = task.items.number_style
    if style is None:
        # Of ratings, the digits far below their error go.
        errors = np.array([]) if std is None else std[std > 0]
        n_decimals = 3 - int(np.floor(np.log10(np.median(errors)))) if len(errors) else 12
        return np.array([None if pd.isna(one) else round(one, n_decimals) for one in labels], dtype=object)
    n_decimals = style.most_decimals + (2 if style.is_percent else 0)
    is_slip = slips_between(task, given, labels) != ""
    labels = only_where(pd.notna(labels), labels)
    for row in np.flatnonzero((labels != given) & pd.notna(labels)):
        if is_slip[row]:  # The given digits are right, and only the noise of the division goes.
            labels[row] = float(f"{labels[row]:.15g}")
        else:
            labels[row] = round(float(f"{labels[row]:.6g}"), n_decimals)
    return labels


def only_where(is_kept: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A copy with None in the other rows."""
    labels = np.array(labels, dtype=object)
    labels[~is_kept] = None
    return labels


def cleaning_sentences(outcomes: pd.DataFrame, name: str, *, is_votes: bool, apply: bool) -> list[str]:
    n_reviewed = int((outcomes["changed_by"] == REVIEWER).sum())
    n_modelled = int((outcomes["changed_by"] == MODEL).sum())
    n_dropped = int(outcomes["is_dropped"].sum())
    by_reviewer = f"In {name}, the reviewer has changed {counted(n_reviewed, 'label')}"
    if is_votes:
        sentence = f"{name} holds the consensus, with the checked labels put in."
    elif apply:
        sentence = f"{by_reviewer} and the model {n_modelled:,}."
    elif n_reviewed:
        sentence = f"{by_reviewer}."
    else:
        sentence = f"{name} keeps every given label."
    if n_dropped:
        sentence += f" It leaves out {counted(n_dropped, 'dropped item')}."
    return [sentence]
