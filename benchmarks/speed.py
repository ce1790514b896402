"""Our time and memory beside crowd-kit's and CRFsuite's, and the time to start.

crowd-kit runs in the interpreter that PEER_PYTHON names, or else in this one.
"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.harness import CROWDTK, Command, Cost, calling, crowdtk, in_turns, measure, table

VOTES = 2_000_000
CRFSUITE_ITERATIONS = 100
RUNS = 5  # of each program but crowd-kit, which takes long enough to be steady
STARTS = 25
SAMPLE = Path(__file__).parent.parent / "data_samples" / "ann.conll"
PEER_PYTHON = os.environ.get("PEER_PYTHON", sys.executable)
COST = ("seconds", "CPU seconds", "MB")


def run(data: Path) -> None:
    from benchmarks.crowds import write_votes

    with TemporaryDirectory() as name:
        folder = Path(name)
        table(
            f"{VOTES:,} simulated votes, from file to file: medians of {RUNS}",
            ("program", "input", *COST, "crowd-kit's time / this", "its CPU / this"),
            _classes(folder),
        )
        table(
            "ner-mturk: all of Sembler, and one plain CRF on the vote with the same features",
            ("program", *COST),
            _sequences(data / "ner-mturk" / "crowd.conll", folder),
        )
        ten_rows = write_votes(folder / "ten.csv", 10)
        table(f"Starting: medians of {STARTS}", ("command", *COST), _starts(ten_rows))


def _classes(folder: Path) -> Iterator[tuple[str, ...]]:
    from benchmarks.crowds import write_votes

    votes = {"CSV": write_votes(folder / "votes.csv", VOTES), "JSONL": folder / "votes.jsonl"}
    crowdtk("convert", votes["CSV"], "-o", folder / "sorted.jsonl")
    lines = (folder / "sorted.jsonl").read_bytes().splitlines(keepends=True)
    Random(0).shuffle(lines)  # as the CSV's rows are
    votes["JSONL"].write_bytes(b"".join(lines))
    _, peer = measure(calling(crowd_kit, votes["CSV"], folder / "peer.csv", by=PEER_PYTHON))
    commands: dict[tuple[str, str], Command] = {}
    for method, kind in (("ir", "CSV"), ("ir", "JSONL"), ("auto", "CSV")):
        options = "--method", method, "-o", folder / f"{method}.{kind.lower()}"
        commands[f"crowdtk, `{method}`", kind] = [*CROWDTK, "aggregate", votes[kind], *options]
    costs = {("crowd-kit, `DawidSkene`", "CSV"): peer, **in_turns(commands, RUNS)}
    for (name, kind), cost in costs.items():
        ratios = peer.seconds / cost.seconds, peer.cpu_seconds / cost.cpu_seconds
        yield name, kind, *_cells(cost), *(f"{each:.1f}" for each in ratios)
    _check_same_labels(folder / "peer.csv", folder / "ir.csv")


def _check_same_labels(*outputs: Path) -> None:
    """The times are comparable only if both programs did the same job."""
    theirs, ours = (
        dict(line.split(",")[:2] for line in path.read_text().splitlines()[1:]) for path in outputs
    )
    same = len(theirs.items() & ours.items()) / len(theirs.keys() | ours.keys())
    print(f"\n`ir` and crowd-kit give the same label to {same:.2%} of the items.")


def _sequences(crowd: Path, folder: Path) -> Iterator[tuple[str, ...]]:
    vote, output = folder / "vote.jsonl", folder / "consensus"
    crowdtk("aggregate", crowd, "--method", "mv", "-o", vote)
    commands = {
        "crowdtk, `sembler`": [*CROWDTK, "aggregate", crowd, "--method", "sembler", "-o", output],
        f"python-crfsuite, {CRFSUITE_ITERATIONS} iterations": calling(crfsuite, vote, output),
    }
    return ((name, *_cells(cost)) for name, cost in in_turns(commands, RUNS).items())


def _starts(ten_rows: Path) -> Iterator[tuple[str, ...]]:
    program = Path(sys.executable).with_name("crowdtk")
    commands = {
        "`crowdtk --help`": [program, "--help"],
        "a CSV file of ten rows": [program, "aggregate", ten_rows],
        "the sample with `mv`": [program, "aggregate", SAMPLE, "--method", "mv"],
        "the sample with `auto`": [program, "aggregate", SAMPLE],
    }
    return ((name, *_cells(cost)) for name, cost in in_turns(commands, STARTS).items())


def _cells(cost: Cost) -> tuple[str, str, str]:
    return f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", f"{cost.megabytes:.0f}"


# Each of the rest runs in a process of its own.


def crowd_kit(votes: str, output: str) -> None:
    """At its defaults, writing the labels alone. We write the probabilities too."""
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    DawidSkene().fit_predict(pd.read_csv(votes)).to_csv(output)


def crfsuite(vote: str, output: str) -> None:
    import pycrfsuite

    from crowdtk.text.features import DEFAULT_TEMPLATES, attribute_names

    trainer = pycrfsuite.Trainer(verbose=False)
    for record in map(json.loads, Path(vote).read_bytes().splitlines()):
        trainer.append(attribute_names(record["tokens"], DEFAULT_TEMPLATES), record["labels"])
    trainer.set_params({"max_iterations": CRFSUITE_ITERATIONS})
    trainer.train(output)
