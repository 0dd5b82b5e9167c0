"""Speed and memory of the file readers beside pandas.read_csv and scipy.io.arff, and of the command.

Run with ``python -m benchmarks.readers [large] [cases] [votes] [arff] [limits] [music]``.
The vote files and the large tables are simulated.
"""

import gc
import gzip
import io
import json
import resource
import sys
import tempfile
import time
import tracemalloc
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from timeit import timeit
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
from scipy import sparse
from scipy.io import arff

from sklearn_noisyml.datasets import load_arff, load_votes

from ._command import large_tables, music_votes
from ._common import data_dir, show

N_VOTES = 1_000_000
VOTES_PER_ITEM = 5
N_ANNOTATORS = 1_000
N_CLASSES = 10
MEMORY_CAP = 2 * 10**9
CASES = Path(__file__).parents[1] / "tests" / "datasets" / "inputs" / "cases.json"
RESULTS = {"votes", "items", "annotators", "data", "target", "target_names"}


def peak_megabytes(run: Callable[[], object]) -> float:
    """The most that Python and NumPy hold at once. The buffers of pandas' C parser are not counted."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def best_times(*runs: Callable[[], object], repeats: int = 3) -> np.ndarray:
    """The least processor time of each. They take turns, so that a busy moment does not fall on one side."""
    times = [
        [timeit(run, "gc.enable()", time.process_time, 1, {"gc": gc}) for run in runs] for _ in range(repeats)
    ]
    return np.min(times, axis=0)


def outcome(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    """What a reader makes of a file, in the terms of cases.json."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = (load_arff if ".arff" in path.suffixes else load_votes)(path, **options)
        except ValueError as error:
            return {"error": str(error)}
    found: dict[str, Any] = {"warns": " ".join(str(one.message) for one in caught)}
    if ".arff" in path.suffixes:
        for name in ("data", "target"):
            matrix = result[name].toarray() if sparse.issparse(result[name]) else result[name]
            found[name] = np.where(np.isnan(matrix), None, matrix).tolist()
        return found | {"target_names": result.target_names}
    rows = result.to_frame().to_numpy().tolist()
    votes = sorted([*ids, sorted(label) if isinstance(label, frozenset) else label] for *ids, label in rows)
    return found | {"votes": votes, "items": result.items.tolist(), "annotators": result.annotators.tolist()}


def made_up_files(cases: Path = CASES) -> pd.DataFrame:
    """How many of the made-up files give the result, the warning or the error that is written down."""
    rows = []
    for case in json.loads(cases.read_text(encoding="utf-8")):
        file = case.pop("file")
        found = outcome(cases.parent / file, case.pop("options", {}))
        said = [word in found.get(key, "") for key in ("warns", "error") for word in case.get(key, ())]
        expected = {key: sorted(case[key]) if key == "votes" else case[key] for key in case.keys() & RESULTS}
        is_right = (
            all(said) and expected.items() <= found.items() and ("warns" in case or not found.get("warns"))
        )
        rows.append((Path(file).parts[0], "refused" if "error" in case else "read", is_right))
    outcomes = pd.DataFrame(rows, columns=["files", "to be", "right"]).groupby(["files", "to be"])["right"]
    return outcomes.agg(cases="size", right="sum")


def write_votes(path: Path, n_votes: int, ids: str, rows: str) -> pd.Index:
    """Write simulated votes, and return the index of their feature table."""
    rng = np.random.default_rng(0)
    item, turn = np.divmod(np.arange(n_votes), VOTES_PER_ITEM)
    annotator = (rng.integers(N_ANNOTATORS, size=item[-1] + 1)[item] + 37 * turn) % N_ANNOTATORS
    frame = pd.DataFrame(
        {"item": item, "annotator": annotator, "label": rng.integers(N_CLASSES, size=n_votes)}
    )
    if ids == "text":
        frame = pd.DataFrame({name: name + "-" + column.astype(str) for name, column in frame.items()})
    (frame.sample(frac=1, random_state=0) if rows == "shuffled" else frame).to_csv(path, index=False)
    return pd.Index(frame["item"].unique())


def vote_files() -> pd.DataFrame:
    table = {}
    for ids, rows in product(["text", "integers"], ["by item", "shuffled"]):
        with tempfile.TemporaryDirectory() as folder:
            large, small = Path(folder, "large.csv"), Path(folder, "small.csv")
            index = write_votes(large, N_VOTES, ids, rows)
            write_votes(small, N_VOTES // 10, ids, rows)
            peer, as_text, ours, aligned, tenth = best_times(
                partial(pd.read_csv, large),
                partial(pd.read_csv, large, dtype=str),  # as ids such as 007 need
                partial(load_votes, large),
                partial(load_votes, large, items=index),
                partial(load_votes, small),
            )
        table[ids, rows] = {
            "read_csv s": peer,
            "read_csv as text s": as_text,
            "load_votes s": ours,
            "with items s": aligned,
            "time, 10x rows": ours / tenth,
        }
    return pd.DataFrame(table).T


def arff_files() -> pd.DataFrame:
    rows = {}
    for name in ("scene", "yeast", "tmc2007-500"):
        path = data_dir() / "multilabel" / name / f"{name}-train.arff"
        ours = partial(load_arff, path)
        data = ours().data
        if isinstance(data, np.ndarray):
            seconds, peer = best_times(ours, partial(arff.loadarff, path), repeats=5)
        else:  # scipy.io.arff does not read sparse rows
            seconds, peer = best_times(ours)[0], np.nan
        rows[name] = {
            "scipy.io.arff s": peer,
            "load_arff s": seconds,
            "ratio": seconds / peer,
            "peak MB": peak_megabytes(ours),
            "dense X MB": 8 * np.prod(data.shape) / 1e6,
        }
    return pd.DataFrame(rows).T


def workbook(sheet_rows: Iterable[bytes]) -> bytes:
    """A workbook whose sheet has this XML for rows."""
    openpyxl.Workbook().save(empty := io.BytesIO())
    file, sheet = io.BytesIO(), "xl/worksheets/sheet1.xml"
    with (
        zipfile.ZipFile(empty) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in set(source.namelist()) - {sheet}:
            target.writestr(name, source.read(name))
        with target.open(sheet, "w") as member:
            member.write(
                b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
            )
            member.writelines(sheet_rows)
            member.write(b"</sheetData></worksheet>")
    return file.getvalue()


def oversized_files() -> Iterator[tuple[str, Callable[..., object], bytes]]:
    header, arff_header = b"item,annotator,label\n", b"@relation 'r: -C 5000'\n"
    attributes = [b"@attribute a%d {0,1}\n" % number for number in range(500_001)]
    yield "unpacked gzip", load_votes, gzip.compress(b"1" * 10**7) * 1000
    yield "unpacked workbook", load_votes, workbook([b" " * 10**6] * 501)
    far_cells = (b'<row r="%d"><c r="XFD%d"><v>1</v></c></row>' % (row, row) for row in range(1, 10**5))
    yield "cells of a sheet", load_votes, workbook(far_cells)
    yield "columns", load_votes, b"a," * 10**7
    yield "cells of a CSV file", load_votes, header[:-1] + b",x" * 10**4 + b"\n" + b"1,a,x\n" * 10**6
    yield "JSON nesting", load_votes, b"[" * 10**8
    yield "classes", load_votes, header + b"".join(b"%d,a,I liked song %d\n" % (n, n) for n in range(10**6))
    yield "ARFF attributes", load_arff, arff_header + b"".join(attributes)
    yield (
        "ARFF label cells",
        load_arff,
        arff_header + b"".join(attributes[:5001]) + b"@data\n" + b"{}\n" * 10**5,
    )


def refusals() -> pd.DataFrame:
    """How quickly input past each limit is refused, in a fresh process whose memory is capped."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(capped_refusals).result()


def capped_refusals() -> pd.DataFrame:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    rows = {}
    for name, reader, content in oversized_files():
        start = time.process_time()
        try:
            reader(io.BytesIO(content))
        except ValueError as error:
            rows[name] = {"seconds": time.process_time() - start, "message": str(error)[:60]}
        else:
            raise AssertionError(f"{name} was not refused")
    return pd.DataFrame.from_dict(rows, orient="index")


PARTS = {
    # First, because the peak memory of a child process starts at that of this one.
    "large": ("The command labels on simulated tables of 20 mixed columns", large_tables),
    "cases": ("Made-up files, as users bring them", made_up_files),
    "votes": (f"load_votes on {N_VOTES:,} simulated votes", vote_files),
    "arff": ("load_arff on the training files", arff_files),
    "limits": ("Input past a limit, under a memory cap of 2 GB", refusals),
    "music": ("The command votes on the music answers", music_votes),
}


def main(parts: Iterable[str] = ()) -> None:
    for name in parts or PARTS:
        title, run = PARTS[name]
        show(title, run())


if __name__ == "__main__":
    main(sys.argv[1:])
