"""What every suite shares: timing a whole process, and printing a table of figures."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

CROWDTK = (sys.executable, "-m", "crowdtk")

# Users cache bytecode, and leave the threads of numerical libraries alone.
_UNUSUAL = ("PYTHONDONTWRITEBYTECODE", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")

# A process's peak memory starts from its parent's, so the parent has to be a small one.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
cost = time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss
print("\\n", *cost, file=sys.stderr)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # peak resident memory


Command = Sequence[str | Path]
Name = TypeVar("Name")


def measure(command: Command) -> tuple[str, Cost]:
    """Run a command to its end, as a user would; return what it printed and what it cost."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, capture_output=True, env=_environment(), check=False)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr.decode()}")
    seconds, cpu_seconds, peak = map(float, done.stderr.splitlines()[-1].split())
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return done.stdout.decode(), Cost(seconds, cpu_seconds, peak / unit)


def in_turns(commands: Mapping[Name, Command], runs: int) -> dict[Name, Cost]:
    """Each command's median cost. Taking turns spreads a change in the machine's load over all."""
    costs: dict[Name, list[Cost]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            costs[name].append(measure(command)[1])
    return {name: Cost(*map(median, zip(*own, strict=True))) for name, own in costs.items()}


def seconds_to_stop(command: Command, number: signal.Signals, after: float) -> float | None:
    """How long a command outlives a signal sent `after` so many seconds; None if it had ended."""
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=_environment(),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # background jobs ignore Ctrl-C
    ) as process:
        time.sleep(after)
        process.send_signal(number)
        sent = time.perf_counter()
        process.wait()
        return time.perf_counter() - sent if process.returncode else None


def calling(function: Callable[..., None], *arguments: object, by: str = sys.executable) -> Command:
    """The command that runs a suite's own function, which gets its arguments as text."""
    script = f"import sys, {function.__module__} as own; own.{function.__name__}(*sys.argv[1:])"
    return [by, "-c", script, *map(str, arguments)]


def in_child(function: Callable[..., None], *arguments: object) -> tuple[str, Cost]:
    return measure(calling(function, *arguments))


def crowdtk(*arguments: str | Path) -> tuple[str, Cost]:
    return measure([*CROWDTK, *arguments])


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is measured. Floats get one decimal."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _UNUSUAL}
