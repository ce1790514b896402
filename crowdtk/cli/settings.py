"""`crowdtk settings`."""

from typing import Any

import click

from crowdtk.cli import options
from crowdtk.cli.help import Command
from crowdtk.cli.outputs import guard
from crowdtk.cli.terminal import printable
from crowdtk.errors import UsageError, suggest


@click.command("settings", cls=Command)
@click.argument("sections", metavar="[SECTION...]", nargs=-1)
@options.output
@options.configuration
def command(sections: tuple[str, ...], output: str | None, **flags: Any) -> None:
    """Print settings as commented YAML, ready to edit and pass to --config.

    A SECTION is a method's name, or another top-level key of the output, such as input. Without
    one, all are printed.

    \b
    Examples:
      crowdtk settings sembler -o mine.yaml
      crowdtk settings pan --config pan-paper
    """
    from crowdtk.config import SECTIONS, load_config, sections_of
    from crowdtk.files import atomic_write
    from crowdtk.settings_text import commented
    from crowdtk.tasks import METHODS

    for name in sections:
        if name not in SECTIONS:
            raise UsageError(f"no section is named {name!r}", suggest(name, SECTIONS))
    guard({"-o": output}, reads_config=bool(sections))  # all sections may replace their own file
    methods = [name for name in sections if name in METHODS]
    given = options.keywords(flags | {"method": methods[0] if methods else None})
    config = load_config(given.get("config"), given["settings"], home=sections)
    blocks = [commented(config.run)] if methods or not sections else []
    shown = [each for name in sections for each in (sections_of(name) or [name])]
    blocks += [commented(config.named(name), name) for name in dict.fromkeys(shown or SECTIONS)]
    with atomic_write(output) as stream:
        stream.write(printable("\n".join(blocks)).encode())
