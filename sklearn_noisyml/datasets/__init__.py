"""Readers for multi-label data and vote files, and simulated votes."""

from ._load_arff import load_arff

__all__ = ["load_arff"]
