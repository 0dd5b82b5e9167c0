import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.utils import estimator_checks

from sklearn_noisyml import Consensus, DawidSkene, MajorityVote, Votes
from sklearn_noisyml.datasets import make_votes

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("model", [MajorityVote(), DawidSkene(), Consensus()], ids=repr)
COLUMNS = {"item": "item", "annotator": "annotator", "label": "label"}
Y = np.arange(300) % 3
VOTES = make_votes(Y, error_rates=np.linspace(0.05, 0.6, 8), votes_per_item=3, random_state=0)


def draw(confusion, y, rng, votes_per_item=None):
    """A wide table from one confusion matrix per annotator."""
    table = (rng.random((len(confusion), len(y), 1)) > confusion[:, y].cumsum(axis=2)).sum(axis=2).T
    rank = rng.random(table.shape).argsort(axis=1)
    return np.where(rank < (votes_per_item or len(confusion)), table, np.nan)


def test_majority_gives_the_shares_and_fills_unanswered_items_with_the_commonest_class():
    model = MajorityVote().fit([["a", "b", "b"], ["b", "a", None], [None] * 3, [None, "b", None]])
    assert model.labels_.tolist() == ["b", "a", "b", "b"]
    assert_allclose(model.label_proba_[[0, 1, 3]], [[1 / 3, 2 / 3], [0.5, 0.5], [0, 1]])
    assert_array_equal(MajorityVote().fit_predict(VOTES), VOTES)


def test_dawid_skene_recovers_the_confusion_matrices_and_reads_an_adversary_backwards():
    rng = np.random.default_rng(0)
    confusion = 0.6 * np.eye(3) + 0.4 * rng.dirichlet([1, 1, 1], size=(6, 3))
    confusion[0] = np.roll(confusion[0], 1, axis=1)
    y = rng.integers(3, size=6000)
    table = draw(confusion, y, rng)
    model = DawidSkene().fit(table)
    assert_allclose(model.confusion_matrices_, confusion, atol=0.04)
    bayes = sum(np.log(confusion[t][:, table[:, t].astype(int)]) for t in range(6)).argmax(axis=0)
    assert np.mean(model.labels_ == y) > np.mean(bayes == y) - 0.005 > np.mean(Votes(table) == y)


@pytest.mark.parametrize("seed", range(5))
def test_annotators_with_a_favourite_class_do_not_collapse_the_consensus(seed):
    rng = np.random.default_rng(seed)
    confusion = np.tile(0.7 * np.eye(5) + 0.06, (16, 1, 1))
    confusion[:8] = 0.5 * confusion[:8] + 0.5 * np.eye(5)[rng.choice([0, 0, 0, 1], size=8), None]
    y = rng.integers(5, size=600)
    table = draw(confusion, y, rng, votes_per_item=2)
    assert np.mean(DawidSkene().fit_predict(table) == y) > np.mean(Votes(table) == y)


@both
def test_row_order_and_annotator_names_change_nothing(model):
    frame = VOTES.to_frame().sample(frac=1, random_state=0).assign(annotator=lambda f: -f["annotator"])
    shuffled = Votes.from_long(frame, **COLUMNS)
    first, second = clone(model).fit(VOTES), clone(model).fit(shuffled)
    assert_array_equal(first.labels_[shuffled.items], second.labels_)
    assert_allclose(first.label_proba_[shuffled.items], second.label_proba_)
    assert_allclose(first.confusion_matrices_, second.confusion_matrices_[::-1])


@both
def test_an_exact_tie_goes_to_the_first_class_in_any_order_of_the_annotators(model):
    for order in itertools.permutations(range(3)):
        table = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1]])[:, order]
        assert clone(model).fit_predict(table).tolist() == [0, 0, 0]


@both
@pytest.mark.parametrize("n_annotators", [1, 20])
def test_lone_votes_stand_and_make_nobody_look_perfect(model, n_annotators):
    y = (np.arange(400) < 4).astype(int)
    model = clone(model).fit(make_votes(y, error_rates=[0] * n_annotators, votes_per_item=1, random_state=0))
    assert_array_equal(model.labels_, y)
    assert model.confusion_matrices_[:, 1, 1].max() < 0.9


def test_a_few_overlaps_or_one_missed_gold_question_do_not_erase_a_rare_class():
    y = (np.arange(400) % 40 == 39).astype(float)
    table = np.column_stack([y, np.where(np.arange(400) < 10, y, np.nan)])
    assert_array_equal(DawidSkene().fit_predict(table), y)
    assert_array_equal(DawidSkene().fit_predict(y, gold=[1] + [None] * 399)[1:], y[1:])


def test_gold_exposes_a_majority_of_liars():
    y = np.arange(200) % 2
    votes = make_votes(y, error_rates=[0.9, 0.9, 0.1], random_state=0)
    gold = np.where(np.arange(200) < 100, y, np.nan)
    assert np.mean(DawidSkene().fit_predict(votes, gold=gold)[100:] == y[100:]) > 0.9


@both
def test_gold_is_never_overruled_even_for_a_class_without_votes(model):
    table = [["b", "b"], ["b", "b"], [None, None], ["c", "c"]]
    model = clone(model).fit(table, gold=pd.Series(["a", None, "c", np.nan]))
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.labels_[[0, 2]].tolist() == ["a", "c"]
    assert_array_equal(model.label_proba_[0], [1, 0, 0])


def test_minus_one_in_gold_is_a_class_only_if_the_votes_have_it():
    assert MajorityVote().fit_predict([[0, 0], [1, 1]], gold=[-1, 0]).tolist() == [0, 0]
    assert MajorityVote().fit_predict([["a"], ["b"]], gold=np.array([-1, "a"])).tolist() == ["a", "a"]
    assert MajorityVote().fit_predict([[1, 1], [-1, -1]], gold=[-1, 1]).tolist() == [-1, 1]
    assert MajorityVote().fit_predict([[{"x"}], [{"y"}]], gold=[[-1, 1], [-1, -1]]).tolist() == [
        [1, 1],
        [0, 1],
    ]


@both
def test_a_constant_annotator_an_idle_one_and_a_single_class(model):
    model = clone(model).fit(np.column_stack([Y, Y, Y * 0, Y * np.nan]))
    assert_array_equal(model.labels_, Y)
    assert_allclose(model.confusion_matrices_.sum(axis=2), 1)
    assert clone(model).fit_predict([["a", "a", "a"], ["a", None, "a"]]).tolist() == ["a", "a"]


def test_multi_label_votes_recover_tags_that_most_annotators_miss():
    rng = np.random.default_rng(0)
    tags, miss = rng.random((400, 5)) < 0.3, [0.2, 0.5, 0.7, 0.7]
    votes = Votes([[set(np.flatnonzero(row & (rng.random(5) > rate))) for rate in miss] for row in tags])
    model = DawidSkene().fit(votes)
    assert_array_equal(MajorityVote().fit_predict(votes), votes)
    assert model.label_proba_.shape == (400, 5)
    assert_allclose(model.confusion_matrices_[:, :, 1, 0].mean(axis=1), miss, atol=0.06)
    assert f1_score(tags, model.labels_, average="micro") > 0.9 > 0.6 > f1_score(tags, votes, average="micro")


@both
@pytest.mark.parametrize("gold", [[{"y"}, None], ["y", np.nan], [["y"], None], [[0, 1], [np.nan, np.nan]]])
def test_spellings_of_multi_label_gold(model, gold):
    votes = Votes([[{"x"}, {"x"}, {"x"}], [{"x", "y"}] * 3])
    assert clone(model).fit_predict(votes, gold=gold)[0].tolist() == [0, 1]


@both
def test_follows_the_estimator_conventions(model):
    for check in ("no_attributes_set_in_init", "get_params_invariance", "set_params", "estimator_cloneable"):
        getattr(estimator_checks, f"check_{check}")(type(model).__name__, model)
    fitted = clone(model).fit(VOTES)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).label_proba_, fitted.label_proba_)


def test_the_iteration_limit_warns_and_verbose_shows_progress(capsys):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert DawidSkene(max_iter=2, verbose=True).fit(VOTES).n_iter_ == 2
    assert "Dawid-Skene" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("votes", "gold", "message"),
    [
        (VOTES, [0, 1], "one entry for each of the 300"),
        (VOTES, ["cat"] * 300, "same kind"),
        (VOTES, np.zeros((300, 2)), "vector of classes"),
        (Votes([["a"], ["b"]]), np.array(["a", np.nan]), "the text 'nan'"),
        (Votes([[{"x"}, {"y"}]]), [{"z"}], "sets of the tags"),
        (Votes([[{"x"}, {"y"}]]), [[0, 2]], "0/1 matrix"),
        (Votes([[{"x"}, {"y"}]]), pd.DataFrame({"y": [1], "z": [0]}), "do not match"),
        (Votes([[None], [1]])[:1], None, "no votes"),
        (np.arange(6000).repeat(3).reshape(6000, 3), None, "free text"),
    ],
)
def test_bad_input_is_named(votes, gold, message):
    with pytest.raises(ValueError, match=message):
        DawidSkene().fit(votes, gold=gold)


def test_gold_that_is_lost_between_numbers_and_text_as_ids_is_named():
    votes = Votes(pd.DataFrame({"a": [0, 1, 1], "b": [0, 1, 0]}, index=["7", "8", "9"]))
    with pytest.warns(UserWarning, match=r"no checked label.*without it"):
        DawidSkene().fit(votes, gold=pd.Series({9: 1}).reindex(votes.items))
    assert DawidSkene().fit_predict(votes, gold=pd.Series({9: 0, 7: 1, 8: 0})).tolist() == [1, 0, 0]


@pytest.mark.parametrize(("name", "floor"), [("duck", 0.885), ("dog", 0.83)])
def test_real_crowds(data_dir, name, floor):
    truth = pd.read_csv(data_dir / "crowd" / name / "truth.csv", index_col="question")["truth"]
    answers = pd.read_csv(data_dir / "crowd" / name / "answer.csv")
    votes = Votes.from_long(answers, item="question", annotator="worker", label="answer", items=truth.index)
    assert np.mean(DawidSkene().fit_predict(votes) == truth) >= floor
