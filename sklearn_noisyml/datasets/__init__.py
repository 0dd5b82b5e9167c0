"""Readers for multi-label data and vote files, and simulated votes."""

from ._make_votes import make_votes
from .arff._load import load_arff
from .votes._load import load_votes

__all__ = ["load_arff", "load_votes", "make_votes"]
