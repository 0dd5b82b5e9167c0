"""The command against what users would write with cleanlab: ``python -m benchmarks.script [PART ...]``."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from sklearn_noisyml import Embedder, Project
from sklearn_noisyml.embedding._hub import DEFAULT_MODELS, find_model

from ._command import measure, run
from ._common import data_dir, run_parts, show

SCRIPT = """
import sys
import pandas as pd
import torch
from cleanlab.filter import find_label_issues
from cleanlab.outlier import OutOfDistribution
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

file, label, model, out = sys.argv[1:]
table = pd.read_csv(file, keep_default_na=False)
y = pd.factorize(table[label])[0]
X = SentenceTransformer(model, model_kwargs={"dtype": torch.float32}).encode(table["text"].tolist())
proba = cross_val_predict(LogisticRegression(C=10, max_iter=1000), X, y, method="predict_proba")
table["is_wrong"] = find_label_issues(y, proba, n_jobs=1)
table["outlier_score"] = OutOfDistribution().fit_score(features=X, verbose=False)
table.to_csv(out)
"""
N_ANSWERS = 100
# Tables of texts on subjects that are far from each other's.
SUBJECTS = ["agnews3", "youtube", "trec_rules", "css_emotion", "polarity", "herzig_types", "satd", "promise"]


def _timed(table: pd.DataFrame, label: str) -> dict[str, float]:
    """Whole processes, with the model on the disk and an empty cache of vectors."""
    model = find_model(DEFAULT_MODELS["text"]).folder
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["SKLEARN_NOISYML_CACHE"] = str(folder / "cache")
        table.to_csv(folder / "table.csv", index=False)
        script = measure(
            sys.executable, "-c", SCRIPT, folder / "table.csv", label, model, folder / "theirs.csv"
        )
        command = ["labels", folder / "table.csv", "--label", label, "-o", folder / "out"]
        first = run(*command)
        sheet = pd.read_csv(folder / "out" / "review.csv", nrows=N_ANSWERS, dtype=str, keep_default_na=False)
        sheet.assign(checked=sheet["given"]).to_csv(folder / "done.csv", index=False)
        again = run(*command, "--checked", folder / "done.csv")
    return {
        "script, s": script["seconds"],
        "first run, times as fast": script["seconds"] / first["seconds"],
        "after answers, times as fast": script["seconds"] / again["seconds"],
    }


def speed() -> None:
    rows = {"banking77": _timed(pd.read_csv(data_dir() / "tables" / "banking77.csv"), "category")}
    for name in ["agnews3", "css_emotion"]:
        rows[name] = _timed(_review_table(name), "label")
    show("The command against the script, in processor time", pd.DataFrame.from_dict(rows, orient="index"))


def _review_table(name: str) -> pd.DataFrame:
    return pd.read_csv(data_dir() / "review" / f"{name}.csv", keep_default_na=False)[["text", "label"]]


def outliers() -> None:
    """Foreign texts with random labels are planted in each table, from one other table or from all."""
    from cleanlab.outlier import OutOfDistribution

    tables = {name: _review_table(name) for name in SUBJECTS}
    rng = np.random.default_rng(1)
    rows = []
    for name, table in tables.items():
        others = [other for key, other in tables.items() if key != name]
        for origin, foreign in {"one": others[rng.integers(len(others))], "all": pd.concat(others)}.items():
            for share in (0.01, 0.04):
                planted = foreign.sample(round(share * len(table)), random_state=0)
                planted = planted.assign(label=rng.choice(table["label"], len(planted)))
                mixed = pd.concat([table, planted], ignore_index=True)
                X = Embedder("text").fit_transform(mixed["text"])
                scores = {
                    "ours": Project(mixed, "label").fit().labels["outlier_score"],
                    "cleanlab": -OutOfDistribution().fit_score(features=X, verbose=False),
                }
                is_planted = mixed.index >= len(table)
                found = {who: average_precision_score(is_planted, score) for who, score in scores.items()}
                rows.append({"from": origin, "share": share, **found})
    results = pd.DataFrame(rows).assign(lost=lambda one: one["ours"] < one["cleanlab"] - 0.005)
    show("Planted texts: average precision", results.groupby(["from", "share"]).mean())


if __name__ == "__main__":
    run_parts([speed, outliers])
