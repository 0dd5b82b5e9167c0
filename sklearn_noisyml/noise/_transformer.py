"""Corrupt labels on purpose."""

import warnings
from collections.abc import Iterator
from itertools import pairwise
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, indexable
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._fit import fit_context
from .._random import RandomState, make_rng
from .._target import is_filled, named_classes, tidy_csr
from .._tensors import from_tensor
from ..votes import Votes
from ._rates import binary_transitions, check_transitions, even_transitions, flip_rates, refuse_one_sided

_DEFAULT_RATE = 0.1
_WAY_OUT = (
    "scikit-learn's own Pipeline hands a transformer X and can never change y: use sklearn_noisyml.Pipeline, "
    "or wrap the last step in NoisyLabelClassifier."
)


class NoisyLabelTransformer(
    OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None
):  # type: ignore[call-arg]
    """Corrupt labels at a known rate.

    Like :class:`~sklearn.preprocessing.LabelBinarizer` it transforms labels, not features. To corrupt
    only the training folds of a search, make it a step of :class:`~sklearn_noisyml.Pipeline`.

    Each entry of a 0/1 matrix is flipped independently. In a vector of classes, or a table with several such
    columns, a wrong label is drawn uniformly from the *other* classes, so `noise_rate` is the expected share
    of labels that really change. The result has the same type, dtype, index and column names as the input,
    and missing labels stay missing. A sparse matrix is never made dense.

    Parameters
    ----------
    noise_rate : float or array-like of shape (n_labels,), default=None
        The chance that a label is changed, in [0, 1]. If you give no rate at all, it is 0.1. If you give
        only one of the next two rates, the other kind of error is not added. Rates in a Series are matched to
        the columns of a frame by name.
    false_positive_rate : float or array-like of shape (n_labels,), default=None
        The chance that 0 becomes 1; overrides `noise_rate`. With two other classes, the one that sorts last
        plays the part of 1.
    false_negative_rate : float or array-like of shape (n_labels,), default=None
        The chance that 1 becomes 0; overrides `noise_rate`.
    transition_matrix : array-like of shape (n_classes, n_classes), default=None
        The chance that each true class (row) becomes each class (column), with the classes in sorted order;
        overrides `noise_rate`. A frame is read by the names of its rows and columns, and may name classes
        that the labels lack.
    random_state : int, RandomState instance or None, default=None
        With an integer, every call makes the same changes.

    Attributes
    ----------
    classes_ : list of ndarray
        The classes of each column.
    transition_matrices_ : list of ndarray
        The transition matrix of each column.
    n_features_in_ : int
        The number of columns.

    See Also
    --------
    Pipeline : Applies this transformer to the training labels only.
    NoisyLabelClassifier : Corrupts the training labels inside scikit-learn's own pipeline.
    sklearn_noisyml.datasets.make_votes : Simulates many annotators.

    References
    ----------
    B. Frénay and M. Verleysen (2014). Classification in the presence of label noise: a survey. IEEE
    Transactions on Neural Networks and Learning Systems 25(5).

    Examples
    --------
    >>> from sklearn_noisyml import NoisyLabelTransformer
    >>> NoisyLabelTransformer(false_negative_rate=[1, 0]).fit_transform([[1, 1], [0, 1]])
    [[0, 1], [0, 1]]
    """

    _parameter_constraints: dict = {
        "noise_rate": [Real, "array-like", None],
        "false_positive_rate": [Real, "array-like", None],
        "false_negative_rate": [Real, "array-like", None],
        "transition_matrix": ["array-like", None],
        "random_state": ["random_state"],
    }

    _got_features = False  # whether fit was called with features and labels, as by scikit-learn's pipeline

    def __init__(
        self,
        noise_rate: Any = None,
        *,
        false_positive_rate: Any = None,
        false_negative_rate: Any = None,
        transition_matrix: Any = None,
        random_state: RandomState = None,
    ) -> None:
        self.noise_rate = noise_rate
        self.false_positive_rate = false_positive_rate
        self.false_negative_rate = false_negative_rate
        self.transition_matrix = transition_matrix
        self.random_state = random_state

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the classes.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples,) or (n_samples, n_labels)
            The labels.
        y : None
            scikit-learn's own pipeline passes it, and then `X` holds features. They are not corrupted:
            `transform` returns them as they are, and you get a warning.

        Returns
        -------
        self : object
        """
        self._got_features = y is not None
        if self._got_features:
            self._check_features(X, reset=True)
            warnings.warn(
                f"NoisyLabelTransformer adds no noise here, and passes X on. {_WAY_OUT}", stacklevel=3
            )
            self.classes_: list[np.ndarray] = []
            self.transition_matrices_: list[np.ndarray] = []
            return self
        columns = self._columns(X, reset=True, allow_vector=True)
        self.classes_ = [self._with_named_classes(_classes(column)) for column in columns]
        fp, fn = self._rates(X)
        self.transition_matrices_ = [
            self._transitions(*args) for args in zip(self.classes_, fp, fn, strict=True)
        ]
        return self

    def transform(self, X: Any) -> Any:
        """Return a corrupted copy of the labels.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples,) or (n_samples, n_labels)
            The labels.

        Returns
        -------
        noisy : of the type and shape of `X`
        """
        if self._got_features:
            self._check_features(X, reset=False)
            return indexable(X)[0]
        X = from_tensor(X)
        changed, drawn = self._draw(X)
        if _is_sparse_table(X):
            return _replace_in_sparse(X, changed, drawn)
        if isinstance(X, pd.Series):
            return _replace(X, changed[0], drawn[0])
        if isinstance(X, pd.DataFrame):
            noisy = X.copy()
            for j in range(X.shape[1]):
                noisy.isetitem(j, _replace(X.iloc[:, j], changed[j], drawn[j]))
            return noisy
        if isinstance(X, pd.api.extensions.ExtensionArray):
            return _replace(pd.Series(X), changed[0], drawn[0]).array
        noisy = X.toarray() if sparse.issparse(X) else (X if np.ma.isMaskedArray(X) else _as_array(X)).copy()
        if noisy.dtype.kind in "US":  # a class seen in fit may be longer than any in X
            noisy = noisy.astype(np.result_type(noisy, *(np.array(list(c)) for c in self.classes_)))
        for j, column in enumerate(noisy.reshape(len(noisy), -1).T):
            column[changed[j]] = drawn[j]
        if sparse.issparse(X):
            return type(X)(noisy)
        return type(X)(noisy.tolist()) if type(X) in (list, tuple) else noisy

    def flip_mask(self, X: Any) -> np.ndarray:
        """Mark the entries that :meth:`transform` changes. Needs an integer `random_state`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples,) or (n_samples, n_labels)
            The labels before the change.

        Returns
        -------
        mask : ndarray of bool, of the shape of `X`
        """
        if not isinstance(self.random_state, int | np.integer):
            raise ValueError(
                "flip_mask needs an integer random_state: without one, each call changes different entries."
            )
        X = from_tensor(X)
        changed = self._draw(X)[0]
        mask = np.zeros(np.shape(X), dtype=bool)
        for column, rows in zip(mask.reshape(len(mask), -1).T, changed, strict=True):
            column[rows] = True
        return mask

    def _check_features(self, X: Any, *, reset: bool) -> None:
        """Check a table of features as any step of a pipeline does. Texts and the like are no table."""
        is_table = hasattr(X, "shape") and (len(X.shape) > 1 or np.asarray(X).dtype.kind in "biuf")
        if is_table:
            validate_data(
                self, X, reset=reset, accept_sparse=True, dtype=None, allow_nd=True, ensure_all_finite=False
            )

    def _rates(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each column's false positive and false negative rate."""
        rates = (self.noise_rate, self.false_positive_rate, self.false_negative_rate)
        if all(rate is None for rate in rates):
            rates = (_DEFAULT_RATE, None, None)
        return flip_rates(*rates, len(self.classes_), getattr(X, "columns", None))

    def _with_named_classes(self, classes: np.ndarray) -> np.ndarray:
        """`classes`, and those that only the transition matrix names, as when a fold lacks a rare one."""
        unseen = named_classes(getattr(self.transition_matrix, "columns", ()), classes)
        return np.union1d(classes, unseen) if len(unseen) else classes

    def _columns(self, X: Any, *, reset: bool, allow_vector: bool) -> Iterator[np.ndarray]:
        if isinstance(X, Votes):
            raise ValueError(
                "NoisyLabelTransformer would reduce Votes to their majority. Pass numpy.asarray(votes) if "
                "you mean that, or simulate noisy annotators with sklearn_noisyml.datasets.make_votes."
            )
        if _is_sparse_table(X):
            return _dense_columns(
                validate_data(
                    self, X, reset=reset, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False
                )
            )
        if isinstance(X, pd.DataFrame):
            table = X
        else:
            table = X.toarray() if sparse.issparse(X) else _as_array(X)
            if table.ndim == 1 and allow_vector:
                table = table[:, None]
        if not isinstance(X, pd.DataFrame) or X.empty:
            check_array(table, dtype=None, ensure_all_finite=False)
        validate_data(self, table, reset=reset, skip_check_array=True)
        return (column.to_numpy() for _, column in pd.DataFrame(table).items())

    def _transitions(self, classes: np.ndarray, fp: float, fn: float) -> np.ndarray:
        if self.transition_matrix is not None:
            if self.false_positive_rate is not None or self.false_negative_rate is not None:
                raise ValueError(
                    "Pass transition_matrix, or false_positive_rate and false_negative_rate, but not both."
                )
            return check_transitions(self.transition_matrix, classes)
        if len(classes) == 2:
            return binary_transitions(fp, fn)
        refuse_one_sided(self.false_positive_rate, self.false_negative_rate)
        if len(classes) > 2:
            return even_transitions(fn, len(classes))
        if fn > 0:
            raise ValueError(
                f"A column holds only one class, {classes[0]!r}, so there is no wrong label to draw. "
                "Fit on labels that hold every class."
            )
        return np.ones((1, 1))

    def _draw(self, X: Any) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each column, the rows that change and their new labels."""
        check_is_fitted(self)
        if self._got_features:
            raise ValueError(f"This NoisyLabelTransformer was fitted on features, not labels. {_WAY_OUT}")
        columns = self._columns(X, reset=False, allow_vector=self.n_features_in_ == 1)
        rng = make_rng(self.random_state)
        changed, drawn = [], []
        for column, classes, matrix in zip(columns, self.classes_, self.transition_matrices_, strict=True):
            # Whether a label changes is drawn apart from what it becomes, so that with one seed the errors at
            # a lower rate are among those at a higher one, and a curve over rates is smooth.
            whether, which = rng.random((2, len(column)))
            rows = np.arange(len(column))
            if sparse.issparse(X) and classes[0] == 0:  # skip the many zeros that stay
                rows = np.flatnonzero((column != 0) | (whether < matrix[0, 1:].sum()))
            old = _codes(column[rows], classes)
            new = _draw_codes(old, matrix, whether[rows], which[rows])
            changed.append(rows[new != old])
            drawn.append(classes[new[new != old]])
        return changed, drawn

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.input_tags.string = True
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        # A seed repeats the result, but a row's noise depends on its position, so a subset or a shuffle
        # of the rows gets other noise. This tag is scikit-learn's only way to say that.
        tags.non_deterministic = True
        return tags


def _is_sparse_table(labels: Any) -> bool:
    return sparse.issparse(labels) and labels.ndim == 2


def _dense_columns(table: Any) -> Iterator[np.ndarray]:
    """The columns of a sparse matrix, one at a time."""
    by_column = tidy_csr(table.T)
    for start, stop in pairwise(by_column.indptr):
        column = np.zeros(table.shape[0], dtype=table.dtype)
        column[by_column.indices[start:stop]] = by_column.data[start:stop]
        yield column


def _as_array(labels: Any) -> np.ndarray:
    if np.ma.isMaskedArray(labels):
        return np.where(np.ma.getmaskarray(labels), np.array(None), labels.data)
    array = np.asarray(labels)
    # NumPy turns a NaN in a list of strings into the class "nan".
    return (
        np.array(labels, dtype=object)
        if isinstance(labels, list | tuple) and array.dtype.kind == "U"
        else array
    )


def _classes(column: np.ndarray) -> np.ndarray:
    known = column[is_filled(column)]
    try:
        classes = np.unique(known)
    except TypeError as error:
        kinds = sorted({type(value).__name__ for value in known})
        raise TypeError(
            f"The argument must be all strings or all numbers; a column mixes {kinds}."
        ) from error
    if pd.api.types.infer_dtype(classes) == "complex":
        raise ValueError("Complex data not supported: labels are whole numbers or strings.")
    fractions = [value for value in classes.tolist() if isinstance(value, float) and not value.is_integer()]
    # A few fractions that recur, such as ratings in half stars, are classes.
    if fractions and (len(classes) > min(20, len(known) / 10) or np.isinf(fractions).any()):
        raise ValueError(
            f"NoisyLabelTransformer takes labels, but got the continuous value {fractions[0]}. {_WAY_OUT}"
        )
    if set(classes.tolist()) <= {0, 1}:  # a tag that is never set, or always, can still flip
        return np.array([0, 1], dtype=bool if pd.api.types.infer_dtype(classes) == "boolean" else int)
    return classes


def _codes(column: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's position in `classes`, or -1 where it is missing."""
    codes, values = pd.factorize(column)
    position = {value: code for code, value in enumerate(classes.tolist())}
    position |= dict.fromkeys(values[~is_filled(values)].tolist(), -1)
    unseen = [value for value in values.tolist() if value not in position]
    if unseen:
        raise ValueError(
            f"The labels hold {unseen[:5]}, which fit did not see. Fit on labels that hold every class."
        )
    return np.array([position[value] for value in values.tolist()] + [-1])[codes]


def _draw_codes(old: np.ndarray, matrix: np.ndarray, whether: np.ndarray, which: np.ndarray) -> np.ndarray:
    new = old.copy()
    for code, row in enumerate(matrix):
        wrong = np.cumsum(np.where(np.arange(len(row)) == code, 0, row))
        rows = (old == code) & (whether < wrong[-1])
        new[rows] = np.searchsorted(wrong, which[rows] * wrong[-1], side="right")
    return new


def _replace(column: pd.Series, changed: np.ndarray, drawn: np.ndarray) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        return _replace(column.sparse.to_dense(), changed, drawn).astype(column.dtype)
    values = column.array.copy()
    if isinstance(values, pd.Categorical):
        values = values.add_categories(
            [value for value in pd.unique(drawn) if value not in values.categories]
        )
    values[changed] = pd.array(drawn).astype(values.dtype)
    return pd.Series(values, index=column.index, name=column.name, dtype=values.dtype)


def _replace_in_sparse(table: Any, changed: list[np.ndarray], drawn: list[np.ndarray]) -> Any:
    indices, values = [], []
    for column, rows, labels in zip(_dense_columns(table), changed, drawn, strict=True):
        column[rows] = labels
        indices.append(np.flatnonzero(column != 0))
        values.append(column[indices[-1]])
    starts = np.cumsum([0, *map(len, indices)])
    # Unlike csc_array, csc_matrix narrows the indices to the 32 bits that scikit-learn's estimators want.
    return type(table)(
        sparse.csc_matrix((np.concatenate(values), np.concatenate(indices), starts), table.shape)
    )
