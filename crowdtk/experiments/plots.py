"""Plots as self-contained SVG.

Lines differ in marker as well as colour, and are named where they end, so that no reader has to
tell colours apart.
"""

import math
import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

# Okabe and Ito's palette, less its yellow, which is too faint on white.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_MARKERS = (
    "m-4,0a4,4 0 1 0 8,0a4,4 0 1 0-8,0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5 4.7,8.3h-9.4z",
    "m0-5 5,5-5,5-5-5z",
    "m0,5 4.7-8.3h-9.4z",
    "m-1.6-5h3.2v3.4h3.4v3.2h-3.4v3.4h-3.2v-3.4h-3.4v-3.2h3.4z",
)
_INK, _FAINT_INK, _GRID = "#222222", "#5f6368", "#e4e6e8"
_TOP, _BOTTOM, _MARGIN = 72, 52, 20
_PLOT_WIDTH, _PLOT_HEIGHT = 480, 300
_LINE_HEIGHT, _ROW_HEIGHT, _LETTER_WIDTH = 16, 32, 7.5
_MAX_MARKERS, _MAX_NAME = 15, 40
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Line(NamedTuple):
    """Points in ascending `x`, with the (low, high) of each where a band is wanted."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    intervals: Sequence[Sequence[float]] = ()


class PlottedFigure(NamedTuple):
    name: str
    value: float
    interval: Sequence[float]


class _Axis(NamedTuple):
    """Maps the values from `low` to `high` onto the pixels from `first` to `last`."""

    low: float
    high: float
    step: float
    first: float
    last: float

    @classmethod
    def over(cls, values: Sequence[float], first: float, last: float, padded: bool) -> "_Axis":
        """With `padded`, it ends on the ticks beyond the values."""
        low, high = min(values), max(values)
        if high - low < 1e-9:
            low, high = (low - 0.1, high) if 0.1 <= high <= 1 else (low, high + 1)
        magnitude = 10 ** math.floor(math.log10((high - low) / 7))
        step = next(n * magnitude for n in (1, 2, 5, 10) if n * magnitude * 7 >= high - low)
        if all(float(value).is_integer() for value in values):
            step = max(step, 1)
        if padded:
            low = math.floor(round(low / step, 6)) * step
            high = math.ceil(round(high / step, 6)) * step
        return cls(low, high, step, first, last)

    def at(self, value: float) -> float:
        part = (value - self.low) / (self.high - self.low)
        return round(self.first + part * (self.last - self.first), 1)

    def ticks(self) -> Iterator[tuple[float, str]]:
        decimals = max(0, -math.floor(math.log10(self.step) + 1e-9))
        first, last = (round(end / self.step, 6) for end in (self.low, self.high))
        for index in range(math.ceil(first), math.floor(last) + 1):
            yield self.at(index * self.step), f"{index * self.step:,.{decimals}f}"


def line_plot(
    lines: Sequence[Line], title: str, x_label: str, y_label: str, subtitle: str = ""
) -> str:
    """Curves with their bands."""
    left, bottom = 70, _TOP + max(_PLOT_HEIGHT, _LINE_HEIGHT * len(lines))
    right = left + _PLOT_WIDTH
    heights = [y for line in lines for ys in (line.y, *line.intervals) for y in ys]
    across = _Axis.over([x for line in lines for x in line.x], left + 8, right - 8, padded=False)
    up = _Axis.over(heights, bottom, _TOP, padded=True)
    parts = [_text((left + right) / 2, bottom + 40, x_label, "middle")]
    for y, label in up.ticks():
        parts += [_rule(left, y, right, y), _text(left - 8, y + 4, label, "end", _FAINT_INK)]
    for x, label in across.ticks():
        parts.append(_rule(x, bottom, x, bottom + 5, _FAINT_INK))
        parts.append(_text(x, bottom + 19, label, "middle", _FAINT_INK))
    parts.append(_rule(left, bottom, right, bottom, _FAINT_INK))
    turned = _text(-(_TOP + bottom) / 2, _MARGIN + 6, y_label, "middle")
    parts.append(f'<g transform="rotate(-90)">{turned}</g>')
    parts += [_band(line, index, across, up) for index, line in enumerate(lines) if line.intervals]
    name_heights = _spread([up.at(line.y[-1]) for line in lines], bottom)
    for index, (line, name_y) in enumerate(zip(lines, name_heights, strict=True)):
        points = [(across.at(x), up.at(y)) for x, y in zip(line.x, line.y, strict=True)]
        parts.append(
            f'<polyline points="{_points(points)}" fill="none" stroke="{_colour(index)}" '
            'stroke-width="2" stroke-linejoin="round"/>'
        )
        parts += [
            _marker(x, y, index) for x, y in points[:: -math.ceil(len(points) / _MAX_MARKERS)]
        ]
        parts.append(_marker(right + 16, name_y, index))
        parts.append(_text(right + 27, name_y + 4, _short(line.name)))
    width = right + 27 + _room([line.name for line in lines]) + _MARGIN
    return _page(parts, width, bottom + _BOTTOM, title, subtitle)


def interval_plot(
    estimates: Sequence[PlottedFigure], title: str, x_label: str, subtitle: str = ""
) -> str:
    """One row an estimate: a dot on its interval."""
    left = _MARGIN + _room([each.name for each in estimates]) + 14
    right, bottom = left + _PLOT_WIDTH, _TOP + _ROW_HEIGHT * len(estimates)
    values = [value for each in estimates for value in (each.value, *each.interval)]
    across = _Axis.over(values, left, right, padded=True)
    parts = [_text((left + right) / 2, bottom + 40, x_label, "middle")]
    for x, label in across.ticks():
        parts += [_rule(x, _TOP, x, bottom), _text(x, bottom + 19, label, "middle", _FAINT_INK)]
    for row, (name, value, (low, high)) in enumerate(estimates):
        y = _TOP + _ROW_HEIGHT * (row + 0.5)
        parts.append(_text(left - 14, y + 4, _short(name), "end"))
        parts.append(_rule(across.at(low), y, across.at(high), y, _colour(0), 2))
        parts += [_marker(across.at(value), y, 0), _text(right + 14, y + 4, f"{value:.3f}")]
    return _page(parts, right + 54 + _MARGIN, bottom + _BOTTOM, title, subtitle)


def _band(line: Line, index: int, across: _Axis, up: _Axis) -> str:
    lower, upper = (
        [(across.at(x), up.at(each[side])) for x, each in zip(line.x, line.intervals, strict=True)]
        for side in (0, 1)
    )
    if len(line.x) == 1:
        return _rule(*lower[0], *upper[0], _colour(index))
    outline = _points(lower + upper[::-1])
    return f'<polygon points="{outline}" fill="{_colour(index)}" fill-opacity="0.13"/>'


def _spread(heights: Sequence[float], bottom: float) -> list[float]:
    """The heights moved apart just enough for a line of text at each."""
    order = sorted(range(len(heights)), key=lambda index: heights[index])
    moved, above = list(heights), -math.inf
    for rank, index in enumerate(order):
        lowest = bottom - _LINE_HEIGHT * (len(order) - 1 - rank)
        above = moved[index] = min(max(heights[index], above + _LINE_HEIGHT), lowest)
    return moved


def _page(parts: Sequence[str], width: float, height: float, title: str, subtitle: str) -> str:
    width = round(max(width, 2 * _MARGIN + 9 * len(title), 2 * _MARGIN + 6.4 * len(subtitle)))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" font-size="13" '
            'font-family="Helvetica, Arial, sans-serif">',
            f"<title>{_escaped(title)}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            f'<g font-size="16" font-weight="bold">{_text(_MARGIN, 30, title)}</g>',
            _text(_MARGIN, 50, subtitle, colour=_FAINT_INK),
            *parts,
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, text: str, anchor: str = "start", colour: str = _INK) -> str:
    return (
        f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{colour}">{_escaped(text)}</text>'
    )


def _rule(x: float, y: float, to_x: float, to_y: float, colour: str = _GRID, width: int = 1) -> str:
    return f'<path d="M{x:g},{y:g}L{to_x:g},{to_y:g}" stroke="{colour}" stroke-width="{width}"/>'


def _marker(x: float, y: float, index: int) -> str:
    shape = _MARKERS[index % len(_MARKERS)]
    return (
        f'<path d="M{x:g},{y:g}{shape}" fill="{_colour(index)}" stroke="white" stroke-width=".7"/>'
    )


def _points(points: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in points)


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def _short(name: str) -> str:
    return name if len(name) <= _MAX_NAME else "..." + name[3 - _MAX_NAME :]


def _room(names: Sequence[str]) -> int:
    return round(_LETTER_WIDTH * max(len(_short(name)) for name in names))


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))
