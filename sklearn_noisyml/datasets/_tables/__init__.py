"""Any table file as a DataFrame: its header names the columns, and its own row numbers are the index."""

from ...votes._spelling import plain
from ._cells import Cells, tidy
from ._header import Header, Rows, find_column, header_with, listed, name_key, repeated_headers
from ._json import JSON_KEY
from ._read import open_table, place, read_table
