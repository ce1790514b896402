"""The settings and flags that pin a layout, and the refusal that offers several."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

from crowdtk.errors import Source
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.sources.columns import UnclearColumnsError
from crowdtk.reading.sources.grid import Grid
from crowdtk.reading.sources.nested import POSITION

MAX_OFFERED = 12

Pins = Mapping[str, str | list[str]]  # settings of the `input` section


def pinned(layout: Layout, grid: Grid) -> Pins:
    """The settings under which the grid has this layout, whatever detection would find."""
    numbers = {name: str(number) for number, name in enumerate(grid.columns, 1)}

    def called(columns: Iterable[str | None]) -> list[str]:
        given = (each for each in dict.fromkeys(columns) if each is not None)
        return [e if e and "," not in e and not grid.is_headless else numbers[e] for e in given]

    answers = called(each.name for each in layout.answers)
    annotators = called([layout.annotator, *(each.authors for each in layout.answers)])
    pins: dict[str, str | list[str]] = {
        "layout": layout.shape if answers else "",
        "item_column": ",".join(called(each for each in layout.item if each != POSITION)),
        "text_column": ",".join(called([layout.text])),
        "annotator_column": ",".join(annotators),
        "question_column": ",".join(called([layout.question])),
    }
    if layout.shape == "tokens":
        columns = {"wide_columns": answers} if len(answers) > 1 else {"label_column": answers[0]}
        pins |= {"layout": "", "task": "tokens", **columns}
    elif layout.shape not in ("long", "list"):
        pins |= {"wide_columns": answers, "questions": layout.questions}
    elif layout.questions:
        pins["questions"] = answers
    else:
        pins["label_column"] = ",".join(answers)
    pins["missing"] = list(layout.missing)
    return {key: value for key, value in pins.items() if value}


def as_flags(pins: Pins) -> list[str]:
    """Each flag with its value, quoted for a shell."""
    flags = []
    for key, value in pins.items():
        values = [value] if isinstance(value, str) else value
        for each in values if key == "missing" else [",".join(values)]:
            space = "=" if each.startswith("-") else " "
            flags.append(f"--{key.replace('_', '-')}{space}{shlex.quote(each)}")
    return flags


class AmbiguousLayoutError(UnclearColumnsError):
    """Several readings fit the data. The remedy has a command for each."""

    readings: Sequence[tuple[str, Pins]] = ()

    @classmethod
    def among(
        cls,
        cause: str,
        readings: Sequence[tuple[str, Pins]],
        source: Source,
        command: Sequence[str] = (),
    ) -> "AmbiguousLayoutError":
        """`command` is what the user typed. Without it, a data frame's remedy is its settings."""
        lines = ["choose a reading:"]
        for meaning, pins in readings[:MAX_OFFERED]:
            if not command and source.file.startswith("<") and source.file != "<stdin>":
                remedy = f"settings={ {f'input.{key}': value for key, value in pins.items()} }"
            else:
                typed = command or ["crowdtk", "aggregate", source.file.replace("<stdin>", "-")]
                remedy = " ".join([shlex.join(typed), *as_flags(pins)])
            lines += [f"  {meaning}:", f"    {remedy}"]
        if len(readings) > MAX_OFFERED:
            lines.append("  and likewise for the other columns")
        error = cls(cause, "\n".join(lines), source)
        error.readings = readings
        return error

    def for_command(self, command: Sequence[str]) -> "AmbiguousLayoutError":
        """The same refusal, with each reading's flags added to what the user typed."""
        return self.among(self.cause, self.readings, self.source or Source(""), command)
