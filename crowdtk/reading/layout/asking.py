"""The refusal that offers several readings, each with a command and a preview."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from crowdtk.errors import CrowdtkError, DataError, Source
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.columns import UnclearColumnsError

MAX_OFFERED = 4

_REPEATED = {"missing": "missing", "sheets": "sheet"}  # settings whose flag is given for each value

Pins = Mapping[str, str | list[str]]  # settings of the `input` section


class Offer(NamedTuple):
    """One way to read the input."""

    meaning: str
    pins: Pins
    preview: str = ""  # the items, annotators, questions and labels that it gives

    @property
    def settings(self) -> dict[str, Any]:
        """As the Python functions take them."""
        return {f"input.{key}": value for key, value in self.pins.items()}

    @property
    def arguments(self) -> list[str]:
        return [each for flag in as_flags(self.pins) for each in shlex.split(flag)]


def as_flags(pins: Pins) -> list[str]:
    """Each flag with its value, quoted for a shell."""
    flags = []
    for key, value in pins.items():
        values = [value] if isinstance(value, str) else value
        flag = _REPEATED.get(key, key).replace("_", "-")
        for each in values if key in _REPEATED else [",".join(values)]:
            space = "=" if each.startswith("-") else " "
            flags.append(f"--{flag}{space}{shlex.quote(each)}")
    return flags


def with_pins(settings: InputSettings, pins: Pins) -> InputSettings:
    changes: dict[str, Any] = {k: v if isinstance(v, str) else tuple(v) for k, v in pins.items()}
    return replace(settings, **changes)


class AmbiguousLayoutError(UnclearColumnsError):
    """Several readings fit the data. `readings` has the settings of each, the likeliest first."""

    readings: Sequence[Offer] = ()

    @classmethod
    def among(
        cls,
        cause: str,
        readings: Sequence[Offer | tuple[str, Pins]],
        source: Source,
        command: Sequence[str] = (),
    ) -> "AmbiguousLayoutError":
        """`command` is what the user typed. Without it, a data frame's remedy is its settings."""
        offers = [Offer(*each) for each in readings]
        lines = ["choose a reading:" if len(offers) > 1 else "if this reading is right, pin it:"]
        if not command and not source.file.startswith("<"):
            command = ["crowdtk", "aggregate", source.file]
        for number, offer in enumerate(offers[:MAX_OFFERED], 1):
            typed = " ".join([shlex.join(command), *as_flags(offer.pins)])
            lines += [
                f"  {number}. {offer.meaning}",
                *[f"     {offer.preview}"] * bool(offer.preview),
            ]
            lines.append(f"     {typed if command else f'settings={offer.settings}'}")
        error = cls(cause, "\n".join(lines), source)
        error.readings = offers
        return error

    def for_command(self, command: Sequence[str]) -> "AmbiguousLayoutError":
        """The same refusal, with each reading's flags added to what the user typed."""
        return self.among(self.cause, self.readings, self.source or Source(""), command)

    def tried(self, preview: Callable[[Pins], str]) -> CrowdtkError:
        """With only the readings that work, each with its preview. `preview` reads the input.

        A reading that leads to a further question gives way to the answers to that one.
        """
        waiting, working = list(self.readings), dict[str, Offer]()
        faults: list[CrowdtkError] = []
        while waiting and len(working) < MAX_OFFERED and len(faults) < 3 * MAX_OFFERED:
            offer = waiting.pop(0)
            try:
                shown = preview(offer.pins)
                working.setdefault(f"{offer.meaning}\n{shown}", offer._replace(preview=shown))
            except CrowdtkError as fault:
                faults.append(fault)
                further = fault.readings[:2] if isinstance(fault, AmbiguousLayoutError) else ()
                waiting[:0] = [
                    Offer(f"{offer.meaning}; {each.meaning}", pins)
                    for each in further
                    if (pins := {**offer.pins, **each.pins}) != offer.pins
                ]
        if not working:
            # The fault of the likeliest reading is the real one, unless that reading was a guess.
            is_guess = not faults or "encoding" in self.readings[0].pins
            return DataError(self.cause, "", self.source) if is_guess else faults[0]
        return self.among(self.cause, list(working.values()), self.source or Source(""))
