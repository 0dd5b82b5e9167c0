import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_noisyml import Embedder
from sklearn_noisyml.embedding._cache import cache_file

TEXTS = [f"text {i}" for i in range(100)]


def test_only_new_texts_are_embedded_and_another_revision_shares_nothing(text_model, embedded, tmp_path):
    first = Embedder("text", model=text_model).fit_transform(["a", "b", "a"])
    second = Embedder("text", model=text_model).fit_transform(["c", "b"])
    assert sorted(embedded) == ["a", "b", "c"] and (first[1] == second[1]).all()
    other = shutil.copytree(text_model, tmp_path / "other")
    (other / "config.json").write_text((other / "config.json").read_text().replace('"gelu"', '"relu"'))
    Embedder("text", model=other).fit_transform(["a"])
    assert embedded.count("a") == 2


def test_memory_names_the_folder_or_turns_the_cache_off(text_model, embedded, tmp_path):
    for memory in (False, False, tmp_path / "mine", tmp_path / "mine"):
        Embedder("text", model=text_model, memory=memory).fit_transform(["a"])
    assert len(embedded) == 3
    assert [path.parent.name for path in tmp_path.rglob("*.*")] == ["mine"]


def test_an_interrupted_run_keeps_its_work(text_model, embedded, monkeypatch):
    from sklearn_noisyml.embedding._encoders import TextEncoder

    def prepare(self, text):
        if len(embedded) >= 40:
            raise KeyboardInterrupt
        return text

    embedder = Embedder("text", model=text_model, batch_size=1).fit(TEXTS)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TextEncoder, "prepare", prepare)
        embedder.transform(TEXTS)
    embedder.transform(TEXTS)
    assert sorted(embedded) == sorted(TEXTS)


def test_workers_share_the_work(text_model, embedded):
    """Each has its own connection and lock files, as a process would."""
    embedder = Embedder("text", model=text_model, batch_size=1).fit(TEXTS)
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(embedder.transform, [TEXTS, TEXTS[::-1], TEXTS[20:]]))
    assert sorted(embedded) == sorted(TEXTS)
    expected = embedder.set_params(memory=False).transform(TEXTS)
    assert_allclose(np.vstack(found), np.vstack([expected, expected[::-1], expected[20:]]), atol=1e-6)


def test_a_cached_run_loads_no_model_and_a_killed_one_holds_nobody_up(text_model, embedded):
    embedder = Embedder("text", model=text_model)
    embedder.fit_transform(["old"])
    code = f"""if True:
        import os, sys
        from sklearn_noisyml import Embedder
        from sklearn_noisyml.embedding import _cache, _inputs
        embedder = Embedder("text", model={text_model!r})
        shape = embedder.fit_transform(["old"]).shape
        print(shape, {{"torch", "transformers"}} & set(sys.modules), flush=True)
        cache = _cache.Cache(_cache.cache_file(None, "text", embedder.revision_))
        with cache.claim([_inputs.digest("new", "text")]):
            os._exit(0)
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "(1, 32) set()"
    assert np.isfinite(embedder.transform(["new"])).all() and embedded == ["old", "new"]


@pytest.mark.parametrize("spoilt", ["file", "folder"])
def test_an_unusable_cache_costs_only_a_warning(text_model, tmp_path, spoilt):
    embedder = Embedder("text", model=text_model)
    expected = embedder.fit_transform(TEXTS)
    file = cache_file(None, "text", embedder.revision_)
    file.write_text("not a database")
    with pytest.warns(UserWarning, match="not cached"):
        found = embedder.set_params(memory=None if spoilt == "file" else file / "below").transform(TEXTS)
    assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("damage", ["zeroblob(128)", "substr(vector, 1, 7)", "'text'"])
def test_a_damaged_vector_is_made_again(text_model, embedded, damage):
    embedder = Embedder("text", model=text_model)
    expected = embedder.fit_transform(["a", "b"])
    with sqlite3.connect(cache_file(None, "text", embedder.revision_)) as database:
        database.execute(f"UPDATE vectors SET vector = {damage} WHERE rowid = 1")
    database.close()
    for _ in range(2):
        assert_allclose(embedder.transform(["a", "b"]), expected, atol=1e-6)
    assert len(embedded) == 3
