"""The default network's forward pass on its stored NumPy weights. Needs no torch."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from ._scaling import FeatureScaling

BATCH_NORM_EPS = 1e-5
_ROWS = 4096


def layer_sizes(weights: dict[str, np.ndarray]) -> list[int]:
    """The widths of the input, the hidden layers and the output."""
    sizes = [weights["coefs.0"].shape[0]]
    for layer in count():
        if f"coefs.{layer}" not in weights:
            break
        sizes.append(weights[f"coefs.{layer}"].shape[1])
    return sizes


def stored_scaling(weights: dict[str, np.ndarray]) -> FeatureScaling | None:
    return FeatureScaling(weights["centres"], weights["factors"]) if "centres" in weights else None


def perceptron_logits(weights: dict[str, np.ndarray], X: Any) -> Iterator[np.ndarray]:
    """Blocks of logits in float64, so that a row's result does not depend on its neighbours in a batch."""
    shortcuts = _shortcut_matrix(weights) if "shortcuts.roots" in weights else None
    weights = {name: value.astype(np.float64) for name, value in weights.items()}
    scaling = stored_scaling(weights)
    last = len(layer_sizes(weights)) - 2
    for start in range(0, X.shape[0], _ROWS):
        rows = X[start : start + _ROWS]
        out = rows if scaling is None else scaling.apply(rows)
        for layer in range(last + 1):
            out = out @ weights[f"coefs.{layer}"] + weights[f"intercepts.{layer}"]
            if f"norms.{layer}.weight" in weights:
                mean, var, scale, shift = (
                    weights[f"norms.{layer}.{part}"]
                    for part in ("running_mean", "running_var", "weight", "bias")
                )
                out = (out - mean) / np.sqrt(var + BATCH_NORM_EPS) * scale + shift
            if layer < last:
                np.maximum(out, 0, out=out)
        yield out if shortcuts is None else np.asarray(out + rows @ shortcuts)


def _shortcut_matrix(weights: dict[str, np.ndarray]) -> sparse.csr_array:
    """The weights that lead from single words straight to their tags."""
    sizes = layer_sizes(weights)
    values = weights["shortcuts.roots"].astype(np.float64) ** 2 * weights["shortcuts.units"]
    positions = (weights["shortcuts.words"], weights["shortcuts.tags"])
    return sparse.csr_array((values, positions), shape=(sizes[0], sizes[-1]))
