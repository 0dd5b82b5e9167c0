"""The shares of wrong labels, the evidence for the corrections, and the advice."""

import numpy as np
import pytest
from scipy.stats import beta, binom

from sklearn_noisyml.project.proof import DROP, UNSURE


@pytest.mark.parametrize("apply", [False, True])
def test_the_ranges_cover_the_truth_although_the_model_sees_only_some_errors(simulate, apply):
    n_missed = np.zeros(2)
    for seed in range(100):
        simulation = simulate(600, 180, n_seen=100, n_empty=30, seed=seed, apply=apply)
        standing = simulation.answer_next(120).standing
        has_label = np.not_equal(simulation.given, None)
        truths = [np.mean((simulation.given != simulation.truth)[has_label]), simulation.share_left]
        for index, (_, low, high) in enumerate([standing.errors_given, standing.errors_left]):
            n_missed[index] += not low <= truths[index] <= high
    assert n_missed.max() <= binom.ppf(0.995, 100, 0.05)


def test_in_a_large_table_the_limits_are_clopper_and_pearsons_and_jeffreyss(simulate):
    simulation = simulate(50_000, 10_000)
    asked = simulation.review.random_checks(100)
    standing = simulation.answer(list(asked), asked=asked).standing
    n_wrong = standing.n_mended
    limits = [beta.ppf(0.025, n_wrong, 101 - n_wrong), beta.ppf(0.975, n_wrong + 0.5, 100.5 - n_wrong)]
    assert standing.errors_given[1:] == pytest.approx(limits, abs=0.003)


def test_without_random_checks_there_is_no_upper_limit(simulate):
    standing = simulate(1000, 300, n_seen=100).review.standing
    assert 0 < standing.errors_given.low < 0.3
    assert np.isnan([standing.errors_given.high, standing.errors_left.high]).all()
    assert "upper limit takes random checks" in standing.headline()[-1]


def test_mended_errors_leave_errors_left_and_stay_in_errors_given(simulate):
    standing = simulate(1000, 100, n_seen=100).answer_next(200).standing
    assert standing.errors_left.estimate < 0.01
    assert standing.errors_given.low == pytest.approx(0.1, abs=0.001)


def test_with_every_item_answered_the_shares_are_exact(simulate):
    simulation = simulate(101, 20, apply=True)
    simulation.answer(np.flatnonzero(simulation.given == simulation.truth)[:1], DROP)
    standing = simulation.answer_next(100).standing
    assert standing.errors_given == (0.2, 0.2, 0.2)
    assert standing.errors_left == (0, 0, 0)
    assert standing.is_done
    assert standing.headline() == [
        "Wrong in the input: 20 of the 100 labels (20%).",
        "The review has mended 20 labels.",
        "Still wrong in the cleaned table: 0 of the 100 labels (0%).",
        "Every item has been checked.",
    ]


def test_an_unsure_item_may_be_right_or_wrong(simulate):
    simulation = simulate(100, 0)
    simulation.answer([3, 4], UNSURE)
    assert simulation.answer([*range(3), *range(5, 100)]).standing.errors_left[1:] == (0, 0.02)


def test_labels_that_are_filled_in_count_and_so_do_empty_ones(simulate):
    simulation = simulate(1000, 1000, n_empty=950, apply=True)
    standing = simulation.answer_next(200).standing
    assert simulation.share_left == 0.8
    assert 0.7 < standing.errors_left.low < standing.errors_left.high == 0.8
    assert standing.errors_left_off.low >= standing.n_filled / 1000 > 0.7
    assert not standing.is_done


def test_a_proposal_is_judged_as_it_was_before_its_own_answer(simulate):
    simulation = simulate(1000, 200, n_seen=160)
    standing = simulation.answer_next(100).standing
    rows = [row for row in simulation.review.answers if simulation.proposed[row] != simulation.given[row]]
    n_right = np.sum(simulation.proposed[rows] == simulation.truth[rows])
    assert standing.n_proposed == 200 - len(rows)
    assert f"right {n_right} of {len(rows)} times" in standing.corrections()[1]
    assert standing.errors_left_on.estimate < standing.errors_left_off.estimate


def test_stopping_is_advised_only_when_no_known_error_is_left(simulate):
    simulation = simulate(1000, 3, n_seen=3)
    doubted = np.flatnonzero(simulation.doubt > 0.5)
    for _ in range(2):
        asked = simulation.review.queue(75, skip=doubted)
        standing = simulation.answer(list(asked), asked=asked).standing
        assert not standing.is_done
    assert "3 labels that the model takes for wrong" in standing.advice()
    simulation.change(apply=True)
    assert simulation.review.standing.is_done


def test_stopping_is_not_advised_while_checks_find_errors_that_the_model_cannot_see(simulate):
    assert "worth going on" in simulate(1000, 200).answer_next(200).standing.advice()


def test_the_sentences_for_the_report_speak_to_nobody(simulate):
    standing = simulate(1000, 200, n_seen=100, n_empty=10, target=0.05).answer_next(60).standing
    assert "you" not in " ".join(standing.headline() + standing.corrections() + standing.progress()).lower()
