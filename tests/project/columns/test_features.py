"""Features, groups and duplicates, with the tiny models of the top conftest.py."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression

from sklearn_noisyml.project.columns import decide_columns, fit_features, transform_features
from sklearn_noisyml.project.input import read_labels

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def features_of(columns, labels=None, **encoders):
    table = pd.DataFrame(columns)
    items = read_labels(table.assign(y=np.arange(len(table)) % 2 if labels is None else labels), "y")
    return fit_features(items, decide_columns(items), **{"encoder": "none"} | encoders)


def texts(n=80):
    rng = np.random.default_rng(0)
    words = ["Pay", "fee", "card", "bank", "cost", "Box", "van", "ship", "lost", "mail"]
    return [
        " ".join([*rng.choice(words, 2), "".join(rng.choice(list("abcdefghijklm"), 5))]) for _ in range(n)
    ]


def test_text_is_embedded_beside_its_words_and_each_counts_alike(text_model):
    words = features_of({"text": texts()}).X
    both = features_of({"text": texts()}, encoder=text_model)
    np.testing.assert_array_equal(both.X[:, :-32], words)
    variances = [words.var(axis=0).sum(), both.X[:, both.blocks["text"]].var(axis=0).sum()]
    np.testing.assert_allclose(variances, 1, rtol=0.02)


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
    assert bool(features_of({"x": list(map(spell, range(60)))}, encoder=text_model).blocks) == is_embedded


def test_long_text_without_spaces_is_read_in_pieces():
    rng = np.random.default_rng(0)
    topic = np.arange(60) % 2
    X = features_of(
        {"text": ["".join(map(chr, 0x4E00 + 4 * one + rng.integers(5, size=320))) for one in topic]}
    ).X
    assert LogisticRegression().fit(X[:30], topic[:30]).score(X[30:], topic[30:]) == 1


def test_the_stored_steps_give_the_features_of_the_run(text_model, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "text": ["", "N/A", "very long " * 5000, *texts(77)],
            "size": rng.integers(9, size=80),
            "day": pd.date_range("2020-01-01", periods=80, freq="5D"),
            "vector": [None, *rng.random((79, 3)).tolist()],
        }
    )
    found = features_of(table, encoder=text_model)
    table.to_csv(tmp_path / "t.csv")
    np.testing.assert_allclose(found.steps.transform(pd.read_csv(tmp_path / "t.csv")), found.X, atol=1e-4)


def test_the_rows_outside_training_shape_no_feature():
    split = ["train"] * 60 + ["test"] * 20
    size = np.random.default_rng(0).random(80)
    usual = features_of({"text": texts(), "size": size, "split": split})
    other = features_of({"text": texts(60) + ["zzz"] * 20, "size": [*size[:60], *range(20)], "split": split})
    np.testing.assert_array_equal(usual.X[:60], other.X[:60])


def test_an_empty_cell_takes_a_value_that_goes_with_its_rows_number():
    area = np.random.default_rng(0).permutation(np.linspace(30, 160, 60))
    is_gap = np.isin(area, np.sort(area)[[5, 50]])
    X = features_of({"area": np.where(is_gap, np.nan, area)}, labels=21.5 * area).X
    # The mean of the column would stand in the middle, at 29 or 30.
    places = X[:, 0].argsort().argsort()
    np.testing.assert_allclose(sorted(places[is_gap]), [5, 50], atol=2)


def test_equal_texts_are_duplicates_whatever_else_their_rows_say_but_empty_ones_are_not():
    table = pd.DataFrame({"text": texts(), "size": np.arange(80) % 7})
    table.loc[[1, 2, 3, 6], "text"] = [table["text"][0], "", "", table["text"][5]]
    found = features_of(table, np.where(np.arange(80) == 6, np.nan, np.arange(80) % 2))
    assert found.duplicates[["item", "conflict"]].to_numpy().tolist() == [[0, 1], [1, 1], [5, 0], [6, 0]]
    assert pd.factorize(found.groups)[0][:8].tolist() == [0, 0, 1, 2, 3, 4, 4, 5]


def test_equal_rows_of_a_few_kinds_are_no_duplicates():
    found = features_of({"x": np.arange(90) % 15}, np.random.default_rng(0).integers(2, size=90))
    assert found.groups is None
    assert found.duplicates.empty


def test_items_for_testing_that_are_in_the_training_rows_are_marked():
    table = pd.DataFrame({"text": texts(), "split": ["train"] * 60 + ["test"] * 20})
    table.loc[[70, 72], "text"] = [table["text"][4], table["text"][74]]
    marked = features_of(table).duplicates.set_index("item")["is_in_training"]
    assert marked.to_dict() == {4: False, 70: True, 72: False, 74: False}


def test_a_duplicate_joins_the_groups_of_its_rows():
    table = pd.DataFrame({"text": texts(), "patient_id": [*(np.arange(78) // 2), None, None]})
    table.loc[2, "text"] = table["text"][0]
    groups = pd.factorize(features_of(table).groups)[0]
    assert groups[:6].tolist() == [0, 0, 0, 0, 1, 1]
    assert groups[-1] != groups[-2]


def test_a_picture_that_cannot_be_read_is_not_usable(image_model, tmp_path):
    rng = np.random.default_rng(0)
    files = [tmp_path / f"{row}.png" for row in range(20)]
    for file in files:
        Image.fromarray(rng.integers(256, size=(16, 16, 3), dtype=np.uint8)).save(file)
    files[3].write_text("damaged")
    items = read_labels(pd.DataFrame({"photo": files, "y": np.arange(20) % 2}), "y")
    with pytest.warns(UserWarning, match=r"cannot be read \(1\).*3\.png"):
        found = fit_features(items, decide_columns(items), image_encoder=image_model)
    X, usable = transform_features(found.steps, items)
    assert np.flatnonzero(~found.usable).tolist() == np.flatnonzero(~usable).tolist() == [3]
    np.testing.assert_allclose(X, found.X, atol=1e-5)
