"""The command line. It imports nothing slow, so that --help is instant.

The options of labels and votes have the names of the arguments of `Project`, and take their defaults from it.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__

PROGRAM = "sklearn-noisyml"
_SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # The wider first column lets most options share a line with their help.
        super().__init__(**settings, formatter_class=partial(argparse.HelpFormatter, max_help_position=36))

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
    _add_check(commands)
    options = parser.parse_args(argv)
    if options.command == "labels" and not options.label and not options.table.is_dir():
        commands.choices["labels"].error("the following arguments are required: --label")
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
        help="CSV, Parquet, Excel or JSON with one row per item, or a folder of pictures",
    )
    parser.add_argument("--label", metavar="COLUMN", help="the labels, or one 0/1 column per tag", **_SEVERAL)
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
        "votes",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="CSV, Parquet, Excel or JSON exports, or a folder of them",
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
        help="one row per vote (default), per item, or per annotator",
    )
    reading.add_argument(
        "--duplicates",
        choices=["raise", "first", "last"],
        help="which counts if an annotator changed their answer",
    )
    reading.add_argument(
        "--scale",
        choices=["nominal", "ordinal", "interval"],
        help="classes (default), ordered classes, or numbers",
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


def _add_check(commands: Any) -> None:
    parser = commands.add_parser(
        "check",
        help="judge the labels of a new batch by what a run has learnt",
        description="Estimate the share of wrong labels in a new batch. It changes nothing in FOLDER. The "
        "exit status is 3 if the share is surely above the target.",
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the output of labels or votes")
    parser.add_argument("table", type=Path, metavar="TABLE", help="the new items, with their labels")
    parser.add_argument("--label", metavar="COLUMN", help="the labels, if not named as before", **_SEVERAL)
    parser.add_argument(
        "--target", metavar="SHARE", help="the most that may be wrong, such as 10%%; by default the run's"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="where to write a row for each item"
    )


def _add_shared(parser: argparse.ArgumentParser, table: str) -> None:
    parser.add_argument(
        "-o", "--output", dest="folder", type=Path, required=True, metavar="FOLDER", help="where to write"
    )
    parser.add_argument("--target", metavar="SHARE", help="the share of errors to prove, such as 3%%")
    parser.add_argument(
        "--apply",
        action=argparse.BooleanOptionalAction,
        help="put the model's corrections into cleaned.csv too, as votes always does",
    )
    parser.add_argument("--checked", type=Path, metavar="FILE", help="filled-in review sheets", **_SEVERAL)
    parser.add_argument("--missing", metavar="TEXT", help="what stands for no label, such as -1", **_SEVERAL)
    parser.add_argument("--label-separator", metavar="TEXT", help="what separates tags, as in rock|pop")
    parser.add_argument(
        "--classes", metavar="NAME", help="all classes or tags, if some are unused", **_SEVERAL
    )
    parser.add_argument("--encoder", metavar="NAME", help="the model for text: name, folder or none")
    parser.add_argument("--image-encoder", metavar="NAME", help="the model for pictures")
    parser.add_argument("--device", metavar="NAME", help="where those run, such as cpu or cuda")

    roles = parser.add_argument_group(f"the roles of the columns of {table} (most are found unasked)")
    roles.add_argument("--id", metavar="COLUMN", help="the ids")
    roles.add_argument("--split", metavar="COLUMN", help="says which rows are for training")
    for flag, meaning in (
        ("--group", "such as a patient: held out together"),
        ("--source", "who or what made each label"),
        ("--opinion", "a second labelling, such as a model's"),
        ("--ignore", "private: only in the cleaned table"),
        ("--leave-out", "shown to the reviewer, not learnt from"),
        ("--keep", "learnt from, whatever it looks like"),
    ):
        roles.add_argument(flag, metavar="COLUMN", help=meaning, **_SEVERAL)
