"""A program that follows the manual keeps working. public_names.json holds the names that the manual shows.

After changing one of them on purpose, write the upgrade step in CHANGELOG.md, and record the change with:
python tests/test_public_names.py
"""

import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import pytest

RECORD = Path(__file__).with_name("public_names.json")
API_PAGE = Path(__file__).parents[1] / "doc" / "api.rst"


def shown_names():
    """What the manual's reference shows, by its path."""
    shown = {}
    directives = re.findall(r"^\.\. (currentmodule|auto\w+):: (\S+)", API_PAGE.read_text(), re.MULTILINE)
    for directive, name in directives:
        if directive == "currentmodule":
            current = import_module(name)
        elif directive == "automodule":
            module = import_module(name)
            shown |= {f"{name}.{member}": getattr(module, member) for member in module.__all__}
        else:
            shown[f"{current.__name__}.{name}"] = getattr(current, name)
    return shown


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
    for path, value in shown_names().items():
        # Pipeline's constructor is scikit-learn's own, whose defaults vary with its version.
        names[path] = [] if path.endswith(".Pipeline") else arguments(value)
        ours = [
            base for base in getattr(value, "__mro__", ()) if base.__module__.startswith("sklearn_noisyml")
        ]
        for member in {m for base in ours for m in vars(base) if not m.startswith(("_", "set_"))}:
            attribute = getattr(value, member)
            names[f"{path}.{member}"] = arguments(attribute) if callable(attribute) else []
    return names


def test_no_name_or_argument_of_the_manual_changes_unnoticed():
    assert public_names() == json.loads(RECORD.read_text())


def test_the_manual_shows_all_that_the_root_exports():
    exported = {f"sklearn_noisyml.{name}" for name in import_module("sklearn_noisyml").__all__}
    assert exported <= set(shown_names())


@pytest.mark.parametrize("value", shown_names().values(), ids=shown_names())
def test_the_source_can_be_looked_up(value):
    assert re.search(rf"^(class|def) {value.__name__}\b", inspect.getsource(value), re.MULTILINE)


if __name__ == "__main__":
    lines = (f" {json.dumps(name)}: {json.dumps(found)}" for name, found in sorted(public_names().items()))
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
