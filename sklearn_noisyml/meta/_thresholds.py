"""Thresholds on the probability that maximise the expected clean F1."""

import numpy as np


def best_f1_threshold(logits: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> float:
    """One threshold for all columns, for the micro-F1.

    For calibrated probabilities that is half of the best F1 itself (Lipton, Elkan and Narayanaswamy, 2014),
    which is far steadier than the place of the maximum on a flat, noisy curve.
    """
    order = np.argsort(-logits, axis=None)
    hits = np.cumsum((positive * weight[:, None]).ravel()[order])
    predicted = np.cumsum(np.repeat(weight, logits.shape[1])[order])
    return max(float(np.max(hits / (hits[-1] + predicted + 1e-12))), 1e-3)


def best_f1_thresholds(logits: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """One threshold per column, for the macro-F1. A tag of which no example is expected keeps one half."""
    best = [best_f1_threshold(logits[:, [j]], positive[:, [j]], weight) for j in range(logits.shape[1])]
    return np.where(weight @ positive >= 0.5, best, 0.5)
