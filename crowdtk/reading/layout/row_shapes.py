"""The tables that are our own records spelled as rows, and the field that each column is."""

import re

from crowdtk.reading.join.collector import Collector
from crowdtk.reading.layout.names import known_roles
from crowdtk.reading.settings import InputSettings
from crowdtk.reading.sources.columns import column_called, plain
from crowdtk.reading.sources.fields import MEASUREMENT_KINDS
from crowdtk.reading.sources.tables import DelimitedText

JSON_FIELDS = ("choices", "tokens", "labels", "spans")

_OFFSET = re.compile(r"\d{1,8}(\.0)?|\d(\.\d+)?[eE]\+?0?[0-7]")
_TOKEN_FIELDS = {"item", "annotator", "position", "token", "text", "question"}


def shape_of(table: DelimitedText, collector: Collector) -> str | None:
    """`spans`, `tokens` or `records`; None for votes on whole items, which take a layout."""
    settings = collector.settings
    if any(column_called(each, table.columns) is None for each in settings.columns.values()):
        settings = InputSettings()  # they are for another input, or the layout will refuse them
    column_of = {field: column for column, field in fields_of(table, settings).items()}
    names = column_of.keys()
    is_whole = settings.task in ("classes", "choices", "ratings") and not is_consensus(table)
    has_spans = {"start", "end", "label"} <= names and not names.isdisjoint(("item", "text"))
    if has_spans and not is_whole and _holds_offsets(table, column_of):
        return "spans"
    if {"position", "token", "item"} <= names and ("label" in names or names <= _TOKEN_FIELDS):
        return None if settings.wide_columns else "tokens"
    is_measured = not names.isdisjoint(MEASUREMENT_KINDS) and "annotator" in names
    # Alone, a table of words under other names than ours is about those words, as its items.
    is_foreign = not {"annotator", "label"} <= set(map(plain, table.columns)) and "label" in names
    is_measured &= not (is_foreign and len(collector.order) == 1 and "item" not in names)
    lists = (table.sample_of(column_of[name]) for name in names & {"tokens", "spans"})
    has_lists = any(cell.startswith("[") for cells in lists for cell in cells)  # and not counts
    if has_lists or (
        is_measured
        and not names.isdisjoint(("label", "choices"))
        and ("value" in names or not ("item" in names or _are_items(table, column_of, collector)))
    ):
        return "records"
    is_scored = {"item", "label"} <= names and not names.isdisjoint(("confidence", "value"))
    is_mixed = {"question", "label", "choices"} <= names
    is_own = is_consensus(table) or is_mixed or (is_scored and collector.one_author)
    return "records" if is_own else None


def is_consensus(table: DelimitedText) -> bool:
    """Whether we wrote it, so that its last columns are the user's, whatever they are called."""
    names = set(table.columns)
    return (
        table.columns[0] == "item" and "annotator" not in names and {"confidence", "tied"} <= names
    )


def fields_of(table: DelimitedText, settings: InputSettings) -> dict[str, str]:
    """The field that each column becomes; empty for one that is no field of ours."""
    roles, field_of = known_roles(table.columns), {each: plain(each) for each in table.columns}
    if is_consensus(table):
        later = table.columns[table.columns.index("tied") + 1 :]
        roles, field_of = {}, field_of | {each: "" for each in later if each != "text"}
    given = {**settings.columns, "question": settings.question_column}
    for role, name in given.items():
        if name is not None and (column := column_called(name, table.columns)) is not None:
            field_of |= {each: "" for each, field in field_of.items() if field == role}
            roles = {key: each for key, each in roles.items() if each != column} | {role: column}
    named = {each: role for role, each in roles.items() if field_of[each] not in JSON_FIELDS}
    return field_of | named


def _are_items(table: DelimitedText, column_of: dict[str, str], collector: Collector) -> bool:
    """Whether words are items: each has its own text, or a crowd labels them and no other input."""
    words = [
        cell
        for kind in column_of.keys() & {"word", "phrase"}
        for cell in table.sample_of(column_of[kind])
        if cell
    ]
    has_crowd = (
        len(set(words)) < len(words) and len(set(table.sample_of(column_of["annotator"]))) > 1
    )
    has_texts = "text" in column_of and all(table.sample_of(column_of["text"]))
    return len(words) == len(table.sample) and (
        has_texts or (has_crowd and len(collector.order) < 2)
    )


def _holds_offsets(table: DelimitedText, column_of: dict[str, str]) -> bool:
    """`start` and `end` may also be the times at which someone worked."""
    cells = [cell for cell in table.sample_of(column_of["start"]) if cell]
    if not cells:
        return "surface" in table.columns or not any(table.sample_of(column_of["label"]))
    return 2 * sum(bool(_OFFSET.fullmatch(cell)) for cell in cells) >= len(cells)
