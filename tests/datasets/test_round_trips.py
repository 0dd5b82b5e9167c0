"""Random votes and matrices, written in every supported spelling, come back unchanged. Damage is survived."""

import csv
import gzip
import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_noisyml.datasets import load_arff, load_votes

INPUTS = Path(__file__).parent / "inputs"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
AWKWARD = [
    "007",
    "7",
    "NA",
    "None",
    "a,b",
    "a;b",
    'say "hi"',
    "it's",
    "x y",
    "é1",
    "$5",
    "%",
    "{a}",
    "back\\",
]
CLASSES = [["rock", "None", "hip hop", "música", 'the "best"'], [-1, 0, 1, 12]]

names = st.sampled_from(AWKWARD) | st.text("abc123_-", min_size=1, max_size=20)


@st.composite
def random_votes(draw):
    items = draw(st.lists(names, min_size=1, max_size=6, unique=True))
    annotators = draw(
        st.lists(names.filter(lambda name: name != "None"), min_size=1, max_size=4, unique=True)
    )
    classes = draw(st.sampled_from(CLASSES))
    pairs = st.tuples(st.sampled_from(items), st.sampled_from(annotators))
    if draw(st.booleans()):
        return draw(st.dictionaries(pairs, st.sampled_from(classes), min_size=1))
    # Without an answer of two tags, an export does not show that there may be several.
    tags = draw(st.dictionaries(pairs, st.frozensets(st.sampled_from(classes))))
    return tags | {draw(pairs): frozenset(classes[:2])}


def is_tagged(votes):
    return isinstance(next(iter(votes.values())), frozenset)


def cell(label):
    return ("|".join(sorted(map(str, label))) or "|") if isinstance(label, frozenset) else label


def long_rows(votes):
    rows = [[item, annotator, cell(label)] for (item, annotator), label in votes.items()]
    return [["Task ID", "WORKER", "label"], *rows], {}


def mturk_rows(votes):
    rows = [["H", annotator, "Approved", item, cell(label)] for (item, annotator), label in votes.items()]
    header = ["HITId", "WorkerId", "AssignmentStatus", "Input.song", "Answer.genre", "Approve", "Reject"]
    return [header, *rows], {"item": "Input.song"}


def wide_rows(votes):
    items, annotators = (list(dict.fromkeys(ids)) for ids in zip(*votes, strict=True))
    rows = [[item, *(cell(votes.get((item, annotator), "")) for annotator in annotators)] for item in items]
    return [["song", *annotators], *rows], {"layout": "wide"}


def with_clutter(rows, draw):
    title = draw(st.sampled_from([[], [["Genres"]], [["Genres"], []], [[], []]]))
    gap = draw(st.integers(1, len(rows)))
    return title + rows[:gap] + draw(st.sampled_from([[], [[]], [[""] * len(rows[0])]])) + rows[gap:]


def encoded(text, draw):
    content = text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"]))).encode(
        draw(st.sampled_from(ENCODINGS))
    )
    return gzip.compress(content) if draw(st.booleans()) else content


def as_csv(rows, draw):
    text = io.StringIO()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    csv.writer(
        text, delimiter=draw(st.sampled_from(",;\t|")), quoting=quoting, lineterminator="\n"
    ).writerows(rows)
    return encoded(text.getvalue(), draw)


def as_workbook(rows, draw=None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([None if value == "" else value for value in row])
    book.save(file)
    return file.getvalue()


def assert_read_back(content, votes, **options):
    loaded = load_votes(io.BytesIO(content), **options)
    assert {(item, who): label for item, who, label in loaded.to_frame().to_numpy().tolist()} == votes
    assert loaded.items.tolist() == list(dict.fromkeys(item for item, _ in votes))


@pytest.mark.filterwarnings("ignore:The columns")  # in so small a wide table, annotators may share no label
@pytest.mark.parametrize("write", [as_csv, as_workbook])
@pytest.mark.parametrize("layout", [long_rows, mturk_rows, wide_rows])
@given(votes=random_votes(), data=st.data())
def test_table_round_trip(layout, write, votes, data):
    rows, options = layout(votes)
    content = write(with_clutter(rows, data.draw), data.draw)
    assert_read_back(content, votes, label_separator="|" if is_tagged(votes) else None, **options)


@pytest.mark.parametrize("form", ["full", "min"])
@given(votes=random_votes(), data=st.data())
def test_label_studio_round_trip(form, votes, data):
    tasks, records = {}, []
    for (item, annotator), label in votes.items():
        choices = [str(choice) for choice in (label if is_tagged(votes) else [label])]
        result = [{"from_name": "genre", "type": "choices", "value": {"choices": choices}}] if choices else []
        task = tasks.setdefault(item, {"id": len(tasks), "data": {"song": item}, "annotations": []})
        task["annotations"].append({"completed_by": {"email": annotator}, "result": result})
        answer = {"genre": choices[0] if len(choices) == 1 else {"choices": choices}} if choices else {}
        records.append({"song": item, "id": task["id"], "annotator": annotator, "annotation_id": 1, **answer})
    style = {"indent": data.draw(st.sampled_from([None, 1])), "ensure_ascii": data.draw(st.booleans())}
    text = json.dumps(list(tasks.values()) if form == "full" else records, **style)
    assert_read_back(encoded(text, data.draw), votes, item="song", label="genre")


def quoted(name, quote):
    return quote + name.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


@settings(max_examples=50)
@given(data=st.data())
def test_arff_round_trip(data):
    draw = data.draw
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_rows, n_numeric, n_labels = (draw(st.integers(1, 5)) for _ in range(3))
    columns = draw(
        st.lists(names, min_size=n_numeric + n_labels + 1, max_size=n_numeric + n_labels + 1, unique=True)
    )
    colours = draw(st.lists(names, min_size=3, max_size=3, unique=True))
    quote, words = (
        draw(st.sampled_from("'\"")),
        draw(st.sampled_from([["0", "1"], ["FALSE", "TRUE"], ["no", "yes"]])),
    )
    numbers = rng.normal(size=(n_rows, n_numeric)) * 10.0 ** rng.integers(-30, 30, n_numeric)
    numbers *= rng.choice([0, 1, 1, np.nan], numbers.shape)
    colour, target = rng.integers(3, size=n_rows), rng.choice([0, 0, 1, 1, np.nan], (n_rows, n_labels))

    # Each attribute as its type, the value that a sparse row leaves out, and its values.
    spelled = [quoted(name, quote) for name in colours]
    features = [
        ("numeric", "0.0", ["?" if np.isnan(v) else repr(v + 0.0) for v in x.tolist()]) for x in numbers.T
    ]
    features.append(("{" + ", ".join(spelled) + "}", spelled[0], [spelled[k] for k in colour]))
    labels = [
        ("{" + ",".join(words) + "}", words[0], ["?" if np.isnan(v) else words[int(v)] for v in y])
        for y in target.T
    ]
    labels_first, is_sparse = draw(st.booleans()), draw(st.booleans())
    attributes = labels + features if labels_first else features + labels
    case, separator = draw(st.sampled_from([str.lower, str.upper])), draw(st.sampled_from([",", ", ", "\t"]))
    lines = ["% it's random", f"{case('@relation')} 'r: -C {n_labels if labels_first else -n_labels}'", ""]
    for name, (kind, _, _) in zip(columns, attributes, strict=True):
        lines.append(f"{case('@attribute')} {quoted(name, quote)} {kind}")
    lines.append(case("@data"))
    for row in range(n_rows):
        entries = [
            f"{j} {values[row]}" for j, (_, zero, values) in enumerate(attributes) if values[row] != zero
        ]
        dense = separator.join(values[row] for _, _, values in attributes)
        lines.append("{" + separator.join(entries) + "}" if is_sparse else dense)

    bunch = load_arff(io.BytesIO(encoded("\n".join(lines), draw)))
    assert sparse.issparse(bunch.data) == is_sparse
    assert_array_equal(
        bunch.data.toarray() if is_sparse else bunch.data, np.hstack([numbers, np.eye(3)[colour]])
    )
    assert_array_equal(bunch.target, target)
    assert bunch.target_names == (columns[:n_labels] if labels_first else columns[-n_labels:])


def damaged_copies(content, n_copies):
    rng = np.random.default_rng(0)
    for _ in range(n_copies):
        copy = bytearray(content)
        for _ in range(rng.integers(1, 4)):
            start, kind = rng.integers(len(copy) + 1), rng.integers(4)
            byte = bytes(
                [rng.integers(256) if rng.random() < 0.3 else rng.choice(list(b"\"',;{}[]\n 019?-%"))]
            )
            copy[start : start + [len(copy), 1, 0, rng.integers(12)][kind]] = byte if kind in (1, 2) else b""
        yield bytes(copy)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "path", sorted([*INPUTS.glob("votes/*.*"), *INPUTS.glob("arff/*.arff")]), ids=lambda p: p.name
)
def test_damaged_text_gives_a_result_or_a_value_error(path, n_copies=15):
    for content in damaged_copies(path.read_bytes(), n_copies):
        with suppress(ValueError):
            if path.suffix == ".arff":
                load_arff(io.BytesIO(content), labels=-1)
            else:
                load_votes(io.BytesIO(content), layout="wide" if path.stem == "wide" else "long")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_archive_gives_a_result_or_a_value_error(n_copies=4):
    book = as_workbook([["item", "annotator", "label"], [1, "a", "rock"], [2, "a", "pop"]])
    copies = [*damaged_copies(book, 5 * n_copies)]
    copies += damaged_copies(gzip.compress((INPUTS / "votes" / "clean.csv").read_bytes()), 5 * n_copies)
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for name, member in members.items():
        for damaged in damaged_copies(member, n_copies):
            with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
                for other, content in (members | {name: damaged}).items():
                    archive.writestr(other, content)
            copies.append(file.getvalue())
    for content in copies:
        with suppress(ValueError):
            load_votes(io.BytesIO(content))
