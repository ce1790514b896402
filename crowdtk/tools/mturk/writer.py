"""The input file of a batch, with a row for each HIT."""

import html
import re
from collections.abc import Sequence
from typing import BinaryIO

import orjson

from crowdtk.text.spreadsheet import write_rows
from crowdtk.tools.prompts import Prompt
from crowdtk.tools.subjects import FIELD

# MTurk refuses four-byte characters, and a spreadsheet would run a leading = + - or @.
_UNSAFE_IN_CSV = re.compile(r"^[-=+@＝＋－＠\s]|[\x00-\x1f\U00010000-\U0010ffff]|\s$")
_COLUMNS = (FIELD, "text", "options", "question", "guess", "gain", "ask")


def write_tasks(asked: Sequence[Prompt], stream: BinaryIO) -> None:
    rows = []
    for prompt in asked:
        text = prompt.subject.shown(prompt.guess.text)
        shown = {"text": text, "options": orjson.dumps(prompt.options).decode()}
        rows.append(prompt.kept() | shown | prompt.marks() | prompt.notes())
    columns = list(dict.fromkeys([*_COLUMNS, *(key for row in rows for key in row)]))
    cells = ([_as_html(row.get(key, "")) for key in columns] for row in rows)
    write_rows([columns, *cells], stream)


def _as_html(cell: object) -> object:
    """MTurk pastes each cell into the task's page as it is."""
    if not isinstance(cell, str):
        return cell
    return _UNSAFE_IN_CSV.sub(lambda match: f"&#{ord(match[0])};", html.escape(cell))
