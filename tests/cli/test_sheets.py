"""Review sheets, on their way out and back."""

import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sklearn_noisyml import Project, Votes
from sklearn_noisyml.project._folder import Folder
from sklearn_noisyml.project._options import Options
from sklearn_noisyml.project._spreadsheets import to_csv
from sklearn_noisyml.project._task import Task
from sklearn_noisyml.project.answers import read_sheets, sheet_key
from sklearn_noisyml.project.columns import Columns, Decision
from sklearn_noisyml.project.input import Items, Table

# Each id, and what a spreadsheet program saves in its place.
REWRITTEN = {
    "007": "7",
    "7": "7",
    "1e5": "1.00E+05",
    "3-4": "04-Mar",
    "MARCH1": "01-Mar",
    "true": "TRUE",
    "123456789012345678": "1.23457E+17",
    "猫": "?",
    "=1+1": "'=1+1",
}


def items_of(ids, is_numbered=False, votes=None, **columns):
    """A task of a few rows, which is too small for `Project`."""
    cells = pd.DataFrame(columns, index=range(len(ids)), dtype=object)
    items = Items(
        ids=pd.RangeIndex(len(ids)) if is_numbered else pd.Index(ids, dtype=object),
        is_numbered=is_numbered,
        cells=cells,
        votes=Votes(["cat"] * len(ids), classes=["cat", "dog", "-x"]) if votes is None else votes,
        table=Table(cells.assign(kind="cat"), "csv", (len(columns),)),
    )
    return Task.of(items, Columns(dict.fromkeys(columns, Decision("feature", "text", ""))), Options())


def blank_sheet(task):
    sheet = pd.DataFrame({"item": task.id_texts, "checked": ""}).join(task.cells)
    sheet["item_key"] = list(map(sheet_key, task.keys))
    return pd.read_csv(io.BytesIO(to_csv(sheet)), dtype=str, keep_default_na=False)


def gold_from(tmp_path, task, *texts):
    files = [tmp_path / f"sheet{n}.csv" for n in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text, encoding="utf-8")
    found = {}
    for sheet in read_sheets(files, task, Folder(None)):
        found |= sheet.labels
    return [found.get(row) for row in range(len(task.ids))]


@pytest.mark.parametrize("fragile", REWRITTEN)
def test_an_id_survives_a_spreadsheet_that_sorts_deletes_and_rewrites(tmp_path, fragile):
    items = items_of([fragile, "a", "b", "c"])
    sheet = blank_sheet(items).assign(
        item=[REWRITTEN[fragile], "a", "b", "c"], checked=["Dog ", "", "'-x", "cat"]
    )
    assert gold_from(tmp_path, items, sheet.iloc[[2, 1, 0]].to_csv(sep=";")) == ["dog", None, "-x", None]


def test_without_ids_a_sheet_follows_its_rows_when_the_table_is_sorted(tmp_path):
    sheet = (
        blank_sheet(items_of(list("012"), True, text=list("aab"))).assign(checked=["cat", "", "dog"]).to_csv()
    )
    assert gold_from(tmp_path, items_of(list("012"), True, text=list("baa")), sheet) == ["dog", "cat", None]
    with pytest.raises(ValueError, match=r"'2' in row 4.*edited the table"):
        gold_from(tmp_path, items_of(list("012"), True, text=list("aac")), sheet)


def test_formulas_become_text_and_numbers_stay_numbers():
    cells = ["=A1", "+1 555", "-so", "@me", "-1+2", "'=A1", "-2.5", "a=b", "'tis"]
    written = to_csv(pd.DataFrame({"=name": cells})).decode().splitlines()
    assert written == ["'=name", "'=A1", "'+1 555", "'-so", "'@me", "'-1+2", "''=A1", "-2.5", "a=b", "'tis"]


def test_the_sheet_has_keys_only_for_fragile_ids_and_no_column_passes_for_one_of_its_own(run, pets, sheet):
    table = pets[0][["id", "weight", "is_old", "kind"]].rename(columns={"is_old": "Checked"})
    table.to_csv("zeros.csv", index=False)
    table.assign(id="pet" + table["id"]).to_csv("words.csv", index=False)
    for name in ("zeros", "words"):
        run(f"labels {name}.csv --label kind -o {name}")
    columns = [
        "item",
        "given",
        "suggested",
        "probability",
        "checked",
        "weight",
        "Checked (table)",
    ]
    assert list(sheet("words/review.csv")) == columns
    assert list(sheet("zeros/review.csv")) == [*columns, "item_key"]


def test_the_workbook_has_instructions_and_a_dropdown_and_comes_back(run, pets, sheet):
    table, truth = pets
    table.to_csv("pets.csv", index=False)
    run("labels pets.csv --label kind -o out")
    workbook = openpyxl.load_workbook("out/review.xlsx")
    page = workbook["review"]
    assert "[unsure]" in page["A1"].value
    assert page.data_validations.dataValidation[0].formula1 == "choices!$A$1:$A$5"
    assert [cell.value for cell in workbook["choices"]["A"]] == ["cat", "dog", "fish", "[unsure]", "[drop]"]
    assert {cell.data_type for row in page.iter_rows() for cell in row} == {"s", "n"}  # and no formula
    ids = [page[f"A{row}"].value for row in range(4, 10)]
    assert ids == sheet("out/review.csv")["item"][:6].tolist()
    for row, answer in enumerate([*truth[ids[:4]], "[Unsure]", "[drop]"], start=4):
        page[f"C{row}"] = answer
    workbook.save("out/review.xlsx")
    filled = Path("out/review.xlsx").read_bytes()
    run("labels pets.csv --label kind -o out")
    assert run("labels pets.csv --label kind -o out --checked out/review.xlsx").status == 0
    assert Path("out/review.xlsx").read_bytes() == filled
    assert sheet("out/review-answers.csv")["checked"].tolist() == [*truth[ids[:4]], "[unsure]", "[drop]"]
    assert set(sheet("out/review-2.csv")["item"]) == set(truth.index) - set(ids)
    assert Path("out/review-2.xlsx").exists()


@pytest.mark.parametrize("is_numbered", [False, True])
def test_a_sheet_that_was_sorted_without_its_keys_is_refused(tmp_path, is_numbered):
    items = items_of(["01", "02", "03", "04", "05"], is_numbered, text=list("abcde"))
    sheet = blank_sheet(items).assign(checked="cat")
    sheet.loc[[0, 1], "item_key"] = sheet["item_key"][[1, 0]].to_numpy()
    with pytest.raises(ValueError, match=r"name different items for '[01]' in row 2, '[12]' in row 3"):
        gold_from(tmp_path, items, sheet.astype({"item": int}).to_csv(index=False))


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        (
            ["a,cat\n\nb,cow\nc,ok"],
            "sheet0.csv: .* no class: 'cow' in row 4, 'ok' in row 5.*'cat', 'dog'.*\\[unsure].*\\[drop]",
        ),
        (["a,cat\nz,dog"], "unknown: 'z' in row 3"),
        (["a,cat", "b,cat\na,dog"], "sheet1.csv: Item 'a' .* row 3.* row 2 of .*sheet0"),
        (["1.23457E+17,cat"], "rounded"),
    ],
)
def test_a_faulty_sheet_is_refused_with_the_row(tmp_path, sheets, message):
    with pytest.raises(ValueError, match=message):
        gold_from(tmp_path, items_of(list("abc")), *(f"item,checked\n{rows}\n" for rows in sheets))


def test_a_sheet_that_is_not_filled_in_is_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match="'checked' is empty"):
        assert gold_from(tmp_path, items_of(["a"]), "item,checked\na,\n") == [None]


@pytest.mark.parametrize(
    ("cells", "other"),
    [
        (list("pqrs"), list("srqp")),
        ([f"{n} is a text that is longer than any date or number" for n in "5678"], list("wxyz")),
        (["0.51", "-1.2", "3", "4,25"], ["0.57", "1.3", "8", "4,5"]),
    ],
)
def test_the_sheet_of_another_table_is_refused(tmp_path, cells, other):
    sheet = blank_sheet(items_of(list("1234"), x=cells)).assign(checked="cat").to_csv()
    with pytest.raises(ValueError, match="In 4 of its 4 checked rows, 'x' is not"):
        gold_from(tmp_path, items_of(list("1234"), x=other), sheet)


@pytest.mark.filterwarnings("error")
def test_dates_and_numbers_that_a_spreadsheet_rewrote_are_no_other_table(tmp_path):
    items = items_of(list("1234"), day=[f"2020-01-0{n}" for n in "1234"], x=[f"{n}.50" for n in "1234"])
    sheet = blank_sheet(items).assign(
        checked="cat", day=[f"{n}/1/20" for n in "1234"], x=[f"{n},5" for n in "1234"]
    )
    assert gold_from(tmp_path, items, sheet.to_csv()) == ["cat"] * 4


def test_a_checked_half_star_may_have_a_decimal_comma(tmp_path):
    stars = Votes([[3.5], [4]], scale="ordinal")
    assert gold_from(tmp_path, items_of(list("ab"), votes=stars), "item;checked\na;3,5\nb;4\n") == [3.5, 4]


@pytest.mark.parametrize(
    "keys",
    [
        ["k12a264cda905f43a", "k783eb168628c1c6c", "kf7fe6b078869bc1a", "kd7021e070e08818c"],
        ["k12a264cda905f43a", "kc326356d944ebcc6", "k41ac4b139c64ad15", "kea72790065af6312"],
    ],
    ids=["pandas 2", "pandas 3"],
)
def test_the_keys_that_an_earlier_release_wrote_find_their_rows(tmp_path, keys):
    columns = {"a": [str(i % 3) for i in range(24)], "b": [str(i % 4) for i in range(24)]}
    sheet = pd.DataFrame({"item": "0", "checked": "dog", "item_key": keys}).to_csv(index=False)
    found = gold_from(tmp_path, items_of(range(24), is_numbered=True, **columns), sheet)
    assert [row for row, label in enumerate(found) if label] == [0, 7, 19, 23]


def test_equal_rows_have_keys_of_their_own():
    task = items_of(range(13), is_numbered=True, a=["1"] * 11 + ["10", "11"])
    assert len(set(map(sheet_key, task.keys))) == 13


def test_a_sheet_that_shares_no_column_with_the_table_is_judged_by_its_given_labels(tmp_path):
    sheet = pd.DataFrame({"item": list("1234"), "given": "dog", "checked": "dog", "x": list("pqrs")})
    task = items_of(list("1234"), y=list("pqrs"))
    with pytest.raises(ValueError, match="'given' is not what the table has"):
        gold_from(tmp_path, task, sheet.to_csv())
    assert gold_from(tmp_path, task, sheet.assign(checked="cat").to_csv()) == ["cat"] * 4


def test_the_workbook_of_a_wide_table_has_only_its_most_telling_columns(run, pets):
    table = pets[0][["id", "weight", "story", "kind"]]
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 40)).round(2)).add_prefix("x")
    numbers.join(table).to_csv("pets.csv", index=False)
    run("labels pets.csv --label kind --encoder none -o out")
    header = [cell.value for cell in openpyxl.load_workbook("out/review.xlsx")["review"][3]]
    assert header == ["item", "given", "checked", "story", *numbers.columns[:11], "item_key"]


def test_a_sheet_that_is_answered_from_the_top_holds_the_random_checks(run, crowd, sheet):
    run("votes votes.csv -o out")
    asked = sheet("out/review.csv")[:40]
    assert asked["item"].tolist() == Project.open("out").to_check(40)["item"].tolist()
    asked.assign(checked=crowd[asked["item"]].to_numpy()).sort_values("item").to_csv("done.csv", index=False)
    assert np.isnan(Project.open("out").errors_given.high)
    run("votes votes.csv -o out --checked done.csv")
    assert sheet("out/review-answers.csv")["is_random"].value_counts().to_dict() == {"False": 32, "True": 8}
    errors = Project.open("out").errors_given
    assert errors.low <= 8 / 80 <= errors.high


def test_a_target_is_proven_with_sheets_alone(run, sheet):
    rng = np.random.default_rng(0)
    truth = rng.choice(["cat", "dog"], 400)
    given = np.where(rng.random(400) < 0.3, rng.choice(["cat", "dog"], 400), truth)
    sizes = (4 * (truth == "dog") + rng.normal(size=400)).round(3)
    pd.DataFrame({"size": sizes, "kind": given}).to_csv("pets.csv", index=False)
    line = "labels pets.csv --label kind --target 6% --apply -o out"
    said = run(line).out
    while "The target is proven" not in said:
        path = re.search(r"as in --checked (\S+)", said)[1]
        asked = sheet(path)[:50]
        asked.assign(checked=truth[asked["item"].astype(int)]).to_csv(path, index=False)
        said = run(f"{line} --checked {path}").out
    assert (sheet("out/cleaned.csv")["kind"] != truth).mean() <= 0.06
    assert len(sheet("out/review-answers.csv")) <= 250
