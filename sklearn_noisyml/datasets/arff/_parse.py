"""The ARFF format: text to a matrix in which, as in Weka, a nominal value is its declared position."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import TypeAlias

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
_BLOCK = 300_000  # characters of rows: converting many at once is fast, and all at once would cost memory

Line = tuple[int, str, int]  # its number, its text, and where it starts
Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class Attribute:
    name: str
    values: dict[str, int] | None  # None for a numeric attribute


@dataclass(frozen=True)
class Arff:
    relation: str
    attributes: list[Attribute]
    matrix: Matrix
    lines: np.ndarray  # the line of the file that holds each row


def parse_arff(text: str) -> Arff:
    """The matrix is sparse if any row is."""
    lines = _meaningful_lines(text)
    relation, attributes = _parse_header(lines)
    is_nominal = np.array([attribute.values is not None for attribute in attributes])
    matrices, numbers = [], []
    for (is_sparse, _), block in groupby(lines, lambda line: (line[1][0] == "{", line[2] // _BLOCK)):
        rows = {number: _split_row(line, number, len(attributes)) for number, line, _ in block}
        matrices.append(_to_matrix(rows, is_sparse, attributes, is_nominal))
        numbers += list(rows)
    if not matrices:
        raise ValueError(
            "The file has no rows after @data. If it was cut short, download or export it again."
        )
    if any(map(sparse.issparse, matrices)):
        matrix = sparse.vstack([sparse.csr_array(part) for part in matrices], format="csr")
    else:
        matrix = np.vstack(matrices)
    return Arff(relation, attributes, matrix, np.array(numbers))


def _meaningful_lines(text: str) -> Iterator[Line]:
    for number, match in enumerate(re.finditer(".*\n?", text), start=1):  # without a second copy of the text
        if (line := match[0].strip()) and line[0] != "%":
            yield number, line, match.start()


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


def _parse_header(lines: Iterator[Line]) -> tuple[str, list[Attribute]]:
    relation = ""
    attributes: dict[str, Attribute] = {}
    for number, line, _ in lines:
        keyword = line.split(maxsplit=1)[0].partition("%")[0].lower()
        if keyword == "@relation":
            relation = " ".join(map(_unquote, _tokens(line, number)[1:]))
        elif keyword == "@attribute":
            attribute = _parse_attribute(_tokens(line, number)[1:], number)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise ValueError(
                    f"Attribute {attribute.name!r} is declared again on line {number}. Rename one."
                )
            _limits.check(len(attributes), _limits.ATTRIBUTES, "attributes", "Use the svmlight format.")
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


def _split_row(line: str, number: int, n_attributes: int) -> list[str]:
    """The values of one row. In a sparse row, each follows its attribute's index."""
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
        return tokens[1:-1]
    if len(tokens) != n_attributes:
        raise ValueError(
            f"The file declares {n_attributes} attributes, but line {number} has {len(tokens)} values. If "
            "the file was cut short, download it again. Write ? for a missing value, and put quotes around "
            "one with spaces."
        )
    return tokens


def _to_matrix(
    rows: dict[int, list[str]], is_sparse: bool, attributes: list[Attribute], is_nominal: np.ndarray
) -> Matrix:
    """Rows of tokens, by their line numbers, as numbers."""
    shape, lengths = (len(rows), len(attributes)), [len(row) // (1 + is_sparse) for row in rows.values()]
    tokens, lines = np.fromiter(chain.from_iterable(rows.values()), object), np.repeat(list(rows), lengths)
    if is_sparse:
        tokens, columns = tokens[1::2], _columns(tokens[::2], lines, len(attributes))
    else:
        columns = np.tile(np.arange(len(attributes)), len(rows))
    values, nominal = np.empty(len(tokens)), is_nominal[columns]
    values[nominal] = _positions(tokens[nominal], columns[nominal], attributes)
    values[~nominal] = _numbers(tokens[~nominal])
    if (wrong := np.isinf(values)).any():
        attribute = attributes[columns[wrong][0]]
        allowed = "a finite number" if attribute.values is None else f"one of {list(attribute.values)[:10]}"
        raise ValueError(
            f"Attribute {attribute.name!r} has the value {tokens[wrong][0][:40]} on line {lines[wrong][0]}. "
            f"It must be {allowed}, or ? if it is missing."
        )
    if not is_sparse:
        return values.reshape(shape)
    return sparse.csr_array(
        (values, columns.astype(np.int32), np.cumsum([0, *lengths], dtype=np.int32)), shape
    )


def _columns(indices: np.ndarray, lines: np.ndarray, n_columns: int) -> np.ndarray:
    codes, texts = pd.factorize(indices)
    known = [int(text) if text.isdecimal() and len(text) < 10 else -1 for text in texts]
    columns = np.array(known, dtype=np.int64)[codes]
    wrong = (columns < 0) | (columns >= n_columns) | pd.Index(lines * n_columns + columns).duplicated()
    if wrong.any():
        raise ValueError(
            f"The sparse row on line {lines[wrong][0]} has the index {indices[wrong][0][:40]}. Indices run "
            f"from 0 to {n_columns - 1}, and each may appear once per row."
        )
    return columns


def _positions(tokens: np.ndarray, columns: np.ndarray, attributes: list[Attribute]) -> np.ndarray:
    """Each nominal value's place in its declaration: NaN if it is missing, infinite if it has none."""
    token_codes, texts = pd.factorize(tokens)
    pair_codes, pairs = pd.factorize(columns * len(texts) + token_codes)
    positions = [
        np.nan if texts[code] == _MISSING else (attributes[j].values or {}).get(_unquote(texts[code]), np.inf)
        for j, code in (divmod(pair, len(texts)) for pair in pairs.tolist())
    ]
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
