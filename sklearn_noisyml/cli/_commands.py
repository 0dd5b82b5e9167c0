"""The commands labels, votes, review and check."""

import json
import math
import webbrowser
from argparse import Namespace
from threading import Thread
from typing import Any, NamedTuple

from ..project import InputError, Project, as_share, write_batch
from . import _summary
from ._console import as_options, print_summary

FAILED_CHECK = 3


class Outcome(NamedTuple):
    lines: list[str]
    status: int = 0


def labels(options: Namespace) -> Outcome:
    return _fit_and_save(Project(**_keywords(options), verbose=True))


def votes(options: Namespace) -> Outcome:
    return _fit_and_save(Project.from_votes(**_keywords(options), verbose=True))


def _keywords(options: Namespace) -> dict[str, Any]:
    """Each option is the argument of the same name. One that was not given keeps Python's default."""
    return {name: value for name, value in vars(options).items() if name != "command" and value is not None}


def _fit_and_save(project: Project) -> Outcome:
    paths = project.fit().save()
    state = project.workspace.state
    return Outcome(
        [
            *_summary.roles(project.columns),
            *_summary.results(state, paths),
            *_summary.next_steps(state, paths),
        ]
    )


def review(options: Namespace) -> Outcome:
    project = Project.open(options.folder, verbose=True)
    notes = [as_options(one) for one in project.workspace.notes()]
    with project.review(host=options.host, port=options.port) as server:
        if not server.is_private:
            notes.append(
                "Other computers can reach this page, and its traffic is not encrypted. Anyone who has the "
                "address below, or can listen on the network, can see the data and change the answers."
            )
        print_summary([f"Open this address in a browser: {server.address}", "To stop, press Ctrl-C."], notes)
        if not options.no_browser:
            Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.wait()
    paths = project.save()
    return Outcome(_summary.results(project.workspace.state, paths))


def check(options: Namespace) -> Outcome:
    target = as_share(options.target)
    if options.output is not None and options.folder.resolve() in options.output.resolve().parents:
        raise InputError(f"A check changes nothing in {options.folder}. Name a file elsewhere with -o.")
    project = Project.open(options.folder)
    if target is None:
        target = project.target
    errors, batch = project.check(options.table, options.label)
    has_passed = target is None or not errors.low > target
    status = 0 if has_passed else FAILED_CHECK
    if options.output is not None:
        write_batch(project.workspace.run, batch, options.output)
    if options.json:
        shares = {name: None if math.isnan(share) else share for name, share in errors._asdict().items()}
        return Outcome([json.dumps({"n_items": len(batch), **shares, "passed": has_passed})], status)
    lines = _summary.batch(errors, int(batch["given"].notna().sum()), target, has_passed)
    if options.output is not None:
        lines.append(f"Wrote {options.output}.")
    return Outcome(lines, status)


COMMANDS = {"labels": labels, "votes": votes, "review": review, "check": check}
