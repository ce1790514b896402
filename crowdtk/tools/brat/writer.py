"""A brat collection: `X.txt` and `X.ann` for each item, and the configuration files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from crowdtk.data.account import listed
from crowdtk.errors import Caution
from crowdtk.tasks import RELATIONS
from crowdtk.tasks.relations.answer import ATTRIBUTE, FLAG, RELATION, Entity, Graph, Link
from crowdtk.tools.brat.project import Collection, type_name
from crowdtk.tools.imports import file_name, spans_of
from crowdtk.writing.output import Output

_ONE_LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_ROLES = ("Arg1", "Arg2")


def write_folder(output: Output) -> Iterator[tuple[str, bytes]]:
    answers, graphs = output.answers, []
    if output.task is RELATIONS:  # the configuration lists the types of all the links
        answers = list(answers)
        graphs = [Graph.of(each.value) for each in answers]
    collection = Collection.of(output.origin)
    spelling = _Spelling(output.labels, graphs)
    for path, text in _configuration(spelling, collection, output).items():
        yield "/".join(map(file_name, path.split("/"))), text.encode()
    for answer in answers:
        folders = collection.folders.get(answer.item, [answer.item])
        owner = [] if answer.annotator is None else [answer.annotator]
        name = "/".join(map(file_name, [*owner, *folders]))
        yield f"{name}.txt", (answer.text or "").encode()
        if spans_of(answer) is not None:
            lines = _Lines(Graph.of(answer.value), spelling, collection).of(answer.text or "")
            yield f"{name}.ann", "".join(f"{line}\n" for line in lines).encode()


class _Spelling:
    """The types that the output uses, and their names in brat."""

    def __init__(self, labels: Sequence[str], graphs: Sequence[Graph]) -> None:
        self.labels, self.values = labels, defaultdict[str, set[str]](set)
        for link in (link for each in graphs for link in each.layer(ATTRIBUTE)):
            self.values[link.name].add(link.value)
        self.relations = sorted({link.name for each in graphs for link in each.layer(RELATION)})
        self.symmetric = graphs[0].types.symmetric if graphs else frozenset()
        values = sorted(each for own in self.values.values() if own != {FLAG} for each in own)
        self.names = _type_names([*labels, *self.relations, *sorted(self.values), *values])

    def __call__(self, label: str) -> str:
        return self.names.get(label) or type_name(label)


def _configuration(spelled: _Spelling, collection: Collection, output: Output) -> dict[str, str]:
    """The collection's own files, and new ones in place of those that it lacks."""
    notice = "".join(f"# {key} = {value}\n" for key, value in output.notice.items())
    shown = "".join(f"{name} | {label}\n" for label, name in spelled.names.items() if name != label)
    made = {
        "annotation.conf": notice + "\n".join(_declarations(spelled, collection)) + "\n",
        "visual.conf": f"[labels]\n{shown}[drawing]\n",
    }
    own = collection.texts("annotation.conf")
    declared = {word for text in own for word in re.findall(r"[\w-]+", text)}
    if own and (unknown := [x for x, name in spelled.names.items() if name not in declared]):
        cause = f"the input's annotation.conf does not declare {listed(unknown)}"
        output.notes.append(Caution(f"{cause}; add them to the output's"))
    return made | collection.configuration


def _declarations(spelled: _Spelling, collection: Collection) -> Iterator[str]:
    events = {name: collection.events[name] for name in spelled.labels if name in collection.events}
    yield "[entities]"
    yield from (spelled(label) for label in spelled.labels if label not in events)
    yield "[relations]\n<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    in_events = {role for roles in events.values() for role in roles}.difference(collection.roles)
    for name in (each for each in spelled.relations if each not in in_events):
        head, tail = collection.roles.get(name, _ROLES)
        kind = "symmetric-transitive" if name in collection.equivalences else "symmetric"
        more = f", <REL-TYPE>:{kind}" if name in spelled.symmetric else ""
        yield f"{spelled(name)}\t{head}:<ANY>, {tail}:<ANY>{more}"
    yield "[events]"
    for name, roles in events.items():
        yield f"{spelled(name)}\t{', '.join(f'{spelled(role)}*:<ANY>' for role in roles)}".strip()
    yield "[attributes]"
    for name, values in sorted(spelled.values.items()):
        more = "" if values == {FLAG} else f", Value:{'|'.join(map(spelled, sorted(values)))}"
        yield f"{spelled(name)}\tArg:<ANY>{more}"


def _type_names(labels: Sequence[str]) -> dict[str, str]:
    """A distinct name for each label, in the characters that brat allows."""
    names = {label: label for label in labels if re.fullmatch("[A-Za-z0-9_-]+", label)}
    taken = set(names)
    for label in labels:
        if label not in names:
            name = type_name(label)
            while name in taken:
                name += "-"
            names[label] = name
            taken.add(name)
    return names


class _Lines:
    """One answer's .ann file. A confidence is written as a note."""

    def __init__(self, graph: Graph, spelled: _Spelling, collection: Collection) -> None:
        self._graph, self._spelled, self._known = graph, spelled, collection
        self._counts = Counter[str]()
        self._spans = {entity: self._next("T") for entity in graph.numbered()}
        events = (each for each in self._spans if each.label in collection.events)
        self._events = {entity: self._next("E") for entity in events}
        self._ids = self._spans | self._events

    def of(self, text: str) -> Iterator[str]:
        for entity, name in self._spans.items():
            parts = [each for part in entity.parts for each in _ONE_LINE.finditer(text, *part)]
            offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
            surface = " ".join(part[0] for part in parts)
            yield f"{name}\t{self._spelled(entity.label)} {offsets}\t{surface}"
            yield from self._note(name, self._graph.entities[entity])
        yield from self._relations()
        for (entity,), name, value in self._graph.layer(ATTRIBUTE):
            more = "" if self._spelled.values[name] == {FLAG} else f" {self._spelled(value)}"
            yield f"{self._next('A')}\t{self._spelled(name)} {self._ids[entity]}{more}"

    def _relations(self) -> Iterator[str]:
        arguments, equal = defaultdict(list), defaultdict(list)
        for link, confidence in self._graph.layer(RELATION).items():
            head, tail = link.ends
            if link.name in self._known.events.get(head.label, ()):
                arguments[head].append(link)
            elif link.name in self._known.equivalences:
                equal[link.name].append(link)
            else:
                name, (first, second) = self._next("R"), self._known.roles.get(link.name, _ROLES)
                ends = f"{first}:{self._ids[head]} {second}:{self._ids[tail]}"
                yield f"{name}\t{self._spelled(link.name)} {ends}"
                yield from self._note(name, confidence)
        for trigger, name in self._events.items():
            kind = f"{self._spelled(trigger.label)}:{self._spans[trigger]}"
            yield " ".join([f"{name}\t{kind}", *self._arguments(arguments[trigger])])
        for name, links in equal.items():
            for members in _classes(links):
                yield " ".join([f"*\t{self._spelled(name)}", *map(self._ids.__getitem__, members)])

    def _arguments(self, links: Iterable[Link]) -> Iterator[str]:
        seen = Counter[str]()
        for (_, tail), role, _ in links:
            seen[role] += 1
            yield f"{self._spelled(role)}{seen[role] if seen[role] > 1 else ''}:{self._ids[tail]}"

    def _note(self, about: str, confidence: float | None) -> Iterator[str]:
        if confidence is not None:
            yield f"{self._next('#')}\tAnnotatorNotes {about}\tconfidence {confidence}"

    def _next(self, letter: str) -> str:
        self._counts[letter] += 1
        return f"{letter}{self._counts[letter]}"


def _classes(links: Sequence[Link]) -> Iterator[Sequence[Entity]]:
    """The members of each * line: spans that are all related to each other, or else a pair."""
    near: Mapping[Entity, set[Entity]] = defaultdict(set)
    for link in links:
        for end in link.ends:
            near[end].update(link.ends)
    for link in links:
        members = sorted(near[link.ends[0]])
        if any(near[each] != near[link.ends[0]] for each in members):
            yield link.ends
        elif list(link.ends) == members[:2]:
            yield members
