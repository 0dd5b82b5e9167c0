"""What the page says of the review as a whole, and of a change that it has made."""

import math
from typing import Any

from ..project import DROP, UNSURE
from ._history import History
from ._learning import Learning
from ._moment import Moment
from ._views import Reply

_MOST_CONFLICTS = 3  # that are spelled out after one change


def status_of(moment: Moment, learning: Learning, history: History) -> Reply:
    is_behind = learning.is_behind
    standing = learning.standing
    advice = standing.advice()
    if standing.target is not None:
        advice = f"Target: at most {100 * standing.target:g}%. {advice}"
    remarks = moment.workspace.remarks()
    if learning.trouble:
        remarks = [*remarks, learning.trouble]
    has_range = not math.isnan(standing.errors_left.high)
    # The votes' labels are always the model's, so there is nothing to accept. The last sentence
    # says whether the corrections are in the table, which the page's button shows.
    offer = [] if moment.run.is_votes else standing.corrections()[:-1]
    return {
        "run": moment.catalogue.name,
        "title": moment.run.title,
        "headline": standing.left() or "Ratings are not right or wrong. The checks measure the raters' bias.",
        "so_far": " ".join(standing.so_far()),
        "errors_left": standing.errors_left._asdict() if has_range else None,
        "target": standing.target,
        "advice": advice,
        "is_done": bool(standing.is_done) and not is_behind,
        "details": [*standing.headline(), *standing.corrections(), *standing.progress(), standing.advice()],
        "offer": " ".join(offer),
        "is_applied": standing.apply,
        "n_answered": len(moment.answers),
        "n_conflicts": len(moment.conflicts),
        "is_learning": is_behind and not learning.trouble,
        "can_redo": bool(history.undone),
        "remarks": remarks,
    }


def saved(moment: Moment, rows: list[int]) -> Reply:
    if len(rows) == 1:
        message = (
            f"Saved “{_in_words(moment, moment.answer_to(rows[0]))}” for item {moment.run.id_texts[rows[0]]}."
        )
    else:
        message = f"Saved {len(rows)} answers."
    conflicts = [_conflict(moment, row) for row in rows if row in moment.conflicts]
    return {"message": message, "conflicts": conflicts[:_MOST_CONFLICTS], "keys": moment.keys_of(rows)}


def taken_back(moment: Moment, rows: list[int]) -> Reply:
    if not rows:
        message = "That answer has been changed since, or its item is gone, so nothing was taken back."
    elif len(rows) == 1:
        message = f"Took back your last answer for item {moment.run.id_texts[rows[0]]}."
    else:
        message = f"Took back your last {len(rows)} answers."
    return {"message": message, "keys": moment.keys_of(rows)}


def _conflict(moment: Moment, row: int) -> str:
    reviewer, answer = list(moment.answers[row].items())[-2]
    return (
        f"Conflict: {reviewer or 'Someone'} answered “{_in_words(moment, answer)}” for item "
        f"{moment.run.id_texts[row]}. Yours counts now, unless you undo it."
    )


def _in_words(moment: Moment, answer: Any) -> str:
    return {UNSURE: "unsure", DROP: "dropped"}.get(answer) or moment.shown(answer)
