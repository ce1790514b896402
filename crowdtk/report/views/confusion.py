"""A confusion matrix as a heat map, in which each count leads to its items."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from crowdtk.errors import counted
from crowdtk.metrics.figures import written
from crowdtk.metrics.marks import NOTHING
from crowdtk.metrics.sections import (
    Amount,
    HeatMap,
    Paragraph,
    Part,
    Shade,
    Words,
    label_name,
    label_words,
    to_items,
)

_LISTED_MISTAKES = 5

Cells = Sequence[Mapping[str, Any]]  # as the JSON has them


def confusion_map(
    cells: Cells, labels: tuple[str, ...], most: int, annotator: str | None = None
) -> Iterator[Part]:
    """Every cell among the `most` labels of the commonest mistakes."""
    counts, totals = _mistakes_first(cells, labels), Counter[int]()
    for row, _, count in counts:
        totals[row] += count
    used = dict.fromkeys(label for cell in counts for label in cell[:2])
    drawn = sorted([label for label in used if label != NOTHING][:most]) + [NOTHING] * (
        NOTHING in used
    )
    place, shades = {label: at for at, label in enumerate(drawn)}, {}
    for row, column, count in counts:
        if row in place and column in place:
            link, share = (
                to_items(count, annotator=annotator, consensus=row, given=column),
                count / totals[row],
            )
            hint = f"{written(share, 'share')} of the row"
            shades[place[row], place[column]] = Shade(Amount(count, link=link), share, hint)
    names = [label_name(None if each == NOTHING else labels[each]) for each in drawn]
    yield HeatMap(names, names, shades, "consensus ↓\ngiven →")
    if omitted := len(used) - len(drawn):
        yield Paragraph([f"The map leaves out {counted(omitted, 'less confused label')}."])


def commonest_mistakes(cells: Cells, labels: tuple[str, ...]) -> Paragraph:
    names = [*labels, None]
    return Paragraph(
        [
            [
                *(label_words(names[row]), " was given as ", label_words(names[column]), " "),
                *(
                    Words(
                        counted(count, "time"), link=to_items(count, consensus=row, given=column)
                    ),
                    ".",
                ),
            ]
            for row, column, count in _mistakes_first(cells, labels)[:_LISTED_MISTAKES]
            if row != column
        ]
    )


def _mistakes_first(cells: Cells, labels: tuple[str, ...]) -> list[tuple[int, int, int]]:
    ids = _ids(labels)
    counts = [(ids[cell["consensus"]], ids[cell["given"]], cell["count"]) for cell in cells]
    return sorted(counts, key=lambda cell: (cell[0] == cell[1], -cell[2]))


@lru_cache(maxsize=1)
def _ids(labels: tuple[str, ...]) -> dict[str | None, int]:
    return {None: NOTHING} | {name: at for at, name in enumerate(labels)}
