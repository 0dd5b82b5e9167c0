"""Wrong numbers: ``python -m benchmarks.regression [PART ...]``."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import average_precision_score, root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_noisyml import DenoisedRegressorCV

from ._common import data_dir, run_parts, show

Table = tuple[np.ndarray, np.ndarray]
MODELS = {
    "trees": HistGradientBoostingRegressor(random_state=0),
    "ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 4, 13))),
}
ERRORS = ("none", "slips", "swaps")
SEEDS = range(3)
_N_GOLD, _N_ROWS = 200, 2000


def load_ames() -> Table:
    """Categories become their codes and missing values the median, as cleanlab takes only numbers."""
    table = pd.read_csv(data_dir() / "tables" / "ames.csv").drop(columns=["Order", "PID"])
    prices = table.pop("SalePrice").to_numpy(float)
    for name in table.select_dtypes(exclude="number"):
        table[name] = pd.factorize(table[name], sort=True)[0]
    return table.fillna(table.median()).to_numpy(float), prices


def load_statsmodels(name: str, target: str) -> Table:
    from statsmodels import datasets

    table = getattr(datasets, name).load_pandas().data
    table = table.sample(min(len(table), _N_ROWS), random_state=0)
    return pd.get_dummies(table.drop(columns=target)).to_numpy(float), table[target].to_numpy(float)


def simulate(kind: str) -> Table:
    rng = np.random.default_rng(0)
    X, scatter = rng.normal(size=(_N_ROWS, 8)), rng.normal(size=_N_ROWS)
    signal = (X[:, 0] + 0.7 * X[:, 1] + 0.5 * np.sin(2 * X[:, 2]) + 0.4 * X[:, 3] * X[:, 4]) / 1.35
    skewed = np.exp(5 + signal + 0.3 * scatter)
    targets = {
        "skewed": skewed,
        "counts": rng.poisson(np.exp(1 + 0.8 * signal)),
        "signed": 10 * signal + 3 * scatter,
        "zero-inflated": skewed * (X[:, 5] + rng.logistic(size=_N_ROWS) > 0.5),
        "heteroscedastic": 50 + 10 * signal + 2 * np.exp(0.8 * X[:, 6]) * scatter,
    }
    return X, targets[kind].astype(float)


def plant(truth: np.ndarray, errors: str, rng: np.random.Generator) -> np.ndarray:
    """Give 5% of the numbers a slip of unit, or let 20% change places."""
    y = truth.copy()
    rows = rng.permutation(len(y))[: round({"none": 0, "slips": 0.05, "swaps": 0.2}[errors] * len(y))]
    y[rows] = y[rows] * rng.choice([10, 0.1, 0.001], len(rows)) if errors == "slips" else y[np.roll(rows, 1)]
    return y


def _ours(model: Any, X: np.ndarray, y: np.ndarray, seed: int) -> tuple[Any, np.ndarray, np.ndarray]:
    fitted = DenoisedRegressorCV(model, random_state=seed).fit(X, y)
    return fitted, fitted.label_error_proba_, fitted.labels_ != y


def _cleanlab(model: Any, X: np.ndarray, y: np.ndarray, seed: int) -> tuple[Any, np.ndarray, np.ndarray]:
    from cleanlab.regression.learn import CleanLearning

    fitted = CleanLearning(clone(model), seed=seed).fit(X, y)
    issues = fitted.get_label_issues()
    return fitted, -issues["label_quality"].to_numpy(), issues["is_label_issue"].to_numpy()


def _compare(table: Table, model: Any, errors: str, seed: int) -> pd.DataFrame:
    X, X_test, truth, truth_test = train_test_split(*table, test_size=0.25, random_state=seed)
    y = plant(truth, errors, np.random.default_rng(seed))

    def error(fitted: Any) -> float:
        return root_mean_squared_error(truth_test, fitted.predict(X_test))

    best = error(clone(model).fit(X, truth))
    rows = {"plain": {"RMSE": error(clone(model).fit(X, y)) / best}}
    methods: dict[str, Callable] = {"ours": _ours, "cleanlab": _cleanlab}
    for name, fit in methods.items():
        start = time.process_time()
        fitted, suspicion, is_changed = fit(model, X, y, seed)
        rows[name] = {
            "seconds": time.process_time() - start,
            "RMSE": error(fitted) / best,
            "AP": np.nan if errors == "none" else average_precision_score(y != truth, suspicion),
            "% right changed": 100 * np.mean(is_changed[y == truth]),
        }
    return pd.DataFrame(rows).stack().dropna()


def _show(title: str, tables: dict[str, Table], model: str, kinds: tuple[str, ...] = ERRORS) -> None:
    rows = {
        (name, errors): sum(_compare(table, MODELS[model], errors, seed) for seed in SEEDS) / len(SEEDS)
        for name, table in tables.items()
        for errors in kinds
    }
    table = pd.DataFrame(rows).T.sort_index(axis=1)
    show(f"{title}, around the {model}. The test RMSE is over that of training on the true numbers", table)


def ames_ridge() -> None:
    _show("Ames", {"ames": load_ames()}, "ridge")


def ames_clean() -> None:
    _show("Ames", {"ames": load_ames()}, "trees", ("none",))


def ames_slips() -> None:
    _show("Ames", {"ames": load_ames()}, "trees", ("slips",))


def ames_swaps() -> None:
    _show("Ames", {"ames": load_ames()}, "trees", ("swaps",))


def other_targets() -> None:
    kinds = ("skewed", "counts", "signed", "zero-inflated", "heteroscedastic")
    real = {"randhie": "mdvis", "grunfeld": "invest", "modechoice": "invc"}
    tables = {"diabetes": load_diabetes(return_X_y=True)}
    tables |= {name: load_statsmodels(name, target) for name, target in real.items()}
    tables |= {kind: simulate(kind) for kind in kinds}
    _show("Other targets", tables, "ridge")


def _score_sensor(model: Any, X: np.ndarray, y: np.ndarray, truth: np.ndarray, seed: int) -> dict[str, float]:
    X, X_test, y, _, truth, truth_test = train_test_split(X, y, truth, test_size=0.25, random_state=seed)
    is_gold = np.arange(len(y)) < _N_GOLD  # the split has shuffled the rows
    overwritten, ours = np.where(is_gold, truth, y), DenoisedRegressorCV(model, random_state=seed)
    weight = f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"
    fits = {
        "no gold": clone(model).fit(X, y),
        "overwriting": clone(model).fit(X, overwritten),
        "gold × 10": clone(model).fit(X, overwritten, **{weight: np.where(is_gold, 10, 1)}),
        "gold alone": clone(model).fit(X[is_gold], truth[is_gold]),
        "ours": ours.fit(X, y, gold=np.where(is_gold, truth, np.nan)),
        "all true": clone(model).fit(X, truth),
    }
    return {name: root_mean_squared_error(truth_test, fit.predict(X_test)) for name, fit in fits.items()}


def sensor() -> None:
    folder = data_dir() / "real" / "air_co"
    X = pd.read_csv(folder / "features.csv", index_col="item")
    y, truth = (
        pd.read_csv(folder / name, index_col="item")["label"][X.index].to_numpy()
        for name in ("votes.csv", "truth.csv")
    )
    rows = {
        name: pd.DataFrame([_score_sensor(model, X.to_numpy(), y, truth, seed) for seed in SEEDS]).mean()
        for name, model in MODELS.items()
    }
    show(f"air_co with {_N_GOLD} gold: the test RMSE", pd.DataFrame(rows).T)


def main() -> None:
    run_parts([ames_clean, ames_slips, ames_swaps, ames_ridge, other_targets, sensor])


if __name__ == "__main__":
    main()
