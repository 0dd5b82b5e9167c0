"""Serial, threaded, loky and Dask runs agree exactly, and leave no trace."""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import torch
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from sklearn_noisyml import (
    CrowdClassifier,
    DenoisedClassifierCV,
    MultiLabelerOvASVC,
    NoisyLabelTransformer,
    RobustMultiLabelNet,
    make_pipeline,
)
from sklearn_noisyml.datasets import make_votes
from sklearn_noisyml.model_selection import robustness_curve

X = np.random.default_rng(0).normal(size=(150, 6))
TAGS = NoisyLabelTransformer(0.1, random_state=0).fit_transform((X[:, :3] > 0).astype(int))
VOTES = make_votes(X[:, :3].argmax(axis=1), error_rates=[0.1, 0.2, 0.4], random_state=0)


def in_a_passing_thread(function, *args):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


@pytest.fixture(autouse=True)
def several_threads(monkeypatch):
    """The suite's own limit of one thread would hide a count that is changed, or not shared out."""
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    before = torch.get_num_threads()
    # No `with` block: while one is open, threadpoolctl lets no other thread change OpenBLAS's count.
    blas = in_a_passing_thread(threadpool_limits, 2, "blas")
    openmp = ThreadpoolController().select(user_api="openmp").limit(limits=2)
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)
    openmp.restore_original_limits()
    in_a_passing_thread(blas.restore_original_limits)


def results(n_jobs):
    net = RobustMultiLabelNet(max_iter=4, random_state=0)
    pipe = make_pipeline(NoisyLabelTransformer(random_state=0), net)
    grid = {"robustmultilabelnet__loss": ["mae", "bce"]}
    searches = [
        GridSearchCV(pipe, grid, scoring="average_precision", cv=2, n_jobs=n_jobs).fit(X, TAGS),
        GridSearchCV(MultiLabelerOvASVC(), {"alpha": [0.01, 1]}, cv=2, n_jobs=n_jobs).fit(X, VOTES),
    ]
    return [
        *(search.cv_results_["mean_test_score"] for search in searches),
        robustness_curve(net, X, TAGS, noise_rates=[0, 0.2], cv=2, n_jobs=n_jobs, random_state=0),
        DenoisedClassifierCV(cv=2, n_jobs=n_jobs, random_state=0).fit(X, TAGS).predict_proba(X),
        CrowdClassifier(cv=2, n_jobs=n_jobs).fit(X, VOTES).label_proba_,
        MultiLabelerOvASVC(n_jobs=n_jobs).fit(X, VOTES).coef_,
    ]


def global_state():
    threads = torch.get_num_threads(), [pool["num_threads"] for pool in threadpool_info()]
    return threads, torch.get_rng_state().tolist(), joblib.hash(np.random.get_state())  # noqa: NPY002


def assert_equal_to_serial(parallel):
    for found, expected in zip(parallel, results(None), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_joblib_backends_equal_the_serial_run(backend):
    before = global_state()
    with joblib.parallel_config(backend):
        parallel = results(2)
    assert_equal_to_serial(parallel)
    assert global_state() == before


def test_threads_under_the_callers_own_limit_differ_by_rounding_at_most():
    with threadpool_limits(2), joblib.parallel_config("threading"):
        before = global_state()
        parallel = results(2)
        assert global_state() == before
    for found, expected in zip(parallel, results(None), strict=True):
        assert_allclose(found, expected, rtol=0, atol=1e-10)


def test_dask_workers_equal_the_serial_run_on_one_thread_each():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **settings) as cluster, Client(cluster) as client:
        with joblib.parallel_config("dask"):
            parallel = results(2)
        assert all(client.run(lambda: "sklearn_noisyml" in __import__("sys").modules).values())
        assert list(client.run(lambda: __import__("torch").get_num_threads()).values()) == [1, 1]
    assert_equal_to_serial(parallel)


def test_loky_workers_share_the_cores():
    counts = joblib.Parallel(2)(
        joblib.delayed(lambda: __import__("torch").get_num_threads())() for _ in range(2)
    )
    assert max(counts) <= max(1, joblib.cpu_count() // 2)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (RobustMultiLabelNet("bce", max_iter=2), TAGS),
        (DenoisedClassifierCV(cv=2), TAGS),
        (CrowdClassifier(), VOTES),
        (MultiLabelerOvASVC(), VOTES),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_unseeded_fit_leaves_no_trace_and_shows_a_bar_only_if_asked(model, y, capsys):
    before, features = global_state(), X.copy()
    model.fit(features, y)
    assert capsys.readouterr() == ("", "")
    assert global_state() == before
    assert_array_equal(features, X)
    model.set_params(verbose=True).fit(X, y)
    assert "%|" in capsys.readouterr().err
