"""X as the user's classifier takes it, and as numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, get_tags, indexable
from sklearn.utils.validation import validate_data

from .._sklearn import transformers
from .._tensors import from_tensor


def check_features(wrapper: Any, X: Any, *, reset: bool, dtype: type) -> Any:
    """Check X for a wrapper whose default estimator works in `dtype`."""
    X = from_tensor(X)
    if wrapper.estimator is None:
        takes = get_tags(wrapper).input_tags
        formats, finite = takes.sparse and "csr", "allow-nan" if takes.allow_nan else True
        return validate_data(
            wrapper, X, accept_sparse=formats, ensure_all_finite=finite, dtype=dtype, reset=reset
        )
    if isinstance(X, Mapping) and not hasattr(X, "shape"):
        raise ValueError("X is a dict, which cannot be cut into folds. Pass skorch.helper.SliceDict(**X).")
    # The estimator checks X itself, as only it knows what it takes: text, missing values, a kernel.
    if reset or getattr(X, "ndim", 2) > 1:
        validate_data(wrapper, X, skip_check_array=True, reset=reset)
    if isinstance(X, np.ndarray):
        return check_array(X, dtype=None, ensure_2d=False, allow_nd=True, ensure_all_finite=False)
    return indexable(X)[0]


def numbers(X: Any) -> Any:
    """The numbers in X as a 2-D array or CSR matrix. None if there are none, as in text."""
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, pd.DataFrame):
        X = X.select_dtypes(["number", "bool"], exclude="timedelta").to_numpy(dtype=float, na_value=np.nan)
    elif isinstance(X, list | tuple) and (
        len(X) == 0 or len({np.shape(row) for row in X}) > 1 or isinstance(X[0], str)
    ):
        return None
    X = np.asarray(X)
    return X.reshape(len(X), -1) if X.ndim > 1 and X.size and X.dtype.kind in "biuf" else None


def last_step_input(model: Any, X: Any) -> Any:
    """X as the classifier at the end of a fitted pipeline or search sees it."""
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, TransformedTargetRegressor):
        return last_step_input(model.regressor_, X)
    if not isinstance(model, Pipeline):
        return X
    for step in transformers(model):
        X = step.transform(X)
    return last_step_input(model.steps[-1][1], X)
