"""Reviews of simulated labels, with a model that costs nothing, so that a test can run hundreds."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from sklearn_noisyml.project.proof import Answer, Review


class Simulation:
    """Labels of two classes, a model that sees some of their errors, and a reviewer who knows the truth.

    The model learns nothing from an answer but that row's label. So it would look flawless on checked rows if
    it were judged by what it says after their answers.
    """

    def __init__(self, n_rows, n_wrong, *, n_seen=0, n_empty=0, seed=0, **settings):
        rng = np.random.default_rng(seed)
        self.truth = rng.integers(2, size=n_rows)
        place = rng.permutation(n_rows)
        self.given = (self.truth ^ (place < n_wrong)).astype(object)
        # Of the labels that the model would change, four in five are wrong.
        is_doubted = (place < n_seen) | ((place >= n_wrong) & (place < n_wrong + n_seen // 4))
        self.doubt = np.where(is_doubted, 0.8, 0.002) + rng.random(n_rows) / 1000
        self.proposed = np.where(is_doubted, 1 - self.given, self.given)
        self.given[rng.permutation(n_rows)[:n_empty]] = None
        self.review = Review(
            learner=self,
            given=self.given,
            random_order=rng.permutation(n_rows),
            answers={},
            findings=self.learn({}),
            **{"apply": False} | settings,
        )

    def learn(self, answers):
        rows = [row for row, answer in answers.items() if not isinstance(answer.label, str)]
        label = self.proposed.copy()
        label[rows] = [answers[row].label for row in rows]
        is_answered = np.isin(np.arange(len(label)), rows)
        return SimpleNamespace(
            label=label,
            probability=np.maximum(self.doubt, 1 - self.doubt),
            doubt=self.doubt,
            margin=np.maximum(2 * self.doubt - 1, 0),
            std=None,
            is_answered=is_answered,
            is_open=~is_answered,
            order=lambda apply: np.argsort(-self.doubt),
        )

    def held_out(self, answers, rows, dropped):
        return SimpleNamespace(label=self.proposed[rows])

    def change(self, **fields):
        self.review = replace(self.review, **fields)

    def answer(self, rows, label=None, asked=None):
        """Answer these rows with `label`, or truly."""
        flags = self.review.is_random(rows, asked)
        answers = self.review.answers | {
            int(row): Answer(int(self.truth[row]) if label is None else label, is_random)
            for row, is_random in zip(rows, flags, strict=True)
        }
        self.change(answers=answers, findings=self.learn(answers))
        attempts = self.review.next_attempts()
        if attempts is not self.review.attempts:
            self.change(attempts=attempts)
        return self.review

    def answer_next(self, n):
        asked = self.review.queue(n)
        return self.answer(list(asked), asked=asked)

    def prove(self, at_once=10):
        while not self.review.is_proven:
            self.answer_next(at_once)
        return self.review

    @property
    def share_left(self):
        return np.mean((self.review.labels != self.truth)[~self.review.checks.is_dropped])


@pytest.fixture
def simulate():
    return Simulation
