import io
import sys

import matplotlib
import pytest
from matplotlib import pyplot as plt
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_noisyml.inspection import RobustnessCurveDisplay

SCORES = {"noise_rates": [0.5, 0], "train_scores": [[6, 6], [9, 9]], "test_scores": [[1, 3], [4, 8]]}


@pytest.fixture(autouse=True)
def offscreen():
    matplotlib.use("agg")
    yield
    plt.close("all")


def legend_of(display):
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def test_curve_starts_at_the_cross_validated_score():
    X, y = load_iris(return_X_y=True)
    model, options = (
        make_pipeline(StandardScaler(), GaussianNB()),
        {"cv": StratifiedKFold(3), "scoring": "f1_macro"},
    )
    display = RobustnessCurveDisplay.from_estimator(
        model, X, y, noise_rates=[0, 0.9], random_state=0, **options
    )
    clean, noisy = display.lines_[0].get_ydata()
    assert clean == pytest.approx(cross_val_score(model, X, y, **options).mean())
    assert noisy < 1 / 3
    assert (legend_of(display), display.ax_.get_ylabel()) == (["GaussianNB"], "F1 macro")


def test_line_is_the_mean_and_band_one_deviation_in_order_of_rate():
    display = RobustnessCurveDisplay(**SCORES).plot()
    assert display.lines_[0].get_xydata().tolist() == [[0, 6], [0.5, 2]]
    corners = set(map(tuple, display.fill_between_[0].get_paths()[0].vertices.tolist()))
    assert corners == {(0, 4), (0, 8), (0.5, 1), (0.5, 3)}
    assert display.ax_.get_legend() is None


def test_estimators_share_axes_each_in_a_colour_with_its_name_verbatim():
    first = RobustnessCurveDisplay(**SCORES, name="_a").plot(score_type="both")
    first.ax_.axhline(5, label="chance")
    name = r"$\nocommand$ <b>"
    second = RobustnessCurveDisplay(**SCORES, name=name, score_name=name).plot(first.ax_)
    second.figure_.savefig(io.BytesIO())  # fails if the name is taken for a formula
    assert legend_of(second) == ["_a, test", "_a, train", "chance", name]
    assert first.lines_[1].get_ydata().tolist() == [9, 6]
    assert first.lines_[0].get_color() == first.lines_[1].get_color() != second.lines_[0].get_color()


def test_band_takes_the_colour_asked_for_the_line():
    display = RobustnessCurveDisplay(**SCORES).plot(line_kw={"c": "red"}, fill_between_kw={"alpha": 0.5})
    assert display.fill_between_[0].get_facecolor().tolist() == [[1, 0, 0, 0.5]]


def test_bad_request_is_refused_before_a_figure_opens():
    with pytest.raises(ValueError, match="score_type"):
        RobustnessCurveDisplay(**SCORES).plot(score_type="validation")
    with pytest.raises(ValueError, match="one row for each noise rate"):
        RobustnessCurveDisplay(**SCORES | {"noise_rates": [0.1]}).plot()
    assert not plt.get_fignums()


def test_missing_matplotlib_is_reported_before_any_fit(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        RobustnessCurveDisplay.from_estimator(None, None, None, noise_rates=[0])
