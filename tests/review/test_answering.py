"""One item at a time, in a real browser: no ordinary keystroke may save a wrong answer."""

import numpy as np
import pandas as pd
import pytest

from sklearn_noisyml import Project

expect = pytest.importorskip("playwright.sync_api").expect


def test_keyboard_and_mouse_with_undo_redo_and_going_back(project, pets, folder, visit, record):
    tab = visit(project)
    first = tab.item
    expect(tab["#content .prose"]).to_have_text(pets["story"][first])
    assert tab["#content b, .choice[aria-current=true]"].count() == 0
    tab.press("Enter", " ")
    assert record() == []

    tab.press("2")
    second = tab.item
    tab.press("?")
    third = tab.item
    tab.click("Drop item")
    tab.press("Control+z")
    assert tab.item == third
    tab["[data-name=fish]"].dblclick()
    tab.settle()
    expected = [(first, "dog"), (second, "[unsure]"), (third, "[drop]"), (third, ""), (third, "fish")]
    assert record("item", "checked") == expected

    fourth = tab.item
    tab.press("ArrowLeft", "ArrowLeft")
    expect(tab["#earlier"]).to_contain_text("You answered “unsure”")
    tab.press("1")
    assert tab.item == fourth
    tab.page.reload()
    tab.settle()
    assert tab.item == fourth
    tab.press("Control+z")
    assert record("item", "checked")[-1] == (second, "[unsure]")
    tab.press("ArrowLeft")
    assert tab.item == third
    tab.press("Control+Shift+Z")
    assert record("item", "checked")[-1] == (second, "cat")
    expect(tab["#n-answered"]).to_have_text("3")

    tab.click("Save results")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name="labels.csv").click()
    assert download.value.path().read_bytes() == (folder / "labels.csv").read_bytes()
    kind = pd.read_csv(folder / "cleaned.csv", index_col="id")["kind"]
    assert list(kind[[first, second, third]]) == ["dog", "cat", "fish"]


@pytest.mark.parametrize(
    ("classes", "typed", "saved"),
    [
        (["Account", "Billing", "Tier 1", "Tier 2"], "tier 2\n2", ["Tier 2", "Tier 2"]),
        ([2, 4, 6, 8], "41\n", ["4"]),
        (list(range(1, 11)), "10\n1\n", ["10", "1"]),
        (["1 star", "2 stars", "other"], "2 stars\n3", ["2 stars", "other"]),
        (["sales", "support"], "#sales\n#\n", ["sales", "[drop]"]),
        (["#sales", "?help"], "?help\n#sales\n", ["?help", "#sales"]),
        (["C", "C#", "C++", "top_up"], "c#\ntop-up\n", ["C#", "top_up"]),
        ([-2, 0, 2], "+2\n-2\n", ["2", "-2"]),
        ([1, 2, 10], "1.0\n-2\n", ["1"]),
    ],
)
def test_what_is_typed_is_what_is_saved(voted, visit, record, classes, typed, saved):
    tab = visit(voted(classes * 4))
    tab.press(*typed)
    assert record() == saved


def test_a_keyboard_on_which_digits_need_shift(voted, visit, record):
    """The French one. Its key for 2 types é without Shift, and # takes AltGr, which is Ctrl and Alt."""
    tab = visit(voted(["art", "droit", "économie"] * 4))
    keyboard = tab.page.context.new_cdp_session(tab.page)
    alt, control, shift = 1, 2, 8

    def press(key, code, modifiers=0):
        event = {"key": key, "code": code, "modifiers": modifiers}
        keyboard.send("Input.dispatchKeyEvent", event | {"type": "rawKeyDown"})
        if modifiers != control:
            keyboard.send("Input.dispatchKeyEvent", {"type": "char", "text": key})
        keyboard.send("Input.dispatchKeyEvent", event | {"type": "keyUp"})
        tab.settle()

    press("2", "Digit2", shift)
    press("é", "Digit2")
    tab.press("Enter")
    press("?", "KeyM", shift)
    press("#", "Digit3", control | alt)
    tab.press("Enter")
    press("z", "KeyW", control)
    assert record() == ["droit", "économie", "[unsure]", "[drop]", ""]


def test_a_second_press_answers_nothing_and_letters_outlast_a_save(voted, visit, record):
    tab = visit(voted(["cat", "dog"] * 4))
    # The page's clock stands still, so the second press comes too early however slow this computer is.
    tab.page.clock.install(time=0)
    tab.page.clock.pause_at(1000)
    first = tab.item
    tab.page.keyboard.press("1")
    expect(tab["#item"]).not_to_have_attribute("data-id", first)
    tab.page.clock.run_for(240)
    tab.page.keyboard.press("1")
    expect(tab["#hint"]).to_contain_text("not taken as an answer")
    tab.page.clock.resume()
    tab.settle()
    assert record() == ["cat"]

    held = []
    tab.page.route("**/api/answers?*", lambda route: held.append(route), times=1)
    with tab.page.expect_request("**/api/answers?*"):
        tab.page.keyboard.press("1")
    tab.page.keyboard.type("dog\n")
    held[0].continue_()
    tab.settle()
    expect(tab["#typed"]).to_have_value("dog")
    assert record() == ["cat", "cat"]


def test_a_class_can_be_added_but_not_by_a_slip(voted, visit, record):
    tab = visit(voted(["cat", "dog"] * 4))
    tab.press(*"bird", "Enter")
    assert record() == []
    tab.press("ArrowDown", "Enter", "2", "3")
    assert record() == ["bird", "dog", "bird"]


@pytest.mark.parametrize(("known", "new"), [("female", "male"), ("काम", "कम"), ("バス", "パス")])
def test_none_of_these_adds_a_class_that_resembles_a_known_one(voted, visit, record, known, new):
    tab = visit(voted([known, "other"] * 4))
    tab.click("None of these")
    tab.page.keyboard.type(new)
    tab.press("Enter")
    assert record() == [new]


def test_ordered_classes_stand_in_their_order_until_all_are_answered(voted, visit, record):
    project = voted(["low", "high", "fair"], scale="ordinal", classes=["low", "fair", "high"])
    tab = visit(project)
    expect(tab[".choice bdi"]).to_have_text(["low", "fair", "high"])
    expect(tab["#add-name"]).to_be_hidden()
    tab.press("1", "2", "3", "1")
    assert record() == ["low", "fair", "high"]
    expect(tab["#finished"]).to_contain_text("Every item has been answered")
    project.workspace.add({0: None}, reviewer="Ann")
    expect(tab["#item"]).to_be_visible()


def test_many_classes_are_searched(voted, visit, record):
    colours = ("red", "Blue", "crème")
    tab = visit(voted([f"{colour}_{pet}" for colour in colours for pet in ("ant", "bee", "cow", "dog")] * 2))
    tab.press(*"dog creme", "Enter")
    tab.press(*"blue", "ArrowDown", "Enter")
    tab.press(*"zz1", "Enter")
    assert record() == ["crème_dog", "Blue_bee"]


def test_the_given_tags_are_marked_and_stay(voted, visit, record):
    tab = visit(voted(["a|b"] * 6, label_separator="|", classes=list("abcdefghijkl")))
    expect(tab[".choices:not(.scrolls) [aria-pressed=true] bdi"]).to_have_text(["a", "b"])
    tab["[data-name=c]"].first.click()
    tab.press("Enter", "k")
    tab["[data-name=k]"].click()
    tab.press("Enter", "1", "Enter", "0", "=")
    assert record() == ["a|b|c", "a|b|k", "b", "[]", "a|b"]


def test_a_tag_that_is_not_saved_yet_can_be_undone_or_turned_off(voted, visit, record):
    tab = visit(voted(["a|b"] * 6, label_separator="|"))
    tab.press("=", "1", "Control+z")
    assert record() == ["a|b"]
    tab.press(*"new", "ArrowDown", "Enter")
    tab["[data-name=new]"].click()
    tab.press("Enter")
    assert record() == ["a|b", "a|b"]


def test_a_number_is_shown_as_it_will_be_stored_or_refused_beside_the_field(folder, visit, record):
    size = np.arange(40) + 200
    price = 1000 * size + np.random.default_rng(0).integers(900, size=40)
    homes = pd.DataFrame({"size": size, "price": map("${:,}".format, price)})
    with pytest.warns(UserWarning, match="read as numbers"):
        project = Project(homes, "price", keep="size", folder=folder).fit()
    tab = visit(project)
    expect(tab["#question"]).to_contain_text("price")
    for typed in ("215.000", "50%", "not 150000"):
        tab.press(*typed, "Enter")
        expect(tab["#typed-note"]).to_contain_text(f"'{typed}'")
        expect(tab["#typed"]).to_have_attribute("aria-invalid", "true")
        tab.press("Escape")
    tab.press(*"215,000")
    expect(tab["#typed-note"]).to_have_text("This will be stored as $215,000.")
    tab.press("Enter")
    expect(tab["#saved"]).to_contain_text("Saved “$215,000”")
    tab.settle()
    given = price[int(tab.item)]
    tab.press("=")
    tab.press(*"99")
    tab.click("Back")
    tab.press("Enter")
    assert record() == ["215000", str(given)]


def test_a_tie_has_no_label_to_keep_and_every_vote_is_in_view(folder, visit, record):
    rows = [(item, f"annotator {who}", "ab"[who % 2]) for item in range(4) for who in range(14)]
    votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    tab = visit(Project.from_votes(votes, folder=folder).fit())
    expect(tab["#given"]).to_contain_text("without a majority")
    for line in tab[".votes li"].all():
        expect(line).to_contain_text("7 votes")
        expect(line).to_be_in_viewport(ratio=1)
    tab.press("=", "Enter")
    assert record() == []


def test_with_a_crowd_of_voters_every_count_is_in_view(folder, visit):
    rows = [(item, f"worker A{who}XK29FJ3", "abcdefgh"[who % 8]) for item in range(4) for who in range(80)]
    votes = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    tab = visit(Project.from_votes(votes, folder=folder).fit())
    assert sorted(tab[".votes li"].all_inner_texts()) == [f"{label} 10 votes" for label in "abcdefgh"]
    expect(tab[".votes"]).to_be_in_viewport(ratio=1)


def test_an_answer_whose_reply_is_lost_counts_once_and_is_never_called_unsaved(voted, serve, visit, record):
    lost = []

    def lose_first_reply(route):
        if lost:
            route.continue_()
        else:
            lost.append(route.fetch())
            route.abort()

    server = serve(voted(["cat", "dog"] * 4))
    tab = visit(server.address)
    tab.page.route("**/api/answers?*", lose_first_reply)
    tab.press("2")
    expect(tab["#saved"]).to_contain_text("Saved “dog”")
    assert record() == ["dog"]

    server.stop()
    item = tab.item
    tab.press("1")
    expect(tab["#error"]).to_contain_text("It is not known whether this answer was saved")
    assert tab.item == item


def test_the_page_leaves_an_item_that_a_new_run_has_removed(project, pets, fit_pets, folder, visit):
    tab = visit(project)
    removed = tab.item
    fit_pets(folder, pets.drop(index=removed))
    expect(tab["#item"]).not_to_have_attribute("data-id", removed)
