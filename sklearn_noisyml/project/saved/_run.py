"""A run in the hidden folder.

run.json holds the version and the plain facts, and names a folder of Parquet files and arrays. A new run
writes a new such folder and then replaces run.json, so a reader sees one run or the other, and never a mix.
Each name in these files is spelled out here, so that the classes are free to change.
"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from ..._messages import InputError
from ...votes import Votes
from ...votes._votes import Codes, from_codes
from .._files import HIDDEN, file_stamp, write_whole
from .._options import Options
from .._run import Groundwork, Run
from ..columns import Columns
from ..input import Items, NumberStyle, Table
from ._frames import read_frame, write_frame
from ._inputs import keep_identity, load_identity
from ._release_0_3 import earlier_run, set_results_aside

VERSION = 2  # Release 0.3 wrote version 1, in another form.
_STYLE = ("mark", "thousands", "before", "after", "least_decimals", "most_decimals")


class LaterVersionError(InputError):
    """The folder was written by a later release."""


def run_stamp(folder: Path | None) -> tuple[int, ...]:
    """What changes with each new run. It is empty if there is none of this version."""
    return file_stamp(None if folder is None else folder / HIDDEN / "run.json")


def keep_run(run: Run, folder: Path) -> None:
    """Call it under the folder's lock."""
    earlier = earlier_run(folder)
    if earlier is not None:
        for identity in earlier.inputs():
            keep_identity(identity, folder)
        set_results_aside(folder, earlier)
    files = folder / HIDDEN / f"run-{uuid4().hex[:12]}"
    files.mkdir()
    facts = {
        "version": VERSION,
        "files": files.name,
        "identity": keep_identity(run.identity, folder),
        "digests": run.digests,
        "options": _options_as_json(run.options),
        "items": _write_items(run.items, files),
        "fit": _write_fit(run.fit, files),
    }
    write_frame(run.columns.to_frame(), files / "columns.parquet")
    np.save(files / "random_order.npy", run.random_order)
    write_whole({folder / HIDDEN / "run.json": json.dumps(facts, indent=1, default=str).encode()})
    for older in (folder / HIDDEN).glob("run-*"):
        if older != files:
            shutil.rmtree(older, ignore_errors=True)


def load_run(folder: Path) -> Run:
    stamp = run_stamp(folder)
    try:
        return _load_run(folder / HIDDEN)
    except (LaterVersionError, ImportError, PermissionError, MemoryError):
        raise
    except Exception as error:  # Damaged files fail in many ways.
        if run_stamp(folder) not in (stamp, ()):  # A new run has replaced the files meanwhile.
            return load_run(folder)
        raise InputError(
            f"Cannot read the run that is saved in {folder / HIDDEN}: {error}. Run the project again on its "
            "table, with the same folder. The answers are not in those files."
        ) from error


def _load_run(hidden: Path) -> Run:
    facts = json.loads((hidden / "run.json").read_bytes())
    if facts["version"] > VERSION:
        raise LaterVersionError(
            f"{hidden.parent} was written by a later release of sklearn-noisyml. Upgrade the package to use "
            "it."
        )
    files = hidden / Path(facts["files"]).name
    return Run(
        items=_read_items(facts["items"], files),
        columns=Columns.from_frame(read_frame(files / "columns.parquet")),
        options=_options_from_json(facts["options"]),
        identity=load_identity(hidden / Path(facts["identity"]).name),
        digests=tuple(facts["digests"]),
        fit=_read_fit(facts["fit"], files),
        random_order=np.load(files / "random_order.npy"),
    )


def _options_as_json(options: Options) -> dict[str, Any]:
    """The device is left out, as the folder may be opened on another machine."""
    return {
        "apply": options.apply,
        "target": options.target,
        "has_classes": options.are_classes_fixed,
        "missing": options.missing,
        "encoder": options.encoder,
        "image_encoder": options.image_encoder,
    }


def _options_from_json(facts: dict[str, Any]) -> Options:
    return Options(
        apply=facts["apply"],
        target=facts["target"],
        are_classes_fixed=facts["has_classes"],
        missing=tuple(facts["missing"]),
        encoder=facts["encoder"],
        image_encoder=facts["image_encoder"],
    )


def _write_items(items: Items, files: Path) -> dict[str, Any]:
    table = items.table
    write_frame(table.frame, files / "table.parquet")
    write_frame(items.cells.set_axis(items.ids), files / "cells.parquet")
    write_frame(pd.DataFrame(items.pictures, dtype=object), files / "pictures.parquet")
    if table.schema is not None:
        np.save(files / "schema.npy", np.frombuffer(table.schema.serialize(), np.uint8))
    style = items.number_style
    return {
        "is_numbered": items.is_numbered,
        "id_column": items.id_column,
        "is_votes": items.is_votes,
        "label_columns": items.label_columns,
        "label_positions": table.label_positions,
        "separator": items.separator,
        "number_style": None if style is None else dict(zip(_STYLE, asdict(style).values(), strict=True)),
        "format": table.format,
        "has_schema": table.schema is not None,
        "inputs": items.inputs,
        "votes": _write_votes(items.votes, files),
    }


def _read_items(facts: dict[str, Any], files: Path) -> Items:
    schema = None
    if facts["has_schema"]:
        import pyarrow as pa

        schema = pa.ipc.read_schema(pa.py_buffer(np.load(files / "schema.npy").tobytes()))
    cells = read_frame(files / "cells.parquet")
    style = facts["number_style"]
    return Items(
        ids=cells.index,
        is_numbered=facts["is_numbered"],
        id_column=facts["id_column"],
        cells=cells.reset_index(drop=True),
        votes=_read_votes(facts["votes"], files, cells.index),
        is_votes=facts["is_votes"],
        label_columns=tuple(facts["label_columns"]),
        separator=facts["separator"],
        number_style=None if style is None else NumberStyle(*(style[name] for name in _STYLE)),
        pictures=read_frame(files / "pictures.parquet").to_dict("list"),
        table=Table(
            read_frame(files / "table.parquet"), facts["format"], tuple(facts["label_positions"]), schema
        ),
        inputs=tuple(map(Path, facts["inputs"])),
    )


def _write_votes(votes: Votes, files: Path) -> dict[str, Any]:
    codes = votes.codes
    np.savez(files / "votes.npz", item=codes.item, annotator=codes.annotator, answer=codes.answer)
    for name, values in (("annotators", votes.annotators), ("classes", votes.classes)):
        write_frame(
            pd.DataFrame({"name": pd.Series(values.tolist(), dtype=object)}), files / f"{name}.parquet"
        )
    return {
        "scale": votes.scale,
        "is_tags": votes.ndim == 2,
        "dtypes": {"annotators": votes.annotators.dtype.str, "classes": votes.classes.dtype.str},
    }


def _read_votes(facts: dict[str, Any], files: Path, ids: pd.Index) -> Votes:
    names = {
        name: read_frame(files / f"{name}.parquet")["name"].to_numpy().astype(facts["dtypes"][name])
        for name in ("annotators", "classes")
    }
    with np.load(files / "votes.npz") as arrays:
        codes = Codes(arrays["item"], arrays["annotator"], arrays["answer"])
    return from_codes(
        codes, items=ids.to_numpy(copy=True), **names, scale=facts["scale"], is_tags=facts["is_tags"]
    )


def _write_fit(fit: Groundwork, files: Path) -> dict[str, Any]:
    arrays = {"X": fit.X, "usable": fit.usable, "groups": fit.groups, "outlier_score": fit.outlier_score}
    np.savez(files / "features.npz", **{name: one for name, one in arrays.items() if one is not None})  # type: ignore[arg-type]
    np.savez(files / "baseline.npz", **fit.baseline)  # type: ignore[arg-type]
    write_frame(fit.duplicates, files / "duplicates.parquet")
    return {
        "fingerprint": fit.fingerprint,
        "blocks": {name: [int(block.start), int(block.stop)] for name, block in fit.blocks.items()},
        "notes": fit.notes,
    }


def _read_fit(facts: dict[str, Any], files: Path) -> Groundwork:
    with np.load(files / "features.npz") as arrays, np.load(files / "baseline.npz") as baseline:
        return Groundwork(
            fingerprint=facts["fingerprint"],
            X=arrays.get("X"),
            usable=arrays["usable"],
            groups=arrays.get("groups"),
            blocks={name: slice(*limits) for name, limits in facts["blocks"].items()},
            duplicates=read_frame(files / "duplicates.parquet"),
            baseline=dict(baseline),
            outlier_score=arrays.get("outlier_score"),
            notes=tuple(facts["notes"]),
        )
