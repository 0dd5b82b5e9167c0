"""Fill the templates."""

from datetime import date
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from ..._optional import require
from ..insight import errors_by_source, reviewer_agreement, similar_classes
from ..proof import percent
from . import _examples, _tables

if TYPE_CHECKING:
    from .._state import State


def report_html(state: "State") -> str:
    """One file that needs no other, and runs no script."""
    run = state.run
    return _render(
        "report.html",
        state,
        today=date.today(),
        changes=_tables.changes(state),
        shares=_tables.shares(state),
        sources=errors_by_source(state).to_dict("records"),
        pairs=similar_classes(state).to_dict("records"),
        annotators=_tables.annotators(state),
        agreement=reviewer_agreement(state),
        conflicts=_examples.open_conflicts(state),
        copies_of_training=_tables.copies_of_training(run),
        worst=_examples.worst_rows(state),
        outliers=_examples.outlier_rows(state),
        example=lambda row: _examples.example(state, row),
    )


def summary_html(state: "State") -> str:
    """A fragment that takes its colours and type from the notebook."""
    return _render("summary.html", state)


def theme_css() -> str:
    """The colours and the type that the report and the review page share."""
    return (files(__package__) / "templates" / "theme.css").read_text(encoding="utf-8")


def _render(template: str, state: "State", **more: Any) -> str:
    return (
        _templates()
        .get_template(template)
        .render(
            state=state,
            run=state.run,
            standing=state.standing,
            shown=state.run.spelling.shown,
            typical_error=_tables.typical_error(state),
            roles=_tables.roles(state.run),
            n_ignored=len(state.run.columns.named("ignored")),
            **more,
        )
    )


@cache
def _templates() -> Any:
    jinja = require("jinja2", extra="cli", purpose="The report")
    templates = jinja.Environment(
        loader=jinja.PackageLoader(__package__), autoescape=True, undefined=jinja.StrictUndefined
    )
    templates.filters |= {"percent": percent, "number": "{:,}".format, "figure": "{:.3g}".format}
    return templates
