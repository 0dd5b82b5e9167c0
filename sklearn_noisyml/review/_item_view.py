"""An item as people need to see it. Nothing in it tells whether it belongs to the random sample."""

import io
from typing import Any

from .._project._answers import WITHOUT_LABEL
from .._project._identity import is_same_picture
from .._project._pictures import picture_path
from .._project._review import Review
from .._project._run import Run
from .._project._snapshot import Summary

_LONGEST_FIELD = 40  # characters. A longer cell is shown as a paragraph.


def item_view(summary: Summary, review: Review, row: int) -> dict[str, Any]:
    run, answer = summary.run, review.answers.get(row, "")
    names, given = run.answers.names, run.answers.names_in(run.given[row])
    likely = {names[position] for position in summary.findings.likely[row].tolist()} | set(given)
    return content_of(run, row, hidden=()) | {
        "key": run.identity.keys[row],
        "id": str(run.items.ids[row]),
        "kind": run.answers.kind,
        "is_ordered": run.votes.scale == "ordinal",
        "names": names,
        "likely": [name for name in names if name in likely],  # in their usual order, not the model's
        "given": run.answers.shown(run.given[row]),
        "given_names": given,
        "answer": run.answers.shown(answer),
        "answer_names": [] if answer in WITHOUT_LABEL else run.answers.names_in(answer),
    }


def content_of(run: Run, row: int, hidden: tuple[str, ...]) -> dict[str, Any]:
    """The item's pictures, its prose, its other filled cells and its votes."""
    cells = {name: cell for name, cell in run.items.columns.iloc[row].items() if cell and name not in hidden}
    pictures = [
        {"number": number, "name": name} for number, name in enumerate(run.items.pictures) if name in cells
    ]
    texts, fields = list[dict](), list[dict]()
    for name, cell in cells.items():
        is_text = name not in run.items.pictures and (len(cell) > _LONGEST_FIELD or name in run.prose_columns)
        (texts if is_text else fields).append({"name": name, "value": cell})
    votes: dict[str, list[str]] = {}
    for who, answer in run.votes_on([row])[0] if run.is_votes else ():
        votes.setdefault(answer, []).append(who)
    tally = [
        {"answer": answer, "by": by} for answer, by in sorted(votes.items(), key=lambda one: -len(one[1]))
    ]
    return {"pictures": pictures, "texts": texts, "fields": fields, "votes": tally if run.is_votes else None}


def picture_of(run: Run, row: int, column: str, size: int) -> bytes:
    """A JPEG made from the pixels alone, so that it has none of the file's metadata."""
    from PIL import Image

    from ..embedding._images import open_image

    path = picture_path(run.items.columns[column].iloc[row], run.items.base)
    if not is_same_picture(run.identity, row, column, path):
        raise ValueError("The file has changed or moved since the run.")
    picture = open_image(path)
    picture.thumbnail((size, size))
    Image.frombytes("RGB", picture.size, picture.tobytes()).save(file := io.BytesIO(), "JPEG", quality=88)
    return file.getvalue()
