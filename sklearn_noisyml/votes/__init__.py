"""Who said what about which item."""

from .._stored import publish as _publish
from ._votes import Votes

__all__ = ["Votes"]

_publish(__name__, under="sklearn_noisyml")
