"""From a frame or a path to the items: their ids, cells and labels, and what it takes to write them back."""

from ._items import Items
from ._labels import MIN_ROWS, read_batch, read_labels
from ._number_style import NumberStyle
from ._table import Table, as_text
from ._votes import read_votes

__all__ = ["MIN_ROWS", "Items", "NumberStyle", "Table", "as_text", "read_batch", "read_labels", "read_votes"]
