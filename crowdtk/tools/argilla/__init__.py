"""Argilla: records, each with its users' responses to the data set's questions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from crowdtk.data import records
from crowdtk.data.answers import Revision
from crowdtk.errors import DataError, Source
from crowdtk.format import Format
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.sources.inputs import File
from crowdtk.reading.sources.probe import Probe
from crowdtk.tasks import CHOICES, COMPARISONS, RATINGS, SPANS
from crowdtk.text.times import timestamp
from crowdtk.tools.argilla.layouts import ArgillaRecord, found_in, is_version_1, transposed
from crowdtk.tools.export import Export, Submission
from crowdtk.tools.export.comparisons import Ranking, ranking
from crowdtk.tools.export.controls import Control, ControlOrder, priority_of
from crowdtk.tools.export.fields import label_names, optional_name, status_of
from crowdtk.tools.export.responses import Marked
from crowdtk.tools.export.texts import rebase

_STATUSES = {name: name for name in ("submitted", "draft", "discarded")}


def is_export(probe: Probe) -> bool:
    keys = probe.keys | set(probe.columns)
    by_id = (each for record in probe.records[:1] for each in islice(record.values(), 1))
    return (
        {"fields", "responses"} <= probe.keys
        or "_server_id" in keys
        or any(key.endswith(".responses.users") for key in keys)
        or ("external_id" in probe.keys and any(map(is_version_1, probe.records)))
        or any(isinstance(each, dict) and "_server_id" in each for each in by_id)
    )


def read(file: File, collector: Collector) -> None:
    found = list(found_in(file))
    if found and not any(each.responses for each in found):
        remedy = "export the records with their responses"
        raise DataError("no record has responses", remedy, file.source())
    submissions = [each for record in found for each in _submissions(record, collector)]
    metadata = {name for each in found for name in each.metadata.keys() - each.fields.keys()}
    prefixes = ("fields.", "metadata.")
    export = Export(submissions, collector, file.source(), prefixes=prefixes, metadata=metadata)
    answers = [each.answers for each in submissions if each.counts and each.answers is not None]
    names = {name: None for each in found for name, given in each.responses.items() if given}
    values = {name: [each.get(name) for each in answers] for name in names}
    is_asked = bool(collector.settings.questions)
    are_ranked = collector.stated_task() is COMPARISONS
    controls = [_control(name, values[name], is_asked, are_ranked) for name in names]
    for control in export.choose(controls):
        responses = export.responses(control)
        rebase(responses, collector.account)
        export.deliver(responses, control)


def _submissions(record: ArgillaRecord, collector: Collector) -> Iterator[Submission]:
    """A user submits all of a record's questions at once, and those left empty may be missing."""
    task, source, account = record.metadata | record.fields, record.source, collector.account
    yield Submission(task, record.id, source)
    by_user: dict[tuple[str | None, str], dict[str, Any]] = defaultdict(dict)
    for question, responses in record.responses.items():
        for each in responses:
            user = optional_name(each.get("user_id"), "the annotator", source)
            status = status_of(
                str(each.get("status") or ""), _STATUSES, "status", source, collector
            )
            by_user[user, status][question] = each.get("value")
            if "status" not in each:
                account.warn(
                    f"{source.file} does not tell drafts from submitted responses, so all count; "
                    "to leave drafts out, export with to_list(flatten=True)"
                )
    revision = Revision(time=timestamp(record.updated))
    for (user, status), answers in by_user.items():
        if status == "draft":
            account.skip(status, source)
        else:
            withdrawn = None if status in ("submitted", "approved") else status
            yield Submission(task, record.id, source, user, answers, revision, withdrawn)
    if not collector.settings.predictions:
        account.skip("suggested", source, len(record.suggestions))
        return
    for question, each in record.suggestions.items():
        agent, answers = each.get("agent") or "model", {question: each.get("value")}
        yield Submission(task, record.id, source, agent, answers, revision, is_partial=True)


def _control(name: str, values: Sequence[object], is_asked: bool, are_ranked: bool) -> Control:
    """`is_asked` says that the control was named as a question, and so may be any task."""
    given = [each for each in values if each not in (None, [])]
    if any(map(_holds_spans, given)):
        return Control(name, _marked, task=SPANS)
    if _are_rankings(given) or (are_ranked and all(isinstance(x, list) and x[1:] for x in given)):
        return Control(name, _ranked, ControlOrder.SIDE, COMPARISONS)
    task = None
    if given and all(type(each) is int for each in given):
        task = RATINGS
    elif any(isinstance(each, list) for each in given) and (is_asked or len(given) < len(values)):
        task = CHOICES
    return Control(name, label_names, priority_of(name, given), task)


def _are_rankings(values: Sequence[object]) -> bool:
    """The client writes a ranking as a list of all the options, and the Hub with their ranks."""
    given = [each for each in values if each not in (None, [])]
    firsts = [each[0] if isinstance(each, list) else each for each in given]
    if any(isinstance(each, dict) and "rank" in each for each in firsts):
        return True
    lists = [tuple(map(str, each)) for each in given if isinstance(each, list) and len(each) > 1]
    is_reordered = len(set(map(frozenset, lists))) == 1 < len(set(lists))
    return is_reordered and len(lists) == len(given) and not any(map(_holds_spans, given))


def _ranked(value: object, source: Source) -> Ranking:
    if isinstance(value, dict):
        value = transposed(value, source)
    places = enumerate(records.expect(value or [], list, "a ranking", source))
    ranks = [
        (x.get("value"), x.get("rank")) if isinstance(x, dict) else (x, at) for at, x in places
    ]
    return ranking(ranks, source)


def _holds_spans(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and "start" in first


def _marked(value: object, source: Source) -> Marked:
    if isinstance(value, dict):
        value = transposed(value, source)
    spans = records.expect(value or [], list, "a span question's value", source)
    return Marked([records.span(each, source) for each in spans])


FORMAT = Format("argilla", __name__, is_export)
