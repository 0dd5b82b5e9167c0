"""A table's labels, sources and opinions as one matrix of votes."""

import numpy as np
import pandas as pd

from ..._core import VoteMatrix, make_vote_matrix
from ...aggregation._matrix import to_matrix
from ...votes import Votes
from ._data import Data


def vote_matrix(data: Data, votes: Votes) -> VoteMatrix:
    """Each label is a vote by its source, and each opinion is one more annotator. There is no gold yet.

    `votes` are those of `data`, perhaps among more classes.
    """
    no_gold = np.full((len(votes), votes.codes.answer.shape[1]), -1)
    if not data.sources and not data.opinions:
        return to_matrix(votes, no_gold, data.weight())
    item, annotator, answer = votes.codes
    n_annotators = len(votes.annotators)
    if data.sources and not data.is_votes:  # votes name their annotators already
        sources = pd.DataFrame({place: pd.factorize(column)[0] for place, column in enumerate(data.sources)})
        by_source = sources.groupby(list(sources.columns))
        annotator = by_source.ngroup().to_numpy()[item]
        n_annotators = by_source.ngroups
    for opinion in data.opinions:
        its_item, its_answer = _among_classes(opinion, votes.classes)
        item = np.concatenate([item, its_item])
        annotator = np.concatenate([annotator, np.full(len(its_item), n_annotators)])
        answer = np.concatenate([answer, its_answer])
        n_annotators += 1
    return make_vote_matrix(
        item,
        annotator,
        answer,
        n_annotators=n_annotators,
        n_answers=2 if data.is_tags else len(votes.classes),
        gold=no_gold,
        weight=data.weight(),
        is_ordinal=votes.scale == "ordinal",
    )


def _among_classes(opinion: Votes, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The items that have an opinion, and its answers among `classes`. It is silent (-1) on any other."""
    item, _, answer = opinion.codes
    if opinion.ndim == 1:
        return item, pd.Index(classes).get_indexer(opinion.classes)[answer]
    column = pd.Index(opinion.classes).get_indexer(classes)
    return item, np.where(column >= 0, answer[:, column], -1)
