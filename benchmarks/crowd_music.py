"""Consensus, classifier and annotator ranking on the Music answers, beside the peers.

Every setting is chosen by cross-validated agreement with the votes. The true genres only score.
With --cv, it also cross-validates over all 1,000 songs.
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC

from sklearn_noisyml import CrowdClassifier, MultiLabelerOvASVC
from sklearn_noisyml.metrics import vote_agreement_score

from . import _crowd
from ._common import mean_and_error, show

CANDIDATES = [
    *(LogisticRegression(C=C, max_iter=1000) for C in (0.03, 0.1, 0.3)),
    *(LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage) for shrinkage in (0.1, 0.3, 0.5)),
    *(SVC(C=C) for C in (3, 10)),
    VotingClassifier(
        [
            ("linear", LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.1)),
            ("rbf", CalibratedClassifierCV(SVC(C=10), cv=3, ensemble=False)),
        ],
        voting="soft",
    ),
]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def prepare(X, train):
    """Standardise the features and reduce their skew, as learnt on the training songs."""
    return make_pipeline(StandardScaler(), PowerTransformer()).fit(X[train]).transform(X)


def search(model, grid, X, votes):
    scoring = make_scorer(vote_agreement_score)
    return (
        GridSearchCV(model, grid, scoring=scoring, cv=FOLDS, refit=False, n_jobs=-1)
        .fit(X, votes)
        .best_params_
    )


def choose_methods(X, votes):
    classifier = search(CrowdClassifier(), {"estimator": CANDIDATES}, X, votes)["estimator"]
    grid = {"alpha": [0.001, 0.01, 0.1, 1], "kernel": ["linear", "rbf"]}
    options = search(MultiLabelerOvASVC(), grid, X, votes)
    C = search(LinearSVC(), {"C": [0.001, 0.003, 0.01]}, X, votes)["C"]
    train, test = next(FOLDS.split(X, votes))  # one split, because this peer is slow
    prior = max(
        (3, 10, 30),
        key=lambda prior: vote_agreement_score(
            votes[test], _crowd.annotator_logistic(prior)(X[train], votes[train], None).predict(X[test])
        ),
    )
    print(f"Chosen: {classifier}; SVM {options}; LinearSVC C={C}; scikit-activeml weights_prior={prior}")
    return classifier, {
        "majority, LinearSVC": lambda X, votes, _: _crowd.majority(X, votes, LinearSVC(C=C)),
        **_crowd.FROM_VOTES_ALONE,
        "cleanlab CROWDLAB": _crowd.crowdlab,
        "scikit-activeml": _crowd.annotator_logistic(prior),
        "SVM, as in the paper": _crowd.svm(reference="majority"),
        "SVM, defaults": _crowd.svm(),
        "SVM, searched": _crowd.svm(**options),
        "CrowdClassifier": _crowd.crowd_classifier,
    }


def score_on_test_songs(X, votes, truth, classifier, methods):
    seen = votes.answered
    accuracy = _crowd.agreement(votes, truth)
    busy = accuracy.index[votes.to_frame()["annotator"].value_counts()[accuracy.index] >= 20]
    table = {}
    for name, method in methods.items():
        result = method(X[seen], votes[seen], classifier)
        table[name] = {
            "consensus": np.mean(result.labels == truth[seen]),
            "test songs": np.mean(result.predict(X[~seen]) == truth[~seen]),
            "Spearman, 20+ answers": spearmanr(result.quality[busy], accuracy[busy])[0],
            "Spearman, all": spearmanr(result.quality[accuracy.index], accuracy, nan_policy="omit")[0],
        }
    for name, model in {"same classifier": classifier, "logistic regression": CANDIDATES[1]}.items():
        model = clone(model).fit(X[seen], truth[seen])
        table[f"true genres, {name}"] = {"test songs": model.score(X[~seen], truth[~seen])}
    show("Music: 700 songs with votes, 300 test songs", pd.DataFrame(table).T)


def cross_validate(raw, votes, truth, classifier, methods):
    methods = {name: method for name, method in methods.items() if name not in _crowd.SLOW}
    scores = {name: [] for name in [*methods, "true genres, same classifier"]}
    for train, test in KFold(5, shuffle=True, random_state=0).split(raw):
        train = train[votes.answered[train]]
        X = prepare(raw, train)
        predictors = {
            name: method(X[train], votes[train], classifier).predict for name, method in methods.items()
        }
        predictors["true genres, same classifier"] = clone(classifier).fit(X[train], truth[train]).predict
        for name, predict in predictors.items():
            scores[name].append(np.mean(predict(X[test]) == truth[test]))
    table = pd.Series({name: mean_and_error(values) for name, values in scores.items()}).to_frame("accuracy")
    show("Music: 5 folds over all 1,000 songs, trained on the votes that the other folds have", table)


def main():
    raw, votes, truth = _crowd.load_music()
    X = prepare(raw, votes.answered)
    classifier, methods = choose_methods(X[votes.answered], votes[votes.answered])
    score_on_test_songs(X, votes, truth, classifier, methods)
    if "--cv" in sys.argv:
        cross_validate(raw, votes, truth, classifier, methods)


if __name__ == "__main__":
    main()
