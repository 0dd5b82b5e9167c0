"""How fitted estimators are stored, and how those of earlier releases are opened."""

from ._format_1 import register_moved_classes
from ._format_3 import upgrade_votes
from ._parts import part
from ._publish import publish, stored_under
from ._state import Stored

__all__ = ["Stored", "part", "publish", "register_moved_classes", "stored_under", "upgrade_votes"]
