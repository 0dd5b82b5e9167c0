"""The grid search over loss and noise rate, on the training splits, as a user writes it."""

import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler

from sklearn_noisyml import NoisyLabelTransformer, Pipeline, RobustMultiLabelNet

from ._common import show
from ._multilabel import DENSE_SETS, load


def main() -> None:
    noise, net = NoisyLabelTransformer(random_state=0), RobustMultiLabelNet(random_state=0)
    pipe = Pipeline([("scale", StandardScaler()), ("noise", noise), ("net", net)])
    grid = {"noise__noise_rate": [0, 0.3], "net__loss": ["mae", "mse", "bce"]}
    search = GridSearchCV(
        pipe, grid, scoring="f1_micro", cv=KFold(3, shuffle=True, random_state=0), n_jobs=-1
    )
    scores = {}
    for name in DENSE_SETS:
        results = pd.DataFrame(search.fit(*load(name)[:2]).cv_results_)
        scores[name] = results.groupby(["param_noise__noise_rate", "param_net__loss"])[
            "mean_test_score"
        ].mean()
    show("Micro-F1 on the clean held-out folds", pd.DataFrame(scores).rename_axis(["flipped", "loss"]))


if __name__ == "__main__":
    main()
