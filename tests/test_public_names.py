"""A program written against a release keeps working. public_names.json only ever grows.

After adding a name or an argument, record it with: python tests/test_public_names.py
"""

import inspect
import json
from importlib import import_module
from pathlib import Path

RECORD = Path(__file__).with_name("public_names.json")
MODULES = [
    "",
    ".cli",
    ".datasets",
    ".inspection",
    ".labeling",
    ".losses",
    ".metrics",
    ".model_selection",
    ".pipeline",
]
# Defaults that changed on purpose: today's, and the released one, which is recorded and can still be passed.
CHANGED_DEFAULTS = {
    "sklearn_noisyml.MultiLabelerOvASVC": {
        "0:alpha='auto'": "0:alpha=0.01",
        "reference='consensus'": "reference='dawid_skene'",
    },
}


def arguments(function):
    """Each argument with its default, and its position unless it is keyword-only."""
    found = []
    for position, argument in enumerate(inspect.signature(function).parameters.values()):
        place = "" if argument.kind in (argument.KEYWORD_ONLY, argument.VAR_KEYWORD) else f"{position}:"
        default = "" if argument.default is argument.empty else f"={argument.default!r}"
        found.append(f"{place}{argument.name}{default}")
    return found


def public_names():
    names = {}
    for suffix in MODULES:
        module = import_module(f"sklearn_noisyml{suffix}")
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            names[path] = [CHANGED_DEFAULTS.get(path, {}).get(found, found) for found in arguments(value)]
            ours = [
                base
                for base in getattr(value, "__mro__", ())
                if base.__module__.startswith("sklearn_noisyml")
            ]
            for member in {m for base in ours for m in vars(base) if not m.startswith(("_", "set_"))}:
                attribute = getattr(value, member)
                names[f"{path}.{member}"] = arguments(attribute) if callable(attribute) else []
    return names


def test_no_public_name_or_argument_disappears_or_slips_in():
    recorded, current = json.loads(RECORD.read_text()), public_names()
    # Pipeline's constructor is scikit-learn's own, whose defaults vary with its version.
    current |= {name: recorded[name] for name in current if name.endswith(".Pipeline")}
    gone = [name for name in recorded if name not in current]
    gone += [
        f"{name}({a})" for name, known in recorded.items() for a in known if a not in current.get(name, known)
    ]
    assert not gone, "released programs use these"
    assert current == recorded, "keep it private, or record it for good"


if __name__ == "__main__":
    lines = (f" {json.dumps(name)}: {json.dumps(found)}" for name, found in sorted(public_names().items()))
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
