"""Items that are unlike the others, and so may fit no class."""

from typing import TYPE_CHECKING

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ._neighbours import points_of, squared_distances

if TYPE_CHECKING:
    from .._run import Run

_N_NEIGHBOURS = 10
_N_REFERENCES = 3000  # the items with which all are compared, so that the time grows linearly
_N_BLOCK_ROWS = 2000
_ORDINARY = 0.9  # the share of the items, nearest to their neighbours, that show in which ways items vary
_N_DIRECTIONS = 100  # The variance along any further one is far below the next constant's.
_SHRINKAGE = 3  # This many times the features' mean variance is added to that of every direction.


def outlier_scores(run: "Run") -> np.ndarray:
    """Higher for an item that is unlike the others, and 1 for the median item."""
    scores = np.full(len(run.given), np.nan)
    rows = np.flatnonzero(run.usable)
    if run.X is not None and len(rows) > 1:
        scores[rows] = _scores(points_of(run, run.X)[rows], n_own=len(rows))
    return scores


def outlier_scores_of_batch(run: "Run", X: np.ndarray) -> np.ndarray:
    """The same for new items with the features `X`."""
    assert run.X is not None
    own = points_of(run, run.X)[run.usable]
    return _scores(np.vstack([own, points_of(run, X)]), n_own=len(own))[len(own) :]


def _scores(points: np.ndarray, n_own: int) -> np.ndarray:
    """All points are compared with the first `n_own`, which are the project's own."""
    references = np.random.default_rng(0).permutation(n_own)[:_N_REFERENCES]
    isolation = neighbour_distances(points, references)
    # Strays often come in groups, such as texts from another source, and are then near each other. But they
    # still lie in a direction in which the ordinary items hardly vary.
    is_ordinary = isolation[references] <= np.quantile(isolation[references], _ORDINARY)
    found = isolation * mahalanobis_distances(points, points[references[is_ordinary]])
    # The median is zero where most rows have many copies.
    return found / (np.median(found[:n_own]) or found.mean() or 1)


def neighbour_distances(points: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Each point's mean squared distance to the nearest of the points at the positions `references`."""
    n_neighbours = min(_N_NEIGHBOURS, len(references) - 1)
    others = points[references]
    means = []
    for start in range(0, len(points), _N_BLOCK_ROWS):
        rows = np.arange(start, min(start + _N_BLOCK_ROWS, len(points)))
        distances = squared_distances(points[rows], others)
        distances[rows[:, None] == references] = np.inf  # an item is not its own neighbour
        distances.partition(n_neighbours - 1, axis=1)
        means.append(distances[:, :n_neighbours].mean(axis=1))
    return np.concatenate(means).astype(float)


def mahalanobis_distances(points: np.ndarray, ordinary: np.ndarray) -> np.ndarray:
    """From the centre of the `ordinary` points, by their shrunk covariance, and up to a common factor."""
    centre = ordinary.mean(axis=0, keepdims=True)
    centred = ordinary - centre
    _, singular_values, directions = randomized_svd(
        centred, min(_N_DIRECTIONS, *centred.shape), n_iter=2, random_state=0
    )
    variances = singular_values**2 / len(ordinary)
    # The part of a distance along each direction is discounted as far as ordinary items vary in it.
    discounts = variances / (variances + _SHRINKAGE * centred.var(axis=0).mean() + 1e-12)
    along = points @ directions.T - centre @ directions.T
    return np.sqrt((squared_distances(points, centre)[:, 0] - along**2 @ discounts).clip(0))
