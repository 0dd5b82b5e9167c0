"""The three layouts of scores, which fitted models store by name, and the formulas that differ by layout.

There is one column for each tag ("multilabel"), one for each class ("multiclass"), or a single one for two
classes ("binary").
"""

from typing import Literal

import numpy as np
from scipy.special import expit, softmax

Kind = Literal["multilabel", "multiclass", "binary"]


def probabilities(logits: np.ndarray, kind: Kind) -> np.ndarray:
    """Turn the output of `decision_function` into that of `predict_proba`."""
    if kind == "multiclass":
        return softmax(logits, axis=1)
    logits = np.clip(logits, -36, 36)  # beyond this, float64 rounds to exactly 1
    return expit(np.column_stack([-logits, logits]) if kind == "binary" else logits)


def decisions(scores: np.ndarray, kind: Kind, classes: np.ndarray) -> np.ndarray:
    """Turn the output of `decision_function` into that of `predict`."""
    if kind == "multiclass":
        return classes[scores.argmax(axis=1)]
    positive = (scores > 0).astype(int)
    return classes[positive] if kind == "binary" else positive


def by_answer(logits: np.ndarray, kind: Kind) -> np.ndarray:
    """Split the last axis, the columns of a target's matrix, into questions and their answers."""
    if kind == "multiclass":
        return logits[..., None, :]
    return np.stack([np.zeros_like(logits), logits], axis=-1)


def by_column(belief: np.ndarray, kind: Kind) -> np.ndarray:
    """From probabilities by question and answer to the columns of a target's matrix."""
    return belief[:, 0] if kind == "multiclass" else np.ascontiguousarray(belief[..., 1])
