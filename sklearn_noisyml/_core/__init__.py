"""The one model behind every estimate of a true class or tag: evidence, caution and gold (doc/math/)."""

from ._fit import Fit, fit_core
from ._likeness import Likeness
from ._noise_prior import NoiseForm
from ._vote_matrix import VoteMatrix, make_vote_matrix, most_likely
from ._vote_model import VoteModel

__all__ = [
    "Fit",
    "Likeness",
    "NoiseForm",
    "VoteMatrix",
    "VoteModel",
    "fit_core",
    "make_vote_matrix",
    "most_likely",
]
