"""What the readers refuse to take. doc/files.rst states the same figures."""

FILE_BYTES = 500_000_000
ATTRIBUTES = 500_000
DENSE_CELLS = 200_000_000
