import csv
import gzip
import io
import json
import sys
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sklearn_noisyml.datasets import load_votes

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HEADER = "item,annotator,label\n"
WIDE = {"layout": "wide"}
HALVES = [f"{number}.5" for number in range(10, 41)]
TWO = {("s1", "a", "rock"), ("s1", "b", "pop")}


def load(content, **options):
    if isinstance(content, list | dict):
        content = json.dumps(content)
    return load_votes(io.BytesIO(content) if isinstance(content, bytes) else io.StringIO(content), **options)


def triples(votes):
    return set(map(tuple, votes.to_frame().to_numpy().tolist()))


def with_labels(*labels):
    text = io.StringIO()
    csv.writer(text).writerows([number, "a", label] for number, label in enumerate(labels))
    return HEADER + text.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nitem;annotator;label\ns1;a;rock\ns1;b;pop\n",
        "Annotator,a\nItem count,1\n\nitem,annotator,label\ns1,a,rock\ns1,b,pop\n",
        "Item labels; by annotator\nitem,annotator,label\ns1,a,rock\ns1,b,pop\n\nItem,Annotator,Label\n",
        "item,annotator,label\ns1,a,rock\n\ufeffitem,annotator,label\ns1,b,pop\n",
        'item\tannotator\tlabel\tnote\ns1\ta\trock\t"x\n\ty"\ns1\tb\tpop\t\n',
        "item,annotator,label\ns1,a,rock,\ns1,b,pop,,\n",
        ',Task ID,Worker_Id,Answer,note\n0,s1,a,rock,"x, ""y""\nz"\n1,s1,b,pop\n',
        "_UNIT_ID,_ID,_TRUST,_WORKER_ID,GENRE\ns1,8,0.9,a,rock\ns1,9,0.9,b,pop\n",
        "id,item,user,annotator,label\n1,s1,u,a,rock\n2,s1,u,b,pop",
        'item, annotator, label\n"s1", "a", "rock"\ns1\u00a0,\u200bb,pop\n\x1a',
        '{"item": "s1", "worker": "a", "label": "rock"}\n{"item": "s1", "worker": "b", "label": "pop"}\n',
    ],
)
def test_long_file_is_read_through_its_clutter(text):
    votes = load(text)
    assert triples(votes) == TWO
    assert votes.items.tolist() == ["s1"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",a,b\ns1,rock,pop\n", {}),
        ("Genre labels, batch 4\nsong,a,b\ns1,rock,pop\n", {}),
        ("Genres, batch 4, final\n\nsong,a,b\ns1,rock,pop\n", {}),
        ("song,a,b\n\ns1,rock,pop\n", {}),
        (",Team 1,Team 2\nsong,a,b\ns1,rock,pop\n", {}),
        ("song;a;b;;\ns1;rock;pop;;\n;;;;\nsong;a;b;;\n", {}),
        ("a,b,Item,Remarks\nrock,pop,s1,loud\n", {}),
        ("a,b,key,tempo\nrock,pop,s1,90\n", {"item": "key", "annotator": ["a", "b"]}),
    ],
)
def test_wide_file_is_read_through_its_clutter(text, options):
    votes = load(text, layout="wide", **options)
    assert triples(votes) == TWO
    assert (votes.items.tolist(), votes.annotators.tolist()) == (["s1"], ["a", "b"])


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["1.0", "+2", "−4", "3e0"], {}, [1, 2, -4, 3]),
        (["1,0", "0,0"], {}, [1, 0]),
        (["0.5", "1"], {}, ["0.5", "1"]),
        (["Yes, surely", "Yes, maybe", "No, never"], {}, ["Yes, surely", "Yes, maybe", "No, never"]),
        (["[unclear]", "{x}"], {}, ["[unclear]", "{x}"]),
        (["a|b", "a"], {"label_separator": ""}, ["a|b", "a"]),
        (["a; b;", ";", "a"], {"label_separator": ";"}, [{"a", "b"}, set(), {"a"}]),
        (["1,0", "2"], {"label_separator": ","}, [{0, 1}, {2}]),
        (["['a', 'b']", "[]", '["a"]'], {}, [{"a", "b"}, set(), {"a"}]),
        (["a\nb", "a"], {"label_separator": "\n"}, [{"a", "b"}, {"a"}]),
    ],
)
def test_labels_become_classes_or_tags(labels, options, expected):
    assert load(with_labels(*labels), **options).to_frame()["label"].tolist() == expected


@pytest.mark.parametrize(
    ("text", "options", "message", "classes"),
    [
        (with_labels("Hip-Hop", "hip–hop.", "hip-hop", "Hip-Hop"), {}, "one class", ["Hip-Hop"]),
        (with_labels("pop.", "ｐｏｐ", "pop"), {}, "one class", ["pop"]),
        (with_labels("1", "2", "NA"), {}, "'NA' is read as a class", ["1", "2", "NA"]),
        ("id,a,b\n1,x,NA\n2,x,x", WIDE, "'NA' is read as a class", ["NA", "x"]),
        ("id,a,b,tempo\n1,x,x,fast", WIDE, "'tempo'", ["fast", "x"]),
        (
            "Genres,May,final\n\nkey,a,b\n" + "".join(f"{n},x,x\n" for n in range(5)),
            WIDE,
            "nowhere else",
            ["a", "b", "x"],
        ),
        ("id,track,worker,label\n1,s,a,x\n2,s,b,x", {}, "only numbers the rows", ["x"]),
        (
            "item,worker,category,mood\n" + "".join(f"s,w{n},x,{n % 2}\n" for n in range(30)),
            {},
            "never disagree",
            ["x"],
        ),
        (HEADER + "1,a,x\n2;a;y\n", {}, "'2;a;y' in row 3", ["x"]),
        ("id,a,b\n1,x,x\n2;y;y\n", WIDE, "'2;y;y' in row 3", ["x"]),
        ("id,a,gold\n1,x,x", WIDE, "'gold'", ["x"]),
        (with_labels("01", "1", "2"), {}, "'01' is read as the number 1", [1, 2]),
        (with_labels("2E1", "3"), {}, "'2E1' is read as the number 20", [3, 20]),
        (with_labels("a|b", ""), {"label_separator": "|"}, r"empty label \(1\), such as row 3", ["a", "b"]),
        (with_labels(*HALVES, *HALVES), {}, "31 different numbers", HALVES),
        ('id\ttext\tuser\tlabel\n1\t"Oh\ta\tx\n2\tno"\ta\ty\n1\t\tb\ty\n', {}, "quote in row 2", ["y"]),
        (HEADER + "1,Ann,x\n2,ann,x", {}, "'Ann' and 'ann'", ["x"]),
        (HEADER + "1,a,x\n1.0,b,x", {}, "'1' and '1.0'", ["x"]),
    ],
)
def test_what_looks_unintended_gets_a_warning(text, options, message, classes):
    with pytest.warns(UserWarning, match=message):
        assert load(text, **options).classes.tolist() == classes


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no votes"),
        (HEADER + "1,a,\n", {}, "no votes"),
        ("id,a,b\n", WIDE, "no votes"),
        ("Title\n\n" + HEADER + "1,a,x\n2,a,x,y\n", {}, "row 5 has more"),
        (HEADER + "1,a,x\n" * 200 + "2,a,x,y\n", {}, "row 202 has more"),
        (HEADER + '1,a,x\n2,a,"x\n', {}, "quote in row 3"),
        (HEADER + '1,a,"x\n2,a,"y"\n', {}, "several lines"),
        (HEADER + "1,a,x\n2,a", {}, "middle of a row"),
        (HEADER + "1,a,x\n,b,x\n", {}, "no item in row 3"),
        (HEADER + "1,a,2\nTotal,,2\n", {}, "no annotator in row 3"),
        (HEADER + "1.23457E+17,a,x\n", {}, "rounded"),
        (with_labels("x", "#N/A"), {}, "spreadsheet's error"),
        (with_labels("3", "n/a"), {"scale": "interval"}, "annotator 'a' on item '1' is 'n/a'"),
        (with_labels("1,250", "3"), {"scale": "interval"}, "thousands"),
        (with_labels("1.250", "3,5"), {"scale": "interval"}, "thousands"),
        (with_labels("low", "high"), {"scale": "ordinal"}, "lowest to highest"),
        (with_labels("low", "top"), {"classes": ["low", "high"]}, "'top', which classes= lacks"),
        ("id,rater,x,y\n1,a,1,2\n", {"label": ["x", "y"]}, "'y' holds '2' in row 2"),
        ("id,rater,x,y\n1,a,0,\n", {"label": ["x", "y"]}, "'y' holds '' in row 2"),
        (with_labels("x;y"), {}, "label_separator=';'"),
        (with_labels("x, y", "y"), {}, "label_separator=','"),
        (with_labels("x,y", "y,z"), {}, "label_separator=','"),
        (with_labels(*(f"I liked song {n}" for n in range(40)), "", "ok", "ok"), {}, "free text"),
        ("item,worker,label,answer\n1,a,x,y\n", {}, "'label', 'answer'"),
        ("item,worker,label,label\n1,a,x,y\n", {"label": "label"}, "fits 2 columns"),
        ("1,a,x\n2,a,y\n", {}, "no header"),
        ("id,a,b\n1,x,y\n", {}, "layout='wide'"),
        (HEADER + "1,a,x\n", WIDE, "layout='long'"),
        (HEADER + "1,a,x\n", {"item": "song"}, "item='song' is not a column"),
        (HEADER + "1,a,x\n", {"item": "label", "label": "label"}, "different columns"),
        (HEADER + "1,a,x\n", {"annotator": ["a", "b"]}, "layout='wide'"),
        (HEADER + "1,a,x\n", {"layout": "tall"}, "layout"),
        ("id,a,b\n1,x,y\n", {**WIDE, "label": "a"}, "no one column of labels"),
        ("a,b,c\nx,x,y\nx,y,y\n", WIDE, "column of ids"),
        ("s1,x,y\ns2,y,y\n", WIDE, "header may be missing"),
        ("id,a,b\n1,x,y\nid,b,a\n2,x,y\n", WIDE, "again in row 3"),
        (HEADER + "1,a,x\nitem,label,annotator\n2,x,a\n", {}, "again in row 3"),
        ("id,a,a\n1,x,y\n", WIDE, "name of its own"),
        ("id,a,b,\n1,x,y,z\n", WIDE, "no name"),
        ("id,a,b\n1,1,0\nTotal,1,0\n", WIDE, "summary"),
        (HEADER + "1,a,x\n\0\0", {}, "damaged"),
        (b"\x1f\x8b\x08" + bytes(20), {}, "cannot be unpacked"),
        (b"\xd0\xcf\x11\xe0" + bytes(20), {}, "old .xls"),
        ('[{"id": 1, "annotations": [', {}, "cut short"),
        ([{"id": 1, "data": {}, "annotations": [3]}], {}, "Task number 1"),
    ],
)
def test_ambiguous_or_damaged_file_gets_its_cause(content, options, message):
    with pytest.raises(ValueError, match=message):
        load(content, **options)


def test_row_after_a_gap_or_with_another_separator_in_it_is_no_header():
    assert load("key,a\n\ns1,x\ns2,y\ns3,z", **WIDE).items.tolist() == ["s1", "s2", "s3"]
    assert triples(load("key\ta\nGlass, P.\tx\nBach, J.\tx", **WIDE)) == {
        ("Glass, P.", "a", "x"),
        ("Bach, J.", "a", "x"),
    }


def test_numbered_annotators_may_vote_their_own_numbers():
    table = pd.DataFrame([[0, 1], [1, 0], [0, 1]])
    assert load(table.to_csv(), **WIDE).to_frame()["label"].tolist() == [0, 1, 1, 0, 0, 1]


@pytest.mark.parametrize(
    "label",
    [
        "классика".encode("cp1251"),
        "да".encode("cp1251"),
        "是".encode("gbk"),
        "ロック".encode("shift_jis"),
        "rené".encode("mac_roman"),
        "sí".encode("mac_roman"),
        "wé ".encode() + "wé".encode("cp1252"),
    ],
)
def test_another_encoding_is_refused_or_gets_a_warning_even_in_one_short_cell(label):
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises((UserWarning, ValueError), match=r"1252.*UTF-8"),
    ):
        load(HEADER.encode() + b"1,a," + label + b"\n")


@pytest.mark.parametrize("label", ["½ ° €", "→✓😀", "Ã©", "是", "\x1b[1mé\x1b[0m"])
def test_valid_utf8_is_never_taken_for_anything_else(label):
    assert load(with_labels(label, label).encode()).classes.tolist() == [label]


@pytest.mark.parametrize(
    "bins", [("[0,10]", "(10,20]"), ("[-0.5, 2.5)", "[2.5, 1e+03]"), ("[0, 10]", "(10, inf)")]
)
def test_a_closed_bin_beside_an_open_one_is_a_class_and_no_list_of_tags(bins):
    votes = load(HEADER + "".join(f'{n},a,"{name}"\n' for n, name in enumerate(bins)))
    assert votes.to_frame()["label"].tolist() == list(bins)


def test_lists_of_two_numbers_are_tags():
    assert load(HEADER + '1,a,"[0, 10]"\n2,a,"[10, 20]"\n').classes.tolist() == [0, 10, 20]


def test_a_url_is_only_the_name_of_a_local_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OSError, match="No such file"):
        load_votes("file:///" + __file__)


def test_open_file_names_any_encoding_and_stays_open(tmp_path):
    (tmp_path / "v.csv").write_text(HEADER + "1,a,классика", encoding="cp1251")
    with open(tmp_path / "v.csv", encoding="cp1251") as file:
        assert load_votes(file).classes.tolist() == ["классика"]
        assert not file.closed


@pytest.mark.parametrize("late", ["s" * 200_000, 'a "b", c'])
def test_unusual_id_far_down_a_file_is_read_whole(late):
    rows = io.StringIO()
    csv.writer(rows).writerows([[late, "a", "y"], [late + "2", "a", "x"]])
    votes = load(HEADER + "".join(f"{n},a,x\n" for n in range(900)) + rows.getvalue())
    assert votes.items.tolist() == [*map(str, range(900)), late, late + "2"]
    assert np.flatnonzero(np.asarray(votes) == "y").tolist() == [900]


def test_large_file_with_empty_lines_matches_pandas():
    rng = np.random.default_rng(0)
    item, turn = np.divmod(np.arange(6_000), 5)
    frame = pd.DataFrame({"item": item * 7919, "annotator": turn, "label": rng.integers(3, size=len(item))})
    frame = frame.astype(str).radd(["a long song ", "é", "genre "])
    lines = frame.to_csv(index=False).splitlines(keepends=True)
    text = "".join(line + "\n" * (rng.random() < 0.01) for line in lines)
    assert load(text).to_frame().to_numpy().tolist() == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    ("labels", "options", "classes", "expected"),
    [
        (["3,5", "4", "−1,25"], {"scale": "interval"}, [-1.25, 3.5, 4], [3.5, 4, -1.25]),
        (["1.250", "2"], {"scale": "interval"}, [1.25, 2], [1.25, 2]),
        (["10", "2,5", "2.5"], {"scale": "ordinal"}, [2.5, 10], [10, 2.5, 2.5]),
        (["HIGH", "low"], {"scale": "ordinal", "classes": ["low", "high"]}, ["low", "high"], ["high", "low"]),
        (["2.0", "1"], {"scale": "ordinal", "classes": [3, 2, 1]}, [3, 2, 1], [2, 1]),
        (["01", "1"], {"classes": ["01", "1"]}, ["01", "1"], ["01", "1"]),
        (["a|b"], {"classes": ["c", "a|b"]}, ["a|b", "c"], ["a|b"]),
    ],
)
def test_ratings_and_listed_classes(labels, options, classes, expected):
    votes = load(with_labels(*labels), **options)
    assert (votes.classes.tolist(), list(votes)) == (classes, expected)
    assert votes.scale == options.get("scale", "nominal")


def test_measurements_are_neither_free_text_nor_too_many_classes():
    values = np.arange(6000) / 7
    assert list(load(with_labels(*values), scale="interval")) == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,a,1,0\n1,b,,\n,,,\n1,c,0,0\n", [{"x"}, set()]),
        ("1,a,0,0\n", [set()]),
        ("1,a,X,\n1,b,,\n,,,\n", [{"x"}, set()]),
        ("1,a,TRUE,no\nid,rater,x,y\n1,b,1.0,0.0\n", [{"x"}, {"x"}]),
    ],
)
def test_one_column_per_tag(text, expected):
    votes = load("id,rater,x,y\n" + text, item="id", label=["y", "x"])
    assert (votes.classes.tolist(), votes.to_frame()["label"].tolist()) == (["y", "x"], expected)


def test_rows_without_ids_keep_their_positions():
    with pytest.warns(UserWarning, match="empty row 3"):
        votes = load("a,b\nx,y\n,\ny,\n,\n", layout="wide", annotator=["a", "b"], items=range(3))
    assert triples(votes) == {(0, "a", "x"), (0, "b", "y"), (2, "a", "y")}


class TestSurvey:
    TEXT = "Timestamp,Email Address,s1,s2,Any comments?\n10:00,b,pop,rock,fun\n10:00,a,rock,,\n"

    def test_people_are_found_and_free_text_is_left_out(self):
        with pytest.warns(UserWarning, match="free text in 'Any comments"):
            assert triples(load(self.TEXT, layout="survey")) == TWO | {("s2", "b", "rock")}
        assert triples(load(self.TEXT, layout="survey", item=["s1"])) == TWO

    def test_a_question_about_a_comment_is_an_item(self):
        text = "Name,Rate the first comment,Rate the last comment\na,rude,kind\nb,kind,rude\n"
        assert len(load(text, layout="survey")) == 2

    def test_anonymous_people_are_numbered(self):
        text = "ID,Start time,Email,Name,s1\n1,10:00,anonymous,,rock\n2,10:00,anonymous,,pop\n"
        assert triples(load(text, layout="survey")) == {("s1", "0", "rock"), ("s1", "1", "pop")}

    def test_read_as_a_wide_table_it_gets_a_warning(self):
        with pytest.warns(UserWarning, match="layout='survey'"):
            load("Timestamp,s1,s2\n10:00,x,y\n10:05,y,y\n", layout="wide")


class TestSeveralFiles:
    @staticmethod
    def write(folder, files):
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(
                gzip.compress(text.encode()) if name.endswith("gz") else text.encode()
            )
        return [folder / name for name in files]

    def test_each_file_has_its_own_format_and_may_name_its_annotator(self, tmp_path):
        files = {
            "a.csv.gz": "Label;Item\nrock;s1\n",
            "batch.json": '{"id": "s1", "user": "b", "label": "pop"}',
        }
        paths = self.write(tmp_path, files)
        self.write(tmp_path, {".DS_Store": "\0", "~$a.xlsx": "x"})
        assert triples(load_votes(tmp_path)) == triples(load_votes(paths)) == TWO

    @pytest.mark.parametrize(
        ("files", "options", "message"),
        [
            ({}, {}, "no files"),
            ({"a.csv": "id,label\n1,x", "README": "Hello"}, {}, "README: None of the columns"),
            ({"1/a.csv": "id,label\n1,x", "2/a.csv": "id,label\n2,x"}, {}, "same name"),
            ({"a.csv": "id,who,label\n1,p,x\n1,q,x\n2,p,y\n2,q,y\n"}, {}, "annotator"),
            ({"a.csv": "p,q\nx,y", "b.csv": "p,q\nx,x"}, {**WIDE, "annotator": ["p", "q"]}, "no ids"),
        ],
    )
    def test_doubtful_files_are_refused(self, tmp_path, files, options, message):
        with pytest.raises(ValueError, match=message):
            load_votes(self.write(tmp_path, files), **options)


class TestItems:
    @pytest.mark.parametrize(
        "items",
        [
            [3, 5, 7],
            range(3, 8, 2),
            np.array([3.0, 5.0, 7.0]),
            np.array([3, 5, 7], dtype=np.uint8),
            pd.Series([3, 5, 7], index=[7, 3, 5], dtype="Int64"),
            pd.CategoricalIndex([3, 5, 7], categories=[7, 5, 3]),
        ],
    )
    @pytest.mark.parametrize("seven", ["7", "7.0", "007"])
    def test_numbers_match_their_text(self, items, seven):
        votes = load(HEADER + f"{seven},a,x\n3,a,y\n", items=items)
        assert votes.items.tolist() == [3, 5, 7]
        assert votes.answered.tolist() == [True, False, True]
        assert np.asarray(votes[votes.answered]).tolist() == ["y", "x"]

    def test_long_integers_are_not_rounded(self):
        votes = load(HEADER + f"{2**62 + 1},a,x\n", items=[2**62, 2**62 + 1])
        assert votes.answered.tolist() == [False, True]

    def test_accents_and_spaces_match_and_the_callers_ids_are_kept(self):
        items = np.array(["b ", "e\u0301"], dtype=object)
        votes = load(HEADER + "é,a,x\nb,a,y\n", items=items)
        assert triples(votes) == {("e\u0301", "a", "x"), ("b ", "a", "y")}
        assert not np.shares_memory(votes.items, items)

    @pytest.mark.parametrize(
        ("ids", "items", "message"),
        [
            (["007", "7"], [7], "both match 7"),
            (["1", "2"], pd.RangeIndex(2), r"lacks, such as \['2'\]"),
            (["007"], ["7"], "lacks"),
            (["9" * 25], [2**63 - 1], "lacks"),
            (["1"], [1, 1], "repeats"),
            (["1"], [1, "1"], "written '1'"),
            (["1"], [1, None], "missing"),
            (["1"], {1, 2}, "in order"),
            (["1"], pd.DataFrame({"f": [1]}), "features.index"),
        ],
    )
    def test_doubtful_match_is_refused(self, ids, items, message):
        with pytest.raises(ValueError, match=message):
            load(HEADER + "".join(f"{one},a,x\n" for one in ids), items=items)


class TestMechanicalTurk:
    # As in a real batch, the header ends in Approve and Reject, and the rows are two cells shorter.
    HEADER = "HITId,WorkerId,AssignmentStatus,Input.song,Answer.genre,Approve,Reject\n"

    def test_rejected_assignments_are_left_out_aloud(self):
        rows = (
            "H1,a,Approved,s1,rock\nH1,b,Submitted,s1,pop\nH1,c,Rejected,s1,spam\nH2,c,Submitted,s2,x,,lazy\n"
        )
        with pytest.warns(UserWarning, match=r"rejected assignments \(2\)"):
            votes = load(self.HEADER + rows + self.HEADER, item="Input.song")
        assert triples(votes) == TWO
        assert (votes.items.tolist(), votes.classes.tolist()) == (["s1", "s2"], ["pop", "rock"])

    def test_no_box_ticked_is_a_vote_for_no_tags(self):
        text = self.HEADER + "H1,a,Approved,s1,rock|pop\nH1,b,Approved,s1,\n"
        assert load(text, label_separator="|").to_frame()["label"].tolist() == [{"rock", "pop"}, set()]

    @pytest.mark.parametrize("answer", [{"label": "pop"}, {"rock": False, "pop": True}, "pop"])
    def test_one_question_in_task_answers(self, answer):
        frame = pd.DataFrame(
            {"HITId": ["H"], "WorkerId": "a", "Answer.taskAnswers": json.dumps([{"genre": answer}])}
        )
        assert triples(load(frame.to_csv(index=False))) == {("H", "a", "pop")}

    @staticmethod
    def batch(*forms):
        answers = [json.dumps([form]) for form in forms]
        frame = pd.DataFrame({"HITId": "s1", "WorkerId": list("ab"), "Answer.taskAnswers": answers})
        return frame.to_csv(index=False)

    @pytest.mark.parametrize(
        "forms",
        [
            [{"genre": {"label": "rock"}, "why": "loud"}, {"genre": {"label": "pop"}}],
            [{"genre": "rock", "comments": "none"}, {"genre": "pop", "comments": "none"}],
            [
                {"rock": {"on": True}, "pop": {"on": False}},
                {"rock": {"on": False}, "pop": {"on": True}, "x": "hm"},
            ],
        ],
    )
    def test_text_box_beside_the_question_is_ignored(self, forms):
        assert triples(load(self.batch(*forms))) == TWO

    @pytest.mark.parametrize(
        "text",
        [
            "Answer.genre,Answer.why\ns1,a,Approved,rock,it is so loud\ns1,b,Approved,pop,\n",
            "Answer.feedback,Answer.genre\ns1,a,Approved,,rock\ns1,b,Approved,thanks,pop\n",
            "Answer.pop.on,Answer.rock.on\ns1,a,Approved,false,true\ns1,b,Approved,TRUE,FALSE\n",
            "Answer.g.pop,Answer.g.rock\ns1,a,Approved,false,true\ns1,b,Approved,true,false\n",
        ],
    )
    def test_one_question_among_several_columns(self, text):
        assert triples(load("HITId,WorkerId,AssignmentStatus," + text)) == TWO

    def test_plain_checkbox_is_a_tag_of_its_name(self):
        text = "HITId,WorkerId,AssignmentStatus,Answer.spam\ns1,a,Approved,on\ns1,b,Approved,\n"
        assert load(text).to_frame()["label"].tolist() == [{"spam"}, set()]

    def test_question_is_chosen_among_columns_of_options(self):
        text = "HITId,WorkerId,AssignmentStatus,Answer.g.pop,Answer.g.rock,Answer.m.sad\n"
        text += "s1,a,Approved,false,true,true\n"
        assert triples(load(text, label="Answer.g")) == {("s1", "a", "rock")}

    def test_two_questions_need_a_choice(self):
        text = self.batch(*({"genre": {"label": genre}, "mood": "glad"} for genre in ("rock", "pop")))
        with pytest.raises(ValueError, match=r"'Answer.genre', 'Answer.mood'"):
            load(text)
        assert triples(load(text, label="genre")) == triples(load(text, label="Answer.genre")) == TWO


class TestProdigy:
    @staticmethod
    def lines(*rows):
        names = ["_input_hash", "_task_hash", "_session_id", "label", "answer"]
        return "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in rows)

    def test_a_proposed_label_is_accepted_or_rejected(self):
        rows = [(1, 7, "a", "SPAM", "accept"), (1, 7, "b", "SPAM", "reject"), (1, 7, "c", "SPAM", "ignore")]
        assert triples(load(self.lines(*rows))) == {("1", "a", "accept"), ("1", "b", "reject")}
        assert load(self.lines(*rows, (1, 8, "a", "RUDE", "reject"))).items.tolist() == ["7", "8"]


class TestLabelStudio:
    @staticmethod
    def task(*annotations, **data):
        return {
            "id": 1,
            "data": data,
            "annotations": [
                {
                    "completed_by": user,
                    "result": [{"from_name": name, "value": value} for name, value in results.items()],
                }
                for user, results in annotations
            ],
        }

    def test_control_is_the_label_and_data_may_be_the_item(self):
        task = self.task(
            ({"email": "a"}, {"genre": {"choices": ["rock"]}, "why": {"text": ["loud"]}}),
            ("b", {"genre": {"choices": ["pop"]}}),
            audio="s1",
            id="s1",
            label="imported",
            genre="imported",
        )
        assert triples(load([task], item="audio")) == TWO
        assert triples(load(task, item="data.id")) == TWO

    def test_several_controls_need_a_choice(self):
        task = self.task((1, {"stars": {"rating": 4}, "kind": {"taxonomy": [["pop", "soul"]]}}))
        with pytest.raises(ValueError, match="'stars', 'kind'"):
            load([task])
        assert triples(load([task], label="stars")) == {("1", "1", 4)}
        assert triples(load([task], label="kind")) == {("1", "1", "pop / soul")}

    def test_several_choices_make_tags_and_none_is_a_vote(self):
        task = self.task((1, {"g": {"choices": ["a", "b"]}}), (2, {"g": {"choices": ["a"]}}), (3, {}))
        assert load([task]).to_frame()["label"].tolist() == [{"a", "b"}, {"a"}, set()]

    def test_nothing_ticked_beside_single_choices_is_left_out_aloud(self):
        task = self.task((1, {"g": {"choices": ["a"]}}), (2, {"g": {"choices": ["b"]}}), (3, {}))
        with pytest.warns(UserWarning, match=r"nothing ticked \(1\).*label_separator"):
            assert load([task]).to_frame()["label"].tolist() == ["a", "b"]
        assert load([task], label_separator="|").to_frame()["label"].tolist() == [{"a"}, {"b"}, set()]

    @pytest.mark.parametrize("scale", ["nominal", "interval"])
    def test_no_rating_is_no_vote(self, scale):
        task = self.task((1, {"stars": {"rating": 4}}), (2, {}))
        assert triples(load([task], scale=scale)) == {("1", "1", 4)}

    def test_tasks_without_ids_are_numbered(self):
        tasks = [self.task((1, {"g": {"choices": [genre]}}), text=genre) for genre in ("rock", "pop")]
        for task in tasks:
            del task["id"]
        assert triples(load(tasks)) == {("0", "1", "rock"), ("1", "1", "pop")}
        assert load(tasks, item="text").items.tolist() == ["rock", "pop"]

    def test_several_results_of_one_control_are_no_tags(self):
        text = 'id,annotator,annotation_id,text,mood\n1,1,1,x,"[""glad"", ""sad""]"\n2,1,2,y,sad\n'
        with pytest.raises(ValueError, match="several results"):
            load(text, label="mood")

    def test_regions_are_refused(self):
        with pytest.raises(ValueError, match="regions"):
            load([self.task((1, {"box": {"x": 1, "y": 2, "rectanglelabels": ["cat"]}}))])

    @pytest.mark.parametrize("form", ["json-min", "csv"])
    def test_flat_exports_list_the_newest_annotation_first(self, form):
        several = {"choices": ["rock", "pop"]}
        rows = [
            [2, 1, 12, "2024-05-02T10:00:00Z", "x", several if form == "json-min" else json.dumps(several)],
            [2, 1, 11, "2024-05-01T10:00:00Z", "x", "jazz"],
            [1, 1, 10, "2024-04-01T10:00:00Z", "x", "pop"],
            [3, None, None, None, "x", None],
        ]
        names = ["id", "annotator", "annotation_id", "created_at", "label", "genre"]
        frame = pd.DataFrame(rows, columns=names, dtype=object)
        text = frame.to_csv(index=False) if form == "csv" else frame.to_json(orient="records")
        with pytest.raises(ValueError, match="Name the answers with label"):
            load(text)
        votes = load(text, label="genre", duplicates="last")
        assert votes.items.tolist() == ["2", "1", "3"]
        assert votes.to_frame()["label"].tolist() == [{"rock", "pop"}, {"pop"}]


class TestExcel:
    ROWS = [["item", "annotator", "label"], [7, "007", True, "a note"], [], [8.0, "b", "NA"]]

    def test_sheet_of_votes_is_found_and_cells_are_read_as_shown(self):
        content = workbook(notes=[["Made on Monday"]], votes=self.ROWS)
        assert triples(load(content)) == {("7", "007", "TRUE"), ("8", "b", "NA")}

    def test_two_sheets_of_votes_are_refused(self):
        with pytest.raises(ValueError, match="'one', 'two'"):
            load(workbook(one=self.ROWS, two=self.ROWS))

    @pytest.mark.parametrize("number", [1234567890123450000, 1.23456789012345e18])
    def test_id_that_excel_rounded_is_refused(self, number):
        with pytest.raises(ValueError, match="rounded"):
            load(workbook(votes=[self.ROWS[0], [number, "a", "x"]]))

    def test_other_zip_archive_is_refused(self):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr("votes.csv", HEADER)
        with pytest.raises(ValueError, match="Unpack"):
            load(file.getvalue())

    def test_missing_openpyxl_names_the_extra(self, monkeypatch):
        content = workbook(votes=self.ROWS)
        monkeypatch.setitem(sys.modules, "openpyxl", None)
        with pytest.raises(ImportError, match=r"\[excel\]"):
            load(content)


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("dog/answer.csv", ["question", "worker", "answer"]),
        ("duck/answer.csv", ["question", "worker", "answer"]),
        ("music/mturk_answers.csv", ["Input.song", "WorkerID", "Answer.pred_label"]),
    ],
)
def test_real_answers_match_pandas(data_dir, name, columns):
    frame = pd.read_csv(data_dir / "crowd" / name, dtype={columns[1]: str})[columns]
    items = np.unique(frame[columns[0]])
    votes = load_votes(data_dir / "crowd" / name, items=items)
    assert votes.items.tolist() == items.tolist()
    assert triples(votes) == set(map(tuple, frame.to_numpy().tolist()))


def test_parquet_and_frames_are_read_like_their_csv(tmp_path):
    frame = pd.DataFrame(
        {"task": [7, 7, 2**60 + 1], "worker": ["a", "b", "a"], "answer": [["x", "y"], ["x"], []]}
    )
    frame.set_index("task").to_parquet(tmp_path / "votes")
    expected = triples(load(frame.to_csv(index=False)))
    assert triples(load_votes(tmp_path / "votes")) == triples(load_votes(frame)) == expected
    assert (str(2**60 + 1), "a", frozenset()) in expected


@pytest.mark.parametrize("names", ["Annotator{}_ID,Annotator{}_Response", "worker_{},label_{}"])
def test_numbered_pairs_of_columns_are_the_votes_of_those_people(names):
    text = f"item,{names.format(1, 1)},{names.format(2, 2)}\ni,ann,x,bo,y\nj,bo,x,,\n"
    assert triples(load(text)) == {("i", "ann", "x"), ("i", "bo", "y"), ("j", "bo", "x")}
