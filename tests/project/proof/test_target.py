"""The proof of a target."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binom

from sklearn_noisyml.project.proof import UNSURE, Attempt
from sklearn_noisyml.project.proof._attempt import ALPHA, alpha_of
from sklearn_noisyml.project.proof._bet import most_errors


@pytest.mark.parametrize(("n_errors", "alpha"), [(1, 0.3), (2, 0.2), (3, 0.1)])
def test_over_all_orders_of_a_pool_the_limit_is_ever_too_low_in_at_most_alpha(n_errors, alpha):
    is_too_low = [
        most_errors(np.isin(np.arange(14), places), 14, alpha) < n_errors
        for places in combinations(range(14), n_errors)
    ]
    assert 0 < np.mean(is_too_low) <= alpha


def test_the_attempts_share_the_chance_of_a_false_proof():
    assert sum(map(alpha_of, range(50))) == pytest.approx(ALPHA)


@pytest.mark.parametrize("apply", [False, True])
def test_a_target_just_below_the_truth_is_rarely_proven_falsely(simulate, apply):
    """The model sees none of the errors, so it goes for a proof as soon as the checks have been lucky."""
    n_false = 0
    for seed in range(60):
        simulation = simulate(500, 80, seed=seed, apply=apply, target=0.12)
        simulation.prove(at_once=20)
        n_false += simulation.share_left > 0.12
    assert n_false <= binom.ppf(0.99, 60, 0.05)


def test_a_clean_table_is_proven_by_about_a_hundred_answers(simulate):
    simulation = simulate(5000, 0, target=0.05)
    n_expected = 50 + simulation.answer_next(50).standing.n_needed
    standing = simulation.prove().standing
    assert 59 <= standing.n_checked <= 160  # no test can prove 5% with fewer than 59
    assert n_expected == pytest.approx(standing.n_checked, rel=0.25)
    assert standing.is_done and standing.errors_left.high <= 0.05
    assert "proven" in standing.advice()


def test_it_mends_before_it_draws(simulate):
    simulation = simulate(2000, 300, n_seen=280, target=0.05)
    assert not simulation.answer_next(100).is_frozen
    assert len(simulation.prove().answers) < 600


def test_a_proof_is_of_the_frozen_labels_whatever_the_model_learns_later(simulate):
    simulation = simulate(2000, 100, n_seen=100, apply=True, target=0.08)
    while not simulation.review.is_frozen:
        simulation.answer_next(10)
    assert all(simulation.review.queue(30).values())
    simulation.proposed = 1 - simulation.proposed
    simulation.answer_next(500)
    assert simulation.review.is_proven
    assert simulation.share_left < 0.08


def test_switching_the_corrections_suspends_a_proof_and_switching_back_restores_it(simulate):
    simulation = simulate(2000, 300, n_seen=300, apply=True, target=0.1)
    simulation.prove()
    simulation.change(apply=False)
    assert not simulation.review.standing.is_done
    simulation.change(apply=True)
    assert simulation.review.standing.is_done


def test_frozen_labels_that_prove_bad_are_given_up(simulate):
    simulation = simulate(2000, 20, n_seen=20, apply=True, target=0.05)
    bad = np.where(np.arange(2000) % 3, simulation.given, 1 - simulation.given)
    simulation.change(attempts=(Attempt(bad, np.ones(2000, dtype=bool), apply=True),))
    review = simulation.prove()
    assert [attempt.stage for attempt in review.attempts] == ["abandoned", "drawing"]
    assert len(review.answers) < 600 and simulation.share_left < 0.05


def test_a_proof_by_sheets(simulate):
    simulation = simulate(2000, 200, n_seen=160, target=0.06)
    for _ in range(3):
        simulation.answer(list(simulation.review.queue())[:250])
    assert simulation.review.is_proven and simulation.share_left < 0.06


def test_skipping_every_wrong_label_proves_nothing(simulate):
    simulation = simulate(1000, 150, target=0.1)
    simulation.change(attempts=(Attempt(simulation.given, np.ones(1000, dtype=bool), apply=False),))
    rows = [row for row in simulation.review.queue(800) if simulation.given[row] == simulation.truth[row]]
    assert not simulation.answer(rows).is_proven


def test_too_many_unsure_items_put_the_target_out_of_reach(simulate):
    simulation = simulate(200, 0, target=0.05)
    simulation.answer(range(11), UNSURE)
    standing = simulation.answer_next(200).standing
    assert not standing.is_done and standing.n_needed is None
    assert "unsure" in standing.advice()
    assert simulation.answer([0]).is_proven
