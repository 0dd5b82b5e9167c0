"""Consensus from votes alone."""

from .._stored import publish as _publish
from ._consensus import Consensus, DawidSkene, MajorityVote

__all__ = ["Consensus", "DawidSkene", "MajorityVote"]

_publish(__name__, under="sklearn_noisyml")
