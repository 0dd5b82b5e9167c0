"""How often each source of labels is wrong, and how often reviewers agree."""

from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ..answers import WITHOUT_LABEL
from ..proof import Labelling, count_errors

if TYPE_CHECKING:
    from .._state import State

_COLUMNS = ["column", "source", "n_items", "n_checked", "n_found", "estimate", "low", "high"]


def errors_by_source(state: "State") -> pd.DataFrame:
    """The share of wrong labels that each source gave, with its 95% interval, the worst source first.

    The upper limit is NaN until one of the source's items has been a random check.
    """
    review = state.review
    checks = review.checks
    is_counted = pd.notna(review.given) & ~checks.is_dropped
    is_found = checks.contradict(review.given)
    rows = []
    for column, sources in state.run.context.sources.items():
        for code, source in enumerate(sources.categories):
            is_theirs = is_counted & (sources.codes == code)
            n_items = int(is_theirs.sum())
            if not n_items:
                continue
            labels = review.given.copy()
            labels[~is_theirs] = None
            theirs = Labelling(labels, review.uncorrected.risk)
            unknown = count_errors(theirs, checks, review.samples)
            n_checked = int((is_theirs & checks.is_checked).sum())
            n_found = int((is_theirs & is_found).sum())
            shares = (n_found + np.array([unknown.estimate, unknown.low, unknown.high])) / n_items
            rows.append([column, source, n_items, n_checked, n_found, *shares])
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.sort_values(["column", "estimate"], ascending=[True, False], ignore_index=True)


class Agreement(NamedTuple):
    n_reviewers: int
    n_items: int  # that two or more of them have labelled
    n_pairs: int  # of two reviewers' labels for one item
    n_agreeing: int
    conflicts: dict[int, dict[str, Any]]  # by row, each reviewer's label


def reviewer_agreement(state: "State") -> Agreement:
    """Each reviewer's latest label for an item counts. Answers without a name count as one reviewer's."""
    latest = {
        row: {reviewer: label for reviewer, label in answers.items() if label not in WITHOUT_LABEL}
        for row, answers in state.answers_by_reviewer.items()
    }
    agrees = [
        first == second for labels in latest.values() for first, second in combinations(labels.values(), 2)
    ]
    return Agreement(
        n_reviewers=len({reviewer for labels in latest.values() for reviewer in labels}),
        n_items=sum(len(labels) > 1 for labels in latest.values()),
        n_pairs=len(agrees),
        n_agreeing=sum(agrees),
        conflicts={row: labels for row, labels in latest.items() if len(set(labels.values())) > 1},
    )
