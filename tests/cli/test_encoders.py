"""Text and pictures through the command, with the tiny models of the top conftest.py."""

import os
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sklearn_noisyml.embedding._hub import DEFAULT_MODELS

COLOURS = {"blue": (40, 40, 200), "red": (200, 40, 40)}


def draw(path, colour, seed):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    blotches = np.random.default_rng(seed).integers(-40, 41, size=(4, 4, 3)) + COLOURS[colour]
    Image.fromarray(blotches.astype(np.uint8)).resize((16, 16)).save(path, "PNG")


@pytest.fixture
def photos(tmp_path):
    """A folder for each colour, with 3 of the 60 pictures in the wrong one, and the truth by path."""
    truth = {}
    for number in range(60):
        colour, other = list(COLOURS)[:: 1 if number % 2 else -1]
        truth[path := f"{other if number < 3 else colour}/{number}.png"] = colour
        draw(tmp_path / "photos" / path, colour, number)
    return pd.Series(truth)


@pytest.fixture
def tickets(tmp_path):
    rng, team = np.random.default_rng(0), np.array(["bills", "post"] * 40)
    words = {"bills": ["Pay", "fee", "card", "bank", "cost"], "post": ["Box", "van", "ship", "lost", "mail"]}
    names = ["".join(rng.choice(list("abcdefghijklm"), 5)) for _ in team]
    texts = [" ".join([*rng.choice(words[one], 2), name]) for one, name in zip(team, names, strict=True)]
    (table := pd.DataFrame({"text": texts, "team": team})).to_csv(tmp_path / "tickets.csv", index=False)
    return table


def test_a_folder_is_judged_by_its_pictures_and_the_model_predicts_elsewhere(
    run, sheet, photos, image_model, monkeypatch, tmp_path
):
    Path("photos/red/broken.JPG").write_bytes(b"no picture")
    Path("photos/blue/cut.png").write_bytes(Path("photos/red/4.png").read_bytes()[:99])
    outcome = run(f"labels photos -o out --image-encoder {image_model}")
    assert outcome.status == 0 and "red/broken.JPG" in outcome.out and "blue/cut.png" in outcome.out
    labels = sheet("out/labels.csv").set_index("item")["label"].to_dict()
    assert labels == photos.to_dict() | {"red/broken.JPG": "red", "blue/cut.png": "blue"}
    assert sheet("out/review.csv").shape[1] < 12

    stored = Path("out/model.joblib").read_bytes()
    assert (
        os.fsencode(tmp_path) not in stored and os.fsencode(os.environ["SKLEARN_NOISYML_CACHE"]) not in stored
    )
    assert b"sklearn_noisyml._" not in stored and b"sklearn_noisyml.embedding" not in stored
    model = joblib.load("out/model.joblib")
    shutil.rmtree("photos")
    monkeypatch.setenv("SKLEARN_NOISYML_CACHE", "another")
    draw("new/A.png", "red", 100), draw("new/b.png", "blue", 101)
    paths = ["new/A.png", tmp_path / "new/b.png"]
    for X in paths, pd.Series(paths, index=[7, 3]), pd.DataFrame({"path": paths}):
        assert model.predict(X).tolist() == ["red", "blue"]
    with pytest.raises(ValueError, match="Paths start from the current folder"):
        model.predict(["C.png"])
    with pytest.warns(UserWarning, match="gone.png: the file is missing"):
        model.predict([*paths, "gone.png"])


def test_a_table_and_the_items_of_votes_may_hold_paths(run, sheet, photos, image_model):
    table = pd.DataFrame({"id": range(100, 160), "photo": photos.index, "camera": ["a", "b", "c"] * 20})
    table.loc[59, "photo"], table["colour"] = "red/gone.png", photos.index.str.split("/").str[0]
    table.to_csv("photos/table.csv", index=False)
    outcome = run(f"labels photos/table.csv --label colour -o out --image-encoder {image_model}")
    assert "The file is missing: red/gone.png" in outcome.out
    assert sheet("out/labels.csv")["label"].tolist() == photos.tolist()
    assert set(sheet("out/review.csv")["photo"]) <= set(photos.index)

    table[:59].assign(annotator=["x", "y", "z"] * 19 + ["x", "y"]).to_csv("votes.csv")
    table[["id", "photo"]][:59].to_csv("photos/items.csv", index=False)
    line = f"votes votes.csv --item id --label colour --items photos/items.csv --image-encoder {image_model}"
    assert run(f"{line} -o voted").status == 0
    assert sheet("voted/labels.csv")["label"].tolist() == photos.tolist()[:59]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("labels photos", [DEFAULT_MODELS["image"], "pass its folder to --image-encoder"]),
        ("labels photos --image-encoder none", ["leave out --image-encoder none"]),
        ("labels photos/red", ["one sub-folder for each class"]),
        ("labels astray.csv --label colour", ["'gone0.png'", "the table's folder"]),
    ],
)
def test_pictures_that_cannot_be_judged_stop_the_run_with_the_way_out(run, photos, line, words):
    pd.DataFrame({"file": [f"gone{n}.png" for n in range(60)], "colour": photos}).to_csv(
        "astray.csv", index=False
    )
    outcome = run(f"{line} -o out")
    assert outcome.status == 1 and all(one in outcome.err.splitlines()[-1] for one in words)


@pytest.mark.parametrize("is_there", [True, False])
def test_the_model_predicts_from_raw_text_with_the_encoder_or_after_falling_back(
    run, tickets, text_model, is_there
):
    outcome = run("labels tickets.csv --label team -o out" + f" --encoder {text_model}" * is_there)
    fallbacks = [line for line in (outcome.out + outcome.err).splitlines() if DEFAULT_MODELS["text"] in line]
    assert outcome.status == 0 and ["words alone" in line for line in fallbacks] == [True] * (not is_there)
    model, new = joblib.load("out/model.joblib"), ["fee card", "lost van"]
    assert (
        model.predict(new).tolist()
        == model.predict(pd.DataFrame({"text": new})).tolist()
        == ["bills", "post"]
    )


def test_copies_are_held_out_together_so_that_they_do_not_confirm_each_other(run, sheet, photos, image_model):
    for copy in range(5):
        pixels = np.array(Image.open("photos/blue/0.png"))
        pixels[copy, 0] += 1
        Image.fromarray(pixels).save(f"photos/blue/copy{copy}.png")
    shutil.copy("photos/red/4.png", "photos/blue/again.png")
    assert "duplicates.csv" in run(f"labels photos -o out --image-encoder {image_model}").out
    groups = sheet("out/duplicates.csv").groupby(["group", "conflict"])["item"].agg(sorted)
    assert groups["0", "True"] == ["blue/again.png", "red/4.png"]
    assert groups["1", "False"] == ["blue/0.png", *(f"blue/copy{copy}.png" for copy in range(5))]
    assert set(sheet("out/labels.csv").set_index("item")["label"][groups["1", "False"]]) == {"red"}
