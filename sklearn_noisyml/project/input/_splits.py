"""The usual names of a data set's splits, in a column or as folders."""

import re
from collections.abc import Iterable

from ...datasets._tables import name_key

TRAINING = "train"
_SPLIT = re.compile(
    r"(seg|public|private)?"
    r"((?P<train>train(ing|val)?)|(?P<validation>val(id(ation|ate)?)?|dev)|(?P<test>test(ing)?|eval(uation)?|holdout|heldout))"
    r"(set|data|split|images|imgs)?\d*"
)


def split_meant(name: str) -> str | None:
    """ "train", "validation" or "test", for a name such as Training or val2017. None for any other."""
    found = _SPLIT.fullmatch(name_key(name))
    if found is None:
        return None
    return next(split for split, word in found.groupdict().items() if word)


def are_splits(names: Iterable[str]) -> bool:
    """Whether these names divide a data set. A train among buses and cars does not."""
    meanings = [split_meant(name) for name in set(names)]
    known = [meaning for meaning in meanings if meaning is not None]
    return len(known) == len(meanings) or (len(set(known)) > 1 and len(known) >= len(meanings) / 2)
