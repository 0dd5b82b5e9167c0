"""Input at a limit is read, and input past it is refused. benchmarks/readers.py does this at full size."""

import gzip
import io
import json
import tracemalloc

import openpyxl
import pytest

from sklearn_noisyml.datasets import _limits, load_arff, load_votes

CSV = b"item,annotator,label\n1,a,x\n\n2,a,y\n"
ARFF = b"@relation 'r: -C 2'\n@attribute x {0,1}\n@attribute y {0,1}\n@attribute a real\n@data\n{}\n{}\n"
JSON = json.dumps([{"item": '\\"[[[', "annotator": "\\", "label": ["x"]}]).encode()


@pytest.mark.parametrize(
    ("limit", "size", "reader", "content"),
    [
        ("FILE_BYTES", len(CSV), load_votes, CSV),
        ("FILE_BYTES", len(CSV) + 500, load_votes, gzip.compress(CSV + b"\n" * 500, mtime=0)),
        ("COLUMNS", 3, load_votes, CSV),
        ("TABLE_CELLS", 12, load_votes, CSV),
        ("CLASSES", 2, load_votes, CSV),
        ("JSON_DEPTH", 3, load_votes, JSON),
        ("ATTRIBUTES", 3, load_arff, ARFF),
        ("DENSE_CELLS", 4, load_arff, ARFF),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limit_is_exact(monkeypatch, limit, size, reader, content):
    monkeypatch.setattr(_limits, limit, size)
    reader(io.BytesIO(content))
    monkeypatch.setattr(_limits, limit, size - 1)
    with pytest.raises(ValueError, match="limit"):
        reader(io.BytesIO(content))


@pytest.mark.parametrize("reader", [load_votes, load_arff])
def test_huge_file_is_refused_unread(tmp_path, reader):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(_limits.FILE_BYTES + 1)
    tracemalloc.start()
    with pytest.raises(ValueError, match="500 MB"):
        reader(tmp_path / "huge")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6


@pytest.mark.parametrize(("limit", "size"), [("WORKBOOK_BYTES", 20_000), ("SHEET_CELLS", 1)])
def test_workbook_is_measured_unpacked(monkeypatch, limit, size):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["x" * 30_000, "y"])
    book.save(file)
    monkeypatch.setattr(_limits, limit, size)
    with pytest.raises(ValueError, match="limit"):
        load_votes(io.BytesIO(file.getvalue()))


def test_deep_nesting_inside_a_cell_is_only_text():
    assert load_votes(io.BytesIO(CSV + b"3,a," + b"[" * 50_000)).classes.tolist() == ["[" * 50_000, "x", "y"]
