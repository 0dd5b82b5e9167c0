"""What reviewers have answered: how it is spelled, where it is kept, and which item it is about."""

from ._by_id import answers_by_row
from ._guidance import Guidance
from ._identity import Identity, identity_of, sheet_key
from ._ledger import Entry, Ledger
from ._record import RECORD, Record
from ._sheet_rows import KEY, N_TELLING_COLUMNS, OWN_COLUMNS
from ._sheets import Sheet, new_answers, read_sheets
from ._spelling import WITHOUT_LABEL, Spelling, id_texts, spelling_of

__all__ = [
    "KEY",
    "N_TELLING_COLUMNS",
    "OWN_COLUMNS",
    "RECORD",
    "WITHOUT_LABEL",
    "Entry",
    "Guidance",
    "Identity",
    "Ledger",
    "Record",
    "Sheet",
    "Spelling",
    "answers_by_row",
    "id_texts",
    "identity_of",
    "new_answers",
    "read_sheets",
    "sheet_key",
    "spelling_of",
]
