"""report.html: one file, in plain words, that the owner of the data can forward."""

import base64
import warnings
from collections import Counter
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from .._optional import require
from .._project._answers import DROP
from .._project._cleaned import describe_cleaning, outcomes
from .._project._review import Review
from .._project._run import Run
from .._project._snapshot import Summary
from .._project._standing import TELLING, percent, standing_of
from ..metrics import audited_shares
from ._item_view import content_of, picture_of

_N_EXAMPLES = 12
_N_CONFUSIONS = 10
_N_SHARES = 30
_N_CONFLICTS = 8
_N_OF_A_GROUP = 3
_N_ANNOTATORS = 30
_PICTURE_SIZE = 240


def report(summary: Summary, review: Review) -> bytes:
    jinja = require("jinja2", extra="cli", purpose="Writing report.html")
    templates = jinja.Environment(
        loader=jinja.PackageLoader(__package__, "."), autoescape=True, undefined=jinja.StrictUndefined
    )
    templates.filters |= {"percent": percent, "number": "{:,}".format, "figure": "{:.3g}".format}
    run, found, conflicts = summary.run, outcomes(review, summary.findings), summary.conflicts()
    page = templates.get_template("templates/report.html").render(
        run=run,
        typical_error=None if summary.findings.std is None else np.median(summary.findings.std),
        today=date.today(),
        standing=standing_of(review, summary.findings),
        cleaning=describe_cleaning(review, summary.findings),
        confusions=_confusions(run, found),
        slips=_slips(found) if run.number_style else [],
        shares=_shares(review, found),
        annotators=_annotators(summary.findings.annotators),
        n_annotators=len(run.votes.annotators),
        examples=[_example(run, found, row) for row in _worst(summary, found)],
        n_conflicts=len(conflicts),
        conflicts=[
            [_example(run, found, row) for row in rows[:_N_OF_A_GROUP]] for rows in conflicts[:_N_CONFLICTS]
        ],
    )
    return page.encode(errors="backslashreplace")


def _confusions(run: Run, found: pd.DataFrame) -> list[dict[str, Any]]:
    """The commonest changes. For tags, a change adds or removes one tag."""
    changed = found[(found["changed_by"] != "") & (found["given"] != "") & (found["answer"] != DROP)]
    changes = []
    for given, label, is_checked in changed[["given", "label", "is_checked"]].itertuples(index=False):
        was, now = (set(run.answers.names_in(text)) for text in (given, label))
        if run.answers.kind == "tags":
            changes += [(tag, "", is_checked) for tag in was - now] + [
                ("", tag, is_checked) for tag in now - was
            ]
        elif run.answers.kind == "classes":
            changes.append((given, label, is_checked))
    table = pd.DataFrame(changes, columns=["given", "label", "is_checked"]).astype({"is_checked": int})
    counts = table.groupby(["given", "label"])["is_checked"].agg(n_checked="sum", n_all="size")
    return counts.nlargest(_N_CONFUSIONS, "n_all").reset_index().to_dict("records")


def _slips(found: pd.DataFrame) -> list[dict[str, Any]]:
    """The corrections of numbers, by kind."""
    changed = found[(found["changed_by"] != "") & (found["given"] != "") & (found["answer"] != DROP)]
    counts = changed.groupby("slip")["is_checked"].agg(n_checked="sum", n_all="size")
    return counts.sort_values("n_all", ascending=False).reset_index().to_dict("records")


def _shares(review: Review, found: pd.DataFrame) -> dict[str, Any] | None:
    """The given and the true share of the commonest classes or tags, if the random sample is large enough."""
    run, rows = review.run, np.flatnonzero(review.counts)
    sample = [row for row in review.sample() if found["is_checked"].iloc[row]]
    if not run.answers.names or len(sample) < TELLING:
        return None
    gold = np.full(len(found), None, dtype=object)
    gold[sample] = [run.answers.label(review.answers[row]) for row in sample]
    with warnings.catch_warnings(action="ignore"):  # that the sample, which is random, may not be
        table = audited_shares(run.votes[rows], gold[rows])
    names = run.answers.names
    n_given = Counter(name for text in run.given[rows] for name in run.answers.names_in(text))
    table = table.loc[run.votes.classes].assign(name=names, given=[n_given[one] / len(rows) for one in names])
    return {"rows": table.nlargest(_N_SHARES, "estimate").to_dict("records"), "n_sample": len(sample)}


def _annotators(annotators: pd.DataFrame | None) -> list[dict[str, Any]]:
    """The best first. Of very many, the best and the worst."""
    if annotators is None:
        return []
    measure = "accuracy" if "accuracy" in annotators else "error"
    table = annotators.dropna(subset=measure)[::-1]
    if measure == "accuracy":
        typical = np.average(table["accuracy"], weights=table["n_votes"]) if len(table) else np.nan
        is_clear = [table["accuracy_low"] > typical, table["accuracy_high"] < typical]
        table = table.assign(
            verdict=np.select(is_clear, ["Above average", "Below average"], "No clear difference")
        )
    if len(table) > _N_ANNOTATORS:
        table = pd.concat([table[: _N_ANNOTATORS // 2], table[-_N_ANNOTATORS // 2 :]])
    return table.to_dict("records")


def _worst(summary: Summary, found: pd.DataFrame) -> list[int]:
    """Half are confirmed errors, if there are enough, and half are the likeliest of the unchecked ones."""
    found = found[found["answer"] != DROP]
    if found["doubt"].isna().all() and summary.findings.std is not None:
        return pd.Series(summary.findings.std)[found.index].nlargest(_N_EXAMPLES).index.tolist()
    confirmed = found.index[found["is_checked"] & (found["doubt"] > 0)].tolist()
    suspects = (
        found["doubt"][~found["is_checked"] & (found["doubt"] > 0)].nlargest(_N_EXAMPLES).index.tolist()
    )
    return (
        [*confirmed[: max(_N_EXAMPLES // 2, _N_EXAMPLES - len(suspects))], *suspects][:_N_EXAMPLES]
        if len(found)
        else []
    )


def _example(run: Run, found: pd.DataFrame, row: int) -> dict[str, Any]:
    content, pictures = content_of(run, row, hidden=run.ignored), []
    for picture in content["pictures"]:
        try:
            pictures.append(base64.b64encode(picture_of(run, row, picture["name"], _PICTURE_SIZE)).decode())
        except ValueError:
            continue  # its path is still shown
    name = f"number {row + 1} in the table" if run.hides_ids else str(run.items.ids[row])
    labels = {column: run.answers.shown(found[column].iloc[row]) for column in ("given", "label")}
    return found.iloc[row].to_dict() | labels | content | {"pictures": pictures, "item": name}
