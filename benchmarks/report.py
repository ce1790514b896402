"""The report: annotator quality against the gold, published agreement, and the page's cost."""

import json
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.harness import crowdtk, table
from benchmarks.shapes import Shape

OPENINGS = 3
PAGES = ("votes/relevance/votes.csv", "ner-mturk/crowd.conll", "pico/crowd.jsonl")
SHAPES = (Shape("classes", 40_000, labels=10), Shape("spans", 2_000, tokens=30, labels=4))
GROWN = ("items", "annotators", "labels")


def run(data: Path) -> None:
    table(
        "Estimated annotator quality against their F1 on ner-mturk's gold",
        ["method", "annotators", "rank correlation", "mean error", "flagged", "best flagged F1"],
        _quality(data / "ner-mturk"),
    )
    table(
        "Agreement on real exports", ["figure", "published", "ours"], _agreement(data / "exports")
    )
    table(
        "The page, with --method mv so that no fit is timed",
        ["data", "items", "in the page", "MB", "to write, s", "to open, s", "at the queue, s"],
        [_page(data / name) for name in PAGES],
    )
    table(
        "The CPU time of a page with --method mv, and its growth with ten times the input",
        ["task", "CPU, s", *(f"10x {each}" for each in GROWN)],
        map(_growth, SHAPES),
    )


def _report(*arguments: str | Path) -> Any:
    return json.loads(crowdtk("report", *arguments, "--json")[0])


def _quality(folder: Path) -> Iterator[list[object]]:
    for method in ("auto", "ir", "mv"):
        found = _report(folder / "crowd.conll", "--gold", folder / "gold.conll", "--method", method)
        gold = {name: each["score"] for name, each in found["gold"]["annotators"].items()}
        people = [each for each in found["annotators"] if each["annotator"] in gold]
        errors = [abs(each["reliability"] - gold[each["annotator"]]) for each in people]
        flagged = [gold[each["annotator"]] for each in people if each["spam_evidence"]]
        yield [
            method,
            len(people),
            f"{found['gold']['rank_correlation']:.3f}",
            100 * sum(errors) / len(errors),
            len(flagged),
            100 * max(flagged) if flagged else "-",
        ]


def _agreement(exports: Path) -> Iterator[list[object]]:
    brat = _report(exports / "brat", "--method", "mv")["agreement"]["overall"]
    yield ["brat, mean pairwise span F1", "0.890", f"{brat['span_f1']['value']:.3f}"]
    pairs = _report(exports / "prodigy" / "presto.jsonl", "--method", "mv")["agreement"]["pairs"]
    kappas = sorted(f"{pair['cohen_kappa']['value']:.4f}" for pair in pairs)
    yield ["Prodigy, Cohen's kappas", "0.6508, 0.6752, 0.7241", ", ".join(kappas)]


def _page(crowd: Path) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        _, cost = crowdtk("report", crowd, "--method", "mv", "-o", page)
        embedded = page.read_text("utf-8").partition('"application/json">')[2]
        (found,) = json.loads(embedded.partition("</script>")[0])["questions"]
        held = len(found["queue"]) + len(found["others"])
        row = [crowd.parent.name, found["items"], held, page.stat().st_size / 1e6]
        if find_spec("playwright") is None:
            return [*row, cost.seconds, *["needs crowdtk[browser]"] * 2]
        opening = [f"{_seconds_to_open(page.as_uri() + at):.2f}" for at in ("", "#review")]
        return [*row, cost.seconds, *opening]


def _growth(shape: Shape) -> list[object]:
    def seconds(each: Shape) -> float:
        with tempfile.TemporaryDirectory() as folder:
            crowd, page = each.write(Path(folder)).crowd, Path(folder, "report.html")
            return crowdtk("report", crowd, "--method", "mv", "-o", page)[1].cpu_seconds

    grown: list[dict[str, Any]] = [{name: 10 * getattr(shape, name)} for name in GROWN]
    small, *large = (seconds(replace(shape, **each)) for each in ({}, *grown))
    return [shape.task, small, *(f"{each / small:.1f}x" for each in large)]


def _seconds_to_open(address: str) -> float:
    """From asking a new tab for the page to its first painted frame; the median of a few."""
    from playwright.sync_api import sync_playwright

    seconds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for _ in range(OPENINGS):
            tab = browser.new_page()
            started = time.perf_counter()
            tab.goto(address)
            tab.wait_for_selector("main .card")
            tab.evaluate(
                "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
            )
            seconds.append(time.perf_counter() - started)
            tab.close()
    return median(seconds)
