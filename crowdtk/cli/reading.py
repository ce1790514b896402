"""The flags that say how to read the input, and in which format to write."""

from collections.abc import Callable
from typing import Any

import click

from crowdtk.cli.options import together
from crowdtk.tasks import TASKS

_LAYOUTS = ("long", "wide", "transposed", "counts", "list", "one-hot")


def _formats(_context: click.Context, option: click.Parameter, typed: str) -> list[str]:
    from crowdtk.reading.registry import names_for

    return [name for name in names_for(option.opts[0]) if name.startswith(typed)]


def _names(flag: str, help: str) -> Callable[[Any], Any]:
    """A flag that sets the input setting of the same name to a list."""
    return click.option(
        flag,
        "input__" + flag[2:].replace("-", "_"),
        metavar="A,B",
        callback=lambda _context, _option, names: names and tuple(names.split(",")),
        help=help,
    )


def _tasks(context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> str | None:
    """The task of every question. Those of single questions become a setting of their own."""
    tasks = {}
    for each in given:
        question, _, task = each.rpartition("=")
        if task.lower() not in TASKS:
            raise click.BadParameter(f"{task!r} is not one of {', '.join(TASKS)}")
        tasks[question] = task.lower()
    general = tasks.pop("", None)
    context.params["input__tasks"] = tasks or None
    return general


options = together(
    click.option(
        "--from",
        "input__format",
        metavar="FORMAT",
        shell_complete=_formats,
        help="Read as csv, jsonl, conll, text, brat or the like.",
    ),
    *(
        click.option(
            f"--{role}-column",
            f"input__{role}_column",
            metavar="NAME",
            help=f"The column of {what}.",
        )
        for role, what in (
            ("item", "the items' ids, or several: A,B"),
            ("annotator", "the annotators' names"),
            ("label", "the answers"),
            ("text", "the texts"),
        )
    ),
    _names("--wide-columns", "The annotators' columns, if each has their own."),
    click.option(
        "--layout",
        "input__layout",
        type=click.Choice(_LAYOUTS, case_sensitive=False),
        metavar="SHAPE",
        help=f"{', '.join(_LAYOUTS[:-1])} or {_LAYOUTS[-1]}.",
    ),
    click.option(
        "--missing",
        "input__missing",
        multiple=True,
        metavar="VALUE",
        help="This cell is no vote (repeatable).",
    ),
    click.option(
        "--task",
        "input__task",
        multiple=True,
        metavar="[QUESTION=]TASK",
        callback=_tasks,
        shell_complete=lambda _context, _option, typed: [x for x in TASKS if x.startswith(typed)],
        help=f"What was asked (repeatable): {', '.join(TASKS)}.",
    ),
    click.option(
        "--span-end",
        "input__span_end",
        type=click.Choice(["inclusive", "exclusive"]),
        metavar="END",
        help="Spans' end tokens are inclusive or exclusive.",
    ),
    _names("--scale", "The grades of a rating scale, lowest first."),
    _names("--questions", "The columns or fields that each hold a question."),
    click.option(
        "--question-column",
        "input__question_column",
        metavar="NAME",
        help="The column that names each row's question.",
    ),
    _names("--keep-columns", "Copy these fields of the input to the output."),
    click.option(
        "--exclude",
        "input__exclude",
        multiple=True,
        metavar="PATTERN",
        help="Leave these annotators out (repeatable, with *).",
    ),
    click.option(
        "--predictions",
        "input__predictions",
        is_flag=True,
        default=None,
        help="Count the predictions in a tool's export as votes.",
    ),
    click.option(
        "--join",
        "input__join",
        type=click.Choice(["auto", "id", "text"]),
        help="Match items by their ids or by their texts.",
    ),
    click.option(
        "--annotator-from",
        "input__annotator_from",
        metavar="WHERE",
        help="Take names from content, file, folder[:N] or path.",
    ),
    click.option(
        "--sheet",
        "input__sheets",
        metavar="NAME",
        multiple=True,
        help="A sheet of a workbook to read (repeatable).",
    ),
    click.option(
        "--encoding", "input__encoding", metavar="NAME", help="The encoding, if it is not Unicode."
    ),
    click.option(
        "--strict",
        "input__strict",
        is_flag=True,
        default=None,
        help="Stop instead of repairing the input.",
    ),
)


def _writable(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    """Refuse a mistyped format before a long fit, and not after."""
    if name is None:
        return None
    from crowdtk.reading.registry import named

    return named(name, "--to").name


to = click.option(
    "--to",
    metavar="FORMAT",
    callback=_writable,
    shell_complete=_formats,
    help="Write jsonl, conll, csv, parquet or a tool's format.  [default: by extension]",
)
