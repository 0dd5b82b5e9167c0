"""Label noise: adding it on purpose, and estimating it."""

from .._stored import publish as _publish
from ._transformer import NoisyLabelTransformer

__all__ = ["NoisyLabelTransformer"]

_publish(__name__, under="sklearn_noisyml")
