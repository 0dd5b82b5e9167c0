"""Readers for multi-label data and vote files, and simulated votes."""

from ._load_arff import load_arff
from ._load_votes import load_votes

__all__ = ["load_arff", "load_votes"]
