"""The command on tables that are long, wide, or have many tags. All of them are simulated.

Run with ``python -m benchmarks.large [texts] [wide] [tags]``. If ``NOISYML_BASELINE`` names the checkout of
another release, that one is timed too.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from ._command import run, share_right
from ._common import run_parts, show

CLASSES = np.array(list("ABCDE"))
N_WORDS = 30_000


def with_noise(truth: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, pd.Series]:
    """The given classes, of which a fifth are wrong, and the true ones."""
    given = np.where(rng.random(len(truth)) < 0.25, rng.integers(len(CLASSES), size=len(truth)), truth)
    return CLASSES[given], pd.Series(CLASSES[truth])


def sentences(topics: np.ndarray, rng: np.random.Generator) -> list[str]:
    """Words by Zipf's law, of which one in four belongs to one of the row's topics."""
    letters = list("aaabcdeeeefghiiiklmnnooprrssttuw")
    words = np.array(["".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(N_WORDS)])
    ranks = rng.zipf(1.2, topics.shape)
    ranks += np.where(rng.random(topics.shape) < 0.25, 97 * (topics + 1), 0)
    return [" ".join(row) for row in words[ranks % N_WORDS]]


def short_texts(n_rows: int = 50_000) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(0)
    classes = rng.integers(len(CLASSES), size=n_rows)
    given, truth = with_noise(classes, rng)
    return pd.DataFrame({"text": sentences(np.tile(classes[:, None], 12), rng), "label": given}), truth


def wide_table(n_rows: int = 1000, n_columns: int = 2000) -> tuple[pd.DataFrame, pd.Series]:
    rng = np.random.default_rng(0)
    classes = rng.integers(len(CLASSES), size=n_rows)
    X = 0.15 * rng.normal(size=(len(CLASSES), n_columns))[classes] + rng.normal(size=(n_rows, n_columns))
    given, truth = with_noise(classes, rng)
    return pd.DataFrame(X.round(4)).add_prefix("gene ").assign(label=given), truth


def tagged_texts(n_rows: int = 2000, n_tags: int = 300) -> tuple[pd.DataFrame, pd.Series]:
    """Up to three tags for each text, some far commoner than others. Each is missed one time in ten."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(10, 10 + n_tags)
    tags = rng.choice(n_tags, (n_rows, 3), p=shares / shares.sum())

    def spelled(rows: list[np.ndarray]) -> list[str]:
        return ["|".join(f"tag{tag:03}" for tag in sorted(set(row))) for row in rows]

    given = spelled([row[rng.random(3) > 0.1] for row in tags])
    return pd.DataFrame({"text": sentences(np.tile(tags, 10), rng), "label": given}), pd.Series(
        spelled(list(tags))
    )


def compare(title: str, table: pd.DataFrame, truth: pd.Series, *options: str) -> None:
    checkouts = {"this": Path(__file__).parent.parent}
    if "NOISYML_BASELINE" in os.environ:
        checkouts["baseline"] = Path(os.environ["NOISYML_BASELINE"])
    rows = {}
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary) / "table.csv"
        table.rename_axis("id").to_csv(path)
        for name, checkout in checkouts.items():
            folder = Path(temporary) / name
            rows[name] = run(
                "labels",
                path,
                "--label",
                "label",
                "--encoder",
                "none",
                "-o",
                folder,
                *options,
                checkout=checkout,
            )
            rows[name]["right"] = share_right(folder, truth)
    found = pd.DataFrame.from_dict(rows, orient="index").drop(columns="printed")
    found["times as long"] = found["seconds"] / found.loc["this", "seconds"]
    show(f"{title}, with {np.mean(table['label'] == truth):.3f} of the given labels right", found)


def texts() -> None:
    compare("50,000 short texts", *short_texts())


def wide() -> None:
    compare("1,000 rows of 2,000 columns", *wide_table())


def tags() -> None:
    # Version 0.3 takes any column for a leak if the sets of tags hardly repeat.
    compare("2,000 texts with 300 tags", *tagged_texts(), "--keep", "text")


if __name__ == "__main__":
    run_parts([texts, wide, tags])
