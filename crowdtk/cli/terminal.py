"""Messages and progress bars, on stderr."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import TextIO

import click

from crowdtk.errors import Caution, headed
from crowdtk.progress import Advance
from crowdtk.text.printable import printable as printable

_QUIET = "crowdtk.quiet"
_TICK_SECONDS = 0.5


def _set_quiet(context: click.Context, _option: click.Parameter, given: bool) -> None:
    context.meta[_QUIET] = given or is_quiet()


quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=_set_quiet,
    help="Print only warnings and errors on stderr.",
)


def is_quiet() -> bool:
    context = click.get_current_context(silent=True)
    return context is not None and context.meta.get(_QUIET, False)


def tell(message: str) -> None:
    if isinstance(message, Caution) or not is_quiet():
        alert(message)


def alert(message: str) -> None:
    """Print even under --quiet. A message that nobody reads is no reason to stop the work."""
    try:
        click.echo(printable(message), err=True)
    except OSError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Discard a broken standard stream, or Python's last flush would fail with a traceback."""
    if stream in (sys.__stdout__, sys.__stderr__):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        tell(headed(note))


@contextmanager
def progress_bar(name: str, total: int | None) -> Iterator[Advance]:
    """It shows the time alone until the first step, and ticks however long a step takes."""
    from tqdm import tqdm

    is_over = Event()
    with tqdm(
        desc=name,
        total=total,
        disable=is_quiet(),
        leave=False,
        delay=_TICK_SECONDS,
        miniters=0,
        dynamic_ncols=True,
        bar_format=None if total else "{desc}: {elapsed}",
    ) as bar:

        def advance(steps: int) -> None:
            bar.bar_format = None
            bar.update(steps)

        def tick() -> None:
            while not is_over.wait(_TICK_SECONDS):
                with suppress(OSError):
                    bar.update(0)

        (clock := Thread(target=tick, daemon=True)).start()
        try:
            yield advance
        finally:
            is_over.set()
            clock.join()
