"""What an expert's random sample says about the consensus."""

from collections.abc import Iterator
from typing import Any

from crowdtk.audit.leaderboard import figure_title
from crowdtk.audit.result import Leaderboard
from crowdtk.errors import counted
from crowdtk.metrics.figures import Unit
from crowdtk.metrics.glossary import metrics
from crowdtk.metrics.sections import (
    Amount,
    Curve,
    IntervalPlot,
    PageLink,
    Paragraph,
    Section,
    Table,
    Text,
    Tile,
    Words,
    label_words,
    to_items,
)
from crowdtk.report.findings import Examination

_PLOTTED = 50  # groups

Audit = dict[str, Any]  # as `audit --json` prints it


def audit_tile(audit: Audit) -> Tile:
    metric = metrics()[audit["metric"]]
    amount = Amount(unit=metric.unit, link=PageLink("audit"), **audit[metric.name])
    sample = f"from {counted(audit['sample'], 'sampled item')}"
    return Tile(f"Audited {metric.title}", amount, sample, audit["warnings"], minor=True)


def audit_sections(examination: Examination) -> Iterator[Section]:
    audit = examination.findings["audit"]
    if not audit:
        return
    doubts = [Words(each, "warning") for each in audit["warnings"]]
    about = (
        "These figures come from an expert's answers to a random sample, and hold whatever the "
        "model gets wrong."
    )
    yield Section("Audit", [Paragraph([*audit["sentences"], *doubts])], about=about, view="audit")
    if (board := examination.audit.leaderboard) is not None:
        yield _groups(board)
    if audit.get("curve"):
        yield _curve(audit)
    for field in ("shares", "counts"):
        if audit.get(field):
            yield _truth(examination, field)


def _groups(board: Leaderboard) -> Section:
    ranked, title = board.ranked_by, figure_title(board.ranked_by)
    figures = {name: each.figures[ranked] for name, each in board.standings.items()}
    rows = [
        (name, Amount(each.value, ranked.shown_as, each.interval))
        for name, each in figures.items()
        if each
    ]
    rest = {
        "with too few checked items": len(figures) - len(rows),
        "of lower rank": len(rows[_PLOTTED:]),
    }
    notes = [f"{counted(count, 'group')} {why} left out." for why, count in rest.items() if count]
    plot = IntervalPlot(title[0].upper() + title[1:], rows[:_PLOTTED])
    return Section(f"The true {title} by {board.by}", [plot, Paragraph(notes)], view="audit")


def _curve(audit: Audit) -> Section:
    metric = metrics()[audit["metric"]]
    title = metric.title[0].upper() + metric.title[1:]
    amounts = [Amount(each["value"], metric.unit, each["interval"]) for each in audit["curve"]]
    points = [(each["share"], amount) for each, amount in zip(audit["curve"], amounts, strict=True)]
    rows: list[list[Text]] = [
        [f"{each['min_confidence']:g}", Amount(share, "share"), amount]
        for each, (share, amount) in zip(audit["curve"], points, strict=True)
    ]
    table = Table("curve", ["--min-confidence", "Accepted", title], rows)
    about = (
        "The most confident items are accepted first, and the band is the 95% interval of each "
        "point. To choose a cut with assurance, run ",
        Words("crowdtk audit --target", "code"),
        ".",
    )
    parts = Curve("Share of the items accepted", title, points), table
    return Section(
        f"{title} against the share accepted",
        parts,
        about=about,
        view="audit",
        narrow=True,
        minor=True,
    )


def _truth(examination: Examination, field: str) -> Section:
    audit, labelled = examination.findings["audit"], examination.labelled
    unit: Unit = "share" if field == "shares" else "count"
    ids = {label: at for at, label in enumerate(examination.dataset.label_names)}
    in_consensus = {
        each["label"]: each["consensus"] for each in examination.findings["overview"]["labels"]
    }
    rows: list[list[Text]] = [
        [
            label_words(label, to_items(in_consensus.get(label, 0), consensus=ids.get(label))),
            Amount(audit["in_consensus"].get(label), unit),
            Amount(unit=unit, **figure),
        ]
        for label, figure in audit[field].items()
    ]
    by = None if labelled and labelled.editor.scale else "In truth"
    table = Table("truth", ["Label", "In the consensus", "In truth"], rows, sorted_by=by)
    return Section(f"True label {field}", [table], view="audit", narrow=True, minor=True)
