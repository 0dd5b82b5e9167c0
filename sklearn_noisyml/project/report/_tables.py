"""The rows of the report's tables."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..insight import class_shares

if TYPE_CHECKING:
    from .._run import Run
    from .._state import State

_N_CHANGES = 10
_N_SHARES = 30
_N_ANNOTATORS = 30
_N_NAMED = 12  # columns that share a role and a reason
_LEAST_RANDOM = 10  # random checks, below which the true shares would only repeat the model


def typical_error(state: "State") -> float | None:
    """Of the consensus of the ratings that nobody has checked. It is None if there are no such ratings."""
    std = state.findings.std
    if std is None or not state.run.is_votes:
        return None
    unchecked = std[state.review.checks.is_unknown & np.isfinite(std)]
    return float(np.median(unchecked)) if len(unchecked) else None


def roles(run: "Run") -> list[dict[str, Any]]:
    """The columns that were decided alike, together. Even the name of an ignored column is private."""
    names_by_decision: dict[Any, list[str]] = {}
    for name, decision in run.columns.decisions.items():
        if decision.role != "ignored":
            names_by_decision.setdefault(decision, []).append(name)
    return [
        decision._asdict() | {"names": names[:_N_NAMED], "n_more": len(names[_N_NAMED:])}
        for decision, names in names_by_decision.items()
    ]


def changes(state: "State") -> list[dict[str, Any]]:
    """The commonest corrections: from class to class, of one tag, or of a number by its kind of slip."""
    outcomes = state.outcomes
    changed = outcomes[(outcomes["changed_by"] != "") & outcomes["given"].notna() & ~outcomes["is_dropped"]]
    n_all: Counter[tuple[Any, Any]] = Counter()
    n_checked: Counter[tuple[Any, Any]] = Counter()
    for row in changed.itertuples():
        if state.run.kind == "tags":
            kinds = [(tag, None) for tag in sorted(row.given - row.label, key=str)]
            kinds += [(None, tag) for tag in sorted(row.label - row.given, key=str)]
        elif state.run.kind == "classes":
            kinds = [(row.given, row.label)]
        else:
            kinds = [(row.slip, None)]
        n_all.update(kinds)
        if row.is_checked:
            n_checked.update(kinds)
    return [
        {"before": before, "after": after, "n_checked": n_checked[before, after], "n_all": count}
        for (before, after), count in n_all.most_common(_N_CHANGES)
    ]


def shares(state: "State") -> list[dict[str, Any]]:
    """The given and the true share of the commonest classes or tags, once checks can tell them apart."""
    is_known = not state.review.checks.is_unknown.any()
    if state.run.kind == "numbers" or not (is_known or state.standing.n_random >= _LEAST_RANDOM):
        return []
    return class_shares(state, _N_SHARES).to_dict("records")


def annotators(state: "State") -> list[dict[str, Any]]:
    """The best first. Of very many, the best and the worst."""
    if state.annotators is None:
        return []
    measure = "accuracy" if "accuracy" in state.annotators else "error"
    table = state.annotators.dropna(subset=measure)
    table = table.sort_values(measure, ascending=measure == "error", kind="stable")
    if measure == "accuracy" and len(table):
        typical = np.average(table["accuracy"], weights=table["n_votes"])
        is_clear = [table["accuracy_low"] > typical, table["accuracy_high"] < typical]
        verdict = np.select(is_clear, ["Above average", "Below average"], "No clear difference")
        table = table.assign(verdict=verdict)
    if len(table) > _N_ANNOTATORS:
        table = pd.concat([table[: _N_ANNOTATORS // 2], table[-_N_ANNOTATORS // 2 :]])
    return table.to_dict("records")


def copies_of_training(run: "Run") -> list[dict[str, Any]]:
    """Each item outside the training split that duplicates a training item, with that item."""
    duplicates = run.duplicates
    if "is_in_training" not in duplicates:
        return []
    in_training = duplicates[run.context.is_train[duplicates["item"].to_numpy(dtype=int)]]
    original = in_training.groupby("group")["item"].first()
    return [
        {"item": run.ids[row.item], "split": row.split, "original": run.ids[original[row.group]]}
        for row in duplicates[duplicates["is_in_training"]].itertuples()
    ]
