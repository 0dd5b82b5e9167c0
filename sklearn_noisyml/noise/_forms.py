"""What the caller may know about the noise: its kind, or its rates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core import NoiseForm
from .._target import Kind
from ._rates import RATE_NAMES, check_transitions, even_transitions, invertible_rates


@dataclass(frozen=True)
class KnownRates:
    """Each of `fp` and `fn` is known, with one entry per label, or None if it is to be estimated."""

    fp: np.ndarray | None = None
    fn: np.ndarray | None = None


Noise = str | KnownRates | np.ndarray  # the name of a kind, known rates, or a known transition matrix


def as_form(noise: Noise) -> NoiseForm | None:
    """The noise in the core's terms; None if nothing is known of it."""
    if isinstance(noise, np.ndarray):
        return NoiseForm(noise.T[None], free=False)
    if isinstance(noise, KnownRates):
        fp, fn = np.broadcast_arrays(*(0.0 if rate is None else rate for rate in (noise.fp, noise.fn)))
        # A known rate of one answer is a chance of guessing it, whatever the truth.
        known = np.column_stack([fn, fp])[..., None] * np.ones(2)
        return NoiseForm(known, free=np.array([noise.fn is None, noise.fp is None]))
    return {
        "symmetric": NoiseForm(is_symmetric=True),
        "missing": NoiseForm(free=np.array([True, False])),
    }.get(noise)


def known_noise(rates: dict[str, Any], kind: Kind, names: np.ndarray) -> KnownRates | np.ndarray:
    """Check known rates, given under the argument names of `NoisyLabelTransformer`.

    `names` are the classes, or the tags.
    """
    n_outputs = 1 if kind == "binary" else len(names)
    rates = {name: value for name, value in rates.items() if value is not None}
    if not rates or rates.keys() - {*RATE_NAMES, "transition_matrix"}:
        raise ValueError(
            f"noise takes the keys {', '.join(RATE_NAMES)} or transition_matrix; got {list(rates)}."
        )
    if "transition_matrix" in rates:
        if len(rates) > 1 or kind == "multilabel":
            raise ValueError(
                "transition_matrix is for a vector of classes, and cannot be combined with other rates. "
                "Pass it alone or, for tags, pass false_positive_rate and false_negative_rate instead."
            )
        matrix = check_transitions(rates["transition_matrix"], names)
        if kind == "multiclass":
            if np.linalg.matrix_rank(matrix) < n_outputs:
                raise ValueError(
                    "transition_matrix is singular, so some classes cannot be told apart. Merge them."
                )
            return matrix
        rates = {"false_positive_rate": matrix[0, 1], "false_negative_rate": matrix[1, 0]}
    both, positive, negative = (rates.get(name) for name in RATE_NAMES)
    tags = names if kind == "multilabel" else None
    fp, fn = invertible_rates(both, positive, negative, n_outputs, multiclass=kind == "multiclass", tags=tags)
    return even_transitions(fn[0], n_outputs) if kind == "multiclass" else KnownRates(fp, fn)
