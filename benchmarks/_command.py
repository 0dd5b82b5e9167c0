"""The command as users run it: in a process of its own, from a file to a folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from sklearn_noisyml import Project

from ._common import data_dir


def run(*arguments: object, checkout: Path | None = None) -> dict[str, object]:
    """Measure the command. `checkout` holds the code to be run."""
    return measure(sys.executable, "-m", "sklearn_noisyml", *arguments, checkout=checkout)


def measure(*words: object, checkout: Path | None = None) -> dict[str, object]:
    """What a program printed, its processor time and its peak memory."""
    command = list(map(str, words))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=checkout) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return {"seconds": usage.ru_utime + usage.ru_stime, "GB": usage.ru_maxrss * 1024e-9, "printed": printed}


def share_right(folder: Path, truth: pd.Series) -> float:
    labels = pd.read_csv(folder / "labels.csv", index_col="item", keep_default_na=False)["label"]
    return float(np.mean(labels == truth[labels.index]))


def music_votes() -> pd.DataFrame:
    music, rows = data_dir() / "crowd" / "music", {}
    truth = pd.read_csv(music / "music_genre_gold.csv", index_col="id")["class"]
    # The table of the songs holds their true class too, which would count as an opinion.
    with_items = ["--items", music / "music_genre_gold.csv", "--ignore", "class"]
    for name, options in {"votes alone": [], "--items": with_items}.items():
        with tempfile.TemporaryDirectory() as folder:
            rows[name] = run("votes", music / "mturk_answers.csv", "-o", folder, *options)
            del rows[name]["printed"]
            rows[name]["said wrong"] = Project.open(folder).errors_given.estimate
            rows[name]["right"] = share_right(Path(folder), truth)
    return pd.DataFrame.from_dict(rows, orient="index")


def mixed_table(n_rows: int) -> tuple[pd.DataFrame, pd.Series]:
    """Simulated: 10 numbers, 5 categories, a code, 2 dates and 2 texts, each 5% blank; 5 classes."""
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=n_rows)
    columns = {
        f"number {j}": (rng.normal(size=5)[truth] / 2 + rng.normal(size=n_rows)).round(3) for j in range(10)
    }
    for n_values in (2, 5, 10, 20, 30, 2000):
        columns[f"one of {n_values}"] = [
            f"c{code}" for code in (truth + rng.integers(n_values * 0.8 + 1, size=n_rows)) % n_values
        ]
    for name in ("opened", "closed"):
        columns[name] = np.datetime64("2020-01-01") + rng.integers(1500, size=n_rows) + 30 * truth
    words = np.array(
        ["".join(rng.choice(list("abcdefghiklmnoprstuw"), rng.integers(3, 10))) for _ in range(5000)]
    )
    for name, n_words in (("title", 6), ("body", 25)):
        ranks = (
            rng.zipf(1.3, (n_rows, n_words)) + (rng.random((n_rows, n_words)) < 0.05) * 100 * truth[:, None]
        )
        columns[name] = list(map(" ".join, words[ranks % len(words)]))
    table = pd.DataFrame(columns).mask(rng.random((n_rows, len(columns))) < 0.05)
    names = np.array(list("ABCDE"))
    table["label"] = names[np.where(rng.random(n_rows) < 0.25, rng.integers(5, size=n_rows), truth)]
    return table.rename_axis("id"), pd.Series(names[truth])


def large_tables() -> pd.DataFrame:
    rows = {}
    for n_rows in (10_000, 100_000):
        table, truth = mixed_table(n_rows)
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            table.to_csv(folder / "table.csv")
            rows[n_rows] = run(
                "labels", folder / "table.csv", "--label", "label", "--encoder", "none", "-o", folder
            )
            rows[n_rows] |= {
                "given right": np.mean(table["label"] == truth),
                "right": share_right(folder, truth),
            }
    return pd.DataFrame.from_dict(rows, orient="index").drop(columns="printed")
