"""A folder that release 0.3 wrote. Its items are taken from its copy of them, and are fitted anew."""

import hashlib
import json
import os
import shlex
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._messages import InputError, note
from ...votes._votes import Codes, from_codes, with_items
from .._files import HIDDEN, write_whole
from .._options import Options
from .._task import Task
from ..answers import Identity, sheet_key
from ..columns import decide_columns
from ..input import Items, NumberStyle, Table
from ..input._ids import typed_ids
from ..input._pictures import PictureFinder
from ._written import Written

_ASIDE = "results-of-0.3"
_RESULTS = ["cleaned.csv", "cleaned.xlsx", "labels.csv", "report.html", "duplicates.csv"]
_RESULTS_OF_VOTES = ["annotators.csv", "annotators.png", "next_votes.csv"]


@dataclass(frozen=True)
class EarlierRun:
    folder: Path
    run: dict[str, Any]  # the fields of that release's class Run
    command: str  # as the user typed it

    @cached_property
    def task(self) -> Task:
        run = self.run
        items = self._items()
        encoders = {
            name: next(iter(self._values(f"--{name}")), None) for name in ("encoder", "image-encoder")
        }
        roles = {"ignore": run["ignored"], "image_encoder": encoders["image-encoder"]}
        with warnings.catch_warnings(action="ignore"):  # Nobody could act on them without the table.
            try:
                columns = decide_columns(items, keep=self._values("--keep"), **roles)
            except InputError:  # Today's rules leave none of that release's features.
                columns = decide_columns(items, keep=run["features"], **roles)
        options = Options(
            apply=run["applies_corrections"],
            are_classes_fixed=bool(self._values("--classes")),
            missing=tuple(self._values("--missing")),
            encoder=encoders["encoder"],
            image_encoder=encoders["image-encoder"],
        )
        task = Task.of(items, columns, options)
        # The answers are about the pictures as they were then. Both releases hash those in the same way.
        pictures = {
            name: run["identity"]["cells"][name] for name in items.pictures if name in task.identity.cells
        }
        identity = replace(task.identity, cells=task.identity.cells.assign(**pictures))
        return replace(task, identity=identity, digests=run["digests"])

    @property
    def digest(self) -> str:
        return self.task.digest

    @property
    def random_order(self) -> np.ndarray:
        keys = (f"{self.run['seed']}{sheet_key(key)}".encode() for key in self.run["identity"]["keys"])
        return np.argsort([hashlib.sha256(key).hexdigest()[:16] for key in keys])

    def inputs(self) -> Iterator[Identity]:
        """Today's hashes of the items, under the keys that they had in each input of the folder."""
        latest = self._identity(self.run["identity"])
        yield replace(self.task.identity, keys=latest.keys)
        for path in sorted((self.folder / HIDDEN).glob("items-*.npz")):
            older = self._identity(_read(path))
            rows = latest.rows_of(older)
            keys = np.full(len(latest.keys), "", dtype=object)
            keys[rows[rows >= 0]] = older.keys[rows >= 0]
            yield replace(self.task.identity, keys=keys)

    def _identity(self, stored: dict[str, Any]) -> Identity:
        cells = stored["cells"].drop(columns=list(self.run["ignored"]), errors="ignore")
        labels = stored.get("labels")
        if labels is None:
            labels = np.zeros(len(cells), dtype=np.uint64)
        return Identity(stored["question"], stored["keys"], stored["ids"], cells, labels)

    def _items(self) -> Items:
        run = self.run
        stored = run["items"]
        cells = stored["columns"].reset_index(drop=True)
        table = run["table"].reset_index(drop=True)
        ids = (
            pd.RangeIndex(len(cells))
            if stored["is_numbered"]
            else typed_ids([str(one) for one in stored["ids"]])
        )
        label_columns = tuple(str(table.columns[position]).strip() for position in run["label_columns"])
        if len(label_columns) > 1:
            label_columns = tuple(run["votes"].classes.tolist())
        finder = PictureFinder(stored["base"] / "table")  # It looks beside the table that it is given.
        pictures = {name: finder.files(cells[name].tolist()) for name in stored["pictures"]}
        return Items(
            ids=ids,
            is_numbered=stored["is_numbered"],
            id_column=self._id_column(),
            cells=cells,
            votes=with_items(run["votes"], ids.to_numpy(copy=True)),
            is_votes=run["is_votes"],
            label_columns=label_columns,
            separator=run["separator"],
            number_style=None if run["number_style"] is None else NumberStyle(**run["number_style"]),
            pictures=pictures,
            table=Table(table, "excel" if run["is_workbook"] else "csv", run["label_columns"]),
            inputs=run["inputs"],
        )

    def _id_column(self) -> str | None:
        """That release did not keep its name."""
        run = self.run
        if run["items"]["is_numbered"]:
            return None
        if run["hides_ids"]:
            return next(
                (name for name in run["ignored"] if name not in run["items"]["columns"]), run["ignored"][0]
            )
        ids = run["items"]["ids"].astype(str).tolist()
        return next(
            (name.strip() for name, cells in run["table"].items() if list(map(str.strip, cells)) == ids), None
        )

    def _values(self, option: str) -> list[str]:
        """What followed an option in the command."""
        values = []
        is_inside = False
        for word in shlex.split(self.command, posix=os.name != "nt"):
            if word.startswith("--") or word == "-o":
                name, _, value = word.partition("=")
                is_inside = name == option and not value
                if name == option and value:
                    values.append(value)
            elif is_inside:
                values.append(word)
                is_inside = not option.endswith("encoder")  # which takes one value
        return values


def earlier_run(folder: Path) -> EarlierRun | None:
    """The run of release 0.3, unless one of a later release has followed it."""
    path = folder / HIDDEN / "run.npz"
    if not path.is_file() or (folder / HIDDEN / "run.json").exists():
        return None
    summary = _read(path, "summary")
    return EarlierRun(folder, summary["run"], summary["command"])


def set_results_aside(folder: Path, earlier: EarlierRun) -> None:
    """That release kept no list of what it wrote, so nobody can tell which results have been edited since.

    They are copied, and entered in the list as ours, so that the next results can take their names.
    """
    names = [*_RESULTS, *(_RESULTS_OF_VOTES if earlier.run["is_votes"] else ["model.joblib"])]
    files = {folder / name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}
    if files:
        write_whole({folder / _ASIDE / path.name: content for path, content in files.items()})
        Written(folder).enter(files)
        note(
            f"The results that release 0.3 wrote are kept in {folder / _ASIDE}, in case someone has edited "
            "them."
        )


def _read(path: Path, field: str | None = None) -> Any:
    """A stored dataclass, or one field of it, as dictionaries."""
    try:
        with np.load(path) as arrays:
            value = json.loads(arrays["outline"].tobytes())["value"]
            return _decoded(value if field is None else value["fields"][field], arrays)
    except OSError:
        raise
    except Exception as error:  # A damaged archive fails in many ways.
        raise InputError(
            f"Cannot read {path}: {error}. Delete it, and run the project again on its table. The answers "
            "are not in this file."
        ) from error


def _decoded(encoded: dict[str, Any], arrays: Any) -> Any:
    ((tag, value),) = encoded.items()
    match tag:
        case "fields":
            return {name: _decoded(one, arrays) for name, one in value.items()}
        case "array":
            return arrays[value]
        case "objects":
            return np.array(value, dtype=object)
        case "path":
            return Path(value)
        case "plain":
            return value
    parts = [_decoded(one, arrays) for one in value]
    match tag:
        case "votes":
            items, annotators, classes, scale, ndim = parts[3:]
            codes = Codes(*parts[:3])
            return from_codes(
                codes, items=items, annotators=annotators, classes=classes, scale=scale, is_tags=ndim == 2
            )
        case "frame":
            n_rows, names, *columns = parts
            series = {position: pd.Series(one, dtype=one.dtype) for position, one in enumerate(columns)}
            return pd.DataFrame(series, index=range(n_rows)).set_axis(names, axis=1)
        case "index":
            return pd.Index(parts[0], dtype=parts[0].dtype)
    return tuple(parts)
