"""`python -m benchmarks.reproduce DATA OUT [PART...]`: the Sembler and PAN papers' experiments.

Each part runs crowdtk's own commands, leaves their files in OUT, and rewrites its tables and
plots in benchmarks/results/reproduction.md.
"""

import argparse
import json
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.harness import crowdtk
from crowdtk.experiments.comparison import MethodComparison
from crowdtk.experiments.plots import Line, line_plot
from crowdtk.experiments.presentation import curves

PAGE = Path(__file__).parent / "results" / "reproduction.md"
SEEDS = range(2)  # one draw of RS has a standard deviation of 2 points

SEQUENCE_METHODS = {
    "rs": "RS",
    "mv-paper": "MV",
    "sembler-paper": "Sembler",
    "mv": "`mv`",
    "sembler": "`sembler`",
    "auto": "`auto`",
}
# The Sembler paper's Table 3: F1 of RS, MV and Sembler, by annotators and expertise.
TABLE_3 = {
    (6, 0.2): (31.2, 47.7, 58.2),
    (6, 0.4): (50.4, 74.8, 80.6),
    (6, 0.6): (68.3, 94.8, 96.2),
    (8, 0.2): (27.3, 42.4, 48.7),
    (8, 0.4): (47.5, 79.7, 84.9),
    (8, 0.6): (66.8, 94.7, 96.8),
    (10, 0.2): (27.9, 45.0, 55.7),
    (10, 0.4): (49.9, 75.0, 83.1),
    (10, 0.6): (69.7, 96.8, 98.3),
}
# Its Table 2: the same three on tweets, by entity type.
TABLE_2 = {"ORG": (25.2, 20.0, 32.4), "PER": (52.8, 62.1, 65.9), "LOC": (55.3, 66.4, 68.5)}


def table_3(data: Path, out: Path) -> str:
    rows, random_gaps, margins = [], [], []
    for (annotators, expertise), printed in TABLE_3.items():
        runs = _simulated_genes(data, out, annotators, expertise)
        means = {method: 100 * fmean(scores) for method, scores in runs.items()}
        rows.append([annotators, expertise, *_beside(means.values(), printed)])
        random_gaps.append(abs(means["rs"] - printed[0]))
        margins.append(means["sembler"] - printed[2])
    return (
        _table(["K", "p", *SEQUENCE_METHODS.values()], rows)
        + f"\n\nRS is at most {max(random_gaps):.1f} points from the paper's. Default `sembler` "
        f"reaches the paper's Sembler in {sum(each >= 0 for each in margins)} of {len(margins)} "
        f"cells, by margins of {min(margins):+.1f} to {max(margins):+.1f}."
    )


def figure_1(data: Path, out: Path) -> str:
    levels = (0.2, 0.4, 0.6, 0.8)
    runs = [_simulated_genes(data, out, 5, expertise) for expertise in levels]
    lines = []
    for method in SEQUENCE_METHODS:
        scores = [each[method] for each in runs]
        spread = [(min(each), max(each)) for each in scores]
        lines.append(Line(method, levels, list(map(fmean, scores)), spread))
    subtitle = f"Five simulated annotators; bands span {len(SEEDS)} seeds"
    return _plot("sembler-figure-1", lines, "Gene names", "expertise p", "F1", subtitle)


def table_2(data: Path, out: Path) -> str:
    scores = []
    for method in SEQUENCE_METHODS:
        metrics = out / f"ner-{method}.json"
        crowdtk(
            *("aggregate", data / "ner-mturk/crowd.conll", *_choice(method), "--metrics", metrics),
            *("--gold", data / "ner-mturk/gold.conll", "-o", out / f"ner-{method}.conll"),
        )
        scores.append(json.loads(metrics.read_text())["scores"])
    rows = [
        [
            kind,
            *_beside(
                (100 * each["by_label"][kind]["f1"] for each in scores), TABLE_2.get(kind, ())
            ),
        ]
        for kind in (*TABLE_2, "MISC")
    ]
    rows.append(["all", *_beside((100 * each["f1"] for each in scores), ())])
    return _table(["type", *SEQUENCE_METHODS.values()], rows)


def newsgroups(data: Path, out: Path) -> str:
    gold, shares = data / "newsgroups/gold.jsonl", out / "newsgroups-proportions.jsonl"
    classes = sorted({json.loads(line)["label"] for line in gold.read_bytes().splitlines()})
    equal = ({"annotator": "authors", "proportion": 1 / len(classes), "label": c} for c in classes)
    shares.write_text("".join(json.dumps(each) + "\n" for each in equal))
    flags = ["--gold", gold, "--trust", "authors", "--per-item", "1,2,3,4,6", "--repeats", "1"]
    lines = []
    for words, methods in (
        (0, "mv-paper,ir,pan-paper"),
        (5000, "pan-paper"),
        (10_000, "pan-paper,auto"),
    ):
        crowd = out / f"newsgroups-{words}.jsonl"
        recipe = ["--config", "newsgroups-crowd", "--set", f"word_labels={words}"]
        crowdtk("simulate", gold, *recipe, "-o", crowd)
        found = curves(
            _compare(crowd.with_suffix(".json"), crowd, shares, "--method", methods, *flags)
        )
        lines += [_with_words(line, words) for line in found]
    subtitle = "Simulated crowd; 95% bootstrap intervals"
    plot = _plot("pan-newsgroups", lines, "20 Newsgroups", "votes per post", "accuracy", subtitle)
    return f"{plot}\n\n{_curve_table('votes per post', lines)}"


def weather(data: Path, out: Path) -> str:
    *crowd, words = _weather_files(data)
    flags = ["--gold", data / "weather/gold.jsonl", "--trust", "authors", "--repeats", "5"]
    flags += ["--answers", "250,500,1000,2000,4000,6238", "--set", "answered_only=true"]
    lines = curves(
        _compare(out / "weather.json", *crowd, "--method", "mv-paper,ir,pan-paper", *flags)
    )
    worded = _compare(
        out / "weather-words.json", *crowd, words, "--method", "pan-paper,auto", *flags
    )
    lines += [_with_words(line, len(words.read_bytes().splitlines())) for line in curves(worded)]
    subtitle = "Gold tweets that have a vote; 95% bootstrap intervals"
    plot = _plot("pan-weather", lines, "Weather sentiment", "votes", "accuracy", subtitle)
    return f"{plot}\n\n{_curve_table('votes', lines)}"


def active_selection(data: Path, out: Path) -> str:
    flags = ["--gold", data / "weather/gold.jsonl", "--trust", "authors", "--budget", "1000"]
    flags += ["--ask", "items", "--ask", "words", "--repeats", "2"]
    costs, lines = range(100, 1001, 100), []
    for method, strategy, batch in (("pan-paper", "paper", "10"), ("auto", "gain", "100")):
        result = out / f"active-{method}.json"
        chosen = [
            *_choice(method),
            "--strategy",
            "random",
            "--strategy",
            strategy,
            "--batch",
            batch,
        ]
        crowdtk("replay", *_weather_files(data), *flags, *chosen, "-o", result)
        steps = json.loads(result.read_text())["rows"]
        for name in ("random", strategy):
            rows = [row for row in steps if row["strategy"] == name and row["cost"] in costs]
            x, y = ([row[key] for row in rows] for key in ("cost", "accuracy"))
            lines.append(Line(f"{method}, {name}", x, y, [(r["low"], r["high"]) for r in rows]))
    subtitle = "All gold tweets; bands span 2 runs"
    plot = _plot("pan-active", lines, "Active selection", "answers bought", "accuracy", subtitle)
    shown = [line._replace(x=line.x[1::2], y=line.y[1::2]) for line in lines]
    return f"{plot}\n\n{_curve_table('answers', shown)}"


def _choice(method: str) -> tuple[str, str]:
    return "--config" if method.endswith("-paper") else "--method", method


def _weather_files(data: Path) -> list[Path]:
    return [data / f"weather/{name}.jsonl" for name in ("items", "votes", "proportions", "words")]


def _simulated_genes(
    data: Path, out: Path, annotators: int, expertise: float
) -> dict[str, list[float]]:
    """Each method's F1 for each seed."""
    scores: dict[str, list[float]] = {method: [] for method in SEQUENCE_METHODS}
    for seed in SEEDS:
        name = f"genes-{annotators}-{expertise}-{seed}"
        crowd, gold = out / f"{name}.conll", out / f"{name}-gold.conll"
        crowdtk(
            *("simulate", data / "bc2gm/gold.conll", "--sample", "400", "--seed", str(seed)),
            *("--annotators", str(annotators), "--expertise", str(expertise)),
            *("-o", crowd, "--gold-out", gold),
        )
        flags = ["--gold", gold, "--method", ",".join(SEQUENCE_METHODS), "--seed", str(seed)]
        for row in _compare(out / f"{name}.json", crowd, *flags).rows:
            scores[row["method"]].append(row["f1"])
    return scores


def _compare(result: Path, *arguments: str | Path) -> MethodComparison:
    crowdtk("compare", *arguments, "-o", result)
    return MethodComparison(**json.loads(result.read_text()))


def _with_words(line: Line, words: int) -> Line:
    return line._replace(name=f"{line.name}, {words:,} words") if words else line


def _beside(ours: Iterable[float], printed: Sequence[float]) -> list[str]:
    """Our figures, the first few with the paper's in brackets."""
    return [
        f"{value:.1f} ({printed[at]})" if at < len(printed) else f"{value:.1f}"
        for at, value in enumerate(ours)
    ]


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _curve_table(axis: str, lines: Sequence[Line]) -> str:
    rows = [[line.name, *(f"{100 * y:.1f}" for y in line.y)] for line in lines]
    return _table([axis, *(f"{x:,.0f}" for x in lines[0].x)], rows)


def _plot(name: str, lines: Sequence[Line], title: str, x: str, y: str, subtitle: str) -> str:
    path = PAGE.parent / f"{name}.svg"
    path.write_text(line_plot(lines, title, x, y, subtitle), "utf-8")
    return f"![{title}: {y} by {x}]({path.name})"


def _publish(part: str, content: str) -> None:
    start, end = f"<!-- {part} -->\n", f"<!-- end of {part} -->"
    between = re.compile(f"{start}.*?{end}", re.DOTALL)
    page, found = between.subn(lambda _: f"{start}{content}\n{end}", PAGE.read_text("utf-8"))
    if not found:
        raise SystemExit(f"{PAGE} has lost its markers for {part}")
    PAGE.write_text(page, "utf-8")


PARTS = {
    "table-3": table_3,
    "figure-1": figure_1,
    "table-2": table_2,
    "newsgroups": newsgroups,
    "weather": weather,
    "active-selection": active_selection,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reproduce", description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder; see benchmarks/README.md")
    parser.add_argument("out", type=Path, help="a folder for the crowds and their scores")
    parser.add_argument("parts", nargs="*", help=f"of: {', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is no folder; run `make reproduce DATA=path/to/data`")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts or PARTS:
        started = time.perf_counter()
        content = PARTS[part](arguments.data, arguments.out)
        print(f"\n### {part} ({time.perf_counter() - started:.0f} s)\n\n{content}", flush=True)
        _publish(part, content)


if __name__ == "__main__":
    main()
