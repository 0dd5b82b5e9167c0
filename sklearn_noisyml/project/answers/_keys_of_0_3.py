"""The keys in the sheets of release 0.3 and earlier, which rested on the cells as they were written."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from ..input import Items, as_text
from ._spelling import id_texts


def earlier_sheet_keys(items: Items) -> list[pd.Index]:
    """Every row's key, in each of the ways in which a release has made it."""
    if not items.is_numbered:
        return [_as_keys(id_texts(items.ids))]  # They stood there even if the ids' column was ignored.
    cells = as_text(items.cells[sorted(items.cells)])
    texts = ["\0".join(row) for row in cells.to_numpy().tolist()]
    label_cells = as_text(items.table.frame.iloc[:, list(items.table.label_positions)])
    labels = ["|".join(map(str.strip, row)) for row in label_cells.to_numpy().tolist()]
    n_equal = Counter(texts)
    with_labels = [
        f"{text}\0{label}\0" if n_equal[text] > 1 else text for text, label in zip(texts, labels, strict=True)
    ]
    firsts = [text.partition("\0")[0] for text in texts]
    return [
        _as_keys(_numbered(with_labels, with_labels)),
        _as_keys(_numbered(texts, texts)),
        _as_keys(_numbered(texts, firsts)),  # Under pandas 2, rows with an equal first cell counted as equal.
    ]


def _numbered(texts: Sequence[str], kinds: Sequence[str]) -> list[str]:
    """Each text, followed by the number of earlier ones of its kind."""
    n_before: Counter[str] = Counter()
    numbered = []
    for text, kind in zip(texts, kinds, strict=True):
        numbered.append(f"{text}{n_before[kind]}")
        n_before[kind] += 1
    return numbered


def _as_keys(texts: Iterable[str]) -> pd.Index:
    digests = (hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest() for text in texts)
    return pd.Index(["k" + digest[:16] for digest in digests], dtype=object)
