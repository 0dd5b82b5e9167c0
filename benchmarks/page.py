"""The effort and the speed of the review page: ``python -m benchmarks.page [PART ...]``."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Mapping
from urllib.request import Request, urlopen

import pandas as pd
from playwright.sync_api import Locator, Page, sync_playwright

from sklearn_noisyml import Project

from ._command import mixed_table
from ._common import data_dir, run_parts, show

N_ANSWERS = 200
LAPTOP = {"width": 1366, "height": 625}


class SimulatedReviewer:
    """Knows the truth, takes the shortest way that the page offers, and counts its keystrokes and clicks."""

    def __init__(self, page: Page, truth: Mapping[str, str]) -> None:
        self.page = page
        self.truth = truth
        self.n_actions = 0

    def settle(self) -> None:
        self.page.wait_for_selector("body[aria-busy=false]")

    def press(self, key: str) -> None:
        self.n_actions += 1
        self.page.keyboard.press(key)
        self.settle()

    def click(self, control: Locator) -> None:
        self.n_actions += 1
        control.click()
        self.settle()

    def choose(self, name: str) -> None:
        self.press(self.page.locator(f'#choices [data-name="{name}"]').get_attribute("aria-keyshortcuts"))

    def answer(self) -> None:
        if self.page.locator("#grid").is_visible():
            self.answer_grid()
        else:
            self.choose(self.truth[self.page.locator("#item").get_attribute("data-id")])

    def answer_grid(self) -> None:
        title = self.page.locator("#grid-title").inner_text()
        for tile in self.page.locator("#tiles .tile").all():
            true = self.truth[tile.get_attribute("data-id")]
            if tile.locator(".label").inner_text() == f"or {true}":
                self.click(tile.locator(".label"))
            elif f"“{true}”" not in title:
                tile.hover()
                self.choose(true)
        self.press("Enter")


def effort() -> None:
    """The keystrokes and clicks that 200 answers take on the labelme photos, in a real browser."""
    truth = pd.read_csv(data_dir() / "photos" / "labelme-truth.csv", index_col=0).iloc[:, 0]
    browser_path = os.environ.get("NOISYML_BROWSER") or shutil.which("chromium")
    rows = {}
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=browser_path, args=["--disable-background-networking"]
        )
        for view in ("One at a time", "Grid"):
            project = Project(data_dir() / "photos" / "labelme").fit()
            with project.review() as server, browser.new_page(viewport=LAPTOP) as page:
                page.goto(server.address)
                page.get_by_label("Your name").fill("simulated")
                page.keyboard.press("Enter")
                reviewer = SimulatedReviewer(page, truth)
                page.get_by_role("button", name=view).click()
                reviewer.settle()
                while len(project.workspace.answers) < N_ANSWERS:
                    reviewer.answer()
            state = project.workspace.learn()
            true = truth[state.run.ids].to_numpy()
            rows[view] = {
                "answers": len(state.answers),
                "keystrokes and clicks": reviewer.n_actions,
                f"per {N_ANSWERS} answers": N_ANSWERS * reviewer.n_actions / len(state.answers),
                "random checks": state.standing.n_random,
                "mended": state.standing.n_mended,
                "wrong with the corrections": (state.findings.label != true).sum(),
            }
    show("The effort of answering", pd.DataFrame.from_dict(rows, orient="index"))


def speed() -> None:
    """From sending an answer to holding the next item, with 100,000 simulated rows and 3,000 answers."""
    table, truth = mixed_table(100_000)
    with tempfile.TemporaryDirectory() as folder:
        project = Project(table, "label", encoder="none", folder=folder).fit()
        project.answer({item: truth[item] for item in project.to_check(3000)["item"]})
        with project.review() as server:
            show("The page's speed", time_answers(server.address, truth).describe(percentiles=[0.5, 0.95]))


def time_answers(address: str, truth: Mapping[int, str]) -> pd.DataFrame:
    def call(path: str, content: dict | None = None) -> dict:
        url = address.replace("/?", f"/api/{path}?reviewer=simulated&")
        body = None if content is None else json.dumps(content).encode()
        with urlopen(Request(url, body, {"Content-Type": "application/json"})) as reply:
            return json.load(reply)

    item = call("next")["item"]
    rows = []
    for _ in range(100):
        start = time.perf_counter()
        call("answers", {"request": item["key"], "answers": {item["key"]: truth[int(item["id"])]}})
        item = call("next")["item"]
        served = time.perf_counter()
        is_learning = call("status")["is_learning"]
        rows.append([1000 * (served - start), 1000 * (time.perf_counter() - served), is_learning])
        time.sleep(0.3)
    return pd.DataFrame(rows, columns=["next item, ms", "status, ms", "while learning"]).astype(float)


if __name__ == "__main__":
    run_parts([effort, speed])
