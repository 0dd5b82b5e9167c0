"""Open what the first release stored, by rewriting each estimator's state in the second's format."""

import sys
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

State = dict[str, Any]


class _Moved:
    """Takes in the fields of a private class that format 1 names."""

    name: str  # of today's part
    frozen: State  # the constants that acted on it at predict time, and are fields today

    def as_part(self) -> State:
        return {"__part__": self.name, **vars(self), **self.frozen}


def _stand_in(module: str, name: str, cls: type) -> None:
    """Let pickle and skops find `cls` in a module that is gone."""
    module = f"sklearn_noisyml.{module}"
    setattr(sys.modules.setdefault(module, ModuleType(module)), name, cls)


def register_moved_classes(per_label_classifier: type) -> None:
    _stand_in("meta._crowd_fit", "_OneATag", per_label_classifier)
    for module, name, frozen in [
        ("meta._scorer", "Scorer", {"sure": 1e-4}),
        ("meta._smoother", "Smoother", {}),
        ("noise._flips", "Flips", {"tail": 0.01}),
        ("noise._transitions", "Transitions", {}),
    ]:
        _stand_in(module, name, type(name, (_Moved,), {"name": name.lower(), "frozen": frozen}))


def upgrade(cls: type, state: State) -> None:
    """Rewrite `state` in place. A user's subclass is upgraded as its base is."""
    for base in cls.__mro__:
        if base.__name__ in _UPGRADES:
            _UPGRADES[base.__name__](state)


def _crowd_result(state: State, proba: str, **facts: Any) -> None:
    if "_votes" not in state:
        return
    votes = state.pop("_votes")
    state["_result"] = {
        "__part__": "result",
        "items": votes.items,
        "classes": votes.classes,
        "is_tags": votes.ndim == 2,
        "proba": state.pop(proba) if proba[0] == "_" else state[proba],
        "gold": state.pop("_gold"),
        "counted": state.pop("_counted"),
        "votes": votes,
        **facts,
    }


def _majority_vote(state: State) -> None:
    _crowd_result(state, "label_proba_", is_posterior=False)


def _dawid_skene(state: State) -> None:
    _crowd_result(state, "label_proba_")


def _svm(state: State) -> None:
    _crowd_result(state, "_reference_proba", is_posterior=False, penalties=state.get("annotator_penalties_"))
    if "intercept_" in state:
        state["alpha_"] = float(state["alpha"])


def _crowd_classifier(state: State) -> None:
    _crowd_result(state, "label_proba_", has_features=True)
    state["related"] = None
    if "estimator_" not in state:
        return
    model, classes = state["estimator_"], state["classes_"]
    if hasattr(model, "_scorer"):
        state["_scorer"] = model._scorer
    elif state["_result"]["is_tags"]:
        state["_scorer"] = _scorer([model], [np.arange(len(classes))], np.zeros(len(classes)), "multilabel")
    else:
        seen = np.searchsorted(classes, model.classes_)
        fits = ([], []) if _is_constant(model) else ([model], [seen])
        state["_scorer"] = _scorer(*fits, np.isin(np.arange(len(classes)), seen), "multiclass")


def _one_per_tag(state: State) -> None:
    models = state.get("estimators_", [])
    varied = [j for j, model in enumerate(models) if not _is_constant(model)]
    is_set = np.array([model.classes_[0] == 1 for model in models])
    state["classes_"] = np.arange(len(models))
    state["_scorer"] = _scorer(
        [models[j] for j in varied], [np.array([j]) for j in varied], is_set, "multilabel"
    )


def _is_constant(model: Any) -> bool:
    """Whether it stood in for a classifier that would have refused a single class."""
    return isinstance(model, DummyClassifier) and len(model.classes_) == 1


def _scorer(models: list[Any], columns: list[np.ndarray], is_set: np.ndarray, kind: str) -> State:
    constant = np.where(is_set, np.inf, -np.inf)
    return {"__part__": "scorer", "models": models, "columns": columns, "constant": constant, "kind": kind}


def _denoised(state: State) -> None:
    state["refit"] = False
    if "_noise_model" not in state:
        return
    state["_predictor"] = {
        "__part__": "predictor",
        "models": [[model.as_part() for model in models] for models in state.pop("_sources")],
        "limits": state.pop("_limits"),
        "link": state.pop("_noise_model").as_part(),
    }
    doubt, given, suggested = state["label_error_proba_"], state.pop("_given"), state.pop("_suggested")
    items, names, is_tags = state.pop("_items"), state.pop("_label_names"), state["_kind"] == "multilabel"
    answers = np.where(np.isnan(doubt), -1, given).reshape(len(doubt), -1)
    if is_tags:
        proba = np.where(np.isnan(doubt), suggested, np.abs(given - doubt))
    else:
        # Format 1 kept only the doubt and the likeliest class, which gets it unless it was given.
        each, doubt = (
            np.eye(len(state["classes_"])),
            np.where(np.isnan(doubt), given != suggested, doubt)[:, None],
        )
        others = np.where((given == suggested)[:, None], (1 - each[given]) / (len(each) - 1), each[suggested])
        proba = (1 - doubt) * each[given] + doubt * others
    state["_result"] = {
        "__part__": "result",
        "items": np.arange(len(proba)) if items is None else items,
        "classes": names if is_tags and names is not None else state["classes_"],
        "is_tags": is_tags,
        "proba": proba,
        "gold": np.full(answers.shape, -1),
        "counted": np.ones(len(proba), dtype=bool),
        "given": answers,
        "has_features": True,
    }


def _net(state: State) -> None:
    state |= {"transition_matrix": None, "sparse_output": False}
    if "_weights" not in state:
        return
    fp, fn = state["false_positive_rate_"], state["false_negative_rate_"]
    kind, matrix = state.pop("_kind"), None
    if fp is not None and kind == "binary":
        matrix = np.array([[1 - fp[0], fp[0]], [fn[0], 1 - fn[0]]])
    elif fp is not None and kind == "multiclass":
        matrix = np.where(np.eye(len(fn)), 1 - fn[:, None], fn[:, None] / (len(fn) - 1))
    correction = {"__part__": "net correction", "fp": fp, "fn": fn, "matrix": matrix}
    state["_module_params"], state["transition_matrix_"] = {}, matrix
    state["_problem"] = {
        "__part__": "net problem",
        "kind": kind,
        "classes": state["classes_"],
        "correction": None if fp is None else correction,
        "separate_sigmoids": True,
    }


_UPGRADES = {
    "PerLabelClassifier": _one_per_tag,
    "DenoisedClassifierCV": _denoised,
    "RobustMultiLabelNet": _net,
    "MajorityVote": _majority_vote,
    "DawidSkene": _dawid_skene,
    "MultiLabelerOvASVC": _svm,
    "CrowdClassifier": _crowd_classifier,
}
