"""What to label next."""

from ._suggest_checks import suggest_checks
from ._suggest_votes import suggest_votes

__all__ = ["suggest_checks", "suggest_votes"]
