"""Frames as people have them, and the files that hold the same tables."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from sklearn_noisyml import Project

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_levels_of_an_index_can_be_groups_and_splits(make_pets):
    table, _ = make_pets()
    parts = np.repeat(["train", "test"], 60)
    table.index = pd.MultiIndex.from_arrays(
        [parts, np.arange(120) // 2, np.arange(120) % 2], names=["part", "patient_id", "visit"]
    )
    project = Project(table, "kind").fit()
    assert project.columns["role"].iloc[4:].to_dict() == {"part": "split", "patient_id": "group"}
    assert project.labels["item"].tolist() == table.index.tolist()
    assert project.cleaned().index.equals(table.index)
    kept = Project(table, "kind", keep="visit").fit()
    assert kept.model.predict(table).tolist() == kept.model.predict(table.reset_index()).tolist()


@pytest.mark.parametrize("form", ["index", "index and column", "two levels"])
def test_ids_in_an_index_can_be_ignored(make_pets, tmp_path, form):
    table, _ = make_pets()
    table["email"] = [f"secret{row}@example.org" for row in range(len(table))]
    table = table.set_index("email", drop=form != "index and column", append=form == "two levels")
    project = Project(table, "kind", ignore="email", folder=tmp_path).fit()
    project.answer({3: "cat"})
    leaking = [name for name, path in project.save().items() if b"secret" in path.read_bytes()]
    assert leaking == ["cleaned.csv"]
    assert Project.open(tmp_path).labels["item"].tolist() == list(range(120))
    assert project.check(table).labels["item"].tolist() == list(range(120))
    assert project.cleaned().index.equals(table.index)


def test_the_rows_of_joined_frames_are_numbered_and_keep_their_index(make_pets, tmp_path):
    parts = [make_pets(seed, n=60)[0].reset_index(drop=True) for seed in (0, 1)]
    table = pd.concat(parts)
    with pytest.warns(UserWarning, match="The index has repeated") as notes:
        project = Project(table, "kind", folder=tmp_path).fit()
    assert {note.filename for note in notes} == {__file__}
    project.answer({61: "owl"})
    cleaned = project.cleaned()
    assert cleaned.index.equals(table.index)
    assert np.flatnonzero(cleaned["kind"] == "owl").tolist() == [61]
    assert pd.read_csv(project.save()["cleaned.csv"]).columns[0] == "a"
    assert len(project.check(table).labels) == 120


@pytest.mark.parametrize(
    "name", ["patient_uuid", "id_patient", "Patient Code", "MRN", "household_name", "CaseGUID"]
)
def test_usual_names_of_groups(make_pets, name):
    table = make_pets()[0].assign(**{name: np.arange(120) // 2})
    assert Project(table, "kind").columns.loc[name, "role"] == "group"


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_goes_on_with_the_folder_of_its_frame(make_pets, tmp_path, suffix):
    table, truth = make_pets()
    table["day"] = pd.date_range("2021-01-01", periods=120)
    table["seen"] = pd.date_range("2021-01-01", periods=120, freq="500ms")
    table["vector"] = table[["a", "b"]].to_numpy().tolist()
    table["c"] = table["c"].astype("Float32")
    table = table.rename_axis("id").reset_index()
    path = tmp_path / f"pets.{suffix}"
    getattr(table, f"to_{suffix}")(path, index=False)
    project = Project(table, "kind", folder=tmp_path / "out").fit()
    project.answer(truth[project.to_check(20)["item"]])
    again = Project(path, "kind", folder=tmp_path / "out").fit()
    assert again.labels["review_answer"].tolist() == project.labels["review_answer"].tolist()
    assert again.errors_left == pytest.approx(project.errors_left)


def test_categories_come_back_from_the_folder_as_they_were(make_pets, tmp_path):
    table, _ = make_pets()
    table["kind"] = pd.Categorical(table["kind"], ["owl", "fish", "dog", "cat"], ordered=True)
    table["band"] = pd.cut(table["a"], 3)
    table["month"] = pd.Categorical(np.resize(pd.date_range("2021", periods=2), 120))
    Project(table, "kind", folder=tmp_path).fit()
    assert_frame_equal(Project.open(tmp_path).cleaned()[table.columns], table)


def test_tags_that_are_numbers_can_be_corrected_and_saved(make_pets, tmp_path):
    table, _ = make_pets()
    table["kind"] = [np.flatnonzero(row > 1).tolist() for row in table[["a", "b", "c"]].to_numpy()]
    project = Project(table, "kind", folder=tmp_path).fit()
    swapped = {item: [(tag + 1) % 3 for tag in tags] for item, tags in table["kind"][:20].items()}
    project.answer(swapped)
    assert project.save()["report.html"].exists()
    assert project.cleaned()["kind"][:20].tolist() == list(map(sorted, swapped.values()))


def test_an_answer_confirms_a_number_of_single_precision(make_pets):
    table = make_pets()[0].drop(columns="kind")
    prices = (100 + 10 * table["a"]).round(2)
    project = Project(table.assign(price=prices.astype("float32")), "price").fit()
    project.answer(prices[:10])
    project.answer(prices[10:20].astype("float32"))
    assert project.labels["given"].tolist() == prices.tolist()
    assert not project.labels["is_changed"][:20].any()


def test_the_consensus_comes_back_in_the_form_of_the_votes(make_pets, make_votes, tmp_path):
    truth = make_pets(names=("1", "2", "3"))[1]
    votes = make_votes(truth.set_axis([str(row) for row in range(120)]))
    assert Project.from_votes(votes).fit().cleaned().loc[0, ["item", "label"]].map(type).tolist() == [
        str,
        str,
    ]
    assert isinstance(Project.from_votes(pl.from_pandas(votes)).fit().cleaned(), pl.DataFrame)
    votes.to_parquet(tmp_path / "votes.parquet")
    project = Project.from_votes(tmp_path / "votes.parquet", folder=tmp_path / "out").fit()
    written = pd.read_parquet(project.save()["cleaned.parquet"])
    assert written["label"].tolist() == project.labels["label"].tolist()


def test_votes_are_not_matched_with_the_positions_of_a_filtered_frame(make_pets, make_votes):
    table, truth = make_pets()
    votes = make_votes(truth.reset_index(drop=True)[:60])
    items = table.drop(columns="kind").reset_index(drop=True)[::2]
    with pytest.raises(ValueError, match="ids"):
        Project.from_votes(votes, items)


def test_empty_labels_that_the_model_may_not_fill_in_are_asked_first(make_pets):
    table, _ = make_pets()
    table["split"] = np.repeat(["train", "test"], [90, 30])
    table["kind"] = table["kind"].where(table["split"] == "train")
    asked = Project(table, "kind", apply=True).fit().to_check(20)
    assert asked["given"].isna().sum() >= 15  # the others are random checks
