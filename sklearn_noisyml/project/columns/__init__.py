"""The role of each column, and the features, groups and duplicates that follow from them."""

from ._columns import Columns, Context, Decision
from ._decide import decide_columns
from ._features import Features, fit_features, transform_features
from ._parser import TableParser
from ._rules import OWN_COLUMNS

__all__ = [
    "OWN_COLUMNS",
    "Columns",
    "Context",
    "Decision",
    "Features",
    "TableParser",
    "decide_columns",
    "fit_features",
    "transform_features",
]
