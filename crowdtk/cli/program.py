"""The `crowdtk` command: finds the subcommand, and turns every failure into a message."""

import errno
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from io import StringIO
from typing import Any, NoReturn

import click

from crowdtk import __version__, progress
from crowdtk.cli.choosing import can_choose, chosen_flags
from crowdtk.cli.terminal import alert, progress_bar, quiet_option, silence, tell
from crowdtk.errors import CrowdtkError, suggest

# Each is the `command` of the module with its name. Those modules import the library inside
# their functions, so that --help never waits for numpy.
_JOBS = {
    "Make one result from several annotators' answers": ("inspect", "aggregate", "rank", "convert"),
    "Measure the result and the annotators": ("report", "audit", "evaluate"),
    "Train a model and use it": ("train", "predict"),
    "Decide what to label next": ("active-select", "replay"),
    "Try methods and settings": ("compare", "simulate", "settings"),
}
COMMANDS = tuple(name for names in _JOBS.values() for name in names)
_TYPED = "crowdtk.command"


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"crowdtk.cli.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, names in _JOBS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            rows = [
                (name.ljust(width), each.get_short_help_str(200)) for name, each in commands if each
            ]
            with formatter.section(job):
                formatter.write_dl(rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"no command {args[0]!r}; {suggest(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = ["crowdtk", *args]
        with _failures_told(ctx.meta[_TYPED]):  # --help and --version print from here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        display = progress_bar if sys.stderr.isatty() else None
        with _failures_told(ctx.meta[_TYPED]), progress.shown_by(display), progress.told_to(tell):
            result = super().invoke(ctx)
            sys.stdout.flush()
        return result


@click.group(
    cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@quiet_option
@click.version_option(__version__, prog_name="crowdtk")
def program() -> None:
    """Turn several annotators' answers into one trustworthy set of labels.

    \b
    Example:
      crowdtk aggregate ann.conll -o consensus.conll
    """


def _fail(message: str, code: int) -> NoReturn:
    alert(message)
    sys.exit(code)


@contextmanager
def _failures_told(typed: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except CrowdtkError as fault:
        if can_choose(fault):
            if (flags := chosen_flags(fault, typed)) is None:
                sys.exit(fault.exit_code)
            program([*typed[1:], *flags], prog_name=typed[0])
        error = fault.for_command(typed)
        _fail(str(error) if error.source else f"error: {error}", error.exit_code)
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:  # it may quote an argument, and stderr may be broken
        error.show(message := StringIO())
        _fail(message.getvalue().rstrip(), error.exit_code)
    except BrokenPipeError:
        silence(sys.stdout)
        sys.exit(0)
    except OSError as error:
        silence(sys.stdout)
        if error.errno == errno.EBADF:
            _fail("error: stdin or stdout is closed; name the input and output files", 1)
        _fail(f"{error.filename or 'error'}: {error.strerror or error}", 1)
    except MemoryError:
        _fail("error: out of memory; split the input, or see the limits in the manual", 1)
