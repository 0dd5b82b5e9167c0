import gzip
import io

import pandas as pd
import pytest

from sklearn_noisyml.datasets._tables import read_table

ROWS = [
    ["Label", "to be checked", "", ""],
    [""] * 4,
    ["", "ID", " LABEL", "note"],
    ["", "007", "NA ", "a; b"],
    [""] * 4,
    ["", "8", "é", ""],
]


def as_text(separator):
    return "\r\n".join(separator.join(f'"{cell}"' for cell in row) for row in ROWS) + "\r\n"


def as_workbook():
    pd.DataFrame(ROWS).to_excel(file := io.BytesIO(), header=False, index=False)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [as_text(";").encode("cp1252"), gzip.compress(as_text("\t").encode("utf-16"), mtime=0), as_workbook()],
    ids=["csv", "tsv.gz", "xlsx"],
)
@pytest.mark.parametrize("required", [["label"], ["label", "ID"]])
def test_cells_are_text_under_the_files_own_row_numbers(content, required):
    assert read_table(io.BytesIO(content), required).to_dict("index") == {
        4: {"ID": "007", "label": "NA", "note": "a; b"},
        6: {"ID": "8", "label": "é", "note": ""},
    }


@pytest.mark.parametrize(
    ("text", "message"), [("id,x\n1,2\n", "'label' is not a column.*'id', 'x'"), ("label,x,x\n", "named 'x'")]
)
def test_missing_and_doubled_columns_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        read_table(io.StringIO(text), ["label"])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_verbatim_keeps_names_and_cells_as_written_in_the_same_rows(line_end):
    lines = ["Songs", ", id ,Label,", "0, 007,e\u0301\xa0", "", ", id ,Label", '1,"a\r\nb ",  ,']
    text = line_end.join([*lines, ""])
    exact = read_table(io.StringIO(text, newline=""), ["label"], header=["id"], verbatim=True)
    assert exact.columns.tolist() == ["", " id ", "Label"]
    assert exact.to_numpy().tolist() == [["0", " 007", "e\u0301\xa0"], ["1", "a\r\nb ", "  "]]
    assert exact.index.equals(read_table(io.StringIO(text), ["label"], header=["id"]).index)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'a,b\n1, "x"\n', [["1", "x"]]),
        (b'a,b\n1, "x, y"\n', [["1", "x, y"]]),
        (b'[{"a": 1.0, "b": " x"}, {"a": [2]}]', [["1.0", " x"], ["[2]", ""]]),
        (as_workbook(), [["007", "NA ", "a; b"], ["8", "é", ""]]),
    ],
    ids=["quote after a space", "with a separator", "json", "xlsx"],
)
def test_verbatim_cells_of_each_format(content, expected):
    assert read_table(io.BytesIO(content), verbatim=True).to_numpy().tolist() == expected


TEXTS = {
    "a few hold separators": ["Owls hoot", "Rain; wind; hail", "Tits sing", "a|b|c", "One, two, three"],
    "all hold semicolons": ["Rain; wind; hail", "Sun; dust; heat", "Ice; fog; snow"],
    "all hold a comma": ["Ek, Ida", "Berg, Jo", "Lund, Kim"],
    "most hold some": ["a;b", "c;d;e", "f", "g;h;i;j", "k;l"],
}


@pytest.mark.parametrize("texts", TEXTS.values(), ids=TEXTS)
class TestSeparatorsWithinTexts:
    @pytest.mark.parametrize("separator", ",;\t|")
    @pytest.mark.parametrize("columns", [["text"], ["id", "text"], ["text", "id"]], ids="-".join)
    def test_narrow_table_is_read_as_pandas_wrote_it(self, texts, separator, columns):
        frame = pd.DataFrame({"id": map(str, range(len(texts))), "text": texts})[columns]
        table = read_table(io.StringIO(frame.to_csv(index=False, sep=separator)), header=["text"])
        assert table.to_dict("list") == frame.to_dict("list")

    @pytest.mark.parametrize("verbatim", [False, True])
    def test_one_column_needs_no_quotes(self, texts, verbatim):
        table = read_table(io.StringIO("\n".join(["text", *texts])), header=["text"], verbatim=verbatim)
        assert table.to_dict("list") == {"text": texts}


@pytest.mark.parametrize("top", ["Birds\nid,name", "Birds; May\n\nid,name", "Birds\n\nid, name"])
def test_two_columns_below_a_title_are_not_one(top):
    rows = "\n1,owl\n2,tit\n3,wren\n".replace(",", ", " if top.endswith(" name") else ",")
    assert read_table(io.StringIO(top + rows), ["name"])["name"].tolist() == ["owl", "tit", "wren"]


@pytest.mark.parametrize("rows", ["1,a\n2,b, c\n3,d\n", "1,a, b\n2,c, d\n3,e, f\n"], ids=["one", "all"])
def test_unquoted_separators_in_a_second_column_are_refused(rows):
    with pytest.raises(ValueError, match="more cells than the header"):
        read_table(io.StringIO("id,text\n" + rows), header=["text"])


@pytest.mark.parametrize(
    ("names", "separator"),
    [
        (["id", "Price, EUR", "label"], ";"),
        (["id", "Stars (1; 5)", "label"], ","),
        (["Say\nwhy", "label"], ";"),
    ],
)
def test_a_name_may_hold_another_separator_or_a_line_break(names, separator):
    text = pd.DataFrame([["1,5"] * len(names)], columns=names).to_csv(index=False, sep=separator)
    assert list(read_table(io.StringIO("Export, in May\n" + text), ["label"])) == names
