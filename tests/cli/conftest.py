import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def sheet():
    return lambda path: pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def pets():
    """A table of mixed columns with a fifth of its labels drawn at random, and the truth by id."""
    rng, n = np.random.default_rng(0), 150
    kind = rng.integers(3, size=n)
    names = np.array(["cat", "dog", "fish"])
    sounds = np.array(["purrs softly", "barks loudly", "swims around"])
    table = pd.DataFrame(
        {
            "id": [f"{number:04}" for number in range(n)],
            "weight": np.where(rng.random(n) < 0.1, np.nan, (2 * kind + rng.normal(size=n)).round(2)),
            "colour": rng.choice(["red", "grey", "1", None], n),
            "is_old": rng.random(n) < 0.5,
            "born": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D")).astype(
                str
            ),
            "story": [f"=it {sounds[k]} on day {rng.integers(99)}" for k in kind],
            "kind": np.where(rng.random(n) < 0.2, rng.choice(names, n), names[kind]),
        }
    )
    return table, pd.Series(names[kind], table["id"])


@pytest.fixture
def crowd(run):
    """Writes votes.csv and items.csv: 80 items in two classes, on every tenth of which the majority errs."""
    truth = pd.Series(["cat", "dog"] * 40, [f"i{number}" for number in range(80)])
    other = {"cat": "dog", "dog": "cat"}
    rows = [
        (item, who, other[label] if number % 10 == 0 and who != "ann" else label)
        for number, (item, label) in enumerate(truth.items())
        for who in ("ann", "bo", "cy")
    ]
    pd.DataFrame(rows, columns=["item", "annotator", "label"]).to_csv("votes.csv", index=False)
    sizes = (np.arange(80) % 2 + np.random.default_rng(0).normal(size=80)).round(3)
    pd.DataFrame({"id": truth.index, "size": sizes}).to_csv("items.csv", index=False)
    return truth


@pytest.fixture
def serve():
    """Starts the command review in a process of its own. Gives the process and the page's address."""
    processes = []

    def serve(folder="out", *options):
        command = [
            sys.executable,
            "-m",
            "sklearn_noisyml",
            "review",
            str(Path(folder)),
            "--no-browser",
            *options,
        ]
        processes.append(
            process := subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        address = next((found[0] for line in process.stdout if (found := re.search(r"http\S+", line))), None)
        assert address, process.stderr.read()
        return process, address

    yield serve
    for process in processes:
        with process:
            process.kill()
