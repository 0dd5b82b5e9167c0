import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from sklearn_noisyml import Consensus, CrowdClassifier, DawidSkene, LabelDenoiser, MajorityVote, Votes
from sklearn_noisyml.aggregation._gains import _gains
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.labeling import suggest_votes

pytestmark = pytest.mark.filterwarnings("error")
X, Y = make_blobs(300, centers=[[0, 0], [3, 0], [0, 3]], random_state=0)
RATES = pd.Series(np.linspace(0.05, 0.5, 6), list("abcdef"))
VOTES = make_votes(
    pd.Series(Y, [f"i{i}" for i in range(300)]), error_rates=RATES, votes_per_item=3, random_state=0
)


def test_the_gain_of_cases_worked_out_on_paper():
    belief = np.array([[[0.5, 0.5]], [[0.9, 0.1]], [[1.0, 0.0]]])
    # One vote cannot overturn 9 to 1. Two can, and the second is bought only if the first dissents.
    two_votes = (0.1 * 0.8**2 - 0.9 * 0.2**2) / (1 + 0.1 * 0.8 + 0.9 * 0.2)
    three_votes = (0.1 * 0.8**3 - 0.9 * 0.2**3) / (1 + 0.26 + 0.1)
    assert_allclose(
        _gains(belief, np.full((1, 2), 0.8), 1 - np.eye(2), np.zeros(3, dtype=int)),
        [0.3, max(two_votes, three_votes), 0],
    )


@pytest.mark.parametrize("Model", [MajorityVote, DawidSkene, Consensus])
def test_lists_open_items_best_first_for_annotators_who_are_free(Model):
    model = Model().fit(VOTES, gold=np.where(np.arange(300) < 20, Y, np.nan))
    todo = suggest_votes(model, 1000, random_state=0)
    assert todo.columns.tolist() == ["item", "annotator", "gain"]
    assert sorted(todo["item"]) == sorted(VOTES.items[20:]) and todo["gain"].round(10).is_monotonic_decreasing
    assert todo.merge(VOTES.to_frame(), on=["item", "annotator"]).empty
    assert (VOTES.to_frame().groupby("item")["label"].nunique()[todo["item"][:20]] > 1).all()
    assert suggest_votes(model, 20, random_state=0).equals(todo[:20])
    assert suggest_votes(model, 0).empty


def test_only_available_annotators_are_asked_and_new_ones_may_be():
    model, frame = Consensus().fit(VOTES), VOTES.to_frame()
    todo = suggest_votes(model, 1000, annotators=["f"])
    assert set(todo["item"]) == set(VOTES.items) - set(frame["item"][frame["annotator"] == "f"])
    assert set(todo["annotator"]) == {"f"}
    assert len(suggest_votes(model, 1000, annotators={"f", "new"})) == 300
    with pytest.raises(ValueError, match="annotators is empty"):
        suggest_votes(model, 1, annotators=[])


def test_the_annotator_is_missing_where_all_have_voted():
    todo = suggest_votes(Consensus().fit([[0, 1], [1, 1], [0, None]]), 3).set_index("item")["annotator"]
    assert todo.isna().sort_index().tolist() == [True, True, False] and todo[2] == 1


def test_rounds_save_votes_and_the_gains_add_up_to_what_is_put_right():
    rng, y = np.random.default_rng(0), np.arange(500) % 3
    table = make_votes(y, error_rates=np.linspace(0.05, 0.6, 12), random_state=0).to_frame()
    shuffled = table.sample(frac=1, random_state=0)
    start, even = (
        Votes.from_long(
            shuffled.groupby("item").head(k),
            item="item",
            annotator="annotator",
            label="label",
            items=range(500),
        )
        for k in (2, 3)
    )

    def run(choose):
        votes, promised = start, 0
        for seed in range(5):
            todo = choose(suggest_votes(Consensus().fit(votes), 100, random_state=seed), votes)
            votes, promised = (
                votes.append(table.merge(todo[["item", "annotator"]])),
                promised + todo["gain"].sum(),
            )
        return np.sum(Consensus().fit_predict(votes) == y), promised

    def anyone(todo, votes):
        free = table.merge(votes.to_frame(), how="left", indicator=True).query("_merge == 'left_only'")
        drawn = free.sample(frac=1, random_state=rng).groupby("item")["annotator"].first()
        return todo.assign(annotator=todo["item"].map(drawn))

    (chosen, promised), (random, _) = run(lambda todo, _: todo), run(anyone)
    assert chosen > random > np.sum(Consensus().fit_predict(even) == y)
    assert 0.5 < promised / (chosen - np.sum(Consensus().fit_predict(start) == y)) < 2


def test_items_without_votes_are_candidates_where_the_features_are_unsure():
    votes = Votes([[None if i < 150 else label, None] for i, label in enumerate(Y)])
    model = make_pipeline(CrowdClassifier(LogisticRegression())).fit(X, votes)
    top = suggest_votes(model, 20)["item"]
    assert np.mean(top < 150) > 0.6 and model[-1].label_proba_[top].max() < 0.9


def test_a_denoiser_knows_no_annotators():
    noisy = np.where(np.arange(300) % 5, Y, (Y + 1) % 3)
    model = LabelDenoiser().fit(noisy, LogisticRegression().fit(X, Y).predict_proba(X))
    todo = suggest_votes(model, 20)
    assert todo["annotator"].isna().all() and model.label_proba_[todo["item"]].max() < 0.9
    assert set(suggest_votes(model, 20, annotators=["a", "b"], random_state=0)["annotator"]) == {"a", "b"}
    with pytest.raises(ValueError, match="does not estimate label errors"):
        suggest_votes(LogisticRegression().fit(X, Y), 1)


def test_tags_and_numbers():
    tags = [
        [{"x", "y"}, {"x", "y"}, None],
        [{"x"}, {"y"}, None],
        [{"x"}, {"x", "y"}, None],
        [set(), set(), None],
    ]
    assert suggest_votes(Consensus().fit(tags), 2)["item"].tolist() == [1, 2]
    numbers = Votes([[1, 2, 3], [5, None, None], [7, 6, None]], scale="interval")
    assert suggest_votes(Consensus().fit(numbers), 3)["item"].tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("names", "message"), [(["0"], "'0' is known already"), ([0, None], "missing value")]
)
def test_a_name_that_would_pass_for_a_new_annotators_is_refused(names, message):
    with pytest.raises(ValueError, match=message):
        suggest_votes(Consensus().fit([[0, 1], [1, 1]]), 1, annotators=names)
