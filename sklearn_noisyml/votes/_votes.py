"""The container of votes."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ._encode import encode_annotators, encode_items, encode_labels, listing


class Codes(NamedTuple):
    """The votes as positions: one entry per vote, sorted by item and then by annotator."""

    item: np.ndarray
    annotator: np.ndarray
    answer: np.ndarray


class Votes:
    """The labels that many annotators gave to many items.

    Pass it as ``y``. The estimators of this package see every vote. To all other code it is the vector
    of majority labels, so splitters, scorers and stock classifiers take it as it is. Indexing by rows
    gives the `Votes` of those items. Memory grows with the votes, not with items times annotators.

    An answer that is a set or list of tags makes the votes *multi-label*. They look like the 0/1 matrix
    of the tags that more than half of an item's annotators gave. An empty set is a vote for "no tags".

    Parameters
    ----------
    table : array-like or DataFrame of shape (n_items, n_annotators)
        One row an item and one column an annotator. NaN and None stand for no vote. A vector is one
        annotator. For one row a vote, use :meth:`from_long`.
    missing_label : int or str, default=None
        A further value that stands for no vote. -1 is a class unless it is named here.

    Attributes
    ----------
    items : ndarray of shape (n_items,)
        The id of each item, in the order of the rows.
    annotators : ndarray of shape (n_annotators,)
        The name of each annotator.
    classes : ndarray of shape (n_classes,)
        The classes, sorted; a tied majority goes to the first. For multi-label votes, the tags.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_noisyml import Votes
    >>> votes = Votes([["cat", "cat", "dog"], ["dog", None, "dog"], [None, "cat", None]])
    >>> np.asarray(votes).tolist()
    ['cat', 'dog', 'cat']
    >>> votes[:2]
    <Votes: 5 votes on 2 items by 3 annotators, 2 classes>
    """

    items: np.ndarray
    annotators: np.ndarray
    classes: np.ndarray
    # One entry a vote, sorted by item and then by annotator, so that the order of the input leaves no trace.
    _item: np.ndarray
    _annotator: np.ndarray
    _label: np.ndarray  # a position in classes, or a row of _tags
    _tags: np.ndarray | None  # multi-label votes only: boolean, one row a distinct answer, one column a tag

    def __init__(self, table: ArrayLike | pd.DataFrame, *, missing_label: Hashable = None) -> None:
        cells, self.items, self.annotators = _read_wide(table, missing_label)
        filled = np.flatnonzero(pd.notna(cells))
        answers = pd.Series(cells.ravel()[filled], dtype=object if cells.dtype.kind == "U" else None)
        label, self.classes, self._tags = encode_labels(answers, missing_label=missing_label)
        self._item, self._annotator = np.divmod(filled[label >= 0], cells.shape[1])
        self._label = label[label >= 0]

    @classmethod
    def from_long(
        cls,
        frame: pd.DataFrame,
        *,
        item: Hashable,
        annotator: Hashable,
        label: Hashable,
        items: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        duplicates: str = "raise",
    ) -> Self:
        """Build votes from a table with one row a vote.

        Parameters
        ----------
        frame : DataFrame of shape (n_votes, n_columns)
            The votes. A row whose label is NaN or None is no vote.
        item : str
            The column of item ids.
        annotator : str
            The column of annotators, who are sorted by name. A categorical column keeps its categories
            and their order, those with no votes too.
        label : str
            The column of answers: classes, or sets or lists of tags.
        items : array-like of shape (n_items,), default=None
            The id of each row of X, such as ``features.index``. **Pass it whenever there is an X.**
            By default the items stand in the order in which they first appear.
        classes : array-like of shape (n_classes,), default=None
            All classes, if some may have no vote. Classes are sorted, while tags keep this order.
        duplicates : {"raise", "first", "last"}, default="raise"
            Which answer counts if an annotator gave one item different answers. The same answer given
            twice always counts once.

        Returns
        -------
        Votes
            One row for each item.

        Examples
        --------
        >>> import pandas as pd
        >>> from sklearn_noisyml import Votes
        >>> frame = pd.DataFrame({"song": [7, 7, 3], "who": ["a", "b", "a"], "genre": ["pop", "pop", "jazz"]})
        >>> votes = Votes.from_long(frame, item="song", annotator="who", label="genre", items=[3, 5, 7])
        >>> votes.answered
        array([ True, False,  True])
        """
        if duplicates not in ("raise", "first", "last"):
            raise ValueError(f"duplicates must be 'raise', 'first' or 'last', not {duplicates!r}.")
        _check_columns(frame, item=item, annotator=annotator, label=label)
        votes = cls.__new__(cls)
        what, votes.classes, votes._tags = encode_labels(frame[label], classes=classes)
        which, votes.items = encode_items(frame[item], items)
        who, votes.annotators = encode_annotators(frame[annotator])
        is_vote = what >= 0
        for name, codes in ((item, which), (annotator, who)):
            if (blank := is_vote & (codes < 0)).any():
                raise ValueError(
                    f"Column {name!r} is empty at row {listing(frame.index[blank])}, where there is a "
                    "label. Every vote needs an item and an annotator: fill them in or drop those rows."
                )
        if not is_vote.all():
            which, who, what = which[is_vote], who[is_vote], what[is_vote]
        votes._store(which, who, what, duplicates)
        return votes

    def _store(self, item: np.ndarray, annotator: np.ndarray, label: np.ndarray, duplicates: str) -> None:
        """Sort the votes, and keep one for each pair of item and annotator."""
        # Sorting one packed key is several times faster than an argsort and three gathers.
        label_bits, annotator_bits = int(label.max()).bit_length(), len(self.annotators).bit_length()
        if len(self.items).bit_length() + annotator_bits + label_bits > 63:
            raise ValueError("There are too many distinct items, annotators and labels. Check the columns.")
        keys = item << annotator_bits
        keys |= annotator
        keys <<= label_bits
        keys |= label
        keys.sort()
        pairs = keys >> label_bits
        if (pairs[1:] == pairs[:-1]).any():
            if duplicates == "raise":
                keys = keys[np.append(True, keys[1:] != keys[:-1])]
            else:
                given = item << annotator_bits | annotator
                keys = np.sort((given << label_bits | label)[~pd.Index(given).duplicated(keep=duplicates)])
            pairs = keys >> label_bits
            if (changed := pairs[1:] == pairs[:-1]).any():
                which, who = divmod(pairs[changed.argmax()], 1 << annotator_bits)
                raise ValueError(
                    f"Annotator {listing([self.annotators[who]])} gave item {listing([self.items[which]])} "
                    f"different answers (conflicts in all: {changed.sum()}). "
                    "Pass duplicates='first' or duplicates='last' to say which counts."
                )
        self._item = pairs >> annotator_bits
        self._annotator = np.bitwise_and(pairs, (1 << annotator_bits) - 1, out=pairs)
        self._label = np.bitwise_and(keys, (1 << label_bits) - 1, out=keys)

    def _replace(self, **changes: Any) -> Self:
        """A copy with some attributes changed. The other arrays are shared; nothing writes to them."""
        votes = type(self).__new__(type(self))
        vars(votes).update(vars(self), **changes)
        return votes

    def to_frame(self) -> pd.DataFrame:
        """List the votes, sorted by item and annotator.

        Returns
        -------
        DataFrame of shape (n_votes, 3)
            Columns ``item``, ``annotator`` and ``label``. A multi-label answer is a frozenset.
        """
        answers = self.classes
        if self._tags is not None:
            answers = np.array([frozenset(self.classes[row].tolist()) for row in self._tags], dtype=object)
        return pd.DataFrame(
            {
                "item": self.items[self._item],
                "annotator": self.annotators[self._annotator],
                "label": answers[self._label],
            }
        )

    @property
    def codes(self) -> Codes:
        """The votes as read-only arrays of positions: the named tuple ``item``, ``annotator``, ``answer``.

        They have one entry per vote, sorted by item and then by annotator. ``answer`` has shape
        (n_votes, 1) and holds positions in `classes` or, for multi-label votes, is the 0/1 matrix of shape
        (n_votes, n_tags).
        """
        answer = self._label[:, None] if self._tags is None else self._tags.view(np.int8)[self._label]
        codes = Codes(self._item.view(), self._annotator.view(), answer)
        for array in codes:
            array.flags.writeable = False
        return codes

    @property
    def answered(self) -> np.ndarray:
        """The mask of the items with at least one vote, of shape (n_items,)."""
        return np.bincount(self._item, minlength=len(self)) > 0

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the majority: ``(n_items,)``, or ``(n_items, n_tags)`` for multi-label votes."""
        return (len(self),) if self._tags is None else (len(self), len(self.classes))

    @property
    def ndim(self) -> int:
        """1, or 2 for multi-label votes."""
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        """The dtype of the majority."""
        return self.classes.dtype if self._tags is None else np.dtype(np.int64)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if not (answered := self.answered).all():
            raise ValueError(
                f"Items with no votes have no majority label: {listing(self.items[~answered])}. "
                "Leave them out with the mask votes.answered: X[votes.answered], votes[votes.answered]."
            )
        return np.asarray(self._majority(), dtype=dtype)

    def _majority(self) -> np.ndarray:
        n_answers = len(self.classes if self._tags is None else self._tags)
        ones = np.ones(len(self._item), dtype=np.int64)
        counts = sparse.csr_array((ones, (self._item, self._label)), shape=(len(self), n_answers))
        if self._tags is not None:
            return (counts @ np.where(self._tags, 1, -1) > 0).astype(np.int64)
        # The largest key has the most votes and, among those, the first class.
        best = np.maximum.reduceat(counts.data * n_answers - counts.indices, counts.indptr[:-1])
        return self.classes[-best % n_answers]

    def __eq__(self, other: Any) -> Any:
        return np.asarray(self) == other

    def __ne__(self, other: Any) -> Any:
        return np.asarray(self) != other

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            if not all(k is ... or (isinstance(k, slice) and k == slice(None)) for k in key[1:]):
                return np.asarray(self)[key]
            key = key[0]
        if isinstance(key, int | np.integer):
            return np.asarray(self._take(np.array([range(len(self))[key]])))[0]
        rows = np.arange(len(self))[key]
        if rows.ndim != 1:
            raise IndexError("Index Votes by a slice, a mask or a flat list of row positions.")
        return self._take(rows)

    def _take(self, rows: np.ndarray) -> Self:
        starts = np.searchsorted(self._item, rows)
        counts = np.searchsorted(self._item, rows, side="right") - starts
        item = np.repeat(np.arange(len(rows)), counts)
        kept = np.arange(len(item)) + (starts - (np.cumsum(counts) - counts))[item]
        return self._replace(
            items=self.items[rows], _item=item, _annotator=self._annotator[kept], _label=self._label[kept]
        )

    def __repr__(self) -> str:
        return (
            f"<Votes: {len(self._item)} votes on {len(self)} items by {len(self.annotators)} annotators, "
            f"{len(self.classes)} {'classes' if self._tags is None else 'tags'}>"
        )


def with_classes(votes: Votes, classes: np.ndarray) -> Votes:
    """The same votes among more classes, which are sorted."""
    return votes._replace(classes=classes, _label=np.searchsorted(classes, votes.classes)[votes._label])


def _check_columns(frame: Any, **columns: Hashable) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"frame must be a pandas DataFrame with one row a vote, not {type(frame).__name__}.")
    for argument, name in columns.items():
        if list(frame.columns).count(name) != 1:
            raise ValueError(
                f"{argument}={name!r} must name exactly one column. "
                f"The columns are {listing(frame.columns, 20)}."
            )
    if len(set(columns.values())) < len(columns):
        raise ValueError(f"item, annotator and label must be three different columns, not {columns}.")


def _read_wide(table: Any, missing_label: Hashable) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells, item ids and annotator names of a table of items by annotators."""
    if isinstance(table, Votes):
        raise ValueError("table is a Votes already. Use it as it is.")
    if sparse.issparse(table):
        raise ValueError("A sparse table cannot tell class 0 from no vote. Use Votes.from_long.")
    if isinstance(table, list | tuple):
        if len({len(row) if isinstance(row, list | tuple | np.ndarray) else None for row in table}) > 1:
            raise ValueError("The rows of table differ in length. Write None where there is no vote.")
        # NumPy would turn the NaN and the numbers beside a string into text.
        is_nested = len(table) and isinstance(table[0], list | tuple | np.ndarray)
        table = pd.DataFrame([list(row) if is_nested else [row] for row in table], dtype=object)
    elif np.ma.isMaskedArray(table):
        table = np.where(np.ma.getmaskarray(table), np.array(None), table.data)
    if isinstance(table, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(table)
        names = frame.columns
        if not names.is_unique:
            raise ValueError(f"Annotator {listing(names[names.duplicated()])} has two columns. Merge them.")
        if {"item", "annotator", "label"} <= set(names):
            raise ValueError("table has one row a vote, not one column an annotator. Use Votes.from_long.")
        return frame.to_numpy(), frame.index.to_numpy(copy=True), names.to_numpy(copy=True)
    cells = np.asarray(table)
    if cells.ndim not in (1, 2):
        raise ValueError(
            f"table must have one row an item and one column an annotator, but its shape is {cells.shape}. "
            "For multi-label votes, put a set of tags in each cell."
        )
    if cells.dtype.kind == "U" and missing_label != "nan" and (cells == "nan").any():
        raise ValueError(
            "table holds the text 'nan', which NumPy makes of NaN in an array of strings. "
            "Pass missing_label='nan' if it stands for no vote, or a table of dtype object if it is a class."
        )
    cells = cells[:, None] if cells.ndim == 1 else cells
    return cells, np.arange(cells.shape[0]), np.arange(cells.shape[1])
