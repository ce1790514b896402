"""One person's response to one question about one task, and its way to the collector."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from crowdtk.data import records
from crowdtk.data.answers import Answer, Revision, Span, Value
from crowdtk.data.evidence import Measurement
from crowdtk.data.labels import OUTSIDE
from crowdtk.errors import DataError, Source, counted
from crowdtk.reading.join.collector import Collector
from crowdtk.tasks import CHOICES, CLASSES, RATINGS, Task
from crowdtk.tasks.choices.answer import Choices
from crowdtk.tasks.classes.answer import Label
from crowdtk.tasks.relations.answer import LinkTypes, StatedLink, linked
from crowdtk.tasks.spans import offsets
from crowdtk.tasks.spans.answer import TextSpans
from crowdtk.tools.subjects import Subject

_SUSPICIOUS_RUN = 5  # empty documents at the end of someone's list


class Marked(NamedTuple):
    """Highlighted spans, with the text that the tool recorded for each, where it does."""

    spans: Sequence[Span]
    surfaces: Sequence[str | None] | None = None
    utf16: bool = False
    located: Callable[[str, Sequence[Span]], list[Span]] | None = None  # see `TextSpans`
    # Where the tool can link spans: the id of each, which the parts of one span share.
    ids: Sequence[Hashable] | None = None
    links: Sequence[StatedLink] = ()
    types: LinkTypes = LinkTypes()


# Chosen labels, spans, or no response at all. Any other task's own value is handed over as it is.
Given = list[str] | Marked | Value | None


@dataclass(slots=True)
class Response:
    subject: Subject
    annotator: str | None  # None: named after the file
    text: str | None
    value: Given
    source: Source
    gold: bool = False
    confidence: float | None = None
    question: str | None = None  # None where only one is read
    kept: Mapping[str, Any] | None = None
    revision: Revision | None = None
    withdrawn: str | None = None  # why it no longer counts, such as `cancelled`
    tokens: Sequence[str] | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.value.spans if isinstance(self.value, Marked) else self.value)


def deliver(responses: Sequence[Response], collector: Collector, task: Task | None = None) -> None:
    """Hand over one control's responses. `task` is given where the export tells it.

    Choosing nothing is an answer only where several may be chosen.
    """
    if missing := set(collector.settings.missing):
        _drop_missing(responses, missing, collector)
    on_items = [each for each in responses if each.subject.kind == "item"]
    listed = [(each.question, each.value) for each in on_items if isinstance(each.value, list)]
    several = {question for question, labels in listed if len(labels) > 1}
    for question in dict.fromkeys(each.question for each in responses):
        collector.ask(question, task if task is RATINGS else None)
        stated = collector.stated_task(question)
        if CHOICES in (task, stated or collector.expected) and stated is not CLASSES:
            several.add(question)
    for response in responses:
        if response.subject.kind == "item":
            _add_answer(response, collector, response.question in several)
        elif response.value is not None:
            _add_measurements(response, collector)
    if not several and task is None and collector.settings.task == "auto":
        _point_out_checkbox([labels for _, labels in listed], collector)


def settle_empty(responses: Iterable[Response], collector: Collector) -> None:
    """Apply `input.empty`, for tools that write "nothing here" and "never opened" alike."""
    by_annotator: dict[str, list[Response]] = {}
    for each in responses:
        if each.value is not None:
            by_annotator.setdefault(each.annotator or each.source.file, []).append(each)
    meaning = collector.settings.empty
    for name, own in by_annotator.items():
        empty = [each for each in own if each.is_empty]
        if meaning == "nothing" or not empty:
            continue
        if meaning == "auto" and len(empty) == len(own):
            collector.account.warn(
                f"{name} marked nothing at all and is left out; "
                "if that is their answer, use --set input.empty=nothing"
            )
        elif meaning == "auto" and isinstance(empty[0].value, Marked):
            at_end = len(list(takewhile(lambda each: each.is_empty, reversed(own))))
            if at_end >= _SUSPICIOUS_RUN or 2 * len(empty) > len(own):
                collector.account.warn(
                    f"{name} marked nothing in {len(empty):,} of {counted(len(own), 'document')}, "
                    'which counts as "nothing here"; if they did not read them, '
                    "use --set input.empty=unseen"
                )
            continue
        elif meaning == "auto" and collector.expected is CHOICES:
            continue
        for each in empty:
            collector.account.skip("empty", each.source)
            each.value = None


def _drop_missing(responses: Sequence[Response], missing: set[str], collector: Collector) -> None:
    for each in responses:
        if isinstance(each.value, list) and not missing.isdisjoint(each.value):
            each.value = [label for label in each.value if label not in missing] or None
            collector.account.skip("missing", each.source, each.value is None)


def _point_out_checkbox(answers: Sequence[list[str]], collector: Collector) -> None:
    """Without the answers that left it unticked, a lone checkbox is unanimous on every item."""
    counts = Counter(labels[0] if labels else None for labels in answers)
    if len(counts) == 2 and counts.pop(None, 0):
        collector.account.warn(
            f"{next(iter(counts))!r} is the only label that anyone chose; if choosing nothing "
            "is an answer too, as with a checkbox, add --task choices"
        )


def _add_answer(response: Response, collector: Collector, several: bool) -> None:
    value, source = response.value, response.source
    answer = Answer(
        response.subject.name, response.annotator, response.text, response.tokens, source=source
    )
    answer.question, answer.kept = response.question, response.kept
    answer.revision, answer.confidence = response.revision, response.confidence
    if response.withdrawn:
        collector.withdraw(answer, response.withdrawn)
    elif isinstance(value, Marked):
        spans = TextSpans(_in_code_points(value, response, collector), value.located)
        answer.value = (
            spans if value.ids is None else linked(spans, value.ids, value.links, value.types)
        )
        collector.add(answer, gold=response.gold)
    elif not isinstance(value, list):
        answer.value = value
        collector.add(answer, gold=response.gold and value is not None)
    elif not (value or several):
        collector.account.skip("empty", source)
        collector.add(answer)
    else:
        answer.value = Choices(value) if several else Label(value[0])
        collector.add(answer, gold=response.gold)


def _in_code_points(marked: Marked, response: Response, collector: Collector) -> Sequence[Span]:
    if (text := response.text) is None:
        return marked.spans
    spans = offsets.from_utf16(text, marked.spans) if marked.utf16 else marked.spans
    if marked.surfaces and any(marked.surfaces):
        return offsets.checked(text, spans, marked.surfaces, collector.account, response.source)
    return spans


def _add_measurements(response: Response, collector: Collector) -> None:
    (kind, name), value, source = response.subject, response.value, response.source
    assert kind != "item"
    assert isinstance(value, list | Marked)
    annotator = response.annotator or ""
    if isinstance(value, Marked):
        labels = sorted({span.label for span in value.spans}) or [OUTSIDE]
        whole = len(name.strip())
        if kind != "proportion" and any(span.end - span.start < whole for span in value.spans):
            collector.account.skip("partly marked", source)
            return
    else:
        labels = value
    if not labels or (kind == "proportion" and response.is_empty):
        collector.account.skip("empty", source)
        return
    if kind == "proportion":
        found = [Measurement(annotator, kind, "", name, _share(labels, source), source)]
    else:
        found = [Measurement(annotator, kind, name, label, 1.0, source) for label in labels]
    for measurement in found:
        collector.measure(measurement, response.question)


def _share(labels: list[str], source: Source) -> float:
    share = records.number(labels[0], "the answer to a question about a share", source)
    if len(labels) > 1 or not 0 <= share <= 1:
        cause = f"the answer {', '.join(labels)[:40]!r} is no share"
        raise DataError(cause, "give one figure from 0% to 100%, or from 0 to 1", source)
    return share
