"""The rivals of the crowd models, which are imported when first used."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict


def crowd_kit_frame(votes):
    return votes.to_frame().rename(columns={"item": "task", "annotator": "worker"})


def crowd_kit(name, votes):
    """The probabilities of one of crowd-kit's models, with its defaults."""
    from crowdkit import aggregation

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        proba = getattr(aggregation, name)().fit_predict_proba(crowd_kit_frame(votes))
    return proba.reindex(index=votes.items, columns=votes.classes).fillna(0).to_numpy(float)


def held_out_proba(classifier, X, labels):
    folds = KFold(5, shuffle=True, random_state=0)
    return cross_val_predict(classifier, X, labels, cv=folds, method="predict_proba")


def _table(votes):
    """The wide table of class positions that cleanlab takes."""
    item, annotator, answer = votes.codes
    table = np.full((len(votes), len(votes.annotators)), np.nan)
    table[item, annotator] = answer[:, 0]
    return pd.DataFrame(table, columns=votes.annotators)


def crowdlab(votes, proba, *, rank=False):
    """cleanlab's consensus and, if asked, each annotator's quality."""
    from cleanlab.multiannotator import get_label_quality_multiannotator

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = get_label_quality_multiannotator(
            _table(votes), proba, return_detailed_quality=False, return_annotator_stats=rank, verbose=False
        )
    labels = votes.classes[found["label_quality"]["consensus_label"].to_numpy(dtype=int)]
    return labels, found["annotator_stats"]["annotator_quality"] if rank else None


def activelab(votes, proba):
    """The positions of the items, in the order in which cleanlab would have them labelled again."""
    from cleanlab.multiannotator import get_active_learning_scores

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return np.argsort(get_active_learning_scores(_table(votes), proba)[0], kind="stable")


def snorkel(votes):
    """The probabilities of Snorkel's label model, with the settings of its tutorials."""
    from snorkel.labeling.model import LabelModel

    table = _table(votes).fillna(-1).to_numpy(int)
    model = LabelModel(cardinality=len(votes.classes), verbose=False)
    model.fit(table, n_epochs=500, seed=123, progress_bar=False)
    return model.predict_proba(table)
