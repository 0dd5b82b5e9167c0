"""The commands labels, votes and review. Each returns the lines of its summary."""

import os
import shlex
import subprocess
import webbrowser
from argparse import Namespace
from collections.abc import Sequence
from threading import Thread

from .._project import _folder
from .._project._execute import execute
from .._project._features import Encoders
from .._project._read_labels import read_labels
from .._project._read_votes import read_votes
from .._startup import PROGRAM
from ..review import Desk, report, serving
from . import _summary
from ._console import print_summary, progress


def run(options: Namespace) -> list[str]:
    encoders = Encoders(options.encoder, options.image_encoder)
    read = (read_labels if options.command == "labels" else read_votes)(options, encoders)
    command = _typed([PROGRAM, *options.words])
    summary, review, files = execute(read, options.output, options.checked, encoders, progress(), command)
    files["report.html"] = report(summary, review)
    paths = _folder.write(options.output, files, inputs=[*read.inputs, *options.checked])
    to_review = _typed([PROGRAM, "review", str(options.output)])
    return [
        *_summary.findings(summary, review),
        *_summary.files(summary, review, paths),
        *_summary.next_steps(summary, review, paths, to_review, _typed([str(paths[_folder.REVIEW])])),
    ]


def review(options: Namespace) -> list[str]:
    with Desk(options.folder) as desk, serving(desk, options.host, options.port) as server:
        notes = desk.remarks()
        if not server.is_private:
            notes.append(
                "Other computers can reach this page, and its traffic is not encrypted. Anyone who has the "
                "address below, or can listen on the network, can see the data and change the answers."
            )
        print_summary([f"Open this address in a browser: {server.address}", "To stop, press Ctrl-C."], notes)
        if not options.no_browser:
            Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.run()
        paths = desk.export()
    lines = [*_summary.findings(desk.summary, desk.review), *_summary.files(desk.summary, desk.review, paths)]
    if not desk.summary.run.is_votes:
        lines.append(f"To train model.joblib on your answers, run this again: {desk.summary.command}")
    return lines


def _typed(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
