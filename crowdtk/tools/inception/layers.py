"""The layers of the project that was read, so that what we write fits it again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_ORIGIN = "inception"


class Layer(NamedTuple):
    type: str  # its full name in UIMA
    feature: str  # the one that holds the label; empty where it has none


@dataclass
class Layers:
    """It holds plain data only, as `Dataset.origin` does. The defaults are INCEpTION's own."""

    span: tuple[str, str] = ("custom.Span", "label")
    relations: dict[str, tuple[str, str]] = field(default_factory=dict)  # by the relations' name

    @classmethod
    def of(cls, origin: Mapping[str, Any]) -> "Layers":
        return cls(**origin.get(_ORIGIN, {}))

    def save(self, origin: dict[str, Any]) -> None:
        origin[_ORIGIN] = dict(vars(self))

    def relation(self, name: str) -> Layer:
        """A relation that the project did not have goes to its first layer with labels."""
        labelled = (each for each in self.relations.values() if each[1])
        return Layer(*self.relations.get(name) or next(labelled, ("custom.Relation", "label")))
