"""The network with its defaults, on clean labels and with 30% of the training entries flipped."""

from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier

from sklearn_noisyml import RobustMultiLabelNet

from ._cells import run_cells, summary
from ._common import show
from ._multilabel import DENSE_SETS, SETS, corrupt, load

ROWS = [("clean", "mae"), ("30% flipped", "mae"), ("30% flipped", "bce"), ("30% flipped", "MLPClassifier")]


def run(data: str, condition: str, model: str, seed: int) -> dict[str, float]:
    X, Y, X_test, Y_test = load(data)
    if model == "MLPClassifier":
        estimator = MLPClassifier(max_iter=200 if data in DENSE_SETS else 30, random_state=seed)
    else:
        estimator = RobustMultiLabelNet(model, random_state=seed)
    return {
        "f1": f1_score(Y_test, estimator.fit(X, corrupt(Y, condition, seed)).predict(X_test), average="micro")
    }


def main() -> None:
    cells = [
        {"data": data, "condition": condition, "model": model, "seed": seed}
        for data in SETS
        for seed in range(5)
        for condition, model in ROWS
    ]
    show(
        "Micro-F1 on the clean test split",
        summary(run_cells("net_accuracy", cells, run), "f1", ["condition", "model"]),
    )


if __name__ == "__main__":
    main()
