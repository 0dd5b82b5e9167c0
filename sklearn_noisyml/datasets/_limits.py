"""What the readers refuse to take. doc/files.rst states the same figures."""

FILE_BYTES = 500_000_000

# load_arff
ATTRIBUTES = 500_000
DENSE_CELLS = 200_000_000

# load_votes
COLUMNS = 20_000
TABLE_CELLS = 100_000_000
WORKBOOK_BYTES = 500_000_000
SHEET_CELLS = 20_000_000
JSON_DEPTH = 100
CLASSES = 5_000
