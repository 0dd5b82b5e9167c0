import os
import re
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml.project import _fitting

LINE = "labels pets.csv --label kind -o out"
FILES = [
    ".sklearn-noisyml",
    "cleaned.csv",
    "cleaned.xlsx",
    "duplicates.csv",
    "labels.csv",
    "model.joblib",
    "report.html",
    "review.csv",
    "review.xlsx",
]


def test_review_loop_on_a_table_of_mixed_columns(run, pets, sheet):
    table, truth = pets
    table.assign(code=table["kind"].map({"cat": 5, "dog": 2, "fish": 9})).to_csv("pets.csv", index=False)
    first = run(LINE)
    assert first.status == 0
    assert "Left out 'code'" in first.out
    assert "there may be many times more" in first.out
    assert "--checked out/review.csv" in first.out
    assert sorted(os.listdir("out")) == FILES
    labels, review = sheet("out/labels.csv"), sheet("out/review.csv").set_index("item")
    assert list(labels)[:3] == ["item", "label", "given"]
    assert labels["item"].tolist() == table["id"].tolist()
    assert (
        (table["kind"] == truth.to_numpy()).mean() < 0.9 < 0.97 < (labels["label"] == truth.to_numpy()).mean()
    )
    assert review["given"][table["id"]].tolist() == table["kind"].tolist()
    assert review["story"][table["id"]].tolist() == ("'" + table["story"]).tolist()
    assert set(review["checked"]) == {""}

    assert not re.search(rb"sklearn_noisyml[\w.]*\._", Path("out/model.joblib").read_bytes())
    model, raw = joblib.load("out/model.joblib"), pd.read_csv("pets.csv")
    assert (model.predict(raw) == truth.to_numpy()).mean() > 0.97
    bare = raw.drop(columns=["id", "kind", "code"]).iloc[:3, ::-1]
    np.testing.assert_allclose(
        model.predict_proba(bare), model.predict_proba(sheet("pets.csv"))[:3], atol=1e-5
    )

    # A spreadsheet drops the ids' zeros. One checked label contradicts the features.
    gold = truth[review.index[:30]].copy()
    gold.iloc[0] = "dog" if gold.iloc[0] == "cat" else "cat"
    review.assign(checked=gold).reset_index().astype({"item": int}).to_csv("out/review.csv", index=False)
    filled = Path("out/review.csv").read_bytes()
    second = run(f"{LINE} --checked out/review.csv")
    assert re.search(
        r"Wrong in the input: .* of the 150 labels(.|\n)*95% confidence.*random checks", second.out
    )
    assert Path("out/review.csv").read_bytes() == filled
    assert sheet("out/labels.csv").set_index("item")["label"][gold.index].tolist() == gold.tolist()
    assert set(sheet("out/review-2.csv")["item"]) == set(truth.index) - set(gold.index)


def test_rows_without_a_label_get_one_and_are_numbered_without_ids(run, pets, sheet):
    table, truth = pets
    table.loc[:19, "kind"] = None
    table[["story", "weight", "kind"]].rename(columns={"weight": ""}).to_csv("pets.csv")
    assert "without a label (20)" in run(LINE).out
    labels = sheet("out/labels.csv")
    assert labels["item"].tolist() == list(map(str, range(150)))
    assert labels["label"][:20].tolist() == truth[:20].tolist()
    model = joblib.load("out/model.joblib")
    assert list(model["parse"].formats_) == ["story", "column 3"]
    assert model.predict(pd.read_csv("pets.csv"))[:20].tolist() == truth[:20].tolist()


@pytest.mark.parametrize("label", ["tags", "furry wet"])
def test_tags_in_one_column_or_in_one_each(run, pets, sheet, label):
    table, truth = pets
    spelled = {"cat": "furry", "dog": "furry|wet", "fish": ""}
    tags = table["kind"].map(spelled)
    table = table.assign(tags=tags, furry=tags.str.contains("furry") * 1, wet=tags.str.contains("wet") * 1)
    table[["id", "story", *label.split()]].to_csv("pets.csv", index=False)
    Path("checked.csv").write_text("item,checked\n0000,Wet | furry\n0001,[]\n")
    assert run(f"labels pets.csv --label {label} --checked checked.csv -o out").status == 0
    found = sheet("out/labels.csv")["label"]
    assert found[:2].tolist() == ["furry|wet", ""]
    assert (found[2:] == truth.map(spelled).to_numpy()[2:]).mean() >= (tags == truth.map(spelled).to_numpy())[
        2:
    ].mean()
    assert set(sheet("out/review.csv")["given"]) == {"furry", "furry|wet", "[]"}
    assert joblib.load("out/model.joblib").tags_.tolist() == ["furry", "wet"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, "--label sort", "--label 'sort' is not a column.*'kind'"),
        (None, "--label kind --ignore size", "--ignore 'size' is not a column"),
        (None, "--label kind --id kind", "both name 'kind'"),
        (None, "--label kind --id is_old", "'False' stands in row 3 and in row 4"),
        (None, "--label kind --id weight", "has no id in row"),
        (None, "--label kind --checked none.csv", "none.csv: No such file"),
        (None, "--label kind --checked pets.csv", "pets.csv: .*'item' is not a column"),
        (None, "--label kind -o pets.csv", "it is a file"),
        (None, "", "required: --label"),
        (lambda table: table.replace("0005", "0002"), "--label kind", "'0002' stands in row 4 and in row 7"),
        (lambda table: table[:20].assign(kind=table["born"]), "--label kind", "one row only"),
        (lambda table: table[:40].replace("0039", "Total"), "--label kind", "'Total', looks like a summary"),
        (lambda table: table[:0], "--label kind", "No row has a label"),
        (lambda table: table.assign(kind="cat"), "--label kind", "Every label is 'cat'"),
        (lambda table: table.replace("cat", "cat;dog"), "--label kind", "--label-separator ';'.*one class"),
        (lambda table: table[["id", "kind"]], "--label kind", "No column is left"),
        (lambda table: table[["kind"]].assign(copy=table["kind"]), "--label kind", "'copy' .left out."),
    ],
)
def test_bad_input_gives_one_line_and_writes_nothing(run, pets, change, options, message):
    (change(pets[0]) if change else pets[0]).to_csv("pets.csv", index=False)
    status, out, err = run(f"labels pets.csv -o out {options}")
    assert status in (1, 2)
    assert (out, err.count("\n")) == ("", 1)
    assert re.search(message, err)
    assert os.listdir() == ["pets.csv"]


def test_an_interrupt_leaves_no_file(run, pets, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(_fitting, "fit_baseline", interrupt)
    pets[0][["weight", "kind"]].to_csv("pets.csv", index=False)
    assert run(LINE).status == 130
    assert os.listdir("out") == [".sklearn-noisyml"]


def test_copies_of_a_row_do_not_vouch_for_its_label(run, pets):
    table, truth = pets
    table = table[["weight", "is_old", "born", "kind"]].assign(
        size=pd.factorize(truth)[0] + np.arange(150) % 7 / 5
    )
    pd.concat([table] * 3).to_csv("pets.csv", index=False)
    run(LINE)
    n_said = pd.read_csv("out/labels.csv")["probability_given_is_wrong"].sum()
    assert n_said == pytest.approx(3 * (table["kind"] != truth.to_numpy()).sum(), rel=0.5)


@pytest.mark.parametrize(
    ("typed", "message"),
    [("dgo", "cannot be judged: 'dgo' in row 5"), ("cat|dog", "because of the | in row 5")],
)
def test_a_slip_in_one_label_is_pointed_out(run, pets, typed, message):
    pets[0].loc[3, "kind"] = typed
    pets[0][["weight", "kind"]].to_csv("pets.csv", index=False)
    assert message in run(LINE).out


def test_columns_that_tell_nothing_do_not_clear_the_labels(run, pets):
    pets[0][["is_old", "kind"]].to_csv("pets.csv", index=False)
    assert "there may be many times more" in run(LINE).out


def test_a_marker_for_no_label_is_no_class(run, pets, sheet):
    table = pets[0][["id", "weight", "kind"]].copy()
    table.loc[:9, "kind"] = ["-1", "SKIP"] * 5
    table.to_csv("pets.csv", index=False)
    assert run("labels pets.csv --label kind --missing -1 skip -o out").status == 0
    labels = sheet("out/labels.csv")
    assert set(labels["given"][:10]) == {""} and set(labels["label"]) == {"cat", "dog", "fish"}
    assert sheet("out/cleaned.csv")["kind"].tolist() == table["kind"].tolist()
