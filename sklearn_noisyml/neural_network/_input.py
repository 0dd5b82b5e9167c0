"""Read X: a table for the built-in network, and whatever arrays a user's module takes. Needs no torch."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from .._tensors import from_tensor

# Any other type becomes the first.
_KEPT_TYPES = [np.float32, np.bool_, *(np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8))]


def read_features(estimator: Any, X: Any, *, for_module: bool, reset: bool, any_width: bool = False) -> Any:
    """Check X, and record or compare its columns in `estimator`, unless their number is free."""
    data = sys.modules.get("torch.utils.data")
    if data is not None and isinstance(X, data.Dataset | data.DataLoader):
        raise ValueError(
            f"X is a torch {type(X).__name__}, but the network needs separate features and labels. Pass "
            "the features as X, in an array, a tensor or a dict of those, and the labels as y."
        )
    X = from_tensor(X)
    if not for_module:
        if _is_dict(X) or len(getattr(X, "shape", ())) > 2:
            raise ValueError(
                "The built-in network takes a table, not a dict or an array with more than two axes. Flatten "
                "each item to a row, or pass a module that takes X as it is."
            )
        return validate_data(estimator, X, accept_sparse="csr", dtype=np.float32, reset=reset)
    features = module_input(X)
    if isinstance(features, Mapping):
        if reset:
            for stale in ("n_features_in_", "feature_names_in_"):
                vars(estimator).pop(stale, None)
    elif reset or hasattr(X, "columns") or not (any_width or features.ndim > 2):
        validate_data(estimator, X if hasattr(X, "columns") else features, skip_check_array=True, reset=reset)
    return features


def module_input(X: Any) -> Any:
    """An array with any number of axes, a CSR matrix, or a dict of arrays that can be cut by rows."""
    if not _is_dict(X):
        return _checked(X, "X", ensure_2d=True)
    from skorch.helper import SliceDict

    arrays = {name: _checked(value, f"X[{name!r}]", ensure_2d=False) for name, value in X.items()}
    lengths = {name: array.shape[0] for name, array in arrays.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"Each array in X needs one row per item, but their lengths are {lengths}.")
    return SliceDict(**arrays)


def _is_dict(X: Any) -> bool:
    return isinstance(X, Mapping) and not sparse.issparse(X)  # the DOK format is one too


def _checked(values: Any, name: str, *, ensure_2d: bool) -> Any:
    # scikit-learn would turn integers into floats if they stand in a list or in nullable columns.
    if isinstance(values := from_tensor(values), list | tuple):
        try:
            values = np.asarray(values)
        except ValueError as error:
            raise ValueError(f"The rows of {name} differ in shape. Pad or resize them to one.") from error
    elif isinstance(values, pd.DataFrame) and all(dtype.kind in "iu" for dtype in values.dtypes):
        values = values if values.isna().any(axis=None) else values.to_numpy(np.int64)
    return check_array(
        values, accept_sparse="csr", dtype=_KEPT_TYPES, allow_nd=True, ensure_2d=ensure_2d, input_name=name
    )


def is_table(X: Any) -> bool:
    return not _is_dict(X) and X.ndim == 2


def as_tables(X: Any) -> list[Any]:
    """The features as 2-D tables that stand side by side."""
    arrays = X.values() if isinstance(X, Mapping) else [X]
    return [array if array.ndim == 2 else array.reshape(len(array), -1) for array in arrays]
