"""On a terminal, the user picks one of the readings that a refusal offers."""

import sys
from collections.abc import Sequence

from crowdtk.cli.terminal import alert
from crowdtk.errors import CrowdtkError


def can_choose(error: CrowdtkError) -> bool:
    return bool(getattr(error, "readings", ())) and sys.stdin.isatty() and sys.stderr.isatty()


def chosen_flags(error: CrowdtkError, typed: Sequence[str]) -> list[str] | None:
    """The flags of the reading that the user picks; None if they pick none."""
    from crowdtk.reading.layout.asking import MAX_OFFERED, AmbiguousLayoutError, as_flags

    assert isinstance(error, AmbiguousLayoutError)
    alert(str(error.for_command(typed)))
    offers = {str(number): each for number, each in enumerate(error.readings[:MAX_OFFERED], 1)}
    while True:
        sys.stderr.write(f"Type {' or '.join(offers)}, or press Enter to stop: ")
        sys.stderr.flush()
        if not (answer := sys.stdin.readline().strip()):
            return None
        if answer in offers:
            alert(f"To read it this way again, add {' '.join(as_flags(offers[answer].pins))}")
            return offers[answer].arguments
