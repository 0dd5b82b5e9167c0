"""Label columns of numbers, and the numbers that reviewers type."""

import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml.project.input import NumberStyle
from sklearn_noisyml.project.input._numbers import number_column

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("label", (RNG.lognormal(12, 0.4, 3000) // 500 * 500).astype(int), True),
        ("label", RNG.lognormal(12, 0.4, 15).astype(int), True),
        ("label", RNG.normal(70, 9, 5000).round(1), True),
        ("label", RNG.lognormal(3.5, 0.6, 2000).astype(int), True),
        ("label", RNG.integers(77, size=10_000), False),
        ("label", RNG.integers(77, size=10_000) * 1.0, False),
        ("label", RNG.integers(200, size=700), False),
        ("label", RNG.choice(RNG.integers(1, 9000, 60), 3000), False),
        ("label", RNG.integers(10_000, 99_999, 300)[RNG.zipf(1.5, 3000) % 300], False),
        ("label", [f"{code:04}" for code in RNG.integers(500, size=600)], False),
        ("product_code", RNG.integers(5000, size=600), False),
        ("label", RNG.normal(170, 9, 400).astype(int), True),
        ("Age", RNG.integers(18, 90, 2000), True),
        ("label", RNG.integers(101, size=9000) / 100, True),
        ("label", ["012500", *RNG.lognormal(12, 0.4, 400).astype(int)], True),
        ("label", [f"{1 + row % 4}.{1 + row // 4 % 10}" for row in range(400)], False),
        ("label", RNG.choice(RNG.integers(1000, 9999, 40) / 10, 600), False),
        ("stars", RNG.integers(2, 11, 500) / 2, False),
        ("label", ["cat", "dog"] * 50 + list(range(40)), False),
    ],
)
def test_measurements_are_told_from_class_codes(name, values, expected):
    table = pd.DataFrame({name: list(map(str, values))}, dtype=object)
    assert number_column(table, name, []).holds_measurements == expected


def read(cells, **others):
    table = pd.DataFrame({"y": cells, **others}, dtype=object)
    return number_column(table, "y", []).read(table["y"])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12.5%", "0.7 %", "100%"], [0.125, 0.007, 1]),
        (["$ 1,200.00", "$ -", "($3.50)"], [1200, 0, -3.5]),
        (["248.720 €", "99.000 €", "950 €"], [248_720, 99_000, 950]),
        (["1 250,5", "n/a", "7-"], [1250.5, np.nan, -7]),
        (["₹12,34,567", "₹1,250"], [1_234_567, 1250]),
        (["1.250", "2.500"], [1.25, 2.5]),
    ],
)
def test_cells_have_the_values_that_a_spreadsheet_gives_them(cells, values):
    np.testing.assert_array_equal(read(cells)[0], values)


def test_other_columns_tell_what_a_point_means():
    assert read(["1.250", "900"], litres=["1,5", "2"])[0].tolist() == [1250, 900]


@pytest.mark.parametrize("cell", ["12 50", "TRUE", "-", "1_000", "inf", "1.2.3", "--4", "2020-01"])
def test_a_cell_that_is_no_number_is_named(cell):
    with pytest.raises(ValueError, match=f"{cell!r} in row 1"):
        read(["1.5", cell, "2.5"])


WHOLE = NumberStyle()
DOLLARS = NumberStyle(".", ",", "$", "", 2, 2)
EUROS = NumberStyle(",", ".", "", " €", 2, 2)
FINE = NumberStyle(most_decimals=3)
PERCENT = NumberStyle(",", "", "", "%")


@pytest.mark.parametrize(
    ("style", "typed", "number"),
    [
        (WHOLE, "215,000", 215_000),
        (WHOLE, "215 000", 215_000),
        (WHOLE, "3,5", 3.5),
        (WHOLE, "(7)", -7),
        (WHOLE, "２", 2),
        (DOLLARS, "$215,000", 215_000),
        (EUROS, "215.000", 215_000),
        (EUROS, "3.5", 3.5),
        (FINE, "1.250", 1.25),
        (PERCENT, "7", 0.07),
        (PERCENT, "0,7 %", 0.007),
    ],
)
def test_typed_numbers(style, typed, number):
    assert style.read(typed) == number


@pytest.mark.parametrize(
    ("style", "typed", "message"),
    [
        (WHOLE, "215.000", "may mean 215 or 215000"),
        (DOLLARS, "215.000", r"may mean \$215.00 or \$215,000.00"),
        (FINE, "1,250", "may mean 1.25 or 1250"),
        (DOLLARS, "50%", "is in %"),
        (DOLLARS, "50 €", "is in €"),
        (WHOLE, "not 150000", "no number"),
        (WHOLE, "150k", "no number"),
        (WHOLE, "100-200", "no number"),
        (WHOLE, "nan", "no number"),
        (WHOLE, "1e99", "no number"),
        (WHOLE, "", "no number"),
    ],
)
def test_what_might_be_meant_otherwise_is_refused(style, typed, message):
    with pytest.raises(ValueError, match=message):
        style.read(typed)


@pytest.mark.parametrize(
    "style", [WHOLE, DOLLARS, EUROS, FINE, PERCENT, NumberStyle(".", ",", most_decimals=3)]
)
def test_what_is_written_is_read_back(style):
    numbers = [0, 1.987, 1987, -24.872, 0.001, 1234567.125, 3e-40, 0.1 + 0.2, 215_000]
    assert [style.read(style.write(number)) for number in numbers] == numbers
