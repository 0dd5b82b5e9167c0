"""Classes and tags, from one label or several votes per item."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ..._core import Likeness, VoteMatrix, fit_core
from ..._core._gold import checked_rows
from ..._core._gold_step import correct_belief
from ..._core._scores import standardized
from ..._core._selection import selection_trust
from ..._core._vote_matrix import impose_gold, softmax
from ..._crossfit import Folding, PerLabelClassifier, as_classifier, fit_likeness
from ...aggregation import Consensus
from ...meta._link import fit_link
from ...votes import Votes
from ...votes._votes import with_classes
from .._progress import Progress
from ._classifier import N_ROWS, Choice, boosting_rows, choose_classifier
from ._data import NOTHING_TO_LEARN, TOO_FEW_FOR_BATCH, Answers, Arrays, Data
from ._findings import BatchScores, Findings
from ._proposals import findings_of
from ._scores import Lesson, finite, held_out_scores, unseen_rows
from ._witnesses import vote_matrix

_FINAL_PATIENCE = 3  # the final model is one fit, and may take as long as this many folds


@dataclass(frozen=True)
class Start:
    """The baseline, among the classes that the labels and the answers name."""

    classes: np.ndarray
    votes: VoteMatrix
    given: np.ndarray  # (n_items, n_questions): the given answer, or -1
    parts: np.ndarray  # they add up to the logits before any answer
    scores: np.ndarray  # held out and standardised, by each kind of model


class ClassLearner:
    def __init__(self, data: Data, baseline: Arrays) -> None:
        self.data = data
        self.baseline = baseline
        self.likeness = Likeness(baseline["basis"], baseline["strengths"]) if "basis" in baseline else None
        self._start = lru_cache(maxsize=1)(self._start_among)

    @staticmethod
    def fit_baseline(data: Data, progress: Progress) -> Arrays:
        votes = vote_matrix(data, data.votes)
        has_overlap = bool(votes.n_votes.max() > 1)
        baseline = {"is_cautious": np.array(has_overlap), "scores": np.empty((0, *votes.shape), np.float32)}
        if data.X is not None:
            # A lone label is learnt as it is, since nothing else could yet speak against it.
            target = fit_core(votes).belief if has_overlap else votes.shares.toarray().reshape(votes.shape)
            baseline |= _fit_features(data, target, votes.voted_weight.max(axis=1), progress)
        progress.step(f"Weighing the {'votes' if data.is_votes else 'labels'} of {len(data.votes):,} items")
        fit = fit_core(votes, baseline["scores"], is_cautious=has_overlap)
        return baseline | {"parts": np.array(fit.model.parts(votes, fit.guessing.scores))}

    def learn(
        self, answers: Answers, dropped: Collection[int], rows: np.ndarray, hidden: Collection[int] = ()
    ) -> Findings:
        """What is believed of these `rows`, without the answers to the `hidden` ones."""
        start = self._start(self._new_classes(answers))
        gold = _encode(answers, start.classes, start.votes.gold.shape, is_tags=self.data.is_tags)
        gold[list(hidden)] = -1
        belief = self._belief(start, replace(start.votes, gold=gold, weight=self.data.weight(dropped)))
        is_answered = gold[rows, 0] >= 0
        is_open = self.data.is_usable[rows] & ~is_answered & ~np.isin(rows, list(dropped))
        return findings_of(
            belief[rows],
            start.given[rows],
            start.classes,
            is_tags=self.data.is_tags,
            is_answered=is_answered,
            is_open=is_open,
            may_correct=self.data.in_training[rows],
        )

    def final_model(self, answers: Answers, dropped: Collection[int]) -> Any:
        lesson = self._corrected(answers, dropped)
        if not lesson.weight.any():
            raise ValueError(NOTHING_TO_LEARN)
        scorer = lesson.fit_classifier(np.flatnonzero(lesson.weight), 0, patience=_FINAL_PATIENCE)
        if (
            lesson.classes.dtype.kind == "f"
        ):  # scikit-learn takes no grades such as 2.5, and got their positions
            return PerLabelClassifier(lesson.choice.classifier())._hold(scorer, lesson.classes)
        return as_classifier(scorer, lesson.choice.classifier(), lesson.classes)

    def score_batch(self, X_new: np.ndarray, answers: Answers, dropped: Collection[int]) -> BatchScores:
        lesson = self._corrected(answers, dropped)
        folds = self.data.folds(lesson.weight, lesson.target.argmax(axis=1))
        if not folds:
            raise ValueError(TOO_FEW_FOR_BATCH)
        models, scores = held_out_scores(lesson, Folding(folds, 0))
        link = fit_link(
            scores, lesson.target, lesson.weight, "multilabel" if lesson.is_tags else "multiclass"
        )
        to_proba = expit if lesson.is_tags else softmax
        # The probabilities are averaged, as the mean of the scores would be sharper than a held-out one.
        proba = np.zeros((len(X_new), len(lesson.classes)))
        for judges in zip(*models, strict=True):
            proba += to_proba(link.logits(np.array([finite(judge.scores(X_new)) for judge in judges])))
        return BatchScores(lesson.classes, proba / len(folds), to_proba(link.logits(scores)))

    def consensus(self, answers: Answers) -> Consensus:
        votes = self._votes_among(self._new_classes(answers))
        gold = np.full(len(votes), None, dtype=object)
        for row, label in answers.items():
            gold[row] = label
        return Consensus().fit(votes, gold=gold, proba=self.held_out_proba(answers))

    def held_out_proba(self, answers: Answers) -> np.ndarray | None:
        """What the features alone say. The `answers` only add columns, for the classes that they name."""
        start = self._start(self._new_classes(answers))
        if len(start.scores) == 0:
            return None
        # The last part is the log-likelihood of the scores.
        return _by_column(softmax(start.parts[-1] + np.log(start.votes.voted)), self.data.is_tags)

    def _belief(self, start: Start, votes: VoteMatrix) -> np.ndarray:
        belief = softmax(start.parts.sum(axis=0))
        if len(checked_rows(votes)) == 0:
            return impose_gold(belief, votes.gold)
        # A sheet may come back with only the corrections filled in.
        trust, _ = selection_trust(votes, belief)
        is_cautious = bool(self.baseline["is_cautious"])
        parts = list(start.parts)
        return correct_belief(
            votes, parts, start.scores, self.likeness, trust=trust, is_cautious=is_cautious
        )[1]

    def _corrected(self, answers: Answers, dropped: Collection[int]) -> Lesson:
        """The lesson of the labels as they are now believed to be. Those that are filled in teach nothing."""
        data = self.data
        assert data.X is not None
        findings = self.learn(answers, dropped, np.arange(len(data.votes)))
        has_vote = self._start(self._new_classes(answers)).votes.n_votes.any(axis=1)
        weight = data.weight(dropped) * (has_vote | findings.is_answered)
        choice = Choice(float(self.baseline["C"]), bool(self.baseline["uses_trees"]))
        return Lesson(data.X, findings.proba, weight, findings.classes, data.is_tags, choice)

    def _new_classes(self, answers: Answers) -> frozenset:
        named = frozenset().union(*answers.values()) if self.data.is_tags else frozenset(answers.values())
        return named.difference(self.data.votes.classes.tolist())

    def _votes_among(self, new_classes: frozenset) -> Votes:
        return with_classes(self.data.votes, list(new_classes)) if new_classes else self.data.votes

    def _start_among(self, new_classes: frozenset) -> Start:
        data = self.data
        votes = self._votes_among(new_classes)
        matrix = vote_matrix(data, votes)
        labels = {row: label for row, label in enumerate(data.given) if label is not None}
        given = _encode(labels, votes.classes, matrix.gold.shape, is_tags=data.is_tags)
        old = pd.Index(votes.classes).get_indexer(data.votes.classes)
        parts = _widened(self.baseline["parts"], old, matrix.shape, is_tags=data.is_tags)
        scores = _widened(self.baseline["scores"], old, matrix.shape, is_tags=data.is_tags)
        if data.is_tags:  # nobody gave a new tag, so it starts as the rarest that the votes allow
            is_new = ~np.isin(np.arange(len(votes.classes)), old)
            parts[0][:, is_new] = np.log(matrix.voted[is_new])
        scores = standardized(scores, matrix.weight[:, None] * np.ones(given.shape))
        return Start(votes.classes, matrix, given, parts, scores)


def _fit_features(data: Data, target: np.ndarray, weight: np.ndarray, progress: Progress) -> Arrays:
    """The choice of a classifier, the held-out scores, and how alike the items are."""
    X = data.X
    assert X is not None
    target = _by_column(target, data.is_tags)
    # Among tags, the one that varies most stands for all.
    codes = (
        target[:, target[weight > 0].var(axis=0).argmax()] > 0.5 if data.is_tags else target.argmax(axis=1)
    )
    codes = codes.astype(int)

    progress.step("Choosing a classifier")
    rows = data.sample(weight, N_ROWS)
    tries_trees = boosting_rows(X.shape[1], target.shape[1]) > 0
    choice = choose_classifier(X[rows], codes[rows], tries_trees=tries_trees)
    likeness = fit_likeness(X, data.weight())
    found = {
        "C": np.array(choice.C),
        "uses_trees": np.array(choice.uses_trees),
        "basis": likeness.basis,
        "strengths": likeness.strengths,
    }
    folds = data.folds(weight, codes)
    if not folds:
        return found

    progress.step("Judging each label with models that did not see it")
    lesson = Lesson(X, target, weight, data.votes.classes, data.is_tags, choice)
    folding = Folding(folds, 0, verbose=progress.bars)
    _, scores = held_out_scores(lesson, folding)
    is_unseen = unseen_rows(lesson, folding) & data.votes.answered
    scores[:, is_unseen] = scores[:, weight > 0].mean(axis=1, keepdims=True)
    scores = np.stack([np.zeros_like(scores), scores], axis=-1) if data.is_tags else scores[:, :, None]
    return found | {"scores": scores}


def _by_column(belief: np.ndarray, is_tags: bool) -> np.ndarray:
    """A belief with a column for each class or tag."""
    return belief[..., 1] if is_tags else belief[:, 0]


def _encode(labels: Answers, classes: np.ndarray, shape: tuple[int, ...], *, is_tags: bool) -> np.ndarray:
    """Labels by row as the core's answers to each question, with -1 for the other rows."""
    position = {label: place for place, label in enumerate(classes.tolist())}
    codes = np.full(shape, -1)
    if not is_tags:
        codes[list(labels), 0] = [position[label] for label in labels.values()]
        return codes
    codes[list(labels)] = 0
    for row, tags in labels.items():
        codes[row, [position[tag] for tag in tags]] = 1
    return codes


def _widened(logits: np.ndarray, old: np.ndarray, shape: tuple[int, ...], *, is_tags: bool) -> np.ndarray:
    """Make room for the classes or tags that answers have added. `old` holds the places of the others."""
    wide = np.zeros((len(logits), *shape), dtype=logits.dtype)
    if is_tags:
        wide[:, :, old] = logits
    else:  # a new class starts as each item's least likely one
        wide[:] = logits.min(axis=-1, keepdims=True)
        wide[..., old] = logits
    return wide
