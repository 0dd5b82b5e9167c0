"""Text and images as vectors, from pretrained encoders."""

from ._embedder import Embedder

__all__ = ["Embedder"]
