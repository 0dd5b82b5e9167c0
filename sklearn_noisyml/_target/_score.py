"""The `score` of a classifier whose labels may have gaps."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length

from .._tensors import from_tensor
from ..votes import Votes
from ._ids import match_ids
from ._matrices import dense_labels, is_filled, label_matrix, majority_labels
from ._names import match_tags
from ._read import read_weight
from ._sparse import count_unknown, tidy_csr

_NOTHING_TO_SCORE = "Every label in y is NaN or has weight zero, so there is nothing to score."


def known_accuracy(
    y: Any, predicted: Any, sample_weight: Any, *, X: Any = None, tags: np.ndarray | None = None
) -> float:
    """scikit-learn's accuracy on the labels that are known. A row of tags is right if all its known ones are.

    `predicted` follows the rows of X, and has a column for each of `tags`.
    """
    _, y, sample_weight = match_ids(X=X, y=from_tensor(y), sample_weight=from_tensor(sample_weight))
    weight = read_weight(sample_weight, predicted.shape[0])
    if predicted.ndim == 1:
        return _class_accuracy(majority_labels(y) if isinstance(y, Votes) else y, predicted, weight)
    if isinstance(y, Votes):
        # Votes on a few items may well lack a tag.
        y = pd.DataFrame(majority_labels(y), columns=y.classes)
        if tags is not None and set(y.columns) < set(tags):
            y = y.reindex(columns=tags, fill_value=0).where(y.notna().any(axis=1), axis=0)
    return _tag_accuracy(match_tags(y, tags, "y"), predicted, weight)


def _class_accuracy(y: Any, predicted: np.ndarray, weight: np.ndarray) -> float:
    given = dense_labels(y)
    check_consistent_length(given, predicted)
    is_known = is_filled(given).reshape(len(given), -1).any(axis=1)
    if is_known.all():
        return accuracy_score(given, predicted, sample_weight=weight)
    if not weight[is_known].any():
        raise ValueError(_NOTHING_TO_SCORE)
    return accuracy_score(given[is_known].tolist(), predicted[is_known], sample_weight=weight[is_known])


def _tag_accuracy(y: Any, predicted: Any, weight: np.ndarray) -> float:
    n_rows, n_tags = predicted.shape
    given = label_matrix(tidy_csr(y) if sparse.issparse(y) else dense_labels(y).reshape(n_rows, -1))
    if given.shape != predicted.shape:
        raise ValueError(f"y has shape {given.shape}, but the predictions have {predicted.shape}.")
    unknown = count_unknown(given, axis=1)
    weight = weight * (unknown < n_tags)
    if not weight.any():
        raise ValueError(_NOTHING_TO_SCORE)
    differences = (sparse.csr_array(given) != sparse.csr_array(predicted)).sum(axis=1)  # NaN always differs
    return float(np.average(differences == unknown, weights=weight))
