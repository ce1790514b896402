"""The data inside the page: each question's sections cut to size, and the items behind them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.data.labels import OUTSIDE
from crowdtk.errors import UsageError
from crowdtk.metrics.marks import OUTCOMES
from crowdtk.metrics.sections import Section
from crowdtk.numeric.arrays import Ints
from crowdtk.report.findings import Examination
from crowdtk.report.page.evidence import example_needs
from crowdtk.report.page.identity import identity
from crowdtk.report.page.items import ItemRows, item_text
from crowdtk.report.page.room import Room, page_json
from crowdtk.report.page.trusted import trusted_records
from crowdtk.report.plain import plain_section
from crowdtk.report.views import sections
from crowdtk.report.views.annotators import SPAN_ERRORS
from crowdtk.report.views.questions import question_sections
from crowdtk.tasks.interface.agreement import Editor, LabelAssessment, Mention

LONGEST_ITEM = 20_000  # tokens; a longer one would stall the browser
# The most that each part may take of the room that is left when its turn comes
_TABLE_SHARE = 1 / 3
_TRUSTED_SHARE = 1 / 2
_FIRST_EXAMPLES_SHARE = 1 / 2
_ROOMY_SHARE = 5 / 8  # of the whole; beyond it, further examples are not worth a slower page
_FIELD_NAMES = 200  # bytes, for those that are added after the rest is counted


def report_data(questions: Sequence[Examination], size: int) -> bytes:
    """JSON of at most `size` bytes, unless the figures alone need more."""
    editors = [(each.dataset, each.labelled.editor) for each in questions if each.labelled]
    room, data = Room(size), _project(editors, questions[0].findings["input"]["files"])
    room.used = len(page_json(data)) + _FIELD_NAMES
    data["sections"] = _fitted(question_sections(questions), room)
    for index, examination in enumerate(questions):
        part = Room((room.size - room.used) // (len(questions) - index))
        data["questions"].append(_question(examination, part))
        room.used += part.used
    return page_json(data)


def sample_data(samples: Sequence[tuple[Dataset, Ints]]) -> bytes:
    editors = [(dataset, _editor(dataset)) for dataset, _ in samples]
    data = _project(editors, ())
    data |= {"blind": True, "sections": []}
    for (dataset, editor), (_, items) in zip(editors, samples, strict=True):
        queue = [item_text(dataset.corpus, item) for item in items.tolist()]
        asked = {"question": dataset.question, "sections": [], "queue": queue}
        data["questions"].append(asked | _form(dataset, editor))
    return page_json(data)


def _editor(dataset: Dataset) -> Editor:
    if (editor := dataset.task.agreement(dataset).editor()) is None:
        raise UsageError(
            f"{dataset.task} cannot be answered in a page", "write the sample as .jsonl"
        )
    return editor


def _project(editors: Sequence[tuple[Dataset, Editor]], files: Iterable[str]) -> dict[str, Any]:
    names = [PurePath(name).name for name in files]
    return {"input": names, "identity": identity(editors), "questions": []}


def _form(dataset: Dataset, editor: Editor) -> dict[str, Any]:
    """What the page must know to show an item and to write an answer to it."""
    tokens, form = dataset.corpus.tokens, editor._asdict()
    del form["given"]
    form |= {"outside": OUTSIDE, "in_characters": tokens is not None and tokens.offsets is not None}
    return {"labels": dataset.label_names, "editor": form, "items": len(dataset.corpus)}


def _fitted(shown: Iterable[Section], room: Room) -> list[dict[str, Any]]:
    """Each table has as many of its first rows as fit."""
    fitted = []
    for section in shown:
        before = room.used
        fitted.append(plain_section(section, lambda rows: room.first(rows, _TABLE_SHARE)))
        room.used = before + len(page_json(fitted[-1])) + 1
    return fitted


def _question(examination: Examination, room: Room) -> dict[str, Any]:
    dataset, found, assessment = examination.dataset, examination.findings, examination.labelled
    room.used = _FIELD_NAMES
    if assessment is None:
        shown = _fitted(sections(examination), room)
        return {"question": dataset.question, "sections": shown, "labels": [], "queue": []}
    reach = assessment.reach([each.phrase for each in examination.disputes], examination.words)
    counts = [(-each["consensus"], -each["given"]) for each in found["overview"]["labels"]]
    data = {
        "question": dataset.question,
        **_form(dataset, assessment.editor),
        "commonest": sorted(range(len(counts)), key=counts.__getitem__),
        "noun": assessment.noun,
        "names": [
            "anonymous" if each in dataset.anonymous else each for each in dataset.annotators
        ],
        "experts": sorted(dataset.panel.experts),
        "outcomes": OUTCOMES,
        "errors": SPAN_ERRORS,
        "periods": [each["name"] for each in found["periods"] or ()],
        "phrases": [each.phrase for each in examination.disputes],
        "reach": list(map(_tally, reach)),
        "is_all_answered": found["overview"]["overlap"][0]["answers"] > 0,
    }
    room.used += len(page_json(data))
    data["sections"], trusted = _fitted(sections(examination), room), list(trusted_records(dataset))
    data["trusted"] = room.first(trusted, _TRUSTED_SHARE)
    data["omitted_trusted"] = len(trusted) - len(data["trusted"])
    return data | _items(examination, assessment, reach, room)


def _tally(mentions: Sequence[Mention]) -> dict[str, Any]:
    """How many mentions a ruling reaches, and how many of them have each label already."""
    having = Counter(str(label) for each in mentions for label in each.labels)
    return {"mentions": len(mentions), "having": having}


def _items(
    examination: Examination,
    assessment: LabelAssessment,
    reach: Sequence[Sequence[Mention]],
    room: Room,
) -> dict[str, Any]:
    """All the items if they fit. Otherwise the queue, and examples for every link."""
    corpus, order = examination.dataset.corpus, examination.order
    queued = {each["item"] for each in examination.findings["queue"]}
    in_queue = np.array([item in queued for item in corpus.ids], bool)
    eligible = (np.diff(corpus.starts) <= LONGEST_ITEM) & bool(queued)
    rows, before = ItemRows(examination, assessment, reach), room.used
    held: dict[int, list[Any]] = {}

    def hold(item: int, limit: float = room.size) -> bool:
        if item not in held and room.take(row := rows.row(item), limit):
            held[item] = row
        return item in held

    if rows.least_bytes() > room.size or not all(map(hold, np.flatnonzero(eligible).tolist())):
        held.clear()
        room.used, need = before, example_needs(examination, assessment, reach, eligible)
        turns = [
            (order[need[order] == 0], room.limit(_FIRST_EXAMPLES_SHARE)),
            (order[(in_queue & eligible)[order]], room.size),
            (np.argsort(need, kind="stable")[: (need < 1).sum()], _ROOMY_SHARE * room.size),
        ]
        for items, limit in turns:
            for item in items.tolist():
                hold(item, limit)
    ranked = [item for item in order.tolist() if item in held]
    queue = [held[item] for item in ranked if in_queue[item]]
    others = [held[item] for item in ranked if not in_queue[item]]
    return {"queue": queue, "others": others, "oversized": len(queued) - len(queue)}
