"""Signs that votes are not what they were taken for, as the texts of warnings."""

import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ._encode import listing
from ._spelling import spelling_key

_FEW = 5  # rows or votes, below which any pattern may be chance
_MARKER_WORD = re.compile(
    r"-1|__\w+__|\W*(skip(ped)?|invalid|abstain(ed)?|missing|unlabell?ed|unanswered|unpars(ed|e?able)"
    r"|pars(e|ing)[ _](error|fail(ed|ure))|not?[ _](answer|response|label|vote|answered|labell?ed))\W*",
    re.IGNORECASE,
)
_PUNCTUATION = re.compile(r"""[]:()[<>{}?"*]""")
_MARKER_NUMBERS = {-1, -9, -99, -100, -999, -9999, 99, 999, 9999}


def label_doubts(labels: Iterable[Any], scale: str, suspects: Iterable[str] = ()) -> list[str]:
    """Warnings for classes that look like markers for no answer, or like other classes respelled."""
    labels, doubts = set(labels), []
    way_out = "To say that the classes are right as they are, list them all with classes=."
    if markers := list(dict.fromkeys([*_likely_markers(labels, scale), *sorted(suspects)]))[:5]:
        named = markers if len(markers) > 1 else markers[0]
        doubts.append(
            f"The label {listing(markers)} is read as {'a rating' if scale == 'interval' else 'a class'}. "
            f"If it means that no answer was given, pass missing_label={named!r}."
            + f" {way_out}"
            * (scale != "interval")
        )
    words = sorted(label for label in labels if isinstance(label, str))
    known = {spelling_key(word): word for word in words}
    for word in words:
        parts = [word, *_PUNCTUATION.split(word)]  # "Answer: pos" holds "pos"
        if twin := next(
            (one for part in parts if (one := known.get(spelling_key(part), word)) != word), None
        ):
            same = f"The labels {word[:60]!r} and {twin[:60]!r} are read as two classes."
            return [*doubts, f"{same} If they mean the same, spell them alike. {way_out}"]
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
        f"The answer {listing(answer, 10)} names a label twice, but is read as one annotator's set of tags. "
        "If such lists hold the votes of several people, read them with layout='long', and name their "
        "column with label=. If another column lists the people, name it with annotator=."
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
    if transposed and n_annotators > n_items > 1 and n_annotators >= 2 * _FEW:
        by_item, by_annotator = _agreement(votes, votes._item), _agreement(votes, votes._annotator)
        if by_annotator > max(3 * by_item, 0.15):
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
    # Row numbers share their first values with numbered classes, and two columns of ids share all.
    if (2 * n_distinct <= n_votes)[n_votes == n_rows].any():
        is_odd |= (n_distinct == n_rows) & (n_rows >= 2 * _FEW)
    if np.count_nonzero(n_votes) < 2 or not is_odd.any():
        return []
    first = votes._label[column == is_odd.argmax()][:20]
    examples = votes.classes[pd.unique(first) if votes.ndim == 1 else votes._tags[first].any(axis=0)][:3]
    return [
        f"The {role} {listing(names[is_odd])} shares almost no answers with the others: it has "
        f"{listing(examples)}. If it holds ids, texts or other data, {advice}. If it spells the classes "
        "differently, spell them alike."
    ]


def clashing_ids(ids: np.ndarray, texts: np.ndarray, name: str, is_content: bool) -> str | None:
    """A warning if one id stands for different items, as told by a column that holds their content.

    Unless `is_content` says so, the column counts as content if its texts recur about as the ids do. Notes
    and times do not recur, and kinds of item recur far more often.
    """
    pairs = pd.DataFrame({"id": ids, "text": texts}, dtype=object)[(ids != "") & (texts != "")]
    if not is_content:
        counts = pairs["text"].value_counts()
        has_words = pd.Index(counts.index[:100], dtype=object).str.contains(r"[^\W\d]{2}").all()
        if not (has_words and len(counts) >= max(_FEW, 0.9 * pairs["id"].nunique()) and counts.median() > 1):
            return None
    pairs = pairs.drop_duplicates()
    if not len(clashes := pairs["id"][pairs["id"].duplicated()].unique()):
        return None
    first, second = pairs["text"][pairs["id"] == clashes[0]].iloc[:2]
    return (
        f"The same id may stand for different items ({len(clashes):,} ids): in the column {name!r}, item "
        f"{clashes[0][:60]!r} is both {first[:60]!r} and {second[:60]!r}. Their votes are joined. If each "
        f"export numbers its items anew, match them by their content with item={name!r}."
    )
