"""The agreement as Markdown for a paper: a row per question, the method, and its references."""

import re
from collections.abc import Iterator, Sequence

from crowdtk import __version__
from crowdtk.errors import counted
from crowdtk.metrics.agreement.bootstrap import BLOCKS
from crowdtk.metrics.figures import Measure, Reference, with_interval
from crowdtk.report.findings import Examination
from crowdtk.report.people import CONSISTENCY
from crowdtk.report.settings import ReportSettings
from crowdtk.text.printable import printable

_BOOTSTRAP = Reference(
    "Efron & Tibshirani, 1993",
    "Efron, B., & Tibshirani, R. J. (1993). *An Introduction to the Bootstrap*. Chapman & Hall.",
)
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]")


def methods(questions: Sequence[Examination], settings: ReportSettings) -> str:
    measures = list(
        dict.fromkeys(measure for each in questions for measure in each.coefficients.lead)
    )
    cited = [*(each.reference for each in measures), _BOOTSTRAP if settings.resamples else None]
    notes = "\n".join(_notes(questions, measures))
    blocks = [
        "# Inter-annotator agreement",
        "\n".join(_table(questions, measures)),
        " ".join(_paragraph(questions, measures, settings)),
        *(["## Notes", notes] if notes else []),
        "## References",
        *sorted({each.listed for each in cited if each is not None}),
    ]
    return "\n\n".join(blocks) + "\n"


def _table(questions: Sequence[Examination], measures: Sequence[Measure]) -> Iterator[str]:
    sizes = ["Items", "Items with two or more annotators", "Annotators", "Answers"]
    header = ["Question", *sizes, *(each.heading for each in measures)]
    rows = [header, ["---", *["---:"] * (len(header) - 1)]]
    for examination in questions:
        overview, overall = examination.findings["overview"], examination.coefficients.overall
        shared = sum(each["items"] for each in overview["overlap"] if each["answers"] > 1)
        people = "anonymous" if overview["anonymous"] else f"{overview['annotators']:,}"
        rows.append(
            [
                _escaped(examination.dataset.question or examination.dataset.task.name),
                *(f"{overview['items']:,}", f"{shared:,}", people, f"{overview['answers']:,}"),
                *(
                    with_interval(overall[each], each.unit) if each in overall else ""
                    for each in measures
                ),
            ]
        )
    yield from (f"| {' | '.join(row)} |" for row in rows)


def _paragraph(
    questions: Sequence[Examination], measures: Sequence[Measure], settings: ReportSettings
) -> Iterator[str]:
    items = {item for each in questions for item in each.dataset.corpus.ids}
    people = {person["annotator"] for each in questions for person in each.findings["annotators"]}
    answers = counted(sum(each.findings["overview"]["answers"] for each in questions), "answer")
    asked = f"{len(questions):,} questions about " * (len(questions) > 1)
    is_anonymous = any(each.dataset.anonymous for each in questions)
    who = "Annotators" if is_anonymous else f"In all, {counted(len(people), 'annotator')}"
    yield f"{who} gave {answers} to {asked}{counted(len(items), 'item')}."
    yield "Agreement was measured on the items that at least two annotators answered."
    for measure in (each for each in measures if each.meaning):
        source = f" ({measure.reference.cited})" if measure.reference else ""
        yield f"{measure.heading}{source} {measure.meaning}."
    if any(
        CONSISTENCY.name in person
        for each in questions
        for person in each.findings["annotators"][:1]
    ):
        yield "Where an annotator answered an item several times, those answers share one vote."
    if settings.resamples:
        is_grouped = any(len(each.dataset.corpus) > BLOCKS for each in questions)
        groups = f", drawn in at most {BLOCKS} random groups" * is_grouped
        yield (
            f"Parentheses hold 95% confidence intervals. Unless stated otherwise, they are the "
            f"percentiles of {settings.resamples:,} bootstrap resamples ({_BOOTSTRAP.cited}) of "
            f"the items{groups}, shifted so that their median is the estimate."
        )
    yield f"All figures were computed with crowdtk {__version__}."


def _notes(questions: Sequence[Examination], measures: Sequence[Measure]) -> Iterator[str]:
    """Each note once, with the questions that it concerns unless those are all."""
    concerned: dict[str, list[str]] = {}
    for examination in questions:
        bases = examination.coefficients.bases
        unused = {*bases.values()} - {bases.get(each) for each in measures}
        for note in examination.findings["agreement"]["notes"]:
            if note not in unused:
                concerned.setdefault(note, []).append(examination.dataset.question or "")
    for note, names in concerned.items():
        yield "- " + _escaped(f"{', '.join(names)}: " * (len(names) < len(questions)) + note)


def _escaped(text: str) -> str:
    """Users' text stays text in a table's cell."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
