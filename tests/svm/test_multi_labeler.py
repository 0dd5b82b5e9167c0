import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr
from sklearn.datasets import make_blobs
from sklearn.exceptions import DataConversionWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_noisyml import Consensus, DawidSkene, MultiLabelerOvASVC, Votes
from sklearn_noisyml.datasets import make_votes

RATES = [0.05, 0.15, 0.3, 0.45, 0.6]
X, Y = make_blobs(150, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)
VOTES = make_votes(Y, error_rates=RATES, random_state=0)


def wide(votes):
    return (
        votes.to_frame().pivot(index="item", columns="annotator", values="label").to_numpy(float, copy=True)
    )


@parametrize_with_checks(
    [
        MultiLabelerOvASVC(solver="newton", reference="majority", class_weight="balanced"),
        MultiLabelerOvASVC(kernel="rbf", solver="quadprog", fit_intercept=False),
        MultiLabelerOvASVC(kernel="sigmoid", solver="newton"),
        MultiLabelerOvASVC(0.01, kernel="laplacian", solver="newton", reference="dawid_skene"),
        MultiLabelerOvASVC(kernel="precomputed", solver="newton"),
    ]
)
@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_penalties_of_the_majority_follow_the_papers_formula(n_classes):
    table = wide(make_votes(Y % n_classes, error_rates=RATES, votes_per_item=3, random_state=0))
    table[:10] = [[1, *[np.nan] * 4]] * 10  # lone votes, of which two have gold
    gold = [0, 1] + [None] * 148
    model = MultiLabelerOvASVC(reference="majority").fit(X, table, gold=gold)
    decision = model.decision_function(X)
    decision = np.column_stack([-decision, decision]) if n_classes == 2 else decision
    expected = np.empty((n_classes, 5))
    for k, t in np.ndindex(expected.shape):
        rows = [i for i in [0, 1, *range(10, 150)] if not np.isnan(table[i, t])]
        e, vote = decision[rows, k], np.where(table[rows, t] == k, 1, -1)
        slack = np.maximum(0, 1 - np.where(model.reference_labels_[rows] == k, 1, -1) * e)
        expected[k, t] = np.maximum(0, 1 - vote * e - slack).mean()
    assert_allclose(model.annotator_class_penalties_, expected)
    assert_allclose(model.annotator_penalties_, expected.mean(axis=0))
    assert_array_equal(model.labels_, [0, 1, *decision.argmax(axis=1)[2:]])


def test_with_gold_everywhere_a_penalty_is_a_weighted_share_of_wrong_votes():
    model = MultiLabelerOvASVC().fit(X, VOTES, gold=Y)
    margin = model.decision_function(X)[np.arange(150), Y]
    cost = np.maximum(0, 1 + margin - np.maximum(0, 1 - margin))
    wrong = np.average(wide(VOTES) != Y[:, None], axis=0, weights=cost + cost.max())
    assert_allclose(model.annotator_penalties_, 2 * wrong / 3)  # a wrong vote errs on two of three classes


def test_an_annotator_is_not_ranked_by_how_easy_their_items_were():
    """One errs on a tenth of the clearest items, and another on a quarter of the borderline ones."""
    x = np.linspace(-3, 3, 400)
    y = (x > 0).astype(int)
    on_clear = np.where(np.abs(x) > 1.5, y ^ (np.arange(400) % 10 == 0), np.nan)
    on_borderline = np.where(np.abs(x) < 0.3, y ^ (np.arange(400) % 4 == 0), np.nan)
    model = MultiLabelerOvASVC(0.1).fit(x[:, None], np.column_stack([y, y, on_clear, on_borderline]))
    assert_allclose(model.annotator_penalties_[2:], [0.1, 0.25], atol=0.05)


@pytest.mark.parametrize(("reference", "expected"), [("majority", VOTES), ("dawid_skene", None)])
def test_reference_labels_and_the_ranking_of_annotators(reference, expected):
    model = MultiLabelerOvASVC(reference=reference).fit(X, VOTES)
    assert_array_equal(
        model.reference_labels_, DawidSkene().fit_predict(VOTES) if expected is None else VOTES
    )
    assert_array_equal(model.annotator_penalties_.argsort(), range(5))


def test_the_features_settle_what_two_annotators_dispute():
    votes = make_votes(Y, error_rates=[0.25, 0.25], random_state=0)
    from_votes = np.mean(Consensus().fit_predict(votes) == Y)
    assert np.mean(MultiLabelerOvASVC().fit(X, votes).reference_labels_ == Y) > from_votes + 0.1
    noise = np.random.default_rng(0).normal(size=(150, 300))  # which the SVM could learn by heart
    assert np.mean(MultiLabelerOvASVC().fit(noise, votes).reference_labels_ == Y) > from_votes - 0.05


def test_rules_that_name_one_class_or_abstain_train_a_useful_model():
    fires = np.random.default_rng(0).random((150, 9)) < np.where(Y[:, None] == np.arange(9) % 3, 0.4, 0.02)
    model = MultiLabelerOvASVC().fit(X, np.where(fires, np.arange(9) % 3, np.nan))
    assert model.score(X, Y) > 0.9


def test_every_fold_of_a_search_gets_all_its_votes():
    pipeline = make_pipeline(StandardScaler(), MultiLabelerOvASVC())
    folds = cross_validate(pipeline, X, VOTES, return_estimator=True, return_indices=True)
    for fitted, train in zip(folds["estimator"], folds["indices"]["train"], strict=True):
        alone = MultiLabelerOvASVC().fit(StandardScaler().fit_transform(X[train]), wide(VOTES)[train])
        assert_allclose(fitted[-1].annotator_penalties_, alone.annotator_penalties_)
    search = GridSearchCV(MultiLabelerOvASVC(kernel="precomputed"), {"alpha": [0.01, 1]}, error_score="raise")
    assert search.fit(rbf_kernel(X), VOTES).score(rbf_kernel(X), Y) > 0.9


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_weights_count_as_repeated_items(kernel):
    weight = np.arange(150) % 3
    rows = np.repeat(np.arange(150), weight)
    weighted = MultiLabelerOvASVC(kernel=kernel).fit(X, VOTES, sample_weight=weight)
    repeated = MultiLabelerOvASVC(kernel=kernel).fit(X[rows], VOTES[rows])
    # The penalties follow the consensus's probabilities, which an iteration finds to about six digits.
    assert_allclose(weighted.annotator_class_penalties_, repeated.annotator_class_penalties_, atol=1e-5)
    assert_array_equal(weighted.labels_, repeated.predict(X))


def test_balanced_class_weights_are_sample_weights():
    y = np.minimum(np.arange(150) % 7, 2)
    expected = MultiLabelerOvASVC().fit(X, y, sample_weight=compute_sample_weight("balanced", y))
    assert_allclose(MultiLabelerOvASVC(class_weight="balanced").fit(X, y).coef_, expected.coef_)


def test_row_order_and_annotator_names_change_nothing():
    frame = VOTES.to_frame().sample(frac=1, random_state=0).assign(annotator=lambda f: -f["annotator"])
    renamed = Votes.from_long(frame, item="item", annotator="annotator", label="label", items=range(150))
    model, other = MultiLabelerOvASVC().fit(X, VOTES), MultiLabelerOvASVC().fit(X, renamed)
    assert_array_equal(model.coef_, other.coef_)
    assert_allclose(model.annotator_penalties_, other.annotator_penalties_[::-1])


@pytest.mark.parametrize("options", [{}, {"solver": "newton"}, {"solver": "newton", "kernel": "rbf"}])
def test_parallel_fits_and_pickles_agree(options):
    serial = MultiLabelerOvASVC(**options).fit(X, VOTES)
    parallel = pickle.loads(pickle.dumps(MultiLabelerOvASVC(n_jobs=2, **options).fit(X, VOTES)))
    assert_allclose(parallel.decision_function(X), serial.decision_function(X), atol=1e-10)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_items_and_annotators_without_votes(kernel):
    table = np.column_stack([wide(VOTES), np.full(150, np.nan)])
    table[:20] = np.nan
    model = MultiLabelerOvASVC(kernel=kernel).fit(X, table)
    expected = MultiLabelerOvASVC(kernel=kernel).fit(X[20:], table[20:])
    assert_allclose(model.decision_function(X), expected.decision_function(X))
    assert_array_equal(model.reference_labels_[:20], expected.predict(X[:20]))
    assert_array_equal(np.isnan(model.annotator_penalties_), [False] * 5 + [True])
    assert model.score(X[20:], table[20:]) == np.mean(Votes(table[20:]) == model.predict(X[20:]))


def test_one_annotator_is_trusted_and_gets_no_penalty():
    y = (np.arange(150) < 3).astype(int)
    with pytest.warns(DataConversionWarning):
        model = MultiLabelerOvASVC().fit(X, y[:, None])
    assert_array_equal(model.reference_labels_, y)
    assert np.isnan(model.annotator_penalties_).all()


def test_a_class_that_loses_every_majority_and_a_class_known_only_from_gold():
    table = np.column_stack([Y, Y, np.full(150, 7)])
    model = MultiLabelerOvASVC(reference="majority").fit(X, table, gold=[5] + [None] * 149)
    assert model.classes_.tolist() == [0, 1, 2, 5, 7]
    assert model.reference_labels_[0] == 5 and 7 not in model.predict(X)
    assert model.annotator_penalties_.argmax() == 2


def test_ids_in_another_order_than_the_features_are_pointed_out():
    votes = make_votes(pd.Series(Y, index=np.arange(150)[::-1]), error_rates=RATES, random_state=0)
    with pytest.raises(ValueError, match="another order"):
        MultiLabelerOvASVC().fit(pd.DataFrame(X), votes)


def test_auto_takes_quadprog_for_small_problems_and_a_refit_leaves_nothing_stale():
    model = MultiLabelerOvASVC().fit(X, Y)
    assert model.solver_ == "quadprog"
    model.set_params(kernel="rbf").fit(*make_blobs(501, random_state=0))
    assert model.solver_ == "newton" and not hasattr(model, "coef_")


def test_verbose_alone_prints(capsys):
    MultiLabelerOvASVC(solver="newton").fit(X, VOTES)
    assert capsys.readouterr() == ("", "")
    MultiLabelerOvASVC(solver="newton", verbose=True).fit(X, VOTES)
    assert "Newton steps" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "n_rows", "message"),
    [({"solver": "quadprog"}, 5001, "newton"), ({"kernel": "rbf"}, 20001, "Nystroem")],
)
def test_large_problems_are_refused_before_allocating(options, n_rows, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            MultiLabelerOvASVC(**options).fit(np.arange(n_rows)[:, None], np.arange(n_rows) % 2)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"X": X * np.nan}, "NaN"),
        ({"solver": "newton"}, {"X": X * 1e200}, "badly scaled"),
        ({}, {"X": X[1:]}, "149 rows.*150 items"),
        ({}, {"y": np.ones((150, 2))}, "only one class"),
        ({}, {"y": Votes([[{"a"}]] * 150)}, "CrowdClassifier"),
        ({}, {"y": Votes(Y / 2, scale="interval")}, "Consensus"),
        ({}, {"sample_weight": -np.ones(150)}, "negative"),
        ({}, {"gold": [0]}, "one entry for each"),
        ({"class_weight": {"cat": 2}}, {}, "class_weight names 'cat'"),
        ({"class_weight": {0: -1}}, {}, "not negative"),
        ({"kernel": "precomputed"}, {}, "square"),
        ({"kernel": "precomputed"}, {"X": np.triu(rbf_kernel(X))}, "not symmetric"),
        ({"kernel": lambda A, B: A}, {}, "one value for each"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_input_is_named(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        MultiLabelerOvASVC(**options).fit(**{"X": X, "y": VOTES, **arguments})


@pytest.mark.parametrize("reference", ["consensus", "majority"])
def test_penalties_rank_the_music_annotators(data_dir, reference):
    answers = pd.read_csv(data_dir / "crowd/music/mturk_answers.csv")
    songs = pd.read_csv(data_dir / "crowd/music/music_genre_gold.csv", index_col="id").drop(columns="class")
    columns = {"item": "Input.song", "annotator": "WorkerID", "label": "Answer.pred_label"}
    votes = Votes.from_long(answers, items=songs.index, **columns)
    model = MultiLabelerOvASVC(reference=reference).fit(StandardScaler().fit_transform(songs), votes)
    wrong = (answers["Answer.pred_label"] != answers["Input.true_label"]).groupby(answers["WorkerID"])
    busy = wrong.size() >= 20
    assert spearmanr(model.annotator_penalties_[busy], wrong.mean()[busy])[0] >= 0.65


@pytest.mark.parametrize("scale", [["low", "high"], ["low", "mid", "high"]])
def test_scorers_read_the_columns_of_an_ordinal_scale_rightly(scale):
    # Two votes that agree give the same reference on either scale.
    table = np.array(scale, dtype=object)[wide(VOTES).astype(int)[:, [0, 0, 1]] % len(scale)]
    ordinal, nominal = (
        MultiLabelerOvASVC(reference="majority").fit(X, votes)
        for votes in (Votes(table, scale="ordinal", classes=scale), Votes(table))
    )
    assert ordinal.classes_.tolist() == sorted(scale)
    assert_array_equal(ordinal.labels_, nominal.labels_)
    assert_allclose(ordinal.decision_function(X), nominal.decision_function(X))
    assert_allclose(ordinal.annotator_class_penalties_, nominal.annotator_class_penalties_)
