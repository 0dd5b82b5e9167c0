"""The rows of a table that are copies of one another, and would confirm each other's wrong labels."""

import numpy as np
import pandas as pd

from ..inspection import duplicate_report
from ..votes import Votes
from ._classifier import MIN_ROWS
from ._leaks import copied_rows


def find_duplicates(
    X: np.ndarray,
    n_content: int,
    content: pd.DataFrame,
    others: pd.DataFrame,
    usable: np.ndarray,
    votes: Votes,
) -> tuple[np.ndarray | None, pd.DataFrame]:
    """The groups to hold out together, and their report.

    The first `n_content` columns of X come from the texts and pictures in `content`, the rest from `others`.
    """
    table = content.join(others)
    if _tells_rows_apart(content.dropna(how="all")):
        # The same text or picture is a duplicate whatever else its row says, such as the day of its upload.
        X, table = X[:, :n_content], content
    elif not n_content and not _tells_rows_apart(table):  # rows of a few kinds, as in a survey
        return copied_rows(table, votes), duplicate_report(X[:1])
    rows = np.flatnonzero(usable & table.notna().any(axis=1).to_numpy())
    report = duplicate_report(X if len(rows) == len(X) else X[rows], _labels(votes).iloc[rows])
    groups = np.arange(len(X))
    groups[report["item"]] = report.groupby("group")["item"].transform("min")
    return groups if MIN_ROWS <= len(np.unique(groups)) < len(X) else None, report


def _tells_rows_apart(table: pd.DataFrame) -> bool:
    """Whether most rows differ in these columns, so that two which agree are hardly a coincidence."""
    return table.size > 0 and pd.util.hash_pandas_object(table, index=False).nunique() > len(table) / 2


def _labels(votes: Votes) -> pd.DataFrame:
    """Each item's label or that of its majority, by position; missing where it has none."""
    rows = np.flatnonzero(votes.answered)
    return pd.DataFrame(np.asarray(votes[rows]), index=rows, dtype=object).reindex(range(len(votes)))
