"""Any table file as a DataFrame: its header names the columns, and its own row numbers are the index."""

from ._cells import Cells, plain, tidy
from ._header import FindHeader, Header, Rows, find_column, header_with, listed, name_key, repeated_headers
from ._read import open_table, place, read_table

__all__ = [
    "Cells",
    "FindHeader",
    "Header",
    "Rows",
    "find_column",
    "header_with",
    "listed",
    "name_key",
    "open_table",
    "place",
    "plain",
    "read_table",
    "repeated_headers",
    "tidy",
]
