"""A tour on data that ship with scikit-learn."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, ShuffleSplit, train_test_split
from sklearn.preprocessing import StandardScaler

from ..datasets import make_votes
from ..inspection import annotator_report
from ..labeling import suggest_checks
from ..meta import DenoisedClassifierCV
from ..neural_network import RobustMultiLabelNet
from ..noise import NoisyLabelTransformer
from ..pipeline import Pipeline
from ..svm import MultiLabelerOvASVC


def losses_under_noise(X: np.ndarray, digit: np.ndarray) -> None:
    tags = np.column_stack([digit % 2 == 0, digit >= 5, np.isin(digit, [2, 3, 5, 7])]).astype(int)
    pipe = Pipeline(
        [
            ("scale", StandardScaler()),
            ("noise", NoisyLabelTransformer(random_state=0)),
            ("net", RobustMultiLabelNet(random_state=0)),
        ]
    )
    grid = {"noise__noise_rate": [0, 0.3], "net__loss": ["mae", "mse", "bce"]}
    split = ShuffleSplit(1, test_size=1 / 3, random_state=0)
    print(
        "Digits tagged even, large and prime. Micro-F1 on clean rows, by the share of training tags flipped:"
    )
    results = GridSearchCV(pipe, grid, scoring="f1_micro", cv=split, refit=False).fit(X, tags).cv_results_
    table = pd.DataFrame(results).pivot(
        index="param_net__loss", columns="param_noise__noise_rate", values="mean_test_score"
    )
    print(table.rename_axis(index="loss", columns="flipped").round(3), flush=True)


def whom_to_trust(X: np.ndarray, digit: np.ndarray) -> None:
    X, X_test, digit, digit_test = train_test_split(X / 16, digit, random_state=0)
    error_rates = np.array([0.05, 0.2, 0.35, 0.5, 0.65, 0.8])
    votes = make_votes(digit, error_rates=error_rates, votes_per_item=3, random_state=0)
    svm = GridSearchCV(MultiLabelerOvASVC(), {"alpha": [0.001, 0.01, 0.1]}).fit(X, votes).best_estimator_
    report = annotator_report(svm).join(pd.Series(1 - error_rates, votes.annotators, name="true_accuracy"))
    print("\nDigits labelled by 3 of 6 simulated annotators each, as the SVM sees them:")
    print(report.round(2).to_string())
    print(f"\nRight labels: majority {np.mean(votes == digit):.3f}, SVM {np.mean(svm.labels_ == digit):.3f}.")
    print(f"The SVM's accuracy on new digits is {svm.score(X_test, digit_test):.3f}.")


def review_loop(X: np.ndarray, digit: np.ndarray) -> None:
    # As careless people do, these labels confuse a kind of 7 with 1 every time, which no model can see.
    is_confused = (digit == 7) & (X[:, 28] > np.median(X[digit == 7, 28]))
    given = NoisyLabelTransformer(0.2, random_state=0).fit_transform(np.where(is_confused, 1, digit))
    model = DenoisedClassifierCV(LogisticRegression(max_iter=300), random_state=0)
    print(
        "\nDigits with simulated errors, some of them systematic. Right labels: "
        f"{np.mean(given == digit):.3f}."
    )

    def fit(step: str, gold: np.ndarray | None) -> None:
        model.fit(X / 16, given, gold=gold)
        print(
            f"{step}: {model.label_error_proba_.mean():.1%} seem wrong (truly "
            f"{np.mean(given != digit):.1%}). "
            f"Right labels after correction: {np.mean(model.labels_ == digit):.3f}.",
            flush=True,
        )

    fit("1. Estimate", gold=None)
    todo = suggest_checks(model, 200, random_state=0)["item"]
    print(f"2. Check the 200 suggested labels: {np.sum(given[todo] != digit[todo])} of them are wrong.")
    fit("3. Fit again", gold=np.where(np.isin(np.arange(len(digit)), todo), digit, np.nan))
    print("\nThe same for a table of your own: sklearn-noisyml labels TABLE --label COLUMN -o FOLDER")


def run_tour() -> None:
    digits = load_digits(return_X_y=True)
    losses_under_noise(*digits)
    whom_to_trust(*digits)
    review_loop(*digits)
