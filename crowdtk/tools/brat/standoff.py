"""The lines of an .ann file. An event is read as its trigger, with a relation to each argument."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from crowdtk.data.answers import Span
from crowdtk.errors import DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File
from crowdtk.tasks.relations.answer import FLAG, LinkTypes, StatedLink
from crowdtk.tools.brat.project import Collection
from crowdtk.tools.export.links import reads_links
from crowdtk.tools.export.responses import Marked

_TEXT_BOUND = re.compile(
    r"(T\S*)\s+(\S+) +(\d{1,12} +\d{1,12}(?:; ?\d{1,12} +\d{1,12})*)(?:\s(.*))?"
)
_OTHER_KINDS = re.compile(r"[REAMN#*]\S*\s")
_ATTRIBUTE = r"\S+ \S+( \S+)?", "an attribute as A1<TAB>NAME T1, with its value if it has one"
_FORMS = {  # of what follows the id, by the id's first letter
    "R": (r"\S+( \S+:\S+){2}", "a relation as R1<TAB>TYPE Arg1:T1 Arg2:T2"),
    "E": (r"\S+:\S+( \S+:\S+)*", "an event as E1<TAB>TYPE:T1 ROLE:T2"),
    "*": (r"\S+( \S+)*", "an equivalence as *<TAB>TYPE T1 T2"),
    "A": _ATTRIBUTE,
    "M": _ATTRIBUTE,
}

_Line = tuple[str, list[str], Source]  # its id, and its other words


class Standoff:
    """Reads one collection's files, and notes in it how they spell their links."""

    def __init__(self, collection: Collection, collector: Collector) -> None:
        self._collection, self._account = collection, collector.account
        self._labels, self._is_strict = collection.spelled_labels(), reads_links(collector)
        self._symmetric = frozenset(map(self._label, collection.symmetric()))

    def marked(self, file: File, text: str, has_byte_order_mark: bool) -> Marked:
        marks, ids, others = list[tuple[Span, str | None]](), list[str](), list[_Line]()
        seen = set()
        for number, line in file.lines():
            source = file.source(number)
            if match := _TEXT_BOUND.fullmatch(line.lstrip()):
                pieces = _fragments(self._label(match[2]), match[3], match[4], text)
                marks += pieces
                ids += [f"{match[1]} {number}" if match[1] in seen else match[1]] * len(pieces)
                seen.add(match[1])
            elif _OTHER_KINDS.match(line):
                others += self._parsed(line, source)
            elif line.strip():
                remedy = "write a span as T1<TAB>TYPE start end<TAB>text"
                raise DataError("this is no brat annotation", remedy, source)
        spans, surfaces = [span for span, _ in marks], [surface for _, surface in marks]
        if has_byte_order_mark and _counts_the_mark(marks, text):
            spans = [Span(max(each.start - 1, 0), each.end - 1, each.label) for each in spans]
        links = list(self._links(others))
        types = LinkTypes(self._symmetric.union(self._collection.equivalences))
        return Marked(spans, surfaces, ids=ids, links=links, types=types)

    def _label(self, name: str) -> str:
        return self._labels.get(name, name)

    def _parsed(self, line: str, source: Source) -> Iterator[_Line]:
        if line[0] == "N":
            self._account.leave("normalisation", source)
        if line[0] not in _FORMS:
            return
        (form, example), cells = _FORMS[line[0]], line.split(None, 1)
        words = cells[-1].partition("\t")[0].split()  # a second tab begins a comment
        words = words if re.fullmatch(form, " ".join(words)) else cells[-1].split()
        if re.fullmatch(form, " ".join(words)):
            yield cells[0], words, source
        elif self._is_strict:
            raise DataError("this is no brat annotation", f"write {example}", source)
        else:
            self._account.leave("malformed line", source)

    def _links(self, lines: Sequence[_Line]) -> Iterator[StatedLink]:
        events = [each for each in lines if each[0][0] == "E"]
        trigger = {name: words[0].rpartition(":")[2] for name, words, _ in events}
        relations = {name for name, _, _ in lines if name[0] == "R"}
        if self._is_strict and (merged := len(trigger) - len(set(trigger.values()))):
            kind = "events merged with another that has the same trigger"
            self._account.repair(kind, Source(events[0][2].file), merged)
        for name, words, source in lines:
            for ends, label, value in self._stated(name, words):
                if relations.isdisjoint(ends):
                    spans = tuple(trigger.get(end, end) for end in ends)
                    yield StatedLink(spans, self._label(label), self._label(value), source=source)
                else:
                    self._account.leave("link to a relation", source)

    def _stated(self, name: str, words: list[str]) -> Iterator[tuple[Sequence[str], str, str]]:
        """The ends, the name and the value of each link in a line."""
        known, (kind, *rest) = self._collection, words
        arguments = [each.rpartition(":")[::2] for each in rest]
        if name[0] == "R":
            roles, ends = zip(*arguments[:: -1 if arguments[0][0] == "Arg2" else 1], strict=True)
            first = known.roles.setdefault(self._label(kind), list(roles))
            yield ends[::-1] if first == list(roles[::-1]) != list(roles) else ends, kind, ""
        elif name[0] == "E":
            used = known.events.setdefault(self._label(kind.rpartition(":")[0]), [])
            for role, end in arguments:
                stem = role.rstrip("0123456789")  # a second Theme is called Theme2
                plain = stem if stem in dict(arguments) else role
                used += [] if self._label(plain) in used else [self._label(plain)]
                yield (name, end), plain, ""
        elif name[0] == "*":
            if self._label(kind) not in known.equivalences:
                known.equivalences.append(self._label(kind))
            yield from ((ends, kind, "") for ends in combinations(dict.fromkeys(rest), 2))
        else:
            yield rest[:1], kind, rest[-1] if rest[1:] else FLAG


def _fragments(
    label: str, offsets: str, surface: str | None, text: str
) -> list[tuple[Span, str | None]]:
    """brat cuts a span at each line break, so parts with only space between them are one."""
    ranges = sorted((int(start), int(end)) for start, end in map(str.split, offsets.split(";")))
    if len(ranges) == 1:
        return [(Span(*ranges[0], label), surface or None)]
    spans = [Span(*ranges[0], label)]
    for start, end in ranges[1:]:
        if start <= len(text) and not text[spans[-1].end : start].strip():
            spans[-1] = Span(spans[-1].start, max(end, spans[-1].end), label)
        else:
            spans.append(Span(start, end, label))
    return [(span, None) for span in spans]


def _counts_the_mark(marks: Sequence[tuple[Span, str | None]], text: str) -> bool:
    """brat takes a byte-order mark for a character, which decoding has dropped."""
    here = sum(text[span.start : span.end] == surface for span, surface in marks)
    return here < sum(text[span.start - 1 : span.end - 1] == surface for span, surface in marks)
