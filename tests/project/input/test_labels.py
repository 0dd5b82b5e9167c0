"""Tables with one label per item, from frames and files, and back again."""

import datetime
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sklearn_noisyml.project.input import as_text, read_batch, read_labels
from sklearn_noisyml.project.input._ids import usual_id_column

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
N = 12


def table(labels, **columns):
    labels = labels if isinstance(labels, pd.Series) else list(labels) * (N // len(labels))
    return pd.DataFrame({"size": np.arange(len(labels)) / 2, **columns, "kind": labels})


def with_first_label(items, label):
    (cells,) = items.label_cells([label, *items.given[1:]]).values()
    return cells


@pytest.mark.parametrize("form", ["pandas", "polars", "csv", "parquet", "xlsx", "jsonl"])
def test_every_form_of_a_table_gives_the_same_items(form, tmp_path):
    frame = table(pd.Series(["cat", "dog", None, "dog"] * 4))
    frame.insert(0, "id", range(100, 116))
    path = tmp_path / f"pets.{form}"
    writers = {
        "csv": lambda: frame.to_csv(path, index=False),
        "parquet": lambda: frame.to_parquet(path),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
    }
    source = {"pandas": frame, "polars": pl.from_pandas(frame)}.get(form, path)
    writers.get(form, lambda: None)()
    items = read_labels(source, "Kind")
    assert items.ids.tolist() == list(range(100, 116))
    assert items.given.tolist() == ["cat", "dog", None, "dog"] * 4
    assert as_text(items.cells)["size"].astype(float).tolist() == frame["size"].tolist()
    assert items.rows_of([101, "102", 103.0, 7]).tolist() == [1, 2, 3, -1]


@pytest.mark.parametrize(
    ("labels", "dtype", "new"),
    [
        ([True, False], bool, False),
        ([10, 9], "int8", 3),
        ([10, 9], "Int64", 3),
        (["10", "9"], object, "3"),
        (["01", "1x"], "string", "new"),
        (["b", "a"], "category", "a"),
    ],
)
def test_labels_keep_their_types_on_the_way_in_and_out(labels, dtype, new):
    frame = table(labels).astype({"kind": dtype})
    items = read_labels(frame, "kind")
    assert items.given[:2].tolist() == labels
    assert type(items.given[0]) is type(labels[0])
    cells = with_first_label(items, new)
    assert cells.tolist() == [new, *frame["kind"][1:]]
    assert cells.dtype == frame["kind"].dtype


def test_a_column_gets_a_wider_type_only_if_a_correction_needs_it():
    categories = read_labels(table(["b", "a"]).astype({"kind": "category"}), "kind")
    assert with_first_label(categories, "new").cat.categories.tolist() == ["a", "b", "new"]
    prices = read_labels(table(range(100, 100 + N)), "kind", scale="interval")
    assert with_first_label(prices, 7.0).dtype == np.int64
    assert with_first_label(prices, 7.5)[0] == 7.5


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["a|b", "b", "c", ""], "a|c"),
        (['["a", "b"]', '["b"]', '["c"]', "[]"], '["a", "c"]'),
        ([["a", "b"], ["b"], ["c"], []], ["a", "c"]),
        ([{"a", "b"}, {"b"}, {"c"}, set()], {"a", "c"}),
    ],
)
def test_tags_are_written_as_the_table_has_them(cells, expected):
    items = read_labels(table(cells), "kind")
    assert items.given[:4].tolist() == [{"a", "b"}, {"b"}, {"c"}, set()]
    assert with_first_label(items, frozenset("ac"))[0] == expected


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (False, True), ("no", "yes")])
def test_a_tag_that_no_row_had_is_ticked_in_the_manner_of_its_column(no, yes):
    frame = table([yes, no], other=[no] * N)
    items = read_labels(frame, ["other", "kind"])
    cells = items.label_cells([frozenset(["other"]), *items.given[1:]])
    assert [cells[1][0], cells[2][0]] == [yes, no]
    assert cells[1].dtype == frame["other"].dtype


def test_words_in_many_combinations_are_tags_but_the_steps_of_a_scale_are_not():
    tags = ["a", "b", "c", "a b", "a c", "b c", "a b c"] * 2
    assert read_labels(table(pd.Series(tags)), "kind").votes.classes.tolist() == ["a", "b", "c"]
    assert read_labels(table(pd.Series(tags)), "kind", label_separator="").votes.ndim == 1
    scale = [f"{degree} {side}".strip() for degree in ("", "very", "rather") for side in ("good", "bad")]
    assert read_labels(table(scale), "kind").votes.ndim == 1


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["M", "m", "k"] * 20, ["M", "k", "m"]),
        (["1.1", "1.10", "1.2"] * 20, ["1.1", "1.10", "1.2"]),
        (["Spam", "ham"] * 28 + ["spam"] * 4, ["Spam", "ham"]),
        (["Spam", "Ham"] * 16 + ["spam", "ham"] * 14, ["Ham", "Spam"]),
    ],
    ids=["two units", "two sections", "a slip", "a habit"],
)
def test_spellings_are_one_class_unless_each_is_plainly_its_own(labels, classes):
    assert read_labels(table(pd.Series(labels)), "kind").votes.classes.tolist() == classes


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.RangeIndex(N), [f"r{row}" for row in range(N)]),
        (pd.RangeIndex(N, name="ticket"), list(range(N))),
        (pd.RangeIndex(N)[::-1], list(range(N))[::-1]),
        (pd.MultiIndex.from_product([["a", "b"], range(6)]), [(a, b) for a in "ab" for b in range(6)]),
    ],
)
def test_an_index_that_says_something_gives_the_ids(index, expected, tmp_path):
    frame = table("ab", id=[f"r{row}" for row in range(N)]).set_axis(index)
    frame.to_parquet(tmp_path / "t.parquet")
    for source in (frame, tmp_path / "t.parquet"):
        items = read_labels(source, "kind")
        assert items.ids.tolist() == items.votes.items.tolist() == expected
        assert items.rows_of(expected[3:4]).tolist() == [3]
    assert read_labels(frame, "kind", id="id").ids[0] == "r0"


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("ticket_id", ["7", "9"], True),
        ("TicketID", ["7", "9"], True),
        ("customer_id", ["7", "7"], False),
        ("paid", ["7", "9"], False),
        ("sample", ["0.71", "-1.5"], False),
        ("file", ["1.png", "2.png"], True),
    ],
)
def test_which_column_holds_the_ids(name, cells, is_id):
    assert usual_id_column(pd.DataFrame({name: cells}), []) == (name if is_id else None)


def test_a_column_with_another_role_is_not_taken_for_the_ids():
    frame = table("ab", subject_id=[0, *range(N - 1)])
    with pytest.raises(ValueError, match=r"'0' stands in row 0 and in row 1.*group='subject_id'"):
        read_labels(frame, "kind")
    assert read_labels(frame, "kind", not_id="subject_id").is_numbered


def test_parquet_is_written_back_with_its_types(tmp_path):
    columns = {
        "long": pa.array([2**60 + 1, None] * 6),
        "day": pa.array([datetime.date(2024, 2, 29)] * N),
        "money": pa.array([Decimal("1.10")] * N, pa.decimal128(9, 2)),
        "vector": pa.array([[0.5, 1.0]] * N, pa.list_(pa.float32(), 2)),
        "extras": pa.array([[("k", 1)]] * N, pa.map_(pa.string(), pa.int8())),
        "kind": pa.array(["a", "b"] * 6).dictionary_encode(),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    items = read_labels(tmp_path / "t.parquet", "kind")
    written = items.table.to_arrow(items.table.frame.assign(added=1.5)[2:])
    assert written.drop_columns("added").equals(pq.read_table(tmp_path / "t.parquet")[2:])
    assert written.to_pandas()["added"].tolist() == [1.5] * 10


def test_a_polars_frame_comes_back_as_one():
    frame = pl.DataFrame({"n": pl.Series([1, None] * 6, dtype=pl.Int16), "kind": ["a", "b"] * 6})
    frame = frame.cast({"kind": pl.Enum(["b", "a"])})
    table = read_labels(frame, "kind").table
    again = table.like_input(table.frame[1:])
    assert again.schema == frame.schema
    assert again.equals(frame[1:])


@pytest.mark.parametrize(
    "content",
    [
        b"<?xml version='1.0'?>\n<rows/>",
        b"<table><tr><td>a,b</td></tr></table>\n",
        b"SQLite format 3\0\0\x10",
    ],
)
def test_another_format_gets_one_line_with_those_that_are_read(content, tmp_path):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(ValueError, match=r"^[^\n]*CSV, TSV, Excel.*Parquet\.$"):
        read_labels(tmp_path / "t", "kind")


def test_a_missing_header_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("".join(f"pictures/{row}.png,{row % 3}\n" for row in range(30)))
    with pytest.raises(ValueError, match="no header"):
        read_labels(tmp_path / "t.csv", "2")
    assert len(read_labels(table(["kind", "unkind"]), "kind").ids) == N


def test_reading_a_clean_frame_changes_nothing_and_says_nothing():
    frame = table([" a", "b"])
    with warnings.catch_warnings(action="error"):
        items = read_labels(frame, "kind")
    with_first_label(items, "b")
    pd.testing.assert_frame_equal(frame, table([" a", "b"]))


@pytest.mark.parametrize(
    ("known", "batch", "given", "classes"),
    [
        (["cat", "dog"], ["Dog", "owl"], ["dog", "owl"], ["cat", "dog", "owl"]),
        ([3, 5], ["5", "4"], [5, 4], [3, 4, 5]),
        ([True, False], ["TRUE", "true"], [True, True], [False, True]),
        (["a|b", "b"], ["b", "c"], [{"b"}, {"c"}], ["a", "b", "c"]),
    ],
)
def test_a_batch_is_read_with_the_known_classes(known, batch, given, classes):
    votes = read_labels(table(known), "kind").votes
    settings = {"classes": votes.classes, "is_tags": votes.ndim == 2, "number_style": None}
    items = read_batch(table(pd.Series(batch)), label=["kind"], id="id", **settings)
    assert items.given.tolist() == given
    assert items.votes.classes.tolist() == classes
