"""`Project` as a user calls it."""

import os

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal
from sklearn.exceptions import NotFittedError

from sklearn_noisyml import Project

ADDED = ["label_before", "label_suggested", "label_error_probability", "label_changed_by"]


@pytest.mark.filterwarnings("error")
def test_the_loop_reaches_its_target_and_writes_and_prints_nothing(make_pets, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table, truth = make_pets(n=300)
    before = table.copy()
    project = Project(table, label="kind", target="5%", apply=True).fit()
    assert np.isnan(project.errors_left.high)
    while not project.is_done:
        project.answer(truth[project.to_check(10)["item"]])
    assert (project.cleaned()["kind"] != truth).mean() <= project.errors_left.high <= 0.05
    assert project.errors_given.low <= (table["kind"] != truth).mean() <= project.errors_given.high
    assert project.labels["review_answer"].notna().mean() < 0.6
    assert (project.model.predict(table) == truth).mean() > 0.95
    assert "proven" in project._repr_html_()
    assert_frame_equal(table, before)
    assert (os.listdir(), tuple(capsys.readouterr())) == ([], ("", ""))
    with pytest.raises(ValueError, match="Name a folder="):
        project.save()


def test_before_the_fit_only_the_columns_are_known(make_pets):
    project = Project(make_pets()[0], "kind")
    assert project.columns["role"].to_dict() == {
        "a": "feature",
        "b": "feature",
        "c": "feature",
        "kind": "label",
    }
    with pytest.raises(NotFittedError):
        project.to_check(1)


def test_items_are_asked_until_they_are_answered(make_pets):
    table, truth = make_pets()
    project = Project(table, "kind").fit()
    first = project.to_check(10)
    assert list(first) == ["item", "given", "a", "b", "c"]
    assert first["a"].tolist() == table["a"][first["item"]].tolist()
    project.answer(truth[first["item"][::2]])
    assert project.to_check(3)["item"].tolist() == first["item"][1:6:2].tolist()
    assert project.to_check(10)["item"][:5].tolist() == first["item"][1::2].tolist()


@pytest.mark.parametrize("dtype", ["category", "Int16", "int8"])
def test_the_cleaned_frame_has_the_callers_index_and_types_also_when_opened_again(make_pets, tmp_path, dtype):
    table, _ = make_pets(names=(10, 20, 30))
    table = table.astype({"kind": dtype, "a": "float32"}).assign(
        day=pd.date_range("2020-01-01", periods=120, tz="Europe/Oslo"), odd=[1, "x", None] * 40
    )
    table.index = pd.MultiIndex.from_product([["north", "south"], range(60)], names=["shop", "number"])
    project = Project(table, "kind", ignore=["day", "odd"], folder=tmp_path).fit()
    other = 10 if table["kind"].iloc[0] != 10 else 20
    project.answer({("north", 0): other, ("north", 1): "[drop]", ("north", 2): "[unsure]"})
    expected = table.copy()
    expected.loc[("north", 0), "kind"] = other
    for one in (project, Project.open(tmp_path)):
        assert_frame_equal(one.cleaned().drop(columns=ADDED), expected.drop(("north", 1)))
        assert one.labels.loc[0, ["item", "label", "changed_by"]].tolist() == [
            ("north", 0),
            other,
            "reviewer",
        ]
    written = pd.read_csv(project.save()["cleaned.csv"], index_col=["shop", "number"])
    assert written["kind"].to_dict() == project.cleaned()["kind"].to_dict()


def test_polars_comes_back_as_polars_and_parquet_as_parquet(make_pets, tmp_path):
    table, truth = make_pets()
    frame = pl.from_pandas(table.reset_index(names="id")).with_columns(pl.col("a").cast(pl.Float32))
    frame.write_parquet(tmp_path / "pets.parquet")
    Project(frame, "kind", folder=tmp_path / "polars").fit().answer(truth)
    assert (
        Project.open(tmp_path / "polars")
        .cleaned()
        .drop(ADDED)
        .equals(frame.with_columns(kind=truth.to_numpy()))
    )

    Project(tmp_path / "pets.parquet", "kind", folder=tmp_path / "out").fit().answer(truth)
    written = pq.read_table(Project.open(tmp_path / "out").save()["cleaned.parquet"])
    assert written.drop_columns(ADDED).schema.equals(pq.read_schema(tmp_path / "pets.parquet"))
    assert written["kind"].to_pylist() == truth.tolist()


def test_the_numbers_of_a_text_file_are_numbers_in_the_cleaned_frame_but_its_codes_are_not(
    make_pets, tmp_path
):
    table = make_pets()[0].assign(id=[f"{row:03}" for row in range(120)])
    table.to_csv(tmp_path / "pets.csv", index=False)
    cleaned = Project(tmp_path / "pets.csv", "kind").fit().cleaned()
    assert cleaned[["a", "id"]].to_dict("list") == table[["a", "id"]].to_dict("list")


def test_an_answer_may_bring_a_new_class_unless_the_classes_were_given(make_pets, tmp_path):
    table, _ = make_pets()
    project = Project(table, "kind", folder=tmp_path).fit()
    project.answer({"T-0": "bird", "T-1": "Bird", "T-2": "DOG"})
    for one in (project, Project(table[::-1], "kind", folder=tmp_path).fit()):
        assert one.cleaned()["kind"][["T-0", "T-1", "T-2"]].tolist() == ["bird", "bird", "dog"]
        assert "bird" in one.model.classes_
    project.answer({"T-0": None, "T-1": None})
    assert project.workspace.classes == ["cat", "dog", "fish"]

    fixed = Project(table, "kind", classes=["cat", "dog", "fish"]).fit()
    with pytest.raises(ValueError, match="'bird' is no class"):
        fixed.answer({"T-2": "dog", "T-0": "bird"})
    assert fixed.labels["review_answer"].isna().all()


def test_a_new_class_has_the_type_of_the_others(make_pets):
    project = Project(make_pets(n=30, names=(1, 2, 3))[0], "kind").fit()
    for label in ("other", 2.5):
        with pytest.raises(ValueError, match="has to be a whole number too"):
            project.answer({"T-0": label})
    project.answer({"T-0": "7", "T-1": 7.0})
    assert project.cleaned()["kind"][:2].tolist() == [7, 7]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"T-0": "cat", "nobody": "cat"}, "No item has the id 'nobody'"),
        ({"T-0": "cat", "T-1": np.nan}, "'nan' is no class"),
        ({"T-0": "cat", "T-1": " "}, "is no class"),
        ({"T-0": ["cat", "dog"]}, "is no class"),
        (pd.Series(["cat", "dog"], ["T-0", "T-0"]), "answered twice"),
        (["cat"], "must be a mapping"),
    ],
)
def test_one_faulty_answer_refuses_them_all(make_pets, answers, message):
    project = Project(make_pets(n=30)[0], "kind").fit()
    with pytest.raises(ValueError, match=message):
        project.answer(answers)
    assert not project.workspace.answers


def test_tags_and_numbers_are_answered_in_their_own_types(make_pets, tmp_path):
    table, _ = make_pets()
    lists = table["kind"].map({"cat": ["furry"], "dog": ["furry", "wet"], "fish": []})
    tagged = Project(table.assign(kind=lists), "kind", folder=tmp_path / "tags").fit()
    tagged.answer({"T-0": {"wet"}, "T-1": "wet|loud", "T-2": []})
    assert Project.open(tmp_path / "tags").cleaned()["kind"][:3].tolist() == [["wet"], ["loud", "wet"], []]
    assert sorted(tagged.model.tags_) == ["furry", "loud", "wet"]
    assert tagged.model.predict(table).shape == (120, 3)

    prices = table.drop(columns="kind").assign(price=(100 + 9 * table["a"] + table["b"] ** 2).round(2))
    priced = Project(prices, "price", scale="interval", keep="a", folder=tmp_path / "numbers").fit()
    priced.answer({"T-0": 1.125, "T-1": 7})
    assert Project.open(tmp_path / "numbers").cleaned()["price"][:2].tolist() == [1.125, 7]


def test_a_reviewer_takes_back_only_their_own_answer(make_pets, tmp_path):
    project = Project(make_pets(n=30)[0], "kind", folder=tmp_path).fit()
    for reviewer, label in [("first", "cat"), ("second", "dog"), ("second", None)]:
        project.answer({"T-0": label}, reviewer=reviewer)
    assert Project.open(tmp_path).labels["review_answer"][0] == "cat"
    assert pd.read_csv(tmp_path / "review-answers.csv")["reviewer"].tolist() == ["first", "second", "second"]


def test_the_switch_of_apply_and_the_guidance_stay_with_the_folder(make_pets, tmp_path):
    table, truth = make_pets()
    project = Project(table, "kind", folder=tmp_path).fit()
    assert project.cleaned()["kind"].equals(table["kind"])
    Project.open(tmp_path).apply = True
    Project.open(tmp_path).guidance = {"cat": "=It purrs."}
    assert (project.cleaned()["kind"] != truth).sum() < (table["kind"] != truth).sum() / 2
    again = Project(table, "kind", folder=tmp_path).fit()
    assert (again.apply, again.guidance) == (True, {"cat": "=It purrs."})
    assert not Project(table, "kind", folder=tmp_path, apply=False).fit().apply
    assert not Project.open(tmp_path).apply


def test_a_proof_holds_for_the_files_that_another_program_writes(make_pets, tmp_path):
    table, truth = make_pets(n=300)
    project = Project(table, "kind", target=0.05, apply=True, folder=tmp_path).fit()
    while not project.is_done:
        project.answer(truth[project.to_check(10)["item"]])
    project.apply = False
    project.apply = True
    other = Project.open(tmp_path)
    assert other.is_done
    assert other.errors_left == project.errors_left
    assert pd.read_csv(other.save()["cleaned.csv"])["kind"].tolist() == project.cleaned()["kind"].tolist()


def test_a_tie_of_votes_is_no_majority(make_pets, make_votes):
    truth = make_pets()[1]
    votes = make_votes(truth)
    by_item = votes.groupby("item", sort=False)["label"]
    is_tied = by_item.nunique() > 1
    project = Project.from_votes(votes).fit()
    assert project.labels["given"].isna().tolist() == is_tied.tolist()
    assert project.cleaned()["label"].notna().all()
    project.answer(truth)
    assert project.errors_given.estimate == pytest.approx((by_item.first() != truth)[~is_tied].mean())


def test_saving_renews_every_result_at_once(make_pets, make_votes, tmp_path):
    table, truth = make_pets()
    Project.from_votes(make_votes(truth), table[list("abc")], folder=tmp_path).fit().save()
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    opened = Project.open(tmp_path)
    opened.workspace.add(dict.fromkeys(range(60), "bird"))  # as the page does, without learning
    paths = opened.save()
    assert {path.name for path in paths.values()} == set(before) >= {"annotators.png", "next_votes.csv"}
    assert [name for name, path in paths.items() if path.read_bytes() == before[name]] == []
    assert "bird" in joblib.load(paths["model.joblib"]).classes_
