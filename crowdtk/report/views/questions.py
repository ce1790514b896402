"""Several questions side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crowdtk.errors import counted
from crowdtk.metrics.sections import (
    Amount,
    Heading,
    HeatMap,
    PageLink,
    Paragraph,
    Part,
    Section,
    Shade,
    Table,
    Text,
    Words,
    to_items,
)
from crowdtk.report.findings import Examination
from crowdtk.report.views.annotators import SUSPECT
from crowdtk.report.views.overview import unsure_items

_MAPPED_PEOPLE = 30


def question_sections(questions: Sequence[Examination]) -> Iterator[Section]:
    if len(questions) < 2:
        return
    columns = [
        "Question",
        "Task",
        "Items",
        "Annotators",
        "Coefficient",
        "Agreement",
        "Likely spammers",
    ]
    table = Table(
        "questions",
        [*columns, Heading("Below 90% confidence", minor=True)],
        list(map(_row, questions)),
        summary_rows=len(questions),
    )
    about = (
        "Each question has its own labels and its own fit. Confidence comes from the model alone."
    )
    yield Section("Questions", [table], about=about, view="questions")
    if any(each.findings["annotators"] for each in questions):
        yield _across_questions(questions)


def _row(examination: Examination) -> list[Text]:
    found, coefficients = examination.findings, examination.coefficients
    question, lead = {"question": examination.dataset.question}, coefficients.lead[0]
    suspects = sum(bool(each["spam_evidence"]) for each in found["annotators"])
    flagged = PageLink("annotators", question | {"people.remark": SUSPECT})
    unsure, filters = unsure_items(found)
    return [
        Words(examination.dataset.question or "", "name", PageLink("overview", question)),
        found["task"],
        Amount(found["overview"]["items"]),
        Amount(found["overview"]["annotators"], link=PageLink("annotators", question)),
        lead.title,
        Amount.of(coefficients.overall[lead], lead, PageLink("agreement", question)),
        Amount(suspects, link=flagged if suspects else None),
        Amount(unsure, link=to_items(unsure, **question, **filters)),
    ]


def _across_questions(questions: Sequence[Examination]) -> Section:
    """The flagged come first, and then the busiest."""
    work, flagged = Counter[str](), set()
    for person in (person for each in questions for person in each.findings["annotators"]):
        work[person["annotator"]] += person["answers"]
        flagged |= {person["annotator"]} if person["spam_evidence"] else set()
    ranked = sorted(work, key=lambda name: (name not in flagged, -work[name]))
    rows, cells = {name: at for at, name in enumerate(ranked[:_MAPPED_PEOPLE])}, {}
    for column, examination in enumerate(questions):
        measure, question = examination.assessment.measure, examination.dataset.question
        for person in examination.findings["annotators"]:
            name, value = person["annotator"], person["reliability"]
            if name in rows and value is not None:
                link = PageLink("annotators", {"question": question, "people.open": name})
                text = "⚑ " * bool(person["spam_evidence"]), Amount(value, measure.unit, link=link)
                cells[rows[name], column] = Shade(text, value, measure.heading)
    parts: list[Part] = [
        HeatMap(list(rows), [each.dataset.question or "" for each in questions], cells)
    ]
    if rest := ranked[_MAPPED_PEOPLE:]:
        parts.append(
            Paragraph([f"The map leaves out {counted(len(rest), 'less busy annotator')}."])
        )
    about = "Each one's estimated reliability, as the other annotators judge it."
    return Section(
        "Annotators across the questions", parts, about=about, view="questions", minor=True
    )
