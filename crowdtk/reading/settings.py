"""The settings of the `input` section."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from crowdtk.errors import UsageError
from crowdtk.settings import setting
from crowdtk.tasks import TASKS

if TYPE_CHECKING:
    TaskName = str
    TaskOrAuto = str
else:
    TaskName = Literal[tuple(TASKS)]
    TaskOrAuto = Literal[("auto", *TASKS)]

NO_COLUMN = "#none"  # says that no column holds the items' ids, or the annotators' names


@dataclass(frozen=True)
class InputSettings:
    """How to read the input, where its content does not tell."""

    format: str | None = setting(None, "The format of every input, in place of detection.")
    encoding: str | None = setting(None, "The encoding of files that have no byte-order mark.")
    sheets: tuple[str, ...] = setting((), "The sheets of a workbook to read.")
    strict: bool = setting(False, "Stop with an error instead of repairing the input.")
    task: TaskOrAuto = setting(
        "auto", "The kind of answer. With choices, an annotator's rows for one item add up."
    )
    tasks: Mapping[str, TaskName] = setting({}, "The tasks of single questions, by their names.")
    scheme: Literal["auto", "plain", "bio", "iob1", "bioes", "bilou", "bmes"] = setting(
        "auto", "The scheme by which token tags mark spans."
    )
    layout: Literal["auto", "long", "wide", "transposed", "counts", "list", "one-hot"] = setting(
        "auto", "The shape of a table or of JSON records."
    )
    missing: tuple[str, ...] = setting((), "The cells that mean that no vote was given.")
    questions: tuple[str, ...] = setting(
        (), "The columns or controls that each hold a question of their own; `*` reads them all."
    )
    question_column: str | None = setting(None, "The column that names each row's question.")
    scale: tuple[str, ...] = setting((), "The grades of a rating scale, from lowest to highest.")
    keep_columns: tuple[str, ...] = setting((), "Fields of the input to copy to the output.")
    exclude: tuple[str, ...] = setting((), "Annotators to leave out; `*` matches any text.")
    aliases: Mapping[str, str] = setting({}, "Maps an annotator's other names to their usual one.")
    item_column: str | None = setting(None, "The column or field that identifies the item.")
    annotator_column: str | None = setting(None, "The column or field that names the annotator.")
    label_column: str | None = setting(None, "The column, field or question that holds the answer.")
    text_column: str | None = setting(None, "The column or field that holds the text or token.")
    wide_columns: tuple[str, ...] = setting(
        (), "The annotators' columns, in a table that has a column for each annotator."
    )
    span_end: Literal["auto", "inclusive", "exclusive"] = setting(
        "auto", "Whether the end of a span that counts tokens is its last token or the next one."
    )
    choice_separator: str | None = setting(
        None, "The character between several choices in one cell."
    )
    empty: Literal["auto", "nothing", "unseen"] = setting(
        "auto", "What an empty answer means, in exports that list documents nobody opened."
    )
    join: Literal["auto", "id", "text"] = setting(
        "auto", "Whether items are matched by their ids or by their texts."
    )
    annotator_from: str = setting(
        "auto",
        "Where annotators' names come from: auto, content, file, folder, path, or folder:N for "
        "the Nth folder above each file.",
    )
    statuses: Mapping[str, Literal["approved", "submitted", "rejected", "withdrawn"]] = setting(
        {}, "What each unusual word in a status column means."
    )
    export_gold: Literal["score", "trust"] = setting(
        "score", "Whether gold inside an export only scores, or counts as the expert `gold`."
    )
    predictions: bool = setting(
        False, "Count the predictions in a tool's export as votes, with each model as an annotator."
    )
    relations: bool = setting(
        True, "Read relations, attributes and discontinuous spans. If false, only plain spans."
    )
    symmetric: tuple[str, ...] = setting((), "The types of relation that have no direction.")
    labels: tuple[str, ...] = setting((), "Labels or span types to keep even if nobody used them.")
    rename: Mapping[str, str] = setting(
        {}, "New names for labels or span types. Equal names merge; an empty name drops the label."
    )

    @property
    def columns(self) -> dict[str, str]:
        """The columns that are named, by role."""
        roles = ("item", "annotator", "label", "text")
        named = (self.item_column, self.annotator_column, self.label_column, self.text_column)
        return {
            role: name
            for role, name in zip(roles, named, strict=True)
            if name and name != NO_COLUMN
        }

    @property
    def names_a_shape(self) -> bool:
        """Whether they say how the answers are laid out, beyond one column for each role."""
        return self.layout != "auto" or bool(self.wide_columns or self.questions)

    @property
    def names_a_layout(self) -> bool:
        is_stated = NO_COLUMN in (self.item_column, self.annotator_column)
        return self.names_a_shape or is_stated or bool(self.columns or self.question_column)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|content|file|path|folder(:[1-9]\d?)?", self.annotator_from):
            remedy = "use auto, content, file, folder, path, or folder:N for the Nth folder above"
            raise UsageError(f"annotators cannot be named by {self.annotator_from!r}", remedy)
        try:
            if self.encoding is not None:
                codecs.lookup(self.encoding)
                b"text".decode(self.encoding, "replace")
        except (LookupError, ValueError):
            remedy = "use a name such as utf-8, cp1252 or gbk"
            raise UsageError(f"unknown encoding {self.encoding!r}", remedy) from None
