"""The first screen: the size of the job, what needs attention, and what was read."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import PurePath

from crowdtk import __version__
from crowdtk.errors import Caution, counted
from crowdtk.metrics.glossary import metrics
from crowdtk.metrics.sections import (
    Amount,
    Heading,
    Histogram,
    PageLink,
    Paragraph,
    Piece,
    Section,
    Table,
    Text,
    Tile,
    Tiles,
    Words,
    label_words,
    to_items,
)
from crowdtk.report.findings import Examination, Findings
from crowdtk.report.views.annotators import DROPPED, SUSPECT, people_with, remarks
from crowdtk.report.views.audit import audit_tile
from crowdtk.tasks.interface.agreement import LabelAssessment

SURE_TENTH = 9  # confidence from 90%
_OVERLAP_BARS = 12
_LEAST_CERTAIN = 5


def headline(examination: Examination) -> Section:
    found, vote = examination.findings, examination.assessment.vote
    overview, changed = found["overview"], found["overview"]["changed_from_vote"]
    shared = sum(each["items"] for each in overview["overlap"] if each["answers"] > 1)
    answers = (
        counted(overview["answers"], "answer") + ", with anonymous ones" * overview["anonymous"]
    )
    lead = examination.coefficients.lead[0]
    agreed = Amount.of(examination.coefficients.overall[lead], lead, PageLink("agreement"))
    people = Amount(overview["annotators"] or None, link=PageLink("annotators"))
    moved = Tile(
        f"Items changed from the {vote}",
        Amount(changed["items"], link=to_items(changed["items"], state="Changed from the vote")),
        f"the method {found['method']} changed {counted(changed['labels'], 'label')}",
    )
    tiles = [
        Tile("Items", Amount(overview["items"]), f"{shared:,} have two answers or more"),
        Tile("Annotators", people, answers, minor=True),
        Tile(lead.heading, agreed, minor=True),
        *([moved] if examination.dataset.is_by_item else []),
        *([audit_tile(found["audit"])] if found["audit"] else []),
        *([_gold_tile(found, vote)] if found["gold"] else []),
    ]
    return Section("", [Tiles(tiles)])


def overview_sections(examination: Examination) -> Iterator[Section]:
    found, labelled = examination.findings, examination.labelled
    is_by_item = examination.dataset.is_by_item
    attention = [*_about_people(found), *(_about_items(examination) if is_by_item else ())]
    yield Section("Needs attention", [Paragraph(attention)], narrow=True, minor=True)
    if labelled and not labelled.editor.is_slider:
        yield _label_shares(found, labelled)
    if is_by_item:
        yield _confidence(found)
        about = "Only items with two answers or more tell who is reliable."
        yield Section("Overlap", [_overlap(found)], about=about, narrow=True)
    made = f"Made by crowdtk {__version__} with the method {found['method']}."
    yield Section("What was read", [Paragraph(_account(found))], about=made, minor=True)


def unsure_items(found: Findings) -> tuple[int, dict[str, object]]:
    """How many items have less than 90% confidence, and the filter that finds them."""
    return sum(found["overview"]["confidence"][:SURE_TENTH]), {"tenths": f"0-{SURE_TENTH - 1}"}


def _gold_tile(found: Findings, vote: str) -> Tile:
    gold = found["gold"]
    metric = metrics()[gold["metric"]]
    title = f"{metric.title[0].upper()}{metric.title[1:]} on {counted(gold['items'], 'gold item')}"
    detail = f"the {vote} has ", Amount(gold["vote"], metric.unit)
    doubts: list[str] = [each for each in gold["notes"] if isinstance(each, Caution)]
    if found["no_audit"]:
        doubts.append(f"this holds only for those items: {found['no_audit']}")
    return Tile(title, Amount(gold["consensus"], metric.unit), detail, doubts)


def _about_people(found: Findings) -> Iterator[Text]:
    people = found["annotators"]
    counts = Counter(each.text for person in people for each in remarks(person))

    def those(remark: str, noun: str = "annotator") -> Words:
        return Words(counted(counts[remark], noun), link=people_with(remark))

    if counts[SUSPECT]:
        yield those(SUSPECT, "likely spammer"), " among the annotators."
    elif people:
        yield "No annotator is flagged as a spammer."
    for word in sorted({word for each in people for word in each.get("tendencies", ())}):
        yield those(word), " with the remark ", Words(word, "remark"), "."
    if counts[DROPPED]:
        yield those(DROPPED), " became less reliable over time."
    if blocks := sum(each["group"] is None for each in found["families"]):
        sets = Words(counted(blocks, "set"), link=PageLink("annotators"))
        yield "The annotators of ", sets, " seem to share their mistakes."


def _about_items(examination: Examination) -> Iterator[Text]:
    found, coefficients = examination.findings, examination.coefficients
    unsure, filters = unsure_items(found)
    if unsure:
        items = Words(counted(unsure, "item"), link=to_items(unsure, **filters))
        yield items, " with less than 90% confidence, by the model's own estimate."
    else:
        yield "The model is at least 90% confident of every labelled item."
    for measure in coefficients.lead:
        values = {
            key: each.get(measure, {}).get("value") for key, each in coefficients.by_label.items()
        }
        if len(rated := {key: value for key, value in values.items() if value is not None}) > 2:
            label = min(rated, key=rated.__getitem__)
            weakest, amount = (
                label_words(label, to_items(label=label)),
                Amount(rated[label], measure.unit),
            )
            yield "Agreement is lowest on ", weakest, f" ({measure.title} ", amount, ")."
            break
    for dispute, phrase in zip(examination.disputes[:1], found["phrases"], strict=False):
        quoted = Words(phrase["phrase"], "quote", to_items(len(dispute.start), phrase=0))
        yield Words("The most disputed phrase", link=PageLink("phrases")), " is ", quoted, "."
    for each in found["overview"]["overlap"]:
        if each["answers"] < 2:
            link = to_items(each["items"], answers=each["answers"])
            having = " with only one answer." if each["answers"] else " with no answer."
            yield Words(counted(each["items"], "item"), link=link), having


def _label_shares(found: Findings, assessment: LabelAssessment) -> Section:
    counts, sides = list(enumerate(found["overview"]["labels"])), ("consensus", "given")
    totals = {side: sum(each[side] for _, each in counts) or 1 for side in sides}
    if not assessment.editor.scale:
        counts.sort(key=lambda entry: -entry[1]["consensus"])

    def row(at: int, label: str, **count: int) -> list[Text]:
        link = to_items(None if any(count.values()) else 0, label=label)
        shares = (
            Amount(count[side] / totals[side], "share", link=to_items(count[side], **{side: at}))
            for side in sides
        )
        return [label_words(label, link), *shares]

    columns: list[str | Heading] = [
        "Label",
        Heading("In the consensus", True),
        Heading("In the answers", True),
    ]
    table = Table("shares", columns, [row(at, **each) for at, each in counts])
    about = "The true shares can differ from both; an audit estimates them."
    return Section("Label shares", [table] * bool(counts), about=about, narrow=True)


def _confidence(found: Findings) -> Section:
    bars = [
        (f"{10 * tenth}+", Amount(count, link=to_items(count, tenths=tenth)))
        for tenth, count in enumerate(found["overview"]["confidence"])
    ]
    least: list[Piece] = []
    for each in found["queue"][:_LEAST_CERTAIN]:
        item = Words(each["item"], "name", to_items(1, id=each["item"]))
        least += [
            ", " if least else "Least certain: ",
            item,
            " (",
            Amount(each["confidence"], "share"),
            ")",
        ]
    caveat: list[Piece] = ["Confidence is the model's own estimate, and can be far too high; "]
    if found["no_audit"]:
        caveat.append(f"{found['no_audit']}.")
    else:
        audit = Words("the audit", link=PageLink("audit"))
        caveat += [audit if found["audit"] else "only an expert's random sample", " measures it."]
    histogram = Histogram("Items by the model's confidence, in percent", bars)
    return Section(
        "Confidence", [histogram, Paragraph([least] * bool(least) + [caveat])], narrow=True
    )


def _overlap(found: Findings) -> Histogram:
    items = {each["answers"]: each["items"] for each in found["overview"]["overlap"]}
    least, most = min(items), max(items)
    width, bars = ceil((most - least + 1) / _OVERLAP_BARS), []
    for first in range(least, most + 1, width):
        count = sum(n for answers, n in items.items() if first <= answers < first + width)
        link = to_items(count, answers=f"{first}-{first + width - 1}")
        bars.append((f"{first}{'+' * (width > 1)}", Amount(count, link=link)))
    return Histogram("Items by the number of annotators who answered", bars)


def _account(found: Findings) -> Sequence[str]:
    overview, files = found["overview"], list(found["input"]["files"])
    sizes = (counted(overview[f"{noun}s"], noun) for noun in ("answer", "item"))
    read = f"{' on '.join(sizes)}, from {counted(len(files), 'file')}."
    others = [
        note for source in ("gold", "audit") for note in (found[source] or {}).get("notes", ())
    ]
    notes = list(dict.fromkeys([*found["notes"], *others]))
    # The page is made to be passed on, and a full path tells of the machine that made it.
    folders = {each for name in files for each in PurePath(name).parents if each.root and each.name}
    for folder in sorted(folders, key=lambda each: -len(each.parts)):
        notes = [note.replace(f"{folder}{os.sep}", "") for note in notes]
    return [read, *(notes or ["Nothing was skipped or repaired."])]
