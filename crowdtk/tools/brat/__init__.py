"""brat standoff: `X.txt` and `X.ann`, in one folder for each annotator."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from crowdtk.data.answers import Span
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File, Folder
from crowdtk.reading.sources.probe import Probe
from crowdtk.tasks import SPANS
from crowdtk.tools.export.responses import Marked, Response, deliver, settle_empty
from crowdtk.tools.subjects import Subject

_TEXT_BOUND = re.compile(r"T\S*\s+(\S+) +(\d{1,12} +\d{1,12}(?:; ?\d{1,12} +\d{1,12})*)(?:\s(.*))?")
_OTHER_KINDS = re.compile(r"[REAMN#*]\S*\s")
_UNREAD = {  # by a line's first letter; # is a note
    "R": "relation",
    "*": "relation",
    "E": "event",
    "A": "attribute",
    "M": "attribute",
    "N": "normalisation",
}
_SPLIT = re.compile(r"(train(ing)?|dev(el)?|valid(ation)?|test|batch)[-_]?\d*", re.IGNORECASE)
_NO_DOCUMENTS = ("readme", "license", "licence")

_Path = tuple[str, ...]  # without the extension


def is_export(probe: Probe) -> bool:
    return probe.file.suffix == ".ann"


def is_collection(folder: Folder) -> bool:
    return any(file.suffix == ".ann" for file in folder.files)


def read(file: File, collector: Collector) -> None:
    text = file.sibling(f"{file.stem}.txt")
    if text is None:
        raise _no_text(file)
    response = _response(unquote(file.stem), file.folder, file, text, {}, collector)
    if collector.settings.empty == "unseen":
        settle_empty([response], collector)
    deliver([response], collector)


def read_folder(folder: Folder, collector: Collector) -> None:
    annotations = {_path(file): file for file in folder.files if file.suffix == ".ann"}
    if not annotations:
        raise DataError("no .ann files here", "name the annotators' folders", Source(folder.name))
    texts = {_path(file): file for file in folder.files if file.suffix == ".txt"}
    text_of = _texts_of(annotations, texts)
    roles = _roles(text_of, Path(folder.name).resolve().stem, collector)
    labels = _spelled_labels(folder)
    responses = [
        _response(*roles[path], annotations[path], text_of[path], labels, collector)
        for path in annotations
    ]
    settle_empty(responses, collector)
    known = {path[-1] for path in annotations} | {_path(each)[-1] for each in text_of.values()}
    for path, file in texts.items():
        if path[-1] not in known and path[-1].lower() not in _NO_DOCUMENTS:
            subject = Subject("item", unquote(path[-1]))
            responses.append(Response(subject, None, file.text(), None, file.source()))
    deliver(sorted(responses, key=lambda each: _natural(each.subject.name)), collector)


def _path(file: File) -> _Path:
    return (*file.parts[:-1], file.stem)


def _natural(name: str) -> list[tuple[int, str]]:
    """A key that puts doc2 before doc10."""
    return [(len(part) * part.isdigit(), part) for part in re.split(r"(\d+)", name)]


def _no_text(file: File) -> DataError:
    return DataError("its text is missing", f"put {file.stem}.txt beside it", file.source())


def _texts_of(annotations: Mapping[_Path, File], texts: Mapping[_Path, File]) -> dict[_Path, File]:
    """The text beside each .ann file; or else one copy that the annotators share."""
    by_name: dict[str, list[File]] = {}
    by_folder: dict[_Path, list[File]] = {}
    for path, file in texts.items():
        if path not in annotations and path[-1].lower() not in _NO_DOCUMENTS:
            by_name.setdefault(path[-1], []).append(file)
            by_folder.setdefault(path[:-1], []).append(file)
    found = {}
    for path, file in annotations.items():
        shared = by_name.get(path[-1]) or by_folder.get(path[:-1], [])
        if path not in texts and len(shared) != 1:
            raise _no_text(file)
        found[path] = texts.get(path) or shared[0]
    return found


def _roles(
    text_of: Mapping[_Path, File], root: str, collector: Collector
) -> dict[_Path, tuple[str, str]]:
    """Each file's item and annotator: annotator/document, or document/annotator."""
    named_by, _, up = collector.settings.annotator_from.partition(":")
    if up:
        tails = {path: (root, *path)[-1 - int(up) :] for path in text_of}
        return {path: (unquote("/".join(x[1:])), unquote(x[0])) for path, x in tails.items()}
    levels = zip(*(path[:-1] for path in text_of), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    in_splits = all(_SPLIT.fullmatch(path[shared]) for path in text_of)
    if in_splits or collector.one_author or any(len(path) == shared + 1 for path in text_of):
        shared -= 1  # it is all one annotator's
    paths = {path: (root, *path)[shared + 1 :] for path in text_of}
    if named_by == "file" or (named_by != "folder" and _one_text_a_folder(text_of)):
        paths = {path: (parts[-1], *parts[:-1]) for path, parts in paths.items()}
    return {path: (unquote("/".join(rest)), unquote(who)) for path, (who, *rest) in paths.items()}


def _one_text_a_folder(text_of: Mapping[_Path, File]) -> bool:
    """Whether each folder is about one text, and a file name about several."""
    by_folder: dict[_Path, set[bytes]] = {}
    by_name: dict[str, set[bytes]] = {}
    for path, file in text_of.items():
        by_folder.setdefault(path[:-1], set()).add(file.start)
        by_name.setdefault(path[-1], set()).add(file.start)
        if len(by_folder[path[:-1]]) > 1:
            return False
    borrowed = any(file.stem != path[-1] for path, file in text_of.items())
    shared_by_files = len(by_folder) < len(text_of)
    return borrowed or (shared_by_files and any(len(starts) > 1 for starts in by_name.values()))


def _spelled_labels(folder: Folder) -> dict[str, str]:
    """Labels that our writer had to respell, from the names that visual.conf shows."""
    confs = (file for file in folder.files if file.parts[-1] == "visual.conf")
    pairs = (line.partition(" | ") for file in confs for _, line in file.lines())
    return {
        name: shown
        for name, _, shown in pairs
        if shown != name
        and name.rstrip("-") in (type_name(shown), re.sub(r"[^\w-]", "_", shown).rstrip("-"))
    }


def _response(
    item: str,
    annotator: str,
    file: File,
    text_file: File,
    labels: Mapping[str, str],
    collector: Collector,
) -> Response:
    text = text_file.text()
    marks = []
    for number, line in file.lines():
        source = file.source(number)
        if match := _TEXT_BOUND.fullmatch(line.lstrip()):
            label = labels.get(match[1], match[1])
            pieces = _fragments(label, match[2], match[3], text)
            if len(pieces) > 1:
                collector.account.repair("discontinuous spans split into their parts", source)
            marks += pieces
        elif _OTHER_KINDS.match(line):
            if line[0] in _UNREAD:
                collector.account.leave(_UNREAD[line[0]], source)
        elif line.strip():
            remedy = "write a span as T1<TAB>TYPE start end<TAB>text"
            raise DataError("this is no brat annotation", remedy, source)
    if text_file.start.startswith(b"\xef\xbb\xbf") and _counts_the_mark(marks, text):
        marks = [
            (Span(max(start - 1, 0), end - 1, label), surface)
            for (start, end, label, _), surface in marks
        ]
    marked = Marked([span for span, _ in marks], [surface for _, surface in marks])
    return Response(Subject("item", item), annotator, text, marked, file.source())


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


def type_name(label: str) -> str:
    """The label in ASCII letters, digits, - and _, which are all that brat allows in a type."""
    bare = (
        each for each in unicodedata.normalize("NFKD", label) if not unicodedata.combining(each)
    )
    spelled = (
        each if each.isascii() or not each.isalnum() else f"u{ord(each):04X}" for each in bare
    )
    return re.sub(r"[^A-Za-z0-9_-]", "_", "".join(spelled)).rstrip("-") or "_"


FORMAT = Format("brat", __name__, is_export, is_collection, (SPANS,), f"{__name__}.writer")
