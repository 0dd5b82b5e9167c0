"""The review page and the report. They are reached through the command, and nothing here is public."""

from ._desk import Desk
from ._report import report
from ._server import serving

__all__ = ["Desk", "report", "serving"]
