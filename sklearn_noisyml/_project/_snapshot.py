"""What a run leaves in its folder for the review page, which so needs neither its input nor a pickle."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ._fit import Evidence, Findings
from ._folder import OWN_FOLDER
from ._run import Run
from ._store import Stored


@dataclass(frozen=True)
class Summary:
    """What the page and the report show of a run, beside the answers."""

    run: Run
    findings: Findings
    duplicates: pd.DataFrame  # as `duplicate_report` gives them, with rows in the column "item"
    command: str  # as the user would type it to run again

    def conflicts(self) -> list[np.ndarray]:
        """The rows of each group of duplicates whose given labels differ, with two such rows first."""
        groups = self.duplicates[self.duplicates["conflict"] > 0].groupby("group", sort=False)["item"]
        given = self.run.given
        return [
            rows[np.argsort(pd.Index(given[rows]).duplicated(), kind="stable")]
            for rows in (one.to_numpy() for _, one in groups)
        ]


@dataclass(frozen=True)
class Snapshot:
    summary: Summary
    evidence: Evidence  # large, and read only for a refit


def snapshot_path(folder: Path) -> Path:
    return folder / OWN_FOLDER / "run.npz"


def read_summary(folder: Path) -> Summary:
    if not snapshot_path(folder).is_file():
        raise ValueError(
            f"{folder} holds no run to review. First run the command labels or votes with -o {folder}. If an "
            "earlier release wrote this folder, run that command again."
        )
    with Stored(snapshot_path(folder)) as stored:
        return stored.read(Summary, "summary")
