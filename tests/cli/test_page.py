"""The review page in a real browser."""

import base64
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

playwright = pytest.importorskip("playwright.sync_api", reason="the page's tests need Playwright")
expect = playwright.expect
expect.set_options(timeout=30_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := os.environ.get("NOISYML_BROWSER") or next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs a browser: install Chromium, or set NOISYML_BROWSER to its path")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=QUIET) as one,
    ):
        yield one


@pytest.fixture
def visit(browser):
    """Opens an address. No script may fail, and nothing may be asked of another host."""
    context, errors = browser.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: "//127.0.0.1:" in request.url or errors.append(request.url))

    def visit(address):
        page = context.new_page()
        page.goto(address)
        settle(page)
        return page

    yield visit
    context.close()
    assert errors == []


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def shown(page):
    return page.locator("#item").get_attribute("data-id")


def record():
    if not Path("out/review-answers.csv").exists():
        return []
    return list(
        pd.read_csv("out/review-answers.csv", dtype=str, na_filter=False)[["item", "checked"]].itertuples(
            index=False, name=None
        )
    )


def write_votes(labels):
    rows = [(f"i{item}", who, label) for item, label in enumerate(labels) for who in ("ann", "bo")]
    pd.DataFrame(rows, columns=["item", "annotator", "label"]).to_csv("votes.csv", index=False)


def test_classes_by_keyboard_and_mouse_with_undo_and_going_back(run, pets, serve, visit, sheet):
    table = pets[0].assign(story="<img src=x onerror=alert(1)> " + pets[0]["story"]).set_index("id")
    table.to_csv("pets.csv")
    run("labels pets.csv --label kind --encoder none -o out")
    page = visit(serve()[1])
    first = shown(page)
    expect(page.get_by_text("How this works")).to_be_visible()
    expect(page.locator("#content .prose")).to_have_text(table["story"][first])
    expect(page.locator("#content")).to_contain_text(table["born"][first])
    assert page.locator("#content img, [aria-current=true], [aria-pressed=true]").count() == 0
    press(page, "Enter", " ", "d", "u")
    assert record() == []

    press(page, "2")
    second = shown(page)
    press(page, "?")
    third = shown(page)
    page.get_by_role("button", name="Drop item").click()
    settle(page)
    press(page, "Control+z")
    assert shown(page) == third
    page.get_by_role("button", name="fish").dblclick()
    settle(page)
    assert record() == [(first, "dog"), (second, "[unsure]"), (third, "[drop]"), (third, ""), (third, "fish")]

    fourth = shown(page)
    press(page, "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft")
    expect(page.locator("#earlier")).to_contain_text("dog")
    press(page, "1")
    assert (record()[-1], shown(page)) == ((first, "cat"), fourth)
    page.reload()
    settle(page)
    assert shown(page) == fourth
    press(page, "Control+z")
    assert record()[-1] == (first, "dog")
    page.get_by_role("button", name="Your answers").click()
    page.get_by_role("dialog").get_by_role("button", name="unsure").click()
    settle(page)
    press(page, "#")
    expect(page.locator("#n-answered")).to_have_text("3")

    page.get_by_role("button", name="Save results").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="cleaned.csv").click()
    for path in ("out/cleaned.csv", download.value.path()):
        kind = sheet(path).set_index("id")["kind"]
        assert (kind[first], kind[third], second in kind) == ("dog", "fish", False)


def test_many_classes_are_searched_on_a_narrow_screen(run, serve, visit):
    write_votes(
        [
            f"{colour}_{animal}"
            for colour in ("red", "Blue", "crème")
            for animal in ("ant", "bee", "cow", "dog")
        ]
        * 2
    )
    run("votes votes.csv -o out")
    page = visit(serve()[1])
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    expect(page.locator("#given")).to_contain_text("2 votes, by ann, bo")
    press(page, *"dog creme", "Enter")
    press(page, *"blue", "ArrowDown", "Enter")
    press(page, *"zz1", "Enter")
    assert [answer for _, answer in record()] == ["crème_dog", "Blue_bee"]


def test_tags(run, serve, visit):
    write_votes(["a|b", "c", "b"] * 5)
    run("votes votes.csv --label-separator | -o out")
    page = visit(serve()[1])
    press(page, "Enter", "1", "2", "3", "2")
    expect(page.locator("[aria-pressed=true] bdi")).to_have_text(["a", "c"])
    press(page, "Enter", "0")
    page.get_by_role("button", name="b", exact=True).click()
    press(page, "Enter")
    given = ["a|b", "c", "b"][int(shown(page)[1:]) % 3]
    press(page, "=")
    assert [answer for _, answer in record()] == ["a|c", "[]", "b", given]


def test_ordered_classes_stand_in_their_order_until_all_are_answered(run, serve, visit):
    write_votes(["low", "high", "fair"])
    run("votes votes.csv --scale ordinal --classes low fair high -o out")
    page = visit(serve()[1])
    expect(page.locator(".choice bdi")).to_have_text(["low", "fair", "high"])
    press(page, "1", "2", "3", "1")
    assert [answer for _, answer in record()] == ["low", "fair", "high"]
    expect(page.locator("#finished")).to_be_visible()


def test_numbers(run, serve, visit):
    write_votes(np.arange(12) * 1.5)
    run("votes votes.csv --scale interval -o out")
    page = visit(serve()[1])
    press(page, "Enter", *"-12,5", "Enter", *"1x", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("not saved. '1x' is no number")
    press(page, "Backspace", "Enter")
    assert [answer for _, answer in record()] == ["-12.5", "1"]


def test_a_second_tab_and_a_killed_server_lose_no_answer(run, crowd, serve, visit):
    run("votes votes.csv -o out")
    process, address = serve()
    page, other = visit(address), visit(address)
    press(page, "1", "2")
    press(other, "2")
    saved = record()
    assert len(dict(saved)) == 3
    process.kill()
    process.wait()
    item = shown(page)
    press(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("This answer was not saved")
    assert (shown(page), record()) == (item, saved)

    page = visit(serve()[1])
    expect(page.locator("#n-answered")).to_have_text("3")
    assert shown(page) not in dict(saved)


def test_one_number_per_item_is_confirmed_or_typed(run, serve, visit):
    size = np.arange(40) + 20
    price = (1000 * size + np.random.default_rng(0).integers(900, size=40)) * np.where(size == 27, 100, 1)
    pd.DataFrame({"size": size, "price": map("${:,}".format, price)}).to_csv("homes.csv", index=False)
    run("labels homes.csv --label price --keep size -o out")
    page = visit(serve()[1])
    while shown(page) != "7":
        press(page, "=")
    expect(page.locator("#given")).to_contain_text(f"${price[7]:,}")
    press(page, *"27,400", "Enter")
    *confirmed, typed = record()
    assert typed == ("7", "27400") and confirmed in (
        [],
        [(item, str(price[int(item)])) for item, _ in confirmed[:1]],
    )


def test_pictures_are_shown_without_their_metadata_until_they_change(run, serve, visit, image_model):
    exif, rng = Image.Exif(), np.random.default_rng(0)
    exif[ExifTags.Base.Artist], exif[ExifTags.Base.Orientation] = "a secret name", 6  # turned by a quarter
    for number in range(24):
        (folder := Path("photos", ["day", "night"][number % 2])).mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(100, size=(20, 30, 3)) + 150 * (1 - number % 2)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.jpg", exif=exif)
    run(f"labels photos --image-encoder {image_model} -o out")
    page = visit(serve()[1])
    first, picture = shown(page), page.locator("#content img")
    expect(picture).to_have_js_property("naturalWidth", 20)
    address = picture.evaluate("one => one.src")
    assert first not in address
    embedded = re.findall(r'base64,([^"]+)', Path("out/report.html").read_text(encoding="utf-8"))
    served = [page.request.get(address).body(), *map(base64.b64decode, embedded)]
    assert embedded and all(one[:2] == b"\xff\xd8" and b"secret" not in one for one in served)

    press(page, "2")
    assert record() == [(first, "night")]
    Image.new("RGB", (9, 9)).save(Path("photos", first))
    page.reload()
    settle(page)
    press(page, "ArrowLeft")
    expect(page.locator("#content")).to_contain_text("changed or moved since the run")
