"""The command line."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .._startup import PROGRAM
from ..votes._encode import SCALES

_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog=PROGRAM,
        description="Find wrong labels, and weigh annotators. Without arguments, a tour on bundled data.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", title="commands", prog=PROGRAM)
    _add_labels(commands)
    _add_votes(commands)
    _add_review(commands)
    options = parser.parse_args(argv)
    if options.command == "labels" and not options.label and not options.table.is_dir():
        commands.choices["labels"].error("the following arguments are required: --label")
    options.words = list(sys.argv[1:] if argv is None else argv)
    return options


def _add_labels(commands: Any) -> None:
    parser = commands.add_parser(
        "labels",
        help="find the wrong labels in a table or in a folder of pictures",
        usage="%(prog)s TABLE --label COLUMN -o FOLDER [options]\n       "
        "%(prog)s PICTURES -o FOLDER [options]",
        description="Find the wrong labels. Writes cleaned.csv, report.html, model.joblib, labels.csv and a "
        "review sheet. Then check some labels with the command review.",
    )
    parser.add_argument(
        "table",
        type=Path,
        metavar="TABLE",
        help="CSV, Excel or JSON with one row per item, or a folder of pictures with a sub-folder per class",
    )
    parser.add_argument(
        "--label", default=[], metavar="COLUMN", help="the labels, or one 0/1 column per tag", **_SEVERAL
    )
    parser.add_argument(
        "--scale",
        choices=["nominal", "interval"],
        help="classes or numbers; by default, numbers if the column plainly holds measurements",
    )
    _add_shared(parser, "the table")


def _add_votes(commands: Any) -> None:
    parser = commands.add_parser(
        "votes",
        help="find the true labels and the good annotators from several votes per item",
        usage="%(prog)s FILE -o FOLDER [options]",
        description="Weigh the votes of several annotators. Writes cleaned.csv, report.html, labels.csv, "
        "annotators.csv, annotators.png, next_votes.csv and a review sheet.",
    )
    parser.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="CSV, Excel or JSON exports, or a folder of them"
    )
    parser.add_argument("--items", type=Path, metavar="TABLE", help="what is known of each item, as features")
    _add_shared(parser, "--items")
    reading = parser.add_argument_group("reading the votes (usual column names are found unasked)")
    for role, several in (("item", "each in a survey"), ("annotator", "each if wide"), ("label", "per tag")):
        reading.add_argument(
            f"--{role}", metavar="COLUMN", help=f"the {role}s, or one column {several}", **_SEVERAL
        )
    reading.add_argument(
        "--layout",
        choices=["long", "wide", "survey"],
        default="long",
        help="one row per vote (default), per item, or per annotator",
    )
    reading.add_argument(
        "--duplicates",
        choices=["raise", "first", "last"],
        default="raise",
        help="which counts if an annotator changed their answer",
    )
    reading.add_argument(
        "--scale", choices=SCALES, default="nominal", help="classes (default), ordered classes, or numbers"
    )


def _add_review(commands: Any) -> None:
    parser = commands.add_parser(
        "review",
        help="check the doubtful labels of a run in your browser",
        description="Serve a page on which you check one item at a time. The model learns from each answer.",
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the output of labels or votes")
    parser.add_argument("--port", type=int, default=0, metavar="N", help="by default, any free one")
    parser.add_argument(
        "--host", default="127.0.0.1", metavar="H", help="this computer's address, to let a colleague in"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")


def _add_shared(parser: argparse.ArgumentParser, table: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where to write")
    parser.add_argument(
        "--checked", type=Path, default=[], metavar="FILE", help="filled-in review sheets", **_SEVERAL
    )
    parser.add_argument(
        "--apply",
        action="store_true",
        help="put the model's corrections into cleaned.csv too, as votes always does",
    )
    parser.add_argument("--id", metavar="COLUMN", help=f"the ids in {table}")
    parser.add_argument("--ignore", default=[], metavar="COLUMN", help="not to be learnt from", **_SEVERAL)
    parser.add_argument(
        "--keep", default=[], metavar="COLUMN", help="to be used though it gives the label away", **_SEVERAL
    )
    for flag, what in (("--encoder", "text"), ("--image-encoder", "pictures")):
        parser.add_argument(
            flag, metavar="NAME", help=f"the pretrained model for {what}: a name, a folder or none"
        )
    parser.add_argument(
        "--missing", default=[], metavar="TEXT", help="what stands for no label, such as -1", **_SEVERAL
    )
    parser.add_argument("--label-separator", metavar="TEXT", help="what separates tags, as in rock|pop")
    parser.add_argument(
        "--classes", metavar="NAME", help="all classes or tags, if some are unused", **_SEVERAL
    )
