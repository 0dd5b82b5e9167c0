"""Put results into the folder, without replacing anybody's work."""

from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path

from ..._messages import Argument, Note
from .._files import write_whole
from ..saved import Written

SHEET = "review.csv"
WORKBOOK = "review.xlsx"  # the sheet's twin, which takes the same number


def write_results(
    folder: Path, files: Mapping[str, bytes], inputs: Collection[Path], sheets_read: Collection[Path]
) -> tuple[dict[str, Path], list[Note]]:
    """Write the files, each whole or not at all. Returns where each name went, and notes on that."""
    written = Written(folder)
    read = {path.resolve() for path in [*inputs, *sheets_read]}

    def is_free(path: Path) -> bool:
        if not path.exists():
            return True
        return path.resolve() not in read and written.is_untouched(path) and not _is_open_in_an_office(path)

    def is_free_for_the_sheet(path: Path) -> bool:
        if path.is_file() and path.read_bytes() == files[SHEET]:
            return True  # Nothing has changed, and both twins stay as they are.
        twins = [path, path.with_suffix(".xlsx")]
        if sheets_read:  # Someone works with sheets, and one that looks empty may be half filled in.
            return not any(twin.exists() for twin in twins)
        return all(map(is_free, twins))

    paths = {}
    notes = []
    for name in files:
        if name != WORKBOOK:
            usual = folder / name
            numbered = (usual.with_stem(f"{usual.stem}-{n}") if n > 1 else usual for n in count(1))
            paths[name] = next(filter(is_free_for_the_sheet if name == SHEET else is_free, numbered))
            if paths[name] != usual and usual.resolve() not in read:
                notes.append(_left_alone(usual, paths[name]))
    contents = {paths[name]: files[name] for name in paths}
    paths[WORKBOOK] = paths[SHEET].with_suffix(".xlsx")
    if paths[SHEET].is_file() and paths[SHEET].read_bytes() == files[SHEET]:
        del contents[paths[SHEET]]
    if paths[SHEET] in contents or not paths[WORKBOOK].exists():
        contents[paths[WORKBOOK]] = files[WORKBOOK]
    written.enter(contents)
    write_whole(contents)
    return paths, notes


def _is_open_in_an_office(path: Path) -> bool:
    """Excel and LibreOffice keep such a file beside the one that they have open."""
    return path.with_name(f"~${path.name}").exists() or path.with_name(f".~lock.{path.name}#").exists()


def _left_alone(usual: Path, path: Path) -> Note:
    if usual.name != SHEET:
        return Note(
            f"{usual} is left as it is, since it is someone's own, edited or open. The new one is {path}."
        )
    return Note(
        f"{usual} is left as it is, in case someone is working on it. Any answers in it count once you pass "
        "it to ",
        Argument("checked"),
        f". The new one is {path}.",
    )
