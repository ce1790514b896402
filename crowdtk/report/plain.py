"""Sections as plain data, for the JSON and for scripts/parts.js. Amounts come ready written."""

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlencode

from crowdtk.metrics.figures import written, written_interval
from crowdtk.metrics.sections import (
    Amount,
    Curve,
    Heading,
    HeatMap,
    Histogram,
    IntervalPlot,
    PageLink,
    Paragraph,
    Part,
    Piece,
    Section,
    Table,
    Text,
    Tiles,
    Words,
)

Plain = dict[str, Any]
Fitting = Callable[[Iterable[Plain]], list[Plain]]  # takes as many rows as there is room for


def plain_section(section: Section, fitting: Fitting = list) -> Plain:
    return {
        "title": section.title,
        "about": _text(section.about),
        "view": section.view,
        "narrow": section.narrow,
        "parts": [_part(each, fitting) for each in section.parts],
    }


def pieces(text: Text) -> list[Piece]:
    return [each for each in ([text] if isinstance(text, str | Words | Amount) else text) if each]


def columns_of(table: Table) -> list[Heading]:
    return [Heading(each) if isinstance(each, str) else each for each in table.columns]


def _part(part: Part, fitting: Fitting = list) -> Plain:
    match part:
        case Paragraph(lines):
            return {"kind": "sentences", "lines": [_text(each) for each in lines]}
        case Tiles(tiles):
            listed = [
                {
                    "title": title,
                    "amount": _piece(amount),
                    "detail": _text(detail),
                    "warnings": doubts,
                }
                for title, amount, detail, doubts, _ in tiles
            ]
            return {"kind": "tiles", "tiles": listed}
        case Table():
            return _table(part, fitting)
        case HeatMap(rows, columns, cells, corner):
            shades = [
                [*at, _text(text), round(depth, 2), hint]
                for at, (text, depth, hint) in cells.items()
            ]
            axes = {"rows": rows, "columns": columns, "corner": corner}
            return {"kind": "heat_map", **axes, "cells": shades}
        case IntervalPlot(axis, rows, reference):
            dots = [[name, _piece(amount)] for name, amount in rows]
            return {"kind": "interval_plot", "axis": axis, "rows": dots, "reference": reference}
        case Curve(across, up, points):
            along = [(share, _piece(amount)) for share, amount in points]
            return {"kind": "curve", "across": across, "up": up, "points": along}
        case Histogram(caption, bars):
            heights = [[name, _piece(amount)] for name, amount in bars]
            return {"kind": "histogram", "caption": caption, "bars": heights}


def _table(table: Table, fitting: Fitting) -> Plain:
    def row(index: int) -> Plain:
        cells = {"cells": [_text(each) for each in table.rows[index]]}
        if table.details is None:
            return cells
        return cells | {"details": [_part(each) for each in table.details(index)]}

    rows = fitting(map(row, range(len(table.rows))))
    return {
        "kind": "table",
        "name": table.name,
        "columns": [{"title": title, "has_bars": bars} for title, bars, _ in columns_of(table)],
        "rows": rows,
        "omitted": (table.total or len(table.rows)) - len(rows),
        "sorted_by": table.sorted_by,
    }


def _text(text: Text) -> list[str | Plain]:
    return [_piece(each) for each in pieces(text)]


def _piece(piece: Piece) -> str | Plain:
    if isinstance(piece, str):
        return piece
    link = {} if piece.link is None else {"link": _address(piece.link)}
    if isinstance(piece, Words):
        return {"text": piece.text, "style": piece.style} | link
    amount = {"text": written(piece.value, piece.unit), "value": piece.value} | link
    if piece.interval is None:
        return amount
    ends = {"interval": piece.interval, "range": written_interval(piece.interval, piece.unit)}
    return amount | ends | {"unit": piece.unit}


def _address(link: PageLink) -> str:
    values = {name: value for name, value in link.values.items() if value is not None}
    return f"{link.view}?{urlencode(values, errors='replace')}"
