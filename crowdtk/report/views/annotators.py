"""Who is reliable, who is probably not doing the task, and what each gets wrong."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from crowdtk.errors import counted
from crowdtk.metrics.figures import Measure, written_interval
from crowdtk.metrics.glossary import metrics
from crowdtk.metrics.sections import (
    Amount,
    Heading,
    HeatMap,
    PageLink,
    Paragraph,
    Part,
    Piece,
    Section,
    Shade,
    Table,
    Text,
    Words,
    label_words,
    to_items,
)
from crowdtk.metrics.suspects import Profile
from crowdtk.report.findings import Examination
from crowdtk.report.people import CONSISTENCY
from crowdtk.report.views.confusion import confusion_map

SUSPECT, DROPPED = "⚑ spam?", "dropped"
SPAN_ERRORS = {
    "missed": "Missed",
    "extra": "Extra",
    "wrong_boundary": "Wrong boundary",
    "wrong_type": "Wrong type",
}
_LISTED = 8  # suspects, and members of a family
_MAPPED_LABELS = 12
_MAPPED_PEOPLE = 20

Cell = Callable[[Profile], Text | None]  # None where the annotator has nothing in the column


def annotator_sections(examination: Examination) -> Iterator[Section]:
    found = examination.findings
    people = sorted(
        found["annotators"], key=lambda each: (not each["spam_evidence"], -each["answers"])
    )
    if not people:
        about = "The votes are anonymous, so they show agreement but rank nobody."
        yield Section("Annotators", [], about=about, view="annotators")
        return
    if suspects := [each for each in people if each["spam_evidence"]]:
        yield _suspects(suspects)
    yield _people(examination, people)
    if found["families"]:
        yield _families(found["families"])
    if found["periods"]:
        yield _drift(found["periods"], people, examination.assessment.measure)


def remarks(person: Profile) -> list[Words]:
    """The words that single an annotator out, by which the table also filters."""
    words = [
        *person.get("tendencies", ()),
        any(each["dropped"] for each in person.get("periods", ())) and DROPPED,
        person["trusted"] and "expert",
        person["covers"] is not None and f"only {', '.join(person['covers'])}",
        person["group"],
    ]
    flags = [Words(SUSPECT, "flag")] * bool(person["spam_evidence"])
    return flags + [Words(each, "remark") for each in words if each]


def people_with(remark: str) -> PageLink:
    return PageLink("annotators", {"people.remark": remark})


def _name(annotator: str, answers: int | None = None) -> Words:
    return Words(annotator, "name", to_items(answers, annotator=annotator))


def _joined(pieces: Sequence[Piece], between: str) -> list[Piece]:
    return [each for piece in pieces for each in (between, piece)][1:]


def _suspects(suspects: Sequence[Profile]) -> Section:
    lines: list[Text] = [
        [_name(each["annotator"], each["answers"]), ": ", " ".join(each["spam_evidence"])]
        for each in suspects[:_LISTED]
    ]
    if rest := suspects[_LISTED:]:
        lines.append(Words(f"and {len(rest):,} more", link=people_with(SUSPECT)))
    about = "Read some of their answers before you act: they may have misunderstood the guidelines."
    return Section("Likely spammers", [Paragraph(lines)], about=about, view="annotators")


def _families(families: Sequence[dict[str, Any]]) -> Section:
    def line(group: str | None, annotators: Sequence[str]) -> Text:
        source = ["Found in the votes"] if group is None else ["The group ", Words(group, "quote")]
        rest = f" and {len(annotators) - _LISTED:,} more" * (len(annotators) > _LISTED)
        return [*source, ": ", *_joined(list(map(_name, annotators[:_LISTED])), ", "), rest]

    title = "Annotators who share mistakes, and are judged only by outsiders"
    lines = Paragraph([line(**each) for each in families[:_MAPPED_PEOPLE]])
    return Section(title, [lines], about="Declare such a set with --group.", view="annotators")


def _people(examination: Examination, people: Sequence[Profile]) -> Section:
    found, measure = examination.findings, examination.assessment.measure
    traits = [*examination.traits, *[CONSISTENCY] * (CONSISTENCY.name in people[0])]
    estimated = f"Estimated {measure.title}"
    cells: dict[Heading, Cell] = {
        Heading("Annotator"): lambda each: Words(each["annotator"], "name"),
        Heading("Answers", has_bars=True): lambda each: Amount(
            each["answers"], link=to_items(each["answers"], annotator=each["annotator"])
        ),
        Heading(estimated): lambda each: Amount(
            each["reliability"], measure.unit, each["interval"]
        ),
        **{Heading(trait.heading): _trait(trait) for trait in traits},
        Heading("Remarks"): lambda each: _joined(remarks(each), " ") or None,
        **dict(_other_scores(examination)),
        Heading("Rejected"): lambda each: Amount(each["rejected"]) if each["rejected"] else None,
        Heading("Seconds per answer", minor=True): lambda each: (
            each["seconds"] and Amount(each["seconds"])
        ),
        **{Heading(title): _span_error(error) for error, title in SPAN_ERRORS.items()},
    }

    def mistakes(row: int) -> list[Part]:
        return list(_mistakes(examination, people[row]))

    filled = {column: list(map(cell, people)) for column, cell in cells.items()}
    filled = {column: texts for column, texts in filled.items() if any(texts)}
    table = Table(
        "people",
        list(filled),
        [[each or "" for each in row] for row in zip(*filled.values(), strict=True)],
        sorted_by=estimated,
        details=mistakes if examination.labelled else None,
    )
    notes: list[Text] = [f"{each.heading} {each.meaning}." for each in traits if each.meaning]
    if (correlation := (found["gold"] or {}).get("rank_correlation")) is not None:
        amount = Amount(correlation, "coefficient")
        notes.append(["The estimates' rank correlation with the gold is ", amount, "."])
    if "spans" in people[0]:
        notes.append("Errors are shares of the spans that they marked or missed.")
    if rejected := found["only_rejected"]:
        notes.append(f"{counted(len(rejected), 'other annotator')} had only rejected answers.")
    about = (
        "Each is judged by the other annotators, with their own votes taken out; ranges are 95%. "
        "A mistake that most of them share looks right, and only an audit or gold shows it."
    )
    title = "Annotators, judged by the others"
    return Section(title, [table, Paragraph(notes)], about=about, view="annotators")


def _trait(trait: Measure) -> Cell:
    return lambda each: Amount.of(each[trait.name], trait)


def _other_scores(examination: Examination) -> Iterator[tuple[Heading, Cell]]:
    """By the method's own model of the annotators, on the gold and in the audit."""
    found, editor = examination.findings, examination.labelled and examination.labelled.editor
    if examination.assessment.model_accuracy is not None and not (editor and editor.scale):
        what = "Recall" if editor and editor.labelled == "span" else "Accuracy"
        column = Heading(f"{what} in the model", minor=True)
        yield column, lambda each: Amount(each["model_accuracy"], "share")
    for source, where, field in (("gold", "on gold", "score"), ("audit", "in the audit", "value")):
        if found[source]:
            metric, scores = metrics()[found[source]["metric"]], found[source].get("annotators", {})
            amounts = {name: Amount(each[field], metric.unit) for name, each in scores.items()}
            title = f"Error {where}" if metric.lower_is_better else where.capitalize()
            yield Heading(title, minor=source == "audit"), _named_in(amounts)


def _named_in(amounts: dict[str, Amount]) -> Cell:
    return lambda each: amounts.get(each["annotator"])


def _span_error(error: str) -> Cell:
    """As a share of the spans that the annotator marked or missed, and as a count."""

    def cell(person: Profile) -> Text | None:
        if "spans" not in person:
            return None
        count, total = person["spans"][error], sum(person["spans"].values())
        link = to_items(count, annotator=person["annotator"], error=error)
        return Amount(count / (total or 1), "share"), " (", Amount(count, link=link), ")"

    return cell


def _mistakes(examination: Examination, person: Profile) -> Iterator[Part]:
    """What opens beneath an annotator's row. Each mistake leads to its items."""
    name, cells = person["annotator"], person["confusion"]
    answers = counted(person["answers"], "answer")
    checked = f"{person['checked']:,} of their {answers} overlap with someone else's. "
    errs = any(cell["consensus"] != cell["given"] for cell in cells) or person.get("examples")
    differing = Words(
        "See where they differ from the consensus.", link=to_items(annotator=name, error="any")
    )
    yield Paragraph([*person["spam_evidence"], [checked, differing if errs else ""]])
    if cells:
        yield from confusion_map(cells, examination.dataset.label_names, _MAPPED_LABELS, name)
    if examples := person.get("examples"):
        yield Paragraph([_example(each, name) for each in examples])


def _example(example: dict[str, Any], annotator: str) -> Text:
    given, agreed, error = example["given"], example["consensus"], example["error"]
    place = {"example": example["item"], "token": example["token"]}
    span, link = given or agreed, to_items(annotator=annotator, error=error, **place)
    line: list[Piece] = [Words(SPAN_ERRORS[error], link=link), f": {example['before']} "]
    line += [Words(span["text"], "quote"), " ", label_words(span["label"]), f" {example['after']}"]
    if given and agreed:
        line += [
            " (the consensus has ",
            Words(agreed["text"], "quote"),
            " ",
            label_words(agreed["label"]),
            ")",
        ]
    return line


def _drift(
    periods: Sequence[dict[str, Any]], people: Sequence[Profile], measure: Measure
) -> Section:
    active = [each for each in people if sum(bool(p["interval"]) for p in each["periods"]) > 1]
    active.sort(key=lambda each: not any(period["dropped"] for period in each["periods"]))
    rows = [
        (None, periods),
        *((each["annotator"], each["periods"]) for each in active[:_MAPPED_PEOPLE]),
    ]
    cells = {}
    for row, (annotator, own) in enumerate(rows):
        for at, period in ((at, each) for at, each in enumerate(own) if each["value"] is not None):
            value, answers = period["value"], period["answers"]
            amount = Amount(
                value, measure.unit, link=to_items(answers, annotator=annotator, period=at)
            )
            interval = written_interval(period["interval"], measure.unit)
            hint = f"{interval}, from {counted(answers, 'answer')}"
            cells[row, at] = Shade(["↓ " * period.get("dropped", False), amount], value, hint)
    names = ["Everyone" if annotator is None else annotator for annotator, _ in rows]
    parts: list[Part] = [HeatMap(names, [each["name"] for each in periods], cells)]
    if rest := active[_MAPPED_PEOPLE:]:
        parts.append(
            Paragraph(
                [f"The map leaves out {counted(len(rest), 'less busy annotator')}."], minor=True
            )
        )
    about = "An arrow marks an annotator's clear drop from their earlier work."
    return Section(f"{measure.heading} over time", parts, about=about, view="annotators")
