"""Columns and rows that give the label away. A model that saw one would confirm wrong labels too."""

import re

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from ..datasets._tables import name_key, plain
from ..datasets.votes._columns import TRUTH, candidates
from ..votes import Votes

_N_ROWS = 5000
_N_TAGS = 50
_MANY_ROWS = 50
_NEARLY_ALL = 0.98
_ENOUGH_CHANGES = 10  # with fewer expected by chance, a column may sort the labels by luck
_MOST = 0.9
_RELATED = 0.2  # Cohen's kappa of two labellings of the same thing is above this, even if one is poor
_COMMON_WORDS = {"yes", "no", "y", "n", "true", "false", "low", "medium", "high"}
_WORDS = re.compile(r"[^\W\d_]+|\d+")


def leaking_columns(table: pd.DataFrame, votes: Votes) -> list[str]:
    """Those of the parsed columns that fix the label, or are another labelling of the same classes."""
    rows = np.flatnonzero(
        votes.answered & ~table.duplicated().to_numpy() if table.shape[1] > 1 else votes.answered
    )
    rows = np.random.default_rng(0).permutation(rows)[:_N_ROWS]
    table, given = table.iloc[rows], np.asarray(votes[rows])
    if votes.ndim == 1:
        label = pd.Index(votes.classes).get_indexer(given)
        parts = label[:, None] == np.arange(min(len(votes.classes), _N_TAGS))
    else:
        label, parts = np.unique(given, axis=0, return_inverse=True)[1].ravel(), given[:, :_N_TAGS]

    fixing = [name for name, column in table.items() if _fixes(column, label)]
    measured = [name for name in fixing if table[name].dtype == float and (table[name] % 1 > 0).any()]
    if len(measured) > 1 or len(measured) == table.shape[1]:  # then the classes are just easy to tell apart
        fixing = [name for name in fixing if name not in measured]
    return [
        name
        for name, column in table.items()
        if name in fixing
        or (column.nunique(dropna=False) == 2 and any(_fixes(column, part) for part in parts.T))
        or (votes.ndim == 1 and _names_the_class(column, label, votes.classes))
    ]


def copied_rows(table: pd.DataFrame, votes: Votes) -> np.ndarray | None:
    """A number that equal rows share, if they are copies, which would vouch for each other's label.

    Equal rows that often differ in their labels, or are of a few kinds only, are evidence like any other.
    """
    groups = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
    pairs = pd.DataFrame(votes.codes.answer).assign(row=groups[votes.codes.item])
    n_repeats = pairs["row"].duplicated().sum()
    are_copies = pairs.duplicated().sum() >= _NEARLY_ALL * n_repeats > 0
    return groups if are_copies and len(pairs) - n_repeats >= _MANY_ROWS else None


def _fixes(column: pd.Series, label: np.ndarray) -> bool:
    """Whether the label hardly ever changes between equal values, or from one value to the next."""
    rank = pd.factorize(column, sort=True)[0]
    order = np.argsort(rank, kind="stable")
    changes, is_tie = np.diff(label[order]) != 0, np.diff(rank[order]) == 0
    shares = np.bincount(label.astype(int)) / len(label)
    if is_tie.mean() > _MOST:
        n_changes, n_pairs = changes[is_tie].sum(), is_tie.sum()
    else:
        n_changes, n_pairs = changes.sum() - (np.count_nonzero(shares) - 1), len(changes)
    by_chance = n_pairs * (1 - shares @ shares)
    return bool(by_chance >= _ENOUGH_CHANGES and n_changes <= (1 - _NEARLY_ALL) * by_chance)


def _names_the_class(column: pd.Series, label: np.ndarray, classes: np.ndarray) -> bool:
    """Whether the cells spell a class, as "rock" and "rock/007.mp3" do, and often the given one."""
    names = [_words(name) for name in classes.tolist()]
    is_telling = column.dtype == "string" and not all(
        name.strip().isdigit() or name.strip() in _COMMON_WORDS for name in names
    )
    if not (
        is_telling or TRUTH.search(str(column.name)) or candidates("label", [name_key(str(column.name))])
    ):
        return False
    codes, values = pd.factorize(column)
    texts = [_words(f"{value:g}" if isinstance(value, float) else value) for value in values]
    named = np.array([*(_class_in(text, names, is_telling) for text in texts), -1])[codes]
    found = named >= 0
    if found.sum() < max(_MOST * (codes >= 0).sum(), _ENOUGH_CHANGES) or len(np.unique(named[found])) < 2:
        return False
    is_prose = (
        column.dtype == "string" and column.str.count(" ").median() >= 2
    )  # which may well name its topic
    return cohen_kappa_score(named[found], label[found]) >= (_NEARLY_ALL if is_prose else _RELATED)


def _words(value: object) -> str:
    return f" {' '.join(_WORDS.findall(plain(str(value))))} "


def _class_in(text: str, names: list[str], may_be_part: bool) -> int:
    """The longest name that the text holds, so that "not spam" is not "spam"; or -1."""
    found = [code for code, name in enumerate(names) if name == text or (may_be_part and name in text)]
    return max(found, key=lambda code: len(names[code]), default=-1)
