"""Signs that votes are not what they were taken for, as the texts of warnings."""

import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ._encode import listing
from ._spelling import spelling_key

_FEW = 5  # rows or votes, below which any pattern may be chance
_MANY = 30  # classes, or items whose agreement says something
_SLIGHT_AGREEMENT = 0.15
_MARKER_WORD = re.compile(
    r"-1|__\w+__|\W*(skip(ped)?|invalid|abstain(ed)?|missing|unlabell?ed|unanswered|unpars(ed|e?able)|n/a|nan"
    r"|null|refus(ed|al)|pars(e|ing)[ _](error|fail(ed|ure))|not?[ _](answer|response|label|vote|answered"
    r"|labell?ed))\W*",
    re.IGNORECASE,
)
_MARKER_NUMBERS = {-1, -9, -99, -100, -999, -9999, 99, 999, 9999}
_TYPED_FOR_A_GAP = {"na", "n/a", "nan", "<na>", "null", "-", "?", "."}
# What sets an answer off from the words around it. The signs in A*, C#, R&B and and/or belong to the name.
_AROUND_AN_ANSWER = re.compile(
    r"\x1b\[[\d;]*m|[^\w *+#&/|,;'.-]|(?<!\w)[*+#-]+(?![\d.])|\*\*|__|^\d+\.\s|\bis\s"
)
_WORD = re.compile(r"[^\W\d]{2}")
_TIME_OF_DAY = re.compile(r"\d:\d\d")
_ID_COLUMN = re.compile(r"(\w+[ _])?(id|index|idx)|item|row|unnamed: 0", re.IGNORECASE)


def label_doubts(labels: Iterable[Any], scale: str, is_grid: bool = False) -> list[str]:
    """Warnings for classes that look like markers for no answer, like measurements, or like other classes.

    In a grid of items by annotators, people type a sign such as NA where there is no vote.
    """
    labels, doubts = set(labels), []
    way_out = " If the classes are right as they are, list them all with classes= to silence this warning."
    texts = sorted(label for label in labels if isinstance(label, str))
    keys = {text: spelling_key(text) for text in texts}
    words = [text for text in texts if not isinstance(keys[text], Decimal)]
    is_stray = len(words) <= len(texts) / 2 and len(texts) > 2  # a word among numbers
    odd = [word for word in words if is_stray or (is_grid and word.casefold() in _TYPED_FOR_A_GAP)]
    if markers := list(dict.fromkeys([*_likely_markers(labels, scale), *odd]))[:5]:
        named = markers if len(markers) > 1 else markers[0]
        kind, ending = ("a rating", "") if scale == "interval" else ("a class", way_out)
        doubts.append(
            f"The label {' or '.join(map(repr, markers))} is read as {kind}. If it means that no answer was "
            f"given, pass missing_label={named!r}.{ending}"
        )
    if not words and len(texts) > _MANY:
        doubts.append(
            f"The labels are {len(texts):,} different numbers, and each is read as a class of its own. For "
            "measurements, pass scale='interval'."
        )
    known = {key: text for text, key in keys.items()}
    for text in texts:
        parts = [text, *filter(None, _AROUND_AN_ANSWER.split(text))]  # "Answer: pos" holds "pos"
        if twins := [one for part in parts if (one := known.get(spelling_key(part), text)) != text]:
            same = f"The labels {text[:60]!r} and {twins[0][:60]!r} are read as two classes."
            return [*doubts, f"{same} If they mean the same, spell them alike.{way_out}"]
    return doubts


def _likely_markers(labels: set[Any], scale: str) -> list[Any]:
    numbers: set[Any] = {label for label in labels if isinstance(label, Real)}
    words = sorted(label for label in labels if isinstance(label, str))
    found: list[Any] = list(filter(_MARKER_WORD.fullmatch, words))
    if len(words) - len(found) < 2:  # one of two classes, as in valid and invalid, is meant
        found = [word for word in found if word.startswith("__")]
    for number in sorted(numbers & _MARKER_NUMBERS):
        others = numbers - _MARKER_NUMBERS
        if len(others) < 2:
            continue
        # -1, 0, 1 may be a rating scale, but as plain classes it is how labelling functions abstain.
        is_below = number < 0 <= min(others) and (scale == "nominal" or max(others) > 1)
        if is_below or abs(number) > 2 * max(map(abs, others)):
            found.append(int(number))
    return found


def repeats_warning(answer: Any) -> str:
    return (
        f"The answer [{listing(answer, 10)}] names a label twice, but is read as one annotator's tags. "
        "If such lists hold the votes of several people, read the table with layout='long' and name the "
        "column of the lists with label=. If another column lists the people, name it with annotator=."
    )


def table_doubts(votes: Any, transposed: str | None) -> list[str]:
    """Warnings for a table whose cells or rows may be something else. `transposed` is the way out."""
    if _sums_like_counts(votes):
        return [
            "The rows of the table add up to about the same total, so it looks like counts of votes with one "
            "column per class, but each column is read as an annotator. Give each vote a cell of its own "
            "that holds its class. For an array of counts with equal totals, that is "
            "[np.repeat(range(len(row)), row) for row in counts]."
        ]
    n_items, n_annotators = len(votes.items), len(votes.annotators)
    if transposed and n_annotators > n_items > 1 and n_annotators >= _FEW:
        by_item, by_annotator = _agreement(votes, votes._item), _agreement(votes, votes._annotator)
        by_chance = 2 / np.sqrt(n_annotators * n_items * (n_items - 1) / 2)  # in a small table
        if by_annotator > max(3 * by_item, _SLIGHT_AGREEMENT, by_chance):
            return [
                f"The table is read as {n_items} items and {n_annotators} annotators, but the answers agree "
                f"more for one annotator than for one item, so the two may be swapped. {transposed}"
            ]
    return []


def _sums_like_counts(votes: Any) -> bool:
    """Annotators who agree make the rows' sums vary more than those of independent columns. Counts, less."""
    if votes.ndim == 2 or votes.classes.dtype.kind not in "iuf" or len(votes) < _FEW:
        return False
    values = votes.classes[votes._label].astype(float)
    totals = np.bincount(votes._item, values, len(votes))
    if values.min() < 0 or np.ptp(values) == 0 or len(values) <= len(votes):
        return False
    column_means = np.bincount(votes._annotator, values) / len(votes)
    independent = (values**2).sum() / len(votes) - (column_means**2).sum()
    # Totals may differ from item to item. That only shows in a full table with enough rows and zeros.
    is_full = len(values) == len(votes) * len(votes.annotators) and len(votes) >= 6 * _FEW
    may_vary = is_full and values.min() == 0 and values.max() > 2
    return bool(independent > 1e-9 and totals.var() < independent * (0.5 if may_vary else 1e-9))


def _agreement(votes: Any, group: np.ndarray) -> float:
    """One less the disagreement of two votes in a group, over that of any two votes."""

    def disagreement(group: np.ndarray) -> float:
        sizes = np.bincount(group).astype(float)
        if votes.scale == "nominal":
            cells = np.unique(group * (votes._label.max() + 1) + votes._label, return_counts=True)[1]
            total = (sizes**2).sum() - (cells.astype(float) ** 2).sum()
        else:
            values = votes.classes[votes._label] if votes.scale == "interval" else votes._label.astype(float)
            total = sizes @ np.bincount(group, values**2) - (np.bincount(group, values) ** 2).sum()
        return total / n_pairs if (n_pairs := sizes @ (sizes - 1)) else np.nan

    by_chance = disagreement(np.zeros_like(group))
    return 1 - disagreement(group) / by_chance if by_chance > 0 else np.nan


def stranger_doubts(votes: Any, advice: str, role: str = "annotator", is_guess: bool = False) -> list[str]:
    """A warning for annotators who share almost no answers with the others, as a column of ids or texts does.

    With `role="item"` the columns are the items of a survey. Columns that were guessed need fewer votes.
    """
    is_annotator = role == "annotator"
    column, names = (votes._annotator, votes.annotators) if is_annotator else (votes._item, votes.items)
    answer, n_rows = votes._label, len(votes.items if is_annotator else votes.annotators)
    if votes.ndim == 2:  # two people's sets of tags are seldom equal, so each stands for its commonest tag
        answer = (votes._tags * (1 + np.bincount(answer, minlength=len(votes._tags)) @ votes._tags)).argmax(1)
        answer = answer[votes._label]
    elif votes.scale == "interval":  # nor are measurements, so they only have to lie in the same range
        answer = pd.cut(votes.classes, _FEW, labels=False)[answer]
    n_answers, n_votes = answer.max() + 1, np.bincount(column, minlength=len(names))
    counts = pd.Series(column * n_answers + answer).value_counts(sort=False)
    who, what = np.divmod(counts.index.to_numpy(), n_answers)
    n_shared = np.bincount(who, counts.to_numpy() * (np.bincount(what)[what] > 1), len(names))
    n_distinct = np.bincount(who, minlength=len(names))
    is_apart = 4 * n_shared < n_votes
    is_odd = is_apart & ((n_votes >= _FEW) | (is_guess and not is_apart[n_votes > 0].all()))
    is_odd &= (n_distinct > 1) | (n_votes == n_rows)  # a rule gives its one class, or abstains
    is_odd &= is_annotator or 2 * is_apart.sum() <= len(names)  # each item may have a class of its own
    # Row numbers share their first values with numbered classes, and two columns of ids share all.
    is_full = n_votes == n_rows
    if (2 * n_distinct <= n_votes)[is_full].any():
        is_odd |= is_full & (n_distinct >= 2 * _FEW) & ((n_distinct == n_rows) | (2 * n_shared < n_votes))
    for j in np.flatnonzero((n_distinct == n_rows) & (n_rows >= _FEW)):
        is_odd[j] |= bool(_ID_COLUMN.fullmatch(str(names[j])))
    if np.count_nonzero(n_votes) < 2 or not is_odd.any():
        return []
    first = votes._label[column == is_odd.argmax()][:20]
    examples = votes.classes[pd.unique(first) if votes.ndim == 1 else votes._tags[first].any(axis=0)][:3]
    name, others = listing(names[is_odd][:1]), names[is_odd][1:]
    other_cause = "its own names for the classes, rename them"
    if votes.scale == "interval":
        other_cause = "another unit, convert its numbers"
    return [
        f"The {role} {name} shares almost no answers with the others: its answers include "
        f"{listing(examples)}.{f' The same goes for {listing(others)}.' if len(others) else ''} If that is a "
        f"column of ids, texts or other data, {advice}. If it has {other_cause}."
    ]


def is_content(n_items: int, annotator: np.ndarray, text: np.ndarray, texts: list[str]) -> bool:
    """Whether a column has about one text per item, and several annotators see each. Both are given as codes.

    Notes and facts about an annotator come with one annotator only, and topics are far fewer than items.
    """
    are_words = (_WORD.search(one) and not _TIME_OF_DAY.search(one) for one in texts[:100])
    if len(texts) < max(_FEW, 0.9 * n_items) or np.mean(list(map(bool, are_words))) < 0.5:
        return False
    pairs = pd.DataFrame({"annotator": annotator, "text": text})[text >= 0].drop_duplicates()
    return bool(pairs["text"].value_counts().median() > 1)


def id_doubts(
    item: np.ndarray, ids: list[str], text: np.ndarray, texts: list[str], name: str, n_files: int
) -> list[str]:
    """A warning if the ids do not match the column that holds the items' content. Both are given as codes."""
    pairs = pd.DataFrame({"item": item, "text": text})[(item >= 0) & (text >= 0)]
    way_out = f"If each export numbers its items anew, match them by their content with item={name!r}."
    if pairs["item"].is_unique and 2 * max(len(texts), _FEW) <= len(pairs) <= n_files * len(texts):
        return [f"No id has two votes, but the files share the values in the column {name!r}. {way_out}"]
    pairs = pairs.drop_duplicates()
    if not len(clashes := pairs["item"][pairs["item"].duplicated()].unique()):
        return []
    first, second = (texts[code][:60] for code in pairs["text"][pairs["item"] == clashes[0]].iloc[:2])
    return [
        f"The same id may stand for different items ({len(clashes):,} ids): in the column {name!r}, item "
        f"{ids[clashes[0]][:60]!r} is both {first!r} and {second!r}. Their votes are joined. {way_out}"
    ]


def join_doubts(votes: Any) -> list[str]:
    """A warning if files that were joined by their ids alone agree about as random answers would."""
    n_compared = np.count_nonzero(np.bincount(votes._item) > 1)
    # Two people's sets of tags are seldom equal, even about one item.
    if votes.ndim == 2 or n_compared < _MANY or not _agreement(votes, votes._item) < _SLIGHT_AGREEMENT:
        return []
    return [
        "Votes for the same id agree little more than chance would make them. If each file numbers its items "
        "anew, different items have been joined: name a column that identifies them in all files with item=."
    ]
