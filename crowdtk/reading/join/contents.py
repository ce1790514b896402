"""What each version of an item says, in the form in which versions are compared."""

import re
from functools import cached_property

import numpy as np

from crowdtk.data.items import ItemVersions
from crowdtk.numeric.arrays import Bools
from crowdtk.text.alignment import squeezed

# Label Studio puts each copy of an uploaded file under its project's number and a random prefix.
_UPLOAD = re.compile(r"/data/upload/\d+/[0-9a-f]{8}-")


def has_content(versions: ItemVersions) -> Bools:
    is_stated: Bools = versions.token_count >= 0
    if versions.texts.count(None) < len(versions.texts):
        is_stated |= np.array([text is not None for text in versions.texts], bool)
    return is_stated


class ItemContents:
    """`stated` lists the versions that have a text or tokens."""

    def __init__(self, versions: ItemVersions) -> None:
        self.versions = versions
        self.stated: list[int] = np.flatnonzero(has_content(versions)).tolist()

    def tokens(self, version: int) -> tuple[str, ...] | None:
        tokens = self.versions.tokens_of(version)
        return None if tokens is None else tuple(tokens)

    def of(self, version: int) -> str:
        """The text without its white space, which tools and tokenisers change freely."""
        text = self.versions.texts[version]
        if text and (upload := _UPLOAD.match(text)):
            text = text[upload.end() :]
        return squeezed(self.tokens(version) or () if text is None else [text])

    @cached_property
    def by_version(self) -> dict[int, str]:
        """What joining compares. An edited copy is given its original's."""
        return {version: self.of(version) for version in self.stated}
