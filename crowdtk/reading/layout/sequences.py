"""A layout of tagged text, applied to a grid."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from crowdtk.data.answers import Span
from crowdtk.errors import DataError, Source
from crowdtk.reading.conll.sentences import UNSEEN_TAG
from crowdtk.reading.layout import headers
from crowdtk.reading.layout.cells import as_number
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.embedded import value_of
from crowdtk.reading.sources.grid import Coded, Grid
from crowdtk.reading.sources.nested import cell_of, joined_id


def values_in(cells: Coded, rows: slice = slice(None)) -> list[Any]:
    """[rows] A list where the cell spells one, and else its text."""
    return [_parsed(cells.words[code]) for code in cells.codes[rows].tolist()]


def tags_or_spans(contents: Sequence[Any], answers: Sequence[Any]) -> bool:
    """Whether each answer has a tag for each token, or is a list of spans."""
    pairs = [
        (c, own) for c, own in zip(contents, answers, strict=True) if isinstance(own, list) and own
    ]
    are_tags = all(
        isinstance(c, list) and len(c) == len(own) and _are_flat(own) for c, own in pairs
    )
    return bool(pairs) and (are_tags or all(_span(each) for _, own in pairs for each in own))


def span_ends(tokens: Coded, columns: Sequence[Coded]) -> list[str | None]:
    """What the end of a span that counts tokens may be. Other answers need neither."""
    contents, ends = values_in(tokens), ["inclusive", "exclusive"]
    spans = [
        (span, len(content))
        for cells in columns
        for content, own in zip(contents, values_in(cells), strict=True)
        if isinstance(content, list) and isinstance(own, list)
        for span in filter(None, map(_span, own))
    ]
    if any(span.start == span.end for span, _ in spans):
        return ["inclusive"]
    return (
        ["exclusive"] if any(s.end == size for s, size in spans) else [*ends] if spans else [None]
    )


def records(
    grid: Grid, layout: Layout, kept: Mapping[str, str]
) -> Iterator[tuple[dict[str, Any], Source]]:
    """A native record for each answer. `kept` gives the column for each name that is kept."""
    assert layout.text is not None
    is_whole = any(cell.startswith("[") for e in layout.answers for cell in grid.columns[e].names)
    items = _joined(grid, layout.item) if is_whole else _sentences(grid, layout)
    groups: dict[tuple[str, str, int], list[int]] = defaultdict(list)
    for row, key in enumerate(zip(items, _joined(grid, layout.annotator), strict=True)):
        groups[(*key, row * is_whole)].append(row)
    read = values_in if is_whole else _cells
    contents, said = (
        read(grid.columns[layout.text]),
        [read(grid.columns[e]) for e in layout.answers],
    )
    people = [rest * (len(said) > 1) for _, rest in headers.parted(layout.answers, ())]
    own = {name: _cells(grid.columns[column]) for name, column in kept.items()}
    places = [_cells(cells) for name, cells in grid.columns.items() if plain(name) == "position"]
    for (item, annotator, _), rows in groups.items():
        rows = sorted(rows, key=lambda row: as_number(places[0][row]) or 0) if places else rows
        content = contents[rows[0]] if is_whole else [contents[row] for row in rows]
        source = grid.source(rows[0])
        stated = {name: cells[rows[0]] for name, cells in own.items()} | {"item": item or None}
        for person, column in zip(people, said, strict=True):
            given = column[rows[0]] if is_whole else [column[row] for row in rows]
            answer = {
                k: v for k, v in _answer(content, given, layout, source).items() if v is not None
            }
            is_given = len(answer) > 1
            yield stated | answer | {"annotator": (person or annotator) * is_given or None}, source


def _answer(content: Any, said: Any, layout: Layout, source: Source) -> dict[str, Any]:
    """A cell that is no list holds no answer, and an empty list says that nothing is there."""
    if not isinstance(content, list):
        return {"text": content, "spans": said if isinstance(said, list) else None}
    if isinstance(said, list) and not (said and _are_flat(said)):
        said = _tags(len(content), said, layout.span_end == "inclusive", source)
    unseen = {"", UNSEEN_TAG, *layout.missing}
    tags = [
        None if e in unseen else e for e in map(cell_of, said if isinstance(said, list) else ())
    ]
    return {"tokens": list(map(cell_of, content)), "labels": tags if any(tags) else None}


def _tags(size: int, spans: list[Any], is_inclusive: bool, source: Source) -> list[str]:
    tags = ["O"] * size
    for given in spans:
        span = _span(given)
        if span is None or not 0 <= span.start < span.end + is_inclusive <= size:
            raise DataError(f"{given} is no span of {size} tokens", "check --span-end", source)
        covered = slice(span.start, span.end + is_inclusive)
        if set(tags[covered]) != {"O"}:
            remedy = "give the text, and spans that count its characters"
            raise DataError(f"the span {given} overlaps another", remedy, source)
        tags[covered] = [f"{'I' if at else 'B'}-{span.label}" for at in range(len(tags[covered]))]
    return tags


def _span(given: Any) -> Span | None:
    if isinstance(given, dict):
        given = [given.get("start"), given.get("end"), given.get("label")]
    is_span = isinstance(given, list | tuple) and list(map(type, given)) == [int, int, str]
    return Span(*given) if is_span else None


def _are_flat(values: list[Any]) -> bool:
    return not any(isinstance(each, list | tuple | dict) for each in values)


def _parsed(cell: str) -> Any:
    try:
        value = value_of(cell) if cell.startswith("[") else None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return cell
    return value if isinstance(value, list) else cell


def _cells(cells: Coded) -> list[Any]:
    return list(map(cells.names.__getitem__, cells.codes.tolist()))


def _joined(grid: Grid, columns: Sequence[str]) -> list[str]:
    parts = [_cells(grid.columns[name]) for name in columns]
    return list(map(joined_id, zip(*parts, strict=True))) if parts else [""] * len(grid)


def _sentences(grid: Grid, layout: Layout) -> list[str]:
    """[rows] An id may stand on a sentence's first row only. Without ids, a blank line ends one."""
    if not layout.item:
        return list(map(str, np.cumsum(np.diff(grid.lines, prepend=-1) > 1).tolist()))
    parts = []
    for cells in (grid.columns[name] for name in layout.item):
        stated = np.maximum.accumulate(np.where(cells.blank, 0, np.arange(len(grid))))
        parts.append([cells.names[code] for code in cells.codes[stated].tolist()])
    return list(map(joined_id, zip(*parts, strict=True)))
