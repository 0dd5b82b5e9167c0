"""The rows of a table that are copies of one another, and would confirm each other's wrong labels."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from ..inspection import duplicate_report
from ..inspection._near_rows import THRESHOLD
from ..votes import Votes
from ._classifier import MIN_ROWS
from ._leaks import copied_rows

_VARIED = 0.1  # the share of distinct cells, below which texts or pictures are rather categories
_NEARLY_ALL = 0.99
_N_HASHES = 512
_N_BLOCK_ROWS = 2000


def find_duplicates(
    table: pd.DataFrame,
    X: np.ndarray,
    texts: list[str],
    pictures: Mapping[str, np.ndarray],
    usable: np.ndarray,
    votes: Votes,
) -> tuple[np.ndarray | None, pd.DataFrame]:
    """The groups to hold out together, and their report.

    `X` is the parsed `table` as numbers. `texts` names its columns of text, and `pictures` holds the vectors
    of its columns of paths.
    """
    content, threshold = table[[*texts, *pictures]], THRESHOLD
    if _share_distinct(content.dropna(how="all")) > _VARIED or content.shape == table.shape:
        # The same text or picture is a duplicate whatever else its row says, such as the day of its upload.
        table, X = content, np.hstack([*([_spelling(table[texts])] if texts else []), *pictures.values()])
    elif _share_distinct(_shuffled(table)) < _NEARLY_ALL:
        # Rows would be equal by chance too, as in a survey, and then their labels may rightly differ.
        return copied_rows(table, votes), duplicate_report(X[:1])
    elif any(column.dtype != float for _, column in table.items()):
        threshold = 1  # rows of the same categories lie close together without being copies
    rows = np.flatnonzero(usable & table.notna().any(axis=1).to_numpy())
    X = X if len(rows) == len(X) else X[rows]
    report, groups = (
        duplicate_report(X, _labels(votes).iloc[rows], threshold=threshold),
        np.arange(len(table)),
    )
    groups[report["item"]] = report.groupby("group")["item"].transform("min")
    return groups if MIN_ROWS <= len(np.unique(groups)) < len(groups) else None, report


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


def _shuffled(table: pd.DataFrame) -> pd.DataFrame:
    """Each column in an order of its own, so that no row is a copy of another."""
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.permutation(pd.factorize(column)[0]) for name, column in table.items()})


def _labels(votes: Votes) -> pd.DataFrame:
    """Each item's label or that of its majority, by position; missing where it has none."""
    rows = np.flatnonzero(votes.answered)
    return pd.DataFrame(np.asarray(votes[rows]), index=rows, dtype=object).reindex(range(len(votes)))
