"""Free text: the word error rate and the time, beside crowd-kit's ROVER."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

from benchmarks import harness


def run(data: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out.jsonl"
        for folder in sorted((data / "free-text").iterdir()):
            crowd, row = folder / "crowd.jsonl", [folder.name]
            ours = [*harness.CROWDTK, "aggregate", crowd, "--task", "text", "-o", out, "--method"]
            peer = harness.calling(
                rover, crowd, out, by=os.environ.get("PEER_PYTHON", sys.executable)
            )
            for command in (peer, [*ours, "mv"], [*ours, "auto"]):
                seconds = harness.measure(command)[1].cpu_seconds
                row.append(f"{_error_rate(out, folder / 'gold.jsonl'):.3f} in {seconds:.2f} s")
            rows.append(row)
    harness.table("Free text: word error rate", ("set", "ROVER", "mv", "auto"), rows)


def rover(crowd: str, out: str) -> None:
    import pandas as pd
    from crowdkit.aggregation import ROVER

    names = {"item": "task", "annotator": "worker", "label": "text"}
    frame = pd.read_json(crowd, lines=True, dtype=False).rename(columns=names)
    found = ROVER(_words, " ".join).fit_predict(frame)
    found.rename("label").rename_axis("item").reset_index().to_json(
        out, orient="records", lines=True
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def _error_rate(predicted: Path, gold: Path) -> float:
    """By the words that ROVER is given, so that our own splitting gains nothing."""
    from rapidfuzz.distance import Levenshtein  # the peer's environment need not have it

    ours, true = (
        {each["item"]: _words(each["label"] or "") for each in map(json.loads, path.open("rb"))}
        for path in (predicted, gold)
    )
    errors = sum(Levenshtein.distance(ours.get(item, []), words) for item, words in true.items())
    return errors / sum(map(len, true.values()))
