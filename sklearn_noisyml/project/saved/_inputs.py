"""The hashes of every input that a folder has seen, by which old answers find their items."""

import hashlib
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from .._files import HIDDEN, write_whole
from ..answers import Identity
from ._release_0_3 import earlier_run


def keep_identity(identity: Identity, folder: Path) -> str:
    """Returns the name of its file."""
    arrays = {
        "question": np.array(identity.question),
        "keys": identity.keys.astype(bytes),
        "columns": np.array(list(identity.cells), dtype=str),
        "labels": identity.labels,
    }
    name = f"input-{hashlib.sha256(b''.join(one.tobytes() for one in arrays.values())).hexdigest()[:16]}.npz"
    if not (folder / HIDDEN / name).exists():
        arrays["cells"] = identity.cells.to_numpy(np.uint64)
        if identity.ids is not None:
            arrays["ids"] = identity.ids
        file = io.BytesIO()
        np.savez(file, **arrays)  # type: ignore[arg-type]
        write_whole({folder / HIDDEN / name: file.getvalue()})
    return name


def load_identity(path: Path) -> Identity:
    with np.load(path) as arrays:
        return Identity(
            question=arrays["question"].item(),
            keys=arrays["keys"].astype(str).astype(object),
            ids=arrays.get("ids"),
            cells=pd.DataFrame(arrays["cells"], columns=arrays["columns"].tolist()),
            labels=arrays["labels"],
        )


def earlier_inputs(folder: Path) -> Iterator[Identity]:
    yield from map(load_identity, sorted((folder / HIDDEN).glob("input-*.npz")))
    earlier = earlier_run(folder)
    if earlier is not None:
        yield from earlier.inputs()
