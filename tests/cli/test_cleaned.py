"""cleaned.csv is the user's own table."""

import csv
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
