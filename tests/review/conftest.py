"""Small projects, a client for the server, and one real browser for all the tests of the page."""

import os
import shutil
from contextlib import ExitStack
from itertools import count
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml import Project

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
LAPTOP = {"width": 1366, "height": 625}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def record(folder):
    """Gives columns of the record on the disk: a list of cells for one, and of tuples for several."""

    def record(*columns):
        path = folder / "review-answers.csv"
        if not path.exists():
            return []
        lines = pd.read_csv(path, dtype=str, na_filter=False)[list(columns or ["checked"])]
        return [line if len(line) > 1 else line[0] for line in lines.itertuples(index=False, name=None)]

    return record


@pytest.fixture
def voted(folder):
    """Makes a project, without a slow fit, from the labels on which two annotators agree."""

    def voted(labels, **options):
        rows = [(f"i{item}", who, label) for item, label in enumerate(labels) for who in ("ann", "bo")]
        votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
        return Project.from_votes(votes, folder=folder, **options).fit()

    return voted


@pytest.fixture(scope="session")
def pets():
    """120 stories of pets by their ids. Every tenth label is wrong, and the last story is of no pet."""
    rng = np.random.default_rng(0)
    kinds = np.array(["cat", "dog", "fish"])
    sounds = np.array(["purrs and meows softly", "barks and growls loudly", "swims in the fish_tank"])
    true = np.arange(120) % 3
    is_wrong = np.arange(120) % 10 == 0
    table = pd.DataFrame(
        {
            "story": [f"<b>It</b> {sounds[kind]} on day {day}" for day, kind in enumerate(true)],
            "vendor": np.where(is_wrong | (rng.random(120) < 0.3), "Acme", "Best"),
            "owner": [f"secret person {number}" for number in range(120)],
            "kind": kinds[(true + is_wrong) % 3],
            "truth": kinds[true],
        },
        index=pd.Index([f"p{number}" for number in range(120)], name="id"),
    )
    table.loc["p119", "story"] = "Quarterly invoice 4711, payable within thirty weeks"
    return table


@pytest.fixture(scope="session")
def fit_pets(pets):
    def fit_pets(folder, table=pets, **options):
        options |= {"source": "vendor", "ignore": "owner", "encoder": "none"}
        return Project(table.drop(columns="truth"), "kind", folder=folder, **options).fit()

    return fit_pets


@pytest.fixture(scope="session")
def fitted_pets(fit_pets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pets")
    fit_pets(folder)
    return folder


@pytest.fixture
def project(fitted_pets, folder):
    """The pets, without an answer."""
    shutil.copytree(fitted_pets, folder)
    return Project.open(folder)


class Client:
    """One reviewer's tab, without a browser."""

    def __init__(self, app, reviewer):
        self.http = app.test_client()
        self.query = {"key": "sesame", "tab": reviewer, "reviewer": reviewer}
        self.requests = count()

    def get(self, path, **query):
        return self.http.get(f"/api/{path}", query_string=self.query | query).json

    def post(self, path, **content):
        content = {"request": str(next(self.requests))} | content
        return self.http.post(f"/api/{path}", query_string=self.query, json=content).json

    def next(self):
        return self.get("next")["item"]

    def answer(self, item, answer):
        return self.post("answers", answers={item["key"]: answer})


@pytest.fixture
def connect():
    """Gives a client for each name. They share a server, which learns only when the project is asked to."""
    from sklearn_noisyml.review._app import make_app
    from sklearn_noisyml.review._desk import Desk

    def connect(project, *reviewers):
        app = make_app(Desk(project.workspace), "sesame")
        return [Client(app, reviewer) for reviewer in reviewers]

    return connect


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda project: servers.enter_context(project.review())


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the page's tests need Playwright")
    playwright.expect.set_options(timeout=30_000)
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("NOISYML_BROWSER") or next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("needs a browser: install Chromium, or set NOISYML_BROWSER to its path")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


class Tab:
    """A page, with actions that wait until it is ready for the next one."""

    def __init__(self, page):
        self.page = page

    def __getitem__(self, selector):
        return self.page.locator(selector)

    @property
    def item(self):
        return self["#item"].get_attribute("data-id")

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def click(self, name):
        self.button(name).first.click()
        self.settle()


@pytest.fixture
def visit(browser, serve):
    """Opens a project's page or an address. No script may fail, and nothing may be asked of another host."""
    contexts = []
    errors = []

    def check_host(request):
        if urlsplit(request.url).hostname != "127.0.0.1":
            errors.append(request.url)

    def visit(target, name="Ann", **options):
        context = browser.new_context(**({"viewport": LAPTOP} | options))
        contexts.append(context)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", check_host)
        tab = Tab(context.new_page())
        tab.page.goto(target if isinstance(target, str) else serve(target).address)
        if name:
            tab["#name"].fill(name)
            tab.page.keyboard.press("Enter")
        tab.settle()
        return tab

    yield visit
    for context in contexts:
        context.close()
    assert errors == []
