"""Which of a table's first rows is its header, below any title or export details."""

from typing import NamedTuple

from ._columns import Request, name_key, names_an_item
from ._table import tidy

N_SAMPLE_ROWS = 100


class Header(NamedTuple):
    row: int
    fit: float  # from 0 to 1, for choosing among separators and sheets
    is_whole: bool = False  # whether the rows have all that a table of votes needs


def find_header(rows: list[list[str]], request: Request) -> Header:
    """The header among rows of which at least one is filled."""
    filled = {number: [tidy(cell) for cell in row] for number, row in enumerate(rows) if "".join(row).strip()}
    if request.wide:
        return _wide_header(filled, request)
    roles = {}
    for number, row in filled.items():
        roles[number] = request.roles_in(row)
        if roles[number] == 3:
            break
    best = max(roles, key=roles.__getitem__)
    if roles[best] > 1:
        return Header(best, roles[best] / 3, is_whole=roles[best] == 3)
    # Without two known names the file is refused later, and the first wide row makes the best message.
    widest = max(filled, key=lambda number: min(_n_filled(filled[number]), 3))
    return Header(widest, min(_n_filled(filled[widest]), 3) / 10)


def _wide_header(rows: dict[int, list[str]], request: Request) -> Header:
    numbers = list(rows)
    used = {column for row in rows.values() for column, cell in enumerate(row) if cell}
    if len(used) < 2:
        return Header(numbers[0], 0)
    given = request.annotator if isinstance(request.annotator, list) else [request.annotator]
    wanted = {name_key(name) for name in [request.item, *given] if name is not None}
    annotators = used - {min(used)}  # the corner above the ids may be empty

    def is_header(row: list[str]) -> bool:
        if wanted:
            return wanted <= set(map(name_key, row))
        # A row of three or more cells is no title, even if it leaves a column without a name.
        return all(row[column : column + 1] not in ([], [""]) for column in annotators) or _n_filled(row) > 2

    first = next((position for position, number in enumerate(numbers) if is_header(rows[number])), 0)
    corners = [names_an_item("".join(rows[number][min(used) :][:1])) for number in numbers[first : first + 2]]
    if not wanted and corners == [False, True]:
        first += 1  # below a title or a row of group names as wide as the table
    widths = [len(rows[number]) for number in numbers[first:]]
    share = sum(1 < width <= widths[0] for width in widths) / len(rows)
    return Header(numbers[first], (share + any(corners)) / 2, is_whole=True)


def _n_filled(row: list[str]) -> int:
    return sum(map(bool, row))
