"""Several reviewers at once."""

import shutil
import ssl
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import pytest


def counting(client, item):
    return client.get(f"items/{item['key']}")["item"]["answer"]


def test_tabs_get_different_items_and_a_reload_keeps_its_own(project, connect):
    ann, bo = connect(project, "Ann", "Bo")
    item = ann.next()
    assert bo.next()["key"] != item["key"]
    assert ann.next() == item
    assert item["key"] not in [tile["key"] for tile in bo.get("grid")["tiles"]]


def test_an_idle_tab_gives_up_its_random_item(project, pets, connect, record):
    ann, idle = connect(project, "Ann", "Idle")
    held = idle.get("next-check")["item"]
    for _ in range(40):
        item = ann.next()
        ann.answer(item, pets["truth"][item["id"]])
        idle.get("status")
    assert (held["id"], "True") in record("item", "is_random")
    assert project.errors_left.high < 1


def test_the_last_open_item_is_asked_although_another_tab_shows_it(voted, connect):
    ann, bo = connect(voted(["cat", "dog", "cat"]), "Ann", "Bo")
    held = bo.next()
    for _ in range(2):
        ann.answer(ann.next(), "cat")
    assert ann.next()["key"] == held["key"]


def test_an_item_whose_drop_is_taken_back_is_open_before_the_model_has_learnt_that(voted, connect):
    project = voted(["cat", "dog", "cat"])
    project.answer({"i0": "cat", "i1": "dog", "i2": "[drop]"})
    [ann] = connect(project, "Ann")
    project.workspace.add({2: None})
    assert ann.next()["id"] == "i2"


def test_an_answer_over_another_is_a_conflict_until_it_is_settled(project, connect, record):
    ann, bo = connect(project, "Ann", "Bo")
    item = ann.next()
    assert ann.answer(item, "cat")["conflicts"] == []
    assert "Ann answered “cat”" in bo.answer(item, "dog")["conflicts"][0]
    assert record("reviewer", "checked") == [("Ann", "cat"), ("Bo", "dog")]
    assert [tile["id"] for tile in ann.get("items", answer="conflict")["tiles"]] == [item["id"]]
    ann.answer(item, "dog")
    assert bo.get("status")["n_conflicts"] == 0

    unsure = ann.next()
    ann.answer(unsure, "[unsure]")
    assert bo.answer(unsure, "dog")["conflicts"] == []


def test_undo_takes_back_only_ones_own_answer(project, connect):
    ann, bo, cy = connect(project, "Ann", "Bo", "Cy")
    item = ann.next()
    ann.answer(item, "cat")
    ann.answer(item, "fish")
    bo.answer(item, "dog")
    cy.post("undo")
    assert counting(ann, item) == "dog"
    bo.post("undo")
    assert counting(ann, item) == "fish"
    bo.post("redo")
    for _ in range(2):
        ann.post("undo")
        assert counting(ann, item) == "dog"
    bo.post("undo")
    assert counting(ann, item) == ""


@pytest.fixture
def proxy(tmp_path):
    """Adds HTTPS to an address, and serves it under a path. Like nginx by default, it renames the host."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    pem = tmp_path / "proxy.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout"
    subprocess.run([*command.split(), pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/labels/"):
                self.send_error(404)
                return
            headers = {**self.headers, "Host": self.server.behind, "X-Forwarded-Proto": "https"}
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(HTTPConnection(self.server.behind)) as connection:
                connection.request(self.command, self.path.removeprefix("/labels"), body, headers)
                reply = connection.getresponse()
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.read())

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        Thread(target=server.serve_forever, daemon=True).start()

        def proxy(address):
            server.behind = urlsplit(address).netloc
            return f"https://127.0.0.1:{server.server_port}/labels/?{urlsplit(address).query}"

        yield proxy
        server.shutdown()


def test_two_reviewers_behind_a_proxy_that_adds_https(project, serve, proxy, visit, record):
    from playwright.sync_api import expect

    address = proxy(serve(project).address)
    ann = visit(address, "Ann", ignore_https_errors=True)
    item = ann.item
    ann.press("1")
    [cookie] = [one for one in ann.page.context.cookies() if one["httpOnly"]]
    assert cookie["secure"]
    assert cookie["path"] == "/labels"

    bo = visit(address, "Bö", ignore_https_errors=True)
    bo.click("All items")
    bo["select[name=answer]"].select_option("any")
    bo.click("✓ cat")
    expect(bo["#earlier"]).to_contain_text("Ann answered “cat”")
    bo.press("2")
    expect(bo["#conflict"]).to_contain_text("Conflict: Ann answered “cat”")
    assert record("item", "reviewer", "checked") == [(item, "Ann", "cat"), (item, "Bö", "dog")]
    ann.click("1 conflict")
    expect(ann["#tiles"]).to_contain_text("Conflict: dog")
