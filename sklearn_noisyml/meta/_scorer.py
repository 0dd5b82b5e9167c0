"""Fit any classifier on one fold, and get from it a score for each column of the target."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from .._random import draw_seed, make_rng
from .._sklearn import _num_samples, _safe_indexing
from .._targets import Kind, Target
from ..neural_network import RobustMultiLabelNet

_SURE = 1e-4  # forests and neighbours give probabilities of exactly 0 and 1


@dataclass(frozen=True)
class Scorer:
    """The models of one fold, each with the columns that it scores."""

    models: list[Any]
    columns: list[np.ndarray]
    constant: np.ndarray  # -inf or inf: the score of a column that never varied in this fold
    kind: Kind
    kernel_rows: np.ndarray | None  # the fold's training rows, if X is a precomputed kernel

    def scores(self, X: Any) -> np.ndarray:
        if self.kernel_rows is not None:
            X = _safe_indexing(X, self.kernel_rows, axis=1)
        scores = np.tile(self.constant, (_num_samples(X), 1))
        for model, columns in zip(self.models, self.columns, strict=True):
            scores[:, columns] = _model_scores(model, X, len(columns), self.kind == "multiclass")
        return scores


def fit_scorer(
    estimator: Any, X: Any, target: Target, weight: np.ndarray | None, rows: np.ndarray, seed: int
) -> Scorer:
    """Fit copies of `estimator` on `rows`: one for all columns if it can take them, else one a column."""
    tags, rng = get_tags(estimator), make_rng(seed)
    Y = target.matrix[rows]
    has_positive, has_negative = (Y == 1).any(axis=0), (Y == 0).any(axis=0)
    varied = np.flatnonzero(has_positive & has_negative)
    is_net = isinstance(last_step(estimator)[1], RobustMultiLabelNet)
    abilities = tags.classifier_tags
    takes_matrix = tags.target_tags.multi_output or (abilities is not None and abilities.multi_label)

    jobs: list[tuple[np.ndarray, np.ndarray, np.ndarray]]  # columns, rows, y
    if target.kind == "binary" or (
        target.kind == "multiclass" and (abilities is None or abilities.multi_class)
    ):
        jobs = [(varied, rows, target.classes[target.codes[rows]])] if len(varied) else []
    elif is_net and (Y.shape[1] > 1 or np.isnan(Y).any()):
        jobs = [(np.arange(Y.shape[1]), rows, Y)]
    elif takes_matrix and len(varied) > 1 and not np.isnan(Y).any():
        jobs = [(varied, rows, Y[:, varied].astype(int))]
    else:
        known = ~np.isnan(Y)
        shape = -1 if tags.target_tags.single_output else (-1, 1)
        jobs = [
            (np.array([j]), rows[known[:, j]], Y[known[:, j], j].astype(int).reshape(shape)) for j in varied
        ]

    if tags.input_tags.pairwise:
        if np.isnan(Y).any():
            raise ValueError(
                "Unknown (NaN) labels do not work with a precomputed kernel. Pass the features instead."
            )
        X = _safe_indexing(X, rows, axis=1)
    models = []
    for _, used, y in jobs:
        models.append(
            fit_weighted(
                seeded(estimator, rng), _safe_indexing(X, used), y, None if weight is None else weight[used]
            )
        )
    constant = np.where(has_positive, np.inf, -np.inf)
    return Scorer(
        models, [job[0] for job in jobs], constant, target.kind, rows if tags.input_tags.pairwise else None
    )


def fit_weighted(estimator: Any, X: Any, y: np.ndarray, weight: np.ndarray | None) -> Any:
    """Fit `estimator`, and hand the weights to it or to the last step of its pipeline."""
    if weight is None:
        return estimator.fit(X, y)
    prefix, last = last_step(estimator)
    if not (has_fit_parameter(last, "sample_weight") or hasattr(last, "estimator")):
        raise ValueError(
            f"{type(last).__name__} takes no sample_weight. Leave it out, or use another estimator."
        )
    # We pass the weights on unasked. A wrapper such as OneVsRestClassifier takes them only by routing.
    routed = get_config()["enable_metadata_routing"] and not has_fit_parameter(last, "sample_weight")
    with config_context(enable_metadata_routing=routed):
        return estimator.fit(X, y, **{"sample_weight" if routed else f"{prefix}sample_weight": weight})


def last_step(estimator: Any) -> tuple[str, Any]:
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def seeded(estimator: Any, rng: np.random.Generator) -> Any:
    """A copy that neither draws from NumPy's global generator nor differs from run to run."""
    unset = [name for name, value in estimator.get_params().items() if value is None]
    seeds = {name: draw_seed(rng) for name in unset if name.rpartition("__")[2] == "random_state"}
    return clone(estimator).set_params(**seeds)


def _model_scores(model: Any, X: Any, n_columns: int, exclusive: bool) -> np.ndarray:
    # Probabilities saturate and tie where decision values still rank.
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(X))
        scores = scores.reshape(len(scores), -1)
        if n_columns == 2 and scores.shape[1] == 1:
            scores = np.hstack([-scores, scores])
    else:
        proba = model.predict_proba(X)
        proba = (
            np.column_stack([part[:, 1] for part in proba]) if isinstance(proba, list) else np.asarray(proba)
        )
        proba = np.clip(proba[:, -1:] if n_columns == 1 else proba, _SURE, 1 - _SURE)
        scores = np.log(proba) if exclusive and n_columns > 1 else logit(proba)
    if scores.shape[1] != n_columns or not np.isfinite(scores).all():
        raise ValueError(
            f"{type(model).__name__} must give {n_columns} finite score(s) a row, but gave an array of shape "
            f"{scores.shape} with {np.sum(~np.isfinite(scores))} that are not. Check its settings."
        )
    return scores
