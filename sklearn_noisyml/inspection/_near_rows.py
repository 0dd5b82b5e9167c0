"""Group rows that are nearly equal, without a matrix of all their distances."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import euclidean_distances

from .._rows import row_hashes
from .._sklearn import row_norms

THRESHOLD = 0.5
_BY_CHANCE = 0.01  # the neighbours that a row is expected to have within the spacing
_RANKS = np.array([2, 4, 8, 16])  # of the neighbours from which the spacing is extrapolated
_N_PROBES = 1000  # rows whose neighbours are looked up for the spacing
# Wider rows are first compared by random projections. These stretch a distance by more than the slack with a
# chance of about one in a million.
_N_PROJECTIONS, _SLACK = 128, 1.3
_ROUNDING = 1e-5  # of a product in single precision, relative to the rows' squared lengths
_BLOCK = 1 << 24  # entries of a temporary array


def near_rows(X: Any, threshold: float = THRESHOLD) -> tuple[np.ndarray, np.ndarray]:
    """For each row of an array or CSR matrix, the first row of its group, and the similarity."""
    if sparse.issparse(X):
        X = sparse.csr_matrix(X, copy=True)
        X.sum_duplicates()
    first, similarity = np.arange(X.shape[0]), np.zeros(X.shape[0])
    known = _known_rows(X)
    _, earliest, kind = np.unique(row_hashes(X)[known], return_index=True, return_inverse=True)
    first[known], similarity[known] = known[earliest][kind], 1.0
    distinct = known[np.sort(earliest)]
    if threshold < 1 and len(distinct) > 2:
        points = _scaled(X, distinct)
        spacing = _spacing(points)
        leader, distance = _follow_leaders(points, (1 - threshold) * spacing)
        has_copy = np.bincount(first, minlength=len(first))[distinct] > 1
        nearest = np.where(has_copy, 0, np.inf)
        is_follower = leader != np.arange(len(leader))
        np.minimum.at(nearest, leader[is_follower], distance[is_follower])
        point = np.searchsorted(distinct, first[known])
        similarity[known] = 1 - np.where(is_follower, distance, nearest)[point] / spacing
        first[known] = distinct[leader[point]]
    return first, similarity


def _known_rows(X: Any) -> np.ndarray:
    n_missing = np.asarray((X != X).sum(axis=1)).ravel()
    if len(partly := np.flatnonzero((n_missing > 0) & (n_missing < X.shape[1]))):
        raise ValueError(
            f"Row {partly[0]} of X has missing values, so its distance to other rows is unknown. Fill them "
            "in first, as SimpleImputer(add_indicator=True) does."
        )
    return np.flatnonzero(n_missing == 0)


def _scaled(X: Any, rows: np.ndarray) -> Any:
    """The rows, with each column that varies divided by its scale."""
    if sparse.issparse(X):
        X = X[rows].astype(float)
        used, columns = np.unique(X.indices, return_inverse=True)  # few, of the millions in hashed features
        X = sparse.csr_matrix((X.data, columns, X.indptr), shape=(len(rows), len(used)))
        span = (X.max(axis=0) - X.min(axis=0)).toarray().ravel()
        return (X[:, span > 0] @ sparse.diags(1 / _scales(span[span > 0]))).tocsr()
    low, high = np.nanmin(X, axis=0).astype(float), np.nanmax(X, axis=0).astype(float)
    varies = high > low
    centre, span = np.median(X[rows[:_N_PROBES]].astype(float), axis=0)[varies], _scales((high - low)[varies])
    points = np.empty((len(rows), len(span)), dtype=np.float32)
    for block in _blocks(len(rows), 4 * X.shape[1]):
        points[block] = (X[rows[block]][:, varies] - centre) / span
    return points


def _scales(ranges: np.ndarray) -> np.ndarray:
    """No column outweighs the median one, and none that hardly varies has its noise enlarged."""
    return ranges.clip(np.quantile(ranges, 0.5, method="lower"))


def _blocks(n_rows: int, width: int) -> list[slice]:
    step = max(1, _BLOCK // width)
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def _spacing(points: Any) -> float:
    """The distance within which a point has `_BY_CHANCE` neighbours, were there no near-duplicates.

    In d dimensions the distance to the k-th neighbour grows as k ** (1 / d). Each two ranks give d, and so an
    estimate. Copies can only shorten distances, so the largest estimate is the one that they touched least.
    """
    n_points, n_features = points.shape
    ranks = np.minimum(_RANKS, n_points - 1)
    probes = points[np.random.default_rng(0).permutation(n_points)[:_N_PROBES]].astype(float)
    nearest = np.empty((probes.shape[0], 0))
    for block in _blocks(n_points, 4 * max(probes.shape[0], 0 if sparse.issparse(points) else n_features)):
        found = np.hstack([nearest, euclidean_distances(probes, points[block].astype(float))])
        nearest = np.partition(found, min(ranks[-1], found.shape[1] - 1), axis=1)[:, : ranks[-1] + 1]
    distance = np.median(np.sort(nearest, axis=1)[:, ranks], axis=0).clip(np.finfo(np.float32).tiny)
    growth = np.diff(np.log(distance)) / np.diff(np.log(ranks)).clip(np.finfo(float).eps)
    return float(np.max(distance[:-1] * (_BY_CHANCE / ranks[:-1]) ** growth.clip(1 / n_features, 1)))


def _follow_leaders(points: Any, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """In order, each point that has no leader yet leads all the free points within `radius` of it."""
    n_points = points.shape[0]
    sketch = _sketch(points)
    reach = radius * (_SLACK if points.shape[1] > _N_PROJECTIONS else 1)
    # Two rows are within reach if a.b - |b|²/2 >= (|a|² - reach²)/2. One product gives the left side.
    half = row_norms(sketch, squared=True) * np.float32((1 - _ROUNDING) / 2)
    sketch = np.column_stack([sketch, -half])
    leader, distance = np.arange(n_points), np.zeros(n_points)
    is_free = np.ones(n_points, dtype=bool)
    for block in _blocks(n_points, n_points):
        rows = block.start + np.flatnonzero(is_free[block])
        left = sketch[rows]
        left[:, -1] = 1
        closeness = left @ sketch[block.start :].T
        closeness[np.arange(len(rows)), rows - block.start] = -np.inf
        least = half[rows] - np.float32(reach**2 / 2)
        for i in np.flatnonzero(closeness.max(axis=1) >= least):
            if is_free[row := rows[i]]:
                is_near = (closeness[i] >= least[i]) & is_free[block.start :]
                near = row + 1 + np.flatnonzero(is_near[row + 1 - block.start :])
                exact = _distances(points, row, near)
                near, exact = near[exact <= radius], exact[exact <= radius]
                leader[near], distance[near], is_free[near] = row, exact, False
    return leader, distance


def _distances(points: Any, row: int, others: np.ndarray) -> np.ndarray:
    if sparse.issparse(points):
        return row_norms(points[others] - points[np.full(len(others), row)])
    return np.linalg.norm(points[others] - points[row], axis=1)


def _sketch(points: Any) -> np.ndarray:
    """Narrow dense rows, centred, whose distances are about those of the points."""
    if points.shape[1] <= _N_PROJECTIONS:
        sketch = points.toarray() if sparse.issparse(points) else points
    else:
        rng, sketch = np.random.default_rng(0), np.zeros((points.shape[0], _N_PROJECTIONS), np.float32)
        for block in _blocks(points.shape[1], _N_PROJECTIONS):
            directions = rng.standard_normal((block.stop - block.start, _N_PROJECTIONS), dtype=np.float32)
            sketch += points[:, block] @ (directions / np.float32(np.sqrt(_N_PROJECTIONS)))
    return (sketch - sketch.mean(axis=0)).astype(np.float32, copy=False)
