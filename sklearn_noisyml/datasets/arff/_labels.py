"""Which attributes of an ARFF file are labels, by MEKA's convention or by Mulan's."""

import os
import re
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from xml.etree import ElementTree

from .._source import Source, read_bytes, stem
from ._parse import Arff

Labels = int | str | os.PathLike | Iterable[str] | None

_MEKA_OPTION = re.compile(r"(?<![^\s:])-(?:C|c(?!.*\s-C\s))\s+(-?\d{1,9})")  # as in MEKA, -C wins over -c
_KEEPS_COLUMNS = re.compile(
    r"\w+\.(instance\.|attribute\.(Normalize|Standardize|Center|Discretize|NumericToNominal|ReplaceMissingValues))"
)
_REMOVES = re.compile(r"unsupervised\.attribute\.Remove-R(\d[\d,-]*)(last)?")
_SPLIT_SUFFIX = re.compile(
    r"[-_. ]?(train|training|test|testing|valid|validation|tra|tst)\d*$", re.IGNORECASE
)
_HOW_TO_NAME = (
    "Pass labels=n for the first n attributes, labels=-n for the last n, a list of their names, or the "
    "path of Mulan's XML file."
)


def label_columns(arff: Arff, labels: Labels, source: Source) -> list[int]:
    """The positions of the label attributes."""
    names = [attribute.name for attribute in arff.attributes]
    if labels is None:
        return _stated_by_the_files(arff.relation, names, source)
    if isinstance(labels, int | Integral):
        return _by_count(int(labels), names)
    if isinstance(labels, str) and labels in names:
        return [names.index(labels)]
    if isinstance(labels, str | os.PathLike):
        if not os.path.exists(os.path.expanduser(labels)):
            raise ValueError(f"labels={str(labels)!r} is neither a file nor an attribute. {_HOW_TO_NAME}")
        return sorted(_by_name(_names_in_xml(labels), names))
    return _by_name(list(labels), names)


def _stated_by_the_files(relation: str, names: list[str], source: Source) -> list[int]:
    option, xml = _MEKA_OPTION.search(relation), _xml_beside(source)
    # Weka appends each filter to the relation's name, and leaves the option as it was.
    filters = relation[option.end() :].split("-weka.filters.")[1:] if option else []
    if filters and xml:
        option = None
    if option and not all(_keeps_the_labels(one, int(option[1])) for one in filters):
        raise ValueError(
            "Weka's filters have changed the attributes since the -C option of @relation was written, so it "
            f"may no longer say which are labels. {_HOW_TO_NAME}"
        )
    by_option = _by_count(int(option[1]), names) if option else None
    by_xml = sorted(_by_name(_names_in_xml(xml), names)) if xml else None
    if by_option and by_xml and by_option != by_xml:
        raise ValueError(f"The -C option of @relation and {xml} name different labels. {_HOW_TO_NAME}")
    if columns := by_option or by_xml:
        return columns
    raise ValueError(
        "Nothing says which attributes are labels: @relation has no -C option, and no XML file of the same "
        f"name lies beside the file. {_HOW_TO_NAME}"
    )


def _keeps_the_labels(weka_filter: str, count: int) -> bool:
    """Whether the first `count` attributes, or the last if it is negative, are sure to be those they were."""
    if removed := _REMOVES.fullmatch(weka_filter):
        return 0 < count < min(map(int, re.findall(r"\d+", removed[1])))
    return bool(_KEEPS_COLUMNS.match(weka_filter)) or (count > 0 and ".StringToWordVector" in weka_filter)


def _by_count(count: int, names: list[str]) -> list[int]:
    if not 0 < abs(count) <= len(names):
        raise ValueError(
            f"The count of labels is {count}, but the file has {len(names)} attributes. {_HOW_TO_NAME}"
        )
    return list(range(count) if count > 0 else range(len(names) + count, len(names)))


def _by_name(wanted: list[str], names: list[str]) -> list[int]:
    position = {name: column for column, name in enumerate(names)}
    if absent := [name for name in wanted if name not in position]:
        raise ValueError(f"The labels {absent[:5]} are not attributes of the file. {_HOW_TO_NAME}")
    if not wanted or len(set(wanted)) < len(wanted):
        raise ValueError(f"The list of labels is empty or names a label twice. {_HOW_TO_NAME}")
    return [position[name] for name in wanted]


def _xml_beside(source: Source) -> Path | None:
    """For scene-train.arff, scene-train.xml or else scene.xml."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike):
        return None
    path = Path(os.path.expanduser(name))
    candidates = (path.parent / f"{base}.xml" for base in (stem(path), _SPLIT_SUFFIX.sub("", stem(path))))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _names_in_xml(path: str | os.PathLike) -> list[str]:
    """The labels' names, at any depth of their hierarchy."""
    try:
        if b"<!DOCTYPE" in (content := read_bytes(path)).replace(b"\0", b""):
            raise ValueError("it has a DOCTYPE, whose entities could expand without limit")
        return [label.get("name", "") for label in ElementTree.fromstring(content).iterfind(".//{*}label")]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"{path} is not a Mulan label file: {error}. {_HOW_TO_NAME}") from error
