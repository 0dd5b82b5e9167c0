"""From a belief about classes or tags to the labels that it proposes."""

from typing import NamedTuple

import numpy as np

from ..._core import most_likely
from ._data import as_sets
from ._findings import Findings


class _Chances(NamedTuple):
    """For each item and question: the probability of one answer, and the likeliest other with its own."""

    own: np.ndarray
    rival: np.ndarray
    of_rival: np.ndarray


def findings_of(
    belief: np.ndarray,
    given: np.ndarray,
    classes: np.ndarray,
    *,
    is_tags: bool,
    is_answered: np.ndarray,
    is_open: np.ndarray,
    may_correct: np.ndarray,
) -> Findings:
    """`given` has the shape (n_items, n_questions), and is -1 for an item without a label."""
    has_given = given[:, 0] >= 0
    is_judged = is_open | is_answered
    best = most_likely(belief)
    start = np.where(has_given[:, None], given, best)
    of_start = _chances(belief, start)
    # A tie is no reason to change a label.
    lead = (of_start.of_rival - of_start.own).round(10)
    is_free = is_answered | (is_open & may_correct)
    chosen = np.where((lead > 0) & is_free[:, None], best, start)
    of_chosen = _chances(belief, chosen)
    has_label = has_given | is_free
    probability = of_chosen.own.prod(axis=1)

    # The likeliest other label differs wherever another answer leads, or else where that is closest.
    differs = lead > 0
    differs[np.arange(len(lead)), lead.argmax(axis=1)] = has_given
    rival = np.where(differs, of_start.rival, start)

    def spell(answers: np.ndarray) -> np.ndarray:
        return as_sets(classes, answers) if is_tags else classes.astype(object)[answers[:, 0]]

    label = spell(chosen)
    label[~has_label] = None
    return Findings(
        classes=classes,
        proba=belief[..., 1] if is_tags else belief[:, 0],
        label=label,
        probability=np.where(is_judged & has_label, probability, np.nan),
        doubt=np.where(is_judged & has_given, 1 - of_start.own.prod(axis=1), np.nan),
        rival=spell(rival),
        margin=np.where(is_judged, lead.max(axis=1).clip(0), 0.0),
        std=None,
        # An item that is torn between two classes teaches more than one that fits none.
        urgency=1 - probability if is_tags else (1 + of_chosen.of_rival - of_chosen.own)[:, 0] / 2,
        is_answered=is_answered,
        is_proposed=is_open & has_given & (chosen != given).any(axis=1),
        is_open=is_open,
    )


def _chances(belief: np.ndarray, answers: np.ndarray) -> _Chances:
    own = np.take_along_axis(belief, answers[..., None], axis=-1)[..., 0]
    others = belief.copy()
    np.put_along_axis(others, answers[..., None], -1, axis=-1)
    rival = most_likely(others)
    return _Chances(own, rival, np.take_along_axis(others, rival[..., None], axis=-1)[..., 0].clip(0))
