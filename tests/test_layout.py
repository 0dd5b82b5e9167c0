import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import sklearn_noisyml
from sklearn_noisyml import project

ROOT = Path(sklearn_noisyml.__file__).parent
# A module imports from its own layer and from those above it. Private top-level helpers come first.
LAYERS = [
    {"votes"},
    {"_target", "_result", "_core"},
    {"_crossfit", "noise", "losses"},
    {"aggregation"},
    {"svm", "neural_network", "embedding"},
    {"meta", "pipeline"},
    {"datasets", "metrics", "model_selection", "inspection", "labeling"},
    {"project"},
    {"review"},
    {"cli"},
    {"__init__", "__main__"},
]
FILES = sorted(path.relative_to(ROOT) for path in ROOT.rglob("*.py"))


def layer(name):
    for depth, names in enumerate(LAYERS):
        if name in names:
            return depth
    assert name.startswith("_"), f"give {name} a layer"
    return -1


def imports(file):
    package = ".".join(["sklearn_noisyml", *file.parent.parts])
    for node in ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("file", FILES, ids=str)
def test_imports_point_up_and_private_scikit_learn_names_stay_in_one_file(file):
    own = layer(file.parts[0].removesuffix(".py"))
    for top, *rest in imports(file):
        if top == "sklearn_noisyml":
            is_to_serve = file == Path("project/_project.py") and rest[0] == "review"  # for Project.review
            target = "__init__" if rest[0] in sklearn_noisyml.__all__ else rest[0]
            assert is_to_serve or layer(target) <= own, rest
        if top == "sklearn" and file.name != "_sklearn.py":
            assert not any(part.startswith("_") for part in rest), rest


@pytest.mark.parametrize("file", [file for file in FILES if file.parts[0] in ("cli", "review")], ids=str)
def test_the_fronts_use_only_the_public_names_of_project(file):
    for top, *rest in imports(file):
        if top == "sklearn_noisyml" and rest[0] == "project":
            assert len(rest) == 2 and rest[1] in project.__all__, rest
    for node in ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Attribute) and node.attr.startswith("_") and not node.attr.startswith("__"):
            is_the_librarys = node.attr in ("_asdict", "_replace", "_exit")  # public, despite their names
            assert is_the_librarys or ast.unparse(node.value) == "self", ast.unparse(node)


def test_importing_loads_neither_torch_nor_the_extras():
    code = (
        "import sys, sklearn_noisyml.datasets, sklearn_noisyml.inspection, sklearn_noisyml.metrics;"
        "print([name for name in ('torch', 'skorch', 'matplotlib', 'openpyxl') if name in sys.modules]"
        "+ [name for name in ('PIL', 'transformers', 'huggingface_hub') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
