"""The few plain lines at the end: how many labels are wrong, how sure that is, and what to do next."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from .._project._cleaned import describe_cleaning, outcomes
from .._project._review import Review
from .._project._snapshot import Summary
from .._project._standing import standing_of

_N_NAMED = 3


def findings(summary: Summary, review: Review) -> list[str]:
    run, annotators, standing = (
        summary.run,
        summary.findings.annotators,
        standing_of(review, summary.findings),
    )
    lines = [*standing.how_many_wrong(), *standing.recent_checks()]
    if annotators is not None:
        n_votes, n_voted = len(run.votes.codes.item), run.votes.answered.sum()
        lines.insert(0, f"{n_votes:,} votes by {len(annotators):,} annotators on {n_voted:,} items.")
        if (std := summary.findings.std) is not None:
            lines.append(f"The ratings are typically off by {np.median(std):.3g}.")
            if not standing.n_checked:
                lines.append(
                    "That leaves out any bias that all raters share. Only checked ratings can reveal it."
                )
        lines += _weakest(annotators.set_index("annotator"))
    else:
        is_changed, is_blank = outcomes(review, summary.findings)["changed_by"] != "", run.given == ""
        n_changed = int((is_changed & ~is_blank).sum())
        lines.append(f"labels.csv gives {n_changed:,} row{'s' * (n_changed != 1)} another label.")
        if n_filled := (is_changed & is_blank).sum():
            lines[-1] += f" The rows without a label ({n_filled:,}) got one from their columns."
    if n_groups := len(conflicts := summary.conflicts()):
        first = " and ".join(repr(str(one)[:60]) for one in run.items.ids[conflicts[0][:2]])
        lines.append(
            f"Groups of equal or nearly equal items whose labels conflict: {n_groups:,}, such as {first}. "
            "They are listed in duplicates.csv."
        )
    return lines


def _weakest(annotators: pd.DataFrame) -> list[str]:
    if "accuracy" in annotators:
        column, worst = (
            "accuracy",
            annotators.dropna(subset="accuracy_high").nsmallest(_N_NAMED, "accuracy_high"),
        )
    else:
        column, worst = "error", annotators.dropna(subset="error").nlargest(_N_NAMED, "error")
    named = ", ".join(f"{name} ({value:.2g})" for name, value in worst[column].items())
    return [f"The weakest annotators, with their {column}: {named}."] * (
        len(annotators) > _N_NAMED and bool(named)
    )


def files(summary: Summary, review: Review, paths: Mapping[str, Path]) -> list[str]:
    lines = [f"Wrote {', '.join(path.name for path in paths.values())} in {review.folder}."]
    lines += describe_cleaning(review, summary.findings, paths["cleaned.csv"].name)
    if "cleaned.xlsx" in paths:
        lines.append(
            f"In a spreadsheet program, open {paths['cleaned.xlsx'].name}, in which text stays text. "
            f"{paths['cleaned.csv'].name} is for programs, and a spreadsheet may run its cells as formulas."
        )
    return lines


def next_steps(
    summary: Summary, review: Review, paths: Mapping[str, Path], to_review: str, sheet: str
) -> list[str]:
    standing = standing_of(review, summary.findings)
    lines = [standing.advice()]
    if not standing.should_stop:
        lines += [
            f"Next: check labels in your browser with {to_review}",
            f"Or fill in the column 'checked' of {paths['review.csv'].name} or {paths['review.xlsx'].name} "
            "from the top, also where the given label is right. Then run this again with the file that you "
            f"filled in, as in --checked {sheet}",
        ]
    if "next_votes.csv" in paths:
        votes = summary.run.votes
        if len(votes.codes.item) == len(votes) * len(votes.annotators):
            lines.append(
                "Every annotator has voted on every item, so more votes take a new annotator. They should "
                f"start at the top of {paths['next_votes.csv']}."
            )
        else:
            lines.append(f"To collect more votes, start at the top of {paths['next_votes.csv']}.")
    return lines
