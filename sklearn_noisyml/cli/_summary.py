"""The few plain lines at the end: how many labels are wrong, how sure that is, and what to do next."""

import math
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from ..meta import DenoisedClassifierCV
from ..votes import Votes

_N_CHECKS = 200
_N_NAMED = 3
# The checks favour doubtful items, so they say less of the others than random ones would. At full worth, the
# range missed the truth in 12 of the 40 runs of doc/benchmarks/readers.rst.
_WORTH_OF_A_CHECK = 0.25


def of_labels(model: DenoisedClassifierCV, given: Votes, gold: np.ndarray) -> list[str]:
    has_label = given.answered
    doubt = model.label_error_proba_[has_label]
    changed = model.labels_[has_label] != np.asarray(given[has_label])
    what = "labels are probably wrong"
    if given.ndim == 2:
        doubt, changed = 1 - (1 - doubt).prod(axis=1), changed.any(axis=1)
        what = "rows probably have a wrong or missing tag"
    lines = [
        f"About {doubt.sum():,.0f} of the {len(doubt):,} {what} ({doubt.mean():.0%}).",
        _how_sure(doubt, pd.notna(gold)[has_label]),
        f"The new labels differ from the given ones in {changed.sum():,} rows.",
    ]
    if doubt.sum() < 0.5 and pd.isna(gold).all():
        lines = ["The other columns reveal no wrong labels. There may be many: only checked labels can tell."]
    if not has_label.all():
        lines[-1] += f" The rows without a label ({(~has_label).sum():,}) got one from their columns."
    return lines


def _how_sure(doubt: np.ndarray, is_checked: np.ndarray) -> str:
    n_checked, n_wrong = int(is_checked.sum()), doubt[is_checked].sum()
    if not n_checked:
        return (
            "That is only the part that the other columns reveal. Errors that follow a pattern look right "
            "to a model, so the true share may be many times higher. Only checked labels can tell."
        )
    found = f"Of the {n_checked:,} that you checked, {n_wrong:,.0f} were wrong."
    if is_checked.all():
        return found
    low, high = likely_range(doubt, is_checked)
    return f"{found} If they are from the top of the sheet, the true share is likely {low:.0%} to {high:.0%}."


def likely_range(doubt: np.ndarray, is_checked: np.ndarray) -> tuple[float, float]:
    """The share of wrong labels, if that among the unchecked were known from a smaller random sample."""
    n_random, rest = math.ceil(is_checked.sum() * _WORTH_OF_A_CHECK), doubt[~is_checked]
    limits = binomtest(round(rest.mean() * n_random), n_random).proportion_ci()
    low, high = ((doubt[is_checked].sum() + share * len(rest)) / len(doubt) for share in limits)
    return low, high


def of_votes(votes: Votes, labels: pd.DataFrame, annotators: pd.DataFrame, gold: np.ndarray) -> list[str]:
    n_votes = labels["n_votes"]
    lines = [f"{n_votes.sum():,} votes by {len(annotators):,} annotators on {(n_votes > 0).sum():,} items."]
    if votes.scale == "interval":
        lines.append(f"The ratings are typically off by {labels['std'].median():.3g}.")
        column, worst = "error", annotators.dropna(subset="error").nlargest(_N_NAMED, "error")
    else:
        doubt = 1 - labels["probability"]
        lines.append(
            f"About {doubt.sum():,.0f} of the {len(doubt):,} new labels are probably wrong "
            f"({doubt.mean():.0%})."
        )
        column, worst = (
            "accuracy",
            annotators.dropna(subset="accuracy_high").nsmallest(_N_NAMED, "accuracy_high"),
        )
    n_checked = int(pd.notna(gold).sum())
    lines.append(
        f"That is the model's own estimate, with the help of {n_checked:,} checked labels."
        if n_checked
        else "That is the model's own estimate. A mistake that most annotators share is invisible to it "
        "until you check some labels, so the truth may be worse."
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
