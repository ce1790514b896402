"""brat standoff: `X.txt` and `X.ann`, in one folder for each annotator."""

import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File, Folder
from crowdtk.reading.sources.probe import Probe
from crowdtk.tasks import RELATIONS, SPANS
from crowdtk.tools.brat.project import CONFIGURATION, Collection
from crowdtk.tools.brat.standoff import Standoff
from crowdtk.tools.export.responses import Response, deliver, settle_empty
from crowdtk.tools.subjects import Subject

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
    collection = Collection.of(collector.origin)
    response = _response(file.stem, file.folder, file, text, Standoff(collection, collector))
    collection.save(collector.origin)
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
    collection = Collection.of(collector.origin)
    _note_paths(folder, {path: item for path, (item, _) in roles.items()}, collection)
    standoff = Standoff(collection, collector)
    responses = [
        _response(*roles[path], annotations[path], text_of[path], standoff) for path in annotations
    ]
    collection.save(collector.origin)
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
    """Each file's item, as its path spells it, and annotator.

    The paths are annotator/document, or document/annotator.
    """
    named_by, _, up = collector.settings.annotator_from.partition(":")
    if up:
        tails = {path: (root, *path)[-1 - int(up) :] for path in text_of}
        return {path: ("/".join(x[1:]), unquote(x[0])) for path, x in tails.items()}
    levels = zip(*(path[:-1] for path in text_of), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    in_splits = all(_SPLIT.fullmatch(path[shared]) for path in text_of)
    if in_splits or collector.one_author or any(len(path) == shared + 1 for path in text_of):
        shared -= 1  # it is all one annotator's
    paths = {path: (root, *path)[shared + 1 :] for path in text_of}
    if named_by == "file" or (named_by != "folder" and _one_text_a_folder(text_of)):
        paths = {path: (parts[-1], *parts[:-1]) for path, parts in paths.items()}
    return {path: ("/".join(rest), unquote(who)) for path, (who, *rest) in paths.items()}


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


def _note_paths(folder: Folder, items: Mapping[_Path, str], collection: Collection) -> None:
    """Note where each document and configuration file lies within an annotator's folder."""
    for item in items.values():
        if "/" in item:
            collection.folders[unquote(item)] = list(map(unquote, item.split("/")))
    found = (file for file in folder.files if file.parts[-1] in CONFIGURATION)
    for file in sorted(found, key=lambda each: -len(each.parts)):  # brat heeds the nearest
        home = file.parts[:-1]
        if path := next((each for each in items if each[: len(home)] == home), None):
            place = items[path].split("/")[: len(home) - len(path)]
            collection.configuration.setdefault("/".join([*place, file.parts[-1]]), file.text())


def _response(item: str, annotator: str, file: File, text: File, standoff: Standoff) -> Response:
    content = text.text()
    marked = standoff.marked(file, content, text.start.startswith(b"\xef\xbb\xbf"))
    return Response(Subject("item", unquote(item)), annotator, content, marked, file.source())


FORMAT = Format(
    "brat", __name__, is_export, is_collection, (SPANS, RELATIONS), f"{__name__}.writer"
)
