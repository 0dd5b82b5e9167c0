"""Items as the page gets them. Nothing here tells whether one belongs to the random sample."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..project import UNSURE
from ._catalogue import Content
from ._moment import Moment, is_label
from ._turns import GRID_SIZE, Question

Reply = dict[str, Any]

_N_EXAMPLES = 6
_N_LIKELY = 5


def task(moment: Moment) -> Reply:
    """What all items have in common."""
    run = moment.run
    has_cells = len(run.cells.columns) > 0
    return {
        "run": moment.catalogue.name,
        "kind": run.kind,
        "noun": "tag" if run.kind == "tags" else "class",
        "column": None if run.is_votes else run.label_name,
        "names": moment.names,
        "guidance": moment.workspace.guidance,
        "may_add": run.kind != "numbers" and run.takes_new_classes,
        "sources": list(moment.catalogue.sources),
        "has_features": run.X is not None,
        "has_examples": has_cells and (run.kind != "numbers" or run.X is not None),
        "has_grid": moment.catalogue.has_grid,
    }


def question(moment: Moment, row: int | None) -> Reply:
    if row is None:
        return {
            "task": task(moment),
            "item": None,
            "finished": _why_finished(moment),
            "n_answered": len(moment.answers),
        }
    return {"task": task(moment), "item": _item(moment, row)}


def grid(moment: Moment, asked: Question | None) -> Reply:
    if asked is None:
        if moment.state.review.is_frozen:
            reason = "The proof needs random checks now, and those are asked one at a time."
        else:
            reason = "Too few open items share a proposed class, so they are asked one at a time."
        return {"task": task(moment), "tiles": [], "why_none": reason}
    rows = list(moment.rows_of(asked.keys).values())
    tiles = _tiles(moment, rows)
    for row, tile in zip(rows, tiles, strict=True):
        rivals = [one for one in moment.state.findings.likely(row, 2) if one != asked.proposal]
        tile["rival"] = moment.name_of(rivals[0]) if rivals else None
    return {"task": task(moment), "tiles": tiles, "proposal": moment.name_of(asked.proposal)}


def found(moment: Moment, rows: np.ndarray, start: int) -> Reply:
    """One page of the rows that a search has found."""
    last_start = max(0, len(rows) - 1) // GRID_SIZE * GRID_SIZE
    start = min(max(0, start), last_start)
    return {
        "task": task(moment),
        "tiles": _tiles(moment, rows[start : start + GRID_SIZE].tolist()),
        "start": start,
        "page_size": GRID_SIZE,
        "n_found": len(rows),
    }


def typical(moment: Moment, name: str, without: str | None) -> Reply:
    """Typical items of a class. `without` is the key of the item in question, which is no example."""
    rows = moment.workspace.typical_rows(moment.class_named(name), _N_EXAMPLES + 1)
    rows = [row for row in rows if moment.run.keys[row] != without]
    return {"tiles": _tiles(moment, rows[:_N_EXAMPLES])}


def similar(moment: Moment, row: int) -> Reply:
    return {"tiles": _tiles(moment, moment.workspace.similar_rows(row, _N_EXAMPLES))}


def _tiles(moment: Moment, rows: Sequence[int]) -> list[Reply]:
    return [
        _in_short(moment, row, content)
        | {"gist": content.gist, "suggested": moment.shown(moment.state.findings.label[row])}
        for row, content in zip(rows, moment.catalogue.contents(rows), strict=True)
    ]


def _in_short(moment: Moment, row: int, content: Content) -> Reply:
    run = moment.run
    return {
        "key": str(run.keys[row]),
        "id": run.id_texts[row],
        "pictures": [{"number": run.picture_columns.index(name), "name": name} for name in content.pictures],
        "given": moment.shown(run.given[row]),
        "answer": moment.shown(moment.answer_to(row)),
        "is_conflict": row in moment.conflicts,
    }


def _item(moment: Moment, row: int) -> Reply:
    [content] = moment.catalogue.contents([row])
    answer = moment.answer_to(row)
    given_names = moment.names_in(moment.run.given[row])
    likely = [moment.name_of(one) for one in moment.state.findings.likely(row, _N_LIKELY)]
    return _in_short(moment, row, content) | {
        "texts": [{"name": name, "value": cell} for name, cell in content.texts.items()],
        "fields": [{"name": name, "value": cell} for name, cell in content.fields.items()],
        "votes": _tally(moment, row) if moment.run.is_votes else None,
        "likely": [*given_names, *likely],
        "given_names": given_names,
        "to_keep": _answer_that_keeps(moment, row),
        "answer_names": moment.names_in(answer) if is_label(answer) else None,
        "answers": [
            {"reviewer": reviewer, "answer": moment.shown(one)}
            for reviewer, one in moment.answers.get(row, {}).items()
        ],
    }


def _answer_that_keeps(moment: Moment, row: int) -> Any:
    """What the page sends to confirm the given label. None if there is no such label, as for a tie."""
    given = moment.run.given[row]
    if given is None:
        return None
    if moment.run.kind == "numbers":
        return None if moment.run.is_votes else float(given)  # the mean of ratings is hardly ever the truth
    return moment.names_in(given) if moment.run.kind == "tags" else moment.name_of(given)


def _tally(moment: Moment, row: int) -> list[Reply]:
    """Each answer with those who voted for it, the commonest first. Numbers stand in their order."""
    voters = defaultdict(list)
    for annotator, label in moment.run.votes_on([row])[0]:
        voters[label].append(str(annotator))
    labels = sorted(voters, key=None if moment.run.kind == "numbers" else lambda label: -len(voters[label]))
    return [{"answer": moment.shown(label), "by": voters[label]} for label in labels]


def _why_finished(moment: Moment) -> list[str]:
    """A heading, and the sentences below it."""
    n_unanswered = len(moment.run.ids) - len(moment.answers)
    n_unsure = sum(moment.answer_to(row) == UNSURE for row in moment.answers)
    sentences = ["No more items can be asked" if n_unanswered else "Every item has been answered"]
    if n_unanswered:
        sentences.append(
            f"Items without an answer: {n_unanswered:,}. Their pictures could not be read, so they keep "
            "their labels. “All items” lists them as not answered."
        )
    if n_unsure:
        sentences.append(f"Items marked as unsure: {n_unsure:,}. They keep their labels, unchecked.")
    return sentences
