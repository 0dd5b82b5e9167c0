"""From a table's columns to numbers."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from .._optional import require
from ..datasets._tables import listed
from ..votes import Votes
from ._items import Items
from ._leaks import copied_rows, leaking_columns
from ._notes import Progress, note
from ._parser import TableParser

_N_FIT_ROWS = 10_000  # enough to learn the vocabulary and the scales
_N_BLOCK_ROWS = 10_000
_N_TEXT_COMPONENTS = 300  # shared among the columns of free text
_LONG_TEXT = 300  # characters, from which whole words do as well as their pieces, and far faster


@dataclass(frozen=True)
class Encoders:
    """What --encoder and --image-encoder say: a model's name, a folder, "none", or None for the default."""

    text: str | None = None
    image: str | None = None


@dataclass(frozen=True)
class Features:
    """The items as numbers."""

    steps: Pipeline  # from a raw table to such numbers, for model.joblib
    X: np.ndarray  # (n_items, n_features), finite
    usable: np.ndarray  # (n_items,): False where a picture cannot be read, so that the row must not be learnt
    groups: np.ndarray | None  # (n_items,): a number shared by the rows that are to be held out together
    duplicates: pd.DataFrame  # as `duplicate_report` gives it, with positions in the column "item"


def check_libraries() -> None:
    require("skrub", extra="cli", purpose="Learning from a table")


def choose_columns(
    items: Items, votes: Votes, ignore: Sequence[str], keep: Sequence[str], encoders: Encoders
) -> list[str]:
    """The columns to learn from. `ignore` and `keep` are in the table's own spelling."""
    table = items.columns.drop(columns=list(ignore), errors="ignore")
    parsed = TableParser().fit_transform(table)
    varied = [name for name, column in parsed.items() if _describes_items(column) or name in keep]
    leaks = [name for name in leaking_columns(parsed[varied], votes) if name not in keep] if varied else []
    if leaks:
        left_out = (
            f"Left out {listed(leaks)}, which would give the label away. To use a column anyway, pass --keep."
        )
        if leaks == varied:
            raise ValueError(f"No column is left to learn from. {left_out}")
        note(left_out)
    if not varied:
        raise ValueError(
            "No column is left to learn from. Add columns that describe the items, such as their text."
        )
    return [name for name in varied if name not in leaks]


def _describes_items(column: pd.Series) -> bool:
    """Whether it is neither constant nor the rows' numbers, as pandas writes them."""
    counts_rows = column.dtype == float and column.iloc[0] in (0, 1) and (np.diff(column) == 1).all()
    return column.nunique(dropna=False) > 1 and not counts_rows


def fit_features(
    items: Items, columns: Sequence[str], votes: Votes, encoders: Encoders, progress: Progress
) -> Features:
    """Turn these columns into numbers, which never depend on a label. The votes serve to compare duplicates.

    They may be classes, tags or, on an interval scale, numbers, and some items may have none.
    """
    progress.step(f"Turning the columns of {len(votes):,} rows into features")
    table = items.columns[list(columns)]
    parser = TableParser().fit(table)
    parsed = parser.transform(table)
    sample = parsed.iloc[np.sort(np.random.default_rng(0).permutation(len(parsed))[:_N_FIT_ROWS])]
    with warnings.catch_warnings(action="ignore"):  # of unseen categories and small vocabularies
        vectorizer = _vectorizer(sample).fit(sample)
        blocks = [
            np.asarray(vectorizer.transform(parsed.iloc[start : start + _N_BLOCK_ROWS]), dtype=np.float32)
            for start in range(0, len(parsed), _N_BLOCK_ROWS)
        ]
    return Features(
        steps=Pipeline([("parse", parser), ("vectorize", vectorizer)]),
        X=np.concatenate(blocks),
        usable=np.ones(len(table), dtype=bool),
        groups=copied_rows(table, votes),
        duplicates=pd.DataFrame(columns=["item", "group", "similarity", "label", "conflict"]),
    )


def _vectorizer(table: pd.DataFrame) -> Pipeline:
    import skrub

    numbers = [name for name, column in table.items() if column.dtype == float]
    texts = [name for name in table.columns.drop(numbers) if _is_free_text(table[name])]
    encoders = []
    for name in texts:
        # With as many components as rows, skrub would skip the SVD and keep the first of the vocabulary.
        n_components = min(max(_N_TEXT_COMPONENTS // len(texts), 30), table[name].nunique() // 3)
        encoder = skrub.StringEncoder(n_components, random_state=0)
        has_words = table[name].str.count(r"\S\S ").mean() > _LONG_TEXT / 20  # unlike Chinese or DNA
        if has_words and table[name].str.len().mean() > _LONG_TEXT:
            encoder.set_params(analyzer="word", ngram_range=(1, 1))
        encoders.append((encoder, [name]))
    of_others = skrub.TableVectorizer(
        numeric=skrub.SquashingScaler(),
        datetime=make_pipeline(skrub.DatetimeEncoder(add_weekday=True), skrub.SquashingScaler()),
        low_cardinality=OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32),
        high_cardinality=skrub.StringEncoder(random_state=0),
        specific_transformers=encoders,
    )
    # TableVectorizer would take the numbers one column at a time, which is slow in a wide table.
    of_numbers = make_pipeline(
        skrub.SquashingScaler(), SimpleImputer(add_indicator=True, keep_empty_features=True)
    )
    both = make_column_transformer((of_numbers, numbers), (of_others, list(table.columns.drop(numbers))))
    return make_pipeline(both, SimpleImputer(keep_empty_features=True))


def _is_free_text(column: pd.Series) -> bool:
    """Whether the cells are many different phrases, unlike categories and codes."""
    return column.dtype == "string" and column.nunique() >= 40 and column.str.len().mean() > 15
