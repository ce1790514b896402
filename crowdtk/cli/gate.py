"""`--require`, and the exit code of a run that does not meet it."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import click

from crowdtk.cli.terminal import alert, silence, tell

NOT_MET = 3

require = click.option(
    "--require",
    multiple=True,
    metavar="'PATH>=NUMBER'",
    help=f"Exit with {NOT_MET} unless a figure meets it (repeatable).",
)


@contextmanager
def gated(content: Mapping[str, Any]) -> Iterator[None]:
    """Write the outputs inside it. A closed pipe does not open the gate."""
    verdicts = content.get("requirements", ())
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        silence(sys.stdout)
    for each in verdicts:
        if each["met"]:
            tell(f"met: {_described(each)}")
        else:
            alert(f"not met: {_described(each)}")
    if not all(each["met"] for each in verdicts):
        sys.exit(NOT_MET)


def _described(verdict: Mapping[str, Any]) -> str:
    question = f" for {verdict['question']!r}" if "question" in verdict else ""
    found = verdict.get("why") or f"it is {verdict['value']:g}"
    if verdict["interval"] and "why" not in verdict:
        found += ", with a 95% interval of {:g} to {:g}".format(*verdict["interval"])
    return f"{verdict['requirement']}{question}: {found}"
