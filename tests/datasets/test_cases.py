"""Made-up files as users bring them, each with its right result in inputs/cases.json."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from sklearn_noisyml.datasets import load_arff, load_votes

INPUTS = Path(__file__).parent / "inputs"
CASES = json.loads((INPUTS / "cases.json").read_text(encoding="utf-8"))


def cases(*keys):
    chosen = [case for case in CASES if any(key in case for key in keys)]
    return pytest.mark.parametrize("case", chosen, ids=[case["file"] for case in chosen])


def load(case):
    reader = load_arff if case["file"].startswith("arff") else load_votes
    return reader(INPUTS / case["file"], **case.get("options", {}))


@cases("votes")
def test_votes_are_those_written_down(case):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        votes = load(case)
    found = [
        [i, a, sorted(v) if isinstance(v, frozenset) else v]
        for i, a, v in votes.to_frame().to_numpy().tolist()
    ]
    assert sorted(found) == sorted(case["votes"])
    for name in {"items", "annotators"} & set(case):
        assert getattr(votes, name).tolist() == case[name]
    assert len(caught) == ("warns" in case)
    for word in case.get("warns", ()):
        assert word in str(caught[0].message)
        assert caught[0].filename == __file__


@cases("data")
def test_arff_matrices_are_those_written_down(case):
    bunch = load(case)
    data = bunch.data.toarray() if sparse.issparse(bunch.data) else bunch.data
    np.testing.assert_array_equal(data, np.array(case["data"], dtype=float))
    np.testing.assert_array_equal(bunch.target, np.array(case["target"], dtype=float))
    assert bunch.target_names == case["target_names"]


@cases("error")
def test_refusal_names_the_cause(case):
    with pytest.raises(ValueError) as caught:
        load(case)
    for word in case["error"]:
        assert word in str(caught.value)
