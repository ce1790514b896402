"""Whether a table's first row is data, as in the common crowdsourcing benchmarks."""

from crowdtk.reading.layout import names
from crowdtk.reading.layout.cells import as_number
from crowdtk.reading.layout.column import Column
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.grid import Grid


def lacks_header(grid: Grid, header: list[str], settings: InputSettings) -> bool:
    """Whether each cell of the first row is like those below it, and some recur there."""
    flagged = ",".join([*settings.columns.values(), *settings.wide_columns]).split(",")
    numbers = [str(number) for number in range(len(header) + 1)]
    is_named = any(each in header and each not in ("", *numbers) for each in flagged)
    if is_named or not len(grid) or len(header) < 2 or not header[0]:  # as above row names
        return False
    columns = [
        Column(name, cells, names.Kind.UNKNOWN)
        for name, cells in zip(header, grid.columns.values(), strict=True)
    ]
    recurring = [each.name for each in columns if each.name and each.name in each.cells.names]
    # People are often numbered from the first column, or from the one after the ids.
    counting = (numbers[:-1], numbers[1:], numbers[:-2], numbers[1:-1])
    is_counted = len(recurring) > 1 and (header in counting or header[1:] in counting)
    is_numbered = is_counted and columns[-2].distinct <= columns[-1].distinct + 1
    others = [each for each in columns if each.name not in each.cells.names]
    is_header = is_numbered or names.known_roles([each.name for each in others])
    return bool(recurring) and not is_header and all(map(_is_like_its_cells, others))


def _has_few_values(column: Column) -> bool:
    return column.distinct <= max(2, column.filled / 5)


def _is_like_its_cells(column: Column) -> bool:
    """For a name that is in no cell, which is no surprise where few cells recur."""
    is_number = (number := as_number(column.name)) is not None
    if number is not None and column.span and column.span[0] - 1 <= number <= column.span[1] + 1:
        return True
    has_digits = [any(map(str.isdecimal, each)) for each in (column.name, *column.sample[:1])]
    is_alike = column.name.count(" ") > 1 if column.is_prose else len(set(has_digits)) == 1
    return not _has_few_values(column) and is_number == (column.span is not None) and is_alike
