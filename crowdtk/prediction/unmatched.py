"""Settings that match nothing in an input that was read in batches or shards.

No single part can tell, since a name may come in another.
"""

from collections.abc import Collection, Sequence

from crowdtk.data.account import Account
from crowdtk.errors import suggest
from crowdtk.reading.read import warn_of_unmatched_names
from crowdtk.reading.settings import InputSettings


def warn_of_unmatched(
    account: Account, settings: InputSettings, trust: Sequence[str], kept: Collection[str]
) -> None:
    """`account` covers the whole input, and `kept` has the kept columns that any part had."""
    if account.named or account.annotators:
        warn_of_unmatched_names(account, settings, trust)
    read = account.interpretations.values()
    unread = dict.fromkeys(name for each in read for name in each.unread)
    for column in settings.keep_columns:
        if column not in kept:
            account.warn(f"--keep-columns: no input has {column!r}; {suggest(column, unread)}")
