"""What each version of an item says, in the form in which versions are compared."""

from functools import cached_property

import numpy as np

from crowdtk.numeric.arrays import Bools
from crowdtk.reading.join.alignment import squeezed
from crowdtk.reading.join.ledger import Ledger


def has_content(ledger: Ledger) -> Bools:
    versions = ledger.versions
    is_stated: Bools = versions.token_count.array() >= 0
    if versions.texts.count(None) < len(versions.texts):
        is_stated |= np.array([text is not None for text in versions.texts], bool)
    return is_stated


class Contents:
    """`stated` lists the versions that have a text or tokens."""

    def __init__(self, ledger: Ledger) -> None:
        self.versions, self._words = ledger.versions, list(ledger.versions.words)
        self.stated: list[int] = np.flatnonzero(has_content(ledger)).tolist()

    def tokens(self, version: int) -> tuple[str, ...] | None:
        words = self.versions.words_of(version)
        return None if words is None else tuple(map(self._words.__getitem__, words.tolist()))

    def of(self, version: int) -> str:
        """The text without its white space, which tools and tokenisers change freely."""
        text = self.versions.texts[version]
        return squeezed(self.tokens(version) or () if text is None else [text])

    @cached_property
    def by_version(self) -> dict[int, str]:
        """What joining compares. An edited copy is given its original's."""
        return {version: self.of(version) for version in self.stated}
