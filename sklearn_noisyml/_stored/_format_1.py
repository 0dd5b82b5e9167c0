"""Open what the first release stored, by rewriting each estimator's state in today's format."""

from typing import Any

State = dict[str, Any]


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
        "is_format_1": True,
        **facts,
    }


def _majority_vote(state: State) -> None:
    _crowd_result(state, "label_proba_", is_posterior=False)


def _dawid_skene(state: State) -> None:
    _crowd_result(state, "label_proba_")


def _svm(state: State) -> None:
    _crowd_result(state, "_reference_proba", is_posterior=False, penalties=state.get("annotator_penalties_"))


def _crowd_classifier(state: State) -> None:
    _crowd_result(state, "label_proba_", has_features=True)


def _net(state: State) -> None:
    state["transition_matrix"] = None
    if "_weights" in state:
        state["_softmax"], state["transition_matrix_"] = False, None


_UPGRADES = {
    "RobustMultiLabelNet": _net,
    "MajorityVote": _majority_vote,
    "DawidSkene": _dawid_skene,
    "MultiLabelerOvASVC": _svm,
    "CrowdClassifier": _crowd_classifier,
}
