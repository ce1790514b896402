"""What is known of the project that an export came from, so that what we write fits it again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crowdtk.data.answers import Revision
from crowdtk.errors import Source
from crowdtk.reading.sources.nested import found_at
from crowdtk.text.times import duration, timestamp
from crowdtk.tools.export.fields import optional_name

_ORIGIN = "label-studio"
MODEL_VERSION = "crowdtk"  # of a consensus that we wrote
GUESS_VERSION = "crowdtk-guess"  # of the guess in a task that we sent out
NAME_KEY = "completed_by_name"  # ours too, for an annotator who may be no user of the server
NAMES_KEY = "crowdtk_annotators"  # those names by annotation, in a task's `meta`, which is kept


class ControlTag(NamedTuple):
    """A control in the labelling config. The defaults are those of the template for entities."""

    from_name: str = "label"
    to_name: str = "text"
    text_key: str = "text"
    kind: str | None = None
    on_spans: Mapping[str, str] = {}  # `Project.on_spans`, for the attributes of its spans


@dataclass
class Project:
    """It holds plain data only, as `Dataset.origin` does."""

    tags: dict[str, Any] = field(default_factory=dict)  # a ControlTag's fields, by question or ""
    users: dict[str, int] = field(default_factory=dict)  # each annotator's number
    tasks: dict[str, dict[str, Any]] = field(default_factory=dict)  # an item's id, project and data
    on_spans: dict[str, str] = field(default_factory=dict)  # the kind of each per-region control
    blank: dict[str, Any] = field(default_factory=dict)  # an empty value for each data key

    @classmethod
    def of(cls, origin: Mapping[str, Any]) -> "Project":
        return cls(**origin.get(_ORIGIN, {}))

    def save(self, origin: dict[str, Any]) -> None:
        origin[_ORIGIN] = dict(vars(self))

    def tag(self, question: str | None) -> ControlTag:
        """The question's control, or else one that is named after it, on the same text."""
        if known := self.tags.get(question or ""):
            return ControlTag(*known)._replace(on_spans=self.on_spans)
        other = ControlTag(*next(iter(self.tags.values()), ()))
        return ControlTag(question or "label", other.to_name, other.text_key)

    def remember(self, item: str, data: Mapping[str, object], **ids: object) -> None:
        """Keep an item's first task, or its first with an id."""
        if item not in self.tasks or (ids["id"] is not None and self.tasks[item]["id"] is None):
            self.tasks[item] = {**ids, "data": dict(data)}
            for key, value in data.items():
                self.blank.setdefault(key, type(value)() if isinstance(value, list | dict) else "")

    def original(self, item: str, text: str | None, tag: ControlTag) -> dict[str, Any] | None:
        """The exported task that this item came from, if any. Joining may have changed ids."""
        task = self.tasks.get(item)
        stated = task and found_at(task["data"], tag.text_key)
        return task if stated == text or str(stated).split() == str(text).split() else None


def revision_of(
    annotation: Mapping[str, Any],
    number: object,
    source: Source,
    verdict: bool | None = None,
    batch: str | None = None,
) -> Revision:
    """Every server numbers its annotations from 1, so the id also has the time of creation."""
    name = optional_name(number, "an annotation's id", source)
    created = timestamp(annotation.get("created_at"))
    time = timestamp(annotation.get("updated_at")) or created
    unique = f"{name}@{created:.3f}" if name and created else name
    seconds = duration(annotation.get("lead_time"))
    return Revision(unique, time, verdict is False, seconds, batch, approved=verdict is True)
