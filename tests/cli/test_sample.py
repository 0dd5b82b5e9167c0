"""The random sample among the items asked, its interval, and the advice to stop."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from sklearn_noisyml import Consensus
from sklearn_noisyml._project._standing import standing_of
from sklearn_noisyml.inspection import share_wrong
from sklearn_noisyml.review import Desk


@pytest.fixture
def desk(run):
    """600 items on which two annotators agree, so that the model knows nothing of the errors."""
    rows = [(item, who, "ab"[item % 2]) for item in range(600) for who in "xy"]
    pd.DataFrame(rows, columns=["item", "annotator", "label"]).to_csv("votes.csv", index=False)
    run("votes votes.csv -o out")
    return Desk(Path("out"))


def answer_next(desk, n, choose):
    rows = list(islice(desk.review.queue(desk.summary.findings), n))
    desk.review.add([(row, choose(row), "page") for row in rows])
    return standing_of(desk.review, desk.summary.findings)


def with_errors(every):
    return lambda row: "ab"[(row + (row % every == 0)) % 2]


def test_the_sheet_and_the_page_ask_the_same_items_with_a_quarter_at_random(desk, sheet):
    asked = sheet("out/review.csv")["item"].astype(int).tolist()
    assert asked == list(desk.review.queue(desk.summary.findings))
    assert sorted(asked) == list(range(600))
    for _ in range(60):
        desk.answer(desk.next_item("")["key"], "a")
    record = pd.read_csv("out/review-answers.csv")
    assert record["item"].tolist() == asked[:60]
    assert record["is_random"].groupby(np.arange(60) // 4).sum().tolist() == [1] * 15
    assert len(set(np.flatnonzero(record["is_random"]) % 4)) == 4


def test_the_random_order_is_the_same_when_the_input_is_sorted(desk, run):
    pd.read_csv("votes.csv")[::-1].to_csv("votes.csv", index=False)
    run("votes votes.csv -o out")
    before, after = (one.summary.run for one in (desk, Desk(Path("out"))))
    assert before.items.ids[before.random_order].tolist() == after.items.ids[after.random_order].tolist()


def test_the_interval_is_that_of_share_wrong_in_the_page_and_the_summary(desk, run):
    standing = answer_next(desk, 120, with_errors(5))
    gold = np.array([desk.review.answers.get(row) for row in range(600)], dtype=object)
    model = Consensus().fit(desk.summary.run.votes, gold=gold)
    assert standing.share == pytest.approx(
        share_wrong(model, sample=np.isin(range(600), desk.review.sample()))
    )
    assert standing.share.low < 0.2 < standing.share.high
    assert desk.status()["how_many_wrong"][0] in run("votes votes.csv -o out").out


def test_an_unsure_item_may_be_right_or_wrong(desk):
    answer_next(desk, 120, with_errors(5))
    sample = desk.review.sample()
    unsure = [*[row for row in sample if row % 5][:3], next(row for row in sample if row % 5 == 0)]
    desk.review.add([(row, "[unsure]", "page") for row in unsure])
    n_wrong = sum(row % 5 == 0 for row in sample) - 1
    share = standing_of(desk.review, desk.summary.findings).share
    assert share.low == pytest.approx(proportion_confint(n_wrong, len(sample), method="wilson")[0])
    assert share.high == pytest.approx(proportion_confint(n_wrong + 4, len(sample), method="wilson")[1])


def test_the_sample_ends_at_the_first_gap(desk):
    order = desk.summary.run.random_order.tolist()
    desk.review.add([(row, "a", "page") for row in order[:5] + order[6:40]])
    assert desk.review.sample() == order[:5]


def test_stopping_is_advised_only_when_enough_checks_find_few_errors(desk):
    assert "50 more" in answer_next(desk, 50, with_errors(10**6)).advice()
    standing = answer_next(desk, 50, with_errors(1))
    assert standing.recent_checks() == ["Your last 50 checks found 50 wrong labels."]
    assert "worth going on" in standing.advice()
    assert "You can stop" in answer_next(desk, 50, with_errors(10**6)).advice()
    assert "You have checked them all" in answer_next(desk, 600, with_errors(10**6)).how_many_wrong()[0]
    assert desk.next_item("") is None
