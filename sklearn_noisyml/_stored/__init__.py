"""How fitted estimators are stored, and how those of earlier releases are opened."""

from ._state import Stored, part

__all__ = ["Stored", "part"]
