"""Consensus from votes alone."""

from ._consensus import Consensus, DawidSkene, MajorityVote

__all__ = ["Consensus", "DawidSkene", "MajorityVote"]
