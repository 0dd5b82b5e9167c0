"""Whether the intervals of the audits cover, how wide they are, and the cost of the agreement statistics.

python -m benchmarks.audits [shares] [means] [differences] [real] [simulated] [agreement]
"""

import time
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import MultiLabelBinarizer

import sklearn_noisyml
from sklearn_noisyml.metrics import audited_score, fleiss_kappa, krippendorff_alpha, pairwise_agreement

from ._audit_peers import differences, means, shares
from ._common import run_parts, show
from ._real import CROWDS, WITH_FEATURES, as_votes, load_featured, read

N_GOLD, N_DRAWS = 200, 500


def true_score(truth, predicted, metric):
    if metric == "accuracy":
        return accuracy_score(truth, predicted)
    name, _, average = metric.partition("_")
    scores = precision_recall_fscore_support(truth, predicted, average=average or "binary", zero_division=0)
    return scores[["precision", "recall", "f1"].index(name)]


def audit(draw, metric, target=None):
    """Coverage, and for accuracy the mean width over that of Wilson's interval from the gold alone."""
    rng, covered, width, n_right = np.random.default_rng(0), 0, 0, []
    for _ in range(N_DRAWS):
        noisy, predicted, truth = draw(rng)
        sample, gold = rng.choice(len(truth), N_GOLD, replace=False), np.full(truth.shape, np.nan)
        gold[sample] = truth[sample]
        _, low, high = audited_score(noisy, predicted, gold, metric=metric)
        target = true_score(truth, predicted, metric) if target is None else target
        covered, width = covered + (low <= target <= high), width + high - low
        n_right.append((truth == predicted)[sample].reshape(N_GOLD, -1).all(axis=1).sum())
    wilson = sum(
        times * np.ptp(binomtest(k, N_GOLD).proportion_ci(method="wilson"))
        for k, times in pd.Series(n_right).value_counts().items()
    )
    return {metric: covered / N_DRAWS} | ({"width": width / wilson} if metric == "accuracy" else {})


def real_cases():
    """Each item's first vote, the predictions and the truth, with the classes numbered."""
    for name in WITH_FEATURES:
        data, model = load_featured(name), LogisticRegression(C=0.01)
        predicted = cross_val_predict(model, data.X, data.noisy, cv=KFold(3, shuffle=True, random_state=0))
        yield name, data.noisy, predicted, data.truth.to_numpy()
    for name in [*CROWDS, "aspects", "framing", "noisebench_tags"]:
        answers, truth = read(name)
        by_item = answers.groupby("item")["label"]
        table = pd.DataFrame({"first": by_item.first(), "last": by_item.last(), "truth": truth["label"]})
        if len(table := table.dropna()) > N_GOLD:
            yield name, *table.to_numpy().T


def numbered(name, *labels):
    stacked = np.concatenate(labels)
    if name == "noisebench_tags":
        return np.split(
            MultiLabelBinarizer().fit_transform([set(tags.split("|")) - {""} for tags in stacked]), 3
        )
    return np.split(np.unique(stacked, return_inverse=True)[1], 3)


def real():
    table = {}
    for name, *labels in real_cases():
        noisy, _, truth = case = numbered(name, *labels)
        f1 = "f1" if truth.ndim == 1 and truth.max() == 1 else "f1_macro"
        own = audit(lambda _, case=case: (case[0], case[0], case[2]), "accuracy")
        table[name] = {
            "wrong": 1 - accuracy_score(truth, noisy),
            **audit(lambda _, case=case: case, "accuracy"),
            "f1": audit(lambda _, case=case: case, f1)[f1],
            "labels": own["accuracy"],
            "labels, width": own["width"],
        }
    show("Coverage on real labels, and width over Wilson's", pd.DataFrame(table).T)


def simulate(rng, n_items, shares, noise, accuracy):
    def corrupt(rate):
        other = (truth + rng.integers(1, len(shares), n_items)) % len(shares)
        return np.where(rng.random(n_items) < rate, other, truth)

    truth = rng.choice(len(shares), n_items, p=shares)
    return corrupt(noise), corrupt(1 - accuracy), truth


def simulated():
    """Every draw has new items, and the target is the score on 200,000."""
    cases = [
        ("2 classes, .85 right", [0.8, 0.2], 0.85, ["accuracy", "precision", "recall", "f1"]),
        ("10 classes, .85 right", [0.1] * 10, 0.85, ["accuracy", "recall_macro", "f1_macro"]),
        ("2 classes, .95 right", [0.5, 0.5], 0.95, ["accuracy"]),
    ]
    table = {}
    for name, balance, accuracy, metrics in cases:
        _, predicted, truth = simulate(np.random.default_rng(1), 200_000, balance, 0, accuracy)
        for metric in metrics:
            target = true_score(truth, predicted, metric)
            for noise in (0.02, 0.05, 0.2, 0.4):
                options = (2000, balance, noise, accuracy)
                for figure, value in audit(lambda rng, o=options: simulate(rng, *o), metric, target).items():
                    table.setdefault((name, figure), {})[f"{noise:.0%}"] = value
    show("Coverage by simulated even noise, and width over Wilson's", pd.DataFrame(table).T)


def agreement():
    table = {}
    for n_items, per_item, n_annotators in ((200_000, 5, 1000), (200_000, 5, 10_000), (1000, 1000, 1000)):
        rng, item = np.random.default_rng(0), np.repeat(np.arange(n_items), per_item)
        gaps = rng.integers(1, n_annotators // per_item + 1, (n_items, per_item)).cumsum(axis=1)
        annotator = (rng.integers(n_annotators, size=(n_items, 1)) + gaps).ravel() % n_annotators
        label = np.where(rng.random(len(item)) < 0.3, rng.integers(5, size=len(item)), item % 5)
        votes = as_votes(pd.DataFrame({"item": item, "annotator": annotator, "label": label}))
        row = table[f"{n_items:,} items, {n_annotators:,} annotators"] = {}
        for run in (sklearn_noisyml.Consensus().fit, krippendorff_alpha, fleiss_kappa, pairwise_agreement):
            start = time.process_time()
            run(votes)
            row[f"{run.__name__}, s"] = time.process_time() - start
        tracemalloc.start()
        pairwise_agreement(votes)
        row["pairwise_agreement, GB"] = tracemalloc.get_traced_memory()[1] / 1e9
        tracemalloc.stop()
    show("A million simulated votes on 5 classes, beside Consensus.fit", pd.DataFrame(table).T)


def main() -> None:
    warnings.filterwarnings("ignore", "The gold is too small")
    run_parts([shares, means, differences, real, simulated, agreement])


if __name__ == "__main__":
    main()
