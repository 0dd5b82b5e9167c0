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
