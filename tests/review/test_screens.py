"""What can be seen on a laptop and on a phone, and pictures."""

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

from sklearn_noisyml import Project

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def photos(tmp_path, folder, image_model):
    """40 pictures in eight classes, and one file that is no picture."""
    rng = np.random.default_rng(0)
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "a secret name"
    exif[ExifTags.Base.Orientation] = 6  # turned by a quarter
    for number in range(40):
        path = tmp_path / "photos" / f"a long name of {'abcdefgh'[number % 8]}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = rng.integers(30, size=(20, 30, 3)) + 30 * (number % 8)
        Image.fromarray(pixels.astype(np.uint8)).save(path, exif=exif)
    path.with_name("broken.jpg").write_text("no picture")
    with pytest.warns(UserWarning, match="broken.jpg"):
        return Project(tmp_path / "photos", image_encoder=image_model, folder=folder).fit()


def is_on_top(locator):
    """Whether nothing covers the middle of the element."""
    return locator.evaluate(
        """node => {
            const { x, y, width, height } = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


def test_pictures(photos, tmp_path, visit, record):
    tab = visit(photos, name=None)
    expect(tab[".choices .choice"]).to_have_count(8)
    for control in [*tab[".choices .choice"].all(), tab["#drop"], tab["#errors-left"], tab["#content img"]]:
        expect(control).to_be_in_viewport(ratio=1)
        assert is_on_top(control)
    tab.click("a long name of a")
    expect(tab["#hint"]).to_contain_text("Give your name first")
    tab.press(*"Ann 1", "Enter")

    first = tab.item
    expect(tab["#content img"]).to_have_js_property("naturalWidth", 20)
    served = tab.page.request.get(tab["#content img"].evaluate("picture => picture.src")).body()
    assert served.startswith(b"\xff\xd8")
    assert b"secret" not in served
    tab.click("Enlarge the picture")
    assert tab["dialog img"].bounding_box()["height"] > 500
    tab.press("1", "Escape")
    assert record() == []

    held = []
    tab.page.route("**/medium", lambda route: held.append(route), times=1)
    with tab.page.expect_request("**/medium"):
        tab.page.keyboard.press("2")
    tab.page.wait_for_timeout(400)
    tab.page.keyboard.press("3")
    held[0].continue_()
    tab.settle()
    assert record("item", "checked", "reviewer") == [(first, "a long name of b", "Ann 1")]

    Image.new("RGB", (9, 9)).save(tmp_path / "photos" / first)
    tab.press("ArrowLeft")
    expect(tab["#content"]).to_contain_text("changed or moved")

    tab.click("All items")
    tab.page.get_by_label("Search the text").fill("broken")
    expect(tab["#tiles"]).to_contain_text("cannot be shown")
    tab.click("Pick all")
    tab.press("1")
    expect(tab["#confirm"]).to_be_disabled()

    photos.answer(dict.fromkeys(photos.to_check(50)["item"], "[unsure]"))
    tab.click("One at a time")
    expect(tab["#finished"]).to_contain_text("Items without an answer: 1.")
    expect(tab["#finished"]).not_to_contain_text("Every item")


def test_on_a_phone_the_status_stays_in_view_and_no_button_stays_lit(project, visit):
    tab = visit(project, viewport={"width": 320, "height": 568}, has_touch=True, is_mobile=True)
    button = tab["button[data-name=fish]"]
    look = "node => [getComputedStyle(node).backgroundColor, getComputedStyle(node).borderColor]"
    before = button.evaluate(look)
    button.tap()
    tab.settle()
    assert button.evaluate(look) == before
    tab["#undo"].scroll_into_view_if_needed()
    for part in ("#errors-left", "#advice"):
        expect(tab[part]).to_be_in_viewport(ratio=1)
    for view in ("Grid", "All items", "Classes", "One at a time"):
        tab.click(view)
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= 320


def test_one_click_accepts_the_corrections_and_one_takes_them_back(project, pets, folder, visit):
    def n_wrong_in_file():
        tab.click("Save results")
        tab.click("Close")
        cleaned = pd.read_csv(folder / "cleaned.csv", index_col="id")
        return (cleaned["kind"] != pets["truth"]).drop("p119").sum()

    tab = visit(project)
    expect(tab["#offer"]).to_contain_text("The model proposes to change")
    headline = tab["#errors-left"].inner_text()
    tab.click("Accept the corrections")
    expect(tab["#errors-left"]).not_to_have_text(headline)
    assert n_wrong_in_file() == 0
    tab.click("Take the corrections back")
    expect(tab["#errors-left"]).to_have_text(headline)
    assert n_wrong_in_file() == 12
