"""Any table file as a DataFrame: its header names the columns, and its own row numbers are the index."""

from ...votes._spelling import plain
from ._cells import Cells, spelled, tidy
from ._header import Header, Rows, find_column, header_with, listed, name_key, repeated_headers
from ._json import JSON_KEY
from ._numbers import MARKS, decimal_marks, fitting_marks, number_parts, parse_numbers
from ._read import column_names, open_table, place, read_table, read_text_table
