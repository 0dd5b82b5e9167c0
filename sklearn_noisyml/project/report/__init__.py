"""report.html, and its summary for a notebook. Both are written for someone who was not there."""

from ._examples import open_conflicts, thumbnail
from ._render import report_html, summary_html, theme_css

__all__ = ["open_conflicts", "report_html", "summary_html", "theme_css", "thumbnail"]
