"""The flags that mean the same in every command."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

from crowdtk.errors import UsageError
from crowdtk.tasks import METHODS

if TYPE_CHECKING:
    from crowdtk.api.run import Options

F = TypeVar("F", bound=Callable[..., Any])
METHOD_HELP = "One of the methods below.  [default: auto]"


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several click decorators as one, listed in this order."""

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path())
output = click.option(
    "-o", "--output", type=click.Path(), metavar="FILE", help="Write here instead of to stdout."
)
gold = click.option(
    "--gold", type=click.Path(), metavar="FILE", help="Gold labels, used only for scores."
)
metrics = click.option(
    "--metrics", type=click.Path(), metavar="FILE", help="Write the run's details as JSON."
)
cluster = click.option(
    "--cluster", metavar="N|ADDRESS", help="Run on Dask workers, and write to the folder of -o."
)
configuration = together(
    click.option(
        "--config",
        "config_files",
        multiple=True,
        type=click.Path(),
        metavar="FILE",
        help="A YAML file or a shipped config (repeatable).",
    ),
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="KEY=VALUE",
        help="Change a setting; see `crowdtk settings`.",
    ),
    click.option("--seed", metavar="N", help="The seed for random choices."),
)
trust = click.option(
    "--trust", multiple=True, metavar="NAME", help="This annotator is an expert (repeatable)."
)


def _groups(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]] | None:
    groups: dict[str, list[str]] = {}
    for each in given:
        name, _, members = each.partition("=")
        if not (name and members):
            raise click.BadParameter(f"{each!r} is not NAME=PATTERN,...; write it like llm=gpt-*")
        groups.setdefault(name, []).extend(member.strip() for member in members.split(","))
    return groups or None


group = click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="NAME=PATTERN,...",
    callback=_groups,
    help="These annotators share mistakes (repeatable).",
)
encoder = click.option(
    "--encoder", metavar="NAME_OR_DIR", help="Read the text with a pretrained encoder too."
)
fitting = together(
    click.option(
        "--method",
        metavar="M",
        callback=lambda _context, _option, given: given and given.lower(),
        shell_complete=lambda _context, _option, typed: [m for m in METHODS if m.startswith(typed)],
        help=METHOD_HELP,
    ),
    trust,
    group,
    encoder,
    configuration,
)


def cluster_folder(output: str | None, unsupported: Mapping[str, object]) -> str:
    """Where a run with --cluster writes. `unsupported` has the flags that it refuses."""
    for flag, value in unsupported.items():
        if value is not None:
            raise UsageError(f"{flag} does not work with --cluster", "leave out one of them")
    if output in (None, "-"):
        raise UsageError("--cluster writes one file for each input file", "add -o FOLDER/")
    return str(output)


def keywords(flags: Mapping[str, Any]) -> "Options":
    """The API's options, for a command that gathers its shared flags as `**flags`.

    A flag whose value is named `section__key` sets that setting.
    """
    from crowdtk.config import SECTIONS, assignment

    given = {
        name.replace("__", "."): value for name, value in flags.items() if value not in (None, ())
    }
    files, settings = given.pop("config_files", ()), dict[str, Any]()
    for key, value in [*map(assignment, given.pop("assignments", ())), *given.items()]:
        earlier = settings.pop(key, None)  # a key that is set again moves to the end
        is_section = key in SECTIONS and isinstance(earlier, dict) and isinstance(value, dict)
        settings[key] = earlier | value if is_section else value
    return {"settings": settings, "config": files}
