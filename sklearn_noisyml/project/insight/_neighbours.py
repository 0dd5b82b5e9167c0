"""Items by their distances: those far from all others, those near one item, and those amid a class."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

if TYPE_CHECKING:
    from .._run import Run
    from .._state import State

# Strays often come in groups, such as texts from another source. With a fixed handful of neighbours, they
# would vouch for each other.
_NEIGHBOUR_SHARE = 0.02
_LEAST_NEIGHBOURS = 10
_N_REFERENCES = 4000  # the items among which neighbours are sought, so that the time grows linearly
_N_BLOCK_ROWS = 2000
_N_CANDIDATES = 200  # the surest items of a class, among which the typical ones are sought


def outlier_scores(run: "Run") -> np.ndarray:
    """Each item's mean squared distance to its nearest neighbours, over that of the median item."""
    scores = np.full(len(run.given), np.nan)
    rows = np.flatnonzero(run.usable)
    if run.X is not None and len(rows) > 1:
        scores[rows] = neighbour_distances(_points(run)[rows])
    return scores


def outlier_scores_of_batch(run: "Run", X: np.ndarray) -> np.ndarray:
    """The same for new items with the features `X`. Only the run's own items serve as neighbours."""
    own = _points(run)[run.usable]
    return neighbour_distances(np.vstack([own, _points_of(run, X)]), n_own=len(own))[len(own) :]


def neighbour_distances(points: np.ndarray, n_own: int | None = None) -> np.ndarray:
    references = np.random.default_rng(0).permutation(n_own or len(points))[:_N_REFERENCES]
    n_neighbours = max(_LEAST_NEIGHBOURS, int(_NEIGHBOUR_SHARE * len(references)))
    n_neighbours = min(n_neighbours, len(references) - 1)
    means = []
    for start in range(0, len(points), _N_BLOCK_ROWS):
        rows = np.arange(start, min(start + _N_BLOCK_ROWS, len(points)))
        distances = _squared_distances(points[rows], points[references])
        distances[rows[:, None] == references] = np.inf  # an item is not its own neighbour
        distances.partition(n_neighbours - 1, axis=1)
        means.append(distances[:, :n_neighbours].mean(axis=1))
    mean_distance = np.concatenate(means).astype(float)
    # The median is zero where most rows have many copies.
    return mean_distance / (np.median(mean_distance[:n_own]) or mean_distance.mean() or 1)


def similar_rows(run: "Run", row: int, n: int) -> list[int]:
    """The items most like this one, the nearest first."""
    if run.X is None or not run.usable[row]:
        return []
    points = _points(run)
    nearest = np.argsort(_squared_distances(points[[row]], points)[0], kind="stable")
    return nearest[run.usable[nearest] & (nearest != row)][:n].tolist()


def typical_rows(state: "State", label: Any, n: int) -> list[int]:
    """Items that show what a class or a tag means: checked ones first, and those amid the class first."""
    run = state.run
    findings = state.findings
    column = pd.Index(findings.classes).get_indexer([label])[0]
    if column < 0:
        return []
    belief = np.where(run.usable, findings.proba[:, column], 0)
    belief[state.dropped] = 0
    is_checked = findings.is_answered & (belief > 0.5)
    surest = np.argsort(-belief, kind="stable")[: _N_CANDIDATES + is_checked.sum()]
    rows = np.array([row for row in surest if belief[row] > 0 and _holds(state, row, label)], dtype=int)
    if run.X is not None and len(rows):
        points = _points(run, rows)
        rows = rows[np.argsort(_squared_distances(points.mean(axis=0, keepdims=True), points)[0])]
    rows = rows[np.argsort(~is_checked[rows], kind="stable")]
    copies = run.duplicates.set_index("item")["group"].reindex(rows)
    return rows[~(copies.duplicated() & copies.notna()).to_numpy()][:n].tolist()


def _holds(state: "State", row: int, label: Any) -> bool:
    """Whether a reviewer gave the item this class or tag, or its given label and the model agree on it."""
    best = state.findings.label[row]
    labels = [best] if state.findings.is_answered[row] else [best, state.run.given[row]]
    return all(label in one if isinstance(one, frozenset) else label == one for one in labels)


def _points(run: "Run", rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    assert run.X is not None
    return _points_of(run, run.X[rows])


def _points_of(run: "Run", X: np.ndarray) -> np.ndarray:
    """The items where distances mean most: the encoders' vectors if there are any, and else all features."""
    blocks = [X[:, columns] for columns in run.blocks.values()]
    if blocks:
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)
    if any(decision.kind == "text" for decision in run.columns.decisions.values()):
        # A text of unknown words has short features, and would lie near all the others.
        return normalize(X)
    return X


def _squared_distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    # scikit-learn's function would convert float32 to float64, and take several times as long.
    distances = -2 * (some @ others.T)
    distances += np.einsum("ij,ij->i", some, some)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return distances.clip(0, out=distances)
