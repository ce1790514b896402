"""The tables of one run from start to end: choose each one's layout, tell of it, and apply it."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from crowdtk.data.account import Interpretation, listed
from crowdtk.errors import DataError, Source
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import names, search
from crowdtk.reading.layout.asking import as_flags
from crowdtk.reading.layout.flags import ROW, misfits, without
from crowdtk.reading.layout.handover import hand_over
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.layout.sheet import Purpose, Sheet
from crowdtk.reading.layout.swapped import in_one_order
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.columns import UnclearColumnsError, unused_confidence
from crowdtk.reading.sources.grid import Grid
from crowdtk.reading.sources.nested import POSITION
from crowdtk.reading.sources.questions import Company

_OF_ANSWERS = ("layout", "wide_columns", "questions", "label_column", "annotator_column")


class Tables:
    """Tables with the same header get one layout, in which their files may be the annotators."""

    def __init__(self, grids: Sequence[Grid], collector: Collector) -> None:
        self._grids, self._collector = grids, collector
        self._alike: dict[frozenset[str], list[Grid]] = {}
        for grid in grids:
            self._alike.setdefault(_header(grid), []).append(grid)
        self._chosen: dict[frozenset[str], tuple[Sheet, Layout, list[str]]] = {}
        self._turned: dict[int, Grid] = {}

    def read(self, grid: Grid) -> None:
        if (header := _header(grid)) not in self._chosen:
            sheet, layout = self._choose(self._alike[header])
            self._chosen[header] = sheet, layout, as_flags(search.pins_for(sheet, layout))
            alike = self._alike[header]
            turned = in_one_order(alike, layout, self._collector.account)
            self._turned |= zip(map(id, alike), turned, strict=True)
        grid = self._turned[id(grid)]
        sheet, layout, flags = self._chosen[header]
        _check_widths(grid, layout)
        _check_names(grid, sheet, layout)
        self._tell(grid, sheet, layout, flags)
        hand_over(grid, layout, sheet.flags.kept, self._collector)

    def _choose(self, grids: list[Grid]) -> tuple[Sheet, Layout]:
        collector = self._collector
        has_company = len(collector.order) > len(grids)
        purpose = Purpose(collector.one_author, has_company, collector.trust)
        settings = self._settings_for(grids[0], has_company)
        sheet = Sheet(grids, settings, purpose)
        roles = names.known_roles(list(sheet.columns))
        text = sheet.flags.text or roles.get("text")
        try:
            return sheet, search.choose(sheet)
        except UnclearColumnsError:
            # Texts for a model to label may have any columns beside them.
            is_for_a_model = collector.expected is not None and settings.task == "auto"
            if is_for_a_model and text is not None and "annotator" not in roles:
                item = sheet.flags.item or tuple(filter(None, [roles.get("item")]))
                return sheet, Layout(item=item, text=text)
            if has_company and settings.names_a_shape and not sheet.flags.answers:
                plain = Sheet(grids, without(settings, _OF_ANSWERS), purpose)
                if not (layout := search.choose(plain)).answers:
                    return plain, layout
            raise

    def _settings_for(self, grid: Grid, has_company: bool) -> InputSettings:
        """Without the flags that name the columns of another input."""
        collector, settings = self._collector, self._collector.settings
        asked, roles = grid.columns.get("question"), names.known_roles(list(grid.columns))
        is_free = "question" not in (roles.get("item"), *settings.columns.values())
        if asked is not None and is_free and settings.question_column is None:
            is_vouched = Company.of(collector).vouches_for(set(asked.names) - {""})
            settings = replace(settings, question_column="question" if is_vouched else None)
        if not has_company or not (keys := misfits(grid, settings)):
            return settings
        if len(self._grids) == len(collector.order):  # then one of the tables must have them
            others = [misfits(each[0], settings) for each in self._alike.values()]
            keys = [key for key in keys if not all(key in each for each in others)]
        return without(settings, [*keys, *_OF_ANSWERS * ("wide_columns" in keys)])

    def _tell(self, grid: Grid, sheet: Sheet, layout: Layout, flags: list[str]) -> None:
        account, kept = self._collector.account, list(sheet.flags.kept.values())
        hidden = {ROW, POSITION} if grid.is_typed else {ROW}
        unread = {
            name: "it is empty" * (not any(cells.names))
            for name, cells in grid.columns.items()
            if name not in {*layout.used, *kept, *hidden} and (any(cells.names) or name.strip())
        }
        roles = replace(layout, item=tuple(e for e in layout.item if e not in hidden)).roles
        spare = [each for each in sheet.may_answer(layout.used) if not each.is_constant]
        like = [e.name for e in spare if e.kind in (Kind.ANSWER, Kind.CRITERION, Kind.UNKNOWN)]
        shape = layout.shape if layout.answers else None
        told = Interpretation(shape, roles | {"kept": kept} if kept else roles, unread, like, flags)
        account.describe(grid.name, told)
        if (
            layout.annotator
            and not sheet.flags.name_answers
            and (varying := _varying(sheet, layout, like))
        ):
            note = f"{listed(varying)} could hold answers too, and was not read"
            account.warn(f"{sheet.grid.name}: {note}; --questions reads several columns")
        if layout.missing and not sheet.settings.missing:
            note = f"{listed(layout.missing)} was read as no vote; --missing '' makes it a label"
            account.warn(f"{sheet.grid.name}: {note}")
        if grid.is_headless and not sheet.settings.names_a_layout:
            account.note(f"{grid.name}: there is no header row, so the columns go by their numbers")
        stated = [
            name for name, why in unread.items() if not why and names.has(name, names.CONFIDENCE)
        ]
        if stated and layout.answers and not self._collector.one_author:
            account.note(unused_confidence(grid.name, stated))


def _varying(sheet: Sheet, layout: Layout, columns: Sequence[str]) -> list[str]:
    """The columns that neither the item nor the annotator determines."""
    keys = (layout.item or (layout.text or ROW,), layout.annotator)
    is_long = layout.shape == "long" and not sheet.purpose.one_author
    return [e for e in columns if is_long and all(sheet.varying(key, e) > 0.1 for key in keys)]


def _header(grid: Grid) -> frozenset[str]:
    """Without what one person may add to their copy: remarks, and columns without a name."""
    return frozenset(
        name
        for name, cells in grid.columns.items()
        if names.kind_of(name) is not Kind.RECORD or not names.has(name, names.REMARK)
        if names.kind_of(name) is not Kind.INDEX or not cells.blank.any()
        if not grid.doubled.get(name, name).isspace() and grid.doubled.get(name, name)
    )


def _check_widths(grid: Grid, layout: Layout) -> None:
    """A row may leave out empty cells at its end, but not those that say whose answer it is."""
    needed = [*layout.item, *layout.annotator[:1]]
    if layout.annotator and layout.shape == "long":
        needed += layout.answers[:1]
    least = max((at for at, name in enumerate(grid.columns, 1) if name in needed), default=0)
    if short := [(line, cells) for cells, line in grid.short_rows.items() if cells < least]:
        line, cells = min(short)
        cause = f"the header has {len(grid.columns)} cells, and this row has {cells}"
        raise DataError(cause, "complete the row", Source(grid.name, line))


def _check_names(grid: Grid, sheet: Sheet, layout: Layout) -> None:
    """Refuse a name that two columns have, and a record whose label's field is misspelled."""
    if layout.shape != "transposed" and not sheet.flags.pin_a_reading:
        for called in filter(None, map(grid.doubled.get, layout.used)):
            raise DataError(f"two columns are called {called!r}", "rename one", grid.header)
    if not grid.is_typed or layout.shape != "long" or len(layout.answers) != 1:
        return
    label, spare = layout.answers[0], [name for name in grid.columns if name not in layout.used]
    for other in get_close_matches(label, spare, cutoff=0.75):
        is_blank = grid.columns[other].blank
        if not is_blank.all() and (is_blank | grid.columns[label].blank).all():
            cause = f"no answer among the fields: it has {other!r} and no {label!r}"
            raise DataError(cause, "rename it", grid.source(int(np.argmin(is_blank))))
