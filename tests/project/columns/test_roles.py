"""The role of each column, by default and by argument."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_blobs

from sklearn_noisyml.project.columns import Columns, decide_columns
from sklearn_noisyml.project.input import read_labels

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
N = 300
RNG = np.random.default_rng(0)
NAMES = np.array(["pop", "rock", "hip hop"])
TRUTH = RNG.integers(3, size=N)
GIVEN = np.where(RNG.random(N) < 0.4, RNG.integers(3, size=N), TRUTH)
TEMPO = RNG.random(N)


def items_with(columns, labels=NAMES[GIVEN], **settings):
    table = pd.DataFrame({"id": np.arange(N), "tempo": TEMPO, **columns, "genre": labels})
    return read_labels(table, "genre", **settings)


def some(*values):
    return RNG.choice(np.array(values, dtype=object), N)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("part", some("train", "test"), "split"),
        ("Usage", some("Training", "PublicTest", "PrivateTest"), "split"),
        ("split", some("train", "val", "test", "extra"), "split"),
        ("split", some("", "", "test"), "split"),
        ("split", some("first", "second", "test"), "split"),
        ("is_test", some(0, 0, 1), "split"),
        ("split", some("val", "test"), "left out"),
        ("vehicle", some("train", "bus", "car"), "feature"),
        ("server", some("dev", "test", "prod"), "feature"),
        ("is_valid", some(True, False), "feature"),
        ("patient_id", np.arange(N) // 2, "group"),
        ("HouseholdID", [f"h{row // 5}" for row in range(N)], "group"),
        ("patient", np.arange(N) // 3, "group"),
        ("region_id", some(1, 2, 3, 4), "feature"),
        ("product_type_id", RNG.integers(40, size=N), "feature"),
        ("paid", RNG.integers(40, size=N), "feature"),
        ("genre_id", GIVEN + 7, "left out"),
        ("upload_id", RNG.permutation(N) * 7, "left out"),
        ("vendor", some("north", "south"), "source"),
        ("Labelled by", some("ann", "bo", "cy"), "source"),
        ("annotator_id", RNG.integers(60, size=N), "source"),
        ("vendor", RNG.integers(100, size=N), "feature"),
        ("batch_size", some(16, 32), "feature"),
        ("source", some("radio", "web"), "feature"),
        ("gpt4", np.char.upper(NAMES[TRUTH]), "opinion"),
        ("second", np.where(RNG.random(N) < 0.1, "cannot tell", NAMES[TRUTH]), "opinion"),
        ("copy", NAMES[GIVEN], "left out"),
        ("favourite of the buyer", some(*NAMES), "feature"),
        ("label_error_probability_2", RNG.random(N), "left out"),
        ("label_suggested", NAMES[TRUTH], "left out"),
        ("cover", [f"{row}.jpg" for row in range(N)], "left out"),
        ("sound", [{"bytes": bytes([row % 256])} for row in range(N)], "left out"),
        ("recoded", np.array([7, 1, 4])[GIVEN], "left out"),
        ("finer", [f"{RNG.integers(4)}-{'xyz'[code]}" for code in GIVEN], "left out"),
        ("dummy", GIVEN == 1, "left out"),
        ("place when sorted", np.argsort(np.argsort(GIVEN)), "left out"),
        (
            "track",
            [f"{RNG.integers(10**6)}/{name.replace(' ', '_')}.mp3" for name in NAMES[TRUTH]],
            "left out",
        ),
        ("log", [f"{RNG.integers(10**6)} was filed as {name}" for name in NAMES[GIVEN]], "left out"),
        ("review", [f"{RNG.integers(10**6)} sounds like {name} to me" for name in NAMES[TRUTH]], "feature"),
        ("loudness", TRUTH + RNG.normal(0, 0.1, N), "feature"),
        ("label of the record", np.array(["a", "b", "c"])[TRUTH], "feature"),
        ("hash", [f"{one:x}" for one in RNG.integers(2**60, size=N)], "feature"),
        ("rare", np.where(np.arange(N) < 3, "x", ""), "feature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_default_roles_and_their_false_alarms(name, cells, role):
    items = items_with({name: cells})
    assert decide_columns(items).decisions[name].role == role
    assert decide_columns(items, keep=name).decisions[name].role == "feature"


def test_a_vendor_who_sells_one_kind_of_thing_describes_the_items():
    vendor = np.where(RNG.random(N) < 0.9, GIVEN, RNG.integers(3, size=N))
    assert decide_columns(items_with({"vendor": vendor})).decisions["vendor"].role == "feature"


def test_a_column_of_yes_and_no_is_an_opinion_only_if_it_is_named_as_one():
    truth = TRUTH > 0
    items = items_with({"smokes": truth, "true_label": truth, "llm": truth * 1}, labels=truth ^ (TEMPO < 0.2))
    columns = decide_columns(items)
    assert columns.named("opinion") == ["true_label", "llm"]
    assert np.asarray(columns.context(items).opinions).tolist() == truth.tolist()


def test_opinions_on_tags_and_on_numbers():
    tags = items_with({"model": NAMES[TRUTH]}, labels=[f"{name}|live" for name in NAMES[GIVEN]])
    opinions = decide_columns(tags).context(tags).opinions
    assert opinions.classes.tolist() == tags.votes.classes.tolist()
    assert opinions.classes[np.asarray(opinions).argmax(axis=1)].tolist() == NAMES[TRUTH].tolist()

    prices = RNG.lognormal(size=N)
    guesses = prices * RNG.lognormal(0, 0.5, N)
    numbers = items_with({"predicted": guesses, "area": guesses + 1, "tax": prices * 0.03}, labels=prices)
    columns = decide_columns(numbers)
    assert [columns.decisions[name].role for name in ("predicted", "area", "tax")] == [
        "opinion",
        "feature",
        "left out",
    ]
    np.testing.assert_array_equal(np.asarray(columns.context(numbers).opinions), guesses)


def test_clean_labels_that_are_easy_to_predict_are_no_leak():
    for X, y in load_iris(return_X_y=True), make_blobs(200, centers=[(0, 0), (20, 20)], random_state=0):
        items = read_labels(pd.DataFrame(X).assign(y=y), "y")
        assert len(decide_columns(items).named("feature")) == X.shape[1]


def test_sets_of_tags_that_hardly_repeat_make_no_column_a_leak():
    tags = ["|".join(f"t{tag}" for tag in RNG.choice(200, 3, replace=False)) for _ in range(N)]
    assert decide_columns(items_with({}, labels=tags)).named("feature") == ["tempo"]


def test_a_second_id_is_no_group_if_it_would_join_all_rows():
    items = items_with({"user_id": np.arange(N) // 5, "song_id": RNG.integers(60, size=N)})
    assert decide_columns(items).named("group") == ["user_id"]


def test_arguments_give_roles_to_columns_of_any_name():
    cells = {"a": some("old", "old", "new"), "b": np.arange(N) // 2, "c": some("x", ""), "d": some(*NAMES)}
    items = items_with(cells | {"e": TEMPO, "f": TEMPO})
    columns = decide_columns(
        items, split="A", group="b", source="c", opinion="d", ignore=["e", "id"], leave_out="f"
    )
    roles = ["ignored", "feature", "split", "group", "source", "opinion", "ignored", "left out", "label"]
    assert columns.to_frame()["role"].tolist() == roles
    assert Columns.from_frame(columns.to_frame()) == columns
    assert columns.shown(items) == ["tempo", "a", "b", "c", "d", "f"]
    assert columns.hides_ids(items)
    context = columns.context(items)
    assert context.is_train.tolist() == (cells["a"] == "old").tolist()
    assert context.sources["c"].isna().tolist() == (cells["c"] == "").tolist()
    assert np.asarray(context.opinions).tolist() == cells["d"].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keep": "shop", "source": "shop"}, "keep= and source= both name 'shop'"),
        ({"group": "genre"}, "label= and group= both name 'genre'"),
        ({"group": "shop"}, "only 2 groups"),
        ({"opinion": "shop"}, "No cell of 'shop' spells a label"),
        ({"source": "who"}, "source='who' is not a column"),
        ({"ignore": ["tempo", "shop"]}, "No column is left"),
    ],
)
def test_roles_that_cannot_work_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        decide_columns(items_with({"shop": some("a", "b")}), **arguments)


def test_each_feature_has_a_kind():
    columns = {
        "price": [f"{price:.2f} €" for price in RNG.random(N)],
        "day": pd.date_range("2020-01-01", periods=N).strftime("%d.%m.%Y"),
        "shop": some("a", "b"),
        "lyrics": [" ".join(RNG.choice(["la", "love", "you", "night"], 9)) for _ in range(N)],
        "embedding": list(RNG.random((N, 4))),
    }
    kinds = decide_columns(items_with(columns)).to_frame().loc[list(columns), "kind"]
    assert kinds.tolist() == ["number", "date", "category", "text", "vector"]
