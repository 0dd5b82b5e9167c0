"""The first step of model.joblib."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sklearn_noisyml.project.columns import TableParser


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2", ""],
        ["1,234.50", "-2", "N/A"],
        ["1.234,5", "−2", "-"],
        ["1 234,5 €", "-2 €", "null"],
        ["１２３４.5", "(2)", "?"],
        ["1234.5", "2.00-", "NaN"],
        ["1.2345E+03", "-2.0", "inf"],
    ],
)
def test_numbers_however_they_are_spelled(cells):
    np.testing.assert_array_equal(
        TableParser().fit_transform(pd.DataFrame({"x": cells}))["x"], [1234.5, -2, np.nan]
    )


def test_the_types_that_pandas_guesses_change_nothing():
    parser = TableParser().fit(pd.DataFrame({"code": ["1", "x"], "flag": ["TRUE", ""], "note": ["Hi", ""]}))
    typed = pd.read_csv(io.StringIO("note, Code ,flag\n,1,TRUE\n,,FALSE\n"))
    assert parser.transform(typed).astype(object).fillna("").to_dict("list") == {
        "code": ["1", ""],
        "flag": [1, 0],
        "note": ["", ""],
    }
    with pytest.raises(ValueError, match="needs the column 'flag'"):
        parser.transform(typed.drop(columns="flag"))


@pytest.mark.parametrize(
    "spelling",
    [
        "%m/%d/%y %H:%M",
        "%d.%m.%y %H:%M",
        "%d-%b-%y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d/%m/%y %I:%M %p",
        "%b %d, %Y %H:%M",
        None,
    ],
)
def test_dates_however_they_are_spelled(spelling):
    times = pd.date_range("2021-01-05 13:05", periods=30, freq="97h", tz="UTC")
    mixed = [f"{time:%Y-%m-%d %H:%M}" + ":00.000" * (row % 2) for row, time in enumerate(times)]
    parsed = TableParser().fit_transform(
        pd.DataFrame({"when": times.strftime(spelling) if spelling else mixed})
    )
    assert parsed["when"].tolist() == times.tolist()


def test_a_point_separates_thousands_where_other_columns_have_decimal_commas():
    table = pd.DataFrame({"km": ["900", "2.500"], "litres": ["1,5", "2"]})
    parser = TableParser().fit(table)
    assert parser.transform(table)["km"].tolist() == [900, 2500]
    assert TableParser().fit_transform(table[["km"]])["km"].tolist() == [900, 2.5]
    with pytest.raises(ValueError, match="'km' separated thousands"):
        parser.transform(table.astype({"km": float}))


def test_codes_that_pandas_reads_as_numbers_stay_the_same_categories():
    parser = TableParser().fit(table := pd.DataFrame({"code": ["01", "1.50", "x9"]}))
    new = pd.read_csv(io.StringIO("code\n01\n1.50\n"))
    assert parser.transform(new).equals(parser.transform(table)[:2])


@pytest.mark.parametrize(("trained", "new"), [("2020-01-31", "end of January"), ("1.5", "2,5")])
def test_new_rows_in_another_format_are_not_blanked_in_silence(trained, new):
    parser = TableParser().fit(pd.DataFrame({"x": [trained]}))
    with pytest.warns(UserWarning, match=f"'x', such as '{new}', count as missing"):
        parser.transform(pd.DataFrame({"x": [new, "", "n/a"]}))


@pytest.mark.parametrize("cells", [["may", "june"], ["13:05", "9:30"], ["1.2.3", "1.4.0"], ["3-4", "1-2"]])
def test_what_shows_no_year_is_no_date(cells):
    assert TableParser().fit(pd.DataFrame({"x": cells})).formats_ == {"x": None}


@pytest.mark.parametrize(
    "spell", [list, np.array, lambda one: str(list(one)), lambda one: str(np.array(one))]
)
def test_a_vector_gives_a_column_for_each_number(spell):
    vectors = [[0.5, -1.0, 2e-9], [1.0, 0.0, 3.0]]
    table = pd.DataFrame({"v": [*map(spell, vectors), None]})
    parser = TableParser().fit(table)
    np.testing.assert_array_equal(parser.transform(table), [*vectors, [np.nan] * 3])
    np.testing.assert_array_equal(parser.transform(np.array(vectors)), vectors)
    np.testing.assert_array_equal(parser.transform(pl.DataFrame({"v": vectors})), vectors)
    with pytest.raises(ValueError, match="have 3 numbers, but the one at position 0 has 2"):
        parser.transform([[1, 2]])


def test_the_formats_that_earlier_releases_stored_are_read_as_they_were():
    parser = TableParser()
    parser.formats_ = {"share": ".", "km": "#.###", "day": "%d.%m.%y", "time": "ISO8601", "word": None}
    cells = {"share": "12%", "km": "2.500", "day": "05.01.21", "time": "2021-01-05T00:00", "word": "Hi"}
    day = pd.Timestamp("2021-01-05", tz="UTC")
    assert parser.transform(pd.DataFrame([cells])).iloc[0].tolist() == [12, 2500, day, day, "hi"]
