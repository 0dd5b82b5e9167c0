"""Items by their distances: those near one item, and those amid a class."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

if TYPE_CHECKING:
    from .._run import Run
    from .._state import State

_N_CANDIDATES = 200  # the surest items of a class, among which the typical ones are sought


def similar_rows(run: "Run", row: int, n: int) -> list[int]:
    """The items most like this one, the nearest first."""
    if run.X is None or not run.usable[row]:
        return []
    points = points_of(run, run.X)
    nearest = np.argsort(squared_distances(points[[row]], points)[0], kind="stable")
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
        points = points_of(run, run.X[rows])
        rows = rows[np.argsort(squared_distances(points.mean(axis=0, keepdims=True), points)[0])]
    rows = rows[np.argsort(~is_checked[rows], kind="stable")]
    copies = run.duplicates.set_index("item")["group"].reindex(rows)
    return rows[~(copies.duplicated() & copies.notna()).to_numpy()][:n].tolist()


def _holds(state: "State", row: int, label: Any) -> bool:
    """Whether a reviewer gave the item this class or tag, or its given label and the model agree on it."""
    best = state.findings.label[row]
    labels = [best] if state.findings.is_answered[row] else [best, state.run.given[row]]
    return all(label in one if isinstance(one, frozenset) else label == one for one in labels)


def points_of(run: "Run", X: np.ndarray) -> np.ndarray:
    """The items where distances mean most: the encoders' vectors if there are any, and else all features."""
    blocks = [X[:, columns] for columns in run.blocks.values()]
    if blocks:
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)
    if any(decision.kind == "text" for decision in run.columns.decisions.values()):
        # A text of unknown words has short features, and would lie near all the others.
        return normalize(X)
    return X


def squared_distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    # scikit-learn's function would convert float32 to float64, and take several times as long.
    distances = -2 * (some @ others.T)
    distances += np.einsum("ij,ij->i", some, some)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return distances.clip(0, out=distances)
