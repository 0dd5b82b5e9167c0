"""Readers for multi-label data and vote files, and simulated votes."""

from ._load_arff import load_arff
from ._load_votes import load_votes
from ._make_votes import make_votes

__all__ = ["load_arff", "load_votes", "make_votes"]
