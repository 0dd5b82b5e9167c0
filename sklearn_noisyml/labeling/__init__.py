"""What to label next."""

from ._suggest_votes import suggest_votes

__all__ = ["suggest_votes"]
