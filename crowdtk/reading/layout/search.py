"""The one search: every shape proposes, the flags filter, the names score, and a tie is asked."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from crowdtk.data.account import listed
from crowdtk.errors import DataError
from crowdtk.reading.layout import answer_rows, item_rows, names, person_rows, tallies, token_rows
from crowdtk.reading.layout.asking import AmbiguousLayoutError, Offer, Pins, with_pins
from crowdtk.reading.layout.details import completed
from crowdtk.reading.layout.doubts import doubted
from crowdtk.reading.layout.flags import ROW
from crowdtk.reading.layout.layout import CandidateLayout, Layout
from crowdtk.reading.layout.missing import unclear_cells
from crowdtk.reading.layout.pinning import described, pinned
from crowdtk.reading.layout.sheet import Sheet
from crowdtk.reading.layout.unpivot import unpivot
from crowdtk.reading.settings import NO_COLUMN
from crowdtk.reading.sources.columns import UnclearColumnsError

MARGIN = 1  # a rival that scores no further below the best is put to the user

_SHAPES = (answer_rows, item_rows, tallies, person_rows, token_rows)
_MOST_OFFERS = 8


def choose(sheet: Sheet) -> Layout:
    """Raises an `UnclearColumnsError` where no reading fits, or where several do."""
    if not (found := _ranked(sheet)):
        raise _no_reading(sheet)
    if not sheet.flags.pin_a_reading:
        found = doubted(sheet, _with_unread_people(sheet, found))
        is_close = any(_is_a_rival(each, found[0]) for each in found[1:])
        if doubt := found[0].doubt or "its columns can be read in several ways" * is_close:
            raise _question(sheet, found, doubt)
    layout = completed(sheet, found[0].layout)
    if cells := unclear_cells(sheet, layout):
        offers = [
            Offer(f"{listed(cells)} means no vote", {"missing": [*layout.missing, *cells]}),
            Offer(f"{listed(cells)} is a label", {"missing": list(layout.missing) or [""]}),
        ]
        cause = f"{listed(cells)} may be a label, or may mean no vote"
        raise AmbiguousLayoutError.among(cause, offers, sheet.grid.header)
    return layout


def pins_for(sheet: Sheet, layout: Layout) -> Pins:
    """The settings under which the search gives this layout, and asks nothing."""
    pins = dict(pinned(sheet.grid, layout))
    if (layout.annotator and layout.item) or not layout.answers or layout.shape == "tokens":
        return pins
    # That a role is empty needs saying only where the search would fill it.
    for _ in range(3):
        found = _ranked(sheet.under(pins))
        if not found or (other := found[0].layout).annotator != layout.annotator:
            pins["annotator_column"] = ",".join(layout.annotator) or NO_COLUMN
        elif other.item != layout.item:
            pins["item_column"] = NO_COLUMN if layout.text else ROW
        elif other.is_anonymous and not layout.is_anonymous:
            pins["annotator_from"] = "file"
        else:
            break
    return pins


def _ranked(sheet: Sheet) -> list[CandidateLayout]:
    """The layouts that fit, the best first."""
    if (plain := _plain_votes(sheet)) is not None:
        return [CandidateLayout(plain, 0)]
    best: dict[Layout, CandidateLayout] = {}
    proposed = [each for shape in _SHAPES for each in shape.candidates(sheet)]
    proposed = [
        each.but(_summary_loss(sheet, each, proposed))._replace(doubt=each.doubt)
        for each in proposed
    ]
    for each in sorted(proposed, key=lambda each: -each.score):
        if sheet.flags.allow(each.layout) and (each.layout.answers or each.layout.shape == "long"):
            best.setdefault(each.layout, each)
    # Our own names leave no doubt about their roles.
    ours = [
        e
        for e in best.values()
        if (*e.layout.item[:1], *e.layout.annotator) == ("item", "annotator")
    ]
    return ours if ours and "label" in sheet.columns else list(best.values())


def _with_unread_people(sheet: Sheet, found: list[CandidateLayout]) -> list[CandidateLayout]:
    """A reading without a column of annotators is doubtful if it leaves one unread."""
    best = found[0]
    people = [e for e in sheet.free(best.layout.used) if e.kind is names.Kind.ANNOTATOR]
    people = [e for e in people if e.distinct > 1 and not e.name.endswith("s")]
    are_people = sheet.flags.wide or any(map(names.is_someones, best.layout.answers))
    is_named = best.layout.annotator or (best.layout.shape == "wide" and are_people)
    is_unnamed = best.layout.answers and not is_named
    if people and is_unnamed and sheet.flags.annotator is None and not sheet.purpose.one_author:
        best = best._replace(doubt=best.doubt or f"{people[0].name!r} may say who answered")
    return [best, *found[1:]]


def _is_a_rival(other: CandidateLayout, best: CandidateLayout) -> bool:
    """A reading that only leaves out some of the best one's annotators is none."""
    is_a_part = other.layout.shape == best.layout.shape == "wide" and (
        set(other.layout.answers) < set(best.layout.answers)
    )
    return other.score >= best.score - MARGIN and not is_a_part


def _summary_loss(sheet: Sheet, found: CandidateLayout, proposed: Sequence[CandidateLayout]) -> int:
    """Counts give way to other columns that hold as many votes, and tie with any others."""
    layouts = [
        each.layout
        for each in proposed
        if found.layout.shape == "counts" and each.layout.shape in ("wide", "list")
        if each.score >= found.score - 3 and each.layout.used.isdisjoint(found.layout.answers)
        if names.has(" ".join(each.layout.answers), names.ANSWER | names.PERSON)
    ]
    if not layouts:
        return 0
    rows = np.arange(len(sheet))
    counted = np.nansum([sheet[name].numbers(rows) for name in found.layout.answers])
    given = (
        sum(np.count_nonzero(~e.said.blank) for e in unpivot(sheet.grid, own)) for own in layouts
    )
    return 5 if any(each == counted for each in given) else 2


def _plain_votes(sheet: Sheet) -> Layout | None:
    """Columns that are all named for their roles leave nothing to search."""
    roles = names.known_roles(list(sheet.columns))
    others = [each for each in sheet.columns.values() if each.name not in roles.values()]
    is_ours = all(name in (role, "choices") for role, name in roles.items())
    if roles.keys() - {"text"} != {"item", "annotator", "label"} or not (
        is_ours or len(sheet.columns) == 3
    ):
        return None
    if any(each.kind not in (names.Kind.RECORD, names.Kind.SITTING) for each in others):
        return None
    layout = Layout(
        answers=(roles["label"],),
        item=(roles["item"],),
        text=roles.get("text"),
        annotator=(roles["annotator"],),
    )
    people = sheet[roles["annotator"]]
    is_sure = people.kind is names.Kind.ANNOTATOR and not people.cells.names[0].startswith("[")
    return layout if is_sure and not sheet.flags.asked and sheet.flags.allow(layout) else None


def _question(sheet: Sheet, found: Sequence[CandidateLayout], doubt: str) -> DataError:
    """The best readings, among which those of another shape or annotator come early."""
    seen, ranks = Counter[object](), {}
    for each in (each for each in found if each.layout.answers):
        shape, people = each.layout.shape, (each.layout.shape, each.layout.annotator)
        ranks[each.layout] = (seen[shape] + seen[people]) / 4 - each.score
        seen.update([shape, people])
    layouts = sorted(ranks, key=ranks.__getitem__)[:_MOST_OFFERS]
    offers = [Offer(described(each), _news(sheet, pins_for(sheet, each))) for each in layouts]
    return AmbiguousLayoutError.among(doubt, offers, sheet.grid.header)


def _news(sheet: Sheet, pins: Pins) -> Pins:
    """Without what the user has said already."""
    return {k: v for k, v in pins.items() if with_pins(sheet.settings, {k: v}) != sheet.settings}


def _no_reading(sheet: Sheet) -> DataError:
    columns = listed(sheet.columns, 40)
    if sheet.settings.names_a_layout:
        cause = f"no reading of the columns {columns} fits all the flags"
        remedy = "`crowdtk inspect` without them shows the readings that fit"
    else:
        cause = f"cannot tell what the columns {columns} hold"
        remedy = (
            "head them item, annotator and label, or name them with --item-column, "
            "--annotator-column and --label-column, or with --wide-columns"
        )
    return UnclearColumnsError(cause, remedy, sheet.grid.header)
