"""Text and pictures through the command, with the tiny models of the top conftest.py."""

import os
import shutil
import unicodedata
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sklearn_noisyml import Votes
from sklearn_noisyml._project._features import Encoders, choose_columns, fit_features
from sklearn_noisyml._project._items import Items
from sklearn_noisyml._project._notes import Progress
from sklearn_noisyml._project._pictures import list_folder, picture_columns, picture_path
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


def features(table, encoders, labels=None):
    votes = Votes(np.arange(len(table)) % 2 if labels is None else labels)
    return fit_features(Items(table.index, table), list(table), votes, encoders, Progress())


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
        model.predict(["A.png"])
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


def test_a_path_is_never_read_as_text(photos, image_model, tmp_path):
    table = pd.DataFrame({"photo": photos.index, "size": np.arange(60) % 7}).astype(str)
    items, votes = (
        Items(table.index, table, pictures=("photo",), base=tmp_path / "photos"),
        Votes(photos.to_numpy()),
    )
    found = fit_features(items, ["photo"], votes, Encoders(image=image_model), Progress())
    assert found.X.shape == (60, 32)
    assert choose_columns(items, votes, [], [], Encoders(image="none")) == ["size"]
    with pytest.warns(UserWarning, match="pictures are not there"):
        assert choose_columns(Items(table.index, table), votes, [], [], Encoders()) == ["size"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("labels photos", [DEFAULT_MODELS["image"], "pass its folder to --image-encoder"]),
        ("labels photos --image-encoder none", ["leave out --image-encoder none"]),
        ("labels photos/red", ["one sub-folder for each class"]),
        ("labels astray.csv --label colour", ["'blue/0.png'", "must start from the table's folder"]),
    ],
)
def test_pictures_that_cannot_be_judged_stop_the_run_with_the_way_out(run, photos, line, words):
    photos.rename("colour").rename_axis("file").to_csv("astray.csv")
    outcome = run(f"{line} -o out")
    assert outcome.status == 1 and all(one in outcome.err.splitlines()[-1] for one in words)


def test_a_folder_is_listed_as_people_see_it(tmp_path):
    for name in (
        "café/à 9\u202fAM.png",
        "café/deeper/B.JPEG",
        "tea/no suffix",
        "loose.png",
        "tea/._a.png",
        ".git/a.png",
    ):
        draw(tmp_path / unicodedata.normalize("NFD", name), "red", 0)  # as macOS stores accents
    for name in "tea/Thumbs.db", "tea/.DS_Store", "tea/notes.txt":
        (tmp_path / name).write_text("x")
    table = list_folder(tmp_path)
    assert dict(table.to_numpy()) == {
        "café/deeper/B.JPEG": "café",
        "café/à 9 AM.png": "café",
        "loose.png": "",
        "tea/no suffix": "tea",
    }
    assert all(picture_path(cell, tmp_path).is_file() for cell in [*table["path"], "TEA\\no suffix"])
    others = {
        "bare": "tea/no suffix",
        "notes": "tea/notes.txt",
        "gone": "a.png",
        "long": "x" * 5000,
        "none": "",
    }
    assert picture_columns(table.assign(**others), tmp_path) == ("path", "bare")


def test_text_is_embedded_beside_its_words_and_each_counts_alike(tickets, text_model):
    words, both = (features(tickets[["text"]], Encoders(one)).X for one in ("none", text_model))
    np.testing.assert_array_equal(both[:, :-32], words)
    np.testing.assert_allclose([words.var(axis=0).sum(), both[:, -32:].var(axis=0).sum()], 1, rtol=0.02)


@pytest.mark.parametrize(
    ("spell", "is_embedded"),
    [
        (lambda i: f"red {'abcdefghij'[i % 10]}{'klmnop'[i // 10]}", True),
        (lambda i: chr(0x4E00 + i) * 3, True),
        (lambda i: f"{i * 7919**5:x}", False),
        (lambda i: f"https://example.org/page/{i}", False),
        (lambda i: f"very {'abc'[i % 3]} good", False),
    ],
)
def test_short_texts_are_embedded_but_not_codes_or_categories(text_model, spell, is_embedded):
    steps = features(pd.DataFrame({"x": list(map(spell, range(60)))}), Encoders(text_model)).steps
    assert ("Embedder" in {type(one).__name__ for one in steps.get_params().values()}) == is_embedded


def test_the_stored_steps_give_the_features_of_the_run(tickets, text_model):
    table = tickets[["text"]].assign(size=np.arange(80).astype(str))
    table.loc[:2, "text"] = ["", "N/A", "very long " * 5000]
    found = features(table, Encoders(text_model))
    as_pandas_reads_it = table.replace({"": np.nan, "N/A": np.nan}).astype({"size": int})
    np.testing.assert_allclose(found.steps.transform(as_pandas_reads_it), found.X, atol=1e-5)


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


def test_equal_texts_are_duplicates_whatever_else_their_rows_say_but_empty_ones_are_not(tickets, text_model):
    table = tickets[["text"]].assign(size=np.arange(80).astype(str))
    table.loc[[1, 2, 3, 6], "text"] = [table["text"][0], "", "", table["text"][5]]
    found = features(table, Encoders(text_model), np.where(np.arange(80) == 6, np.nan, np.arange(80) % 2))
    assert found.duplicates[["item", "conflict"]].to_numpy().tolist() == [[0, 1], [1, 1], [5, 0], [6, 0]]
    assert found.groups[:8].tolist() == [0, 0, 2, 3, 4, 5, 5, 7]


def test_equal_rows_of_a_few_kinds_are_no_duplicates():
    found = features(pd.DataFrame({"x": np.arange(90) % 15}).astype(str), Encoders())
    assert found.groups is None and found.duplicates.empty
