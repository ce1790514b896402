"""Keeping the page's data within its size."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import orjson


def page_json(value: object) -> bytes:
    """With no `<`, nothing in it can end its script element."""
    return orjson.dumps(value).replace(b"<", rb"\u003c")


class Room:
    """Counts the bytes of what goes into the page."""

    def __init__(self, size: int) -> None:
        self.size, self.used = size, 0

    def take(self, value: object, limit: float) -> bool:
        """Count the value in, if no more than `limit` bytes are then used."""
        size = len(page_json(value)) + 1
        if fits := self.used + size <= limit:
            self.used += size
        return fits

    def limit(self, share: float) -> float:
        """The bytes that are used once that share of what is left has gone."""
        return self.used + share * (self.size - self.used)

    def first(self, rows: Iterable[Any], share: float) -> list[Any]:
        """As many of the first rows as fit in that share of what is left."""
        limit = self.limit(share)
        return list(takewhile(lambda row: self.take(row, limit), rows))
