"""Downloads, from a stand-in for the hub on this machine, and the real models if they are asked for."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from sklearn_noisyml import Embedder
from sklearn_noisyml.embedding import _hub

COMMIT = "c0ffee" + "0" * 34


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.asked.append(path)
        if server.silent_on in path:
            server.ending.wait()
            return
        if "/tree/" in path:
            files = server.files.items()
            body = json.dumps(
                [{"type": "file", "path": name, "size": len(data), "oid": "0"} for name, data in files]
            )
        else:
            body = json.dumps({"id": "some/model", "sha": COMMIT})
        body = server.files[path.split("/", 5)[5]] if "/resolve/" in path else body.encode()
        if server.is_gated and "/resolve/" in path:
            self.send_response(401)
            self.send_header("X-Error-Code", "GatedRepo")
        else:
            self.send_response(server.status if "some/model" in path else 404)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(text_model, tmp_path, monkeypatch):
    from huggingface_hub import constants, hf_api

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {path.name: path.read_bytes() for path in Path(text_model).iterdir()}
        server.files |= {"own.py": b"", "pytorch_model.bin": b""}
        server.asked = []
        server.silent_on = "no such path"
        server.ending = threading.Event()
        server.status = 200
        server.is_gated = False
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        files = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.ending.set()
        server.shutdown()


def test_a_model_is_announced_and_downloaded_once_without_code_or_pickles(hub, text_model, tmp_path, capfd):
    embedder = Embedder("text", model="some/model", verbose=True, memory=False)
    capfd.readouterr()
    found = embedder.fit_transform(["a cat"])
    assert capfd.readouterr().err.startswith("Downloading the model some/model (1 MB)")
    assert embedder.revision_ == COMMIT
    assert_allclose(found, Embedder("text", model=text_model).fit_transform(["a cat"]))
    assert not [path for path in hub.asked if path.endswith((".py", ".bin"))]
    hub.asked.clear()
    embedder.fit_transform(["a dog"])
    assert hub.asked == []


def test_another_machine_quietly_gets_the_revision_of_the_fit(hub, tmp_path, monkeypatch, capfd):
    embedder = Embedder("text", model="some/model").fit([])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "elsewhere"))
    hub.asked.clear()
    capfd.readouterr()
    assert embedder.transform(["a cat"]).shape == (1, 32)
    assert hub.asked and all(COMMIT in path for path in hub.asked) and capfd.readouterr() == ("", "")


def test_a_copy_in_a_folder_stands_in_for_the_hub_but_an_edited_one_does_not(hub, text_model, tmp_path):
    embedder = Embedder("text", model="some/model", memory=False).fit([])
    expected, copy = embedder.transform(["a cat"]), shutil.copytree(text_model, tmp_path / "copy")
    (copy / "notes.txt").write_text("from the laptop")
    shutil.rmtree(tmp_path / "hub")
    hub.asked.clear()
    assert_allclose(embedder.set_params(model=copy).transform(["a cat"]), expected)
    assert hub.asked == []
    (copy / "config.json").write_text((copy / "config.json").read_text().replace("gelu", "relu"))
    with pytest.raises(OSError, match=f"not the one .* some/model at the revision {COMMIT}"):
        embedder.transform(["a cat"])


def test_a_model_that_cannot_be_had_is_an_error_with_the_cause(hub):
    with pytest.raises(OSError, match="no such model"):
        Embedder("text", model="other/name").fit([])
    del hub.files["model.safetensors"]
    with pytest.raises(OSError, match="safetensors"):
        Embedder("text", model="some/model").fit([])


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("silent_on", "/api/", "could not be reached"),
        ("silent_on", "/tree/", "could not be reached"),
        ("status", 429, "too many requests"),
        ("is_gated", True, "gated.*log in"),
    ],
)
def test_each_answer_of_the_hub_is_named(hub, monkeypatch, setting, value, cause):
    setattr(hub, setting, value)
    monkeypatch.setattr(_hub, "_TIMEOUT", 0.2 if setting == "silent_on" else 10)
    with pytest.raises(OSError, match=cause):
        Embedder("text", model="some/model").fit([])


def test_a_model_that_another_library_has_cached_in_part_is_completed(hub):
    from huggingface_hub import hf_hub_download

    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        hf_hub_download("some/model", name)
    more = {"modules.json": b"[]", "1_Pooling/config.json": b"{}", "bpe.codes": b"0", "chat.jinja": b"0"}
    hub.files |= more
    folder = _hub.find_model("some/model").folder
    assert {name: (folder / name).read_bytes() for name in more} == more


REAL = """
import numpy as np
from sklearn.datasets import load_sample_images
from sklearn_noisyml import Embedder

texts = ["The dog is barking loudly.", "Der Hund bellt laut.", "Interest rates rose again."]
temple, flower = load_sample_images().images
for kind, items in ("text", texts), ("image", [temple, temple[::2, ::2], flower]):
    first, same, other = Embedder(kind).fit_transform(items)
    assert first.shape == (384,) and first @ same > max(0.8, first @ other + 0.2), (kind, first @ same)
"""


@pytest.mark.skipif(
    "NOISYML_REAL_MODELS" not in os.environ, reason="downloads 320 MB: set NOISYML_REAL_MODELS"
)
def test_the_default_models_know_a_translation_and_a_smaller_copy():
    subprocess.run([sys.executable, "-c", REAL], env=os.environ | {"HF_HUB_OFFLINE": "0"}, check=True)
