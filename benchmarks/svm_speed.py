"""The time of the SVM's fit beside LinearSVC and one-vs-rest SVC, on one thread."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from sklearn_noisyml import MultiLabelerOvASVC

from ._common import best_time, show

N_CLASSES = 5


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


def against_liblinear(X, y, alpha, dual):
    """LinearSVC gets the loosest tol that brings its weights within 0.1% of the largest optimal one."""
    model = MultiLabelerOvASVC(alpha)
    ours = best_time(lambda: model.fit(X, y))
    for tol in (1e-1, 1e-2, 1e-3, 1e-4, 1e-5):
        peer = LinearSVC(C=1 / (2 * alpha * len(y)), dual=dual, tol=tol, random_state=0)
        loose = best_time(lambda peer=peer: peer.fit(X, y), 1)
        if np.abs(peer.coef_ - model.coef_).max() < 1e-3 * np.abs(model.coef_).max():
            break
    default = best_time(lambda: peer.set_params(tol=1e-4).fit(X, y), 2 if dual else 1)
    distance = np.abs(peer.coef_ - model.coef_).max() / np.abs(model.coef_).max()
    return {
        "ours, s": ours,
        "peer, s": default,
        "speed-up": default / ours,
        "distance": f"{distance:.0e}",
        "loose peer, s": loose,
    }


def against_svc(X, y, alpha, C):
    model, peer = MultiLabelerOvASVC(alpha, kernel="rbf"), OneVsRestClassifier(SVC(C=C))
    ours, theirs = best_time(lambda: model.fit(X, y)), best_time(lambda: peer.fit(X, y))
    return {"ours, s": ours, "peer, s": theirs, "speed-up": theirs / ours}


def main():
    X, y = texts()
    linear = {
        "dense 100,000 × 100": against_liblinear(*gaussians(100_000, 100), 0.01, dual=False),
        "text 20,000 × 100,000": against_liblinear(X, y, 0.01, dual=True),
        "text, alpha=2.5e-5 (C=1)": against_liblinear(X, y, 2.5e-5, dual=True),
    }
    show("Linear kernel, 5 classes, against LinearSVC on the same objective", pd.DataFrame(linear).T)
    rbf = {}
    for n_features in (20, 100):
        X, y = gaussians(5000, n_features)
        for alpha, C in ((0.01, 1), (0.01, 0.01), (1e-4, 1)):
            rbf[f"{n_features} features, alpha={alpha}, C={C}"] = against_svc(X, y, alpha, C)
    show("RBF kernel, 5,000 rows, 5 classes, against one-vs-rest SVC", pd.DataFrame(rbf).T)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
