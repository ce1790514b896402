"""What a report says, as plain parts that the terminal, the JSON and the page all render.

Whatever is `minor` appears in the page, and is left out of the terminal's summary.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from crowdtk.metrics.figures import Figure, Measure, Unit

View = Literal["questions", "overview", "audit", "agreement", "annotators", "groups", "phrases"]
Style = Literal["plain", "name", "label", "quote", "code", "warning", "remark", "flag"]


class PageLink(NamedTuple):
    """A view of the page, with the values of its address."""

    view: View | Literal["review"]
    values: Mapping[str, object] = {}


def to_items(count: int | None = None, **filters: object) -> PageLink | None:
    """The items that pass the review's filters, in which there are `count` hits."""
    return None if count == 0 else PageLink("review", filters | {"count": count})


@dataclass(frozen=True)
class Words:
    """Text with a style or a link. Plain text is a string."""

    text: str
    style: Style = "plain"
    link: PageLink | None = None


@dataclass(frozen=True)
class Amount:
    """A number, which is written in its unit. A table sorts by it, and a heat map is shaded."""

    value: float | None
    unit: Unit = "count"
    interval: Sequence[float] | None = None
    link: PageLink | None = None

    @classmethod
    def of(cls, figure: Figure, measure: Measure, link: PageLink | None = None) -> "Amount":
        return cls(figure["value"], measure.unit, figure["interval"], link)


Piece = str | Words | Amount
Text = Piece | Sequence[Piece]  # one sentence, or one cell


class Paragraph(NamedTuple):
    lines: Sequence[Text]
    minor: bool = False


class Tile(NamedTuple):
    """A headline figure, with the doubts that must stand beside it."""

    title: str
    amount: Amount
    detail: Text = ""
    warnings: Sequence[str] = ()
    minor: bool = False


class Tiles(NamedTuple):
    tiles: Sequence[Tile]
    minor: bool = False


class Heading(NamedTuple):
    title: str
    has_bars: bool = False
    minor: bool = False


@dataclass(frozen=True)
class Table:
    """The rows that matter most come first, since a renderer may have room for only some."""

    name: str  # in the page's address
    columns: Sequence[str | Heading]
    rows: Sequence[Sequence[Text]]
    _: KW_ONLY
    sorted_by: str | None = None  # a column's title; its highest amount is shown first
    details: Callable[[int], Sequence["Part"]] | None = None  # what opens beneath a row
    summary_rows: int = 20  # in the terminal
    total: int = 0  # where `rows` are only the first of so many
    minor: bool = False


class Shade(NamedTuple):
    """A cell of a heat map."""

    text: Text
    depth: float  # from 0 to 1
    hint: str = ""


class HeatMap(NamedTuple):
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Mapping[tuple[int, int], Shade]
    corner: str = ""
    minor: bool = False


class IntervalPlot(NamedTuple):
    """A dot on its interval for each name, all on one axis. The terminal lists them."""

    axis: str
    rows: Sequence[tuple[str, Amount]]
    reference: float | None = None  # where to draw a line, such as that of no effect
    minor: bool = False


class Curve(NamedTuple):
    """An amount and its interval against a share."""

    across: str
    up: str
    points: Sequence[tuple[float, Amount]]
    minor: bool = True


class Histogram(NamedTuple):
    caption: str
    bars: Sequence[tuple[str, Amount]]
    minor: bool = True


Part = Paragraph | Tiles | Table | HeatMap | IntervalPlot | Curve | Histogram


@dataclass(frozen=True)
class Section:
    """`about` says how to read it. In the page, `narrow` sections stand side by side."""

    title: str
    parts: Sequence[Part]
    _: KW_ONLY
    about: Text = ""
    view: View = "overview"
    narrow: bool = False
    minor: bool = False


def label_name(label: str | None) -> str:
    """None is the lack of a span or choice, and a span may have no type."""
    return "nothing" if label is None else label or "span"


def label_words(label: str | None, link: PageLink | None = None) -> Words:
    return Words(label_name(label), "label", link)
