"""How often the 95% intervals of annotator_report hold the true accuracy of simulated annotators."""

import numpy as np
import pandas as pd

from sklearn_noisyml import CrowdClassifier, DawidSkene
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import annotator_report

from ._common import show

# Items, annotators and votes an item.
CROWDS = {
    "5 votes each, 5 an item": (100, 100, 5),
    "5 votes each, 3 an item": (100, 60, 3),
    "50 votes each, 3 an item": (500, 30, 3),
    "500 votes each, 5 an item": (1000, 10, 5),
    "500 votes each, 3 an item": (3000, 18, 3),
    "500 votes each, 3 annotators": (500, 3, 3),
}
SHARES = {"2 classes": [0.5] * 2, "5 classes": [0.2] * 5, "2 classes, 1 in 5": [0.8, 0.2]}


def coverage(n_items, n_annotators, votes_per_item, shares, with_features=False):
    covered = []
    for seed in range(1000 // n_annotators):
        rng = np.random.default_rng(seed)
        y, rates = rng.choice(len(shares), n_items, p=shares), rng.uniform(0.05, 0.45, n_annotators)
        votes = make_votes(y, error_rates=rates, votes_per_item=votes_per_item, random_state=seed)
        X = rng.normal(size=(n_items, len(shares))) + 2 * np.eye(len(shares))[y]
        model = CrowdClassifier().fit(X, votes) if with_features else DawidSkene().fit(votes)
        report = annotator_report(model).sort_index().assign(true=1 - rates).dropna()
        covered.extend(report["true"].between(report["accuracy_low"], report["accuracy_high"]))
    return np.mean(covered)


def main():
    table = {
        classes: {name: coverage(*crowd, shares) for name, crowd in CROWDS.items()}
        for classes, shares in SHARES.items()
    }
    table["5 classes, CrowdClassifier"] = {
        name: coverage(*CROWDS[name], SHARES["5 classes"], with_features=True) for name in list(CROWDS)[:4]
    }
    show("Coverage, of about 1,000 annotators a cell", pd.DataFrame(table))


if __name__ == "__main__":
    main()
