"""The container of votes."""

import warnings
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._stored import upgrade_votes
from . import _vector
from ._doubts import label_doubts, repeats_warning, stranger_doubts, table_doubts
from ._encode import (
    as_classes,
    distinct_answers,
    encode_annotators,
    encode_items,
    encode_labels,
    extend_ids,
    listing,
    more_classes,
    positions_in,
    tags_in,
)
from ._frames import declared_order, numbers_the_rows, read_long, read_wide
from ._lists import has_repeats

_COLUMNS: dict[str, Any] = {"item": "item", "annotator": "annotator", "label": "label"}
_Votes = TypeVar("_Votes", bound="Votes")


class ConflictError(ValueError):
    """An annotator gave one item different answers."""


class Codes(NamedTuple):
    """The votes as positions: one entry per vote, sorted by item and then by annotator."""

    item: np.ndarray
    annotator: np.ndarray
    answer: np.ndarray


class Votes:
    """The labels that many annotators gave to many items.

    Pass it as ``y``. The estimators of this package see every vote, and match the items to the rows of a
    DataFrame X by their ids; see :ref:`matching`. To all other code it looks like an
    array with one label per item, the majority's, so scikit-learn's splitters, scorers and classifiers
    accept it. Indexing by rows gives the `Votes` of those items. Memory grows with the number of votes,
    not with items times annotators.

    If the answers are sets or lists of tags, the votes are *multi-label*. ``np.asarray(votes)`` is then a
    0/1 matrix that marks the tags which more than half of an item's annotators gave. An empty set is a
    vote that no tag applies.

    Parameters
    ----------
    table : array-like or DataFrame of shape (n_items, n_annotators)
        One row per item and one column per annotator. NaN, None and blank text stand for no vote. A
        one-dimensional array is one annotator. For one row per vote, use :meth:`from_long`.
    missing_label : int, str or list of those, default=None
        Further values that stand for no vote, such as -1 or ``"skip"``. Unless named here, they are classes.
    scale : {"nominal", "ordinal", "interval"}, default="nominal"
        What kind of answers these are, which decides how ``np.asarray(votes)`` sums up an item's votes.

        - "nominal": classes without an order. An item gets the class with the most votes, and a tie goes to
          the class that sorts first.
        - "ordinal": ordered classes. They are numbers, or take their order from `classes` or from an ordered
          categorical. An item gets its median class. If the median falls between two classes, it gets the
          one nearer to the mean. If that is a tie too, the item's id decides, so that ties go up as often as
          down. scikit-learn takes fractions, such as half stars, for a regression target: for its
          classifiers and stratified splits, pass ``np.asarray(votes).astype(str)``.
        - "interval": any numbers. An item gets their mean, so any regressor can train on the votes.
    classes : array-like of shape (n_classes,), default=None
        All classes, including any that nobody voted for. On an ordinal scale, from lowest to highest.

    Attributes
    ----------
    items : ndarray of shape (n_items,)
        The id of each item, in the order of the rows.
    annotators : ndarray of shape (n_annotators,)
        The name of each annotator.
    classes : ndarray of shape (n_classes,)
        The classes: sorted, or in the order of an ordinal scale. On an interval scale, the distinct
        values, sorted. For multi-label votes, the tags.
    scale : str
        "nominal", "ordinal" or "interval".

    Warns
    -----
    UserWarning
        If the table looks like something else: counts of votes per class, one row per annotator, or a table
        with a column of ids. Also if a class looks like a marker for no answer, or like another class
        in a different spelling, unless you list `classes`.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_noisyml import Votes
    >>> votes = Votes([["cat", "cat", "dog"], ["dog", None, "dog"], [None, "cat", None]])
    >>> np.asarray(votes).tolist()
    ['cat', 'dog', 'cat']
    >>> votes[:2]
    <Votes: 5 votes on 2 items by 3 annotators, 2 classes>
    >>> np.asarray(Votes([[1, 2, 4.5], [3, None, 5]], scale="interval"))
    array([2.5, 4. ])
    """

    items: np.ndarray
    annotators: np.ndarray
    classes: np.ndarray
    scale: str
    _has_row_numbers: bool  # whether `items` only numbers the rows of a table that had no ids
    # One entry per vote, sorted by item and then by annotator, so that the input's order leaves no trace.
    _item: np.ndarray
    _annotator: np.ndarray
    _label: np.ndarray  # a position in classes, or a row of _tags
    _tags: np.ndarray | None  # multi-label votes only: boolean, of shape (n_distinct_answers, n_tags)

    def __init__(
        self,
        table: ArrayLike | pd.DataFrame,
        *,
        missing_label: Any = None,
        scale: str = "nominal",
        classes: ArrayLike | None = None,
    ) -> None:
        if isinstance(table, Votes):
            raise ValueError("table is a Votes already. Use it as it is.")
        cells, self.items, self.annotators = read_wide(table, missing_label)
        self._has_row_numbers = not isinstance(table, pd.Series | pd.DataFrame) or numbers_the_rows(
            table.index
        )
        filled = np.flatnonzero(pd.notna(cells))
        answers = pd.Series(cells.ravel()[filled], dtype=object if cells.dtype.kind == "U" else None)
        item, annotator = np.divmod(filled, cells.shape[1])
        if classes is None and scale == "ordinal":
            classes = declared_order(table, missing_label)
        label, self.classes, self._tags = encode_labels(
            answers,
            classes=classes,
            missing_label=missing_label,
            scale=scale,
            whose=lambda row: _name_vote(self.items[item[row]], self.annotators[annotator[row]]),
        )
        self.scale = scale
        self._item, self._annotator, self._label = (codes[label >= 0] for codes in (item, annotator, label))
        doubts = _repeats(answers) if self.ndim == 2 else []
        if len(self.annotators) > 1:
            doubts += table_doubts(self, "If each row is an annotator, pass table.T.") or stranger_doubts(
                self, "drop that column or make it the index"
            )
            doubts += label_doubts(self.classes.tolist(), scale, is_grid=True) if classes is None else []
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=2)

    @classmethod
    def from_long(
        cls,
        frame: pd.DataFrame,
        *,
        item: Hashable | list[Hashable],
        annotator: Hashable,
        label: Hashable,
        items: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        duplicates: str = "raise",
        scale: str = "nominal",
        missing_label: Any = None,
    ) -> Self:
        """Build votes from a table with one row per vote.

        Parameters
        ----------
        frame : DataFrame of shape (n_votes, n_columns)
            The votes, in pandas or polars. A row whose label is NaN, None or blank text is no vote.
        item : str or list of str
            The column of item ids. If it takes several columns to identify an item, list them: the ids are
            then tuples, and `items` may be a ``MultiIndex``.
        annotator : str
            The column of annotators, who are sorted by name. A categorical column keeps its categories
            and their order, those with no votes too. A cell may list several annotators, if the row's label
            lists their answers in the same order.
        label : str
            The column of answers: classes, or sets or lists of tags.
        items : array-like of shape (n_items,), default=None
            The id of each row of X, such as ``features.index``. Our estimators match votes to a DataFrame
            by id without it. **Pass it if X is an array or is to be cross-validated**, so that the votes
            follow its rows. By default the items stand in the order in which they first appear.
        classes : array-like of shape (n_classes,), default=None
            All classes, including any that nobody voted for. Nominal classes are sorted, while tags and
            ordinal classes keep this order.
        duplicates : {"raise", "first", "last"}, default="raise"
            Which answer counts if an annotator gave one item different answers. The same answer given
            twice always counts once.
        scale : {"nominal", "ordinal", "interval"}, default="nominal"
            Whether the answers are plain classes, ordered classes or numbers. See :class:`Votes`.
        missing_label : int, str or list of those, default=None
            Further labels that stand for no vote, such as -1 or ``"skip"``.

        Returns
        -------
        Votes
            One row for each item.

        Warns
        -----
        UserWarning
            If an annotator shares almost no answers with the others. Also if a class looks like a marker
            for no answer, or like another class in a different spelling, unless you list `classes`.

        Examples
        --------
        >>> import pandas as pd
        >>> from sklearn_noisyml import Votes
        >>> frame = pd.DataFrame({"song": [7, 7, 3], "who": ["a", "b", "a"], "genre": ["pop", "pop", "jazz"]})
        >>> votes = Votes.from_long(frame, item="song", annotator="who", label="genre", items=[3, 5, 7])
        >>> votes.answered
        array([ True, False,  True])
        """
        notes: list[str] = []
        frame = read_long(frame, notes, item=item, annotator=annotator, label=label)
        names = {"item": item, "annotator": annotator}
        votes = cls._from_columns(frame, names, items, classes, duplicates, scale, missing_label)
        notes += _repeats(frame["label"]) if votes.ndim == 2 else []
        if len(votes.annotators) > 1:
            notes += stranger_doubts(votes, "drop its rows")
            notes += label_doubts(votes.classes.tolist(), scale) if classes is None else []
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return votes

    @classmethod
    def _from_columns(
        cls,
        frame: pd.DataFrame,
        names: dict[str, Any],
        items: Any,
        classes: Any,
        duplicates: str,
        scale: str,
        missing_label: Any = None,
    ) -> Self:
        """From the columns item, annotator and label. Messages call the first two by their `names`."""
        _check_duplicates(duplicates)
        votes = cls.__new__(cls)
        votes.scale = scale
        votes._has_row_numbers = False
        if classes is None and scale == "ordinal":
            classes = declared_order(frame["label"], missing_label)
        what, votes.classes, votes._tags = encode_labels(
            frame["label"],
            classes=classes,
            missing_label=missing_label,
            scale=scale,
            whose=lambda row: _name_vote(frame["item"].iloc[row], frame["annotator"].iloc[row]),
        )
        which, votes.items = encode_items(frame["item"], items)
        who, votes.annotators = encode_annotators(frame["annotator"])
        is_vote = what >= 0
        for name, codes in ((names["item"], which), (names["annotator"], who)):
            if (blank := is_vote & (codes < 0)).any():
                raise ValueError(
                    f"Column {name!r} is empty at row {listing(frame.index[blank])}, where there is a "
                    "label. Every vote needs an item and an annotator: fill them in or drop those rows."
                )
        if not is_vote.all():
            which, who, what = which[is_vote], who[is_vote], what[is_vote]
        votes._store(which, who, what, duplicates)
        return votes

    def append(self, other: "Votes | pd.DataFrame", *, duplicates: str = "raise") -> Self:
        """Combine these votes with those of `other`, matched by the ids of items and annotators.

        Old items and annotators keep their positions, and new ones follow them. New classes are sorted in
        among the old ones. New tags follow the old ones, and count as not given in the old answers.

        Parameters
        ----------
        other : Votes or DataFrame of shape (n_votes, n_columns)
            Votes on the same scale, or a table with the columns ``item``, ``annotator`` and ``label``.
            Its other columns, and its rows without a label, are ignored.
        duplicates : {"raise", "first", "last"}, default="raise"
            Which answer counts if an annotator now answers an item differently: "first" keeps the old one,
            and "last" takes the new one. The same answer given twice always counts once.

        Returns
        -------
        Votes
            A new object. Neither this one nor `other` is changed.

        Examples
        --------
        >>> import pandas as pd
        >>> from sklearn_noisyml import Votes
        >>> votes = Votes(pd.DataFrame({"ann": ["pop", "jazz"]}, index=[7, 3]))
        >>> votes.append(pd.DataFrame({"item": [3, 5], "annotator": "bo", "label": ["jazz", "rock"]}))
        <Votes: 4 votes on 3 items by 2 annotators, 3 classes>
        """
        _check_duplicates(duplicates)
        added = other if isinstance(other, Votes) else _read_addition(self, other, duplicates)
        if added.scale != self.scale or added.ndim != self.ndim:
            raise ValueError(
                f"These votes are {_kind(self)}, but other's are {_kind(added)}. Build both with the same "
                "scale and kind of answer, or pass other.to_frame() to read its answers as these are."
            )
        item, items = extend_ids(self.items, added.items, "item")
        annotator, annotators = extend_ids(self.annotators, added.annotators, "annotator")
        old = with_classes(self, added.classes)
        new = _recode(added, old.classes)
        label, tags = np.concatenate([old._label, new._label]), None
        if old._tags is not None and new._tags is not None:
            tags, row = np.unique(np.vstack([old._tags, new._tags]), axis=0, return_inverse=True)
            label = row.ravel()[np.concatenate([old._label, new._label + len(old._tags)])]
        votes = old._replace(items=items, annotators=annotators, _tags=tags)
        votes._store(
            np.concatenate([old._item, item[new._item]]),
            np.concatenate([old._annotator, annotator[new._annotator]]),
            label,
            duplicates,
        )
        return votes

    def _store(self, item: np.ndarray, annotator: np.ndarray, label: np.ndarray, duplicates: str) -> None:
        """Sort the votes, and keep one for each pair of item and annotator."""
        # Sorting one packed key is several times faster than an argsort and three gathers.
        label_bits, annotator_bits = int(label.max(initial=0)).bit_length(), len(self.annotators).bit_length()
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
                raise ConflictError(
                    f"Annotator {listing([self.annotators[who]])} gave item {listing([self.items[which]])} "
                    f"different answers (conflicts in all: {changed.sum()}). "
                    "If they changed their mind, pass duplicates='first' or duplicates='last' to say which "
                    "answer counts. If it takes several columns to identify an item, list them with item=."
                )
        self._item = pairs >> annotator_bits
        self._annotator = np.bitwise_and(pairs, (1 << annotator_bits) - 1, out=pairs)
        self._label = np.bitwise_and(keys, (1 << label_bits) - 1, out=keys)

    def _replace(self, **changes: Any) -> Self:
        """A copy with some attributes changed. The other arrays are shared; nothing writes to them."""
        votes = type(self).__new__(type(self))
        vars(votes).update(vars(self), **changes)
        return votes

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_votes(state))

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
        """The shape of ``np.asarray(votes)``: ``(n_items,)``, or ``(n_items, n_tags)`` for tags."""
        return (len(self),) if self._tags is None else (len(self), len(self.classes))

    @property
    def ndim(self) -> int:
        """1, or 2 for multi-label votes."""
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        """The dtype of ``np.asarray(votes)``."""
        return self.classes.dtype if self._tags is None else np.dtype(np.int64)

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if not (answered := self.answered).all():
            raise ValueError(
                f"Items with no votes have no label: {listing(self.items[~answered])}. "
                "Leave them out with the mask votes.answered: X[votes.answered], votes[votes.answered]."
            )
        return np.asarray(self._as_vector(), dtype=dtype)

    def _as_vector(self) -> np.ndarray:
        if self._tags is not None:
            return _vector.majority_tags(self._item, self._label, len(self), self._tags)
        if self.scale == "interval":
            return _vector.mean(self._item, self.classes[self._label])
        if self.scale == "ordinal":
            return self.classes[_vector.median(self._item, self._label, self.items)]
        return self.classes[_vector.majority(self._item, self._label, len(self), len(self.classes))]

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
        answers = {"nominal": "classes", "ordinal": "ordered classes", "interval": "distinct numbers"}
        return (
            f"<Votes: {len(self._item)} votes on {len(self)} items by {len(self.annotators)} annotators, "
            f"{len(self.classes)} {answers[self.scale] if self._tags is None else 'tags'}>"
        )


def from_codes(
    codes: Codes, *, items: Any, annotators: Any, classes: Any, scale: str, is_tags: bool
) -> Votes:
    """The inverse of `Votes.codes`, for votes that are sorted already and hold no pair twice."""
    tags, label = None, codes.answer
    if is_tags:
        tags, label = np.unique(codes.answer.astype(bool), axis=0, return_inverse=True)
    return Votes.__new__(Votes)._replace(
        items=items,
        annotators=annotators,
        classes=classes,
        scale=scale,
        _has_row_numbers=numbers_the_rows(pd.Index(items, tupleize_cols=False)),
        _item=codes.item,
        _annotator=codes.annotator,
        _label=label.ravel(),
        _tags=tags,
    )


def with_items(votes: _Votes, items: np.ndarray) -> _Votes:
    """The same votes under other ids."""
    return votes._replace(
        items=items, _has_row_numbers=numbers_the_rows(pd.Index(items, tupleize_cols=False))
    )


def at_rows(votes: _Votes, rows: np.ndarray, items: np.ndarray) -> _Votes:
    """The votes of the items at `rows`. Where that is -1, an item without votes gets its id from `items`."""
    taken = votes._take(rows)
    if (rows >= 0).all():
        return taken
    return taken._replace(items=np.where(rows >= 0, taken.items, items))


def with_classes(votes: _Votes, labels: Any) -> _Votes:
    """The same votes, among classes that include `labels` and stand in the order of the scale.

    That order need not be the sorted one: look labels up with `positions_in`.
    """
    if votes.ndim == 2:
        return _recode(votes, _more_tags(votes.classes, labels))
    return _recode(votes, more_classes(votes.classes, labels, votes.scale))


def _more_tags(tags: np.ndarray, labels: Any) -> np.ndarray:
    known = set(tags)
    new = sorted(as_classes([label for label in labels if label not in known]))
    return as_classes([*tags, *new]) if new else tags


def _recode(votes: _Votes, classes: np.ndarray) -> _Votes:
    positions = positions_in(classes, votes.classes)
    if votes._tags is not None:
        tags = np.zeros((len(votes._tags), len(classes)), dtype=bool)
        tags[:, positions] = votes._tags
        return votes._replace(classes=classes, _tags=tags)
    if votes.scale == "ordinal" and (np.diff(positions) < 0).any():
        raise ValueError(
            f"The scales {listing(classes, 20)} and {listing(votes.classes, 20)} stand in different orders. "
            "Build both votes with the same classes."
        )
    return votes._replace(classes=classes, _label=positions[votes._label])


def _read_addition(votes: Votes, frame: Any, duplicates: str) -> Votes:
    """Read a long table as answers of the kind that `votes` holds."""
    frame = read_long(frame, [], **_COLUMNS)
    codes, answers = distinct_answers(frame["label"])
    if not len(answers):
        return votes[:0]
    frame, classes = frame[codes >= 0], None
    if votes.ndim == 2:
        classes = _more_tags(votes.classes, tags_in(answers))
        frame = frame.assign(label=[frozenset(tags_in([answer])) for answer in frame["label"]])
    elif votes.scale == "ordinal":
        classes = more_classes(votes.classes, tags_in(answers), votes.scale)
    return Votes._from_columns(frame, _COLUMNS, None, classes, duplicates, votes.scale)


def _repeats(answers: pd.Series) -> list[str]:
    is_categorical = isinstance(answers.dtype, pd.CategoricalDtype)
    repeated = next(filter(has_repeats, answers.dtype.categories if is_categorical else answers), None)
    return [] if repeated is None else [repeats_warning(repeated)]


def _kind(votes: Votes) -> str:
    return "sets of tags" if votes.ndim == 2 else f"single answers with scale={votes.scale!r}"


def _name_vote(item: Hashable, annotator: Hashable) -> str:
    return f"The vote of annotator {listing([annotator])} on item {listing([item])}"


def _check_duplicates(duplicates: str) -> None:
    if duplicates not in ("raise", "first", "last"):
        raise ValueError(f"duplicates= must be 'raise', 'first' or 'last', not {duplicates!r}.")
