"""The ARFF files of Mulan and MEKA."""

from ._load import load_arff

__all__ = ["load_arff"]
