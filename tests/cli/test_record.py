"""Answers from sheets and from the page are one record, and each stays with its item."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from sklearn_noisyml import Project

VOTES = "votes votes.csv -o out"
LABELS = "labels pets.csv --label kind -o out"
RECORD = Path("out/review-answers.csv")


def answer(item, text):
    Project.open("out").answer({item: text or None})


def answers():
    labels = Project.open("out").labels
    return labels.set_index("item")["review_answer"].dropna().to_dict()


def write_sheet(name, **checked):
    pd.Series(checked, name="checked").rename_axis("item").to_csv(name)


def test_the_latest_answer_counts_and_an_old_sheet_undoes_nothing(run, crowd, sheet):
    write_sheet("first.csv", i1="cat", i2="dog")
    run(f"{VOTES} --checked first.csv")
    answer("i1", "dog")
    before = RECORD.read_bytes()
    assert "1 of its answers no longer count" in run(f"{VOTES} --checked first.csv").out
    assert RECORD.read_bytes() == before
    write_sheet("copy.csv", i1="cat", i2="dog", i3="cat")
    run(f"{VOTES} --checked copy.csv")
    assert answers() == {"i1": "dog", "i2": "dog", "i3": "cat"}

    write_sheet("copy.csv", i1="cat", i2="dog", i3="dog")
    write_sheet("new.csv", i4="dog")
    run(f"{VOTES} --checked copy.csv new.csv")
    run(VOTES)
    assert sheet("out/labels.csv")["label"][1:5].tolist() == ["dog"] * 4
    assert RECORD.read_bytes().startswith(before)
    assert list(sheet(RECORD)) == ["item", "item_key", "checked", "time", "source", "is_random", "reviewer"]


def test_sheets_that_conflict_add_nothing(run, crowd):
    write_sheet("a.csv", i1="cat", i2="cat")
    write_sheet("b.csv", i1="dog")
    assert run(f"{VOTES} --checked a.csv b.csv").status == 1
    assert not RECORD.exists()


def test_the_record_serves_as_a_sheet_for_another_folder(run, crowd, sheet):
    run(VOTES)
    for item, text in [("i1", "dog"), ("i1", "cat"), ("i2", "dog"), ("i2", "")]:
        answer(item, text)
    run(f"votes votes.csv -o other --checked {RECORD}")
    assert sheet("other/review-answers.csv")[["item", "checked"]].to_numpy().tolist() == [["i1", "cat"]]


def test_answers_outlast_more_votes_and_new_columns(run, crowd):
    run(VOTES)
    answer("i1", "cat")
    with open("votes.csv", "a") as file:
        file.write("i1,dee,dog\nnew,dee,dog\n")
    assert "votes.csv has changed" in Project.open("out").workspace.remarks()[0]
    with open("items.csv", "a") as file:
        file.write("new,0.5\n")
    assert "not used" not in run(f"{VOTES} --items items.csv").out
    assert answers() == {"i1": "cat"}


@pytest.mark.parametrize("has_ids", [True, False])
def test_an_answer_follows_its_row_and_is_set_aside_if_that_is_edited(run, pets, sheet, has_ids):
    table = pets[0][["id"] * has_ids + ["born", "weight", "kind"]]
    table.to_csv("pets.csv", index=False)
    run(LABELS)
    for row in (0, 1):
        answer(table["id"][row] if has_ids else str(row), "fish")
    table = table.assign(age=range(0, 450, 3), kind=table["kind"].mask(table.index == 0, "dog"))
    edited = table.assign(born=table["born"].mask(table.index == 1, "1999-01-01"))
    edited[::-1].to_csv("pets.csv", index=False)
    assert "1 of the answers in out/review-answers.csv are not used" in run(LABELS).out
    assert sheet("out/labels.csv")["review_answer"].tolist() == [""] * 149 + ["fish"]
    table.to_csv("pets.csv", index=False)
    run(LABELS)
    assert sheet("out/labels.csv")["review_answer"].tolist() == ["fish"] * 2 + [""] * 148


def test_a_sheet_does_not_bring_an_answer_to_an_id_that_now_names_another_item(run, crowd):
    write_sheet("first.csv", i1="cat")
    run(f"{VOTES} --items items.csv --checked first.csv")
    items = pd.read_csv("items.csv")
    items.assign(size=items["size"][::-1].to_numpy()).to_csv("items.csv", index=False)
    assert "not used" in run(f"{VOTES} --items items.csv --checked first.csv").out
    assert answers() == {}


def test_answers_about_one_label_column_are_not_taken_for_another(run, pets):
    table = pets[0][["id", "weight", "kind"]]
    table.assign(friend=table["kind"][::-1].to_numpy()).to_csv("pets.csv", index=False)
    run(LABELS)
    answer("0001", "fish")
    assert "not used" in run("labels pets.csv --label friend -o out").out


def test_a_line_that_a_crash_cut_short_costs_no_other_answer(run, crowd):
    run(VOTES)
    answer("i1", "cat")
    with RECORD.open("a") as file:
        file.write('"i2,k0')
    answer("i3", "cat")
    assert answers() == {"i1": "cat", "i3": "cat"}
    assert "line 3 cannot be read" in run(VOTES).out


def test_a_record_that_was_saved_in_another_form_stops_the_run(run, crowd):
    run(VOTES)
    answer("i1", "cat")
    RECORD.write_text(RECORD.read_text().replace(",", ";"))
    assert "save it again as UTF-8 with commas" in run(VOTES).err


def test_programs_that_answer_at_once_lose_nothing(run, crowd):
    run(VOTES)
    projects = [Project.open("out") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: projects[row % 4].workspace.add({row: crowd.iloc[row]}), range(80)))
    assert answers() == crowd.to_dict()
    assert [project.cleaned()["label"].tolist() for project in projects] == [crowd.tolist()] * 4


def test_awkward_classes_and_ids_come_back_from_the_record(run):
    classes = ["=sum", 'a "b", c', "two words", "猫"]
    rows = [(f"-{item}\nx", who, classes[item % 4]) for item in range(12) for who in "ab"]
    pd.DataFrame(rows, columns=["item", "annotator", "label"]).to_csv("votes.csv", index=False)
    run(VOTES)
    given = {f"-{item}\nx": classes[3 - item] for item in range(4)}
    for item, text in given.items():
        answer(item, text)
    assert answers() == given


def test_two_sheets_of_one_name_are_told_apart(run, crowd):
    for who, text in (("ann", "cat"), ("bo", "dog")):
        Path(who).mkdir()
        write_sheet(f"{who}/review.csv", i1=text)
    for who in ("ann", "bo", "ann"):
        run(f"{VOTES} --checked {who}/review.csv")
    assert answers() == {"i1": "dog"}


def test_equal_rows_without_ids_are_told_apart_by_their_labels(run, pets, sheet):
    table = pets[0][["colour", "is_old", "kind"]]
    table.to_csv("pets.csv", index=False)
    run(LABELS)
    review = sheet("out/review.csv")
    review.assign(checked=review["given"])[:40].to_csv("checked.csv", index=False)
    for row in review["item"][40:80]:
        answer(row, table["kind"][int(row)])
    table.sort_values("kind").to_csv("pets.csv", index=False)
    run(f"{LABELS} --checked checked.csv")
    checked = sheet("out/labels.csv").query("review_answer != ''")
    assert len(checked) == 80 and (checked["review_answer"] == checked["given"]).all()


def test_a_sheet_is_refused_after_some_ids_have_shifted(run, pets, sheet):
    table = pets[0][["born", "weight", "kind"]].rename_axis("id")
    table.to_csv("pets.csv")
    run(LABELS)
    sheet("out/review.csv").assign(checked="cat").query("item != '149'").to_csv("checked.csv", index=False)
    table.drop(index=140).reset_index(drop=True).rename_axis("id").to_csv("pets.csv")
    assert "renumbered" in run(f"{LABELS} --checked checked.csv").err
    assert not RECORD.exists()
