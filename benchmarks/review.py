"""A simulated reviewer who knows the truth: ``python -m benchmarks.review [PART ...]``."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict

from sklearn_noisyml import Votes
from sklearn_noisyml._project._fit import Evidence, Findings, Learner
from sklearn_noisyml._project._identity import identity_of
from sklearn_noisyml._project._items import Items
from sklearn_noisyml._project._review import Review
from sklearn_noisyml._project._run import Run
from sklearn_noisyml._project._standing import Standing, standing_of

from ._command import mixed_table, run
from ._common import run_parts, show
from ._real import CROWDS, WITH_FEATURES, load_labels, load_votes, text_sets

BUDGETS = [50, 100, 200]
REFIT_EVERY = 10  # answers, which take a person about half a minute
MOST_ROWS = 2000
N_SEEDS = 2
N_ORDERS = 20


def cases() -> Iterator[tuple[str, Learner, np.ndarray]]:
    """Each set with a learner, and its true labels as the reviewer spells them."""
    for name in [*WITH_FEATURES, *text_sets()]:
        X, noisy, truth, *_ = load_labels(name)
        rows = np.sort(np.random.default_rng(0).permutation(len(X))[:MOST_ROWS])
        votes = Votes(noisy[rows], classes=np.union1d(noisy[rows], truth[rows]))
        yield name, learner_for(votes, X[rows].astype(np.float32)), truth[rows].astype(str)
    for name in CROWDS:
        votes, truth = load_votes(name)
        if (is_known := ~np.isnan(truth)).sum() > max(BUDGETS):
            yield (
                name,
                learner_for(votes[is_known], None),
                votes.classes[truth[is_known].astype(int)].astype(str),
            )


def learner_for(votes: Votes, X: np.ndarray | None) -> Learner:
    items = Items(pd.Index(votes.items), pd.DataFrame(index=range(len(votes))))
    settings = {
        "separator": "|",
        "applies_corrections": True,
        "inputs": (),
        "digests": (),
        "table": items.columns,
    }
    read = Run(is_votes=X is None, items=items, votes=votes, identity=identity_of(items, ()), **settings)
    return Learner(read, Evidence(X, np.ones(len(votes), dtype=bool)))


def new_review(learner: Learner, seed: int) -> Review:
    """One whose answers stay in memory."""
    learner.run = replace(learner.run, seed=seed)
    return Review(learner.run, Path(tempfile.gettempdir(), "no such run"))


def refit(learner: Learner, answers: dict[int, str]) -> Findings:
    return learner.findings(learner.fit(answers), answers)


def answer_next(review: Review, findings: Findings, truth: np.ndarray, n: int) -> None:
    review.answers |= {row: str(truth[row]) for row in list(islice(review.queue(findings), n))}


def covers(standing: Standing, learner: Learner, truth: np.ndarray) -> bool:
    return standing.share.low - 1e-9 <= np.mean(learner.run.given != truth) <= standing.share.high + 1e-9


def cleanlab_order(learner: Learner) -> np.ndarray:
    """By self-confidence under our classifier's held-out probabilities, or for votes under their shares."""
    from cleanlab.rank import get_label_quality_scores

    votes, X = learner.run.votes, learner.evidence.X
    given = pd.Index(votes.classes).get_indexer(np.asarray(votes))
    proba = np.zeros((len(votes), len(votes.classes)))
    if X is None:
        np.add.at(proba, (votes.codes.item, votes.codes.answer[:, 0]), 1)
    else:
        proba[:, np.unique(given)] = cross_val_predict(
            clone(learner._estimator), X, given, method="predict_proba"
        )
    return np.argsort(
        get_label_quality_scores(given, proba / proba.sum(axis=1, keepdims=True)), kind="stable"
    )


def one_run(learner: Learner, truth: np.ndarray, by_cleanlab: np.ndarray, seed: int) -> Iterator[dict]:
    review = new_review(learner, seed)
    findings, is_wrong = refit(learner, {}), learner.run.given != truth
    orders = {
        "one sheet": np.fromiter(review.queue(findings), int),
        "cleanlab": by_cleanlab,
        "chance": np.random.default_rng(seed).permutation(len(truth)),
    }

    def scores(order: str, rows: list[int], findings: Findings) -> dict:
        left = (is_wrong.sum() - is_wrong[rows].sum()) / len(truth)
        return {"order": order, "n": len(rows), "wrong": np.mean(findings.label != truth), "unfound": left}

    for order, rows in orders.items():
        for n in BUDGETS:
            answers = {int(row): str(truth[row]) for row in rows[:n]}
            yield scores(order, list(answers), refit(learner, answers))
    while len(review.answers) < max(BUDGETS):
        answer_next(review, findings, truth, REFIT_EVERY)
        findings = refit(learner, review.answers)
        if len(review.answers) in BUDGETS:
            held = covers(standing_of(review, findings), learner, truth)
            yield scores("page", list(review.answers), findings) | {"covers": held}


def errors_left() -> None:
    rows = []
    for name, learner, truth in cases():
        by_cleanlab, given = cleanlab_order(learner), np.mean(learner.run.given != truth)
        for seed in range(N_SEEDS):
            rows += [
                row | {"set": name, "given": given} for row in one_run(learner, truth, by_cleanlab, seed)
            ]
        print(name, file=sys.stderr, flush=True)
    table = pd.DataFrame(rows).assign(is_crowd=lambda table: table["set"].isin(CROWDS))
    show("Wrong as given", table.groupby("is_crowd")[["given"]].mean())
    show("Still wrong in labels.csv", table.pivot_table("wrong", "order", "n"))
    show("The same, by kind of set", table.pivot_table("wrong", "order", ["is_crowd", "n"]))
    show("Still wrong without the model's corrections", table.pivot_table("unfound", "order", "n"))
    show("By set, after 200 answers", table[table["n"] == 200].pivot_table("wrong", "set", "order"))
    show(
        "The page's interval covers",
        table.dropna().astype({"covers": float}).pivot_table("covers", "order", "n"),
    )


def coverage() -> None:
    """Many random orders for each set, and to make that affordable, no refits."""
    rows = []
    for name, learner, truth in cases():
        findings = refit(learner, {})
        for seed in range(N_ORDERS):
            review, stopped = new_review(learner, seed), False
            while not stopped or len(review.answers) < max(BUDGETS):
                answer_next(review, findings, truth, REFIT_EVERY)
                standing, n = standing_of(review, findings), len(review.answers)
                moments = [n] * (n in BUDGETS) + ["stop"] * (standing.should_stop and not stopped)
                width, held = standing.share.high - standing.share.low, covers(standing, learner, truth)
                rows += [
                    {"set": name, "at": str(at), "n": n, "covers": held, "width": width} for at in moments
                ]
                stopped |= standing.should_stop
    table = pd.DataFrame(rows)
    show("The interval", table.groupby("at", sort=False)[["covers", "width", "n"]].mean())
    show(
        "When stopping is advised",
        table[table["at"] == "stop"].groupby("set")[["covers", "width", "n"]].mean(),
    )


@contextmanager
def page(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "sklearn_noisyml", "review", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http\S+", line)))
        finally:
            process.kill()


def speed() -> None:
    """From sending an answer to holding the next item, with 100,000 simulated rows, during refits."""
    table, truth = mixed_table(100_000)
    with tempfile.TemporaryDirectory() as temporary:
        table.to_csv(path := Path(temporary, "table.csv"))
        run("labels", path, "--label", "label", "--encoder", "none", "-o", Path(temporary, "out"))
        with page(Path(temporary, "out")) as address:
            root, key = address.split("/?")

            def call(path: str, body: dict | None = None) -> dict:
                data = body and json.dumps(body).encode()
                with urlopen(
                    Request(f"{root}{path}?{key}", data, {"Content-Type": "application/json"})
                ) as reply:
                    return json.load(reply)

            item, rows = call("/api/next")["item"], []
            for _ in range(400):
                start = time.perf_counter()
                call(f"/api/items/{item['key']}/answer", {"answer": truth[int(item["id"])]})
                item, served = call("/api/next")["item"], time.perf_counter()
                is_learning = call("/api/status")["is_learning"]
                rows.append([1000 * (served - start), 1000 * (time.perf_counter() - served), is_learning])
                time.sleep(0.3)
    times = pd.DataFrame(rows, columns=["next item, ms", "status, ms", "during a refit"]).astype(float)
    show("The page's speed", times.describe(percentiles=[0.5, 0.95]))


if __name__ == "__main__":
    run_parts([errors_left, coverage, speed])
