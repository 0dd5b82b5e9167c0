"""The rules that give a column a role other than feature, where no argument names it."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score

from ...datasets._tables import name_key
from ..input import Items
from ..input._ids import is_named_like_an_id
from ..input._numbers import words_in
from ._columns import Decision
from ._formats import filled_cells
from ._groups import can_be_held_out, group_codes, joined_groups
from ._opinions import are_telling, is_labelling, is_named_as_labels, labels_in
from ._splits import holds_splits, training_rows

OWN_COLUMNS = ("label_before", "label_suggested", "label_error_probability", "label_changed_by")
CONSTANT = Decision("left out", "", "it is the same in every row")
ROW_NUMBERS = Decision("left out", "", "it numbers the rows")

_OWN_COLUMN = re.compile(rf"({'|'.join(OWN_COLUMNS)})(_\d+)?")
_UNREADABLE = re.compile(r"<\d+ bytes, CRC|<PIL\.|^\[[-\d\s.e+]*\.\.\.[-\d\s.e+]*\]$")
_WHICH_ONE = r"(id|uuid|code|name|initials|email|no|number)?"
_LABELLER = re.compile(
    r"(annotator|labell?er|rater|coder|tagger|(labell?ed|annotated|tagged|coded|rated|graded)by"
    r"|(label(l?ing)?|annotation)(source|vendor|batch|method|team|round|tool|company|firm|provider))"
    + _WHICH_ONE
)
_MAY_BE_A_LABELLER = re.compile(r"(vendor|batch|worker|grader|reviewer)" + _WHICH_ONE)
_FEW_SOURCES = 50
_TELLS_THE_CLASS = 0.5  # adjusted mutual information
_MEMBER = re.compile(
    r"(patient|subject|participant|household|speaker|customer|user|session|group)(id|no|nr|nbr|num|number|key)"
    r"|(patient|participant|household|speaker)(code|name|hash|ref)?|mrn"
)
_KINDS_OF_THINGS = {"type", "category", "class", "label", "status", "kind", "genre", "level", "priority"}


class Rules:
    """Judges the columns of one table in turn. The first rule that applies decides."""

    def __init__(self, items: Items, named: dict[str, Decision]) -> None:
        self.items = items
        self.has_split = any(decision.role == "split" for decision in named.values())
        self.groupings = [
            group_codes(items.cells[name]) for name, one in named.items() if one.role == "group"
        ]
        self.has_telling_classes = items.votes.scale != "interval" and are_telling(
            items.votes.classes.tolist()
        )

    def decide(self, name: str, parsed: pd.Series) -> Decision | None:
        """None for a column that describes the items."""
        rules: list[Callable[[str, pd.Series], Decision | None]] = [
            self._useless,
            self._split,
            self._opinion,
            self._source,
            self._group,
        ]
        for rule in rules:
            decision = rule(name, parsed)
            if decision is not None:
                return decision
        return None

    def _useless(self, name: str, parsed: pd.Series) -> Decision | None:
        if _OWN_COLUMN.fullmatch(name):
            return left_out("an earlier run added it, and it would vouch for the given labels")
        n_values = parsed.nunique(dropna=False)
        if n_values == 1:
            return CONSTANT
        if parsed.dtype == "string" and _UNREADABLE.search(parsed.iloc[parsed.notna().argmax()]):
            return left_out(
                "it holds the content of files, or vectors that were cut short when they were saved"
            )
        if n_values < len(parsed):
            return None
        if parsed.dtype == float and parsed.iloc[0] in (0, 1) and (np.diff(parsed) == 1).all():
            return ROW_NUMBERS
        is_old_index = (
            name in ("column 1", "Unnamed: 0", "index") and parsed.dtype == float and not (parsed % 1).any()
        )
        if is_old_index or is_named_like_an_id(name):
            return left_out("it is another id of the rows")
        return None

    def _split(self, name: str, parsed: pd.Series) -> Decision | None:
        column = self.items.cells[name]
        may_be_split = parsed.dtype == "string" or name_key(name).startswith(("is", "in", "for"))
        if not may_be_split or not holds_splits(column):
            return None
        if self.has_split:
            return left_out("it names splits, but another column is the split")
        if not training_rows(column).any():
            return left_out("it names splits, but none for training")
        self.has_split = True
        return Decision("split", "", "its values name splits, such as train and test")

    def _opinion(self, name: str, parsed: pd.Series) -> Decision | None:
        # Any column may hold 0 and 1, or yes and no. Then only its name can tell.
        spells_classes = self.has_telling_classes and parsed.dtype == "string"
        if not (spells_classes or is_named_as_labels(name)) or not is_labelling(self.items, name):
            return None
        labels = labels_in(self.items, name)
        differs = pd.notna(labels) & pd.notna(self.items.given) & (labels != self.items.given)
        if not differs.any():
            return left_out("it repeats the label")
        return Decision(
            "opinion", "", f"it spells out labels, and differs from the given one in {differs.sum():,} rows"
        )

    def _source(self, name: str, parsed: pd.Series) -> Decision | None:
        is_plain = _LABELLER.fullmatch(name_key(name))
        if not (is_plain or _MAY_BE_A_LABELLER.fullmatch(name_key(name))):
            return None
        cells = filled_cells(self.items.cells[name])
        if len(cells.texts) > cells.filled.sum() / 2:
            return None
        # An invoice's vendor describes the item: there are many, or each has its own kind of items.
        if not is_plain and (len(cells.texts) > _FEW_SOURCES or self._tells_the_class(cells.codes)):
            return None
        return Decision("source", "", "its name says who or what made the label, and its values repeat")

    def _tells_the_class(self, codes: np.ndarray) -> bool:
        votes = self.items.votes
        given = self.items.given[votes.answered]
        if votes.scale == "interval":
            given = pd.qcut(given.astype(float), len(set(codes)), labels=False, duplicates="drop")
        return adjusted_mutual_info_score(codes[votes.answered], pd.factorize(given)[0]) > _TELLS_THE_CLASS

    def _group(self, name: str, parsed: pd.Series) -> Decision | None:
        is_named_so = is_named_like_an_id(name) or _MEMBER.fullmatch(name_key(name))
        if not is_named_so or _KINDS_OF_THINGS.intersection(words_in(name)):
            return None
        codes = group_codes(self.items.cells[name])
        n_groups = len(np.unique(codes))
        # With about one value for each class, holding out a group would hold out a whole class.
        has_classes = self.items.votes.ndim == 1 and self.items.votes.scale != "interval"
        if n_groups == len(codes) or (has_classes and n_groups < 2 * len(self.items.votes.classes)):
            return None
        if not can_be_held_out(joined_groups([*self.groupings, codes])):
            return None
        self.groupings.append(codes)
        return Decision("group", "", "it is named like an id, and its values repeat")


def left_out(reason: str) -> Decision:
    return Decision("left out", "", reason)
