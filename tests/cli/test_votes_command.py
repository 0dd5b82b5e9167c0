import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml import Project
from sklearn_noisyml.datasets import make_votes

FILES = [
    ".sklearn-noisyml",
    "annotators.csv",
    "annotators.png",
    "cleaned.csv",
    "labels.csv",
    "next_votes.csv",
    "report.html",
    "review-answers.csv",
    "review.csv",
    "review.xlsx",
]


def write_votes(truth, **options):
    votes = make_votes(
        truth.to_numpy(), error_rates=[0.1, 0.2, 0.2, 0.7], random_state=0, **options
    ).to_frame()
    votes["item"] = truth.index[votes["item"]]
    votes["annotator"] = votes["annotator"].map(dict(enumerate(["ann", "bob", "cy", "@spam"])))
    votes.to_csv("votes.csv", index=False)
    return votes


def test_votes_alone(run, pets, sheet):
    truth = pets[1]
    votes = write_votes(truth, votes_per_item=3)
    Path("checked.csv").write_text(f"item,checked\n0003,{'dog' if truth['0003'] == 'cat' else 'cat'}\n")
    outcome = run("votes votes.csv -o out --checked checked.csv")
    assert "450 votes by 4 annotators on 150 items" in outcome.out
    assert sorted(os.listdir("out")) == FILES
    labels = sheet("out/labels.csv").set_index("item")["label"][truth.index]
    assert (labels == truth).mean() > 0.88
    assert labels["0003"] != truth["0003"]
    assert set(sheet("out/review.csv")["item"]) == set(truth.index) - {"0003"}
    assert sheet("out/annotators.csv")["annotator"][0] == "'@spam"
    assert Path("out/annotators.png").read_bytes().startswith(b"\x89PNG")
    asked = sheet("out/next_votes.csv").replace("'@spam", "@spam")
    assert len(asked) > 10
    assert asked.merge(votes, on=["item", "annotator"]).empty


def test_items_check_lone_votes_and_label_items_without_any(run, pets, sheet):
    table, truth = pets
    write_votes(truth[:130], votes_per_item=1)
    table.assign(kind=truth.to_numpy())[["story", "id", "kind"]][::-1].to_csv("pets.csv", index=False)
    assert "Read 'kind' as a second opinion" in run("votes votes.csv --items pets.csv -o out").out
    assert (sheet("out/labels.csv").set_index("item")["label"][truth.index] == truth).mean() > 0.85
    assert "story" in sheet("out/review.csv")


def test_ratings_in_a_wide_table(run):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 100, 60)
    ratings = truth[:, None] + rng.normal(size=(60, 3)) * [1, 2, 3]
    pd.DataFrame(ratings, columns=list("abc")).rename_axis("id").to_csv("wide.csv", sep=";", decimal=",")
    Path("checked.csv").write_text('item;checked\n7;"12,5"\n')
    assert run("votes wide.csv --layout wide --scale interval --checked checked.csv -o out").status == 0
    found = pd.read_csv("out/labels.csv", index_col="item")["label"]
    assert found[7] == 12.5
    assert np.median(np.abs(found - truth)) < 2


def test_an_error_names_the_option_not_the_argument(run):
    Path("wide.csv").write_text("id,a,b\n1,x,y\n")
    status, _, err = run("votes wide.csv -o out")
    assert (status, err.count("\n")) == (1, 1)
    assert "with --label." in err
    assert "--layout 'wide'" in err


def test_lone_votes_need_items(run):
    Path("votes.csv").write_text("item,annotator,label\n1,a,x\n2,b,y\n")
    status, _, err = run("votes votes.csv -o out")
    assert (status, err.count("\n")) == (1, 1)
    assert "--items" in err


def test_a_warning_is_a_note_without_advice_that_needs_python(run):
    Path("votes.csv").write_text("item,annotator,label\n1,a,rock\n1,b,Rock\n2,a,rock\n2,b,pop\n")
    assert (
        "as 'rock'. To keep them apart, list all labels with --classes.\n"
        in run("votes votes.csv -o out").out
    )


def test_row_numbers_are_not_taken_for_the_ids_beside_them(run):
    Path("votes.csv").write_text("item,annotator,label\n0,a,x\n1,a,y\n")
    Path("items.csv").write_text(",id,size\n0,1,5\n1,0,9\n")
    assert "in 'column 1' or in 'id'. Choose with --id" in run("votes votes.csv --items items.csv -o out").err
    assert "votes on 10 items" in run("votes votes.csv --items items.csv --id id -o out").err


def test_ids_that_came_back_changed_from_next_votes_are_pointed_out(run):
    Path("votes.csv").write_text("item,annotator,label\n007,@a,x\n007,猫,y\n7,'@a,x\n", encoding="utf-8")
    notes = [line for line in run("votes votes.csv -o out").out.splitlines() if line.startswith("Note")]
    assert len(notes) == 2
    assert "items '007' and '7'" in notes[0]
    assert """annotators "'@a" and '@a'""" in notes[1]


def test_results_stay_out_of_the_folder_of_votes(run):
    Path("ann.csv").write_text("item,label\n1,x\n")
    Path("bob.csv").write_text("item,label\n1,y\n")
    assert "Name another with -o" in run("votes . -o .").err


def test_a_single_error_that_a_check_found_is_counted(run):
    rows = "".join(f"i{item},{who},{'ab'[item % 2]}\n" for item in range(49) for who in "xyz")
    Path("votes.csv").write_text("item,annotator,label\n" + rows)
    Path("checked.csv").write_text("item,checked\ni0,b\ni1,b\ni2,a\n")
    run("votes votes.csv --checked checked.csv -o out")
    assert Project.open("out").errors_given.low == pytest.approx(1 / 49)


def test_all_digits_of_a_rating_are_written(run):
    stamps = 1_700_000_000 + 70 * np.arange(40)
    rows = [
        (f"e{item}", who, stamp + off)
        for item, stamp in enumerate(stamps)
        for who, off in zip("abc", (-3, 1, 2), strict=True)
    ]
    pd.DataFrame(rows, columns=["item", "annotator", "label"]).to_csv("votes.csv", index=False)
    Path("checked.csv").write_text("item,checked\ne0,1700000000.125\n")
    run("votes votes.csv --scale interval --checked checked.csv -o out")
    for name in ("labels.csv", "cleaned.csv"):
        found = pd.read_csv(f"out/{name}")["label"]
        assert found[0] == 1700000000.125
        np.testing.assert_allclose(found, stamps, rtol=0, atol=2)


def test_when_everyone_has_voted_on_everything_a_new_annotator_is_advised(run, pets, sheet):
    write_votes(pets[1])
    assert "more votes take a new annotator" in run("votes votes.csv -o out").out
    assert sheet("out/next_votes.csv")["what_to_do"].str.startswith("Ask a new annotator").all()
    votes = pd.read_csv("votes.csv", dtype=str).groupby("item")["label"]
    for item, shown in sheet("out/review.csv").set_index("item")["votes"][:5].items():
        assert set(shown.split("; ")) == {
            f"{one} ({n})" for one, n in votes.get_group(item).value_counts().items()
        }


def test_markers_are_no_votes_and_several_columns_may_name_an_item(run, sheet):
    rows = [(batch, n, who, "ab"[batch]) for batch in (0, 1) for n in range(9) for who in ("ann", "bo")]
    table = pd.DataFrame([*rows, (0, 0, "cy", "Skip")], columns=["batch", "n", "annotator", "label"])
    table.to_csv("votes.csv", index=False)
    assert run("votes votes.csv --item batch n --missing Skip -o out").status == 0
    labels = sheet("out/labels.csv")
    assert labels["label"].tolist() == ["a"] * 9 + ["b"] * 9 and set(labels["n_votes"]) == {"2"}
    sheet("out/review.csv").assign(checked="a").to_csv("checked.csv", index=False)
    assert run("votes votes.csv --item batch n --missing Skip -o out --checked checked.csv").status == 0
    assert set(sheet("out/labels.csv")["label"]) == {"a"}
