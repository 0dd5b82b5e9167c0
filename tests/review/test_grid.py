"""Many items at once, and what the classes mean, in a real browser."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def ids_in(tab, selector="#tiles"):
    return tab[f"{selector} .tile"].evaluate_all("tiles => tiles.map(tile => tile.dataset.id)")


def test_exceptions_are_picked_out_and_the_rest_is_confirmed(project, visit, record):
    tab = visit(project, viewport={"width": 1366, "height": 900})
    tab.click("Grid")
    ids = ids_in(tab)
    proposal = tab["#grid-title"].inner_text().split("“")[1].split("”")[0]
    assert set(project.labels.set_index("item")["label"][ids]) == {proposal}
    tiles = tab["#tiles .tile"]
    tiles.nth(0).locator("label").click()
    tab.press("?")
    rival = tiles.nth(1).locator(".label").inner_text().removeprefix("or ")
    tiles.nth(1).locator(".label").click()
    tiles.nth(3).hover()
    tab.press("#", "Enter")
    tiles.nth(2).locator("label").click()
    assert record() == []
    tab.press("Enter")
    saved = {ids[0]: "[unsure]", ids[1]: rival, ids[3]: "[drop]"} | dict.fromkeys(ids[4:], proposal)
    assert dict(record("item", "checked")) == saved
    assert rival != proposal

    tab.press("Control+z")
    assert ids_in(tab) == ids
    assert set(dict(record("item", "checked")).values()) == {""}
    tab.press("Enter")
    assert {item: answer for item, answer in dict(record("item", "checked")).items() if answer} == saved
    assert tab.item == ids[2]
    tab.press("1", "1", "1")
    expect(tab["#tiles"]).to_be_visible()
    *others, first_check, second_check = record("is_random")
    assert first_check == second_check == "True"
    assert "True" not in others


def test_undo_takes_back_a_note_on_a_tile_before_a_saved_answer(project, visit, record):
    tab = visit(project)
    tab.press("1")
    tab.click("Grid")
    tab["#tiles .label"].nth(0).click()
    tab["#tiles .label"].nth(1).click()
    tab.press("Control+z")
    expect(tab["#tiles .changed"]).to_have_count(1)
    tab.press("Control+Shift+Z")
    expect(tab["#tiles .changed"]).to_have_count(2)
    assert record() == ["cat"]


def test_notes_on_tiles_are_not_lost_without_a_question(project, visit):
    tab = visit(project, name=None)
    questions = []
    tab.page.on("dialog", lambda dialog: (questions.append(dialog.type), dialog.dismiss()))
    tab.click("All items")
    tab["#tiles label"].first.click()
    tab.press("1", "Enter", *"Ann", "Enter")
    expect(tab["#tiles .changed"]).to_have_count(1)

    tab["#tiles .label"].nth(1).click()
    tab.click("Save results")
    with tab.page.expect_event("dialog"):
        tab.page.evaluate("setTimeout(() => location.reload())")
    assert questions == ["confirm", "confirm", "beforeunload"]
    expect(tab["#tiles .changed"]).to_have_count(1)


def test_tiles_that_were_never_on_the_screen_are_not_confirmed(project, visit, record):
    tab = visit(project, viewport={"width": 375, "height": 667})
    tab.click("Grid")
    tab.press("Enter")
    assert record() == []
    expect(tab["#hint"]).to_contain_text("more items to look at")
    expect(tab["#hint"]).to_be_in_viewport(ratio=1)


def test_any_item_can_be_found_and_corrected(project, pets, visit, record):
    tab = visit(project)
    tab.click("All items")
    expect(tab["#grid-title"]).to_have_text("1 to 27 of 120 items")
    tab.page.get_by_label("Order").select_option("Fits no class first")
    expect(tab["#tiles .tile"].first).to_have_attribute("data-id", "p119")

    tab.page.get_by_label("Search the text").fill("Fish-Tank")
    tab["select[name=label]"].select_option("cat")
    expected = pets.index[(pets["truth"] == "fish") & (pets["kind"] == "cat")]
    expect(tab["#grid-title"]).to_have_text(f"{len(expected)} items")
    tab.settle()
    tab.click("Pick all")
    tab.press("3", "Enter")
    assert dict(record("item", "checked")) == dict.fromkeys(expected, "fish")
    expect(tab["#grid-title"]).to_have_text("0 items")


def test_tags_are_corrected_from_the_search(voted, visit, record):
    tab = visit(voted(["a|b", "c", "b"] * 3, label_separator="|"))
    expect(tab["#view-grid"]).to_be_hidden()
    tab.click("All items")
    tab["select[name=label]"].select_option("a")
    expect(tab["#grid-title"]).to_have_text("3 items")
    tab.click("Item i3")
    tab.press("1", "Enter")
    assert record("item", "checked") == [("i3", "b")]
    expect(tab["#grid-title"]).to_have_text("2 items")


def test_typical_and_similar_items_and_guidance(project, pets, visit):
    project.answer({"p10": "dog"})  # its given label is fish
    tab = visit(project)
    tab.click("Classes")
    expect(tab[".tiles[data-name=dog] .tile"].first).to_have_attribute("data-id", "p10")
    assert set(pets["truth"][ids_in(tab, ".tiles[data-name=dog]")]) == {"dog"}
    tab.page.get_by_label("Guidance for dog").fill("<i>Wolves</i> count too")
    tab.press("Enter")

    tab.click("One at a time")
    expect(tab["button[data-name=dog]"]).to_contain_text("<i>Wolves</i> count too")
    tab["button[data-name=dog]"].hover()
    expect(tab["#example-tiles .tile"].first).to_contain_text("✓ dog")
    expect(tab["#guidance"]).to_have_text("<i>Wolves</i> count too")
    tab.click("Items like this one")
    expect(tab["#example-tiles .tile"]).to_have_count(6)
    similar = ids_in(tab, "#example-tiles")
    assert tab.item not in similar
    assert set(pets["truth"][similar]) == {pets["truth"][tab.item]}
