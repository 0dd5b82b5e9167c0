"""Every figure of doc/benchmarks/crowds.rst: python -m benchmarks.crowds [PART ...]."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from sklearn_noisyml import Consensus, CrowdClassifier, DawidSkene, MajorityVote
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import annotator_report
from sklearn_noisyml.labeling import suggest_votes

from . import _crowd_peers as peers
from ._common import run_parts, show
from ._real import CROWDS, as_votes, catalogue, load_featured, load_votes, read, vote_sets
from ._real_votes import score_proba as score_positions
from ._replay import Replay

FEATURED = ["labelme", "music", "polarity"]
N_GOLD, N_DRAWS, BUSY = 100, 5, 20


def load(name):
    """The votes, and the truth by item, NaN where unknown."""
    votes = load_votes(name)[0]
    return votes, read(name)[1]["label"].reindex(votes.items)


def draw_gold(truth, seed):
    """100 items, or half of those with a truth if that is fewer."""
    known = truth.dropna()
    return known.sample(min(N_GOLD, len(known) // 2), random_state=seed).reindex(truth.index)


def score_proba(proba, classes, truth):
    return score_positions(proba, np.where(truth.notna(), pd.Index(classes).get_indexer(truth), np.nan))


def true_accuracy(votes, truth, n_least=BUSY):
    frame = votes.to_frame().assign(truth=lambda frame: frame["item"].map(truth)).dropna()
    is_right = (frame["label"] == frame["truth"]).groupby(frame["annotator"])
    return is_right.mean()[is_right.size() >= n_least]


def score_fit(model, votes, truth, gold=None):
    """The consensus is scored on the items without gold."""
    model = clone(model).fit(votes, gold=gold)
    true = true_accuracy(votes, truth)
    report = annotator_report(model).loc[true.index]
    return score_proba(
        model.label_proba_, model.classes_, truth if gold is None else truth.mask(gold.notna())
    ) | {
        "coverage": true.between(report["accuracy_low"], report["accuracy_high"]).mean(),
        "width": (report["accuracy_high"] - report["accuracy_low"]).mean(),
        "accuracies off by": (report["accuracy"] - true).abs().mean(),
    }


def score_with_gold(model, votes, truth):
    return pd.DataFrame(
        [score_fit(model, votes, truth, draw_gold(truth, seed)) for seed in range(N_DRAWS)]
    ).mean()


def intervals():
    """How often the interval of an annotator with many votes holds their true accuracy."""
    scores = {}
    for name in (name for name in vote_sets() if not name.startswith("quiz")):
        votes, truth = load(name)
        group = "nine crowds" if name in CROWDS else "other sets"
        scores[group, "no gold", name] = score_fit(Consensus(), votes, truth)
        scores[group, "100 gold", name] = score_with_gold(Consensus(), votes, truth)
    show("Annotators' intervals", pd.DataFrame(scores).T.groupby(level=[0, 1]).mean())


def ranking():
    """How well the annotators with many votes are ranked, on the sets that have ten such."""
    scores = {}
    for name in catalogue().query("kind in ['crowd', 'llm']").index:
        votes, truth = load(name)
        true = true_accuracy(votes, truth)
        if len(true) < 10:
            continue
        answers = votes.to_frame()
        n_alike = answers.groupby(["item", "label"])["label"].transform("size")
        n_all = answers.groupby("item")["label"].transform("size")
        agreement = ((n_alike - 1) / (n_all - 1)).groupby(answers["annotator"]).mean()
        ours = annotator_report(Consensus().fit(votes))["accuracy"]
        scores[name] = {"ours": true.corr(ours, "spearman"), "agreement": true.corr(agreement, "spearman")}
    table = pd.DataFrame(scores).T.eval("lead = ours - agreement")
    show("Spearman's correlation with the true accuracies", pd.concat([table, table.agg(["mean", "min"])]))


def few_votes():
    """The crowds cut down to a few votes per item, in two random orders. adult has too few true labels."""
    scores = {}
    for name, per_item, seed in product(set(CROWDS) - {"adult"}, (1.1, 2, 3), range(2)):
        answers, truth = read(name)
        answers = answers.sample(frac=1, random_state=seed)
        n_kept = int(per_item) + (pd.factorize(answers["item"])[0] % 10 < round(10 * (per_item % 1)))
        votes = as_votes(answers[answers.groupby("item").cumcount() < n_kept])
        found = {Model.__name__: Model().fit(votes).label_proba_ for Model in (MajorityVote, Consensus)}
        for method, proba in (found | {"crowd-kit": peers.crowd_kit("DawidSkene", votes)}).items():
            scores[per_item, method, name, seed] = score_proba(
                proba, votes.classes, truth["label"].reindex(votes.items)
            )
    show("By votes per item", pd.DataFrame(scores).T.groupby(level=[0, 1]).mean())


def language_models():
    scores = {}
    for name in ("aspects", "framing"):
        votes, truth = load(name)
        hinted = Consensus([[who for who in votes.annotators if not who.startswith("human")]])
        scores[name, "majority"] = {"accuracy": np.mean((votes == truth.to_numpy())[truth.notna()])}
        for method, model in {"Consensus": Consensus(), "with related": hinted}.items():
            scores[name, method] = score_fit(model, votes, truth)
            scores[name, f"{method}, 100 gold"] = score_with_gold(model, votes, truth)
    show("Six language models and one person", pd.DataFrame(scores).T)


def features():
    """The peers get the classifier that CrowdClassifier chose from the votes."""
    scores = {}
    for name in FEATURED:
        data = load_featured(name)
        votes, X = data.votes, data.X
        ours = CrowdClassifier(random_state=0).fit(X, votes)
        found = {"majority": (np.asarray(votes), None)}
        labels = np.asarray(votes)
        for _ in range(2):  # cleanlab's recipe: a better consensus trains a better classifier
            labels, quality = peers.crowdlab(
                votes, peers.held_out_proba(ours.estimator_, X, labels), rank=True
            )
        found |= {
            "CROWDLAB": (labels, quality),
            "CrowdClassifier": (ours.labels_, annotator_report(ours)["accuracy"]),
        }
        for method, (labels, quality) in found.items():
            model = ours if method == "CrowdClassifier" else clone(ours.estimator_).fit(X, labels)
            row = {
                "consensus": np.mean(labels == data.truth),
                "new items": model.score(data.X_test, data.y_test),
            }
            for column, n_least in {} if quality is None else {"rank, 20+": BUSY, "rank, all": 1}.items():
                true = true_accuracy(votes, data.truth, n_least)
                row[column] = spearmanr(quality[true.index], true)[0]
            scores[name, method] = row
        clean = clone(ours.estimator_).fit(X, data.truth)
        scores[name, "true labels"] = {"new items": clean.score(data.X_test, data.y_test)}
    show("Votes and features", pd.DataFrame(scores).T)


def replay_once(name, seed):
    answers, truth = read(name)
    market = Replay(answers, seed)
    truth = truth["label"].reindex(market.items)

    def accuracy(model):
        return np.mean((model.labels_ == truth)[truth.notna()])

    model, promised = Consensus().fit(market.votes), 0
    start = accuracy(model)
    for _ in range(20):
        todo = suggest_votes(model, len(market.items), random_state=seed)
        promised += todo["gain"].iloc[market.buy(market.items.get_indexer(todo["item"]))].sum()
        model = Consensus().fit(market.votes)
    evenly = {f"{n} evenly": accuracy(Consensus().fit(market.evenly(n))) for n in (3, 4, 5)}
    put_right = (accuracy(model) - start) * len(truth)
    return evenly | {"3 by suggest_votes": accuracy(model), "summed gain": promised, "put right": put_right}


def replay():
    names = ["SP", "rte", "dog", "web", "CF"]
    table = pd.DataFrame(
        {name: pd.DataFrame([replay_once(name, seed) for seed in range(3)]).mean() for name in names}
    )
    show("Accuracy by votes per item", table.assign(mean=table.mean(axis=1)))


def activelab():
    """From one vote per item to two. Each method trains the same classifier on its own consensus."""

    def ours(votes, proba):
        model = Consensus().fit(votes, proba=proba)
        return model.labels_, pd.Index(votes.items).get_indexer(
            suggest_votes(model, len(votes), random_state=0)["item"]
        )

    def theirs(votes, proba):
        return peers.crowdlab(votes, proba)[0], peers.activelab(votes, proba)

    table = {}
    for name in FEATURED:
        data = load_featured(name)
        penalty = 0.03 if name == "music" else 0.01  # as CrowdClassifier chooses it from the votes
        classifier = LogisticRegression(C=penalty, max_iter=1000)
        for method, step in {"suggest_votes": ours, "ActiveLab": theirs}.items():
            market = Replay(data.answers, 0, data.truth.index)
            market.buy(np.arange(len(data.X)))  # cleanlab needs some items with two votes
            labels = np.asarray(market.votes)
            for _ in range(10):
                labels, order = step(market.votes, peers.held_out_proba(classifier, data.X, labels))
                market.buy(order)
            table[method, name] = np.mean(labels == data.truth)
    show("Accuracy of the consensus at two votes per item", pd.Series(table).unstack(sort=False))


def simulated():
    """Independent errors, where the discount should stay away and the intervals hold the true rates."""
    table = {}
    for n_classes, per_item in ((2, 3), (2, 5), (5, 3), (5, 5)):
        rows = []
        for seed in range(10):
            rng = np.random.default_rng(seed)
            y, rates = pd.Series(rng.integers(n_classes, size=1000)), rng.uniform(0.05, 0.45, 30)
            model = Consensus().fit(
                make_votes(y, error_rates=rates, votes_per_item=per_item, random_state=seed)
            )
            report = annotator_report(model).sort_index()
            covered = (report["accuracy_low"] <= 1 - rates) & (1 - rates <= report["accuracy_high"])
            rows.append(score_proba(model.label_proba_, model.classes_, y) | {"coverage": covered.mean()})
        table[f"{n_classes} classes, {per_item} votes"] = pd.DataFrame(rows).mean()
    show("Simulated, independent errors", pd.DataFrame(table).T)


def timed(run, *arguments):
    start = time.process_time()
    return run(*arguments), time.process_time() - start


def speed():
    from crowdkit.aggregation import DawidSkene as PeerDawidSkene

    table = {}
    for name in CROWDS:
        votes, _ = load(name)
        theirs = timed(PeerDawidSkene().fit, peers.crowd_kit_frame(votes))[1]
        table[name] = {
            Model.__name__: theirs / timed(Model().fit, votes)[1] for Model in (DawidSkene, Consensus)
        }
    show("Times as fast as crowd-kit's Dawid-Skene", pd.DataFrame(table).T.agg(["min", "median", "max"]))


def measure_scale(n_items, n_annotators, n_classes):
    rng = np.random.default_rng(0)
    y, rates = rng.integers(n_classes, size=n_items), rng.uniform(0.05, 0.5, n_annotators)
    votes = make_votes(y, error_rates=rates, votes_per_item=5, random_state=0)
    with threadpool_limits(1):
        model, fit = timed(Consensus().fit, votes)
        row = {
            "fit, s": fit,
            "report, s": timed(annotator_report, model)[1],
            "suggest, s": timed(suggest_votes, model, 1000)[1],
        }
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return row | {"peak, GB": kilobytes / 1e6}


def scale():
    table = {}
    for size in ((100_000, 1000, 5), (1_000_000, 10_000, 5), (20_000, 10_000, 100)):
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
            table[size] = fresh.submit(measure_scale, *size).result()
    show("Consensus by items, annotators and classes, at five votes per item", pd.DataFrame(table).T)


def main():
    run_parts(
        [
            ranking,
            intervals,
            few_votes,
            language_models,
            features,
            replay,
            activelab,
            simulated,
            speed,
            scale,
        ]
    )


if __name__ == "__main__":
    main()
