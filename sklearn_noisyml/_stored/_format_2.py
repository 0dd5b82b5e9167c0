"""Open what the second release stored, and keep the formulas by which its models and the first's predict."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._parts import part


def upgrade(cls: type, state: dict[str, Any]) -> None:
    """Rewrite `state` in place. `Consensus` fits its model of new votes again, when that is first needed."""
    model = state.get("_model")
    if isinstance(model, dict) and model["__part__"] in ("crowd model", "rating model"):
        del state["_model"]
    result = state.get("_result")
    if not isinstance(result, dict):
        return
    state["_result"] = {name: value for name, value in result.items() if name != "dependence"}
    has_matrices = hasattr(cls, "confusion_matrices_") and result["votes"].scale != "interval"
    if has_matrices and "confusion_matrices_" not in state:
        state["confusion_matrices_"] = _confusions(result, state["classes_"])


@part("transitions")
@dataclass(frozen=True)
class Transitions:
    """The map from scores of shape (n_sources, n_samples, n_classes) to the clean classes' logits."""

    matrix: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    support: float

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return np.tensordot(self.slopes, scores, 1) + self.offsets


@part("flips")
@dataclass(frozen=True)
class Flips:
    """Likewise for tags: a cubic of a tag's scores, its mean score and a soft maximum of the other tags'."""

    fp: np.ndarray
    fn: np.ndarray
    coef: np.ndarray
    center: np.ndarray
    scale: np.ndarray
    support: float
    tail: float = 0.01

    def logits(self, scores: np.ndarray) -> np.ndarray:
        own, n_labels = (scores - self.center[:, None]) / self.scale[:, None, None], scores.shape[2]
        features = [*own, np.ones(own.shape[1:])]
        if n_labels > 1:
            level = self.center[0] - self.center[0].mean()
            level /= max(self.scale[0], level.std())
            claim = np.exp(2 * np.clip(own.mean(axis=0) + level, -6, 6))
            rivals = np.log((claim.sum(axis=1, keepdims=True) - claim) / (n_labels - 1)) / 2
            features += [np.broadcast_to(level, rivals.shape), rivals]
        linear = np.einsum("fil,lf->il", np.array(features), self.coef)
        return linear * (1 + self.tail * linear**2)


def _confusions(result: dict[str, Any], classes: np.ndarray) -> np.ndarray:
    """The `confusion_matrices_` that format 2 did not store, but worked out when they were first read."""
    votes = result["votes"]
    item, annotator, answer = votes.codes
    proba = result["proba"]
    belief = result.get("independent")
    if belief is None:
        belief = np.stack([1 - proba, proba], axis=-1) if result["is_tags"] else proba[:, None]
    n_questions, n_answers = belief.shape[1:]
    if not result.get("is_posterior", True):
        is_best = belief >= belief.max(axis=-1, keepdims=True) - 1e-10
        belief = np.eye(n_answers)[is_best.argmax(axis=-1)]

    # A lone vote counted only where features or gold could check it.
    has_company = np.bincount(item, minlength=len(votes))[:, None] > 1
    is_checked = has_company | (result["gold"] >= 0) | result.get("has_features", False)
    weight = result["counted"] if result.get("weight") is None else result["weight"]
    belief = belief * (is_checked * weight[:, None])[..., None]
    counts = np.zeros((len(votes.annotators), n_questions, n_answers, n_answers))
    np.add.at(counts, (annotator[:, None], np.arange(n_questions), answer), belief[item])

    matrices = _shrunk_matrices(counts.swapaxes(2, 3), votes.scale == "ordinal")
    if result["is_tags"]:
        return matrices
    order = np.array([votes.classes.tolist().index(label) for label in classes.tolist()])
    return matrices[:, 0, order[:, None], order]


def _shrunk_matrices(counts: np.ndarray, is_ordinal: bool) -> np.ndarray:
    """The chances of the votes, from counts by annotator, question, truth and vote.

    Each matrix is shrunk toward its annotator's accuracy and favourite classes, and the crowd's errors.
    """
    n_questions, n_answers = counts.shape[1:3]
    if n_answers == 1:
        return np.ones_like(counts)
    totals, is_right = counts.sum(axis=3), np.eye(n_answers)
    right, voted = np.einsum("aqkk->ak", counts), totals.sum(axis=1)
    if n_questions == 1:
        sizes = voted.sum(axis=0) + 1
        weight = sizes.mean() / sizes if n_answers == 2 else np.ones(n_answers)
        right, voted = (right @ weight)[:, None], (voted @ weight)[:, None]
    accuracy = (
        (right + 5 * (right.sum(axis=0) + 8) / (voted.sum(axis=0) + 10)) / (voted + 5) * np.ones(n_answers)
    )
    spread = 1 - is_right
    if n_answers > 2:
        spread, odds = _pooled_errors(counts[:, 0], accuracy[:, 0], is_ordinal)
        accuracy = accuracy / (accuracy + odds * (1 - accuracy))
    expected = (accuracy[..., None] * is_right + (1 - accuracy[..., None]) * spread)[:, None]

    pearson = ((counts**2 / expected).sum(axis=3) / np.maximum(totals, 1) - totals) / (n_answers - 1)
    others = np.maximum(totals - 1, 0)
    precision = others / (totals + 5) ** 2
    excess = (np.vdot(precision, pearson - 1) + 1 / 6) / (np.vdot(precision, others) + 1)
    strength = max(1 / max(excess, 1 / 51) - 1, 1)
    if n_answers > 2:
        predicted = (totals[..., None] * expected).sum(axis=2, keepdims=True)
        expected = expected * (counts.sum(axis=2, keepdims=True) + 1) / (predicted + 1)
        expected /= expected.sum(axis=3, keepdims=True)
    return (counts + strength * expected) / (totals + strength)[..., None]


def _pooled_errors(
    counts: np.ndarray, accuracy: np.ndarray, is_ordinal: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Where the crowd's errors go, and by what factor each class changes the odds of an error."""
    n_answers = counts.shape[1]
    skill = np.sqrt(np.maximum(accuracy - 1 / n_answers, 0.01))
    errors = np.tensordot(skill / np.average(skill, weights=counts.sum(axis=(1, 2)) + 1e-12), counts, 1)
    right = errors.diagonal().copy()
    np.fill_diagonal(errors, 0)
    typical = (right.sum() + 1) / (right.sum() + errors.sum() + 2)
    odds = (errors.sum(axis=1) / (1 - typical) + 5) / (right / typical + 5)
    expected = np.ones_like(errors)
    if is_ordinal:
        distance = np.abs(np.subtract.outer(*[np.arange(n_answers)] * 2))
        expected = (np.bincount(distance.ravel(), errors.ravel() + 1) / np.bincount(distance.ravel()))[
            distance
        ]
    np.fill_diagonal(expected, 0)
    errors += (n_answers - 1) * expected / expected.sum(axis=1, keepdims=True)
    return errors / errors.sum(axis=1, keepdims=True), odds
