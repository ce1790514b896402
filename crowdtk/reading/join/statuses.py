"""What the status of each answer means, and which answers it rules out."""

import numpy as np

from crowdtk.data.account import Account, listed
from crowdtk.data.answer_table import AnswerValues, Status
from crowdtk.data.table_columns import NameColumn, Places, constant, present
from crowdtk.errors import DataError
from crowdtk.numeric.arrays import Ints
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.revisions import APPROVED, REJECTED, SUBMITTED, status_of

_STATUSES = {SUBMITTED: Status.SUBMITTED, APPROVED: Status.APPROVED, REJECTED: Status.REJECTED}


class Statuses:
    """Reads the words of a status column. One that --missing names counts as a rejection."""

    def __init__(self, settings: InputSettings, account: Account) -> None:
        self._account = account
        self._meanings = {**dict.fromkeys(settings.missing, REJECTED), **settings.statuses}
        self._meanings[""] = SUBMITTED

    def withdrawal(self, reason: str) -> str:
        """Accept a reader's own word for an answer that was taken back."""
        self._meanings.setdefault(reason, reason)
        return reason

    def meaning(self, cell: str) -> str | None:
        """`submitted`, `approved`, `rejected` or a reason for withdrawal; None if it is unknown."""
        return self._meanings.get(cell.strip()) or status_of(cell)

    def of(self, cells: NameColumn | None, value: AnswerValues, places: Places) -> Ints:
        """[rows] Each one's `Status`. Those that are no vote are counted in the account."""
        if cells is None:
            return constant(Status.SUBMITTED, len(places), np.int8)
        meanings = [*map(self.meaning, cells.names), SUBMITTED]
        is_unknown = np.array([each is None for each in meanings])[cells.codes]
        if len(rows := np.flatnonzero(is_unknown & (value.task.codes >= 0))):
            words = [cells.names[code] for code in present(cells.codes[rows], len(cells.names))]
            cause = f"the status {listed(words)} does not say whether an answer counts"
            remedy = (
                f"add --set 'input.statuses={{{words[0]}: rejected}}' to leave such answers out, "
                "or write approved there to count them"
            )
            raise DataError(cause, remedy, places[rows[0]])
        meaning = NameColumn.of([each or SUBMITTED for each in meanings])
        code = meaning.codes[cells.codes]
        for at, reason in enumerate(meaning.names):
            if reason not in (SUBMITTED, APPROVED):
                self._account.skip_all(reason, places.take(np.flatnonzero(code == at)))
        statuses = [_STATUSES.get(each, Status.WITHDRAWN) for each in meaning.names]
        return np.array(statuses, np.int8)[code]
