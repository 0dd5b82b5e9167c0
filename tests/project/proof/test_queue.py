"""The order of asking, and the random sample within it."""

import numpy as np
import pytest
from scipy.stats import binom

from sklearn_noisyml.project.proof import UNSURE, Answer, random_order


def test_a_quarter_of_the_first_items_are_random_checks_at_irregular_places(simulate):
    review = simulate(1000, 100).review
    queue = review.queue(200)
    is_random = np.array(list(queue.values()))
    assert is_random.reshape(50, 4).sum(axis=1).tolist() == [1] * 50
    assert len(set(np.flatnonzero(is_random) % 4)) == 4
    chosen = {row for row in queue if not queue[row]}
    in_order = [row for row in review.random_order if row not in chosen]
    assert [row for row in queue if queue[row]] == in_order[:50]


def test_a_sheet_lists_every_row_in_the_order_in_which_a_page_asks(simulate):
    simulation = simulate(120, 20)
    sheet = simulation.review.queue()
    assert sorted(sheet) == list(range(120))
    for _ in range(120):
        simulation.answer_next(1)
    assert [(row, answer.is_random) for row, answer in simulation.review.answers.items()] == [*sheet.items()]


def test_the_items_handed_out_stay_in_front_when_the_model_changes_its_mind(simulate):
    simulation = simulate(300, 60, n_seen=40)
    first = simulation.review.queue(10)
    simulation.doubt = 1 - simulation.doubt
    review = simulation.answer(list(first)[:3], asked=first)
    assert list(review.queue(10, first=first).items())[:7] == list(first.items())[3:]


def test_without_the_corrections_empty_labels_are_asked_first(simulate):
    simulation = simulate(300, 60, n_seen=40, n_empty=30)
    chosen = [row for row, is_random in simulation.review.queue(20).items() if not is_random]
    assert set(simulation.given[chosen]) == {None}


def test_a_sheet_that_is_answered_from_the_top_gives_its_random_checks(simulate):
    simulation = simulate(1000, 100)
    sheet = simulation.review.queue()
    rows = [row for place, row in enumerate(sheet) if place < 100 and place % 10]
    assert simulation.review.is_random(rows) == [sheet[row] for row in rows]


def test_going_on_with_an_old_sheet_still_adds_its_random_checks(simulate):
    simulation = simulate(1000, 100)
    sheet = list(simulation.review.queue())
    simulation.answer(sheet[:100])
    simulation.doubt = 1 - simulation.doubt
    assert simulation.answer(sheet[100:200]).standing.n_random >= 50


def test_rows_of_the_reviewers_own_choice_are_no_sample(simulate):
    simulation = simulate(1000, 100)
    standing = simulation.answer(np.flatnonzero(simulation.given == simulation.truth)[:100]).standing
    assert standing.n_random == 0
    assert np.isnan(standing.errors_left.high)


def test_an_item_that_an_idle_tab_holds_does_not_block_the_sample(simulate):
    simulation = simulate(1000, 100)
    held = simulation.review.random_checks(1)
    for _ in range(12):
        asked = simulation.review.queue(10, skip=held)
        review = simulation.answer(list(asked), asked=asked)
    assert review.standing.n_random == pytest.approx(31, abs=1)
    assert review.standing.n_random_unknown == 1
    assert review.random_checks(1) == held


@pytest.mark.parametrize("how", ["skipped", "unsure"])
def test_passing_over_the_wrong_labels_does_not_lower_the_upper_limit(simulate, how):
    careful = simulate(1000, 200)
    hasty = simulate(1000, 200)
    asked = careful.review.queue(200)
    careful.answer(list(asked), asked=asked)
    hasty.answer([row for row in asked if hasty.given[row] == hasty.truth[row]], asked=asked)
    if how == "unsure":
        hasty.answer([row for row in asked if row not in hasty.review.answers], UNSURE, asked=asked)
    assert hasty.review.standing.errors_left.high > careful.review.standing.errors_left.high
    assert hasty.review.standing.errors_left.low == 0


def test_a_sheet_with_only_the_wrong_labels_filled_in_does_not_bias_later_checks(simulate):
    n_missed = 0
    for seed in range(40):
        simulation = simulate(1000, 200, seed=seed)
        sheet = list(simulation.review.queue(600))
        simulation.answer([row for row in sheet if simulation.given[row] != simulation.truth[row]])
        _, low, high = simulation.answer_next(200).standing.errors_given
        n_missed += not low <= 0.2 <= high
    assert n_missed <= binom.ppf(0.995, 40, 0.05)


def test_the_random_order_does_not_depend_on_how_the_rows_are_sorted_or_typed():
    keys = np.array([f"key {number}" for number in range(50)])
    order = random_order(keys, range(50))
    assert sorted(order) == list(range(50))
    assert keys[order].tolist() == keys[::-1][random_order(keys[::-1], np.arange(50.0)[::-1])].tolist()
    assert order.tolist() != random_order(keys, range(50), seed=1).tolist()


def test_the_checks_that_cleaned_a_table_are_no_evidence_in_a_run_on_it(simulate):
    simulation = simulate(1000, 400)
    keys = list(map(str, range(1000)))
    simulation.change(random_order=random_order(keys, simulation.given))
    cleaned = simulation.answer_next(200).labels
    simulation.change(given=cleaned, random_order=random_order(keys, cleaned))
    assert not simulation.review.standing.errors_left.high < simulation.share_left
    assert not simulation.review.standing.is_done
    _, low, high = simulation.answer_next(200).standing.errors_left
    assert low < simulation.share_left < high < 0.5


def test_a_row_that_was_chosen_before_its_draw_has_left_the_pool(simulate):
    simulation = simulate(10, 0)
    answers = {0: Answer(0, True), 1: Answer(0, False), 9: Answer(0, False), 2: Answer(0, True)}
    simulation.change(random_order=np.arange(10), answers=answers)
    (sample,) = simulation.review.samples
    assert sample.rows.tolist() == [0, 2]
    assert sample.in_pools(np.ones(10)).tolist() == [10, 7]
