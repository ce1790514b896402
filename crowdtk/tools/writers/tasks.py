"""Requests for more annotation, as tasks that a tool can import.

Each task carries its `Subject`, by which the tool's export of the answers finds its way back.
The current guess is never a label in doccano or Prodigy, where it would return as a vote.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from crowdtk.data.dataset import Dataset
from crowdtk.errors import UsageError, suggest
from crowdtk.files import atomic_write
from crowdtk.reading.sources import json_values as records
from crowdtk.text.spreadsheet import write_rows
from crowdtk.tools.label_studio.project import GUESS_VERSION, Project
from crowdtk.tools.subjects import FIELD
from crowdtk.tools.writers import doccano, label_studio, prodigy
from crowdtk.tools.writers.prompts import Prompt, prompts

# MTurk refuses four-byte characters, and a spreadsheet would run a leading = + - or @.
_UNSAFE_IN_CSV = re.compile(r"^[-=+@＝＋－＠\s]|[\x00-\x1f\U00010000-\U0010ffff]|\s$")
_MTURK_COLUMNS = (FIELD, "text", "options", "question", "guess", "gain", "ask")


def write_tasks(
    requests: Sequence[Mapping[str, Any]],
    datasets: Dataset | Sequence[Dataset],
    path: str | Path | None,
    to: str,
    blind: bool = False,
) -> None:
    """With a data set for each of several questions, a request names its `question`.

    Blind tasks show neither the guess nor the gain, which would sway the annotator.
    """
    if to not in _WRITERS:
        raise UsageError(f"tasks cannot be written as {to!r}", suggest(to, TOOLS))
    asked = prompts(requests, [datasets] if isinstance(datasets, Dataset) else datasets, blind)
    with atomic_write(path) as stream:
        _WRITERS[to](asked, stream)


def _label_studio(asked: Sequence[Prompt], stream: BinaryIO) -> None:
    """A task shows all of a project's controls, so the questions about one subject share it."""
    by_subject = defaultdict(list)
    for prompt in asked:
        by_subject[prompt.subject].append(prompt)
    label_studio.write_array(map(_label_studio_task, by_subject.values()), stream)


def _label_studio_task(own: Sequence[Prompt]) -> dict[str, Any]:
    first = own[0]
    project = Project.of(first.dataset.origin)
    guesses = [
        (
            each.guess,
            label_studio.tag_for(project, each.dataset.question, each.dataset.task, each.options),
        )
        for each in own
    ]
    notes = first.notes() | {"options": [{"value": each} for each in first.options]}
    if own[1:]:
        notes["question"] = " ".join(each.wording for each in own)
        notes["guess"] = "; ".join(filter(None, (each.notes()["guess"] for each in own)))
        notes["ask"] = ", ".join({name: None for each in own for name in each.ask})
    data = label_studio.task_data(first.subject, guesses, project)
    # The project's own fields stay, but not what an earlier round wrote of this item.
    data |= {key: value for key, value in (first.kept() | notes).items() if not data.get(key)}
    data |= {key: notes[key] for key in ("guess", "gain", "ask")}
    result = label_studio.results(guesses)
    predictions = [] if result is None else [{"model_version": GUESS_VERSION, "result": result}]
    return {"data": data, "predictions": predictions}


def _doccano(asked: Sequence[Prompt], stream: BinaryIO) -> None:
    for prompt in asked:
        text = prompt.guess.text
        if prompt.subject.kind == "proportion":
            text = f"{text} Answer in a comment, such as 25%."
        record = doccano.imported(prompt.subject, text) | prompt.marks() | prompt.notes()
        stream.write(records.line(prompt.kept() | record))


def _prodigy(asked: Sequence[Prompt], stream: BinaryIO) -> None:
    for prompt in asked:
        text, tokens = prompt.guess.text, prompt.guess.tokens
        record = prodigy.imported(prompt.subject, text, prompt.dataset.task, prompt.options)
        if tokens is not None:
            record["tokens"] = prodigy.token_objects(record["text"], prodigy.spaced_edges(tokens))
        stream.write(
            records.line(record | prompt.marks() | {"meta": prompt.kept() | prompt.notes()})
        )


def _mturk(asked: Sequence[Prompt], stream: BinaryIO) -> None:
    rows = []
    for prompt in asked:
        text = prompt.subject.shown(prompt.guess.text)
        shown = {"text": text, "options": orjson.dumps(prompt.options).decode()}
        rows.append(prompt.kept() | shown | prompt.marks() | prompt.notes())
    columns = list(dict.fromkeys([*_MTURK_COLUMNS, *(key for row in rows for key in row)]))
    cells = ([_as_html(row.get(key, "")) for key in columns] for row in rows)
    write_rows([columns, *cells], stream)


def _as_html(cell: object) -> object:
    """MTurk pastes each cell into the task's page as it is."""
    if not isinstance(cell, str):
        return cell
    return _UNSAFE_IN_CSV.sub(lambda match: f"&#{ord(match[0])};", html.escape(cell))


_WRITERS: dict[str, Callable[[Sequence[Prompt], BinaryIO], None]] = {
    "label-studio": _label_studio,
    "doccano": _doccano,
    "prodigy": _prodigy,
    "mturk": _mturk,
}
TOOLS = tuple(_WRITERS)
