"""A label column of numbers."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml import Project

LINE = "labels houses.csv --label price -o out"
SPELLINGS = {
    "plain": "{:.2f}".format,
    "dollars": "${:,.2f}".format,
    "comma": lambda price: f"{price:.2f}".replace(".", ","),
    "euros": lambda price: f"{price:_.2f} €".replace(".", ",").replace("_", "."),
    "spaces": lambda price: f"{price:_.2f}".replace(".", ",").replace("_", "\u202f"),
}


@pytest.fixture
def houses(run):
    """Writes houses.csv, in which rows 0 to 2 have slips and row 3 has no price. Gives the true prices."""

    def write(spell=SPELLINGS["plain"], **cells):
        rng = np.random.default_rng(0)
        area, rooms = rng.integers(40, 200, 200), rng.integers(1, 7, 200)
        truth = ((2000 * area + 9000 * rooms) * rng.lognormal(0, 0.05, 200)).round(-1)
        prices = [*map(spell, truth[:3] * [10, 0.001, -1]), "", *map(spell, truth[4:])]
        table = pd.DataFrame({"id": [f"h{row}" for row in range(200)], "area": area, "rooms": rooms})
        table = table.assign(price=prices).set_index("id")
        for item, cell in cells.items():
            table.loc[item, "price"] = cell
        table.to_csv("houses.csv", sep=";")
        return truth

    return write


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_slips_are_undone_in_the_tables_own_spelling(run, houses, sheet, spelling):
    spell = SPELLINGS[spelling]
    truth = houses(spell)
    outcome = run(f"{LINE} --apply")
    assert "are read as numbers" in outcome.out, outcome
    labels, cleaned = sheet("out/labels.csv"), sheet("out/cleaned.csv")
    assert labels["slip"][:4].tolist() == ["10 times too large", "1,000 times too small", "wrong sign", ""]
    assert labels["label"].drop(3).astype(float).tolist() == np.delete(truth, 3).tolist()
    assert cleaned["price"].drop(3).tolist() == list(map(spell, np.delete(truth, 3)))
    assert float(labels["label"][3]) == pytest.approx(truth[3], rel=0.2)
    assert "1,000 times too small" in Path("out/report.html").read_text(encoding="utf-8")


def test_the_slips_are_asked_first_and_the_stored_model_predicts_numbers(run, houses, sheet):
    truth = houses()
    run(LINE)
    assert {"h0", "h1", "h2"} <= set(sheet("out/review.csv")["item"][:6])
    predicted = joblib.load("out/model.joblib").predict(pd.read_csv("houses.csv", sep=";"))
    assert np.median(np.abs(predicted / truth - 1)) < 0.06


def test_checked_numbers_are_read_as_the_table_writes_them(run, houses, sheet):
    truth = houses(SPELLINGS["euros"])
    Path("checked.csv").write_text("item;checked\nh5;215.001\nh6;99,125 €\nh7;[drop]\n", encoding="utf-8")
    assert run(f"{LINE} --checked checked.csv").status == 0
    prices = sheet("out/cleaned.csv").set_index("id")["price"]
    assert prices[["h5", "h6"]].tolist() == ["215.001,00 €", "99,125 €"]
    assert prices["h0"] == SPELLINGS["euros"](10 * truth[0]) and "h7" not in prices


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("sold", "'sold' in row 11"),
        ("inf", "'inf' in row 11"),
        ("12%", "different units"),
        ("-", "0 for a zero"),
    ],
)
def test_a_cell_that_is_no_number_is_named(run, houses, cell, cause):
    houses(h9=cell)
    outcome = run(LINE)
    assert outcome.status == 1 and cause in outcome.err


def test_markers_stand_for_no_number(run, houses, sheet):
    houses(h9="sold", h10="-999", h11="n/a")
    assert run(f"{LINE} --missing Sold -999").status == 0
    assert sheet("out/labels.csv")["given"][9:12].tolist() == [""] * 3
    assert sheet("out/cleaned.csv")["price"][9:12].tolist() == ["sold", "-999", "n/a"]


def test_a_copy_of_the_numbers_is_left_out(run, houses):
    houses()
    table = pd.read_csv("houses.csv", sep=";")
    table.assign(tax=table["price"] * 0.03).to_csv("houses.csv", index=False)
    assert "Left out 'tax', which" in run(LINE).out


def test_the_options_overrule_the_guess(run, houses, sheet):
    houses()
    line = "labels houses.csv --label rooms --ignore price -o"
    run(f"{line} classes"), run(f"{line} numbers --scale interval")
    assert "slip" not in sheet("classes/labels.csv") and "slip" in sheet("numbers/labels.csv")
    assert "free text" in run(f"{LINE} --scale nominal").err
    assert "leave out --classes" in run(f"{LINE} --scale interval --classes 1 2").err


def test_a_point_separates_thousands_when_typed_but_not_in_a_workbook_or_the_record(run, houses, sheet):
    houses(SPELLINGS["euros"])
    pd.DataFrame({"item": ["h5"], "checked": [1.987]}).to_excel("checked.xlsx", index=False)
    run(f"{LINE} --checked checked.xlsx")
    Project.open("out").answer({"h6": "24.872"})
    run("labels houses.csv --label price -o other --checked out/review-answers.csv")
    assert sheet("other/cleaned.csv")["price"][5:7].tolist() == ["1,987 €", "24.872,00 €"]
    assert (
        sheet("other/review.csv").set_index("item")["given"]["h7"] == sheet("other/cleaned.csv")["price"][7]
    )


def test_a_few_sure_errors_are_not_called_none(run, houses):
    houses(h1="", h2="")
    run(LINE)
    assert 197 * Project.open("out").errors_given.estimate == pytest.approx(1, abs=0.5)
