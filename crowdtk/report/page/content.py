"""The data inside the page: each question's findings cut to size, and the items behind them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from crowdtk import __version__
from crowdtk.data.dataset import Dataset
from crowdtk.data.evidence import Measurement
from crowdtk.data.labels import OUTSIDE, LabelSet, Spans
from crowdtk.metrics.annotators import is_slider
from crowdtk.metrics.marks import NOTHING, OUTCOMES, has_spans
from crowdtk.numeric.arrays import Ints
from crowdtk.report.findings import Examination, Findings
from crowdtk.report.page.confusion_map import confusion_map
from crowdtk.report.page.evidence import LISTED_DOCUMENTS, example_needs
from crowdtk.report.page.identity import identity
from crowdtk.report.page.items import ItemRows, item_text
from crowdtk.report.page.room import Room, page_json
from crowdtk.report.page.trusted import trusted_records
from crowdtk.tasks import TOKENS
from crowdtk.text.matching import Matcher

LONGEST_ITEM = 20_000  # tokens; a longer one would stall the browser
_MAPPED_LABELS = 20  # in the confusion map of the whole crowd
_MAPPED_OWN_LABELS = 12  # in that of one annotator
_LISTED_MENTIONS = 2_000  # of one phrase
# The most that each part may take of the room that is left when its turn comes
_ANNOTATORS_SHARE = 1 / 3
_TRUSTED_SHARE = 1 / 2
_FIRST_EXAMPLES_SHARE = 1 / 2
_ROOMY_SHARE = 5 / 8  # of the whole; beyond it, further examples are not worth a slower page


def report_data(questions: Sequence[Examination], room: int) -> bytes:
    """JSON of at most `room` bytes, unless the figures alone need more."""
    datasets = [each.assessment.consensus.dataset for each in questions]
    files = list(questions[0].findings["input"]["files"])
    data = _project(datasets, files)
    room -= len(page_json(data))
    for index, examination in enumerate(questions):
        part = Room(room // (len(questions) - index))
        data["questions"].append(_question(examination, files, part))
        room -= part.used
    return page_json(data)


def sample_data(samples: Sequence[tuple[Dataset, Ints]]) -> bytes:
    data: dict[str, Any] = _project([dataset for dataset, _ in samples], []) | {"blind": True}
    for dataset, items in samples:
        queue = [item_text(dataset.corpus, item) for item in items.tolist()]
        data["questions"].append(_task(dataset) | {"queue": queue})
    return page_json(data)


def _project(datasets: Sequence[Dataset], files: Sequence[str]) -> dict[str, Any]:
    names = [PurePath(name).name for name in files]
    return {"version": __version__, "input": names, "identity": identity(datasets), "questions": []}


def _task(dataset: Dataset) -> dict[str, Any]:
    """What the page must know to show an item and to write an answer to it."""
    labels = dataset.layers[0].labels
    sequence_kind = "spans" if has_spans(dataset) else "tags"
    return {
        "question": dataset.question,
        "task": dataset.task.name,
        "kind": sequence_kind if dataset.task.is_sequence else dataset.task.name,
        "labels": dataset.label_names,
        "values": labels.values,
        "slider": is_slider(dataset),
        "outside": OUTSIDE,
        "spelling": _spelling(labels) if dataset.task is TOKENS and labels.has_spans else None,
        "covering": labels.covering,
        "nested": len(dataset.layers) > 1,
    }


def _question(examination: Examination, files: Sequence[str], room: Room) -> dict[str, Any]:
    dataset, found = examination.assessment.consensus.dataset, examination.findings
    ids = {None: NOTHING} | {name: at for at, name in enumerate(dataset.label_names)}
    gold, audit = found["gold"] or {}, found["audit"] or {}
    notes = [*found["notes"], *gold.get("notes", ()), *audit.get("notes", ())]
    documents, places = found["agreement"]["documents"], _phrase_places(examination)
    data = {name: found[name] for name in ("method", "overview", "families", "periods")}
    data |= _task(dataset) | {
        "notes": _without_folders(list(dict.fromkeys(notes)), files),
        "names": [
            "anonymous" if each in dataset.anonymous else each for each in dataset.annotators
        ],
        "outcomes": OUTCOMES,
        "agreement": found["agreement"]
        | {"documents": documents[:LISTED_DOCUMENTS], "compared_documents": len(documents)},
        "confusion": confusion_map(found["confusion"], ids, _MAPPED_LABELS),
        "suspects": sum(bool(each["spam_evidence"]) for each in found["annotators"]),
        "only_rejected": len(found["only_rejected"]),
        "gold": gold | {"annotators": None, "notes": None} if gold else None,
        "audit": audit | {"annotators": None, "notes": None} if audit else None,
        "phrases": [
            each.finding
            | {"whole": each.phrase, "affects": len(affected.start)}
            | {
                "places": _listed(examination, each.start, each.end),
                "affected": _listed(examination, *affected[:2]),
            }
            for each, affected in zip(examination.disputes, places, strict=True)
        ],
    }
    room.used = len(page_json(data)) + 200  # and the fields below, when they are empty
    data["annotators"] = room.fitting(_annotators(found, ids), _ANNOTATORS_SHARE)
    trusted = list(trusted_records(dataset))
    data["trusted"] = room.fitting(trusted, _TRUSTED_SHARE)
    data["omitted_trusted"] = len(trusted) - len(data["trusted"])
    starts = [*(each.start for each in examination.disputes), *(each.start for each in places)]
    return data | _items(examination, [dataset.corpus.item_of[each] for each in starts], room)


def _annotators(found: Findings, ids: dict[str | None, int]) -> Iterable[dict[str, Any]]:
    """The flagged first, and then the busiest."""
    scores = {source: (found[source] or {}).get("annotators", {}) for source in ("gold", "audit")}
    for each in sorted(
        found["annotators"], key=lambda each: (not each["spam_evidence"], -each["answers"])
    ):
        own = {source: by_name.get(each["annotator"]) for source, by_name in scores.items()}
        yield each | own | {"confusion": confusion_map(each["confusion"], ids, _MAPPED_OWN_LABELS)}


def _items(examination: Examination, phrases: Sequence[Ints], room: Room) -> dict[str, Any]:
    """All the items if they fit. Otherwise the queue, and examples for every link."""
    corpus, order = examination.assessment.consensus.dataset.corpus, examination.order
    queued = {each["item"] for each in examination.findings["queue"]}
    in_queue = np.array([item in queued for item in corpus.ids], bool)
    eligible = (np.diff(corpus.starts) <= LONGEST_ITEM) & bool(queued)
    rows, before = ItemRows(examination), room.used
    held: dict[int, list[Any]] = {}

    def hold(item: int, limit: float = room.size) -> bool:
        if item not in held and room.take(row := rows.row(item), limit):
            held[item] = row
        return item in held

    if rows.least_bytes() > room.size or not all(map(hold, np.flatnonzero(eligible).tolist())):
        held.clear()
        room.used, need = before, example_needs(examination, phrases, eligible)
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


def _phrase_places(examination: Examination) -> list[Spans]:
    """For each disputed phrase, the ranges of sites to which a label for it would apply."""
    corpus, disputes = examination.assessment.consensus.dataset.corpus, examination.disputes
    if not disputes:
        return []
    labels = [Measurement("", "phrase", each.phrase, "") for each in disputes]
    group_of, group, start, end = Matcher(corpus, examination.words).match(labels)
    return [Spans(*(column[group == each] for column in (start, end, group))) for each in group_of]


def _listed(examination: Examination, start: Ints, end: Ints) -> list[tuple[str, int, int]]:
    """Ranges of sites as an item's id and positions within it, the least certain items first."""
    corpus, place = examination.assessment.consensus.dataset.corpus, examination.place
    first = np.argsort(place[corpus.item_of[start]], kind="stable")[:_LISTED_MENTIONS]
    item = corpus.item_of[start[first]]
    bounds = ((edge[first] - corpus.starts[item]).tolist() for edge in (start, end))
    return list(zip((corpus.ids[each] for each in item), *bounds, strict=True))


def _without_folders(notes: list[str], files: Sequence[str]) -> list[str]:
    """The page is made to be passed on, and a full path tells of the machine that made it."""
    folders = {each for name in files for each in PurePath(name).parents if each.root and each.name}
    for folder in sorted(folders, key=lambda each: -len(each.parts)):
        notes = [note.replace(f"{folder}{os.sep}", "") for note in notes]
    return notes


def _spelling(labels: LabelSet) -> list[dict[str, str]]:
    """For each type, how the input's scheme spells each part of a span."""
    parts = ("first", "middle", "last", "outside", "only", "touching")
    tags = []
    for kind in range(len(labels.types)):
        spans = Spans(np.array([0, 4, 5]), np.array([3, 5, 6]), np.full(3, kind))
        spelled = labels.spell(labels.encode(spans, len(parts)), np.arange(len(parts)) == 0)
        tags.append(dict(zip(parts, spelled, strict=True)))
    return tags
