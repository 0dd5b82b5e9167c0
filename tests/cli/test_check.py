"""The command check, and the options that it shares with Python."""

import inspect
import json
from pathlib import Path

import pandas as pd
import pytest

from sklearn_noisyml import Project
from sklearn_noisyml.cli._arguments import parse_arguments


@pytest.fixture
def table(run, pets):
    """Leaves a folder without answers, and the batches good.csv and scrambled.csv."""
    table, truth = pets
    table = table[["id", "kind"]].assign(size=pd.factorize(truth, sort=True)[0] + table.index % 7 / 10)
    table.to_csv("pets.csv", index=False)
    table.assign(kind=truth.to_numpy()).to_csv("good.csv", index=False)
    table.assign(kind=truth.sample(frac=1, random_state=0).to_numpy()).to_csv("scrambled.csv", index=False)
    assert run("labels pets.csv --label kind -o out").status == 0
    return table


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_scrambled_batch_fails_and_the_folder_stays_the_same(run, table, sheet):
    before = contents("out")
    good, scrambled = (run(f"check out {name}.csv --target 30% --json") for name in ("good", "scrambled"))
    assert (good.status, scrambled.status) == (0, 3)
    found = json.loads(scrambled.out)
    assert list(found) == ["n_items", "estimate", "low", "high", "passed"]
    assert (found["n_items"], found["high"], found["passed"]) == (150, None, False)
    assert found["estimate"] == pytest.approx(2 / 3, abs=0.15)  # the share of random labels that are wrong

    assert "The batch fails" in run("check out scrambled.csv --target 0.3 -o rows.csv").out
    assert list(sheet("rows.csv")) == list(sheet("out/labels.csv"))
    assert run("check out good.csv -o rows.csv").status == 0
    assert contents("out") == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check out good.csv -o pets.csv", "not the result of an earlier check"),
        ("check out good.csv -o out/labels.csv", "changes nothing in out"),
        ("check out good.csv --target 3", "--target '3' is no share"),
        ("check nowhere good.csv", "with -o 'nowhere'"),
    ],
)
def test_a_check_that_cannot_be_made_gives_one_line(run, table, line, message):
    before = contents(".")
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert contents(".") == before


@pytest.mark.parametrize(
    ("line", "function"), [("labels t --label y -o f", Project), ("votes t -o f", Project.from_votes)]
)
def test_the_options_are_the_arguments_of_project(line, function):
    options = set(vars(parse_arguments(line.split()))) - {"command"}
    assert options == set(inspect.signature(function).parameters) - {"verbose"}


@pytest.mark.parametrize("has_ids", [True, False])
def test_python_and_the_command_agree_and_go_on_with_each_others_folder(run, pets, sheet, has_ids):
    table, truth = pets
    table = table.assign(id="pet" + table["id"]).drop(columns=["story"] if has_ids else ["story", "id"])
    table.to_csv("pets.csv", index=False, float_format="%.3f")  # with zeros that a frame does not have
    run("labels pets.csv --label kind -o command")
    project = Project(pd.read_csv("pets.csv"), "kind", folder="python").fit()
    project.save()
    for name in ("labels.csv", "review.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(f"python/{name}"), pd.read_csv(f"command/{name}"))

    truth = truth.set_axis(project.labels["item"])
    answers = truth[project.to_check(20)["item"]]
    project.answer(answers)
    Project.open("command").answer(answers)
    assert "Using the saved fit" in run("labels pets.csv --label kind -o python").err
    other = Project(pd.read_csv("pets.csv"), "kind", folder="command").fit()
    assert other.errors_left == project.errors_left
    assert other.cleaned()["kind"].tolist() == sheet("python/cleaned.csv")["kind"].tolist()
    assert (sheet("python/labels.csv")["review_answer"] != "").sum() == 20
