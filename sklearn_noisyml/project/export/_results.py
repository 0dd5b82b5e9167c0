"""Which files a project has, and the content of each."""

from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

import pandas as pd

from ..._messages import note, pieces_of
from .._model import MODEL_FILE, ModelBuilder
from .._spreadsheets import to_csv
from .._state import State
from ..report import report_html
from ..saved import Written
from . import _cleaned, _review_sheet, _tables, _votes
from ._writing import SHEET, WORKBOOK

_MOST_WORKBOOK_ROWS = 1_048_575
_MOST_WORKBOOK_COLUMNS = 16_384


def result_files(
    state: State, builder: ModelBuilder, folder: Path | None, only: Collection[str] | None = None
) -> dict[str, bytes]:
    """All results by their usual names, or those of the names in `only` that this project has."""
    run = state.run

    def is_stale(name: str) -> bool:
        """Whether an earlier run has left such a file, which would mislead unless it is renewed."""
        return folder is not None and Written(folder).has(folder / name)

    @cache
    def cleaned() -> pd.DataFrame:
        return _cleaned.as_in_a_text_file(state)

    @cache
    def sheet() -> pd.DataFrame:
        return _review_sheet.review_sheet(state)

    makers: dict[str, Callable[[], bytes]] = {"cleaned.csv": lambda: _cleaned.as_csv(cleaned())}
    if run.items.table.format == "parquet" or (run.items.table.has_types and is_stale("cleaned.parquet")):
        makers["cleaned.parquet"] = lambda: _cleaned.as_parquet(state)
    wants_workbook = run.items.table.format == "excel" or is_stale("cleaned.xlsx")
    if (only is None or "cleaned.xlsx" in only) and (wants_workbook or _cleaned.has_formulas(cleaned())):
        if len(cleaned()) <= _MOST_WORKBOOK_ROWS and cleaned().shape[1] <= _MOST_WORKBOOK_COLUMNS:
            makers["cleaned.xlsx"] = lambda: _cleaned.as_workbook(cleaned())
        else:
            note("The cleaned table is too large for a workbook. Keep cleaned.csv for programs.")
    makers["labels.csv"] = lambda: to_csv(
        _tables.spelled(run, _tables.labels_frame(run, state.outcomes, state.findings.std))
    )
    makers["report.html"] = lambda: report_html(state).encode(errors="backslashreplace")
    makers[SHEET] = lambda: to_csv(sheet())
    makers[WORKBOOK] = lambda: _review_sheet.review_workbook(sheet(), state)
    if len(run.duplicates) or is_stale("duplicates.csv"):
        makers["duplicates.csv"] = lambda: to_csv(_tables.spelled(run, _tables.duplicates_frame(run)))
    if run.is_votes:
        makers["annotators.csv"] = lambda: to_csv(state.annotators)
        makers["annotators.png"] = lambda: _votes.annotators_picture(state)
        makers["next_votes.csv"] = lambda: to_csv(_tables.spelled(run, _votes.next_votes(state)))
    if builder.has_model:
        makers[MODEL_FILE] = lambda: builder.stored(state)

    files = {}
    for name, make in makers.items():
        if only is None or name in only:
            try:
                files[name] = make()
            except (ValueError, OSError) as error:
                if name != MODEL_FILE:
                    raise
                # Its encoder or the pictures may be out of reach by now. That must not cost the other
                # results.
                note(f"{MODEL_FILE} is not renewed. ", *pieces_of(error))
    return files
