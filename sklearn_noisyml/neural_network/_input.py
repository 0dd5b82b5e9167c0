"""Read X: a table for the built-in network, and whatever arrays a user's module takes. Needs no torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, validate_data

# Any other type becomes the first.
_KEPT_TYPES = [np.float32, np.int64, np.int32, np.int16, np.int8, np.uint32, np.uint16, np.uint8, np.bool_]


def read_features(estimator: Any, X: Any, *, for_module: bool, reset: bool, any_width: bool = False) -> Any:
    """Check X, and record or compare its columns in `estimator`, unless their number is free."""
    if not for_module:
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
    if not isinstance(X, Mapping):
        return _checked(X, "X", ensure_2d=True)
    from skorch.helper import SliceDict

    arrays = {name: _checked(value, f"X[{name!r}]", ensure_2d=False) for name, value in X.items()}
    lengths = {name: array.shape[0] for name, array in arrays.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"Each array in X needs one row per item, but their lengths are {lengths}.")
    return SliceDict(**arrays)


def _checked(values: Any, name: str, *, ensure_2d: bool) -> Any:
    # scikit-learn would turn a list of integers, or a tensor of them, into floats.
    if isinstance(values, list | tuple) or type(values).__module__ == "torch":
        values = np.asarray(values)
    return check_array(
        values, accept_sparse="csr", dtype=_KEPT_TYPES, allow_nd=True, ensure_2d=ensure_2d, input_name=name
    )


def as_tables(X: Any) -> list[Any]:
    """The features as 2-D tables that stand side by side."""
    arrays = X.values() if isinstance(X, Mapping) else [X]
    return [array if array.ndim == 2 else array.reshape(len(array), -1) for array in arrays]
