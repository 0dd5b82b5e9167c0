"""The few plain lines at the end: how many labels are wrong, how sure that is, and what to do next."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..inspection import share_wrong
from ..meta import DenoisedClassifierCV
from ..votes import Votes

_N_CHECKS = 200
_N_NAMED = 3


def of_labels(model: DenoisedClassifierCV, given: Votes, gold: np.ndarray) -> list[str]:
    has_label = given.answered
    changed = model.labels_[has_label] != np.asarray(given[has_label])
    n_changed = changed.reshape(len(changed), -1).any(axis=1).sum()
    what = "labels are wrong" if given.ndim == 1 else "rows have a wrong or missing tag"
    lines = _how_many_wrong(model, given, gold, what, "the other columns")
    lines.append(f"The new labels differ from the given ones in {n_changed:,} rows.")
    if not has_label.all():
        lines[-1] += f" The rows without a label ({(~has_label).sum():,}) got one from their columns."
    return lines


def _how_many_wrong(model: Any, given: Votes, gold: np.ndarray, what: str, evidence: str) -> list[str]:
    """Checks from the top of the sheet favour doubtful items, so they are no random sample."""
    estimate, low, high = share_wrong(model, sample=np.zeros(len(gold), dtype=bool))
    n_items, n_checked = given.answered.sum(), pd.notna(gold)[given.answered].sum()
    if low == high:
        return [f"You have checked them all: {low * n_items:,.0f} of the {n_items:,} {what} ({low:.0%})."]
    if n_least := int(low * n_items + 1e-6):
        found = f"At least {n_least:,} of the {n_items:,} {what} ({low:.1%})."
    elif n_checked:
        found = f"Your checks and {evidence} reveal no wrong labels. The unchecked items may still hold some."
    else:
        return [f"{evidence.capitalize()} reveal no wrong labels. There may be many: only checks can tell."]
    if n_checked:
        return [found, f"With the help of your {n_checked:,} checks, the model estimates {estimate:.0%}."]
    return [
        found,
        f"That is only the part that {evidence} reveal. Errors that follow a pattern look right to a model, "
        "so the true share may be many times higher. Only checked labels can tell.",
    ]


def of_votes(
    model: Any, votes: Votes, labels: pd.DataFrame, annotators: pd.DataFrame, gold: np.ndarray
) -> list[str]:
    n_votes = labels["n_votes"]
    lines = [f"{n_votes.sum():,} votes by {len(annotators):,} annotators on {(n_votes > 0).sum():,} items."]
    if votes.scale == "interval":
        lines.append(f"The ratings are typically off by {labels['std'].median():.3g}.")
        if pd.isna(gold).all():
            lines.append(
                "That leaves out any bias that all raters share. Only checked ratings can reveal it."
            )
        column, worst = "error", annotators.dropna(subset="error").nlargest(_N_NAMED, "error")
    else:
        lines += _how_many_wrong(model, votes, gold, "majority labels are wrong", "the votes")
        column, worst = (
            "accuracy",
            annotators.dropna(subset="accuracy_high").nsmallest(_N_NAMED, "accuracy_high"),
        )
    if len(annotators) > _N_NAMED and len(worst):
        named = ", ".join(f"{name} ({value:.2g})" for name, value in worst[column].items())
        lines.append(f"The weakest annotators, with their {column}: {named}.")
    return lines


def next_steps(paths: Mapping[str, Path], checked: Sequence[Path], gold: np.ndarray) -> list[str]:
    review, n_open = paths["review.csv"], int(pd.isna(gold).sum())
    lines = [f"Wrote {', '.join(path.name for path in paths.values())} in {review.parent}."]
    if n_open:
        sheets = " ".join(shlex.quote(str(path)) for path in [*checked, review])
        lines.append(
            f"Next: in the first {min(n_open, _N_CHECKS)} rows of {review}, write the true label into the "
            "column 'checked', also where the given one is right. Then run this again with --checked "
            f"{sheets}"
        )
    if "next_votes.csv" in paths:
        lines.append(f"Or collect more votes, from the top of {paths['next_votes.csv']}.")
    return lines
