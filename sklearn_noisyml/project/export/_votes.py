"""The files that only votes have: whom to trust, and whom to ask about which item."""

import io
import warnings

import numpy as np
import pandas as pd

from ..._optional import require
from ...inspection import AnnotatorDisplay
from ...labeling import suggest_votes
from .._state import State

_MOST_DRAWN = 60  # annotators. Of more, the display shows the best and the worst.


def next_votes(state: State) -> pd.DataFrame:
    run = state.run
    asked = suggest_votes(state.consensus, len(run.ids), random_state=0)
    rows = run.items.rows_of(asked["item"].tolist())
    if_all_have_voted = (
        "Ask a new annotator, since all the known ones have voted on this item. Or check it yourself."
    )
    asked["what_to_do"] = np.where(asked["annotator"].isna(), if_all_have_voted, "Ask this annotator.")
    asked["item"] = run.ids[rows]
    return asked[~np.isin(rows, state.dropped)]


def annotators_picture(state: State) -> bytes:
    # Unlike pyplot, a Figure needs no screen and keeps no state.
    figures = require("matplotlib.figure", extra="cli", purpose="Drawing annotators.png")
    n_annotators = len(state.run.items.votes.annotators)
    n_rows = n_annotators if n_annotators <= _MOST_DRAWN else 20
    figure = figures.Figure(figsize=(6.4, max(2.4, 1 + 0.18 * n_rows)), layout="constrained")
    AnnotatorDisplay.from_estimator(state.consensus, ax=figure.subplots())
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # one per letter that the font lacks
        figure.savefig(file, format="png", dpi=120)
    return file.getvalue()
