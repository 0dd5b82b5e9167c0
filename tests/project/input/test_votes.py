"""Votes from frames and files, and the table that describes their items."""

import pandas as pd
import polars as pl
import pytest

from sklearn_noisyml import Votes
from sklearn_noisyml._messages import Argument, InputError, Note
from sklearn_noisyml.project.input import read_votes

ROWS = [[7, 1, True], [7, 2, True], [3, 1, False], [3, 2, False]]
LONG = pd.DataFrame(ROWS, columns=["item", "annotator", "label"])


def triples(items):
    return sorted(items.votes.to_frame().astype(object).to_numpy().tolist())


def test_ids_and_labels_keep_their_types(tmp_path):
    LONG.to_parquet(tmp_path / "v.parquet")
    for source in (
        LONG,
        pl.from_pandas(LONG),
        tmp_path / "v.parquet",
        Votes.from_long(LONG, item="item", annotator="annotator", label="label"),
    ):
        items = read_votes(source)
        assert triples(items) == sorted(ROWS)
        assert items.votes.classes.dtype == bool
    assert triples(read_votes(LONG.astype(str))) == sorted(LONG.astype(str).to_numpy().tolist())


@pytest.mark.parametrize("name", [None, "song"])
def test_the_index_of_a_wide_frame_gives_the_ids(name):
    wide = pd.DataFrame({"ann": ["pop", "jazz"], "bo": ["pop", None]}, index=pd.Index([7, 3], name=name))
    assert triples(read_votes(wide, layout="wide")) == [
        [3, "ann", "jazz"],
        [7, "ann", "pop"],
        [7, "bo", "pop"],
    ]


@pytest.mark.parametrize("ids", ["column", "index", "positions"])
def test_the_votes_follow_the_table_of_items(ids, tmp_path):
    LONG.to_csv(tmp_path / "v.csv", index=False)
    songs = pd.DataFrame({"song": range(9), "tempo": range(60, 69)})
    songs = {"column": songs, "index": songs.set_index("song"), "positions": songs[["tempo"]]}[ids]
    items = read_votes(tmp_path / "v.csv", songs)
    assert items.ids.tolist() == list(range(9))
    assert items.given.tolist() == [None] * 3 + ["False"] + [None] * 3 + ["True", None]
    assert list(items.cells) == ["tempo"]


def test_the_readers_advice_carries_the_projects_arguments():
    with pytest.warns(Note) as caught:
        read_votes(LONG.assign(label=["pop", "jazz", "Skip", "pop"]))
    assert Argument("missing", "Skip") in caught[0].message.args
    with pytest.raises(InputError) as error:
        read_votes(LONG.assign(label="pop|jazz"))
    assert {Argument("label_separator", "|"), Argument("label_separator", "")} <= set(error.value.args)


def test_a_vote_on_an_item_that_the_table_lacks_is_named():
    with pytest.raises(ValueError, match=r"lacks, such as \['3'\]"):
        read_votes(LONG, pd.DataFrame({"song": [7, 8], "tempo": [60, 90]}))
