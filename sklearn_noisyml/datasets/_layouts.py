"""From a long or a wide table to one entry a vote."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ._answers import NO_CHOICE
from ._columns import Request, long_columns, name_key, names_the_truth, optional_column, wide_columns
from ._table import Cells, Table

_ROW_IN_A_CELL = re.compile(r"([,;\t|])[^,;\t|]*\1")
_MANY_REPEATS = 20
_TOTAL = re.compile(r"(grand )?(totals?|sum|count|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Entries:
    """Three columns of one length. Their texts may include items and annotators that have no entry."""

    item: Cells
    annotator: Cells
    label: Cells
    item_column: str


def long_entries(table: Table, request: Request, notes: list[str]) -> Entries:
    is_label_studio = all(
        optional_column(table, name) is not None for name in ("annotation_id", "annotator", "id")
    )
    if is_label_studio:
        request = _for_label_studio(table, request)
    columns = long_columns(table, request)
    is_mturk = optional_column(table, "AssignmentStatus") is not None
    wanted = ["AssignmentStatus", "Reject"] if is_mturk else ["created_at"] if is_label_studio else []
    extra = {name: column for name in wanted if (column := optional_column(table, name)) is not None}
    item, annotator, label, *rest = table.read([*columns, *extra.values()])
    details = dict(zip(extra, rest, strict=True))

    is_header = _repeated_headers(table, columns, [item, annotator, label])
    _check_ids_present(table, label.filled, item=item, annotator=annotator)
    if is_label_studio or is_mturk:
        # A form that was submitted with no box ticked is a vote for "no tags".
        label = _filled_in(label, annotator.filled & item.filled & ~label.filled, NO_CHOICE)
    if is_mturk:
        label = _without_rejected(label, details, is_header, notes)
    # A row with neither annotator nor label is a note, except that Label Studio lists its open tasks so.
    is_note = item.filled & ~annotator.filled & (not is_label_studio)
    if is_note.any():
        notes.append(
            f"Left out the rows with neither annotator nor label ({is_note.sum():,}), such as "
            f"{item.texts[item.codes[is_note][0]][:60]!r} in {table.place(int(is_note.argmax()))}."
        )
    if not (kept := ~is_header & ~is_note).all():
        item, annotator, label = (column.take(kept) for column in (item, annotator, label))
        details = {name: column.take(kept) for name, column in details.items()}
    if "created_at" in details:
        # The flat exports list a task's newest annotation first, and duplicates="last" means the newest.
        times = details["created_at"]
        order = np.argsort(np.array([*times.texts, ""], dtype=object)[times.codes], kind="stable")
        item, annotator, label = (Cells(one.codes[order], one.texts) for one in (item, annotator, label))
    entries = Entries(item, annotator, label, table.names[columns[0]])
    if len(table.names) > 3 and not (is_label_studio or is_mturk):
        _note_doubtful_guesses(entries, table.names[columns[2]], request, notes)
    return entries


def wide_entries(table: Table, request: Request, notes: list[str]) -> Entries:
    item_column, columns = wide_columns(table, request)
    item, *cells = table.read([item_column, *columns])
    answers = {}
    for column, answer in zip(columns, cells, strict=True):
        if table.names[column]:
            answers[table.names[column]] = answer
        elif answer.texts:
            raise ValueError(
                f"The column that holds {answer.texts[0][:40]!r} in "
                f"{table.place(int(answer.filled.argmax()))} has no name. Name it, remove it, or list the "
                "annotators' columns in annotator."
            )
    is_header = _repeated_headers(table, [item_column, *columns], [item, *cells])
    is_answered = np.any([answer.filled for answer in answers.values()], axis=0)
    _check_ids_present(table, is_answered & ~is_header, item=item)
    for row in np.flatnonzero(item.filled & ~is_answered).tolist():
        if _ROW_IN_A_CELL.search(text := item.texts[item.codes[row]]):
            notes.append(
                f"{text[:60]!r} in {table.place(row)} is read as an item without votes. Is its separator "
                "wrong?"
            )
            break
    if is_header.any():
        item, answers = item.take(~is_header), {name: one.take(~is_header) for name, one in answers.items()}
    _check_wide_items(item, table.names[item_column], is_guess=request.item is None)
    if request.annotator is None:
        _check_wide_annotators(answers, notes)
        _note_second_header(answers, notes)

    rows = [np.flatnonzero(answer.filled) for answer in answers.values()]
    starts = np.cumsum([0, *(len(answer.texts) for answer in answers.values())])
    codes = [
        answer.codes[answer.filled] + start for answer, start in zip(answers.values(), starts, strict=False)
    ]
    texts = [text for answer in answers.values() for text in answer.texts]
    return Entries(
        Cells(item.codes[np.concatenate(rows)], item.texts),
        Cells(np.repeat(np.arange(len(rows)), list(map(len, rows))), list(answers)),
        Cells(np.concatenate(codes), texts).renamed(texts),
        table.names[item_column],
    )


def _for_label_studio(table: Table, request: Request) -> Request:
    if request.label is None and not table.questions:
        own = {
            "id",
            "annotator",
            "annotationid",
            "createdat",
            "updatedat",
            "leadtime",
            "agreement",
            "history",
        }
        others = [name for name in table.names if name_key(name) not in own]
        if len(others) > 1:
            raise ValueError(
                f"Label Studio's CSV and JSON-MIN exports do not say which of {others[:50]} are a task's "
                "data and which are answers. Name the answers with label."
            )
    return Request(request.item or "id", request.annotator or "annotator", request.label, wide=False)


def _note_doubtful_guesses(entries: Entries, label_column: str, request: Request, notes: list[str]) -> None:
    """A column with a usual name may be something else: id the row's number, and category the item's."""
    is_vote = entries.label.filled
    item, label = entries.item.codes[is_vote], entries.label.codes[is_vote]
    n_repeats = len(item) - len(entries.item.texts)
    if request.item is None and name_key(entries.item_column) == "id" and n_repeats <= 0:
        notes.append(
            f"Column {entries.item_column!r} is read as the item, but no id has two votes. If it only "
            "numbers the rows, name the right column with item."
        )
    if request.label is None and n_repeats >= _MANY_REPEATS:
        one_label = np.empty(len(entries.item.texts), dtype=label.dtype)
        one_label[item] = label
        if (one_label[item] == label).all():
            notes.append(
                f"Column {label_column!r} is read as the label, but annotators never disagree in it. If it "
                "describes the items, name the right column with label."
            )


def _repeated_headers(table: Table, columns: list[int], cells: list[Cells]) -> np.ndarray:
    """The rows that repeat the header, as files have that were joined end to end."""
    names = {name.casefold() for name in table.names}
    is_header = np.ones(len(cells[0].codes), dtype=bool)
    for column in reversed(cells):  # the labels first, which have the fewest texts
        is_header &= column.where(lambda text: text.casefold() in names) | (~column.filled & ("" in names))
        if not is_header.any():
            return is_header
    repeats = np.zeros_like(is_header)
    header = [table.names[column].casefold() for column in columns]
    for row in np.flatnonzero(is_header & np.any([column.filled for column in cells], axis=0)).tolist():
        texts = [
            column.texts[column.codes[row]].casefold() if column.codes[row] >= 0 else "" for column in cells
        ]
        repeats[row] = texts == header
        # Names that are numbers prove nothing: annotators 0 and 1 may vote 1 and 0.
        if not repeats[row] and len(set(texts)) == len(texts) and not any(map(str.isdigit, texts)):
            raise ValueError(
                f"The header comes again in {table.place(row)}, with its columns in another order. Join the "
                "files by column name, as pandas.concat does."
            )
    return repeats


def _filled_in(cells: Cells, rows: np.ndarray, text: str) -> Cells:
    if not rows.any():
        return cells
    texts = [*cells.texts, text]
    return Cells(np.where(rows, len(cells.texts), cells.codes), texts).renamed(texts)


def _without_rejected(
    label: Cells, details: dict[str, Cells], is_header: np.ndarray, notes: list[str]
) -> Cells:
    rejected = details["AssignmentStatus"].where(lambda status: status.casefold() == "rejected")
    if "Reject" in details:  # where a requester who reviews offline writes the reason
        rejected |= details["Reject"].filled & ~is_header
    if not rejected.any():
        return label
    notes.append(
        f"Left out the rejected assignments ({rejected.sum():,}). To keep them, remove the column "
        "AssignmentStatus."
    )
    return Cells(np.where(rejected, -1, label.codes), label.texts).take(np.arange(len(rejected)))


def _check_ids_present(table: Table, is_vote: np.ndarray, **ids: Cells) -> None:
    for role, cells in ids.items():
        if (blank := is_vote & ~cells.filled).any():
            raise ValueError(
                f"There is a label but no {role} in {table.place(int(blank.argmax()))}. Fill it in, also "
                "where cells are merged, or remove the row if it is a total or a note."
            )


def _check_wide_items(item: Cells, name: str, is_guess: bool) -> None:
    if (
        item.texts
        and _TOTAL.fullmatch(item.texts[-1])
        and not any(map(_TOTAL.fullmatch, item.texts[:-1][-1:]))
    ):
        raise ValueError(
            f"The last row, {item.texts[-1]!r}, looks like a summary and not an item. Remove or rename it."
        )
    if is_guess and (counts := item.counts()).max(initial=0) > 1:
        raise ValueError(
            f"Column {name!r} should hold each item's id, but {item.texts[counts.argmax()][:40]!r} is in "
            f"{counts.max()} rows. Add a column of ids if there is none, and name it with item."
        )


def _check_wide_annotators(answers: dict[str, Cells], notes: list[str]) -> None:
    """Catch a missing header, and columns that are no annotators."""
    labels = {name: {text.casefold() for text in cells.texts} for name, cells in answers.items()}
    n_columns_with = Counter(text for texts in labels.values() for text in texts)
    if names := [name for name in answers if name.casefold() in n_columns_with and not name.isdigit()]:
        raise ValueError(
            f"{names[0]!r} heads a column but is also a label, so the header may be missing or have two "
            "rows. Give the table one row of annotators' names, or list these in annotator."
        )
    shared = {name for name, texts in labels.items() if any(n_columns_with[text] > 1 for text in texts)}
    if odd := [
        name for name in answers if names_the_truth(name) or (shared and labels[name] and name not in shared)
    ]:
        notes.append(
            f"The columns {odd[:10]} are read as annotators, but by their names or labels may be something "
            "else. List the annotators' columns in annotator."
        )


def _note_second_header(answers: dict[str, Cells], notes: list[str]) -> None:
    """A first row of labels that occur nowhere else may be the real header."""
    counts: Counter[str] = Counter()
    for cells in answers.values():
        counts.update(dict(zip(cells.texts, cells.counts().tolist(), strict=True)))
    first = [cells.texts[0] for cells in answers.values() if cells.texts]
    if len(first) > 1 and all(counts[text] == 1 for text in first) and counts.total() > 2 * len(counts):
        notes.append(
            f"The first labels, {first[:5]}, occur nowhere else. If they are the annotators' names, remove "
            "the rows above them, or list them in annotator."
        )
