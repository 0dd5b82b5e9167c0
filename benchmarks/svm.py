"""The multi-labeler SVM: on real votes, its speed, and its paper's experiment.

python -m benchmarks.svm [real] [embeddings] [linear] [kernel] [paper]
"""

import time

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import fft, sparse
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, make_classification
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize, scale
from sklearn.svm import SVC, LinearSVC

from sklearn_noisyml import MultiLabelerOvASVC
from sklearn_noisyml.datasets import make_votes

from ._common import RESULTS, run_parts, show
from ._real import WITH_FEATURES, load_featured

N_CLASSES = 5
SETTINGS = {
    "defaults": {},
    "Dawid-Skene": {"reference": "dawid_skene"},
    "majority": {"reference": "majority"},
    "alpha=0.01, Dawid-Skene": {"alpha": 0.01, "reference": "dawid_skene"},
}
SIGMA, N_ANNOTATORS, N_RUNS = 2.5, 3, 20
SIDES = {"DS1": 6 * SIGMA, "DS2": 4 * SIGMA, "DS3": 2 * SIGMA}
PERCENTS = (0, 10, 20, 30)
# NMI and ARI of the SVM, the mode and the average.
PAPER = {
    ("DS1", 0): (1, 1, 1, 1, 1, 1),
    ("DS1", 10): (0.95, 0.97, 0.92, 0.96, 0.78, 0.77),
    ("DS1", 20): (0.78, 0.82, 0.66, 0.74, 0.52, 0.48),
    ("DS1", 30): (0.62, 0.67, 0.38, 0.44, 0.37, 0.29),
    ("DS2", 0): (0.9, 0.93, 1, 1, 1, 1),
    ("DS2", 10): (0.84, 0.89, 0.79, 0.83, 0.73, 0.73),
    ("DS2", 20): (0.68, 0.75, 0.62, 0.70, 0.51, 0.44),
    ("DS2", 30): (0.52, 0.57, 0.36, 0.42, 0.35, 0.28),
    ("DS3", 0): (0.99, 0.99, 1, 1, 1, 1),
    ("DS3", 10): (0.96, 0.93, 0.90, 0.93, 0.73, 0.73),
    ("DS3", 20): (0.62, 0.67, 0.66, 0.72, 0.54, 0.48),
    ("DS3", 30): (0.4, 0.43, 0.42, 0.48, 0.34, 0.26),
}


def real():
    accuracy, ranking = {}, {}
    for name in WITH_FEATURES:
        data = load_featured(name)
        answers = data.answers[data.answers["item"].isin(data.truth.index)]
        wrong = (answers["label"] != answers["item"].map(data.truth)).groupby(answers["annotator"])
        accuracy[name] = {}
        for setting, options in SETTINGS.items():
            model = MultiLabelerOvASVC(**options).fit(data.X, data.votes)
            accuracy[name][setting] = model.score(data.X_test, data.y_test)
            penalties = pd.Series(model.annotator_penalties_, model.annotators_).dropna()
            for group, least in (("all", 1), ("20+", 20)) if len(penalties) else ():
                who = penalties.index[wrong.size()[penalties.index] >= least]
                ranking.setdefault((name, group), {})[setting] = spearmanr(penalties[who], wrong.mean()[who])[
                    0
                ]
    show("Test accuracy", pd.DataFrame(accuracy))
    show("Spearman's correlation of the penalties with the true error rates", pd.DataFrame(ranking))


def simulate_embeddings(n_features, n_rows=5000, n_classes=10):
    """Rows of length 1 around a common offset, whose variances fall as 1 / rank, with 20% wrong labels."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    X = rng.normal(size=(n_rows, n_features)) + 0.5 * rng.normal(size=(n_classes, n_features))[y]
    X = (X + 0.7 * rng.normal(size=n_features)) / np.sqrt(np.arange(1, n_features + 1))
    return normalize(fft.dct(X, norm="ortho")), with_wrong_labels(y, rng)


def gaussians(n_rows, n_features):
    shape = {"n_informative": n_features // 2, "n_redundant": 0, "n_clusters_per_class": 1}
    return make_classification(n_rows, n_features, n_classes=N_CLASSES, random_state=0, **shape)


def texts(n_rows=20_000, n_words=100_000, length=150):
    """TF-IDF of simulated documents: Zipf's law, with one word in 20 from the class's own ranking."""
    rng = np.random.default_rng(0)
    y, frequency = rng.integers(N_CLASSES, size=n_rows), 1 / np.arange(1, n_words + 1)
    words = rng.choice(n_words, (n_rows, length), p=frequency / frequency.sum())
    topical = np.array([rng.permutation(n_words) for _ in range(N_CLASSES)])[y[:, None], words]
    words = np.where(rng.random(words.shape) < 0.05, topical, words)
    positions = (np.repeat(np.arange(n_rows), length), words.ravel())
    counts = sparse.csr_matrix((np.ones(words.size), positions), shape=(n_rows, n_words))
    wrong = rng.random(n_rows) < 0.1
    return TfidfTransformer().fit_transform(counts), np.where(wrong, rng.integers(N_CLASSES, size=n_rows), y)


def race(model, peer, X, y):
    seconds = []
    for estimator in (model, peer):
        start = time.process_time()
        estimator.fit(X, y)
        seconds.append(time.process_time() - start)
    return {"ours, s": seconds[0], "peer, s": seconds[1], "speed-up": seconds[1] / seconds[0]}


def against_liblinear(X, y, alpha, tol=1e-4):
    model, peer = MultiLabelerOvASVC(alpha), LinearSVC(C=1 / (2 * alpha * len(y)), tol=tol, random_state=0)
    times = race(model, peer, X, y)
    return times | {"distance": f"{np.abs(peer.coef_ - model.coef_).max() / np.abs(model.coef_).max():.0e}"}


def simulate_spheres(n_features, n_rows=5000, n_classes=10):
    """Independent features of variance 1, with 20% wrong labels. No preconditioner helps here."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    X = rng.normal(size=(n_rows, n_features)) + 3 * normalize(rng.normal(size=(n_classes, n_features)))[y]
    return X, with_wrong_labels(y, rng)


def with_wrong_labels(y, rng):
    wrong = (y + rng.integers(1, y.max() + 1, len(y))) % (y.max() + 1)
    return np.where(rng.random(len(y)) < 0.2, wrong, y)


def embeddings():
    table = {}
    for n_features in (384, 2000):
        X, y = simulate_embeddings(n_features)
        table[f"{n_features}, alpha=0.01"] = against_liblinear(X, y, 0.01)
        table[f"{n_features}, C=1"] = against_liblinear(X, y, 1e-4)
        table[f"{n_features}, standardised, alpha=0.01"] = against_liblinear(scale(X), y, 0.01)
        table[f"{n_features}, independent, alpha=0.01"] = against_liblinear(
            *simulate_spheres(n_features), 0.01
        )
    show("Simulated embeddings, against LinearSVC on the same objective", pd.DataFrame(table).T)


def linear():
    X, y = texts()
    table = {
        "dense 100,000 × 100": against_liblinear(*gaussians(100_000, 100), 0.01),
        "text 20,000 × 100,000": against_liblinear(X, y, 0.01),
        "text, C=1": against_liblinear(X, y, 2.5e-5),
        "text, C=1, the peer's tol=0.01": against_liblinear(X, y, 2.5e-5, tol=0.01),
    }
    show("Linear kernel, 5 classes, against LinearSVC on the same objective", pd.DataFrame(table).T)


def kernel():
    sets = {
        "5,000 × 20, 5 classes": gaussians(5000, 20),
        "5,000 × 100, 5 classes": gaussians(5000, 100),
        "3,000 × 50, 10 classes, 20% wrong": simulate_spheres(50, 3000),
        "8,000 × 30, 2 classes": make_classification(8000, 30, n_informative=10, flip_y=0.05, random_state=0),
        "digits": load_digits(return_X_y=True),
    }
    table = {}
    for name, (X, y) in sets.items():
        for C in (0.01, 1, 100):
            model = MultiLabelerOvASVC(1 / (2 * C * len(y)), kernel="rbf")
            races = pd.DataFrame([race(model, OneVsRestClassifier(SVC(C=C)), X, y) for _ in range(3)])
            table[name, C] = races.median()
    show("RBF kernel, against one-vs-rest SVC: the median of three runs", pd.DataFrame(table).T)


def paper_run(side, percent, seed):
    y, angles = np.repeat([0, 1, 2], 100), 2 * np.pi * np.arange(3) / 3
    means = side / np.sqrt(3) * np.column_stack([np.sin(angles), np.cos(angles)])
    X = np.random.default_rng(seed).normal(means[y], SIGMA)
    votes = make_votes(y, error_rates=[percent / 100] * N_ANNOTATORS, random_state=seed)
    model = MultiLabelerOvASVC(0.01, reference="majority", solver="quadprog").fit(X, votes)
    average = votes.to_frame().groupby("item")["label"].mean().round()
    metrics = (normalized_mutual_info_score, adjusted_rand_score)
    scores = [
        metric(y, labels) for labels in (model.labels_, np.asarray(votes), average) for metric in metrics
    ]
    return scores, model.annotator_penalties_


def plot_penalties(penalties, path):
    figure = Figure(figsize=(9, 3), layout="constrained")
    annotators = np.arange(1, N_ANNOTATORS + 1)
    axes = figure.subplots(1, len(SIDES), sharey=True)
    for ax, (name, side) in zip(axes, SIDES.items(), strict=True):
        for percent in PERCENTS:
            values = penalties[name, percent]
            ax.errorbar(
                annotators,
                values.mean(axis=0),
                values.std(axis=0),
                marker="o",
                capsize=3,
                label=f"{percent}%",
            )
        ax.set(title=f"{name}: means {side / SIGMA:.0f}σ apart", xlabel="Annotator", xticks=annotators)
    axes[0].set_ylabel("Penalty (mean ± SD of 20 runs)")
    figure.legend(
        *axes[0].get_legend_handles_labels(), title="Wrong votes", loc="outside right center", reverse=True
    )
    figure.savefig(path, dpi=110)
    print(f"\nThe figure of the penalties is in {path}")


def paper():
    """The experiment of Peluffo-Ordóñez et al. (ESANN 2014). "Average" is the rounded mean of the classes."""
    table, penalties, spread = {}, {}, 0
    for (name, percent), published in PAPER.items():
        runs = [paper_run(SIDES[name], percent, seed) for seed in range(N_RUNS)]
        scores, penalties[name, percent] = map(np.array, zip(*runs, strict=True))
        table[name, percent] = [
            f"{a:.2f} ({b:.2f})" for a, b in zip(scores.mean(axis=0), published, strict=True)
        ]
        spread = max(spread, scores.std(axis=0).max())
    columns = pd.MultiIndex.from_product([["SVM", "mode", "average"], ["NMI", "ARI"]])
    frame = pd.DataFrame(
        list(table.values()), pd.MultiIndex.from_tuples(table, names=["set", "% wrong"]), columns
    )
    show(f"Ours (the paper's). Mean of {N_RUNS} runs; standard deviations up to {spread:.2f}", frame)
    plot_penalties(penalties, RESULTS / "svm_penalties.png")


def main() -> None:
    run_parts([real, embeddings, linear, kernel, paper])


if __name__ == "__main__":
    main()
