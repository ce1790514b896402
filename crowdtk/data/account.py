"""What became of everything in the input."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any, Protocol

from crowdtk.errors import Caution, DataError, Source, counted

MAX_DESCRIBED = 6  # ways of reading a file that the summary spells out
MAX_UNREAD_NAMED = 12
# Answers that are skipped for these reasons were left out on purpose, or count in another way.
_NO_LOSS = ("repeated", "excluded", "dropped", "gold", "rejected", "cancelled", "withdrawn")


class Sources(Protocol):
    """Many places, which need not be spelled out until they are asked for."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Source]: ...


@dataclass(frozen=True)
class Interpretation:
    """How one file was read. A column may also be a JSON field or a tool's control."""

    layout: str | None = None
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)  # such as "text": its columns
    unread: Mapping[str, str] = field(default_factory=dict)  # column: why, or ""
    answer_like: Sequence[str] = ()  # the unread columns that may well hold answers
    flags: Sequence[str] = ()  # those that would pin this reading

    def __str__(self) -> str:
        said = [f"{self.layout} layout"] if self.layout else []
        said += [f"{role} from {listed(names)}" for role, names in self.roles.items() if names]
        unread = [listed([name]) + (why and f" ({why})") for name, why in self.unread.items()]
        if len(unread) > MAX_UNREAD_NAMED:
            unread[MAX_UNREAD_NAMED:] = [f"and {len(unread) - MAX_UNREAD_NAMED:,} more"]
        return "; ".join([*said, f"not read: {', '.join(unread)}"] if unread else said)

    @property
    def columns(self) -> list[str]:
        return [*chain.from_iterable(self.roles.values()), *self.unread]

    @property
    def is_obvious(self) -> bool:
        """Whether every column was read, and bears the native name of its role."""
        native = {"label": ("labels", "spans"), "text": ("tokens",)}
        return not self.unread and all(
            role == "kept" or name in (role, *native.get(role, ()))
            for role, names in self.roles.items()
            for name in names
        )


@dataclass
class _Tally:
    count: int = 0
    groups: list[Sources] = field(default_factory=list)
    successors: list[Sources] = field(default_factory=list)  # what took the place of each

    def __iter__(self) -> Iterator[Source]:
        return chain.from_iterable(self.groups)

    def add(self, sources: Sources, count: int) -> None:
        self.count += count
        self.groups.append(sources)

    def where(self) -> str:
        later = (
            f"; the later state is at {next(iter(self.successors[0]))}" if self.successors else ""
        )
        return f"({'' if self.count == 1 else 'first '}at {next(iter(self))}{later})"

    def as_json(self) -> dict[str, Any]:
        found = {"count": self.count, "locations": [str(each) for each in self]}
        later = [str(each) for each in chain.from_iterable(self.successors)]
        return found | {"later_states": later} if later else found


class Account:
    """Counts what was used, what was no vote and what was repaired, with every location."""

    def __init__(self, strict: bool = False) -> None:
        self.strict = strict
        self.files: dict[str, str] = {}  # each input's format
        self.interpretations: dict[str, Interpretation] = {}  # by file
        self.used: dict[str, int] = {}
        self.questions: dict[str, str] = {}  # each named question's task
        self.aliases: dict[str, str] = {}  # each annotator's other names, given or found
        self.annotators: set[str] = set()  # those whose answers count
        self.named: set[str] = set()  # every name in the input, excluded people and aliases too
        self.unnamed: set[str] = set()  # annotators called after a path or a lone column
        self.given_labels: set[str] = set()  # gathered only where `input.rename` needs them
        self.skipped: dict[str, _Tally] = {}
        self.unread: dict[str, _Tally] = {}
        self.repaired: dict[str, _Tally] = {}
        self.warnings: dict[str, None] = {}

    def skip(self, reason: str, source: Source, count: int = 1) -> None:
        """Count answers that are no vote. `reason` is an adjective, such as `rejected`."""
        if count:
            self.skipped.setdefault(reason, _Tally()).add((source,), count)

    def skip_all(self, reason: str, sources: Sources, successors: Sources | None = None) -> None:
        if len(sources):
            self.skipped.setdefault(reason, _Tally()).add(sources, len(sources))
            self.skipped[reason].successors += [successors] if successors else []

    def leave(self, noun: str, source: Source, count: int = 1) -> None:
        """Count things of a kind that is not read. `noun` is singular, such as `relation`."""
        if count:
            self.unread.setdefault(noun, _Tally()).add((source,), count)

    def repair(self, kind: str, source: Source, count: int = 1) -> None:
        """Count a change to the data. `kind` is a plural phrase, such as `spans trimmed`."""
        self._repair(kind, (source,), count)

    def repair_all(self, kind: str, sources: Sources) -> None:
        self._repair(kind, sources, len(sources))

    def warn(self, message: str) -> None:
        """Tell of lost or doubtful data. The message should name the file that it is about."""
        self.warnings[Caution(message)] = None

    def note(self, message: str) -> None:
        """Tell of something that needs no action."""
        self.warnings[message] = None

    def describe(self, file: str, interpretation: Interpretation) -> None:
        self.interpretations[file] = interpretation

    def usual_name(self, annotator: str) -> str:
        """The name under which an annotator's answers were counted."""
        return self.aliases.get(annotator, annotator)

    def use(self, **counts: int) -> None:
        for name, count in counts.items():
            self.used[name] = self.used.get(name, 0) + count

    def meet(self, annotators: Iterable[str]) -> None:
        self.annotators.update(annotators)
        self.used["annotators"] = len(self.annotators)

    def summary(self) -> list[str]:
        return [*self.overview(), *self.notes()]

    def overview(self) -> list[str]:
        """A line of totals, the questions, and a line for each way in which files were read."""
        used = self.used
        said = f"{counted(used.get('answers', 0), 'answer')}"
        if used.get("spans"):
            nouns = (noun for noun in ("span", "relation", "attribute") if used.get(f"{noun}s"))
            *others, last = (counted(used[f"{noun}s"], noun) for noun in nouns)
            said += f" with {', '.join(others)}{' and ' * bool(others)}{last}"
        items = counted(used.get("items", 0), "item")
        said = f"{said} on {items}" if used.get("answers") else items
        if used.get("measurements"):
            said += f" and {counted(used['measurements'], 'measurement')}"
        if used.get("annotators"):
            said += f" by {counted(used['annotators'], 'annotator')}"
        if anonymous := used.get("anonymous_answers"):
            said += ", all" if anonymous == used["answers"] else f", {anonymous:,} of the answers"
            said += " anonymous"
        if used.get("answers") and used.get("unanswered_items"):
            said += f"; {counted(used['unanswered_items'], 'item has', 'items have')} no answer"
        formats = ", ".join(dict.fromkeys(self.files.values()))
        lines = [f"read {said}" + (f" ({formats})" if formats else "")]
        if self.questions:
            asked = ", ".join(f"{listed([name])} ({task})" for name, task in self.questions.items())
            lines.append(f"{counted(len(self.questions), 'question')}: {asked}")
        return [*lines, *self._descriptions()]

    def notes(self) -> list[str]:
        """A line for each kind of skip or repair, and each warning."""
        skips = [
            (str if reason.removeprefix("since ") in _NO_LOSS else Caution)(
                f"{counted(tally.count, *_nouns(reason))} not counted {tally.where()}"
            )
            for reason, tally in self.skipped.items()
        ]
        unread = [
            f"{counted(tally.count, noun)} not read {tally.where()}"
            for noun, tally in self.unread.items()
        ]
        repairs = [
            f"{kind}: {tally.count:,} {tally.where()}" for kind, tally in self.repaired.items()
        ]
        return [*skips, *map(Caution, [*unread, *repairs]), *self.warnings]

    def as_json(self) -> dict[str, Any]:
        return {
            "files": dict(self.files),
            **self.used,
            **({"questions": dict(self.questions)} if self.questions else {}),
            "interpretations": {file: asdict(each) for file, each in self.interpretations.items()},
            "skipped": {reason: tally.as_json() for reason, tally in self.skipped.items()},
            "unread": {noun: tally.as_json() for noun, tally in self.unread.items()},
            "repaired": {kind: tally.as_json() for kind, tally in self.repaired.items()},
            "warnings": list(map(str, self.warnings)),
        }

    def _descriptions(self) -> list[str]:
        alike = defaultdict(list)
        for file, interpretation in self.interpretations.items():
            if not interpretation.is_obvious:
                alike[str(interpretation)].append(file)
        lines = []
        for description, (first, *others) in alike.items():
            more = f" and {counted(len(others), 'other file')}" if others else ""
            lines.append(f"{first}{more}: {description}")
        if len(lines) > MAX_DESCRIBED:
            lines[MAX_DESCRIBED:] = ["`crowdtk inspect` shows how the other files were read"]
        return lines

    def _repair(self, kind: str, sources: Sources, count: int) -> None:
        if not count:
            return
        if self.strict:
            cause = f"--strict forbids a repair that this needs ({kind})"
            raise DataError(cause, "correct the input, or drop --strict", next(iter(sources)))
        self.repaired.setdefault(kind, _Tally()).add(sources, count)


def _nouns(reason: str) -> tuple[str, str]:
    """What answers that were skipped for this reason are called, in the singular and plural."""
    if (status := reason.removeprefix("since ")) != reason:
        return f"earlier copy of a {status} answer", f"earlier copies of {status} answers"
    return f"{reason} answer", f"{reason} answers"


def listed(names: Iterable[str], most: int = 12) -> str:
    """Names for a message: quoted, shortened, and not too many."""
    # A table that lost its header has a worker's row in its place.
    public = (re.sub(r"\b\d{1,3}(\.\d{1,3}){3}\b", "(address)", name) for name in names)
    shown = [repr(name if len(name) <= 40 else f"{name[:14]}...{name[-23:]}") for name in public]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
