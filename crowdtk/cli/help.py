"""A command's `--help`: its own options first, and the shared ones in groups of their own."""

from typing import Any

import click

from crowdtk.cli import terminal
from crowdtk.cli.options import METHOD_HELP
from crowdtk.tasks import METHODS

_MODEL = ("method", "trust", "groups", "encoder")
_SETTINGS = ("config_files", "assignments", "seed")
_EXPLAINS_INPUT = "inspect"  # the one command that describes each input flag


class Command(click.Command):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        terminal.quiet_option(self)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.params if isinstance(each, click.Option)]
        reading = [each for each in options if (each.name or "").startswith("input__")]
        shared = [each for each in options if each.name in (*_MODEL, *_SETTINGS)]
        groups = {
            "Options": [each for each in options if each not in (*reading, *shared)],
            "Model and settings": shared,
            "Input": reading if self.name == _EXPLAINS_INPUT else [],
        }
        for title, members in groups.items():
            if rows := [row for each in members if (row := each.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows, col_max=26)
        if any(each.name == "method" and each.help == METHOD_HELP for each in options):
            with formatter.section("Methods"):
                formatter.write_dl(list(METHODS.items()))
        if reading and self.name != _EXPLAINS_INPUT:
            with formatter.section(f"Input (`crowdtk {_EXPLAINS_INPUT} --help` explains these)"):
                _write_unbroken([each.opts[0] for each in reading], formatter)


def _write_unbroken(flags: list[str], formatter: click.HelpFormatter) -> None:
    """Click's own wrapping would break a flag at its hyphen."""
    from textwrap import fill

    indent = " " * formatter.current_indent
    width = formatter.width
    text = fill(
        ", ".join(flags),
        width,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
    formatter.write(f"{text}\n")
