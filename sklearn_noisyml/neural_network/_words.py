"""Features that are mostly zeros, such as words, and which of them point to which tag. Needs no torch."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from ._data import WeightedRows, dense_rows

_MOST_FILLED = 0.2  # the share of non-zero entries up to which a sparse product is the faster one
_SIGNIFICANT = 3  # standard errors
_MOST_PAIRS = 20_000_000  # of a word and a tag; a step of training holds a number for each
_BLOCK_ROWS = 1024


class WordsOfTags(NamedTuple):
    """Pairs of a word and a tag, with one entry for each pair."""

    words: np.ndarray
    tags: np.ndarray
    standard_errors: np.ndarray  # of the pair's association, and negative if the word's values are


def is_mostly_zeros(X: Any) -> bool:
    """Whether a table is sparse, whatever container holds it."""
    n_filled = np.count_nonzero(X.data if sparse.issparse(X) else X)
    return n_filled <= _MOST_FILLED * X.shape[0] * X.shape[1]


def find_words_of_tags(sample: WeightedRows, tag_shares: np.ndarray) -> WordsOfTags | None:
    """The pairs that occur together significantly more often than by chance, or None if there are none.

    A pair's association is the sum over the rows of the word's value times the tag's distance from its share.
    """
    n_words = sample.X.shape[1]
    if not is_mostly_zeros(sample.X) or n_words * len(tag_shares) > _MOST_PAIRS:
        return None
    weight = sample.weight / sample.weight.mean()
    association = np.zeros((n_words, len(tag_shares)))
    sums = np.zeros(n_words)
    squares = np.zeros(n_words)
    n_rows_with_word = np.zeros(n_words)
    n_known = np.zeros(len(tag_shares))
    for block in gen_batches(len(sample), _BLOCK_ROWS):
        values = sparse.csr_array(sample.X[sample.rows[block]])
        values = sparse.diags_array(weight[block]) @ values
        labels = dense_rows(sample.Y, sample.rows[block])
        association += values.T @ np.nan_to_num(labels - tag_shares)
        sums += np.bincount(values.indices, values.data, n_words)
        squares += np.bincount(values.indices, values.data**2, n_words)
        n_rows_with_word += np.bincount(values.indices, minlength=n_words)
        n_known += np.sum(~np.isnan(labels), axis=0)

    word_variance = np.maximum(squares - sums**2 / len(sample), 0)
    tag_variance = tag_shares * (1 - tag_shares) * n_known / len(sample)
    # Hashing gives half of the words negative values.
    standard_errors = np.outer(np.sign(sums) * np.sqrt(word_variance), np.sqrt(tag_variance))
    is_significant = association * standard_errors > _SIGNIFICANT * standard_errors**2
    # One row says nothing about a word, however rare its tag is.
    words, tags = np.nonzero(is_significant & (n_rows_with_word > 1)[:, None])
    return WordsOfTags(words, tags, standard_errors[words, tags]) if len(words) else None
