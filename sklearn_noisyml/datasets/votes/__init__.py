"""Vote files: one module per layout, and one per tool whose export needs more than a layout."""

from ._load import load_votes

__all__ = ["load_votes"]
