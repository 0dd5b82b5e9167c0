"""One real noisy label per item, with and without checked labels."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from sklearn_noisyml import DenoisedClassifierCV
from sklearn_noisyml.labeling import suggest_checks

from ._cells import run_cells
from ._common import show
from ._peers import clean_learning, logistic
from ._real import WITH_FEATURES, load_featured, load_labels

N_GOLD, N_DRAWS = 200, 3
PENALTIES = [1e-4, 1e-3, 0.01, 0.1]


def draw(n_items, seed):
    return np.isin(np.arange(n_items), np.random.default_rng(seed).choice(n_items, N_GOLD, replace=False))


def tuned(X, y):
    """The logistic regression with the best held-out log loss on these labels."""
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    return (
        GridSearchCV(logistic(1), {"C": PENALTIES}, scoring="neg_log_loss", cv=folds)
        .fit(X, y)
        .best_estimator_
    )


def cleanlab_doubt(linear, X, y, seed):
    from cleanlab.rank import get_label_quality_scores

    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return 1 - get_label_quality_scores(y, cross_val_predict(linear, X, y, cv=folds, method="predict_proba"))


def ours_cell(data, gold, seed):
    X, noisy, truth, X_test, y_test = load_labels(data)
    checked, wrong = draw(len(X), seed) & gold, noisy != truth
    model = DenoisedClassifierCV(random_state=seed).fit(X, noisy, gold=np.where(checked, truth, np.nan))
    return {
        "accuracy": model.score(X_test, y_test),
        "confidence": model.predict_proba(X_test).max(axis=1).mean(),
        "finding": average_precision_score(wrong[~checked], model.label_error_proba_[~checked]),
        "share said": model.label_error_proba_.mean(),
        "share off": abs(model.label_error_proba_.mean() - wrong.mean()),
        "wrong left": np.mean(model.labels_ != truth),
    }


def peers_cell(data, gold, seed):
    X, noisy, truth, X_test, y_test = load_labels(data)
    checked = draw(len(X), seed) & gold
    y = np.where(checked, truth, noisy)
    linear = tuned(X, y)
    models = {"LR": linear, "cleanlab": clean_learning(linear, seed).fit(X, y)}
    if gold:
        models["LR, gold × 10"] = clone(linear).fit(X, y, sample_weight=1 + 9 * checked)
        models["LR, gold alone"] = tuned(X[checked], truth[checked])
    else:
        models["ours around the LR"] = DenoisedClassifierCV(linear, random_state=seed).fit(X, y)
        models["LR, true labels"] = tuned(X, truth)
    doubt = cleanlab_doubt(linear, X, y, seed)
    scores = {name: model.score(X_test, y_test) for name, model in models.items()}
    return scores | {
        "finding, cleanlab": average_precision_score((noisy != truth)[~checked], doubt[~checked])
    }


def random_gold_cells(golds=(False, True)):
    return [{"data": d, "gold": g, "seed": s} for s in range(N_DRAWS) for g in golds for d in WITH_FEATURES]


def by_set(results):
    means = results.drop(columns="seed").groupby("data", sort=False).mean().T.dropna()
    return means.assign(mean=means.mean(axis=1))


def real():
    results = run_cells("labels_real", random_gold_cells(), ours_cell)
    results = results.merge(run_cells("labels_real_peers", random_gold_cells(), peers_cell))
    for gold, part in results.groupby("gold"):
        show(f"{N_GOLD * gold} random gold; mean of {N_DRAWS} draws", by_set(part.drop(columns="gold")))


def checks_cell(data, picks, seed):
    X, noisy, truth, X_test, y_test = load_labels(data)
    model, gold = DenoisedClassifierCV(random_state=seed), np.full(len(X), np.nan)
    if picks == "cleanlab":
        rows = np.argsort(-cleanlab_doubt(tuned(X, noisy), X, noisy, seed))[:N_GOLD]
        gold[rows] = truth[rows]
    for _ in range(4 if picks == "suggest_checks" else 0):
        rows = suggest_checks(model.fit(X, noisy, gold=gold), N_GOLD // 4, random_state=seed)["item"]
        gold[rows] = truth[rows]
    model.fit(X, noisy, gold=gold)
    return {
        "wrong left": np.mean(model.labels_ != truth),
        "accuracy": model.score(X_test, y_test),
        "share off": abs(model.label_error_proba_.mean() - np.mean(noisy != truth)),
    }


def checks():
    cells = [
        {"data": d, "picks": p, "seed": 0} for p in ("suggest_checks", "cleanlab") for d in WITH_FEATURES
    ]
    results = run_cells("labels_checks", cells, checks_cell)
    at_random = run_cells("labels_real", random_gold_cells([True]), ours_cell).assign(picks="random")
    for picks, part in pd.concat([results, at_random[results.columns]]).groupby("picks", sort=False):
        show(f"After {N_GOLD} checks picked by: {picks}", by_set(part.drop(columns="picks")))


def tags_cell(source, gold):
    from cleanlab.multilabel_classification.rank import get_label_quality_scores_per_class

    data, binarizer = load_featured("noisebench_tags"), MultiLabelBinarizer()
    answers = data.answers[data.answers["annotator"] == source].set_index("item")["label"][data.truth.index]
    sets = [
        [set(filter(None, tags.split("|"))) for tags in column]
        for column in (data.truth, answers, data.y_test)
    ]
    truth, noisy, Y_test = binarizer.fit_transform(sets[0]), *map(binarizer.transform, sets[1:])
    checked, wrong = draw(len(truth), 0) & gold, noisy != truth
    model = DenoisedClassifierCV(threshold="f1", random_state=0)
    model.fit(data.X, noisy, gold=np.where(checked[:, None], truth, np.nan))
    Y, folds = np.where(checked[:, None], truth, noisy), KFold(5, shuffle=True, random_state=0)
    held_out = [
        cross_val_predict(OneVsRestClassifier(logistic(C)), data.X, Y, cv=folds, method="predict_proba")
        for C in PENALTIES
    ]
    proba = max(held_out, key=lambda proba: np.log(np.abs(1 - Y - proba)).sum())
    doubt = 1 - get_label_quality_scores_per_class([np.flatnonzero(row).tolist() for row in Y], proba)

    def finding(doubt):
        return average_precision_score(wrong[~checked].ravel(), doubt[~checked].ravel())

    symmetric = None
    if source == "llm" and not gold:
        symmetric = finding(clone(model).set_params(noise="symmetric").fit(data.X, Y).label_error_proba_)
    return {
        "wrong": wrong.mean(),
        "said": model.label_error_proba_.mean(),
        "finding": finding(model.label_error_proba_),
        "finding, symmetric": symmetric,
        "finding, cleanlab": finding(doubt),
        "micro-F1": f1_score(Y_test, model.predict(data.X_test), average="micro"),
    }


def real_tags():
    sources = sorted(set(load_featured("noisebench_tags").answers["annotator"]))
    cells = [{"source": source, "gold": gold} for source in sources for gold in (False, True)]
    show("noisebench_tags", run_cells("labels_real_tags", cells, tags_cell).set_index(["source", "gold"]))
