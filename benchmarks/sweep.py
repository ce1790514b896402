"""Every command on every task and format, as the input grows. It prints only the worst.

A command runs as a whole process on a small input. Its Python function runs on a usual input, and
on ten times the items, the annotators and the labels, in a process that has already started up.
All the input is simulated. `python -m benchmarks.sweep [TASK...]` runs only those tasks.
"""

import os
import pickle
import pkgutil
import resource
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import crowdtk
from benchmarks import harness
from benchmarks.shapes import Shape
from crowdtk import progress
from crowdtk.reading.registry import FORMATS
from crowdtk.tasks import TASKS, Task

GROWTH = 10
SHOWN = 6  # rows of each table
SMALL_ITEMS = 20
LEAST_SECONDS = 0.03  # below which a time is mostly noise, and so is no base for a ratio
USUAL = {
    "classes": Shape("classes", 1000, annotators=20),
    "choices": Shape("choices", 100, 16, annotators=20, labels=3),
    "ratings": Shape("ratings", 600, annotators=20, labels=5),
    "tokens": Shape("tokens", 50, 16, annotators=20, per_item=3),
    "spans": Shape("spans", 50, 16, annotators=20, per_item=3),
    "relations": Shape("relations", 50, 16, annotators=20, per_item=3),
    "text": Shape("text", 100, 12, annotators=20),
    "comparisons": Shape("comparisons", 1000, annotators=20, labels=10),
}
DIMENSIONS = ("items", "annotators", "labels")
SHORT_REPLAY = {"select.replay.steps": 2, "select.replay.repeats": 1}


class Files(NamedTuple):
    crowd: Path
    gold: Path
    out: Path
    model: Path
    page: Path


class Job(NamedTuple):
    part: str  # of a task, that it needs
    words: str  # of the command, after its name
    call: Callable[..., object]  # gets the files, and the options as keywords


# In order, since `evaluate` reads what `aggregate` or `rank` wrote.
JOBS = {
    "inspect": Job("values", "{crowd}", lambda f, **o: crowdtk.inspect(f.crowd, **o).text()),
    "convert": Job(
        "columns", "{crowd} -o {out}", lambda f, **o: crowdtk.read(f.crowd, **o).write(f.out)
    ),
    "simulate": Job(
        "simulator",
        "{gold} -o {out}",
        lambda f, **o: crowdtk.simulate_crowd(f.gold, **o).write(f.out),
    ),
    "aggregate": Job(
        "fitting", "{crowd} -o {out}", lambda f, **o: crowdtk.aggregate(f.crowd, **o).write(f.out)
    ),
    "rank": Job(
        "leaderboard", "{crowd} -o {out}", lambda f, **o: crowdtk.rank(f.crowd, **o).write(f.out)
    ),
    "evaluate": Job(
        "scoring", "{out} --gold {gold}", lambda f, **o: crowdtk.evaluate(f.out, f.gold, **o)
    ),
    "report": Job(
        "agreement",
        "{crowd} -o {page}",
        lambda f, **o: crowdtk.build_report(f.crowd, **o).write(f.page),
    ),
    "audit": Job(
        "scoring",
        "{crowd} --gold {gold}",
        lambda f, **o: crowdtk.audit_labels(f.crowd, gold=f.gold, **o),
    ),
    "compare": Job(
        "scoring",
        "{crowd} --gold {gold} --method mv",
        lambda f, settings: crowdtk.compare(
            f.crowd, gold=f.gold, settings=settings | {"compare.methods": ["mv"]}
        ),
    ),
    "train": Job(
        "training", "{crowd} -o {model}", lambda f, **o: crowdtk.train(f.crowd, **o).save(f.model)
    ),
    "predict": Job(
        "training",
        "{model} {crowd} -o {out}",
        lambda f, **o: crowdtk.load_model(f.model).predict(f.crowd, **o).write(f.out),
    ),
    "active-select": Job(
        "selection", "{crowd}", lambda f, **o: crowdtk.active_select(f.crowd, **o)
    ),
    "replay": Job(
        "selection",
        "{crowd} --gold {gold} --strategy gain --steps 2 --repeats 1",
        lambda f, settings: crowdtk.replay(
            f.crowd,
            gold=f.gold,
            settings=settings | SHORT_REPLAY | {"select.replay.strategies": ["gain"]},
        ),
    ),
}


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    silence: float  # the most CPU seconds on end with no progress bar


Costs = dict[tuple[str, str], dict[str, Cost]]  # by task and job, and then by input


def run(data: Path | None = None, tasks: Sequence[str] = tuple(TASKS)) -> None:
    _start_up()
    starts: dict[tuple[str, str], harness.Cost] = {}
    costs: Costs = {}
    with TemporaryDirectory() as folder:
        for task in map(TASKS.__getitem__, tasks):
            _measure_task(task, Path(folder, task.name), starts, costs)
    slowest = sorted(starts.items(), key=lambda each: -each[1].cpu_seconds)[:SHOWN]
    harness.table(
        f"The slowest of {len(starts)} commands on {SMALL_ITEMS} items",
        ("task", "command", "CPU seconds", "MB"),
        ((*key, cost.cpu_seconds, round(cost.megabytes)) for key, cost in slowest),
    )
    grown = [
        (*key, size, own["usual"], cost)
        for key, own in costs.items()
        for size, cost in own.items()
        if size != "usual" and "usual" in own
    ]
    rankings: Mapping[str, Callable[[Cost, Cost], float]] = {
        "The most time": lambda _, large: large.cpu_seconds,
        "The steepest growth in time": _time_ratio,
        "The steepest growth in memory": lambda usual, large: large.megabytes / usual.megabytes,
        "The longest wait with no progress bar": lambda _, large: large.silence,
    }
    header = ("task", "job", "ten times the", "CPU seconds", "ratio", "MB", "ratio", "no bar, s")
    for title, badness in rankings.items():
        worst = sorted(grown, key=lambda row: -badness(*row[3:]))[:SHOWN]
        harness.table(f"{title}, of {len(grown)}", header, (_row(*each) for each in worst))


def _measure_task(
    task: Task, folder: Path, starts: dict[tuple[str, str], harness.Cost], costs: Costs
) -> None:
    shape, jobs = USUAL[task.name], {x: job for x, job in JOBS.items() if task.has(job.part)}
    settings = {"input.task": task.name}
    paths = _written(replace(shape, items=SMALL_ITEMS), folder / "small")._asdict()
    for name, job in list(jobs.items()):
        words = [word.format_map(paths) for word in job.words.split()]
        try:
            starts[task.name, name] = harness.crowdtk(name, *words, "--task", task.name)[1]
        except RuntimeError as error:
            print(f"Left out: {name} on {task}: {str(error).strip().splitlines()[-3:-2]}")
            del jobs[name]
    grown = {x: replace(shape, **{x: GROWTH * getattr(shape, x)}) for x in DIMENSIONS}
    for size, each in {"usual": shape, **grown}.items():
        files = _written(each, folder / size)
        calls = {
            name: lambda job=job, files=files: job.call(files, settings=settings)
            for name, job in jobs.items()
        }
        if size in ("usual", "items"):
            calls |= _format_calls(task, files, settings)
        for name, call in calls.items():
            if (cost := _in_child(call)) is not None:
                costs.setdefault((task.name, name), {})[size] = cost
            else:
                print(f"Failed: {name} on {task}, {size}")


def _format_calls(task: Task, files: Files, settings: dict[str, str]) -> dict[str, Any]:
    """Writing each format that holds the task, and reading that back."""
    calls = {}
    for name, kind in FORMATS.items():
        # What is only written holds a consensus, and one format needs a tool's own project.
        if kind.writer and kind.module and kind.holds(task) and "predictions" not in name:
            path = files.out.with_name(f"{name}{''.join(kind.suffixes[:1])}")
            calls[f"write {name}"] = lambda name=name, path=path: crowdtk.read(
                files.crowd, settings=settings
            ).write(path, name)
            calls[f"read {name}"] = lambda path=path: crowdtk.read(path, settings=settings)
    return calls


def _written(shape: Shape, folder: Path) -> Files:
    others = (folder / name for name in ("out.jsonl", "model", "page.html"))
    return Files(*shape.write(folder), *others)


def _start_up() -> None:
    """Import everything, so that no function is timed with its imports."""
    for module in pkgutil.walk_packages(crowdtk.__path__, "crowdtk."):
        if not module.name.startswith(("crowdtk.__main__", "crowdtk.tools.spacy")):
            with suppress(ImportError):
                import_module(module.name)


def _in_child(call: Callable[[], object]) -> Cost | None:
    """A forked process has a peak of memory of its own."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writer, pickle.dumps(tuple(_cost(call))))
        except Exception as error:
            print(repr(error)[:200], flush=True)
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as stream:
        told = stream.read()
    os.waitpid(child, 0)
    return Cost(*pickle.loads(told)) if told else None


def _cost(call: Callable[[], object]) -> Cost:
    started = time.process_time()
    edges, depth = [started], 0  # of the stretches with no bar

    @contextmanager
    def display(_name: str, _total: int | None) -> Iterator[progress.Advance]:
        nonlocal depth
        edges.extend([time.process_time()] * (depth == 0))
        depth += 1
        try:
            yield lambda steps: None
        finally:
            depth -= 1
            edges.extend([time.process_time()] * (depth == 0))

    with progress.shown_by(display):
        call()
    edges.append(time.process_time())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    silence = max(end - start for start, end in zip(edges[::2], edges[1::2], strict=True))
    return Cost(edges[-1] - started, peak / (2**20 if sys.platform == "darwin" else 2**10), silence)


def _time_ratio(usual: Cost, large: Cost) -> float:
    return large.cpu_seconds / max(usual.cpu_seconds, LEAST_SECONDS)


def _row(task: str, job: str, size: str, usual: Cost, large: Cost) -> tuple[object, ...]:
    memory = round(large.megabytes), large.megabytes / usual.megabytes
    return task, job, size, large.cpu_seconds, _time_ratio(usual, large), *memory, large.silence


if __name__ == "__main__":
    run(tasks=sys.argv[1:] or tuple(TASKS))
