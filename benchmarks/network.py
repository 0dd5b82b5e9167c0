"""How accurate and how fast is the network? ``python -m benchmarks.network [PART ...]``."""

import time
import warnings

import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from sklearn_noisyml import NoisyLabelTransformer, Pipeline, RobustMultiLabelNet

from ._cells import run_cells, summary
from ._common import data_dir, run_parts, show
from ._multilabel import DENSE_SETS, SETS, corrupt, load
from ._network_cost import gpu, memory, speed
from ._network_paper import paper, paper_quick
from ._network_words import words
from ._real import WITH_FEATURES, load_featured, read

TAG_ROWS = [
    ("clean", "mae"),
    ("30% flipped", "mae"),
    ("30% flipped", "bce"),
    ("30% flipped", "MLPClassifier"),
]
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def fit_tags(data: str, condition: str, model: str, seed: int) -> dict[str, float]:
    X, Y, X_test, Y_test = load(data)
    if model == "MLPClassifier":
        estimator = MLPClassifier(max_iter=200 if data in DENSE_SETS else 30, random_state=seed)
    else:
        estimator = RobustMultiLabelNet(model, random_state=seed)
    predicted = estimator.fit(X, corrupt(Y, condition, seed)).predict(X_test)
    return {"f1": f1_score(Y_test, predicted, average="micro")}


def tags() -> None:
    """The defaults, on clean tags and with 30% of the training entries flipped."""
    cells = [
        {"data": data, "condition": condition, "model": model, "seed": seed}
        for data in SETS
        for seed in range(5)
        for condition, model in TAG_ROWS
    ]
    results = run_cells("network_tags", cells, fit_tags)
    show("Micro-F1 on the clean test split", summary(results, "f1", ["condition", "model"]))


def fit_classes(data: str, model: str, seed: int) -> dict[str, float]:
    real = load_featured(data)
    if model == "logistic regression":
        grid, folds = {"C": [1e-4, 1e-3, 1e-2, 0.1, 1]}, KFold(5, shuffle=True, random_state=seed)
        estimator = GridSearchCV(LogisticRegression(max_iter=300), grid, cv=folds)
    else:
        estimator = RobustMultiLabelNet(model, random_state=seed)
    return {"accuracy": estimator.fit(real.X, real.noisy).score(real.X_test, real.y_test)}


def classes() -> None:
    """The defaults on each item's first real vote, beside a regression that is tuned on the same labels."""
    cells = [
        {"data": data, "model": model, "seed": seed}
        for data in WITH_FEATURES
        for model in ("mae", "bce", "logistic regression")
        for seed in range(5)
    ]
    results = run_cells("network_classes", cells, fit_classes)
    means = results.groupby(["model", "seed"], as_index=False, sort=False)["accuracy"].mean()
    results = pd.concat([results, means.assign(data="mean")])
    show("Accuracy on the true test labels", summary(results, "accuracy", ["model"]))


class TextClassifier(nn.Module):
    """A pretrained encoder whose top layers learn, and a linear layer on the mean of its tokens."""

    def __init__(self, name: str, n_trained: int) -> None:
        from transformers import AutoModel

        super().__init__()
        self.encoder = AutoModel.from_pretrained(name).requires_grad_(False)
        self.encoder.encoder.layer[-n_trained:].requires_grad_(True)
        self.head = nn.Linear(self.encoder.config.hidden_size, 2)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        tokens = self.encoder(input_ids, attention_mask).last_hidden_state * attention_mask[..., None]
        return self.head(tokens.sum(1) / attention_mask.sum(1, keepdim=True))


def text() -> None:
    """Fine-tune a pretrained encoder on polarity's sentences and each one's first vote."""
    from transformers import AutoTokenizer

    real, truth = load_featured("polarity"), read("polarity")[1]
    sentences = pd.read_csv(data_dir() / "real/polarity/text.csv", keep_default_na=False, index_col="item")
    tokenizer = AutoTokenizer.from_pretrained(TEXT_MODEL)
    X, X_test = (
        tokenizer(
            sentences.loc[truth.index[rows], "text"].tolist(),
            padding=True,
            truncation=True,
            max_length=32,
            return_token_type_ids=False,
            return_tensors="np",
        )
        for rows in (truth["split"] == "train", truth["split"] != "train")
    )
    net = RobustMultiLabelNet(
        module=TextClassifier,
        module__name=TEXT_MODEL,
        module__n_trained=2,
        learning_rate_init=2e-4,
        alpha=0.0,
        batch_size=32,
        max_iter=2,
        warm_up=1,
        early_stopping=False,
        random_state=0,
    )
    start = time.process_time()
    net.fit(X, real.noisy)
    seconds = time.process_time() - start
    print(f"\n{TEXT_MODEL} on polarity: accuracy {net.score(X_test, real.y_test):.3f}, {seconds:.0f} CPU s.")


def search() -> None:
    """The grid search over loss and noise rate, on the training splits, as a user writes it."""
    noise, net = NoisyLabelTransformer(random_state=0), RobustMultiLabelNet(random_state=0)
    pipe = Pipeline([("scale", StandardScaler()), ("noise", noise), ("net", net)])
    grid = {"noise__noise_rate": [0, 0.3], "net__loss": ["mae", "mse", "bce"]}
    searcher = GridSearchCV(
        pipe, grid, scoring="f1_micro", cv=KFold(3, shuffle=True, random_state=0), n_jobs=-1
    )
    scores = {}
    for name in DENSE_SETS:
        results = pd.DataFrame(searcher.fit(*load(name)[:2]).cv_results_)
        scores[name] = results.set_index([f"param_{name}" for name in grid])["mean_test_score"].sort_index()
    show("Micro-F1 on the clean held-out folds", pd.DataFrame(scores).rename_axis(["flipped", "loss"]))


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    run_parts([classes, text, tags, words, search, speed, memory, gpu, paper], only_by_name=[paper_quick])


if __name__ == "__main__":
    main()
