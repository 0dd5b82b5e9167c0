"""Consensus from votes alone."""

from ._consensus import DawidSkene, MajorityVote

__all__ = ["DawidSkene", "MajorityVote"]
