"""The review page's server, without a browser."""

import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from sklearn_noisyml.review import Desk, serving
from sklearn_noisyml.review._app import make_app

posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")


@pytest.fixture
def desk(run, crowd):
    run("votes votes.csv --items items.csv -o out")
    return Desk(Path("out"))


@pytest.fixture
def client(desk):
    client = make_app(desk, "sesame").test_client()
    assert client.get("/?key=sesame").status_code == 200
    return client


def test_every_address_needs_the_key_or_its_cookie(desk):
    app, key = make_app(desk, "sesame"), desk.summary.run.identity.keys[0]
    paths = [
        "/",
        "/static/page.js",
        "/api/next",
        "/api/status",
        f"/api/items/{key}",
        "/files/cleaned.csv",
        "/no",
    ]
    for path in paths:
        for query in ("", "?key=", "?key=sésame"):
            assert app.test_client().get(path + query).status_code == 403
    assert app.test_client().post(f"/api/items/{key}/answer", json={"answer": "cat"}).status_code == 403
    client = app.test_client()
    assert "HttpOnly; Path=/; SameSite=Strict" in client.get("/?key=sesame").headers["Set-Cookie"]
    assert [client.get(path).status_code for path in paths] == [200] * 6 + [404]


@pytest.mark.parametrize(
    "request_",
    [
        {"json": {"answer": "cat"}, "headers": {"Origin": "http://localhost:1234"}},
        {"json": {"answer": "cat"}, "headers": {"Sec-Fetch-Site": "same-site"}},
        {"data": '{"answer": "cat"}', "content_type": "text/plain"},
    ],
)
def test_other_sites_cannot_post(client, request_):
    key = client.get("/api/next").json["item"]["key"]
    assert client.post(f"/api/items/{key}/answer", **request_).status_code == 403
    assert not Path("out/review-answers.csv").exists()


def test_a_bad_answer_or_a_file_that_cannot_be_written_is_explained(client):
    path = f"/api/items/{client.get('/api/next').json['item']['key']}/answer"
    assert "'cow' is no class" in client.post(path, json={"answer": "cow"}).json["error"]
    assert client.post(path, json=[]).status_code == 400
    assert client.post("/api/items/k0/answer", json={"answer": "cat"}).status_code == 410
    Path("out/review-answers.csv").mkdir()
    reply = client.post(path, json={"answer": "cat"})
    assert (reply.status_code, reply.json["error"][:33]) == (503, "review-answers.csv cannot be used")


def test_two_tabs_get_different_items_and_a_reload_keeps_its_own(desk):
    first, second = desk.next_item("one"), desk.next_item("two")
    assert first["key"] != second["key"]
    assert desk.next_item("one") == first


def test_a_closed_tab_soon_gives_up_its_item_and_an_open_one_does_not(desk, client, monkeypatch):
    first, now = desk.next_item("open")["key"], time.monotonic()
    monkeypatch.setattr("sklearn_noisyml.review._desk.time.monotonic", lambda: now + 60)
    client.get("/api/status?tab=open")
    assert desk.next_item("other")["key"] != first
    monkeypatch.setattr("sklearn_noisyml.review._desk.time.monotonic", lambda: now + 75)
    assert desk.next_item("new")["key"] == first


def test_the_page_follows_a_new_run_of_the_command(desk, run):
    shown = desk.next_item("")
    lines = Path("items.csv").read_text().splitlines()
    Path("items.csv").write_text("\n".join([lines[0], *lines[:0:-1]]))
    run("votes votes.csv --items items.csv -o out")
    desk.answer(shown["key"], "[drop]")
    assert shown["id"] not in [
        line.split(",")[0] for line in desk.files()["cleaned.csv"].decode().splitlines()
    ]
    assert desk.summary.run.items.ids[0] == "i79"


def test_it_learns_from_answers_in_the_background(desk, crowd):
    """The majority errs where only ann is right. Checks of half those items should correct the others."""
    keys = desk.summary.run.identity.keys
    before = desk.summary.findings
    with desk:
        for row in range(40):
            desk.answer(keys[row], crowd.iloc[row])
        deadline = time.monotonic() + 120
        while desk.status()["is_learning"] and time.monotonic() < deadline:
            time.sleep(0.1)
        assert desk.status()["remarks"] == []
    assert sorted(desk.summary.findings.order) == list(range(40, 80))
    assert (desk.summary.findings.doubt[40::10] > before.doubt[40::10] + 0.1).all()


class Marker:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_nothing_in_the_folder_is_unpickled(desk, run):
    Path("out/model.joblib").write_bytes(pickle.dumps(Marker()))
    assert Desk(Path("out")).files()
    with open("out/.sklearn-noisyml/run.npz", "wb") as file:
        np.savez(file, outline=np.array([Marker()]))
    assert "Cannot read" in run("review out --no-browser").err
    assert not Path("unpickled").exists()


def test_a_folder_without_a_run_and_a_port_in_use_are_explained(desk, run):
    assert "First run the command labels or votes" in run("review elsewhere").err
    with serving(desk, "127.0.0.1", 0) as first, serving(desk, "127.0.0.1", 0) as second:
        assert first.is_private
        assert first.address.partition("key=")[2] != second.address.partition("key=")[2]
        port = first.address.split(":")[2].partition("/")[0]
        assert "Choose another --port" in run(f"review out --port {port}").err


def test_another_host_brings_a_warning(desk, run, monkeypatch):
    monkeypatch.setattr("sklearn_noisyml.review._server.Server.run", lambda self: None)
    assert "not encrypted" not in run("review out --no-browser").out
    assert "not encrypted" in run("review out --no-browser --host 0.0.0.0").out


@posix
def test_ctrl_c_writes_the_results(desk, serve, sheet):
    process, address = serve()
    assert address.startswith("http://127.0.0.1:")
    desk.answer(desk.summary.run.identity.keys[0], "[drop]")
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (0, "")
    assert "It leaves out 1 dropped item." in out
    assert len(sheet("out/cleaned.csv")) == 79


@posix
def test_ctrl_c_while_the_libraries_load_prints_one_line():
    command = [sys.executable, "-X", "importtime", "-m", "sklearn_noisyml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "numpy" in line)
        process.send_signal(signal.SIGINT)
        lines = [line for line in process.stderr if not line.startswith("import time")]
    assert (process.returncode, lines) == (130, ["sklearn-noisyml: Interrupted.\n"])
