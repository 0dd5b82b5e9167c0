"""The ARFF format: text to a matrix in which, as in Weka, a nominal value is its declared position."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from .. import _limits

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# Weka separates values by commas and white space alike.
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+""")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_MISSING = "?"
_VALUES_PER_BLOCK = 50_000

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class Attribute:
    name: str
    values: dict[str, int] | None  # None for a numeric attribute


@dataclass(frozen=True)
class Arff:
    relation: str
    attributes: list[Attribute]
    matrix: np.ndarray | sparse.csr_array
    lines: np.ndarray  # the line of the file that holds each row


def parse_arff(text: str) -> Arff:
    """The matrix is sparse if any row is."""
    lines = _meaningful_lines(text)
    relation, attributes = _parse_header(lines)
    converter = _Converter(attributes)
    matrices, numbers = [], []
    for block in _blocks(lines, len(attributes)):
        matrices.append(converter.to_matrix(block))
        numbers.append(np.array(block.lines))
    if not matrices:
        raise ValueError(
            "The file has no rows after @data. If it was cut short, download or export it again."
        )
    if any(map(sparse.issparse, matrices)):
        matrix = sparse.vstack([sparse.csr_array(part) for part in matrices], format="csr")
    else:
        matrix = np.vstack(matrices)
    return Arff(relation, attributes, matrix, np.concatenate(numbers))


def _meaningful_lines(text: str) -> Lines:
    for number, match in enumerate(re.finditer(".*\n?", text), start=1):  # without a second copy of the text
        if (line := match[0].strip()) and line[0] != "%":
            yield number, line


def _tokens(line: str, number: int) -> list[str]:
    """The tokens of a line, still quoted, without its comment."""
    tokens = []
    for match in _TOKEN.finditer(line):
        token = match[0]
        if token[0] == "%":
            break
        if token[0] in "'\"" and not re.fullmatch(_QUOTED, token):
            raise ValueError(
                f"A quote on line {number} is never closed: {token[:40]}. Close it or remove it."
            )
        tokens.append(token)
    return tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), token[1:-1])


def _parse_header(lines: Lines) -> tuple[str, list[Attribute]]:
    relation = ""
    attributes: dict[str, Attribute] = {}
    for number, line in lines:
        keyword = line.split(maxsplit=1)[0].partition("%")[0].lower()
        if keyword == "@relation":
            relation = " ".join(map(_unquote, _tokens(line, number)[1:]))
        elif keyword == "@attribute":
            attribute = _parse_attribute(_tokens(line, number)[1:], number)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise ValueError(
                    f"Attribute {attribute.name!r} is declared again on line {number}. Rename one."
                )
            if len(attributes) > _limits.ATTRIBUTES:
                raise ValueError(
                    f"The file declares more than {_limits.ATTRIBUTES:,} attributes, the limit of load_arff. "
                    "Remove some, or store the data in the svmlight format."
                )
        elif keyword == "@data" and attributes and len(_tokens(line, number)) == 1:
            return relation, list(attributes.values())
        else:
            raise ValueError(
                "The header of an ARFF file is @relation, then @attribute lines, then @data, but line "
                f"{number} holds {line[:60]!r}. If that is a comment, start it with %."
            )
    raise ValueError(
        "The file has no @data line, so it is cut short or not ARFF. Download or export it again."
    )


def _parse_attribute(tokens: list[str], number: int) -> Attribute:
    if len(tokens) >= 2:
        if len(tokens) > 4 and tokens[-3] == "{" and tokens[-1] == "}":  # Weka's weight of the attribute
            tokens = tokens[:-3]
        name, kind = _unquote(tokens[0]), tokens[1].lower()
        if kind in ("numeric", "real", "integer"):
            return Attribute(name, None)
        if kind in ("string", "date", "relational"):
            raise ValueError(
                f"Attribute {name!r} on line {number} has the type {kind}, and load_arff reads numeric and "
                "nominal attributes. Turn it into numbers, or remove it from the file."
            )
        if kind == "{" and tokens[-1] == "}" and len(tokens) > 3:
            values = {_unquote(token): position for position, token in enumerate(tokens[2:-1])}
            if len(values) == len(tokens) - 3:
                return Attribute(name, values)
    raise ValueError(
        f"The @attribute on line {number} needs a name, and then either numeric or distinct values in "
        "braces. Put quotes around names and values that hold spaces."
    )


@dataclass
class _Block:
    """Some rows as text. Converting many at once is fast, and converting all at once would cost memory."""

    is_sparse: bool = False
    lines: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    indices: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)

    def line_of(self, position: int) -> int:
        return self.lines[np.searchsorted(np.cumsum(self.lengths), position, side="right")]


def _blocks(lines: Lines, n_attributes: int) -> Iterator[_Block]:
    block = _Block()
    for number, line in lines:
        indices, values = _split_row(line, number, n_attributes)
        is_sparse = indices is not None
        if is_sparse != block.is_sparse or len(block.values) + len(block.lines) > _VALUES_PER_BLOCK:
            if block.lines:
                yield block
            block = _Block(is_sparse)
        block.lines.append(number)
        block.lengths.append(len(values))
        block.indices += indices or ()
        block.values += values
    if block.lines:
        yield block


def _split_row(line: str, number: int, n_attributes: int) -> tuple[list[str] | None, list[str]]:
    """The attribute indices (None for a dense row) and the values of one row."""
    if "'" in line or '"' in line or "%" in line:
        tokens = _tokens(line, number)
    else:
        tokens = line.replace(",", " ").replace("{", " { ").replace("}", " } ").split()
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        raise ValueError(
            f"The row on line {number} ends in a weight, {{{tokens[-2]}}}, which load_arff would lose. "
            "Remove the weights from the file, and pass them to fit as sample_weight."
        )
    if line[0] == "{":
        if tokens[-1] != "}" or len(tokens) % 2:
            raise ValueError(
                f"The sparse row on line {number} is not of the form {{index value, index value}}. If the "
                "file was cut short, download or export it again."
            )
        return tokens[1:-1:2], tokens[2:-1:2]
    if len(tokens) != n_attributes:
        raise ValueError(
            f"The file declares {n_attributes} attributes, but line {number} has {len(tokens)} values. If "
            "the file was cut short, download it again. Write ? for a missing value, and put quotes around "
            "one with spaces."
        )
    return None, tokens


class _Converter:
    """Turns blocks of text into numbers."""

    def __init__(self, attributes: list[Attribute]) -> None:
        self.attributes = attributes
        self.is_nominal = np.array([attribute.values is not None for attribute in attributes])

    def to_matrix(self, block: _Block) -> np.ndarray | sparse.csr_array:
        n_rows, n_columns = shape = len(block.lines), len(self.attributes)
        columns = self._columns(block) if block.is_sparse else np.tile(np.arange(n_columns), n_rows)
        tokens = np.fromiter(block.values, object, len(block.values))
        nominal = self.is_nominal[columns]
        values = np.empty(len(tokens))
        values[nominal] = self._positions(tokens[nominal], columns[nominal])
        values[~nominal] = _numbers(tokens[~nominal])
        if np.isinf(values).any():
            first = int(np.isinf(values).argmax())
            raise _bad_value(block.values[first], self.attributes[columns[first]], block.line_of(first))
        if not block.is_sparse:
            return values.reshape(shape)
        starts = np.cumsum([0, *block.lengths], dtype=np.int32)
        return sparse.csr_array((values, columns.astype(np.int32), starts), shape=shape)

    def _columns(self, block: _Block) -> np.ndarray:
        codes, texts = pd.factorize(np.array(block.indices, dtype=object))
        known = [int(text) if text.isdecimal() and len(text) < 10 else -1 for text in texts]
        columns = np.array(known, dtype=np.int64)[codes]
        n_columns = len(self.attributes)
        wrong = (columns < 0) | (columns >= n_columns)
        if not wrong.any():
            cells = np.repeat(np.arange(len(block.lines)), block.lengths) * n_columns + columns
            if (np.diff(cells) <= 0).any():
                wrong = pd.Index(cells).duplicated()
        if wrong.any():
            first = int(wrong.argmax())
            raise ValueError(
                f"The sparse row on line {block.line_of(first)} has the index {block.indices[first][:40]}. "
                f"Indices run from 0 to {n_columns - 1}, and each may appear once per row."
            )
        return columns

    def _positions(self, tokens: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Each nominal value's place in its declaration: NaN if it is missing, infinite if it has none."""
        token_codes, texts = pd.factorize(tokens)
        pair_codes, pairs = pd.factorize(columns * len(texts) + token_codes)
        positions = []
        for pair in pairs.tolist():
            column, code = divmod(pair, len(texts))
            declared = self.attributes[column].values or {}
            positions.append(
                np.nan if texts[code] == _MISSING else declared.get(_unquote(texts[code]), np.inf)
            )
        return np.array(positions, dtype=float)[pair_codes]


def _numbers(tokens: np.ndarray) -> np.ndarray:
    """Tokens as numbers: NaN for a missing one, infinite for what is no finite number."""
    try:
        return tokens.astype(float)
    except ValueError:
        return np.fromiter(map(_number, tokens), float, len(tokens))


def _number(token: str) -> float:
    try:
        return np.nan if token == _MISSING else float(_unquote(token))
    except ValueError:
        return np.inf


def _bad_value(token: str, attribute: Attribute, number: int) -> ValueError:
    allowed = "a finite number" if attribute.values is None else f"one of {list(attribute.values)[:10]}"
    return ValueError(
        f"Attribute {attribute.name!r} has the value {token[:40]} on line {number}. It must be {allowed}, "
        "or ? if it is missing."
    )
