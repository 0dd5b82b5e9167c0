"""Folders of pictures, and tables that name pictures."""

import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from sklearn_noisyml.project.input import read_labels

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KINDS = ["cat", "dog"] * 8
SPLITS = ["train"] * 12 + ["test"] * 4


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def draw(pattern, kinds=KINDS):
    """Gives the paths, in which {n}, {kind} and {split} are filled in."""
    paths = [pattern.format(n=n, kind=kind, split=SPLITS[n]) for n, kind in enumerate(kinds)]
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (1, 1)).save(path, "PNG")
    return paths


def by_number(items, values):
    numbers = [int(Path(path).stem) for path in items.ids]
    return [value for _, value in sorted(zip(numbers, values, strict=True))]


@pytest.mark.parametrize(
    "layout",
    [
        "{kind}",
        "{kind}/images",
        "archive/pets/{kind}",
        "train/{kind}",
        "{split}/{kind}",
        "{kind}/{split}",
        "pets/{split}/{split}/{kind}",
    ],
)
def test_the_classes_are_found_below_wrappers_and_splits(layout):
    draw(f"top/{layout}/{{n}}.png")
    items = read_labels("top")
    assert by_number(items, items.given) == KINDS
    if "split" in layout:
        assert by_number(items, items.cells["split"]) == SPLITS
    else:
        assert list(items.cells) == ["path"]


def test_a_train_among_vehicles_is_a_class():
    draw("top/{kind}/{n}.png", ["train", "bus"] * 8)
    assert read_labels("top").votes.classes.tolist() == ["bus", "train"]


@pytest.mark.parametrize("folder", ["train/_unlabeled", "test", "test/images"])
def test_pictures_without_a_class_have_no_label(folder):
    draw("top/train/{kind}/{n}.png")
    draw(f"top/{folder}/9{{n}}.png", KINDS[:2])
    items = read_labels("top")
    assert by_number(items, items.given) == [*KINDS, None, None]


def test_two_levels_of_folders_are_named_with_the_option():
    draw("top/from {split}/{kind}/{n}.png")
    with pytest.warns(UserWarning, match="such as 'cat', 'dog', pass label='subfolder'"):
        assert read_labels("top").votes.classes.tolist() == ["from test", "from train"]
    items = read_labels("top", "subfolder")
    assert by_number(items, items.given) == KINDS


@pytest.mark.parametrize("name", ["metadata.csv", "_classes.csv"])
def test_labels_in_a_table_in_each_split(name):
    draw("top/{split}/{n}.png")
    table = pd.DataFrame({"file_name": [f"{n}.png" for n in range(16)], "pet": KINDS, "age": range(16)})
    for split, rows in table.groupby(SPLITS):
        rows.to_csv(f"top/{split}/{name}", index=False)
    with pytest.raises(ValueError, match=r"'pet', 'age'\. Name the labels with label="):
        read_labels("top")
    items = read_labels("top", "pet")
    assert by_number(items, items.given) == KINDS
    assert by_number(items, items.cells["split"]) == SPLITS
    assert by_number(items, items.cells["age"]) == list(map(str, range(16)))


def test_of_several_tables_above_the_pictures_none_is_taken_unasked():
    draw("top/{split}_images/{n}.png")
    table = pd.DataFrame({"image": [f"{n}.png" for n in range(16)], "label": KINDS})
    table[:12].to_csv("top/labels.csv", index=False)
    items = read_labels("top")
    assert by_number(items, items.given) == KINDS[:12] + [None] * 4
    table[12:].assign(label="cat").to_csv("top/sample_submission.csv", index=False)
    with pytest.raises(ValueError, match=r"name a table, such as labels\.csv"):
        read_labels("top")


def test_a_folder_is_listed_as_people_see_it():
    draw("top/tea/{n}.png")
    for name in (
        "café/à 9\u202fAM.png",
        "café/deeper/B.JPEG",
        "tea/bare",
        "loose.png",
        "tea/._a.png",
        ".git/a.png",
    ):
        draw("top/" + unicodedata.normalize("NFD", name), ["once"])  # as macOS stores accents
    for name in ("Thumbs.db", ".DS_Store", "notes.txt"):
        Path("top/tea", name).write_text("x")
    items = read_labels("top")
    labels = {
        path: label for path, label in zip(items.ids, items.given, strict=True) if not path[4].isdigit()
    }
    assert labels == {
        "café/deeper/B.JPEG": "café",
        "café/à 9 AM.png": "café",
        "loose.png": None,
        "tea/bare": "tea",
    }
    assert all(Path(file).is_file() for file in items.pictures["path"])


def pictures_of(cells, column="image", table="train.csv"):
    pd.DataFrame({column: cells, "note": "x", "kind": KINDS}).to_csv(table, index=False)
    files = read_labels(table, "kind").pictures.get(column)
    return files and [Path(file).relative_to(Path.cwd()).as_posix() for file in files]


@pytest.mark.parametrize(
    "spelling",
    [
        "data/{kind}/p{n}.png",
        "DATA\\{kind}\\P{n}.PNG",
        "{kind}/p{n}.png",
        "p{n}.png",
        "p{n}",
        "C:\\old\\p{n}.png",
    ],
)
def test_a_table_may_name_its_pictures_in_part(spelling):
    paths = draw("data/{kind}/p{n}.png")
    assert pictures_of([spelling.format(n=n, kind=kind) for n, kind in enumerate(KINDS)]) == paths


def test_of_two_folders_with_the_same_names_the_one_named_like_the_table_is_meant():
    paths = draw("train_images/{n}.png")
    draw("test_images/{n}.png")
    names = [f"{n}.png" for n in range(16)]
    assert pictures_of(names) == paths
    with pytest.raises(ValueError, match="each of the folders 'test_images', 'train_images'"):
        pictures_of(names, table="labels.csv")


def test_a_missing_picture_is_not_replaced_by_one_of_the_same_name():
    paths = draw("train/{n}.png")
    draw("test/{n}.png", KINDS[:4])
    Path(paths[0]).unlink()
    for cells in (paths, [f"{n}.png" for n in range(16)]):
        assert not Path(pictures_of(cells)[0]).exists()


def test_numbered_rows_are_not_tied_to_numbered_pictures_nearby():
    paths = draw("holiday/{n}.png")
    assert pictures_of(range(16), column="id") is None
    assert pictures_of(range(16), column="image_id") == paths


@pytest.mark.parametrize("values", [[1, 2, 3, 4] * 4, [1.0, *range(100, 115)], [1, *range(100, 115)]])
@pytest.mark.parametrize("folders", [["photos"], ["photos", "backup"]])
def test_a_lone_column_of_numbers_is_not_tied_to_numbered_pictures_nearby(values, folders):
    for folder in folders:
        draw(folder + "/{n}.jpg")
    table = pd.DataFrame({"age": values, "kind": KINDS})
    table.to_csv("pets.csv", index=False)
    assert read_labels(table, "kind").pictures == read_labels("pets.csv", "kind").pictures == {}
