"""The tables of the review's benchmark, as a user would bring them, each with its true labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ._common import data_dir
from ._real import read

TEXT_TABLES = [
    "agnews3",
    "amazon_book",
    "css_emotion",
    "css_politeness",
    "dynasent_one",
    "f8_gop3",
    "hausa",
    "herzig_bug",
    "herzig_types",
    "isarcasm_en",
    "manifesto",
    "mbic",
    "polarity",
    "promise",
    "satd",
    "trec_rules",
    "youtube",
]
PHOTOS = ["labelme", "cifar10n"]
NUMERIC_TABLES = ["defects_activemq", "defects_groovy"]
TAGS = ["tags_crowd", "tags_llm"]  # NoiseBench's entity types, by the source of the given ones
CROWDS = ["CF", "MS", "SP", "ZC_us", "adult", "dog", "rte", "web"]
_N_TAGGED_ROWS = 1500


class Case(NamedTuple):
    table: pd.DataFrame  # with the columns id and label, or for a crowd item, annotator and label
    truth: pd.Series  # by id


def load_case(name: str) -> Case:
    if name in CROWDS:
        votes, truth = read(name)
        votes = votes[votes["item"].isin(truth.index)]
        return Case(votes, truth["label"][votes["item"].unique()])
    if name in TAGS:
        return _tagged(name.removeprefix("tags_"))
    folder = data_dir() / "review"
    table = pd.read_csv(folder / f"{name}.csv", keep_default_na=False, dtype={"label": str, "truth": str})
    if name in PHOTOS:
        table["picture"] = [str((folder / path).resolve()) for path in table["picture"]]
    return Case(table.drop(columns="truth"), table.set_index("id")["truth"])


def _tagged(source: str) -> Case:
    votes, truth = read("noisebench_tags")
    given = votes[votes["annotator"] == source].set_index("item")["label"]
    rows = np.flatnonzero(truth.index.isin(given.index))[:_N_TAGGED_ROWS]
    ids = truth.index[rows]
    X = np.load(data_dir() / "real" / "noisebench_tags" / "features.npz")["X"][rows]
    table = pd.DataFrame(X).add_prefix("x").assign(id=ids, label=given[ids].replace("", "[]").to_numpy())
    return Case(table, truth["label"].iloc[rows].replace("", "[]"))


def few_labels(seed: int, n_classes: int = 15, n_labels: int = 50) -> Case:
    """The questions of the commonest classes of banking77, of which only a few keep their label."""
    rng = np.random.default_rng(seed)
    table = pd.read_csv(data_dir() / "tables" / "banking77.csv").rename(columns={"category": "label"})
    classes = table["label"].value_counts().index[:n_classes]
    table = table[table["label"].isin(classes)].rename_axis("id").reset_index()
    truth = table.set_index("id")["label"]
    has_label = rng.permutation(len(table)) < n_labels
    return Case(table.assign(label=table["label"].where(has_label)), truth)
