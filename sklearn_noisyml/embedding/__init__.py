"""Text and images as vectors, from pretrained encoders."""

from .._stored import publish as _publish
from ._embedder import Embedder

__all__ = ["Embedder"]

_publish(__name__, under="sklearn_noisyml")
