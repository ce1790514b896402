"""Awkward shapes of input, many labels, stopping and refusals."""

import json
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CROWDTK, Cost, crowdtk, measure, seconds_to_stop, table
from benchmarks.shapes import Project, Shape

AWKWARD = {
    "One document of 200,000 tokens": Shape("spans", 1, 200_000, annotators=3, per_item=3),
    "100,000 annotators, two votes each": Shape("classes", 40_000, annotators=100_000),
    "1,000 classes, 30,000 votes": Shape("classes", 10_000, per_item=3, labels=1000),
    "100 span types, 250 sentences": Shape("tokens", 250, 20, per_item=3, labels=100),
    "One annotator, 5,000 documents": Shape("classes", 5000, 20, annotators=1, per_item=1),
    "No overlap, 1,000 sentences": Shape("tokens", 1000, 20, per_item=1),
}
ON_AWKWARD = {
    "aggregate": "aggregate {crowd} --gold {gold} --metrics {json} -o {out}",
    "report --method mv": "report {crowd} --method mv -o {page}",
}
_THREE = {"annotators": 3, "per_item": 3}
MANY_LABELS = {
    "10,000 tokens, 3 annotators, 20 span types": Shape("tokens", 500, 20, labels=20, **_THREE),
    "10,000 tokens, 3 annotators, 200 span types": Shape("tokens", 500, 20, labels=200, **_THREE),
    "40,000 tokens, 3 annotators, 50 span types": Shape("tokens", 2000, 20, labels=50, **_THREE),
    "4,000 items, 2,000 classes": Shape("classes", 4000, labels=2000),
    "20,000 annotators, one answer each, 500 classes": Shape(
        "classes", 4000, annotators=20_000, labels=500
    ),
}
LARGE_FITS = {
    "50,000 documents, 20 classes": Shape("classes", 50_000, 50, labels=20),
    "20,000 sentences, 10 span types": Shape("tokens", 20_000, 20, labels=10),
}
SIGNALS = (signal.SIGINT, signal.SIGTERM)
MOMENTS = (0.2, 0.4, 0.6, 0.8)  # at which to signal, as shares of the whole run
# Runs a command that must be refused, and prints the last line of what it said.
_REFUSED = """
import subprocess, sys
done = subprocess.run([sys.executable, "-m", "crowdtk", *sys.argv[1:]], stderr=-1, text=True)
print(done.stderr.splitlines()[-1].rpartition(": ")[2])
sys.exit(done.returncode != 1)
"""


def run(data: Path) -> None:
    """All the input but pico is simulated."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table(
            "Awkward shapes",
            ["input", *(f"`{command}`, {unit}" for command in ON_AWKWARD for unit in ("s", "MB"))],
            _awkward(folder),
        )
        table(
            "Many labels, with the default method",
            ["input", "s", "CPU s", "MB", "score", "`train`, s", "`train`, MB", "model, MB"],
            _many_labels(data, folder),
        )
        table(
            f"Seconds to stop, at worst over {len(MOMENTS)} moments of the run",
            ["input", "whole run", *(each.name for each in SIGNALS), "files left"],
            _stopping(folder),
        )
        table("Refusals", ["input", "s", "message"], _refusals(folder))


def _awkward(folder: Path) -> Iterator[list[object]]:
    for name, shape in AWKWARD.items():
        project = shape.write(folder)
        costs = [_cost(command, project) for command in ON_AWKWARD.values()]
        yield [name, *(each for cost in costs for each in (cost.seconds, round(cost.megabytes)))]


def _many_labels(data: Path, folder: Path) -> Iterator[list[object]]:
    projects = {name: each.write(folder / name) for name, each in MANY_LABELS.items()}
    projects["pico"] = Project(data / "pico" / "crowd.jsonl", data / "pico" / "gold.jsonl")
    out, model = folder / "out.jsonl", folder / "model"
    for name, (crowd, gold) in projects.items():
        _, cost = crowdtk("aggregate", crowd, "-o", out)
        scores = json.loads(crowdtk("evaluate", out, "--gold", gold, "--json")[0])
        _, training = crowdtk("train", crowd, "-o", model)
        yield [
            name,
            *(cost.seconds, cost.cpu_seconds, round(cost.megabytes)),
            100 * scores[scores["metric"]],
            *(training.seconds, round(training.megabytes), model.stat().st_size / 2**20),
        ]


def _stopping(folder: Path) -> Iterator[list[object]]:
    (outputs := folder / "stopped").mkdir()
    out = outputs / "out.jsonl"
    for name, shape in LARGE_FITS.items():
        command = [*CROWDTK, "aggregate", shape.write(folder).crowd, "-o", out]
        whole, worst = measure(command)[1].seconds, []
        for number in SIGNALS:
            waits = (seconds_to_stop(command, number, share * whole) for share in MOMENTS)
            worst.append(f"{max(each for each in waits if each is not None):.2f}")
        yield [name, whole, *worst, len({*outputs.iterdir()} - {out})]


def _refusals(folder: Path) -> Iterator[list[object]]:
    comments = (f"i{n // 3},a{n % 3},My own remark number {n}\n" for n in range(1_000_000))
    endless = [
        {"item": "i", "annotator": "ann", "text": "a" * 80 + "b", "label": "x"},
        {"annotator": "ann", "regex": "(a|a)+$", "label": "x"},
    ]
    inputs = {
        "A million rows with free text as the label": "item,annotator,label\n" + "".join(comments),
        "A regex that backtracks without end": "\n".join(map(json.dumps, endless)),
    }
    for name, content in inputs.items():
        (path := folder / "refused").write_text(content)
        said, cost = measure([sys.executable, "-c", _REFUSED, "aggregate", path])
        yield [name, cost.seconds, said.partition(";")[0].strip().replace("|", r"\|")]


def _cost(command: str, project: Project) -> Cost:
    names = {"out": f"out{project.crowd.suffix}", "json": "run.json", "page": "page.html"}
    paths = {key: project.crowd.with_name(name) for key, name in names.items()}
    paths |= project._asdict() | {"model": project.crowd.with_name("model")}
    return crowdtk(*(word.format_map(paths) for word in command.split()))[1]
