import io
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.linear_model import LogisticRegression

from sklearn_noisyml import Votes
from sklearn_noisyml._project._features import Encoders, fit_features
from sklearn_noisyml._project._items import Items, usual_id_column
from sklearn_noisyml._project._leaks import copied_rows, leaking_columns
from sklearn_noisyml._project._notes import Progress
from sklearn_noisyml.cli import TableParser


def features_of(**columns):
    table = pd.DataFrame(columns)
    votes = Votes(np.arange(len(table)) % 2)
    return fit_features(Items(table.index, table), list(table), votes, Encoders("none"), Progress()).X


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
    assert b"_parser" not in pickle.dumps(parser)


@pytest.mark.parametrize("spelling", ["%d.%m.%Y", "%m/%d/%Y", "%b %d, %Y", "%Y-%m-%dT%H:%M:%SZ"])
def test_dates_are_read_as_dates(spelling):
    days = pd.date_range("2020-01-01", periods=60, freq="7D")
    X, usual = (features_of(day=days.strftime(one)) for one in (spelling, "%Y-%m-%d"))
    np.testing.assert_allclose(X, usual, atol=1e-4)


@pytest.mark.parametrize(
    "spelling",
    ["%m/%d/%y %H:%M", "%d.%m.%y %H:%M", "%d-%b-%y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d/%m/%y %I:%M %p", None],
)
def test_short_years_afternoons_and_mixed_precision_are_dates(spelling):
    times = pd.date_range("2021-01-05 13:05", periods=30, freq="97h", tz="UTC")
    mixed = [f"{time:%Y-%m-%d %H:%M}" + ":00.000" * (row % 2) for row, time in enumerate(times)]
    parsed = TableParser().fit_transform(
        pd.DataFrame({"when": times.strftime(spelling) if spelling else mixed})
    )
    assert parsed["when"].tolist() == times.tolist()


def leaks(table, labels):
    votes = Votes(pd.DataFrame({"given": labels}))
    return leaking_columns(TableParser().fit_transform(table), votes)


def test_leaks_of_every_kind_and_nothing_else():
    rng, n = np.random.default_rng(0), 400
    names, truth = np.array(["pop", "rock", "hip hop"]), rng.integers(3, size=n)
    given = np.where(rng.random(n) < 0.4, rng.integers(3, size=n), truth)
    leaking = {
        "recoded": np.array([7, 1, 4])[given],
        "finer": [f"{rng.integers(4)}-{'xyz'[code]}" for code in given],
        "dummy": given == 1,
        "sorted row number": np.argsort(np.argsort(given)),
        "other labelling": np.char.upper(names[truth]),
        "path": [f"{rng.integers(10**6)}/{name.replace(' ', '_')}.mp3" for name in names[truth]],
        "tagged text": [f"{rng.integers(10**6)} was filed as {name}" for name in names[given]],
    }
    honest = {
        "loudness": truth + rng.normal(0, 0.1, n),
        "label of the record": np.array(["a", "b", "c"])[truth],
        "review": [f"{rng.integers(10**6)} sounds like {name} to me" for name in names[truth]],
        "hash": [f"{one:x}" for one in rng.integers(2**60, size=n)],
        "rare": np.where(np.arange(n) < 3, "x", ""),
    }
    assert leaks(pd.DataFrame(leaking | honest), names[given]) == list(leaking)


def test_a_yes_or_no_column_is_a_labelling_only_if_it_is_named_as_one():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    table = pd.DataFrame({"smokes": truth, "true_label": truth, "age": rng.random(300)})
    assert leaks(table, truth ^ (rng.random(300) < 0.2)) == ["true_label"]


def test_clean_labels_that_are_easy_to_predict_are_no_leak():
    for X, y in load_iris(return_X_y=True), make_blobs(200, centers=[(0, 0), (20, 20)], random_state=0):
        assert leaks(pd.DataFrame(X).rename(columns=str), y) == []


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


def test_equal_rows_are_copies_only_if_they_are_many_and_agree():
    rows, labels = np.arange(120) // 2, np.arange(120) // 2 % 3
    table = pd.DataFrame({"x": rows.astype(str)})
    assert copied_rows(table, Votes(labels[:, None])).tolist() == rows.tolist()
    assert copied_rows(table, Votes((labels + (np.arange(120) % 5 == 0))[:, None])) is None
    assert copied_rows(pd.DataFrame({"x": labels.astype(str)}), Votes(labels[:, None])) is None


@pytest.mark.parametrize(("trained", "new"), [("2020-01-31", "31.01.2020"), ("1.5", "2,5")])
def test_new_rows_in_another_format_are_not_blanked_in_silence(trained, new):
    parser = TableParser().fit(pd.DataFrame({"x": [trained]}))
    with pytest.warns(UserWarning, match=f"'x', such as '{new}', count as missing"):
        parser.transform(pd.DataFrame({"x": [new, "", "n/a"]}))


def test_long_text_without_spaces_is_read_in_pieces():
    rng, topic = np.random.default_rng(0), np.arange(60) % 2
    texts = ["".join(map(chr, 0x4E00 + 4 * one + rng.integers(5, size=320))) for one in topic]
    X = features_of(text=texts)
    assert LogisticRegression().fit(X[:30], topic[:30]).score(X[30:], topic[30:]) == 1
