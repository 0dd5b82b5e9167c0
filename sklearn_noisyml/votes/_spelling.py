"""What the different spellings of one label have in common."""

import re
import unicodedata
from decimal import Decimal

NUMBER = re.compile(r"[+-]?(\d{1,18}(\.\d{0,20})?|\.\d{1,20})(e[+-]?\d{1,2})?", re.ASCII)
_WHOLE_WITH_COMMA = re.compile(r"-?\d+,0+")
_TYPOGRAPHY = str.maketrans("‘’“”„«»「」。–—−", "''" + '"' * 7 + ".---")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")
# Two underscores are left alone: __invalid__ is a program's marker, and not the class "invalid".
_DECORATED = re.compile(r"""(?P<mark>[*`"']|_(?!_))(.*\w.*)(?P=mark)[.!,;]*|(.*[^\W_])[.!,;]+""")
_LONGEST_DECORATED = 200


def plain(text: str) -> str:
    """What different typings of one word share: no letter case, typography, double spaces or full stop."""
    words = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split()
    return _FULL_STOP.sub("", " ".join(words))


def undecorated(text: str) -> str:
    """Without the quotes, Markdown and end of a sentence that a language model puts around its answer."""
    text = text.translate(_TYPOGRAPHY)
    while len(text) <= _LONGEST_DECORATED and (found := _DECORATED.fullmatch(text)):
        text = (found[2] or found[3]).strip()
    return text


def spelling_key(text: str) -> str | Decimal:
    """What the spellings of one label share: Rock, rock. and **rock**, or 1 and 1.0."""
    key = undecorated(plain(text))
    number = key.replace(",", ".") if _WHOLE_WITH_COMMA.fullmatch(key) else key
    return Decimal(number) if NUMBER.fullmatch(number) else key
