"""Tables with a token on each row, in the order of the text."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from crowdtk.data.answers import Answer
from crowdtk.data.labels import split_tag
from crowdtk.reading.conll.sentences import UNSEEN_TAG
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout import names
from crowdtk.reading.layout.layout import AnswerColumn, Layout
from crowdtk.reading.layout.long import named_label
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.layout.wide import find_wide
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.grid import Grid
from crowdtk.reading.sources.nested import joined_id
from crowdtk.tasks.tokens.answer import Tags

_TOKEN = ("token", "word", "form", "tokens", "words")
_UNIT = frozenset(("sentence", "sent", "doc", "document", "item", "tweet", "utterance", "text"))


def find_tokens(survey: Survey) -> Layout | None:
    """The layout's text is the token, and its item the sentence."""
    task = survey.settings.task
    called = [name for wanted in _TOKEN for name in survey.columns if plain(name) == wanted]
    token = survey.text if task == "tokens" and survey.text else next(iter(called), None)
    if token is None or task not in ("auto", "tokens") or survey.columns[token].is_prose:
        return None
    spare = survey.spare(Layout(text=token))
    units = [each.name for each in spare if each.has(_UNIT) and not each.is_unique]
    units = [name for name in units if not survey.columns[name].is_prose] or units
    people = [each.name for each in spare if names.names_a(each.name, names.ANNOTATOR)]
    annotator = next(
        (e for e in [*survey.annotators, *people] if not _has_spans(survey.columns[e])), None
    )
    layout = Layout("tokens", survey.item or tuple(units), token, annotator)
    columns = _tag_columns(survey, layout)
    is_running = (
        bool(layout.item) and plain(token) == "token" and not survey.settings.names_a_layout
    )
    if not columns or not (task == "tokens" or is_running or all(map(_has_spans, columns))):
        return None
    if len(columns) > 1 and annotator is not None:
        readings = [
            (f"{e.name!r} is the tag", replace(layout, answers=(AnswerColumn(e.name),)))
            for e in columns
        ]
        raise survey.refusal("several columns could be the tag", readings)
    answers = tuple(AnswerColumn(each.name, each.name * (len(columns) > 1)) for each in columns)
    return replace(layout, answers=answers, missing=survey.settings.missing)


def add_tokens(grid: Grid, layout: Layout, kept: Mapping[str, str], collector: Collector) -> None:
    def cells(name: str | None) -> list[str]:
        if name is None:
            return [""] * len(grid)
        return list(map(grid.columns[name].names.__getitem__, grid.columns[name].codes.tolist()))

    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, key in enumerate(zip(_sentences(grid, layout), cells(layout.annotator), strict=True)):
        groups[key].append(row)
    tokens, unseen = cells(layout.text), {"", UNSEEN_TAG, *layout.missing}
    tags = {each: cells(each.name) for each in layout.answers}
    own = {name: cells(column) for name, column in kept.items()}
    places = [name for name in grid.columns if plain(name) == "position"]
    order = Profile("", grid.columns[places[0]]).numbers(np.arange(len(grid))) if places else None
    for (item, annotator), rows in groups.items():
        rows = rows if order is None else sorted(rows, key=order.item)
        for column, said in tags.items():
            answer = Answer(item, column.heading or annotator or None, source=grid.source(rows[0]))
            answer.tokens = [tokens[row] for row in rows]
            labels = [None if said[row] in unseen else said[row] for row in rows]
            answer.value = Tags(labels)
            answer.kept = {name: values[rows[0]] for name, values in own.items()} or None
            collector.add(answer)


def _tag_columns(survey: Survey, layout: Layout) -> list[Profile]:
    if survey.wide or survey.label:
        return survey.profiles(survey.wide or filter(None, [survey.find(survey.label or "")]))
    spans = [each for each in survey.may_answer(layout) if _has_spans(each)]
    if entities := [each for each in spans if "b-np" not in each.labels and len(each.labels) > 1]:
        return [each for each in spans if each in entities or len(each.labels) == 1]
    wide = None if layout.annotator else find_wide(survey, layout)
    if wide is not None and not wide.questions:
        return survey.profiles(each.name for each in wide.answers)
    named = named_label(survey, layout)
    return (
        [named] if named else survey.may_answer(layout)[:1] * (len(survey.may_answer(layout)) == 1)
    )


def _has_spans(column: Profile) -> bool:
    tags = {cell for cell in column.cells.names[:2000] if cell not in ("", UNSEEN_TAG)}
    return bool(tags) and all(tag == "O" or (len(tag) > 2 and split_tag(tag)) for tag in tags)


def _sentences(grid: Grid, layout: Layout) -> list[str]:
    """[rows] An id may stand on a sentence's first row only. Without ids, a blank line ends one."""
    if not layout.item:
        return list(map(str, np.cumsum(np.diff(grid.lines, prepend=-1) > 1).tolist()))
    parts = []
    for name in layout.item:
        cells = grid.columns[name]
        stated = np.maximum.accumulate(np.where(cells.blank, 0, np.arange(len(grid))))
        parts.append([cells.names[code] for code in cells.codes[stated].tolist()])
    return list(map(joined_id, zip(*parts, strict=True)))
