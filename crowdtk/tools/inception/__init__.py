"""INCEpTION and WebAnno: a project's backup, single documents, or a layer's list of spans."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from crowdtk.data.account import Interpretation
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File, Folder
from crowdtk.reading.sources.probe import Probe
from crowdtk.tasks import RELATIONS, SPANS
from crowdtk.tasks.tokens.answer import Tags
from crowdtk.tools.export.controls import (
    Control,
    ControlOrder,
    likeliest,
    questions_among,
    unknown,
    why_unread,
)
from crowdtk.tools.export.links import reads_links
from crowdtk.tools.export.responses import Given, Response, deliver
from crowdtk.tools.inception import files, span_lists
from crowdtk.tools.inception.documents import LABEL_FEATURES
from crowdtk.tools.inception.files import CURATOR, PSEUDO_USERS, UserDocument
from crowdtk.tools.inception.marks import marked
from crowdtk.tools.subjects import Subject

_SIDE_FEATURES = ("NamedEntity.identifier", "POS.coarseValue", "Lemma.value")
_NO_LAYER = "no annotations of any layer were found"
_ONLY_IN_CAS = "document metadata is kept only if you export as UIMA CAS"


def is_export(probe: Probe) -> bool:
    is_cas = files.is_xmi(probe) or (
        probe.file.suffix == ".json" and "%FEATURE_STRUCTURES" in probe.keys
    )
    return is_cas or files.is_webanno(probe) or span_lists.is_span_list(probe)


def is_folder(folder: Folder) -> bool:
    return files.is_project(folder) or files.are_documents(folder)


def read(file: File, collector: Collector) -> None:
    if span_lists.is_span_list(Probe(file)):
        _read(span_lists.works(file, collector), file.source(), collector)
    else:
        _read_loose([file], file.source(), collector)


def read_folder(folder: Folder, collector: Collector) -> None:
    source = Source(folder.name)
    if files.are_documents(folder) and not files.is_project(folder):
        _read_loose(files.documents_in(folder), source, collector)
        return
    works = files.in_project(folder, collector)
    if works and not any(each.document.features() for each in works):
        raise DataError(_NO_LAYER, _ONLY_IN_CAS, source)
    _read(works, source, collector)


def _read_loose(found: Sequence[File], where: Source, collector: Collector) -> None:
    for file in found:
        collector.account.skip("imported", file.source(), file.stem in PSEUDO_USERS)
    works = files.loose(
        [each for each in found if each.stem not in PSEUDO_USERS], collector.account
    )
    if works and not any(each.document.features() for each in works):
        collector.account.warn(f'{_NO_LAYER} in some files, which counts as "nothing here"')
    _read(works, where, collector, begins_each=len(found) > 1)


def _read(
    works: Sequence[UserDocument], where: Source, collector: Collector, begins_each: bool = False
) -> None:
    """With `begins_each`, every file is an input of its own, whose path names its annotator."""
    controls = _controls(works)
    questions = questions_among(controls, collector, where, ())
    if collector.settings.questions and controls and not questions:
        names = [each.name for each in controls]
        raise unknown("--questions", collector.settings.questions[0], names, where)
    chosen = questions or _named(controls, collector, where)
    chosen = chosen or likeliest(controls, collector.settings.task, where)
    attributes = [] if questions or not reads_links(collector) else _attributes(controls, chosen)
    features = _Features(works, attributes, collector)
    for batch in [[work] for work in works] if begins_each else [works]:
        if begins_each:
            collector.begin(batch[0].file, "inception")
        for feature in [each.name for each in chosen] or [""]:
            question = feature if questions else None
            responses = [x for work in batch for x in features.responses(work, feature, question)]
            deliver(responses, collector)
    for each in features.unread_arcs.values():
        collector.account.leave("relation", each.link.source or where)
    unread = why_unread(controls, chosen)
    roles = {"answers": [each.name for each in chosen]}
    if read := [x for x in attributes if x in unread and any(x in w.document.marks for w in works)]:
        roles["attributes"] = read
    unread = {name: why for name, why in unread.items() if name not in read}
    collector.account.describe(where.file, Interpretation(None, roles, unread))


class _Features:
    """Reads a feature as a class of the document, as tags or as spans, whichever it holds."""

    def __init__(
        self, works: Sequence[UserDocument], attributes: Sequence[str], collector: Collector
    ) -> None:
        self._attributes, self._collector = attributes, collector
        self._of_documents = {name for work in works for name in work.document.classes}
        self._used = {x for work in works for x, has in work.document.features().items() if has}
        self.unread_arcs = {id(each): each for work in works for each in work.document.arcs}

    def responses(self, work: UserDocument, name: str, question: str | None) -> Iterator[Response]:
        document = work.document
        if name in self._of_documents:
            yield _response(work, document.classes.get(name, []), question)
        elif document.tagged or name.startswith("POS."):
            yield from _sentences(work, name, question)
        else:
            has_labels = name in self._used
            spans, arcs = marked(document, name, has_labels, self._attributes, self._collector)
            for each in arcs:
                self.unread_arcs.pop(id(each), None)
            yield _response(work, spans, question)


def _controls(works: Sequence[UserDocument]) -> list[Control]:
    """A layer whose spans have no labels is read by its first feature, if nothing else is there."""
    priorities: dict[str, ControlOrder] = {}
    for document in (work.document for work in works):
        usual = next((name for name, has in document.features().items() if has), None)
        for name, has_values in document.features().items():
            is_side = name in _SIDE_FEATURES or (name in document.tagged and name != usual)
            priority = (
                ControlOrder.OTHER
                if not has_values
                else ControlOrder.SIDE
                if is_side
                else ControlOrder.MAIN
            )
            priorities[name] = min(priority, priorities.get(name, priority))
    tagged = [name for name in priorities if any(name in work.document.tagged for work in works)]
    for name in [name for name in tagged if priorities[name] is ControlOrder.MAIN][1:]:
        priorities[name] = ControlOrder.SIDE
    for name in _beside_labels(
        works, [x for x in priorities if priorities[x] is ControlOrder.MAIN]
    ):
        priorities[name] = ControlOrder.SIDE
    labelled = {
        name.partition(".")[0]
        for name, priority in priorities.items()
        if priority < ControlOrder.OTHER
    }
    for name in [name for work in works for name, own in work.document.marks.items() if own]:
        if name.partition(".")[0] not in labelled:
            labelled.add(name.partition(".")[0])
            priorities[name] = ControlOrder.SIDE
    return [Control(name, lambda *_: None, priority) for name, priority in priorities.items()]


def _beside_labels(works: Sequence[UserDocument], features: Sequence[str]) -> Iterator[str]:
    """The features that give way to another of their span layer, which plainly holds the label."""

    def rank(name: str) -> int:
        values = {each.label for work in works for each in work.document.marks.get(name, ())}
        is_box = values <= {"true", "false", None}
        return 0 if is_box else 1 + (name.partition(".")[2].lower() in LABEL_FEATURES)

    ranks = {x: rank(x) for x in features if any(x in work.document.marks for work in works)}
    for name, own in ranks.items():
        if any(ranks[x] > own for x in ranks if x.partition(".")[0] == name.partition(".")[0]):
            yield name


def _named(controls: Sequence[Control], collector: Collector, where: Source) -> list[Control]:
    """The feature that `--label-column` names, as Layer.feature or by either part."""
    given = collector.settings.label_column
    if given is None or not controls:
        return []
    spellings = ((each, each.name.casefold()) for each in controls)
    alike = [each for each, name in spellings if given.casefold() in (name, *name.split("."))]
    if not alike:
        raise unknown("--label-column", given, [each.name for each in controls], where)
    return likeliest(alike, "auto", where) or alike[:1]


def _response(work: UserDocument, value: Given, question: str | None) -> Response:
    is_gold = work.user == CURATOR
    subject, user = Subject("item", work.name), None if is_gold else work.user
    response = Response(subject, user, work.document.text, value, work.file.source(), is_gold)
    return replace(response, question=question, revision=work.revision)


def _sentences(work: UserDocument, feature: str, question: str | None) -> Iterator[Response]:
    for number, (tokens, tags, source) in enumerate(work.document.sentences(feature), 1):
        subject = Subject("item", work.name and f"{work.name}:{number}")
        whole = _response(work, Tags(tags), question)
        yield replace(whole, subject=subject, text=None, tokens=tokens, source=source)


def _attributes(controls: Sequence[Control], chosen: Sequence[Control]) -> list[str]:
    """The other features of the one layer that is read."""
    layers = {each.name.partition(".")[0] for each in chosen}
    others = (each.name for each in controls if each not in chosen)
    return [name for name in others if name.partition(".")[0] in layers]


FORMAT = Format(
    "inception", __name__, is_export, is_folder, (SPANS, RELATIONS), f"{__name__}.writer"
)
