"""Numbers, categories, dates and the words of texts as features, through skrub."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from ._embedded import Part

_N_FIT_ROWS = 10_000  # enough to learn the vocabulary and the scales
_N_BLOCK_ROWS = 10_000
_N_TEXT_COMPONENTS = 300  # shared among the columns of text
_LONG_TEXT = 300  # characters, from which whole words do as well as their pieces, and far faster


def encode_table(parsed: pd.DataFrame, texts: list[str], is_train: np.ndarray) -> Part:
    """Encode all the columns. The vocabulary and the scales are those of the training rows."""
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(is_train))[:_N_FIT_ROWS])
    others = np.setdiff1d(np.arange(len(parsed)), rows)
    with warnings.catch_warnings(action="ignore"):  # of unseen categories and small vocabularies
        encoder = _encoder(parsed.iloc[rows], texts)
        fitted = np.asarray(encoder.fit_transform(parsed.iloc[rows]))
        X = np.empty((len(parsed), fitted.shape[1]), dtype=np.float32)
        X[rows] = fitted
        for start in range(0, len(others), _N_BLOCK_ROWS):
            block = others[start : start + _N_BLOCK_ROWS]
            X[block] = encoder.transform(parsed.iloc[block])
    return Part(encoder, X)


def number_columns(parsed: pd.DataFrame) -> list[str]:
    """These become the first columns of the features, in this order."""
    return [name for name, dtype in parsed.dtypes.items() if dtype == np.float64]


def _encoder(table: pd.DataFrame, texts: list[str]) -> Pipeline:
    import skrub

    numbers = number_columns(table)
    of_others = skrub.TableVectorizer(
        numeric=skrub.SquashingScaler(),
        datetime=make_pipeline(skrub.DatetimeEncoder(add_weekday=True), skrub.SquashingScaler()),
        low_cardinality=OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32),
        high_cardinality=skrub.StringEncoder(random_state=0),
        specific_transformers=[(_text_encoder(table[name], len(texts)), [name]) for name in texts],
    )
    # TableVectorizer would take the numbers one column at a time, which is slow in a wide table.
    of_numbers = make_pipeline(
        skrub.SquashingScaler(), SimpleImputer(add_indicator=True, keep_empty_features=True)
    )
    both = make_column_transformer((of_numbers, numbers), (of_others, list(table.columns.drop(numbers))))
    return make_pipeline(both, SimpleImputer(keep_empty_features=True))


def _text_encoder(column: pd.Series, n_texts: int) -> Any:
    import skrub

    # With as many components as rows, skrub would skip the SVD and keep the first of the vocabulary.
    n_components = min(max(_N_TEXT_COMPONENTS // n_texts, 30), max(column.nunique() // 3, 1))
    encoder = skrub.StringEncoder(n_components, random_state=0)
    filled = column.dropna()
    has_words = (
        len(filled) > 0 and filled.str.count(r"\S\S ").mean() > _LONG_TEXT / 20
    )  # unlike Chinese or DNA
    if has_words and filled.str.len().mean() > _LONG_TEXT:
        encoder.set_params(analyzer="word", ngram_range=(1, 1))
    return encoder
