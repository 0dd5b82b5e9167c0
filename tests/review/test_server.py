"""The review page's server, without a browser."""

import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import Event
from urllib.error import URLError
from urllib.request import Request, urlopen

import pandas as pd
import pytest

from sklearn_noisyml import Project
from sklearn_noisyml.project.learning import Learner


def call(address, path, content=None):
    url = address.replace("/?", f"/api/{path}?reviewer=Ann&")
    body = None if content is None else json.dumps(content).encode()
    with urlopen(Request(url, body, {"Content-Type": "application/json"}), timeout=60) as reply:
        return json.load(reply)


def answer_next(address, answer):
    item = call(address, "next")["item"]
    call(address, "answers", {"request": item["key"], "answers": {item["key"]: answer}})
    return item["id"]


def test_every_address_needs_the_key_or_its_cookie(project, connect):
    [ann] = connect(project, "Ann")
    stranger = ann.http.application.test_client()
    paths = ["/", "/static/page.js", "/api/next", "/api/items", f"/api/items/{ann.next()['key']}", "/no"]
    for path in [*paths, "/files/cleaned.csv"]:
        for query in ("", "?key=", "?key=sésame"):
            assert stranger.get(path + query).status_code == 403
    assert stranger.post("/api/corrections", json={"apply": True}).status_code == 403
    assert "HttpOnly; SameSite=Strict" in stranger.get("/?key=sesame").headers["Set-Cookie"]
    assert [stranger.get(path).status_code for path in paths] == [200] * 5 + [404]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost:1234"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "https://other.example", "X-Forwarded-Host": "labels.example"}, 403),
        ({"Content-Type": "text/plain"}, 403),
        ({"Origin": "https://localhost"}, 200),
        ({"Origin": "https://labels.example", "X-Forwarded-Host": "labels.example"}, 200),
        ({"Origin": "https://labels.example", "Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_only_the_page_itself_may_post(project, connect, headers, status):
    [ann] = connect(project, "Ann")
    headers = {"Content-Type": "application/json"} | headers
    reply = ann.http.post("/api/corrections?key=sesame", data='{"apply": true}', headers=headers)
    assert reply.status_code == status
    assert project.workspace.apply == (status == 200)


def test_a_bad_answer_or_a_file_that_cannot_be_written_is_explained(voted, folder, connect):
    ann, nameless = connect(voted(["cat", "dog"] * 3, classes=["cat", "dog"]), "Ann", "")
    item = ann.next()
    assert "'cow'" in ann.answer(item, "cow")["refusal"]
    for answer in ("", None, ["cat"], {"a": 1}):
        assert "is no answer" in ann.answer(item, answer)["refusal"]
    assert "'answers'" in ann.post("answers", answers=[])["refusal"]
    assert "no longer" in ann.answer({"key": "k0"}, "cat")["refusal"]
    assert "your name" in nameless.answer(item, "cat")["refusal"]
    (folder / "review-answers.csv").mkdir()
    assert ann.answer(item, "cat")["refusal"].startswith("review-answers.csv cannot be used")


def test_ignored_columns_reach_no_reply_and_cannot_be_searched(project, connect):
    [ann] = connect(project, "Ann")
    key = ann.next()["key"]
    for path in ("next", "grid", "items", "status", f"items/{key}/similar", "typical"):
        reply = ann.get(path, name="cat")
        assert "refusal" not in reply
        assert "secret" not in json.dumps(reply)
    assert ann.get("items", text="secret")["n_found"] == 0
    files = ann.post("results")["files"]
    assert "report.html" in files
    for name in [*files, "cleaned.csv"]:
        assert b"secret person" not in ann.http.get(f"/files/{name}?key=sesame").data


def test_the_search_agrees_with_the_table(project, pets, connect):
    [ann] = connect(project, "Ann")
    project.answer({"p0": "cat", "p1": "dog", "p2": "[unsure]", "p3": "[drop]"}, reviewer="Bo")

    def found(**query):
        return [tile["id"] for tile in ann.get("items", order="table", **query)["tiles"]]

    is_acme_dog = (pets["vendor"] == "Acme") & (pets["kind"] == "dog")
    assert found(source="Acme", label="dog") == list(pets.index[is_acme_dog].drop("p0"))
    assert found(label="fish", suggested="dog") == ["p10", "p40", "p70", "p100"]
    assert found(text="INVOICE quarterly") == ["p119"]
    assert [found(answer=one) for one in ("changed", "unsure", "drop", "mine")] == [
        ["p0"],
        ["p2"],
        ["p3"],
        [],
    ]
    assert found(answer="none", start=10_000) == list(pets.index[112:])


@pytest.mark.filterwarnings("ignore:The results that release 0.3 wrote")
@pytest.mark.parametrize("name", ["labels", "votes"])
def test_a_folder_of_an_earlier_release_opens_with_every_answer(tmp_path, connect, name):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / "folders-0.3", tmp_path / "old") / name
    lines = pd.read_csv(folder / "review-answers.csv", dtype=str)
    n_answered = lines.drop_duplicates("item", keep="last")["checked"].count()
    [ann] = connect(Project.open(folder), "Ann")
    assert ann.get("items", answer="any")["n_found"] == n_answered
    ann.answer(ann.next(), "[unsure]")
    assert ann.get("status")["n_answered"] == n_answered + 1


def test_a_proof_that_is_under_way_is_asked_singly(fit_pets, pets, folder, connect):
    project = fit_pets(folder, target=0.1)
    for _ in range(4):
        project.answer(pets["truth"][project.to_check(10)["item"]].to_dict())
    [ann] = connect(project, "Ann")
    reply = ann.get("grid")
    assert reply["tiles"] == []
    assert "random checks" in reply["why_none"]


def test_ratings_stand_in_their_order_and_their_mean_cannot_be_kept(connect):
    rows = [(item, who, item + rating) for item in range(5) for who, rating in enumerate([10, 9, 9, 8.5])]
    votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    [ann] = connect(Project.from_votes(votes, scale="interval").fit(), "Ann")
    item = ann.next()
    ratings = [float(line["answer"]) - int(item["id"]) for line in item["votes"]]
    assert ratings == [8.5, 9, 10]
    assert item["to_keep"] is None
    assert "“-12.5”" in ann.answer(item, "-12,5")["message"]
    assert ann.get("status")["errors_left"] is None


def test_the_target_shows_its_progress(fit_pets, folder, connect):
    [ann] = connect(fit_pets(folder, target=0.05), "Ann")
    status = ann.get("status")
    assert status["target"] == 0.05
    assert re.search(r"at most 5%.* \d+ more answers", status["advice"])


def test_a_project_without_a_folder_offers_its_results_for_download(pets, connect):
    [ann] = connect(Project(pets[["story", "kind"]], "kind", encoder="none").fit(), "Ann")
    ann.answer(ann.next(), "[drop]")
    assert "cleaned.csv" in ann.post("results")["files"]
    assert len(ann.http.get("/files/cleaned.csv?key=sesame").text.splitlines()) == 120


def test_results_that_are_saved_right_after_a_restart_reflect_every_answer(project, pets, folder, connect):
    project.answer(pets["truth"][:40].to_dict())
    project.save()
    before = (folder / "labels.csv").read_text()
    (folder / "model.joblib").unlink()
    [ann] = connect(Project.open(folder), "Ann")
    assert "model.joblib" in ann.post("results")["files"]
    assert (folder / "labels.csv").read_text() == before
    assert (folder / "model.joblib").exists()


def test_items_are_served_while_the_model_learns(project, serve, monkeypatch):
    address = serve(project).address
    has_begun = Event()
    may_finish = Event()
    learn = Learner.learn

    def learn_slowly(*arguments, **options):
        has_begun.set()
        may_finish.wait()
        return learn(*arguments, **options)

    monkeypatch.setattr(Learner, "learn", learn_slowly)
    try:
        asked = [answer_next(address, "cat")]
        assert has_begun.wait(60)
        asked += [answer_next(address, "cat") for _ in range(3)]
        assert len(set(asked)) == 4
        assert call(address, "status")["is_learning"]
    finally:
        may_finish.set()
    deadline = time.monotonic() + 60
    while call(address, "status")["is_learning"] and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(project.workspace.state.answers) == 4


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_the_folders_model_is_not_unpickled(project, folder, tmp_path, connect):
    (folder / "model.joblib").write_bytes(pickle.dumps(Marker(tmp_path / "unpickled")))
    [ann] = connect(Project.open(folder), "Ann")
    ann.answer(ann.next(), "cat")
    with pytest.warns(UserWarning, match="left as it is"):
        sentences = ann.post("results")["sentences"]
    assert "model.joblib is left as it is, and the new one is model-2.joblib." in sentences
    assert not (tmp_path / "unpickled").exists()


def test_each_server_has_its_own_key_and_frees_its_port(project):
    with project.review() as first, project.review() as second:
        assert first.is_private
        assert first.address in first._repr_html_()
        assert first.address.partition("key=")[2] != second.address.partition("key=")[2]
        port = int(re.search(r":(\d+)/", first.address)[1])
        with pytest.raises(ValueError, match="Choose another port"):
            project.review(port=port)
    with pytest.raises(URLError):
        call(first.address, "status")


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_ctrl_c_ends_the_command_and_writes_the_results(project, folder):
    command = [sys.executable, "-m", "sklearn_noisyml", "review", folder, "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # Where the tests run in a shell's background, the command would inherit that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            line = next(line for line in process.stdout if "http://127.0.0.1:" in line)
            dropped = answer_next(re.search(r"http\S+", line)[0], "[drop]")
        finally:
            process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "1 dropped item" in out
    ids = pd.read_csv(folder / "cleaned.csv")["id"]
    assert len(ids) == 119
    assert dropped not in set(ids)
