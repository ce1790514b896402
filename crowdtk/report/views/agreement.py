"""How far the annotators agree: overall, on each label, on each document and in each pair."""

from collections.abc import Iterator, Sequence
from typing import Any

from crowdtk.errors import counted
from crowdtk.metrics.agreement.pairs import Pair
from crowdtk.metrics.figures import Measure, written
from crowdtk.metrics.sections import (
    Amount,
    Heading,
    HeatMap,
    PageLink,
    Paragraph,
    Section,
    Shade,
    Table,
    Text,
    Tile,
    Tiles,
    Words,
    label_words,
    to_items,
)
from crowdtk.report.findings import Examination
from crowdtk.report.views.confusion import commonest_mistakes, confusion_map
from crowdtk.tasks.interface.agreement import Coefficients

LISTED_DOCUMENTS = 100
_MAPPED_LABELS = 20
_MAPPED_ANNOTATORS = 12


def agreement_sections(examination: Examination) -> Iterator[Section]:
    coefficients, found = examination.coefficients, examination.findings
    yield _overall(coefficients, found["agreement"]["notes"])
    yield from _by_label(coefficients)
    if found["confusion"]:
        labels = examination.dataset.label_names
        yield Section(
            "What is taken for what",
            [
                *confusion_map(found["confusion"], labels, _MAPPED_LABELS),
                commonest_mistakes(found["confusion"], labels),
            ],
            about="All answers against the consensus. Each row is shaded by its own shares.",
            view="agreement",
            minor=True,
        )
    if coefficients.pairs:
        yield from _pairs(coefficients, examination.dataset.annotators)
    if coefficients.by_item is not None and found["agreement"]["documents"]:
        yield _documents(found["agreement"]["documents"], coefficients.by_item[0])
    if len(coefficients.overall) > 1:
        yield _definitions(coefficients)


def _overall(coefficients: Coefficients, notes: Sequence[str]) -> Section:
    """The coefficients that suit the data, and the others on one line."""
    overall, lead = coefficients.overall, coefficients.lead
    tiles = Tiles([Tile(each.heading, Amount.of(overall[each], each)) for each in lead])
    others = [
        f"{measure.title} {written(figure['value'], measure.unit)}"
        for measure, figure in overall.items()
        if measure not in lead and figure["value"] is not None
    ]
    also = [f"Others: {', '.join(others)}."] * bool(others)
    return Section(
        "Agreement, with 95% intervals", [tiles, Paragraph([*also, *notes])], view="agreement"
    )


def _definitions(coefficients: Coefficients) -> Section:
    rows: list[list[Text]] = [
        [
            Words(measure.heading, "name"),
            Amount.of(figure, measure),
            f"It {measure.meaning}." * bool(measure.meaning),
        ]
        for measure, figure in coefficients.overall.items()
    ]
    table = Table("coefficients", ["Coefficient", "Value", "Meaning"], rows)
    about = "Where a coefficient corrects for chance, 1 is perfect agreement and 0 is chance."
    return Section("Every coefficient", [table], about=about, view="agreement", minor=True)


def _by_label(coefficients: Coefficients) -> Iterator[Section]:
    by_label = coefficients.by_label
    known = list(next(iter(by_label.values()), ()))
    if not (measures := [each for each in coefficients.lead if each in known] or known[:2]):
        return

    def weakest_first(label: str) -> tuple[bool, float]:
        value = by_label[label][measures[0]]["value"]
        return value is None, value or 0

    rows = [
        [label_words(label, to_items(label=label))]
        + [Amount.of(by_label[label][each], each) for each in measures]
        for label in sorted(by_label, key=weakest_first)
    ]
    table = Table("labels", ["Label", *(each.heading for each in measures)], rows)
    about = "Each label is set against all the others. Select one to see its items."
    yield Section("By label", [table], about=about, view="agreement")


def _documents(documents: Sequence[dict[str, Any]], measure: Measure) -> Section:
    rows: list[list[Text]] = [
        [
            Words(each["item"], "name", to_items(1, id=each["item"])),
            Amount(each["answers"]),
            Amount(each["agreement"], measure.unit),
        ]
        for each in documents[:LISTED_DOCUMENTS]
    ]
    columns: list[str | Heading] = ["Item", "Annotators", Heading(measure.heading, has_bars=True)]
    table = Table("documents", columns, rows, summary_rows=5, total=len(documents))
    about = f"{measure.heading} among all the annotators of each."
    is_perfect = documents[0]["agreement"] == 1
    return Section(
        "Items with the least agreement", [table], about=about, view="agreement", minor=is_perfect
    )


def _pairs(coefficients: Coefficients, names: Sequence[str]) -> Iterator[Section]:
    pairs = sorted(coefficients.pairs, key=lambda pair: -pair.items)
    measures = list(pairs[0].figures)
    main = next((each for each in coefficients.lead if each in measures), measures[0])

    def link(pair: Pair) -> PageLink | None:
        one, other = (names[each] for each in pair.annotators)
        return to_items(pair.items, annotator=one, **{"with": other})

    def row(pair: Pair) -> list[Text]:
        figures = [Amount.of(pair.figures[each], each) for each in measures]
        return [
            *(Words(names[each], "name") for each in pair.annotators),
            Amount(pair.items, link=link(pair)),
            *(figures if pair.enough else ["too few items"] * len(measures)),
        ]

    mapped = [pair for pair in pairs if pair.enough and pair.figures[main]["value"] is not None]
    shown = sorted(
        list(dict.fromkeys(who for pair in mapped for who in pair.annotators))[:_MAPPED_ANNOTATORS]
    )
    cells = {}
    for pair in (each for each in mapped if set(each.annotators) <= set(shown)):
        value, (one, other) = pair.figures[main]["value"], map(shown.index, pair.annotators)
        shade = Shade(Amount(value, main.unit, link=link(pair)), value, counted(pair.items, "item"))
        cells[one, other] = cells[other, one] = shade
    if len(shown) > 2:
        axis = [names[each] for each in shown]
        who = f"the {len(shown)} who overlap most" if len(shown) < len(names) else "each pair"
        about = f"{main.heading} for {who}."
        heat_map = HeatMap(axis, axis, cells)
        yield Section("Who agrees with whom", [heat_map], about=about, view="agreement", minor=True)
    columns = ["Annotator", "With", "Shared items", *(each.heading for each in measures)]
    table = Table("pairs", columns, list(map(row, pairs)))
    yield Section("Every pair", [table], view="agreement", minor=True)
