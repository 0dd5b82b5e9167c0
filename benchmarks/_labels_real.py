"""One real noisy label per item, with and without checked labels."""

import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from sklearn_noisyml import DenoisedClassifierCV, LabelDenoiser
from sklearn_noisyml.inspection import share_wrong
from sklearn_noisyml.labeling import suggest_checks

from ._cells import run_cells
from ._common import data_dir, show
from ._peers import clean_learning, logistic
from ._real import WITH_FEATURES, load_featured, load_labels, text_sets

N_GOLD, N_DRAWS = 200, 3
PENALTIES = [1e-4, 1e-3, 0.01, 0.1]


def label_sets():
    return WITH_FEATURES + text_sets()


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


def draw_checks(n_items, seed):
    """The items whose true label is handed over. A `seed` of None stands for no gold."""
    return np.zeros(n_items, dtype=bool) if seed is None else draw(n_items, seed)


def held_out_proba(X, y):
    """The held-out probabilities of the tuned regression."""
    folds = KFold(5, shuffle=True, random_state=0)
    return cross_val_predict(tuned(X, y), X, y, cv=folds, method="predict_proba")


def ours_cell(data, seed):
    """`DenoisedClassifierCV` around the regression that the peers get."""
    X, noisy, truth, X_test, y_test = load_labels(data)
    checked = draw_checks(len(X), seed)
    wrong = noisy != truth
    with warnings.catch_warnings(action="ignore"):  # some sets have rare classes, or weak scores
        model = DenoisedClassifierCV(tuned(X, np.where(checked, truth, noisy)), random_state=0)
        model.fit(X, noisy, gold=np.where(checked, truth, np.nan))
    interval = share_wrong(model)
    scores = {
        "given": wrong.mean(),
        "at least": interval.low,
        "interval holds": float(interval.low <= wrong.mean() and not interval.high < wrong.mean()),
        "left": np.mean(model.labels_ != truth),
        "AP": average_precision_score(wrong[~checked], model.label_error_proba_[~checked]),
    }
    if data in WITH_FEATURES:
        scores["test, ours"] = model.score(X_test, y_test)
    return scores


def default_cell(data, seed):
    """`DenoisedClassifierCV` with its own default models."""
    X, noisy, truth, X_test, y_test = load_labels(data)
    gold = np.where(draw_checks(len(X), seed), truth, np.nan)
    model = DenoisedClassifierCV(random_state=0).fit(X, noisy, gold=gold)
    return {
        "test, default": model.score(X_test, y_test),
        "confidence, default": model.predict_proba(X_test).max(axis=1).mean(),
        "left, default": np.mean(model.labels_ != truth),
    }


def peers_cell(data, seed):
    """The peers get the gold in place of those labels."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    X, noisy, truth, X_test, y_test = load_labels(data)
    checked = draw_checks(len(X), seed)
    y = np.where(checked, truth, noisy)
    seen, code = np.unique(y, return_inverse=True)
    with warnings.catch_warnings(action="ignore"):
        proba = held_out_proba(X, y)
        flagged = find_label_issues(code, proba, n_jobs=1) & ~checked
    doubt = -get_label_quality_scores(code, proba)
    scores = {
        "left, overwritten": np.mean(y != truth),
        "left, cleanlab": np.mean(np.where(flagged, seen[proba.argmax(axis=1)], y) != truth),
        "AP, cleanlab": average_precision_score((noisy != truth)[~checked], doubt[~checked]),
    }
    if data not in WITH_FEATURES:
        return scores
    linear = tuned(X, y)
    models = {"LR": linear, "cleanlab": clean_learning(linear, 0).fit(X, y)}
    if seed is None:
        models["LR, true labels"] = tuned(X, truth)
    else:
        models["LR, gold × 10"] = clone(linear).fit(X, y, sample_weight=1 + 9 * checked)
        models["LR, gold alone"] = tuned(X[checked], truth[checked])
    return scores | {f"test, {name}": model.score(X_test, y_test) for name, model in models.items()}


def gold_cells(sets):
    return [{"data": name, "seed": seed} for name in sets for seed in (None, *range(N_DRAWS))]


def real():
    results = run_cells("labels_real", gold_cells(label_sets()), ours_cell)
    results = results.merge(run_cells("labels_real_peers", gold_cells(label_sets()), peers_cell))
    results = results.merge(run_cells("labels_default", gold_cells(WITH_FEATURES), default_cell), how="left")
    for has_gold, part in results.groupby(results["seed"].notna()):
        table = part.drop(columns="seed").groupby("data", sort=False).mean()
        table.loc["mean, features"] = table.loc[WITH_FEATURES].mean()
        table.loc["mean, text"] = table.loc[text_sets()].mean()
        show(f"{N_GOLD} random gold" if has_gold else "No gold", table.dropna(axis=1, how="all"))


def published():
    """Published held-out probabilities, with the suspects that people checked."""
    rows = {}
    for name in ("cifar10", "20news"):
        data = np.load(data_dir() / "scores" / f"{name}.npz")
        doubt = LabelDenoiser().fit(data["y"], data["proba"]).label_error_proba_[data["checked"]]
        rows[name] = {"checked": len(doubt), "confirmed": data["wrong"].sum(), "expected": doubt.sum()}
    show("Errors among the checked rows", pd.DataFrame(rows).T)


def checks_cell(data, picks):
    X, noisy, truth, X_test, y_test = load_labels(data)
    model = DenoisedClassifierCV(random_state=0)
    gold = np.full(len(X), np.nan)
    if picks == "cleanlab":
        rows = np.argsort(-cleanlab_doubt(tuned(X, noisy), X, noisy, 0))[:N_GOLD]
        gold[rows] = truth[rows]
    else:
        for _ in range(4):
            rows = suggest_checks(model.fit(X, noisy, gold=gold), N_GOLD // 4, random_state=0)["item"]
            gold[rows] = truth[rows]
    model.fit(X, noisy, gold=gold)
    return {"wrong left": np.mean(model.labels_ != truth), "accuracy": model.score(X_test, y_test)}


def checks():
    """Part `real` has the figures of random checks."""
    cells = [
        {"data": name, "picks": picks} for picks in ("suggest_checks", "cleanlab") for name in WITH_FEATURES
    ]
    table = (
        run_cells("labels_checks", cells, checks_cell).set_index(["picks", "data"]).stack().unstack("data")
    )
    show(f"After {N_GOLD} checks", table[WITH_FEATURES].assign(mean=table.mean(axis=1)))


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
