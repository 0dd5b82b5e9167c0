"""Tables with numbered pairs of columns, such as worker_1 and answer_1, worker_2 and answer_2."""

import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from .._tables import name_key
from ._columns import candidates
from ._request import Request

_NUMBER = re.compile(r"\d+")
_PERSON = re.compile(r"^(annotator|worker|rater|labell?er|coder|judge|user|reviewer)")


def stacked_pairs(table: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, Request] | None:
    """The table with one row for each pair of a row, and the request for it. None if it has no pairs."""
    if request.annotator is not None or request.label is not None or candidates("annotator", table.columns):
        return None
    # For each name without its number, the positions of the columns by that number.
    series: dict[str, dict[int, int]] = defaultdict(dict)
    for position, name in enumerate(table.columns):
        numbers = _NUMBER.findall(name)
        if len(numbers) == 1:
            series[name_key(_NUMBER.sub("", name))][int(numbers[0])] = position
    stems = list(series)
    of_people = candidates("annotator", stems)
    of_answers = candidates("label", [_PERSON.sub("", stem) for stem in stems])
    if len(of_people) != 1 or len(of_answers) != 1:
        return None
    people = series[stems[of_people[0]]]
    answers = series[stems[of_answers[0]]]
    if people.keys() != answers.keys() or len(people) < 2:
        return None

    annotator = table.columns[people[min(people)]]
    label = table.columns[answers[min(answers)]]
    paired = {*people.values(), *answers.values()}
    rest = table.iloc[:, [position for position in range(table.shape[1]) if position not in paired]]
    parts = []
    for number in people:
        part = rest.copy()
        part[annotator] = table.iloc[:, people[number]].astype(object)
        part[label] = table.iloc[:, answers[number]].astype(object)
        parts.append(part)
    return pd.concat(parts).sort_index(kind="stable"), replace(request, annotator=annotator, label=label)
