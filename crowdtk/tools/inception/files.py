"""Whose work on which document each file is, and whether it counts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from crowdtk.data.account import Account, listed
from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources import json_values as records
from crowdtk.reading.sources.inputs import File, Folder, unpacked
from crowdtk.reading.sources.probe import Probe
from crowdtk.text.times import timestamp
from crowdtk.tools.export.fields import objects_in, status_of
from crowdtk.tools.inception import cas, conll, webanno_tsv
from crowdtk.tools.inception.documents import Document

CURATOR = "CURATION_USER"
PSEUDO_USERS = ("INITIAL_CAS", "CORRECTION_USER")  # what was imported, before anyone's work
_STATES = {
    "FINISHED": "submitted",
    "IGNORE": "locked",
    "NEW": "unopened",
    "IN_PROGRESS": "unfinished",
}
_CAS_SUFFIXES = (".xmi", ".json")
_CONLL_SUFFIXES = (".conll", ".conllu")


class UserDocument(NamedTuple):
    name: str  # of the document, or empty
    user: str | None  # None: named after the file or its folder
    file: File
    document: Document
    revision: Revision | None = None


def is_project(folder: Folder) -> bool:
    return any(map(_is_in_project, folder.files))


def documents_in(folder: Folder) -> list[File]:
    """The files that are no plain text and no type system."""
    others = (file for file in folder.files if file.suffix not in (".txt", ".md"))
    return [file for file in others if file.parts[-1].lower() != "typesystem.xml"]


def are_documents(folder: Folder) -> bool:
    files = documents_in(folder)
    return bool(files) and all(
        (each.suffix == ".tsv" and is_webanno(Probe(each))) or is_xmi(Probe(each)) for each in files
    )


def is_xmi(probe: Probe) -> bool:
    return probe.file.suffix == ".xmi" and "uima" in probe.head


def is_webanno(probe: Probe) -> bool:
    return any(line.lstrip('" ').startswith("#FORMAT=WebAnno TSV") for line in probe.lines[:5])


def _is_in_project(file: File) -> bool:
    if file.stem.startswith("exportedproject") or file.stem in (CURATOR, *PSEUDO_USERS):
        return True
    if len(file.parts) < 2 or file.suffix not in (".tsv", ".zip", ".xmi", ".xml", *_CONLL_SUFFIXES):
        return False
    # A document's folder keeps the document's extension: annotation/news.txt/ann.tsv
    return file.parts[-2].endswith(".txt") or (
        file.parts[-3:-2] == ("annotation",) and is_webanno(Probe(file))
    )


def parsed(file: File, account: Account, original: File | None = None) -> Document:
    if file.suffix in _CONLL_SUFFIXES:
        return conll.parsed(file)
    if file.suffix in _CAS_SUFFIXES:
        return cas.parsed(file, account)
    is_text = original is not None and original.suffix == ".txt"
    text = original.read().decode(errors="replace") if original and is_text else None
    return webanno_tsv.parsed(file, account, text)


def in_project(folder: Folder, collector: Collector) -> list[UserDocument]:
    """The works that count, of a backup's `annotation/<document>/<user>` files."""
    account, (reasons, times) = collector.account, _progress(folder, collector)
    sources = {each.parts[-1]: each for each in folder.files if each.parts[-2:-1] == ("source",)}
    works = []
    for name, user, file in _members(folder):
        if reason := reasons.get((name, user)):
            account.skip(reason, file.source())
        else:
            document = parsed(file, account, sources.get(name))
            works.append(
                UserDocument(name, user, file, document, Revision(time=times.get((name, user))))
            )
    return works


def loose(files: Sequence[File], account: Account) -> list[UserDocument]:
    """Single documents. One is named by its file or its folder, whichever goes with its text."""
    documents = [parsed(file, account) for file in files]
    texts = ["".join((each.text or "").split()) for each in documents]
    namings = [file.stem for file in files], [file.folder for file in files]
    fitting = (names for names in namings if _go_together(names, texts))
    names = next(fitting, [""] * len(files)) if len(files) > 1 else [""]
    users = (CURATOR if file.stem == CURATOR else None for file in files)
    return list(map(UserDocument, names, users, files, documents))


def _go_together(names: Sequence[str], texts: Sequence[str]) -> bool:
    return len(set(names)) == len(set(texts)) == len(set(zip(names, texts, strict=True)))


def _members(folder: Folder) -> Iterator[tuple[str, str, File]]:
    files = [file for file in folder.files if file.parts[-3:-2] in (("annotation",), ("curation",))]
    files = files or [each for each in folder.files if _may_be_work(each)]
    suffixes, is_found = set(), False
    for file in files:
        name = file.parts[-2] if len(file.parts) > 1 else file.folder
        inner = unpacked(file)  # some formats come as one zip per user
        for each in inner.files if inner else [file]:
            if each.suffix not in (".tsv", *_CAS_SUFFIXES, *_CONLL_SUFFIXES):
                suffixes.add(each.suffix)
            elif each.stem not in PSEUDO_USERS and file.stem not in PSEUDO_USERS:
                is_found = True
                yield name, CURATOR if file.parts[-3:-2] == ("curation",) else each.stem, each
    if not is_found:
        cause = "no annotations in a format that can be read"
        cause += f" (there are {listed(sorted(suffixes))} files)" if suffixes else ""
        remedy = "export a backup with UIMA CAS or WebAnno TSV v3 as the secondary format"
        raise DataError(cause, remedy, Source(folder.name))


def _may_be_work(file: File) -> bool:
    is_about_project = file.stem.startswith("exportedproject") or file.suffix == ".log"
    return "source" not in file.parts[-2:-1] and not is_about_project


def _progress(
    folder: Folder, collector: Collector
) -> tuple[dict[tuple[str, str], str], dict[tuple[str, str], float | None]]:
    """Why a user's work on a document is no vote, and when it last changed.

    The curator's own entry stays IN_PROGRESS: finishing a curation changes the document's state.
    """
    states, times, reasons = {}, {}, {}
    for file in folder.files:
        is_description = file.stem.startswith("exportedproject") and file.suffix == ".json"
        for project, source in records.objects(file) if is_description else ():
            for each in objects_in(project, "annotation_documents", source):
                key = str(each.get("name")), str(each.get("user"))
                if key[1] != CURATOR:
                    states[key] = _state(each, source, collector)
                times[key] = timestamp(each.get("timestamp") or each.get("updated"))
            for each in objects_in(project, "source_documents", source):
                if each.get("state") not in (None, "CURATION_FINISHED"):
                    reasons[str(each.get("name")), CURATOR] = "unfinished curation"
    # Some teams never press "Finish", and then their work in progress is all that there is.
    counted = (
        ("submitted", "approved") if "submitted" in states.values() else ("unfinished", "approved")
    )
    return reasons | {key: state for key, state in states.items() if state not in counted}, times


def _state(entry: dict[str, Any], source: Source, collector: Collector) -> str:
    """A manager or a timeout may close a document, while the annotator's own state stays."""
    state, own = (
        status_of(str(entry.get(key) or ""), _STATES, key, source, collector)
        for key in ("state", "annotatorState")
    )
    return own if state == "submitted" else state
