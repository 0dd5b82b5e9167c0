"""Open what release 0.3.0 stored, by rewriting each estimator's state in today's format.

The state of an earlier format has been brought to format 3 before it comes here. Its private attributes are
plain data, in which a dict with the key ``"__part__"`` stands for one of our dataclasses.
"""

from collections.abc import Callable
from typing import Any

State = dict[str, Any]


def upgrade(cls: type, state: State) -> None:
    """Rewrite `state` in place. A user's subclass is upgraded as its base is."""
    for name, value in state.items():
        if name.startswith("_"):
            _upgrade_parts(value)
    for base in cls.__mro__:
        if base.__name__ in _ESTIMATORS:
            _ESTIMATORS[base.__name__](state)


def upgrade_votes(state: State) -> State:
    """The attributes of `Votes` of any release. They once had no scale, and did not say if they had ids."""
    if "_has_row_numbers" in state:
        return state
    items = state["items"]
    has_row_numbers = items.dtype.kind in "iu" and items.tolist() == list(range(len(items)))
    return {"scale": "nominal", **state, "_has_row_numbers": has_row_numbers}


def _upgrade_parts(value: Any) -> None:
    """Rewrite every part that `value` holds, the inner ones first."""
    if type(value) is list:
        for entry in value:
            _upgrade_parts(entry)
    elif type(value) is dict and "__part__" in value:
        for entry in value.values():
            _upgrade_parts(entry)
        if value["__part__"] in _PARTS:
            _PARTS[value["__part__"]](value)


def _embedder(state: State) -> None:
    """No prompt was added, and the steps after it have learnt from such vectors."""
    if "revision_" in state:
        state["prompt_"] = None


def _denoiser(state: State) -> None:
    """The noise "asymmetric" was another name for "auto"."""
    if state["noise"] == "asymmetric":
        state["noise"] = "auto"


def _result(fields: State) -> None:
    """One class held the results of all kinds, and marked those of the first two releases."""
    if fields.get("numbers") is not None:
        fields["__part__"] = "number result"
    elif fields.get("std") is not None:
        fields["__part__"] = "rating result"
    for name in ("estimate", "std", "bias", "error", "numbers", "suggested"):
        if fields.get(name) is None:
            fields.pop(name, None)
    fields.pop("is_format_1", None)
    fields.pop("is_format_2", None)


# The migrations of a part's fields, by the name under which it is stored.
_PARTS: dict[str, Callable[[State], None]] = {
    "result": _result,
}

# The migrations of an estimator's attributes, by the name of its class. The estimator may be unfitted.
_ESTIMATORS: dict[str, Callable[[State], None]] = {
    "Denoiser": _denoiser,
    "Embedder": _embedder,
}
