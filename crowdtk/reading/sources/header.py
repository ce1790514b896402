"""Which of a table's first rows names its columns."""

from collections import Counter

from crowdtk.reading.sources.columns import plain

TITLE_ROWS = 20  # how far down the header may be
SAMPLE_ROWS = 200  # that it is told from

_USUAL_NAMES = {"item", "task", "id", "annotator", "worker", "workerid", "label", "text"}


def find_header(rows: list[list[str]]) -> tuple[int, list[str]] | None:
    """The position of the header's last row, and the names."""
    if (position := _header_position(rows)) is None:
        return None
    if position and _lacks_corner(rows[position - 1], rows[position:]):
        return position - 1, ["", *rows[position - 1]]
    if _lacks_corner(rows[position], rows[position + 1 :]):
        return position, ["", *rows[position]]
    named = [name for name in rows[position] if name.strip()]
    if len(set(named)) < len(named):
        for last in (position, position + 1):
            if 0 < last < len(rows) - 1 and (names := _two_levels(rows[last - 1 :])):
                return last, names
    return position, rows[position]


def _lacks_corner(header: list[str], body: list[list[str]]) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    body = [row for row in body if row]
    is_longer = all(len(row) == len(header) + 1 and row[-1].strip() for row in body)
    is_full = len(header) > 1 and all(header) and not header[0].startswith("#")
    if not (is_full and is_longer and len({row[0] for row in body}) == len(body) > 2):
        return False
    # A title may have one cell less than a header, but a header's cells occur in no other row.
    return not {cell for row in body[1:] for cell in row[1:]}.isdisjoint(body[0][1:])


def _two_levels(rows: list[list[str]]) -> list[str] | None:
    """Names such as `ann topic`, from a row of people above a row of questions."""
    upper, lower = ([cell.strip() for cell in row] for row in rows[:2])
    below = {cell.strip() for row in rows[2:] for cell in row}
    if len(set(filter(None, upper))) < 2 or not below.isdisjoint(filter(None, lower)):
        return None
    upper += [""] * (len(lower) - len(upper))
    lower += [""] * (len(upper) - len(lower))
    spread = list(upper)
    for at in range(1, len(spread)):
        spread[at] = spread[at] or spread[at - 1]
    names = [
        f"{top} {name}".strip() if name and lower.count(name) > 1 else name or own
        for top, own, name in zip(spread, upper, lower, strict=True)
    ]
    named = list(filter(None, names))
    return names if len(set(named)) == len(named) and names != lower else None


def _begins_above(rows: list[list[str]], position: int) -> bool:
    """Whether the row is like those below it, and the one above is too full to be a title."""
    if not position or 3 * sum(map(bool, rows[position - 1])) < 2 * len(rows[position]):
        return False
    below = {pair for row in rows[position + 1 :] for pair in enumerate(row) if pair[1]}
    return len(below.intersection(enumerate(rows[position]))) > 1


def _header_position(rows: list[list[str]]) -> int | None:
    """The first row with the usual names, or else the first that fills most columns."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        if len(_USUAL_NAMES.intersection(map(plain, row))) > 1:
            return position
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return None
    usual = Counter(count for count in filled if count).most_common()
    common = max(count for count, times in usual if 2 * times >= usual[0][1])
    for position, (row, count) in enumerate(zip(rows[:TITLE_ROWS], filled, strict=False)):
        is_note = len(row) < common and row[:1] != [] and row[0].startswith("#")
        # pandas and R leave the corner above the row names empty.
        corner = count > 0 and not row[0].strip()
        if count + corner >= common and not is_note:
            return next(at for at in range(position, -1, -1) if not _begins_above(rows, at))
    return next(position for position, count in enumerate(filled) if count)
