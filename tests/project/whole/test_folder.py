"""A folder loses nothing, leaks nothing, and runs no code."""

import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml import Project
from sklearn_noisyml.project import _files, _fitting
from sklearn_noisyml.project.saved._frames import read_frame, write_frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def n_answers(project):
    return project.labels["review_answer"].notna().sum()


def test_only_our_own_untouched_files_are_replaced(make_pets, tmp_path):
    table, truth = make_pets()
    theirs = {"model.joblib": b"a week of training", "labels.csv": b"item,label\n", "guidance.csv": b"a\n1\n"}
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    project = Project(table, "kind", folder=tmp_path).fit()
    project.save()
    theirs["cleaned.csv"] = (tmp_path / "cleaned.csv").read_bytes().replace(b"dog", b"cat", 1)
    (tmp_path / "cleaned.csv").write_bytes(theirs["cleaned.csv"])
    (tmp_path / "~$review.xlsx").touch()  # as Excel does while it has the file open
    for start in (0, 10):
        project.answer(truth[start : start + 10])
        with pytest.warns(UserWarning, match="cleaned.csv is left as it is"):
            paths = project.save()
    with pytest.raises(ValueError, match="move it away"):
        project.guidance = {"cat": "It purrs."}
    assert {name: (tmp_path / name).read_bytes() for name in theirs} == theirs
    assert sorted(path.name for path in paths.values()) == [
        "cleaned-2.csv",
        "labels-2.csv",
        "model-2.joblib",
        "report.html",
        "review-2.csv",
        "review-2.xlsx",
    ]


def test_an_input_in_the_folder_is_not_replaced_although_we_wrote_it(make_pets, tmp_path):
    cleaned = Project(make_pets()[0].rename_axis("id"), "kind", folder=tmp_path).fit().save()["cleaned.csv"]
    before = cleaned.read_bytes()
    assert Project(cleaned, "kind", folder=tmp_path).fit().save()["cleaned.csv"].name == "cleaned-2.csv"
    assert cleaned.read_bytes() == before


def test_an_interrupted_write_leaves_the_old_files(tmp_path, monkeypatch):
    def write_half(path, content):
        path.write_text("half")
        raise KeyboardInterrupt

    (tmp_path / "model.joblib").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(KeyboardInterrupt):
        _files.write_whole({tmp_path / "model.joblib": b"new"})
    assert os.listdir(tmp_path) == ["model.joblib"]
    assert (tmp_path / "model.joblib").read_text() == "old"


@pytest.mark.parametrize(
    "shape",
    [
        lambda table, seed: table,
        lambda table, seed: table.rename(columns=lambda name: name if name == "kind" else f"{name}{seed}"),
        lambda table, seed: (
            table.rename(columns={"a": f"a{seed}"}).drop(columns=["b", "c"]).assign(day=range(5, 125))
        ),
        lambda table, seed: (table[list("abc")] > 2).assign(kind=table["kind"]),
    ],
    ids=["other numbers", "other columns", "one column in common", "few values"],
)
def test_no_answer_passes_to_another_table_with_the_same_ids(make_pets, tmp_path, shape):
    (first, truth), (second, _) = make_pets(0), make_pets(1)
    Project(shape(first, 0), "kind", folder=tmp_path / "out").fit().answer(truth)
    with pytest.raises(ValueError, match="None of its answers is about an item of this table"):
        Project(shape(second, 1), "kind", checked=tmp_path / "out" / "review-answers.csv").fit()
    assert n_answers(Project(shape(second, 1), "kind", folder=tmp_path / "out").fit()) == 0
    mended = shape(first.assign(kind=truth), 0)[::-1]
    assert n_answers(Project(mended, "kind", folder=tmp_path / "out").fit()) == 120


def test_answers_on_votes_outlast_more_votes_but_do_not_pass_to_other_items(make_pets, make_votes, tmp_path):
    truth = make_pets(0)[1]
    votes = make_votes(truth)
    Project.from_votes(votes, folder=tmp_path).fit().answer(truth)
    assert n_answers(Project.from_votes(make_votes(make_pets(1)[1]), folder=tmp_path).fit()) == 0
    more = make_votes(truth, seed=1).replace({"first": "third", "second": "fourth"})
    assert n_answers(Project.from_votes(pd.concat([votes, more]), folder=tmp_path).fit()) == 120


def test_a_project_keeps_its_own_table_and_an_opened_one_refuses_an_item_that_is_gone(make_pets, tmp_path):
    first, truth = make_pets(0)
    project = Project(first, "kind", folder=tmp_path).fit()
    opened = Project.open(tmp_path)
    second = Project(make_pets(1)[0], "kind", folder=tmp_path).fit()
    project.answer(truth[:5])
    with pytest.raises(LookupError, match="no longer in it"):
        opened.answer(truth[5:10])
    assert (n_answers(project), n_answers(second)) == (5, 0)
    assert project.cleaned()["a"].equals(first["a"])


def test_ignored_columns_and_ids_stay_in_the_cleaned_table(make_pets, make_votes, tmp_path):
    table, truth = make_pets()
    table = table.set_axis("secret" + table.index).reset_index(names="id").assign(note="secret")
    votes = make_votes(truth.set_axis(table["id"]))
    for project in (
        Project(table, "kind", ignore=["id", "note"], folder=tmp_path / "labels"),
        Project.from_votes(
            votes, table.drop(columns="kind"), ignore=["id", "note"], folder=tmp_path / "votes"
        ),
    ):
        asked = project.fit().to_check(5)
        project.answer(dict.fromkeys(asked["item"], "cat"))
        assert "secret" not in asked.to_csv() + project.labels.to_csv() + project._repr_html_()
        folder = project.save()["cleaned.csv"].parent
        contents = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
        with zipfile.ZipFile(folder / "review.xlsx") as workbook:
            contents["review.xlsx"] = b"".join(map(workbook.read, workbook.namelist()))
        assert [name for name, content in contents.items() if b"secret" in content] == ["cleaned.csv"]


def test_the_fit_is_used_again_only_for_the_same_table_and_roles(make_pets, tmp_path, monkeypatch):
    def forbidden(*_, **__):
        raise AssertionError("fitted again")

    table, truth = make_pets()
    first = Project(table.assign(stamp=1), "kind", ignore="stamp", folder=tmp_path).fit()
    first.answer(truth[:10])
    first.save()
    monkeypatch.setattr(_fitting, "fit_features", forbidden)
    second = Project(table.assign(stamp=2), "kind", ignore="stamp", folder=tmp_path).fit()
    second.save()
    pd.testing.assert_frame_equal(second.labels, first.labels)
    assert set(second.cleaned()["stamp"]) == {2}
    for changed, roles in [(table.assign(kind=truth), {}), (table.round(2), {}), (table, {"leave_out": "a"})]:
        with pytest.raises(AssertionError, match="fitted again"):
            Project(changed, "kind", folder=tmp_path, **roles).fit()


def test_a_pickle_that_this_user_did_not_write_is_never_opened(make_pets, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    table, truth = make_pets()
    paths = Project(table, "kind", folder=tmp_path).fit().save()
    paths["model.joblib"].write_bytes(pickle.dumps(Trap()))
    assert (Project.open(tmp_path).model.predict(table) == truth).mean() > 0.9
    assert not (tmp_path / "sprung").exists()
    suffixes = {path.suffix for path in (tmp_path / ".sklearn-noisyml").rglob("*") if path.is_file()}
    assert suffixes <= {".json", ".parquet", ".npz", ".npy", ".lock"}


def test_a_damaged_run_is_replaced_and_one_of_a_later_release_is_not(make_pets, tmp_path):
    table, truth = make_pets()
    Project(table, "kind", folder=tmp_path).fit().answer(truth[:10])
    next(tmp_path.glob(".sklearn-noisyml/run-*/cells.parquet")).write_text("damaged")
    with pytest.raises(ValueError, match="The answers are not in those files"):
        Project.open(tmp_path)
    assert n_answers(Project(table, "kind", folder=tmp_path).fit()) == 10
    facts = tmp_path / ".sklearn-noisyml" / "run.json"
    facts.write_text(json.dumps({"version": 99}))
    with pytest.raises(ValueError, match="later release"):
        Project(table, "kind", folder=tmp_path).fit()


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame([[1, 2.5, "x"], [3, np.nan, None]], columns=["a", "a", 7], index=[5, 3]),
        pd.DataFrame(
            {"mixed": [1, "x", None], "whole": [1, None, 2**70], "broken": ["\ud800", "", "x"]}, dtype=object
        ),
        pd.DataFrame({"lists": [["a"], []], "sets": [{1, 2}, None], "dicts": [{"a": 1}, {"b": "x"}]}),
        pd.DataFrame(
            {"kind": pd.Categorical([3, None], [3, 2], ordered=True), "n": pd.array([1, None], "Int8")}
        ),
        pd.DataFrame(index=pd.Index([("a", 1), ("b", 2)], tupleize_cols=False)),
        pd.DataFrame({"x": [1, 2]}, pd.to_datetime(["2020-01-02", "2020-01-05"], utc=True).rename("day")),
    ],
)
def test_any_frame_comes_back_from_its_file(frame, tmp_path):
    write_frame(frame, tmp_path / "frame.parquet")
    pd.testing.assert_frame_equal(read_frame(tmp_path / "frame.parquet"), frame, check_column_type=False)
