"""The few plain lines at the end: how many labels are wrong, how sure that is, and what to do next."""

import math
import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..project import BATCH_ASSUMPTION, State, percent
from ._arguments import PROGRAM

_N_NAMED = 3
_N_COLUMNS_NAMED = 6


def roles(columns: pd.DataFrame) -> list[str]:
    """One line on what each column was taken for."""
    parts = []
    for (role, kind), group in columns.groupby(["role", "kind"], sort=False):
        names = ", ".join(map(repr, group.index[:_N_COLUMNS_NAMED]))
        if len(group) > _N_COLUMNS_NAMED:
            names += f" and {len(group) - _N_COLUMNS_NAMED:,} more"
        parts.append(f"{role} ({kind}): {names}" if kind else f"{role}: {names}")
    return [f"Columns: {'; '.join(parts)}."] if parts else []


def results(state: State, paths: Mapping[str, Path]) -> list[str]:
    standing = state.standing
    lines = [*standing.headline(), *standing.corrections()]
    if standing.corrections() and not state.apply:
        lines[-1] += " To put them in, pass --apply, or accept them on the review page."
    lines += standing.progress()
    lines += _of_votes(state) if state.run.is_votes else _of_labels(state)
    lines += _conflicts(state, paths)
    return [*lines, *_files(state, paths)]


def _of_labels(state: State) -> list[str]:
    is_changed = state.outcomes["changed_by"] != ""
    had_label = state.outcomes["given"].notna()
    n_changed = (is_changed & had_label).sum()
    line = f"labels.csv gives {n_changed:,} {'row' if n_changed == 1 else 'rows'} another label."
    n_filled = (is_changed & ~had_label).sum()
    if n_filled:
        line += f" The rows without a label ({n_filled:,}) got one there."
    return [line]


def _of_votes(state: State) -> list[str]:
    votes = state.run.items.votes
    lines = [
        f"{len(votes.codes.item):,} votes by {len(votes.annotators):,} annotators on "
        f"{votes.answered.sum():,} items."
    ]
    n_tied = (votes.answered & pd.isna(state.run.given)).sum()
    if n_tied:
        lines[0] += f" On {n_tied:,} of them the votes tie, so they have no majority label."
    is_open = state.findings.is_open
    std = state.findings.std
    if std is not None and is_open.any():
        lines.append(f"The unchecked ratings are typically off by {np.median(std[is_open]):.3g}.")
        if not state.checked:
            lines.append(
                "That leaves out any bias that all raters share. Only checked ratings can reveal it."
            )
    assert state.annotators is not None
    return [*lines, *_weakest(state.annotators.set_index("annotator"))]


def _weakest(annotators: pd.DataFrame) -> list[str]:
    if "accuracy" in annotators:
        measure = "accuracy"
        worst = annotators.dropna(subset="accuracy_high").nsmallest(_N_NAMED, "accuracy_high")
    else:
        measure = "error"
        worst = annotators.dropna(subset="error").nlargest(_N_NAMED, "error")
    if len(annotators) <= _N_NAMED or worst.empty:
        return []
    named = ", ".join(f"{name} ({value:.2g})" for name, value in worst[measure].items())
    return [f"The weakest annotators, with their {measure}: {named}."]


def _conflicts(state: State, paths: Mapping[str, Path]) -> list[str]:
    """The groups of duplicates whose labels differ and that answers have not settled."""
    conflicts = state.open_conflicts
    if not conflicts:
        return []
    first = " and ".join(repr(text[:60]) for text in state.run.id_texts[conflicts[0][:2]])
    return [
        f"Groups of equal or nearly equal items whose labels conflict: {len(conflicts):,}, such as {first}. "
        f"They are listed in {paths['duplicates.csv'].name}."
    ]


def _files(state: State, paths: Mapping[str, Path]) -> list[str]:
    cleaned = paths["cleaned.csv"]
    lines = [f"Wrote {', '.join(path.name for path in paths.values())} in {cleaned.parent}."]
    lines += state.cleaning(cleaned.name)
    if "cleaned.xlsx" in paths:
        lines.append(
            f"In a spreadsheet program, open {paths['cleaned.xlsx'].name}, in which text stays text. "
            f"{cleaned.name} is for programs, and a spreadsheet may run its cells as formulas."
        )
    return lines


def next_steps(state: State, paths: Mapping[str, Path]) -> list[str]:
    sheet = paths["review.csv"]
    lines = [state.standing.advice()]
    if not state.standing.is_done and state.standing.n_open:
        lines += [
            f"Next: check labels in your browser with {_typed(PROGRAM, 'review', sheet.parent)}",
            f"Or fill in the column 'checked' of {sheet.name} or {paths['review.xlsx'].name} from the top, "
            "also where the given label is right. Then run this again with the file that you filled in, as "
            f"in {_typed('--checked', sheet)}",
        ]
    if "next_votes.csv" in paths:
        votes = state.run.items.votes
        if len(votes.codes.item) == len(votes) * len(votes.annotators):
            lines.append(
                "Every annotator has voted on every item, so more votes take a new annotator. They should "
                f"start at the top of {paths['next_votes.csv']}."
            )
        else:
            lines.append(f"To collect more votes, start at the top of {paths['next_votes.csv']}.")
    return lines


def batch(errors: Any, n_labels: int, target: float | None, has_passed: bool) -> list[str]:
    low = percent(errors.low, math.floor)
    line = f"About {percent(errors.estimate)} of the batch's {n_labels:,} labels are wrong"
    if math.isnan(errors.high):
        lines = [f"{line}, and at least {low}. An upper limit takes random checks in the project."]
    else:
        lines = [f"{line}: between {low} and {percent(errors.high, math.ceil)}, with 95% confidence."]
    lines.append(BATCH_ASSUMPTION)
    if target is not None and has_passed:
        lines.append(f"The batch passes: nothing shows that more than {percent(target)} are wrong.")
    elif target is not None:
        lines.append(f"The batch fails: more than {percent(target)} are wrong.")
    return lines


def _typed(*words: object) -> str:
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)
