"""The experiment of Peluffo-Ordóñez et al. (ESANN 2014), beside the figures of its Table 1.

The paper fixes three Gaussian classes in the plane with σ = 2.5, and the same error rate for every
annotator. It leaves the rest open. Chosen here, once, and not tuned to its figures: means on an
equilateral triangle of side 6σ, 4σ and 2σ around the origin; 100 items a class; 3 annotators, the fewest
with a majority; alpha = 0.01. "Average" is the mean of the class numbers, rounded.
Pass a path to save the figure of the penalties there.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from sklearn_noisyml import MultiLabelerOvASVC
from sklearn_noisyml.datasets import make_votes

from ._common import RESULTS, show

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


def run(side, percent, seed):
    y, angles = np.repeat([0, 1, 2], 100), 2 * np.pi * np.arange(3) / 3
    means = side / np.sqrt(3) * np.column_stack([np.sin(angles), np.cos(angles)])
    X = np.random.default_rng(seed).normal(means[y], SIGMA)
    votes = make_votes(y, error_rates=[percent / 100] * N_ANNOTATORS, random_state=seed)
    model = MultiLabelerOvASVC(reference="majority", solver="quadprog").fit(X, votes)
    average = votes.to_frame().groupby("item")["label"].mean().round()
    metrics = (normalized_mutual_info_score, adjusted_rand_score)
    scores = [
        metric(y, labels) for labels in (model.labels_, np.asarray(votes), average) for metric in metrics
    ]
    return scores, model.annotator_penalties_


def plot(penalties, path):
    from matplotlib.figure import Figure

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


def main():
    table, penalties, spread = {}, {}, 0
    for (name, percent), published in PAPER.items():
        runs = [run(SIDES[name], percent, seed) for seed in range(N_RUNS)]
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
    plot(penalties, sys.argv[1] if len(sys.argv) > 1 else RESULTS / "svm_penalties.png")


if __name__ == "__main__":
    main()
