"""The rows of a table that are copies of one another, and would confirm each other's wrong labels."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from ..._copies import find_copies
from ...inspection._near_rows import near_rows
from ._columns import Context

_VARIED = 0.1  # the share of distinct cells, below which texts or pictures are rather categories
_NEARLY_ALL = 0.99
_N_HASHES = 512
_N_BLOCK_ROWS = 2000


def first_duplicates(
    table: pd.DataFrame, X: np.ndarray, texts: list[str], vectors: dict[str, np.ndarray], labels: np.ndarray
) -> np.ndarray:
    """For each row, the position of the first row that it duplicates, which may be itself.

    `table` holds the parsed features, with a code in place of each picture or vector, and `X` holds them as
    numbers. `texts` names the columns of text, and `vectors` has the vectors of those with a code.
    """
    content = table[[*texts, *vectors]]
    has_content = content.notna().any(axis=1).to_numpy()
    if content.shape == table.shape or _share_distinct(content[has_content]) > _VARIED:
        # The same text or picture is a duplicate whatever else its row says, such as the day of its upload.
        spelling = [_spelling(table[texts])] if texts else []
        return _near_duplicates(np.hstack([*spelling, *vectors.values()]), has_content)

    is_filled = table.notna().any(axis=1).to_numpy()
    first = np.arange(len(table))
    rows = np.flatnonzero(is_filled)
    copies = find_copies(table.iloc[rows], labels[rows]) if len(rows) else None
    if copies is not None:
        first[rows] = rows[copies]
    # Rows of measurements may be copies but for their rounding. Rows of categories lie close together anyway.
    has_equal_rows_by_chance = copies is None and _share_distinct(table) < _NEARLY_ALL
    if (table.dtypes == np.float64).all() and not has_equal_rows_by_chance:
        return _near_duplicates(X, is_filled)
    return first


def _near_duplicates(X: np.ndarray, is_filled: np.ndarray) -> np.ndarray:
    first = np.arange(len(X))
    rows = np.flatnonzero(is_filled)
    if len(rows):
        first[rows] = rows[near_rows(X if len(rows) == len(X) else X[rows])[0]]
    return first


def _spelling(texts: pd.DataFrame) -> np.ndarray:
    """Hashed counts of every three letters in a row, over all the columns.

    The features would not do, as an encoder and the SVD both drop the rare words that tell two texts apart.
    """
    hasher = HashingVectorizer(analyzer="char", ngram_range=(3, 3), n_features=_N_HASHES, dtype=np.float32)
    padded = " " + texts.iloc[:, 0].str.cat(texts.iloc[:, 1:], sep=" ", na_rep="") + " "
    starts = range(0, len(texts), _N_BLOCK_ROWS)
    return np.vstack(
        [hasher.transform(padded.iloc[start : start + _N_BLOCK_ROWS]).toarray() for start in starts]
    )


def _share_distinct(table: pd.DataFrame) -> float:
    return pd.util.hash_pandas_object(table, index=False).nunique() / len(table) if table.size else 0


def duplicates_table(first: np.ndarray, labels: np.ndarray, context: Context) -> pd.DataFrame:
    """A row for each item that has a duplicate, by position. The groups whose labels conflict come first."""
    rows = np.flatnonzero(np.bincount(first)[first] > 1)
    groups = first[rows]
    conflict = pd.Series(labels[rows]).groupby(groups).transform("nunique").to_numpy() > 1
    table = pd.DataFrame({"item": rows, "group": groups, "conflict": conflict})
    if context.split is not None:
        table["split"] = context.split[rows]
        table["is_in_training"] = ~context.is_train[rows] & np.isin(groups, first[context.is_train])
    table = table.iloc[np.lexsort((groups, ~conflict))].reset_index(drop=True)
    return table.assign(group=pd.factorize(table["group"])[0])
