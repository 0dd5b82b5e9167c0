"""A simulated reviewer, who answers ten items at a time: ``python -m benchmarks.review [PART ...]``."""

import time
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from sklearn_noisyml import Project

from ._cells import run_cells
from ._common import run_parts, show
from ._review_peers import by_margin, cleanlab_orders
from ._review_tables import (
    CROWDS,
    NUMERIC_TABLES,
    PHOTOS,
    TAGS,
    TEXT_TABLES,
    Case,
    few_labels,
    load_case,
)

AT_ONCE = 10
BUDGETS = [50, 100, 200]
SLIP_RATES = [0, 0.05]  # of the reviewer
N_SEEDS = 2


def fitted(case: Case, **options: object) -> Project:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the notes on each table's columns
        if "annotator" in case.table:
            return Project.from_votes(case.table).fit()
        return Project(case.table, label="label", id="id", **options).fit()


def reseeded(case: Case, seed: int) -> Case:
    """The same table under other ids, which gives other random checks."""
    column = "item" if "annotator" in case.table else "id"
    table = case.table.assign(**{column: case.table[column].map(f"{seed}-{{}}".format)})
    return Case(table, case.truth.rename(f"{seed}-{{}}".format))


def answers_of(truth: pd.Series, slip_rate: float, seed: int) -> pd.Series:
    """What the reviewer would say of each item. A slip is another class, at random."""
    rng = np.random.default_rng(seed)
    codes, classes = pd.factorize(truth)
    shift = rng.integers(1, len(classes), len(truth)) * (rng.random(len(truth)) < slip_rate)
    return pd.Series(classes[(codes + shift) % len(classes)], truth.index)


def share_wrong(project: Project, truth: pd.Series) -> float:
    cleaned = project.cleaned()
    return _share_that_differs(cleaned.set_index("id" if "id" in cleaned else "item")["label"], truth)


def _share_that_differs(labels: pd.Series, truth: pd.Series) -> float:
    """Tags are compared as the truth spells them."""
    spelled = labels.map(lambda label: "|".join(sorted(label)) if isinstance(label, frozenset) else label)
    return float(np.mean(spelled.replace("", "[]") != truth[labels.index]))


def reviewed(project: Project, answers: pd.Series) -> Iterator[int]:
    """Answer what the project asks, and give the number of answers before each batch and after the last."""
    n_answers = 0
    while True:
        yield n_answers
        items = project.to_check(AT_ONCE)["item"]
        if items.empty:
            return
        project.answer(answers[items].to_dict())
        n_answers += len(items)


def answers_to_halve(n_answers: np.ndarray, wrong: np.ndarray, given_wrong: float) -> float:
    """Interpolated between batches, and at least one batch. It is all the answers if they never do."""
    is_halved = wrong <= given_wrong / 2
    if not is_halved.any():
        return float(n_answers[-1])
    around = [is_halved.argmax(), max(is_halved.argmax() - 1, 0)]
    return max(float(np.interp(given_wrong / 2, wrong[around], n_answers[around])), AT_ONCE)


def one_review(table: str, apply: bool, slip_rate: float, seed: int, until_halved: bool = True) -> dict:
    case = reseeded(load_case(table), seed)
    project = fitted(case, apply=apply)
    given = project.labels.set_index("item")["given"]
    given_wrong = _share_that_differs(given, case.truth)
    figures = {"given": given_wrong}
    wrong = {}
    for n in reviewed(project, answers_of(case.truth, slip_rate, seed)):
        wrong[n] = share_wrong(project, case.truth)
        if n in BUDGETS:
            estimate, low, high = project.errors_left
            figures[f"wrong {n}"] = wrong[n]
            figures[f"covers {n}"] = float(low - 1e-9 <= wrong[n] <= high + 1e-9)
            figures[f"not too low {n}"] = float(wrong[n] <= high + 1e-9)
            figures[f"width {n}"] = high - low
            figures[f"off by {n}"] = abs(estimate - wrong[n])
        if n >= max(BUDGETS) and (not until_halved or min(wrong.values()) <= given_wrong / 2):
            break
    figures["to halve"] = answers_to_halve(np.array([*wrong]), np.array([*wrong.values()]), given_wrong)
    return figures


def one_peer(table: str, slip_rate: float) -> dict:
    case = load_case(table)
    X = fitted(case).workspace.run.X
    labels = [case.table["label"], answers_of(case.truth, slip_rate, 0), case.truth]
    given, answers, truth = np.unique(labels, return_inverse=True)[1].reshape(3, -1)
    is_wrong = given != truth
    figures = {}
    for name, order in cleanlab_orders(X, given, answers, n_refitted=len(X) // 2).items():
        n_mended = np.cumsum(np.append(0, is_wrong[order].astype(int) - (answers != truth)[order]))
        wrong = (is_wrong.sum() - n_mended) / len(X)
        figures[f"{name}: removed"] = 1 - wrong[max(BUDGETS)] / wrong[0]
        figures[f"{name}: to halve"] = answers_to_halve(np.arange(len(wrong)), wrong, wrong[0])
    return figures


def text_tables() -> None:
    """What 200 answers remove, how many halve the errors, and how good the range of errors_left is."""
    cells = [
        {"table": table, "apply": apply, "slip_rate": rate, "seed": seed}
        for rate in SLIP_RATES
        for seed in range(1 if rate else N_SEEDS)
        for table in TEXT_TABLES
        for apply in (False, True)
    ]
    ours = run_cells("review", cells, one_review)
    ours["removed"] = 1 - ours["wrong 200"] / ours["given"]
    cells = [{"table": table, "slip_rate": rate} for rate in SLIP_RATES for table in TEXT_TABLES]
    peers = run_cells("review-peers", cells, one_peer)
    show(
        "Share of the wrong labels removed by 200 answers", ours.pivot_table("removed", "apply", "slip_rate")
    )
    show("The same for cleanlab", peers.groupby("slip_rate").mean(numeric_only=True).filter(like="removed").T)

    both = ours.merge(peers, on=["table", "slip_rate"])
    ratios = np.log(both.filter(like=": to halve").div(both["to halve"], axis=0))
    means = np.exp(ratios.groupby([both["slip_rate"], both["apply"]]).mean())
    show("Answers that halve the wrong labels: cleanlab's over ours, geometric mean", means)
    for figure in ("covers", "not too low", "width", "off by"):
        show(
            f"errors_left: {figure}",
            ours.groupby(["slip_rate", "apply"]).mean(numeric_only=True).filter(like=figure),
        )
    careful = both[both["slip_rate"] == 0]
    by_table = careful.pivot_table(["removed", "to halve"], "table", "apply")
    show("By table", pd.concat([by_table, peers[peers["slip_rate"] == 0].set_index("table")], axis=1))


def one_proof(table: str, apply: bool, slip_rate: float) -> dict:
    case = reseeded(load_case(table), 0)
    target = np.mean(case.table["label"].to_numpy() != case.truth.to_numpy()) / 2
    project = fitted(case, apply=apply, target=target)
    for n in reviewed(project, answers_of(case.truth, slip_rate, 0)):
        if n <= 100:
            forecast = n + project.workspace.state.standing.n_needed
        if project.is_done:
            break
    return {
        "target": target,
        "share answered": n / len(case.truth),
        "met": float(share_wrong(project, case.truth) <= target),
        "forecast at 100 over the outcome": forecast / n,
    }


def targets() -> None:
    """The answers until half the input's share of wrong labels is proven."""
    settings = [(True, 0), (False, 0), (True, 0.05)]
    cells = [
        {"table": table, "apply": apply, "slip_rate": rate}
        for apply, rate in settings
        for table in TEXT_TABLES
    ]
    proofs = run_cells("review-targets", cells, one_proof)
    show("Proofs", proofs.groupby(["slip_rate", "apply"]).mean(numeric_only=True))
    show("By table", proofs.pivot_table(["share answered", "met", "target"], "table", ["slip_rate", "apply"]))


def other_kinds() -> None:
    """Photos, numeric columns, tags and crowds, with the corrections on."""
    tables = [*PHOTOS, *NUMERIC_TABLES, *TAGS, *CROWDS]
    cells = [{"table": table, "seed": seed} for table in tables for seed in range(N_SEEDS)]
    results = run_cells(
        "review-kinds", cells, partial(one_review, apply=True, slip_rate=0, until_halved=False)
    )
    show(
        "Wrong labels, and coverage",
        results.groupby("table", sort=False).mean().filter(regex="given|wrong|covers"),
    )


def one_labelling(seed: int) -> dict:
    case = few_labels(seed)
    project = fitted(case, apply=True)
    has_label = case.table["label"].notna().to_numpy()
    for n in reviewed(project, case.truth):
        if n == 100:
            break
    wrong = share_wrong(project, case.truth)
    _, low, high = project.errors_left
    figures = {
        "ours": 1 - wrong * len(has_label) / (np.sum(~has_label) - n),
        "covers": float(low <= wrong <= high),
    }
    X = project.workspace.run.X
    for strength in (1, 10, 100):
        figures[f"by margin, C={strength}"] = by_margin(X, has_label, case.truth.to_numpy(), n, strength)
    return figures


def from_few_labels() -> None:
    """From 50 labels on 15 classes of banking77, the accuracy on the other rows after 100 answers."""
    results = run_cells("review-few", [{"seed": seed} for seed in range(5)], one_labelling)
    show("Accuracy", results.drop(columns="seed").agg(["mean", "sem"]))


def one_batch(table: str, n_answers: int) -> dict:
    whole = load_case(table)
    is_new = np.arange(len(whole.table)) % 3 == 0
    project = fitted(Case(whole.table[~is_new], whole.truth[~is_new]))
    for n in reviewed(project, whole.truth):
        if n >= n_answers:
            break
    batch = whole.table[is_new]
    truth = whole.truth[is_new].to_numpy()
    classes = np.unique(whole.table["label"])
    labellings = {
        "as given": batch["label"].to_numpy(),
        "true": truth,
        "scrambled": np.random.default_rng(0).permutation(batch["label"]),
        "mapped wrongly": np.roll(classes, 1)[np.searchsorted(classes, batch["label"])],
    }
    figures = {}
    for name, labels in labellings.items():
        wrong = np.mean(labels != truth)
        estimate, low, high = project.check(batch.assign(label=labels)).errors
        found = {"wrong": wrong, "estimate": estimate, "low": low, "high": high, "fails 10%": low > 0.1}
        found["covers"] = low <= wrong and not high < wrong
        figures |= {f"{name}: {figure}": float(value) for figure, value in found.items()}
    return figures


def batches() -> None:
    """`check` on a third of each table, after a review of the rest."""
    cells = [{"table": table, "n_answers": n} for n in (0, 200) for table in TEXT_TABLES]
    results = run_cells("review-batches", cells, one_batch)
    show("Means over the tables", results.groupby("n_answers").mean(numeric_only=True).T)
    scrambled = results.set_index(["n_answers", "table"]).filter(like="scrambled")
    show("Scrambled batches that pass", scrambled[scrambled["scrambled: fails 10%"] == 0])


def speed() -> None:
    """The processor time of one answer at 1,500 rows."""
    rows = {}
    for table in ("polarity", "trec_rules"):
        case = load_case(table)
        project = fitted(case, apply=True)
        for n in reviewed(project, case.truth):
            if n in (50, 200, 500):
                rows[table, n] = np.median(
                    [_timed_answer(project, case.truth) for _ in range(AT_ONCE)], axis=0
                )
            if n == 500:
                break
    show("Milliseconds", pd.DataFrame(rows, index=["answer, and the next item", "errors_left"]).T)


def _timed_answer(project: Project, truth: pd.Series) -> np.ndarray:
    answer = truth[project.to_check(1)["item"]].to_dict()
    times = [time.process_time()]
    project.answer(answer)
    project.to_check(1)
    times.append(time.process_time())
    _ = project.errors_left
    times.append(time.process_time())
    return 1000 * np.diff(times)


if __name__ == "__main__":
    run_parts([text_tables, targets, other_kinds, from_few_labels, batches, speed])
