"""What is known of the collection that was read, so that what we write fits it again."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_ORIGIN = "brat"
CONFIGURATION = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")
_SYMMETRIC = re.compile(r"^[ \t]*([\w-]+)[ \t].*<REL-TYPE>:\S*symmetric", re.MULTILINE)


@dataclass
class Collection:
    """It holds plain data only, as `Dataset.origin` does."""

    configuration: dict[str, str] = field(default_factory=dict)  # each file's text, by its path
    folders: dict[str, list[str]] = field(default_factory=dict)  # an item's path, if it has one
    events: dict[str, list[str]] = field(default_factory=dict)  # each type's roles
    roles: dict[str, list[str]] = field(default_factory=dict)  # the two of each type of relation
    equivalences: list[str] = field(default_factory=list)  # the types that have * lines

    @classmethod
    def of(cls, origin: Mapping[str, Any]) -> "Collection":
        return cls(**origin.get(_ORIGIN, {}))

    def save(self, origin: dict[str, Any]) -> None:
        origin[_ORIGIN] = dict(vars(self))

    def texts(self, name: str) -> list[str]:
        """Those of the configuration files of that name."""
        return [text for path, text in self.configuration.items() if path.split("/")[-1] == name]

    def symmetric(self) -> set[str]:
        """The types of relation that the configuration declares so."""
        return {name for text in self.texts("annotation.conf") for name in _SYMMETRIC.findall(text)}

    def spelled_labels(self) -> dict[str, str]:
        """Labels that our writer had to respell, from the names that visual.conf shows."""
        lines = (line for text in self.texts("visual.conf") for line in text.splitlines())
        return {
            name: shown
            for name, _, shown in (line.partition(" | ") for line in lines)
            if shown != name
            and name.rstrip("-") in (type_name(shown), re.sub(r"[^\w-]", "_", shown).rstrip("-"))
        }


def type_name(label: str) -> str:
    """The label in ASCII letters, digits, - and _, which are all that brat allows in a type."""
    bare = (
        each for each in unicodedata.normalize("NFKD", label) if not unicodedata.combining(each)
    )
    spelled = (
        each if each.isascii() or not each.isalnum() else f"u{ord(each):04X}" for each in bare
    )
    return re.sub(r"[^A-Za-z0-9_-]", "_", "".join(spelled)).rstrip("-") or "_"
