"""Text and pictures through pretrained encoders: ``python -m benchmarks.encoders [PART ...]``.

The first run downloads the default models and fills the user's cache of vectors.
"""

import contextlib
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from sklearn_noisyml import DenoisedClassifierCV, Embedder
from sklearn_noisyml.cli import main
from sklearn_noisyml.embedding._hub import DEFAULT_MODELS, find_model
from sklearn_noisyml.inspection import duplicate_report
from sklearn_noisyml.project.columns._duplicates import _spelling
from sklearn_noisyml.project.learning._classifier import choose_classifier

from ._common import data_dir, run_parts, show
from ._real import load_text

TEXT_SETS = ["agnews3", "youtube", "trec_rules", "css_emotion", "mbic", "babe_llm"]
MOST_TRAINING, MOST_TEST = 3000, 1000
N_CHECKS, N_COPIES = 200, 60


def run(*arguments: object) -> None:
    """The command in this process, which then loads each model only once."""
    with contextlib.redirect_stdout(io.StringIO()):
        if main(list(map(str, arguments))):
            raise SystemExit(f"{arguments} failed")


def split(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The distinct texts with their given and true labels: 70% to train on, and the rest to test."""
    data = load_text(name)
    texts = pd.read_csv(data_dir() / "real" / name / "text.csv", keep_default_na=False, index_col="item")
    table = texts.loc[data.truth.index, ["text"]].assign(label=data.noisy, truth=data.truth).astype(str)
    table = table.drop_duplicates("text").sample(frac=1, random_state=0)
    n_train = min(int(0.7 * len(table)), MOST_TRAINING)
    return table[:n_train].rename(index=str), table[n_train:][:MOST_TEST]


def labelme() -> pd.DataFrame:
    truth = pd.read_csv(data_dir() / "photos" / "labelme-truth.csv", index_col="item")["label"]
    paths = [str(data_dir() / "photos" / "labelme" / item) for item in truth.index]
    return pd.DataFrame({"path": paths, "label": truth.index.str.split("/").str[0], "truth": truth})


def reviewed(arguments: list[object], folder: Path, truth: pd.Series) -> dict[str, float]:
    """The share of wrong labels before and after the top of the sheet is answered from the truth."""

    def wrong() -> float:
        labels = pd.read_csv(folder / "labels.csv", dtype=str, keep_default_na=False).set_index("item")
        return np.mean(labels["label"] != truth[labels.index])

    run("labels", *arguments, "-o", folder)
    unchecked = wrong()
    sheet = pd.read_csv(folder / "review.csv", nrows=N_CHECKS, dtype=str, keep_default_na=False)
    sheet.assign(checked=truth[sheet["item"]].to_numpy()).to_csv(folder / "answered.csv", index=False)
    run("labels", *arguments, "-o", folder, "--checked", folder / "answered.csv")
    return {"wrong, no checks": unchecked, "wrong": wrong()}


def accuracy(folder: Path, texts: pd.Series, truth: pd.Series) -> float:
    return np.mean(joblib.load(folder / "model.joblib").predict(texts).astype(str) == truth)


def through_the_command(*options: str) -> None:
    rows = {}
    for name in [*TEXT_SETS, "hausa"]:
        train, test = split(name)
        with tempfile.TemporaryDirectory() as temporary:
            table, folder = Path(temporary) / "table.csv", Path(temporary) / "out"
            train[["text", "label"]].to_csv(table)
            rows[name] = {
                "given": np.mean(train["label"] != train["truth"]),
                **reviewed([table, "--label", "label", "--id", "item", *options], folder, train["truth"]),
                "test accuracy": accuracy(folder, test["text"], test["truth"]),
            }
    found = pd.DataFrame.from_dict(rows, orient="index")
    found.loc["mean without hausa"] = found.loc[TEXT_SETS].mean()
    show(f"Text after {N_CHECKS} checks {' '.join(options)}", found)


def text() -> None:
    through_the_command()


def words() -> None:
    through_the_command("--encoder", "none")


def intents() -> None:
    tables, rows = data_dir() / "tables", {}
    test = pd.read_csv(tables / "banking77-test.csv")
    for name, options in {"words": ["--encoder", "none"], "default": []}.items():
        with tempfile.TemporaryDirectory() as folder:
            run("labels", tables / "banking77.csv", "--label", "category", "-o", folder, *options)
            rows[name] = {"test accuracy": accuracy(Path(folder), test["text"], test["category"])}
    show("banking77, with no checks", pd.DataFrame.from_dict(rows, orient="index"))


def photos() -> None:
    table = labelme()
    with tempfile.TemporaryDirectory() as folder:
        found = reviewed([data_dir() / "photos" / "labelme"], Path(folder), table["truth"])
    given = np.mean(table["label"] != table["truth"])
    show(f"labelme after {N_CHECKS} checks", pd.DataFrame([{"given": given, **found}]))


def _sets() -> Iterator[tuple[str, str, pd.Series, pd.DataFrame]]:
    for name in TEXT_SETS:
        yield name, "text", (train := split(name)[0])["text"], train
    yield "labelme", "image", (table := labelme())["path"], table


def _datalab(X: np.ndarray, y: np.ndarray, issue: str, **inputs: object) -> object:
    from cleanlab import Datalab

    with contextlib.redirect_stdout(io.StringIO()):
        lab = Datalab({"y": y}, label_name="y")
        lab.find_issues(features=X, issue_types={issue: {}}, **inputs)
    return lab.get_issues(issue)


def errors() -> None:
    """Average precision for the wrong labels, without checks, from the same vectors and classifier."""
    rows = {}
    for name, kind, items, table in _sets():
        X = Embedder(kind).fit_transform(items)
        X = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum())
        y, is_wrong = pd.factorize(table["label"], sort=True)[0], table["label"] != table["truth"]
        shuffled = np.random.default_rng(0).permutation(len(y))
        classifier = choose_classifier(X[shuffled], y[shuffled], tries_trees=False).classifier()
        proba = cross_val_predict(classifier, X, y, method="predict_proba")
        doubts = {
            "ours": DenoisedClassifierCV(classifier, random_state=0).fit(X, y).label_error_proba_,
            "Datalab, same classifier": -_datalab(X, y, "label", pred_probs=proba)["label_score"],
            "Datalab, its neighbours": -_datalab(X, y, "label")["label_score"],
        }
        rows[name] = {who: average_precision_score(is_wrong, doubt) for who, doubt in doubts.items()}
    found = pd.DataFrame.from_dict(rows, orient="index")
    found.loc["mean"] = found.mean()
    show("Finding wrong labels: average precision", found)


def _altered(kind: str, item: str, number: int) -> object:
    """A simulated copy, in one of three ways for each kind."""
    if kind == "text":
        middle = len(item) // 2
        return [f"{item} !", item[:middle] + item[middle + 1 :], f"RT {item}"][number % 3]
    image = Image.open(item).convert("RGB")
    width, height = image.size
    if number % 3 == 0:
        image.save(file := io.BytesIO(), "JPEG", quality=60)
        return Image.open(file)
    return (
        image.resize((width * 3 // 4, height * 3 // 4))
        if number % 3 == 1
        else image.crop((4, 4, width, height))
    )


def _grouped(who: str, X: np.ndarray) -> dict[str, float]:
    group = duplicate_report(X).set_index("item")["group"].reindex(range(len(X))).to_numpy()
    return {
        f"{who}: copies": np.mean(group[:N_COPIES] == group[-N_COPIES:]),
        f"{who}: others": np.isfinite(group[N_COPIES:-N_COPIES]).sum(),
    }


def duplicates() -> None:
    """The share of simulated copies that are grouped with their original, and how many others are listed."""
    rows = {}
    for name, kind, items, _ in _sets():
        n_items = len(items)
        copies = [_altered(kind, item, number) for number, item in enumerate(items[:N_COPIES])]
        X = Embedder(kind).fit_transform([*items, *copies])
        theirs = _datalab(X, np.arange(len(X)) % 2, "near_duplicate")
        sets = theirs["near_duplicate_sets"][n_items:]
        rows[name] = {
            **_grouped("ours", X),
            "Datalab: copies": np.mean([original in found for original, found in enumerate(sets)]),
            "Datalab: others": theirs["is_near_duplicate_issue"][N_COPIES:n_items].sum(),
            **(_grouped("spelling", _spelling(pd.DataFrame([*items, *copies]))) if kind == "text" else {}),
        }
    show("Near-duplicates", pd.DataFrame.from_dict(rows, orient="index"))


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _directly(kind: str) -> Callable[[list[str]], object]:
    """The library's own way, in single precision and batches of 32."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import AutoModel
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    folder = str(find_model(DEFAULT_MODELS[kind]).folder)
    if kind == "text":
        return SentenceTransformer(folder, model_kwargs={"dtype": torch.float32}).encode
    processor, model = AutoImageProcessor.from_pretrained(folder), AutoModel.from_pretrained(folder)

    @torch.inference_mode()
    def encode(paths: list[str]) -> list[object]:
        batches = (paths[start : start + 32] for start in range(0, len(paths), 32))
        return [model(**processor(list(map(Image.open, one)), return_tensors="pt")) for one in batches]

    return encode


def speed() -> None:
    """Processor time with the models loaded, the least of three turns each."""
    rows = {}
    samples = {"text": split("youtube")[0]["text"][:600].tolist(), "image": labelme()["path"][:32].tolist()}
    for kind, items in samples.items():
        directly, turns = _directly(kind), []
        Embedder(kind, memory=False).fit_transform(items[:1])
        for _ in range(3):
            with tempfile.TemporaryDirectory() as cache:
                ours = Embedder(kind, memory=cache).fit_transform
                turns.append([_seconds(lambda: way(items)) for way in (directly, ours, ours)])  # noqa: B023
        library, first, second = np.min(turns, axis=0)
        rows[kind] = {"items a second": len(items) / first, "speed / library's": library / first}
        rows[kind]["second run / first"] = second / first
    show("Embedding", pd.DataFrame.from_dict(rows, orient="index"))


def _in_a_process(code: str) -> dict[str, float]:
    """The peak is read from Linux's /proc, as that of getrusage starts from the parent's."""
    code += "\nimport time; print(time.process_time(), open('/proc/self/status').read())"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    return {"seconds": float(words[0]), "GB": int(words[words.index("VmHWM:") + 1]) * 1024e-9}


def memory() -> None:
    """The peak of a whole process."""
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for number, path in enumerate(labelme()["path"][:128]):
            Image.open(path).resize((3000, 2000)).save(f"{folder}/{number}.jpg")
        for n_photos in (32, 128):
            rows[f"{n_photos} photos of 6 megapixels"] = _in_a_process(
                "from sklearn_noisyml import Embedder\n"
                f"paths = [{folder!r} + f'/{{i}}.jpg' for i in range({n_photos})]\n"
                "Embedder('image', memory=False).fit_transform(paths)"
            )
    show("Embedding", pd.DataFrame.from_dict(rows, orient="index"))


def many_rows() -> None:
    """Simulated rows, of which the last 1,000 are noisy copies of the first."""
    matrices = {
        "dense, 384 columns": "rng.standard_normal((99_000, 384), dtype='float32')",
        "sparse, 50,000 columns": "sparse.random(99_000, 50_000, 0.001, 'csr', random_state=rng)",
    }
    rows = {
        name: _in_a_process(
            "import numpy as np; from scipy import sparse\n"
            "from sklearn_noisyml.inspection import duplicate_report\n"
            f"rng = np.random.default_rng(0); X = {matrix}\n"
            "X = (sparse.vstack if sparse.issparse(X) else np.vstack)([X, X[:1000] * 1.1])\n"
            "assert len(duplicate_report(X)) == 2000"
        )
        for name, matrix in matrices.items()
    }
    show("duplicate_report on 100,000 rows", pd.DataFrame.from_dict(rows, orient="index"))


if __name__ == "__main__":
    run_parts([text, words, intents, photos, errors, duplicates, speed, memory, many_rows])
