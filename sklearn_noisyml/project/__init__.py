"""The whole job, from a raw table to labels that are proven good.

Users need only `Project`. The other names are all that the command and the review page may use.
"""

from .._messages import Argument, InputError, Message, Note
from ._options import as_share
from ._project import Project
from ._run import Run
from ._state import State
from ._workspace import Workspace
from .answers import Entry
from .columns import TableParser
from .export import write_batch
from .proof import BATCH_ASSUMPTION, DROP, UNSURE, percent
from .report import theme_css, thumbnail

__all__ = [
    "BATCH_ASSUMPTION",
    "DROP",
    "UNSURE",
    "Argument",
    "Entry",
    "InputError",
    "Message",
    "Note",
    "Project",
    "Run",
    "State",
    "TableParser",
    "Workspace",
    "as_share",
    "percent",
    "theme_css",
    "thumbnail",
    "write_batch",
]
