"""The folders that release 0.3 wrote open with every answer."""

import shutil
from pathlib import Path

import joblib
import pandas as pd
import pytest

from sklearn_noisyml import Project
from sklearn_noisyml.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(
        shutil.copytree(Path(__file__).parents[2] / "stored" / "folders-0.3", tmp_path / "copy")
    )


def answers_in(labels):
    answered = labels.dropna(subset="review_answer")
    return dict(zip(answered["item"], answered["review_answer"], strict=True))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("folder", ["labels", "votes"])
def test_it_opens_without_its_input_and_can_be_gone_on_with(folder):
    Path("pets.csv").unlink()
    Path("votes.csv").unlink()
    before = contents(folder)
    expected = answers_in(pd.read_csv(f"{folder}/labels.csv"))
    n_random = pd.read_csv(f"{folder}/review-answers.csv").query("is_random")["item"].nunique()
    project = Project.open(folder)
    assert answers_in(project.labels) == expected
    assert project.workspace.state.standing.n_random >= n_random - 1  # One of them may have been taken back.
    assert project.cleaned().iloc[:, 0].tolist() == pd.read_csv(f"{folder}/cleaned.csv").iloc[:, 0].tolist()
    assert contents(folder) == before

    item = project.to_check(1)["item"][0]
    project.answer({item: "cat"}, reviewer="first")
    assert project.save()["labels.csv"] == Path(folder, "labels.csv")
    assert answers_in(pd.read_csv(f"{folder}/labels.csv")) == expected | {item: "cat"}
    assert answers_in(Project.open(folder).labels) == expected | {item: "cat"}
    assert pd.read_csv(f"{folder}/review-answers.csv")["reviewer"].iloc[-1] == "first"
    assert Path(folder, "results-of-0.3", "cleaned.csv").read_bytes() == before[Path(folder, "cleaned.csv")]


def test_its_model_still_predicts():
    table = pd.read_csv("pets.csv")
    truth = ["cat", "dog", "fish"] * 20
    assert (joblib.load("labels/model.joblib").predict(table) == truth).mean() > 0.9


def test_the_command_and_a_frame_go_on_with_it():
    expected = answers_in(pd.read_csv("labels/labels.csv"))
    frame = pd.read_csv("pets.csv")
    assert answers_in(Project(frame, "kind", checked="labels/review-answers.csv").fit().labels) == expected
    line = "labels pets.csv --label kind --ignore owner --encoder none -o"
    assert main(f"{line} labels".split()) == 0
    assert answers_in(pd.read_csv("labels/labels.csv")) == expected
    assert answers_in(Project(frame, "kind", folder="labels").fit().labels) == expected


@pytest.mark.parametrize("sheet", ["labels-checked.csv", "labels/review-answers.csv"])
def test_its_sheets_and_its_record_serve_without_the_folder(sheet):
    expected = pd.read_csv(sheet).drop_duplicates("item", keep="last").dropna(subset="checked")
    project = Project("pets.csv", "kind", ignore="owner", checked=shutil.copy(sheet, "alone.csv")).fit()
    assert answers_in(project.labels) == dict(zip(expected["item"], expected["checked"], strict=True))
