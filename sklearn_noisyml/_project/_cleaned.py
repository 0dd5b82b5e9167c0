"""The labels that a run ends with: labels.csv, and the user's own table with them put in."""

import json
from itertools import count

import numpy as np
import pandas as pd

from .._core._numbers import slips
from ._answers import DROP, WITHOUT_LABEL
from ._fit import Findings
from ._notes import note
from ._review import Review
from ._run import Run
from ._sheets import csv_text, new_workbook, to_csv, workbook_bytes, workbook_row, would_run

REVIEWER, MODEL = "reviewer", "model"
_MOST_WORKBOOK_ROWS = 1_048_575


def outcomes(review: Review, findings: Findings) -> pd.DataFrame:
    """Each item's best label by now. Answers that came after the fit overrule it."""
    given, answer = review.run.given, np.full(len(review.counts), "", dtype=object)
    answer[list(review.answers)] = list(review.answers.values())
    is_checked = (answer != "") & ~np.isin(answer, WITHOUT_LABEL)
    is_stale = findings.had_answer & ~is_checked  # the fit believed an answer that has been taken back
    label = np.where(is_checked, answer, np.where(is_stale, given, findings.label))
    doubt = np.where(is_checked, label != given, np.where(is_stale, np.nan, findings.doubt))
    probability = np.where(is_checked, 1, np.where(is_stale, np.nan, findings.probability))
    columns = {
        "item": review.run.items.ids,
        "given": given,
        "answer": answer,
        "is_checked": is_checked,
        "label": label,
        "probability": np.where(np.isnan(findings.probability), np.nan, probability),
        "doubt": np.where(np.isnan(findings.doubt), np.nan, doubt),
        "changed_by": np.where(label == given, "", np.where(is_checked, REVIEWER, MODEL)),
        "slip": slips_between(review.run, given, label),
    }
    return pd.DataFrame(columns)


def slips_between(run: Run, given: np.ndarray, label: np.ndarray) -> np.ndarray:
    """For numbers, words such as "10 times too large" where only a power of ten or the sign differs."""
    if run.number_style is None:
        return np.full(len(given), "")
    return slips(*(np.where(texts == "", "nan", texts).astype(float) for texts in (given, label)))


def result_files(review: Review, findings: Findings) -> dict[str, bytes]:
    """The files that follow from the answers and the latest fit alone, which the page writes too."""
    run, found = review.run, outcomes(review, findings)
    files = _cleaned_files(run, found, has_workbook=(review.folder / "cleaned.xlsx").exists())
    files["labels.csv"] = to_csv(_labels_table(run, found, findings))
    return files if findings.annotators is None else files | {"annotators.csv": to_csv(findings.annotators)}


def _labels_table(run: Run, found: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    table = found[["item"]].assign(
        label=_without_brackets(run, found["label"]), probability=found["probability"]
    )
    if run.is_votes:
        table["n_votes"] = np.bincount(run.votes.codes.item, minlength=len(table))
        if findings.std is not None:
            table["std"] = findings.std
    table = table.assign(
        given=_without_brackets(run, found["given"]),
        is_changed=found["changed_by"] != "",
        changed_by=found["changed_by"],
        review_answer=found["answer"],
        probability_label_is_right=found["probability"],
        probability_given_is_wrong=found["doubt"],
    )
    return table.assign(slip=found["slip"]) if run.number_style else table


def _without_brackets(run: Run, labels: pd.Series) -> pd.Series:
    """In a table, no tags are an empty cell."""
    return labels.mask(labels == run.answers.spell(frozenset()), "") if run.votes.ndim == 2 else labels


def _is_put_in(run: Run, found: pd.DataFrame) -> np.ndarray:
    """The changes that cleaned.csv makes."""
    by_model = (found["changed_by"] == MODEL) & run.applies_corrections
    return (((found["changed_by"] == REVIEWER) | by_model) & (found["answer"] != DROP)).to_numpy()


def describe_cleaning(review: Review, findings: Findings, name: str = "cleaned.csv") -> list[str]:
    run, found = review.run, outcomes(review, findings)
    is_kept = found["answer"] != DROP
    n_yours, n_models = (int(((found["changed_by"] == who) & is_kept).sum()) for who in (REVIEWER, MODEL))
    if run.is_votes:
        lines = [f"{name} holds the consensus, with the checked labels put in."]
    elif run.applies_corrections:
        lines = [f"In {name}, the reviewer has changed {_labels(n_yours)} and the model {n_models:,}."]
    else:
        lines = [
            f"In {name}, the reviewer has changed {_labels(n_yours)}."
            if n_yours
            else f"{name} keeps every given label."
        ]
        if n_models:
            lines[0] += (
                f" The model would change {_labels(n_models)} that nobody has checked. To put those in too, "
                "run the command again with --apply."
            )
    if n_dropped := int((~is_kept).sum()):
        lines[0] += f" It leaves out {n_dropped:,} dropped item{'s' * (n_dropped > 1)}."
    return lines


def _labels(number: int) -> str:
    return f"{number:,} label{'s' * (number != 1)}"


def _cleaned_files(run: Run, found: pd.DataFrame, *, has_workbook: bool) -> dict[str, bytes]:
    table = _cleaned_table(run, found)
    files = {"cleaned.csv": csv_text(table).encode(errors="backslashreplace")}
    texts = [table.columns, *(column for _, column in table.items() if column.dtype != float)]
    if has_workbook or run.is_workbook or any(any(map(would_run, set(cells))) for cells in texts):
        if len(table) > _MOST_WORKBOOK_ROWS:
            note("The cleaned table has too many rows for a workbook. Keep cleaned.csv for programs.")
        else:
            files["cleaned.xlsx"] = _as_workbook(table)
    return files


def _cleaned_table(run: Run, found: pd.DataFrame) -> pd.DataFrame:
    table, put_in = run.table.reset_index(drop=True), _is_put_in(run, found)
    written = _as_written(run, found)
    before, suggested = (_without_brackets(run, found[name]) for name in ("given", "label"))
    if len(run.label_columns) == 1:
        before, suggested = table.iloc[:, run.label_columns[0]].copy(), written[0]
    for position, cells in zip(run.label_columns, written, strict=True):
        table.isetitem(position, np.where(put_in, cells, table.iloc[:, position]))
    added = {
        **({"label": suggested} if run.is_votes else {}),
        "label_before": before,
        "label_suggested": suggested,
        "label_error_probability": found["doubt"],
        "label_changed_by": found["changed_by"].where(put_in, ""),
    }
    suffixes = ("" if n == 1 else f"_{n}" for n in count(1))
    suffix = next(one for one in suffixes if not any(name + one in table for name in added))
    return table.assign(**{name + suffix: cells for name, cells in added.items()})[found["answer"] != DROP]


def _as_written(run: Run, found: pd.DataFrame) -> list[np.ndarray]:
    """For each label column, every item's best label in the spelling that the user's table has for it."""
    columns = [run.table.iloc[:, position].to_numpy() for position in run.label_columns]
    given, label = found["given"], found["label"]
    if len(columns) == 1:
        usual = _commonest(columns[0], given)
        texts = {
            text: usual[text] if text in usual else _new_spelling(run, text, usual) for text in set(label)
        }
        return [np.where(label == given, columns[0], label.map(texts))]
    tags, written = {text: run.answers.label(text) or () for text in {*given, *label}}, []
    for name, cells in zip(run.answers.names, columns, strict=False):
        was, now = (np.array([name in tags[text] for text in texts]) for texts in (given, label))
        usual = {True: "1", False: "0"} | _commonest(cells, was)
        written.append(np.where(was == now, cells, np.where(now, usual[True], usual[False])))
    return written


def _commonest(cells: np.ndarray, meanings: pd.Series | np.ndarray) -> dict:
    pairs = pd.DataFrame({"meaning": meanings, "cell": cells}).value_counts(sort=False)
    return dict(pairs.sort_values(kind="stable").index.tolist())  # the last of each meaning stays


def _new_spelling(run: Run, text: str, usual: dict[str, str]) -> str:
    if run.answers.kind == "tags" and text:
        tags = run.answers.label(text)
        if any(cell.startswith("[") and cell != "[]" for cell in usual.values()):
            return json.dumps(sorted(tags), ensure_ascii=False)
        return text if tags else ""
    return run.answers.shown(text)


def _as_workbook(table: pd.DataFrame) -> bytes:
    workbook = new_workbook()
    sheet = workbook.create_sheet("cleaned")
    sheet.freeze_panes = "A2"
    for row in [table.columns, *table.itertuples(index=False)]:
        sheet.append(workbook_row(sheet, row))
    return workbook_bytes(workbook)
