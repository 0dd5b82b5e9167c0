"""What each annotator's answers say about the truth, shrunk toward the crowd's where their votes are few."""

from dataclasses import dataclass, replace

import numpy as np

from .._stored import part
from . import _priors as priors
from ._vote_matrix import Responses, VoteMatrix, normalize, total


@part("tables")
@dataclass(frozen=True)
class Tables:
    """P(truth | response). Arrays by annotator end in one more, of whom nothing is known."""

    shares: np.ndarray  # (n_questions, n_answers): of the true answers
    crowd: np.ndarray  # (n_questions, n_answers, n_answers): P(truth | answer), with the answer in the rows
    odds: np.ndarray  # (n_annotators + 1, n_answers): by what factor each is likelier right than the crowd
    keys: np.ndarray  # (n_responses,): the position of each counted response among all that are possible
    precision: np.ndarray  # (n_responses, n_answers): P(truth | response)
    seen: np.ndarray  # (n_annotators + 1, n_questions, n_answers): the true answers' shares among their items
    silence: np.ndarray | float = 0.0  # (n_questions, n_answers): the log-likelihood if no rule fires

    def expected(self, responses: Responses) -> np.ndarray:
        """P(truth | response) by the crowd's table and the annotator's odds alone."""
        table = self.crowd[responses.question, responses.answer]
        table[np.arange(len(table)), responses.answer] *= self.odds[responses.annotator, responses.answer]
        table /= total(table)[:, None]
        return table

    def of(self, responses: Responses) -> np.ndarray:
        """P(truth | response) for any responses, of shape (n_responses, n_answers)."""
        keys = np.ravel_multi_index(responses, self.seen.shape)
        if np.array_equal(keys, self.keys):
            return self.precision
        table = self.expected(responses)
        _, new, known = np.intersect1d(keys, self.keys, return_indices=True)
        table[new] = self.precision[known]
        return table

    def evidence(self, votes: VoteMatrix) -> np.ndarray:
        """The log of the true answers' shares and of the votes' likelihood, in the shape of a belief."""
        ratio = self.of(votes.responses) / self.seen[votes.responses.annotator, votes.responses.question]
        logits = votes.add_up(np.log(ratio, out=ratio))
        logits += np.log(self.shares) + self.silence
        item, question = np.nonzero(votes.n_votes == 0)
        logits[item, question] = np.log(self.shares)[question]
        return logits


def uncounted_tables(n_annotators: int, shares: np.ndarray, crowd: np.ndarray) -> Tables:
    """Tables in which every annotator is like the `crowd`."""
    odds, seen = np.ones((n_annotators + 1, shares.shape[1])), np.tile(shares, (n_annotators + 1, 1, 1))
    return Tables(shares, crowd, odds, np.empty(0, dtype=np.intp), np.empty((0, shares.shape[1])), seen)


def count_tables(votes: VoteMatrix, counts: np.ndarray, shares: np.ndarray, expected: np.ndarray) -> Tables:
    """Estimate the tables from `counts` by response and truth. `expected` is the prior of the crowd's."""
    annotator, question, answer = responses = votes.responses
    (_, n_questions, n_answers), n_votes = votes.shape, total(counts)
    crowd = (votes.by_answer @ counts).reshape(expected.shape)
    # Some items have more votes than others, but each class keeps its share of the items.
    sizes = crowd.sum(axis=1, keepdims=True) + 1e-9
    crowd *= shares[:, None] * total(sizes)[..., None] / sizes
    crowd = _shrink(crowd, expected, np.tile(np.arange(n_answers), n_questions))

    # Missing a tag and inventing one are different faults. Among classes, one skill serves all answers.
    n_skills = n_answers if n_questions > 1 else 1
    skill, right = annotator * n_skills + answer % n_skills, counts[np.arange(len(counts)), answer]
    n_all, n_right, n_usual = (
        np.bincount(skill, values, (votes.n_annotators + 1) * n_skills)
        for values in (n_votes, right, n_votes * crowd[question, answer, answer])
    )
    usual = ((n_usual + 1e-9) / (n_all + 2e-9)).clip(1e-9, 1 - 1e-9)
    odds = (n_right / usual + priors.TABLE_VOTES) / ((n_all - n_right) / (1 - usual) + priors.TABLE_VOTES)
    odds = odds.reshape(-1, n_skills) * np.ones(n_answers)
    tables = replace(uncounted_tables(votes.n_annotators, shares, crowd), odds=odds)

    precision = _shrink(counts, tables.expected(responses), answer)
    n_named = (votes.by_answer @ n_votes).reshape(shares.shape) + 1
    # The last term keeps a class that hardly anyone names from taking the items on which people disagree.
    seen = (votes.by_annotator @ (precision * n_votes[:, None])).reshape(-1, *shares.shape)
    seen = normalize(seen + priors.SEEN_ITEMS * n_answers * shares + 1 / n_named)
    return replace(tables, keys=np.ravel_multi_index(responses, seen.shape), precision=precision, seen=seen)


def _shrink(counts: np.ndarray, expected: np.ndarray, answer: np.ndarray) -> np.ndarray:
    """P(truth | answer) for each row, from its `counts` by truth and the `expected` probabilities.

    How often an answer is right is soon learnt. Where its errors go takes more votes the more classes there
    are, or an item's own belief would decide the table that weighs its votes.
    """
    shape, own = counts.shape, (np.arange(len(answer)), answer)
    counts, table = counts.reshape(len(answer), -1), expected.reshape(len(answer), -1).copy()
    right = (counts[own] + priors.TABLE_VOTES * table[own]) / (total(counts) + priors.TABLE_VOTES)
    table[own] = 0
    table *= (priors.PRIOR_VOTES * (shape[-1] - 1) / (total(table) + 1e-300))[:, None]
    table += counts
    table[own] = 0
    table *= ((1 - right).clip(1e-12) / (total(table) + 1e-300))[:, None]
    table[own] = right
    return table.reshape(shape)


def smooth_by_distance(votes: VoteMatrix, counts: np.ndarray) -> np.ndarray:
    """For ordered classes: the counts that an annotator's leanings and sizes of error predict.

    This is iterative proportional fitting of three margins: by distance, by truth and by answer.
    """
    annotator, _, answer = votes.responses
    distance = annotator[:, None] * votes.n_answers + np.abs(answer[:, None] - np.arange(votes.n_answers))

    def margins(table: np.ndarray, which: int) -> np.ndarray:
        if which == 0:
            return np.bincount(distance.ravel(), table.ravel())[distance]
        return (votes.by_annotator @ table)[annotator] if which == 1 else total(table)[:, None]

    wanted = [margins(counts, which) for which in range(3)]
    fitted = wanted[1] * wanted[2]
    for which in (0, 1, 2) * 3:
        fitted *= wanted[which] / (margins(fitted, which) + 1e-300)
    return fitted
