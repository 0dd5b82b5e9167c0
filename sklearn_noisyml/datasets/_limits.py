"""What the readers refuse to take. doc/files.rst states the same figures."""

FILE_BYTES = 500_000_000

# load_arff
ATTRIBUTES = 500_000
DENSE_CELLS = 200_000_000

# tables
COLUMNS = 20_000
TABLE_CELLS = 100_000_000
WORKBOOK_BYTES = 500_000_000
SHEET_CELLS = 20_000_000
JSON_DEPTH = 100
CLASSES = 5_000


def check(size: float, limit: float, unit: str, way_out: str) -> None:
    if size > limit:
        raise ValueError(f"The file has more than {limit:,.0f} {unit}, the limit of the readers. {way_out}")


def check_table_size(n_rows: int, n_columns: int) -> None:
    way_out = "Leave out the columns that you don't need, and save votes with one row per vote."
    check(n_columns, COLUMNS, "columns", way_out)
    check(n_rows * n_columns, TABLE_CELLS, "cells", way_out)
