"""Tables without a header, as the common crowdsourcing benchmarks are published."""

from dataclasses import replace

from crowdtk.errors import DataError
from crowdtk.reading.layout import items, names
from crowdtk.reading.layout.agreement import within_groups
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.long import with_label
from crowdtk.reading.layout.profile import Profile, as_number
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.grid import Grid

NO_HEADER = "there is no header row"
REMEDY = (
    "add one, such as item,annotator,label or item,ann,bo; or give the columns by number, as in "
    "--item-column 1 --wide-columns 2,3; or if every column is an annotator's, use --from mace"
)

_LEAST_ROWS = 10


def lacks_header(grid: Grid, header: list[str], settings: InputSettings) -> bool:
    """Whether each cell of the first row is like those below it, and some recur there."""
    flagged = ",".join([*settings.columns.values(), *settings.wide_columns]).split(",")
    numbers = [str(number) for number in range(len(header) + 1)]
    is_named = any(each in header and each not in numbers for each in flagged)
    if is_named or names.known_roles(header) or not len(grid) or len(header) < 2:
        return False
    columns = [
        Profile(name, cells) for name, cells in zip(header, grid.columns.values(), strict=True)
    ]
    recurring = [each.name for each in columns if each.name and each.name in each.cells.names]
    # People are often numbered from the first column, or from the one after the ids.
    counting = (numbers[:-1], numbers[1:], numbers[:-2], numbers[1:-1])
    is_counted = len(recurring) > 1 and (header in counting or header[1:] in counting)
    is_numbered = is_counted and columns[-2].distinct <= columns[-1].distinct + 1
    others = [each for each in columns if each.name not in recurring]
    return bool(recurring) and not is_numbered and all(map(_is_like_its_cells, others))


def headless_layout(survey: Survey) -> Layout:
    """For items with a label each, and for triples of an item, an annotator and a label."""
    *keys, label = survey.columns.values()
    rows = len(survey.grid)
    is_labelled = rows >= _LEAST_ROWS and _has_few_values(label)
    if is_labelled and len(keys) == 1 and keys[0].is_unique:
        layout = Layout(text=keys[0].name) if keys[0].is_prose else Layout(item=(keys[0].name,))
        return with_label(layout, label.name)
    is_crossed = len(keys) == 2 and all(1 < each.distinct < 0.9 * rows for each in keys)
    if not (is_labelled and is_crossed):
        raise DataError(NO_HEADER, REMEDY, survey.grid.source(0))
    readings = [
        with_label(Layout(item=(item.name,), annotator=annotator.name), label.name)
        for item, annotator in (keys, keys[::-1])
    ]
    if items.repeats(survey, readings[0]) > items.FEW_REPEATS:
        raise DataError(NO_HEADER, REMEDY, survey.grid.source(0))
    # Items usually outnumber annotators, and their labels are more alike. Either sign alone errs.
    at = int(keys[1].distinct > keys[0].distinct)
    on_item, by_person = (within_groups(label, keys[each].cells.codes) for each in (at, 1 - at))
    if on_item.is_clear and on_item.level > by_person.level:
        note = f"{NO_HEADER}; if {keys[at].name!r} is not the item, give --item-column"
        return replace(readings[at], notes=(note,))
    offered = [(f"{each.item[0]!r} is the item", each) for each in readings]
    raise survey.refusal(f"{NO_HEADER}, and either of two columns could be the item", offered)


def _has_few_values(column: Profile) -> bool:
    return column.distinct <= max(2, column.filled / 5)


def _is_like_its_cells(column: Profile) -> bool:
    """For a name that is in no cell, which is no surprise where few cells recur."""
    is_number = as_number(column.name) is not None
    has_digits = [any(map(str.isdecimal, each)) for each in (column.name, *column.sample[:1])]
    is_alike = column.name.count(" ") > 1 if column.is_prose else len(set(has_digits)) == 1
    return not _has_few_values(column) and is_number == column.is_numeric and is_alike
