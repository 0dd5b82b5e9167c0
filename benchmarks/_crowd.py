"""What the crowd benchmarks share: the public vote sets, and every method behind one interface.

A method takes (X, votes, classifier) and gives a Result. The peers are imported when first used.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import KFold, cross_val_predict

from sklearn_noisyml import CrowdClassifier, DawidSkene, MultiLabelerOvASVC, Votes
from sklearn_noisyml.inspection import annotator_report

from ._common import data_dir


class Result(NamedTuple):
    labels: np.ndarray  # the consensus
    quality: pd.Series  # by annotator; higher is better
    predict: Callable | None


def load_crowd(name):
    """The votes and the true classes of dog or duck."""
    answers = pd.read_csv(data_dir() / "crowd" / name / "answer.csv")
    truth = pd.read_csv(data_dir() / "crowd" / name / "truth.csv", index_col="question")["truth"]
    columns = {"item": "question", "annotator": "worker", "label": "answer"}
    return Votes.from_long(answers, items=truth.index, **columns), truth.to_numpy()


def load_music():
    """Features, votes and true genres of all 1,000 songs. The 300 test songs have no votes."""
    folder = data_dir() / "crowd" / "music"
    songs = pd.concat(
        [pd.read_csv(folder / f"music_genre_{part}.csv", index_col="id") for part in ("gold", "test")]
    )
    columns = {"item": "Input.song", "annotator": "WorkerID", "label": "Answer.pred_label"}
    votes = Votes.from_long(pd.read_csv(folder / "mturk_answers.csv"), items=songs.index, **columns)
    return songs.drop(columns="class").to_numpy(), votes, songs["class"].to_numpy(dtype=object)


def agreement(votes, labels):
    """Each annotator's share of votes that equal `labels`."""
    frame = votes.to_frame()
    expected = pd.Series(labels, index=votes.items)[frame["item"]].to_numpy()
    return (frame["label"] == expected).groupby(frame["annotator"]).mean()


def crowd_kit_frame(votes):
    return votes.to_frame().rename(columns={"item": "task", "annotator": "worker"})


def _codes(votes):
    """The wide table of class positions that cleanlab and scikit-activeml take."""
    frame = votes.to_frame()
    frame["label"] = np.searchsorted(votes.classes, frame["label"].to_numpy()).astype(float)
    return frame.pivot(index="item", columns="annotator", values="label").loc[votes.items]


def _then_train(X, votes, classifier, labels, quality=None):
    predict = None if X is None else clone(classifier).fit(X, labels).predict
    return Result(labels, agreement(votes, labels) if quality is None else quality, predict)


def majority(X, votes, classifier):
    return _then_train(X, votes, classifier, np.asarray(votes))


def crowd_kit(name, **options):
    def method(X, votes, classifier):
        from crowdkit import aggregation

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            labels = getattr(aggregation, name)(**options).fit_predict(crowd_kit_frame(votes))
        return _then_train(X, votes, classifier, labels[votes.items].to_numpy().astype(votes.dtype))

    return method


def crowdlab(X, votes, classifier, rounds=2):
    """cleanlab's recipe: out-of-fold probabilities from the consensus so far, a better one, and again."""
    from cleanlab.multiannotator import get_label_quality_multiannotator

    labels, table = np.asarray(votes), _codes(votes)
    scorer = (
        classifier
        if hasattr(classifier, "predict_proba")
        else CalibratedClassifierCV(classifier, ensemble=False)
    )
    for _ in range(rounds):
        folds = KFold(5, shuffle=True, random_state=0)
        proba = cross_val_predict(scorer, X, labels, cv=folds, method="predict_proba")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = get_label_quality_multiannotator(
                table, proba, return_detailed_quality=False, verbose=False
            )
        labels = votes.classes[found["label_quality"]["consensus_label"].to_numpy(dtype=int)]
    return _then_train(X, votes, classifier, labels, found["annotator_stats"]["annotator_quality"])


def annotator_logistic(weights_prior):
    def method(X, votes, classifier):
        from skactiveml.classifier.multiannotator import AnnotatorLogisticRegression

        table, classes = _codes(votes), np.arange(len(votes.classes))
        # A little smoothing of the confusion matrices, which its default leaves out, helps it here.
        model = AnnotatorLogisticRegression(
            classes=classes,
            weights_prior=weights_prior,
            annot_prior_full=1.1,
            annot_prior_diag=1,
            random_state=0,
        ).fit(X, table.to_numpy())
        belief = np.log(model.predict_proba(X) + 1e-12)
        for item, annotator in zip(*np.nonzero(table.notna().to_numpy()), strict=True):
            belief[item] += np.log(model.Alpha_[annotator, :, int(table.iat[item, annotator])])
        labels = votes.classes[belief.argmax(axis=1)]
        return Result(
            labels, agreement(votes, labels), lambda new: votes.classes[model.predict(new).astype(int)]
        )

    return method


def dawid_skene(X, votes, classifier):
    model = DawidSkene().fit(votes)
    return _then_train(X, votes, classifier, model.labels_, annotator_report(model)["accuracy"])


def svm(**options):
    def method(X, votes, classifier):
        model = MultiLabelerOvASVC(**options).fit(X, votes)
        return Result(model.labels_, -pd.Series(model.annotator_penalties_, model.annotators_), model.predict)

    return method


def crowd_classifier(X, votes, classifier):
    model = CrowdClassifier(classifier, random_state=0).fit(X, votes)
    return Result(model.labels_, annotator_report(model)["accuracy"], model.predict)


FROM_VOTES_ALONE = {
    "majority": majority,
    "crowd-kit Dawid-Skene": crowd_kit("DawidSkene"),
    "crowd-kit GLAD": crowd_kit("GLAD"),
    "crowd-kit MACE": crowd_kit("MACE"),
    "DawidSkene": dawid_skene,
}
SLOW = ("crowd-kit GLAD", "crowd-kit MACE")  # left out of the cross-validation on Music
