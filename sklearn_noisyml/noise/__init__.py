"""Label noise: adding it on purpose, and estimating it."""

from ._transformer import NoisyLabelTransformer

__all__ = ["NoisyLabelTransformer"]
