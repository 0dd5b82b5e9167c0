"""What a release stored opens, whole, in every later one.

Never rewrite a folder under stored/. When the fitted state changes, raise FORMAT, upgrade the old state in
sklearn_noisyml/_stored, and add a folder, with the oldest supported dependencies installed:

    python tests/test_stored_models.py write tests/stored/format-N
"""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression, Ridge

import sklearn_noisyml as noisyml
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import annotator_report, label_error_report

X = np.sin(np.arange(60)[:, None] * [1.0, 2.3, 3.7])
TAGS = pd.DataFrame(X[:, :2] > 0, columns=["calm", "loud"], index=[f"s{i}" for i in range(60)]).astype(int)
CLASSES = np.array(["jazz", "pop", "rock"])[X.argmax(axis=1)]
VOTED = [["jazz", "pop", "pop"], ["rock", None, "jazz"]]
FORMATS = {
    "pickle": (
        lambda obj, path: path.write_bytes(pickle.dumps(obj)),
        lambda path: pickle.loads(path.read_bytes()),
    ),
    "joblib": (lambda obj, path: joblib.dump(obj, path, compress=3), joblib.load),
    "skops": (
        lambda obj, path: skops.io.dump(obj, path, compression=8),
        lambda path: skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path)),
    ),
}


def fit_all():
    votes = make_votes(CLASSES, error_rates=[0.1, 0.2, 0.4], random_state=0)
    answers = pd.DataFrame(
        [(i, who, set(TAGS.columns[row == 1])) for who in "ab" for i, row in enumerate(TAGS.to_numpy())],
        columns=["item", "who", "tags"],
    )
    tag_votes = noisyml.Votes.from_long(answers, item="item", annotator="who", label="tags")
    net = noisyml.RobustMultiLabelNet(
        hidden_layer_sizes=(4,), max_iter=9, learning_rate_init=0.05, random_state=0
    )
    noise = noisyml.NoisyLabelTransformer(random_state=0)
    gold = np.where(np.arange(60) < 12, CLASSES, None)
    unknown = np.where(np.arange(60) < 12, 0, np.nan)
    return {
        "votes": votes,
        "tag votes": tag_votes,
        "noise": clone(noise).fit(TAGS),
        "pipeline": noisyml.make_pipeline(clone(noise), clone(net)).fit(X, TAGS),
        "noisy classifier": noisyml.NoisyLabelClassifier(net, noise).fit(X, CLASSES),
        "net": clone(net).set_params(batch_norm=True, loss="corrected", noise_rate=0.1).fit(X, CLASSES),
        "denoised": noisyml.DenoisedClassifierCV(cv=2, threshold="f1", random_state=0).fit(X, TAGS),
        "denoised classes": noisyml.DenoisedClassifierCV(LogisticRegression(), cv=2, random_state=0).fit(
            X, CLASSES
        ),
        "denoised with gold": noisyml.DenoisedClassifierCV(cv=2, random_state=0).fit(X, CLASSES, gold=gold),
        "refitted tags": noisyml.DenoisedClassifierCV(
            LogisticRegression(), cv=2, threshold="macro_f1", random_state=0
        ).fit(X, TAGS),
        "regressor": noisyml.DenoisedRegressorCV(Ridge(), cv=2, random_state=0).fit(
            X, 9 + X[:, 0] + 99 * (np.arange(60) == 20), gold=9 + X[:, 0] + unknown
        ),
        "ratings": noisyml.Votes(X, scale="interval"),
        "label denoiser": noisyml.LabelDenoiser().fit(CLASSES, softmax(2 * X + X[::-1], axis=1)),
        "majority": noisyml.MajorityVote().fit(votes),
        "dawid-skene": noisyml.DawidSkene().fit(tag_votes),
        "consensus": noisyml.Consensus([[0, 1]]).fit(votes, gold=gold),
        "consensus of numbers": noisyml.Consensus().fit(
            noisyml.Votes(X, scale="interval"), gold=X[:, 0] + unknown
        ),
        "svm": noisyml.MultiLabelerOvASVC().fit(X, votes),
        "kernel svm": noisyml.MultiLabelerOvASVC(kernel="rbf").fit(X, votes),
        "crowd": noisyml.CrowdClassifier(LogisticRegression(), cv=2).fit(X, votes),
        "crowd tags": noisyml.CrowdClassifier(LogisticRegression(), cv=2).fit(X, tag_votes),
    }


def observe(stored):
    """All that a user can get from an object, as plain lists."""
    if isinstance(stored, noisyml.Votes):
        rows = stored.to_frame().to_numpy().tolist()
        return {
            "rows": [[*row[:2], row[2] if stored.ndim == 1 else " ".join(sorted(row[2]))] for row in rows]
        }
    seen = {name: value for name, value in vars(stored).items() if name.endswith("_") and name[0] != "_"}
    seen = {name: value for name, value in seen.items() if not isinstance(value, BaseEstimator)}
    if hasattr(stored, "confusion_matrices_"):
        seen["confusion_matrices_"] = stored.confusion_matrices_
    is_numbers = hasattr(stored, "label_std_")
    new = VOTED if isinstance(stored, noisyml.Consensus) and not is_numbers else X[:8]
    for method in ("predict",) if is_numbers else ("predict", "predict_proba", "decision_function"):
        if hasattr(stored, method):
            seen[method] = getattr(stored, method)(new)
    if isinstance(stored, noisyml.NoisyLabelTransformer):
        seen["transform"] = stored.transform(TAGS)
    if isinstance(stored, noisyml.RobustMultiLabelNet):
        seen["net_"] = stored.net_.predict_proba(X[:8].astype(np.float32))
    if hasattr(stored, "annotators_"):
        seen["annotator_report"] = annotator_report(stored).sort_index()
    if hasattr(stored, "annotators_") or hasattr(stored, "label_error_proba_"):
        seen["label_error_report"] = label_error_report(stored).head(3)
    return {name: np.asarray(value).tolist() for name, value in seen.items()}


def assert_same(found, expected, where):
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, where)
    elif isinstance(expected, float):
        assert_allclose(found, expected, atol=1e-5, err_msg=where)
    else:
        assert found == expected, where


def write(folder):
    models = fit_all()
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, (dump, _) in FORMATS.items():
        dump(models, folder / f"models.{suffix}")
    (folder / "expected.json").write_text(
        json.dumps({name: observe(model) for name, model in models.items()})
    )
    return models


def is_computed_anew(release, model, fact):
    """What a release worked out wrongly on request is worked out by today's rules, from what it stored."""
    if fact == "annotator_report":
        return release in ("format-1", "format-2", "format-3")
    if fact == "label_error_report":
        return release == "format-1"
    is_prediction = isinstance(model, noisyml.Consensus) and fact.startswith("predict")
    return is_prediction and release in ("format-1", "format-2")


def check(folder):
    expected = json.loads((folder / "expected.json").read_text())
    for suffix, (_, load) in FORMATS.items():
        models = load(folder / f"models.{suffix}")
        for name, facts in expected.items():
            found = observe(models[name])
            for fact, value in facts.items():
                if is_computed_anew(folder.name, models[name], fact):
                    assert np.shape(found[fact]) == np.shape(value)
                    continue
                assert_same(found[fact], value, f"{fact} of {name} from {suffix}")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_public_class_opens_in_a_fresh_process(tmp_path):
    stored = {type(model).__name__ for model in write(tmp_path).values()}
    # Embedder needs a model, so tests/embedding stores it. A Project is saved as a folder.
    assert stored == set(noisyml.__all__) - {"make_pipeline", "Embedder", "Project"}
    named = skops.io.get_untrusted_types(file=tmp_path / "models.skops")
    assert "sklearn_noisyml.Votes" in named
    assert [name for name in named if name.startswith("sklearn_noisyml") and "._" in name] == []
    assert not re.search(rb"sklearn_noisyml[a-z_.]*\._", (tmp_path / "models.pickle").read_bytes())
    subprocess.run([sys.executable, __file__, "check", tmp_path], check=True)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3", "format-4"])
def test_released_formats_still_open(name):
    check(Path(__file__).parent / "stored" / name)


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
