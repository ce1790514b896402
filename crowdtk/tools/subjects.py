"""What a task asks about, in a form that survives its trip through an annotation tool.

Every tool keeps a task's unknown fields and exports them again, so one string does it:
`item:s1`, `word:sunny`, `phrase:New York` or `proportion:positive`.
"""

from typing import Literal, NamedTuple

FIELD = "crowdtk"
QUESTION_FIELD = "crowdtk_question"  # which of several questions, where a tool has one control
TASK_FIELDS = (FIELD, QUESTION_FIELD, "question", "options", "guess", "gain", "ask")

Kind = Literal["item", "word", "phrase", "proportion"]
KINDS: tuple[Kind, ...] = ("item", "word", "phrase", "proportion")


class Subject(NamedTuple):
    kind: Kind
    name: str  # an item's id, a word, a phrase, or the class whose share is asked for

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"

    def shown(self, text: str | None) -> str:
        """Tools need a text, so the subject stands in where an item has none."""
        return str(self) if text is None else text

    @classmethod
    def parse(cls, field: object) -> "Subject | None":
        if isinstance(field, str):
            for kind in KINDS:
                if field.startswith(f"{kind}:"):
                    return cls(kind, field[len(kind) + 1 :])
        return None
