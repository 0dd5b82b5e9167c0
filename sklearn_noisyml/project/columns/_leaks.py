"""Columns that give the label away. A model that saw one would confirm the wrong labels too."""

import re

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from ...datasets._tables import plain
from ...votes import Votes
from ._kinds import is_prose
from ._opinions import RELATED, are_telling, is_named_as_labels

_N_ROWS = 5000
_N_TAGS = 50
_N_BANDS = 20
_ROWS_OF_A_BAND = 5
_NEARLY_ALL = 0.98
_ENOUGH_CHANGES = 10  # with fewer expected by chance, a column may sort the labels by luck
_MOST = 0.9
_WORDS = re.compile(r"[^\W\d_]+|\d+")


def leaking_columns(table: pd.DataFrame, votes: Votes) -> list[str]:
    """Those of the parsed columns that fix the label, or have the class's name within their cells."""
    is_evidence = votes.answered
    if table.shape[1] > 1:  # copies of a row would make any column seem to fix the label
        is_evidence = is_evidence & ~pd.util.hash_pandas_object(table, index=False).duplicated().to_numpy()
    rows = np.random.default_rng(0).permutation(np.flatnonzero(is_evidence))[:_N_ROWS]
    if len(rows) < 2:
        return []
    label, parts = _label_codes(votes[rows])
    columns = dict(table.iloc[rows].items())
    ranks = {name: pd.factorize(column, sort=True)[0] for name, column in columns.items()}

    fixing = {name for name in columns if _fixes(ranks[name], label[:, None])}
    # Texts that begin alike often share their class, so their order gives nothing away.
    fixing -= {name for name in fixing if _is_free_text(columns[name])}
    measured = {name for name in fixing if columns[name].dtype == float and (columns[name] % 1 > 0).any()}
    if len(measured) > 1 or len(measured) == len(columns):  # then the classes are just easy to tell apart
        fixing -= measured
    has_classes = votes.ndim == 1 and votes.scale != "interval"
    return [
        name
        for name, column in columns.items()
        if name in fixing
        or (np.ptp(ranks[name]) == 1 and _fixes(ranks[name], parts))
        or (has_classes and column.dtype == "string" and _names_the_class(column, label, votes.classes))
    ]


def _is_free_text(column: pd.Series) -> bool:
    return column.dtype == "string" and column.nunique() > len(column) / 2 and is_prose(column)


def _label_codes(votes: Votes) -> tuple[np.ndarray, np.ndarray]:
    """A code for each row's whole label, and a column of 0 and 1 for each of the first classes or tags."""
    given = np.asarray(votes)
    if votes.ndim == 2:
        return pd.factorize(np.array([row.tobytes() for row in given], dtype=object))[0], given[:, :_N_TAGS]
    if votes.scale == "interval":  # a few bands of the numbers serve as classes
        ranks = pd.Series(given).rank(method="min").to_numpy(dtype=int) - 1
        label = ranks * min(_N_BANDS, len(ranks) // _ROWS_OF_A_BAND) // len(ranks)
    else:
        label = pd.Index(votes.classes).get_indexer(given)
    return label, (label[:, None] == np.arange(min(label.max() + 1, _N_TAGS))).astype(int)


def _fixes(rank: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a column of `labels` hardly ever changes between equal values, or from one to the next."""
    order = np.argsort(rank, kind="stable")
    changes = np.diff(labels[order], axis=0) != 0
    is_tie = np.diff(rank[order]) == 0
    shares = [np.bincount(column) / len(column) for column in labels.T]
    if is_tie.mean() > _MOST:
        changes = changes[is_tie]
        unavoidable = np.zeros(len(shares))
    else:  # even a perfect order changes once from each class to the next
        unavoidable = np.array([np.count_nonzero(share) - 1 for share in shares])
    n_changes = changes.sum(axis=0) - unavoidable
    by_chance = len(changes) * np.array([1 - share @ share for share in shares]) - unavoidable
    return bool(np.any((by_chance >= _ENOUGH_CHANGES) & (n_changes <= (1 - _NEARLY_ALL) * by_chance)))


def _names_the_class(column: pd.Series, label: np.ndarray, classes: np.ndarray) -> bool:
    """Whether the cells hold a class's name, as "rock/007.mp3" does, and often that of the given one."""
    may_be_part = are_telling(classes.tolist())
    if not (may_be_part or is_named_as_labels(str(column.name))):
        return False
    names = [_words(name) for name in classes.tolist()]
    codes, values = pd.factorize(column)
    named = np.array([*(_class_in(_words(value), names, may_be_part) for value in values), -1])[codes]
    found = named >= 0
    if found.sum() < max(_MOST * (codes >= 0).sum(), _ENOUGH_CHANGES) or len(np.unique(named[found])) < 2:
        return False
    is_prose = column.str.count(" ").median() >= 2  # which may well name its topic
    return cohen_kappa_score(named[found], label[found]) >= (_NEARLY_ALL if is_prose else RELATED)


def _words(value: object) -> str:
    return f" {' '.join(_WORDS.findall(plain(str(value))))} "


def _class_in(text: str, names: list[str], may_be_part: bool) -> int:
    """The longest name that the text holds, so that "not spam" is not "spam"; or -1."""
    found = [code for code, name in enumerate(names) if name == text or (may_be_part and name in text)]
    return max(found, key=lambda code: len(names[code]), default=-1)
