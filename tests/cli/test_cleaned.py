"""cleaned.csv is the user's own table, and report.html tells what was found."""

import csv
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

LINE = "labels pets.csv --label kind -o out"
ADDED = ["label_before", "label_suggested", "label_error_probability", "label_changed_by"]


def cells(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.fixture
def plain(pets):
    table, truth = pets
    size = (pd.factorize(truth, sort=True)[0] + np.arange(150) % 7 / 10).round(1)
    return table[["id", "kind"]].assign(size=size), truth


def test_only_checked_labels_change_unless_the_model_is_applied(run, plain, sheet):
    table, truth = plain
    odd = [" spaced ", "007", "1.50", "NA", "a\r\nb", "c\rd", 'say "é"', "x" * 40_000, "", "-5"]
    table.assign(**{" Note ": odd * 15}).to_csv("pets.csv", index=False, lineterminator="\r\n")
    wrong = table["id"][table["kind"] != truth.to_numpy()].tolist()
    Path("checked.csv").write_text(
        f"item,checked\n{wrong[0]},{truth[wrong[0]].upper()}\n{wrong[1]},[drop]\n{wrong[2]},[unsure]\n"
    )
    assert "--apply" in run(f"{LINE} --checked checked.csv --ignore note").out
    expected = [row for row in cells("pets.csv") if row[0] != wrong[1]]
    next(row for row in expected if row[0] == wrong[0])[1] = truth[wrong[0]]
    assert [row[:4] for row in cells("out/cleaned.csv")] == expected
    cleaned, labels = (sheet(f"out/{name}.csv") for name in ("cleaned", "labels"))
    assert list(cleaned)[4:] == ADDED
    assert cleaned.set_index("id")["label_changed_by"].loc[lambda by: by != ""].to_dict() == {
        wrong[0]: "reviewer"
    }
    assert cleaned["label_before"].tolist() == table["kind"][table["id"] != wrong[1]].tolist()
    assert not Path("out/cleaned.xlsx").exists()
    assert labels["given"].tolist() == table["kind"].tolist()
    assert (labels["is_changed"] == "True").tolist() == (labels["label"] != labels["given"]).tolist()

    run(f"{LINE} --apply --ignore note")
    applied = sheet("out/cleaned.csv").set_index("id")
    assert (applied["kind"] == truth[applied.index]).mean() > 0.97
    assert ((applied["label_changed_by"] != "") == (applied["kind"] != applied["label_before"])).all()


def test_a_label_is_put_in_as_the_table_spells_it_and_taken_names_get_a_suffix(run, plain, sheet):
    table = plain[0].assign(
        kind=plain[0]["kind"].map({"cat": "1.0", "dog": "2.0", "fish": "3.0"}), label_before="x"
    )
    table.to_csv("pets.csv", index=False)
    Path("checked.csv").write_text("item,checked\n0000,1\n0001,2\n0002,3\n")
    run(f"{LINE} --checked checked.csv")
    cleaned = sheet("out/cleaned.csv")
    assert cleaned["kind"][:3].tolist() == ["1.0", "2.0", "3.0"]
    assert list(cleaned) == [*table, *(f"{name}_2" for name in ADDED)]


def test_tags_in_a_column_each_are_put_in_as_the_table_ticks_them(run, plain, sheet):
    kind = plain[0]["kind"]
    ticks = {"wet": np.where(kind == "cat", "no", "yes"), "furry": np.where(kind == "fish", "no", "yes")}
    plain[0].drop(columns="kind").assign(**ticks).to_csv("pets.csv", index=False)
    Path("checked.csv").write_text("item,checked\n0000,furry\n0001,wet\n0002,[]\n")
    run("labels pets.csv --label wet furry -o out --checked checked.csv")
    cleaned = sheet("out/cleaned.csv")
    assert cleaned[["wet", "furry"]][:3].to_numpy().tolist() == [["no", "yes"], ["yes", "no"], ["no", "no"]]
    assert cleaned["wet"][3:].tolist() == ticks["wet"][3:].tolist()


def test_a_formula_stays_as_it_is_and_is_text_in_the_workbook(run, plain, sheet):
    plain[0].assign(note=["=1+1", "bell\x07", "#N/A"] * 50).to_csv("pets.csv", index=False)
    assert "open cleaned.xlsx" in run(LINE).out
    assert sheet("out/cleaned.csv")["note"][0] == "=1+1"
    page = openpyxl.load_workbook("out/cleaned.xlsx").active
    assert [(page[at].value, page[at].data_type) for at in ("A2", "D2", "D4")] == [
        ("0000", "s"),
        ("=1+1", "s"),
        ("#N/A", "s"),
    ]
    assert page["C3"].value == plain[0]["size"][1]


def test_for_votes_it_holds_the_consensus_beside_the_items(run, crowd, sheet):
    Path("checked.csv").write_text("item,checked\ni0,cat\ni1,[drop]\n")
    run("votes votes.csv --items items.csv --checked checked.csv -o out")
    cleaned, labels = sheet("out/cleaned.csv"), sheet("out/labels.csv").drop(1)
    assert cleaned[["id", "size"]].to_numpy().tolist() == sheet("items.csv").drop(1).to_numpy().tolist()
    assert cleaned["label"].tolist() == labels["label"].tolist()
    assert cleaned.loc[0, ["label", "label_before", "label_changed_by"]].tolist() == [
        "cat",
        "dog",
        "reviewer",
    ]


def test_long_class_codes_keep_their_digits_beside_a_row_without_a_label(run, plain, sheet):
    codes = {"cat": "43211503", "dog": "43211507", "fish": "43211509"}
    plain[0].assign(kind=["", *plain[0]["kind"].map(codes)[1:]]).to_csv("pets.csv", index=False)
    run(LINE)
    assert set(sheet("out/review.csv")["given"]) == {"", *codes.values()}
    assert sheet("out/cleaned.csv")["kind"][0] == ""


def test_the_report_shows_errors_as_text_and_leaves_out_ignored_columns(run, plain):
    table, truth = plain
    table = table.assign(id="mail" + table["id"], secret="hush", note="<script>alert(1)</script>")
    table.to_csv("pets.csv", index=False)
    run(f"{LINE} --id id --ignore secret id")
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "This report holds data" in report
    assert "&lt;script&gt;alert(1)" in report
    assert not re.search(r"<script|hush|secret|mail0|https?:|<link", report)
    (given, true), n = next(
        iter(
            pd.Series(zip(table["kind"], truth, strict=True))[table["kind"] != truth.to_numpy()]
            .value_counts()
            .items()
        )
    )
    assert re.search(rf"<td>{given}</td><td>{true}</td><td[^>]*>0</td><td[^>]*>{n}</td>", report)


def test_the_report_says_whom_to_trust(run, crowd):
    crowd.rename("checked").rename_axis("item").to_csv("checked.csv")
    run("votes votes.csv --checked checked.csv -o out")
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "You have checked them all: 8 of the 80" in report
    assert re.findall(r"<td>(ann|bo|cy)</td><td[^>]*>80</td><td[^>]*>(\d+)%", report)[0][0] == "ann"


@pytest.mark.parametrize("options", ["", "--label-separator |"])
def test_the_report_corrects_the_shares_by_the_random_sample(run, crowd, options):
    """The majority calls 8 of the 40 cats a dog."""
    run(f"votes votes.csv {options} -o out")
    assert "really is" not in Path("out/report.html").read_text(encoding="utf-8")
    crowd.rename("checked").rename_axis("item").to_csv("all.csv")
    run(f"votes votes.csv {options} -o out --checked all.csv")
    section = Path("out/report.html").read_text(encoding="utf-8").partition("really is")[2]
    shares = re.findall(r"<td>(cat|dog)</td><td[^>]*>(\d+)%</td><td[^>]*>(\d+)%", section)
    assert sorted(shares) == [("cat", "40", "50"), ("dog", "60", "50")]
