"""Who said what about which item."""

from ._votes import Votes

__all__ = ["Votes"]
