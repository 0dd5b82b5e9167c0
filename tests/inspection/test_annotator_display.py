import io
import sys
from itertools import pairwise

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_noisyml import DawidSkene, MajorityVote
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.inspection import AnnotatorDisplay

AWKWARD = [r"$\nocommand$", "<b>", "_w_1", "$5 or $6"]


@pytest.fixture(autouse=True)
def offscreen():
    matplotlib.use("agg")
    yield
    plt.close("all")


def report(accuracy, names=None, margin=0.05):
    accuracy = np.array(accuracy)
    columns = {"accuracy": accuracy, "accuracy_low": accuracy - margin, "accuracy_high": accuracy + margin}
    return pd.DataFrame({"n_votes": 20, **columns, "penalty": 2 - 2 * accuracy}, index=names)


def names_in(display):
    legend = display.ax_.get_legend()
    return legend.get_texts() if legend else display.ax_.get_yticklabels()


def test_simulated_annotators_are_drawn_worst_at_the_top():
    votes = make_votes([0, 1, 2] * 200, error_rates=[0.05, 0.5, 0.15, 0.3], random_state=0)
    display = AnnotatorDisplay.from_estimator(DawidSkene().fit(votes))
    assert [name.get_text() for name in names_in(display)] == ["1 (600)", "3 (600)", "2 (600)", "0 (600)"]
    assert display.points_.get_xdata() == pytest.approx([0.5, 0.7, 0.85, 0.95], abs=0.06)
    assert display.ax_.yaxis_inverted()


def test_points_and_intervals_are_the_reports_and_the_unknown_are_counted():
    given = report([0.75, np.nan, 0.5], ["a", "b", "c"], margin=0.25)
    before, ax = given.copy(), plt.subplots()[1]
    display = AnnotatorDisplay(given).plot(ax, c="red", ms=9)
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    assert_array_equal(display.points_.get_xydata(), [[0.5, 1], [0.75, 2]])
    assert_array_equal(display.intervals_.get_segments(), [[[0.25, 1], [0.75, 1]], [[0.5, 2], [1, 2]]])
    assert display.intervals_.get_color()[0, :3].tolist() == [1, 0, 0]
    assert "1 without evidence" in ax.get_xlabel()
    pd.testing.assert_frame_equal(given, before)


def test_highest_penalty_comes_first():
    display = AnnotatorDisplay(report([0.75, 0.5], ["a", "c"])).plot(kind="penalty")
    assert display.points_.get_xdata().tolist() == [1, 0.5]
    assert display.intervals_ is None


@pytest.mark.parametrize("n_annotators", [5, 60, 500])
def test_names_are_verbatim_apart_and_inside_the_figure(n_annotators):
    names = [*AWKWARD, *(f"{number}@{'long' * 30}.org" for number in range(n_annotators - 4))]
    display = AnnotatorDisplay(report(np.linspace(0.1, 0.9, n_annotators), names)).plot()
    display.figure_.savefig(io.BytesIO())  # fails if the first name is taken for a formula
    texts = names_in(display)
    assert len(texts) == (10 if n_annotators == 500 else n_annotators)
    assert all(text.get_text().startswith(name) for text, name in zip(texts, AWKWARD, strict=False))
    boxes = [text.get_window_extent() for text in texts]
    assert all(upper.y0 >= lower.y1 for upper, lower in pairwise(boxes))
    assert all(display.figure_.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_crowd_names_the_surely_bad_and_not_the_barely_seen():
    margin = np.where(np.arange(100) < 20, 0.8, 0.01)
    display = AnnotatorDisplay(report(np.linspace(0, 0.99, 100), margin=margin)).plot()
    assert [int(name.get_text().split(":")[0]) for name in names_in(display)] == list(range(20, 30))


@pytest.mark.parametrize(
    ("given", "kind", "message"),
    [
        (report([0.5]), "recall", "kind must be"),
        (report([0.5]).drop(columns="penalty"), "penalty", "MultiLabelerOvASVC"),
        (report([np.nan]), "accuracy", "CrowdClassifier"),
        (DawidSkene(), "accuracy", "annotator_report"),
    ],
)
def test_bad_request_is_refused_before_a_figure_opens(given, kind, message):
    with pytest.raises(ValueError, match=message):
        AnnotatorDisplay(given).plot(kind=kind)
    assert not plt.get_fignums()


def test_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        AnnotatorDisplay.from_estimator(DawidSkene())


def test_ratings_are_drawn_as_bias_and_error():
    votes = make_votes(
        np.arange(200.0), error_rates=[1, 2, 9], bias=[5, -5, 0], scale="interval", random_state=0
    )
    display = AnnotatorDisplay.from_estimator(MajorityVote().fit(votes))
    bias, error = display.report["bias"].to_numpy(), display.report["error"].to_numpy()
    assert_allclose(display.points_.get_xdata(), bias)
    assert_allclose(np.array(display.intervals_.get_segments())[:, :, 0].T, [bias - error, bias + error])
