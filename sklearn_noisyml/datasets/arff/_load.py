"""Multi-label data sets in the ARFF files of Mulan and MEKA."""

import os
from collections.abc import Iterable
from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

from ..._sklearn import HasMethods, validate_params
from .. import _limits
from .._source import Source, decode, read_bytes, with_line_feeds
from ._labels import Labels, label_columns
from ._parse import Arff, Attribute, Matrix, parse_arff

_TRUTH = {"0": 0, "0.0": 0, "false": 0, "no": 0, "1": 1, "1.0": 1, "true": 1, "yes": 1}


@validate_params(
    {"path": [str, os.PathLike, HasMethods("read")], "labels": [Integral, str, os.PathLike, Iterable, None]},
    prefer_skip_nested_validation=True,
)
def load_arff(path: Source, *, labels: Labels = None) -> Bunch:
    """Load a multi-label data set from an ARFF file of Mulan or MEKA. Read more in :ref:`files`.

    Parameters
    ----------
    path : str, path-like or open file
        The ARFF file, with dense or sparse rows. It may be compressed.

    labels : int, list of str, str or path-like, default=None
        Which attributes are labels.

        - None: those that the files name. MEKA writes ``-C n`` in the ``@relation`` line. Mulan puts an XML
          file beside the data, such as ``scene.xml`` for ``scene-train.arff``.
        - int: the first n attributes, or the last n if it is negative.
        - list of str: the attributes with these names, in this order.
        - str or path-like: Mulan's XML file. The labels keep the order of the ARFF file.

    Returns
    -------
    data : :class:`~sklearn.utils.Bunch`
        With these fields.

        data : {ndarray, sparse array} of shape (n_samples, n_features)
            The features, with NaN where one is missing; in CSR format if the file has sparse rows. A nominal
            attribute becomes one 0/1 column for each value, unless its values are 0 and 1, false and true,
            or no and yes: then it is a single column.
        target : ndarray of shape (n_samples, n_labels)
            The 0/1 labels as integers, or as floats with NaN if some are unknown.
        feature_names : list of str
            The names of the columns of `data`, as ``"colour=red"`` for a value of a nominal attribute.
        target_names : list of str
            The names of the columns of `target`.

    Raises
    ------
    ValueError
        If the file is damaged, exceeds a limit, or does not say which attributes are labels.

    Examples
    --------
    >>> from io import StringIO
    >>> from sklearn_noisyml.datasets import load_arff
    >>> songs = load_arff(StringIO('''
    ... @relation 'songs: -C 2'
    ... @attribute calm {0,1}
    ... @attribute loud {0,1}
    ... @attribute tempo numeric
    ... @data
    ... 1,0,62
    ... 0,1,140
    ... '''))
    >>> songs.target_names
    ['calm', 'loud']
    >>> songs.target
    array([[1, 0],
           [0, 1]])
    >>> songs.data
    array([[ 62.],
           [140.]])
    """
    arff = parse_arff(with_line_feeds(decode(read_bytes(path))))
    targets = label_columns(arff, labels, path)
    features = sorted(set(range(len(arff.attributes))).difference(targets))
    target = _target(arff, targets)
    data, feature_names = _features(arff.matrix[:, features], [arff.attributes[j] for j in features])
    return Bunch(
        data=data,
        target=target,
        feature_names=feature_names,
        target_names=[arff.attributes[j].name for j in targets],
    )


def _truth_values(attribute: Attribute) -> list[int | None]:
    """What each declared value means, or None if it is neither yes nor no. A number stands for itself."""
    return [0, 1] if attribute.values is None else [_TRUTH.get(value.lower()) for value in attribute.values]


def _target(arff: Arff, columns: list[int]) -> np.ndarray:
    target = _dense(arff.matrix[:, columns], "labels")
    for values, column in zip(target.T, columns, strict=True):
        attribute = arff.attributes[column]
        truth = _truth_values(attribute)
        if truth not in ([0, 1], [1, 0], [0], [1]):
            raise ValueError(
                f"The label {attribute.name!r} has the values {list(attribute.values or ())[:10]}, but a "
                "label is 0 or 1, false or true, or no or yes. Name the label attributes with labels=."
            )
        wrong = (values != 0) & (values != 1) & ~np.isnan(values)
        if wrong.any():
            raise ValueError(
                f"The label {attribute.name!r} is {values[wrong][0]:g} on line {arff.lines[wrong][0]}, but "
                "a label is 0, 1, or ? for unknown. Name the label attributes with labels=."
            )
        if truth[0] == 1:
            values[:] = 1 - values
    return target if np.isnan(target).any() else target.astype(int)


def _features(matrix: Matrix, attributes: list[Attribute]) -> tuple[Matrix, list[str]]:
    nominal = [j for j, attribute in enumerate(attributes) if _truth_values(attribute) != [0, 1]]
    widths = np.array([len(attributes[j].values or ()) for j in nominal], dtype=int)
    # The 0/1 columns of the nominal attributes are put to the right of all others, and picked from there.
    starts = dict(zip(nominal, len(attributes) + np.cumsum(widths) - widths, strict=True))
    picked: list[tuple[int, str]] = []
    for j, attribute in enumerate(attributes):
        if _truth_values(attribute) in ([0, 1], [1, 0]):
            picked.append((starts.get(j, j), attribute.name))
        else:
            picked += enumerate((f"{attribute.name}={value}" for value in attribute.values or ()), starts[j])
    names = [name for _, name in picked]
    if nominal:
        blocks = [sparse.csr_array(matrix), _one_hot(_dense(matrix[:, nominal], "nominal features"), widths)]
        joined = sparse.hstack(blocks, format="csr")[:, [column for column, _ in picked]]
        matrix = joined if sparse.issparse(matrix) else _dense(joined, "features")
    if isinstance(matrix, np.ndarray):
        return np.ascontiguousarray(matrix), names
    matrix.eliminate_zeros()
    matrix.sort_indices()
    # Several of scikit-learn's solvers refuse 64-bit indices.
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix, names


def _one_hot(positions: np.ndarray, widths: np.ndarray) -> sparse.csr_array:
    """A column for each value of each attribute. A missing value is NaN in all its attribute's columns."""
    missing = np.isnan(positions)
    _check_cells(positions.size + int(missing.sum(axis=0) @ widths), "nominal features")
    counts = np.where(missing, widths, 1)
    first = np.cumsum(widths) - widths + np.where(missing, 0, positions).astype(int)
    ends = np.cumsum(counts)
    columns = np.repeat(first.ravel() - ends + counts.ravel(), counts.ravel()) + np.arange(counts.sum())
    values = np.repeat(np.where(missing, np.nan, 1.0).ravel(), counts.ravel())
    row_starts = np.r_[0, np.cumsum(counts.sum(axis=1))]
    return sparse.csr_array((values, columns, row_starts), shape=(len(positions), widths.sum()))


def _dense(matrix: Matrix, what: str) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return np.ascontiguousarray(matrix)
    _check_cells(matrix.shape[0] * matrix.shape[1], what)
    return matrix.toarray()


def _check_cells(n_cells: int, what: str) -> None:
    way_out = "Split the file, or remove attributes such as ids that have a value for each row."
    _limits.check(n_cells, _limits.DENSE_CELLS, f"cells of {what}", way_out)
