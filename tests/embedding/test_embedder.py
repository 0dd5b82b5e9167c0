import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pytest
import skops.io
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from sklearn_noisyml import DenoisedClassifierCV, Embedder, make_pipeline

TEXTS = ["a cat", "two dogs", "a very long text about nothing", "a cat"]


def test_vectors_are_those_of_sentence_transformers(text_model):
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(text_model).encode(TEXTS, normalize_embeddings=True)
    assert_allclose(
        Embedder("text", model=text_model, batch_size=2).fit_transform(TEXTS), expected, atol=1e-6
    )


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        np.array,
        lambda texts: pd.Series(texts, index=[9, 8, 7, 6], dtype="category"),
        pd.DataFrame,
        polars.Series,
        polars.DataFrame,
        lambda texts: [[text] for text in texts],
    ],
)
def test_every_kind_of_column_gives_the_same(text_model, container):
    embedder = Embedder("text", model=Path(text_model)).fit(TEXTS)
    assert_array_equal(embedder.transform(container(TEXTS)), embedder.transform(TEXTS))


def test_missing_texts_are_empty_and_long_ones_are_cut(text_model):
    texts = ["", None, np.nan, pd.NA, "ab " * 32, "ab " * 10**6, "half \ud83d", 12, "12"]
    vectors = Embedder("text", model=text_model).fit_transform(texts)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    assert_allclose(vectors[[1, 2, 3, 5, 7]], vectors[[0, 0, 0, 4, 8]], atol=1e-6)
    assert Embedder("text", model=text_model, memory=False).fit_transform([]).shape == (0, 32)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("one text", r"Pass \[X\]"),
        (pd.DataFrame({"a": TEXTS, "b": TEXTS}), "2 columns"),
        ([b"bytes"], "Row 0 of X holds a bytes"),
        (["a", np.zeros((4, 4))], r'Row 1 .* Embedder\("image"\)'),
    ],
)
def test_what_is_no_column_of_texts_is_refused(text_model, X, message):
    with pytest.raises(ValueError, match=message):
        Embedder("text", model=text_model).fit_transform(X)


def test_a_search_around_folds_embeds_each_text_once(text_model, embedded):
    texts, y = [f"{word} {i}" for i in range(15) for word in ("aaaa", "zzzz")], [0, 1] * 15
    pipeline = make_pipeline(Embedder("text", model=text_model), LogisticRegression())
    model = DenoisedClassifierCV(pipeline, cv=2, random_state=0)
    search = GridSearchCV(model, {"estimator__logisticregression__C": [10, 100]}, cv=2).fit(texts, y)
    assert sorted(embedded) == sorted(texts)
    assert search.predict(["aaaa 77", "zzzz 77"]).tolist() == [0, 1]


def test_columns_are_named_in_a_column_transformer(text_model):
    steps = make_column_transformer((Embedder("text", model=text_model), ["text"])).set_output(
        transform="pandas"
    )
    found = steps.fit_transform(pd.DataFrame({"text": TEXTS}, index=list("wxyz")))
    assert found.shape == (4, 32) and found.columns[1] == "embedder__embedder1" and found.index[0] == "w"


def test_it_is_stored_without_weights_and_follows_its_model_to_another_folder(text_model, tmp_path):
    folder = shutil.copytree(text_model, tmp_path / "first")
    embedder = Embedder("text", model=str(folder), memory=False)
    expected = embedder.fit_transform(TEXTS)
    assert len(pickle.dumps(embedder)) < 1000
    loaded = skops.io.loads(skops.io.dumps(embedder), trusted=["sklearn_noisyml.Embedder"])
    moved = folder.rename(tmp_path / "second")
    with pytest.raises(OSError, match="neither a folder"):
        loaded.transform(TEXTS)
    assert_array_equal(loaded.set_params(model=moved).transform(TEXTS), expected)
    (moved / "config.json").write_text((moved / "config.json").read_text().replace('"gelu"', '"relu"'))
    with pytest.raises(OSError, match="not the one that the Embedder was fitted with"):
        loaded.transform(TEXTS)


def test_it_is_silent_and_leaves_the_random_state_alone(text_model, tmp_path, capfd):
    embedder = Embedder("text", model=shutil.copytree(text_model, tmp_path / "unloaded"), memory=False)
    state = torch.get_rng_state()
    capfd.readouterr()
    embedder.fit_transform(TEXTS)
    assert capfd.readouterr() == ("", "") and torch.equal(state, torch.get_rng_state())
    embedder.set_params(verbose=True).transform(TEXTS)
    assert "3/3" in capfd.readouterr().err


def test_an_unusable_device_and_a_model_of_the_other_kind_are_named(text_model):
    with pytest.raises(ValueError, match="device='abacus'"):
        Embedder("text", model=text_model, device="abacus").fit_transform(TEXTS)
    with pytest.raises(OSError, match="cannot be loaded as an encoder of images"):
        Embedder("image", model=text_model).fit_transform([np.zeros((8, 8))])


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("modules.json", [{"idx": 0, "name": "0", "path": "", "type": "own.Part"}]),
        (
            "config.json",
            {"model_type": "own", "auto_map": {"AutoConfig": "own.Part", "AutoModel": "own.Part"}},
        ),
    ],
)
def test_code_in_a_models_folder_is_not_run(text_model, tmp_path, file, content):
    folder = shutil.copytree(text_model, tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Part: pass\n")
    (folder / file).write_text(json.dumps(content))
    with pytest.raises(OSError, match="needs code from its repository"):
        Embedder("text", model=folder).fit_transform(TEXTS)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("part", [".", "2_Dense"])
def test_pickled_weights_are_refused(text_model, tmp_path, part):
    folder = shutil.copytree(text_model, tmp_path / "model") / part
    folder.mkdir(exist_ok=True)
    (folder / "model.safetensors").unlink(missing_ok=True)
    (folder / "pytorch_model.bin").touch()
    with pytest.raises(OSError, match="safetensors"):
        Embedder("text", model=tmp_path / "model").fit(TEXTS)


@pytest.mark.parametrize(
    ("prompts", "expected"),
    [
        ({"query": "query: ", "passage": "passage: "}, "query: "),
        ({"query": "search: ", "classification": "sort: "}, "sort: "),
        ({"query": "", "document": ""}, ""),
    ],
)
def test_the_prompt_that_a_model_declares_stands_before_each_text(text_model, tmp_path, prompts, expected):
    folder = shutil.copytree(text_model, tmp_path / "model")
    (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
    by_hand = Embedder("text", model=text_model).fit_transform([expected + text for text in TEXTS])
    assert_allclose(Embedder("text", model=folder).fit_transform(TEXTS), by_hand, atol=1e-6)


def test_one_that_was_stored_without_a_prompt_keeps_its_vectors(text_model, tmp_path):
    folder = shutil.copytree(text_model, tmp_path / "model")
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "query: "}}')
    prompted = Embedder("text", model=folder)
    prompted.fit_transform(TEXTS)  # these must not be taken from the cache
    state = prompted.__getstate__() | {"_format": 3}
    del state["prompt_"]
    stored = Embedder("text")
    stored.__setstate__(state)
    expected = Embedder("text", model=text_model).fit_transform(TEXTS)
    assert_allclose(stored.transform(TEXTS), expected, atol=1e-6)


def test_weights_that_are_cut_short_are_named(text_model, tmp_path):
    weights = shutil.copytree(text_model, tmp_path / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-50])
    with pytest.raises(OSError, match="cannot be loaded"):
        Embedder("text", model=weights.parent).fit_transform(TEXTS)
