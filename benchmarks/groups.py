"""Figures by group: coverage and width on SummEval, the gate's false passes, and speed."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import CROWDTK, in_turns, table
from crowdtk import audit_labels, audit_sample
from crowdtk.api.run import Run
from crowdtk.audit.auditing import audit
from crowdtk.audit.groups import Groups
from crowdtk.audit.sampling import drawing_order
from crowdtk.audit.standings import Breakdown
from crowdtk.data.answers import Answer, Labelling
from crowdtk.tasks import RATINGS
from crowdtk.tasks.ratings.answer import Rating

PER_SYSTEM, DRAWS, PROJECTS = 20, 100, 400


def run(data: Path) -> None:
    header = ("criterion", "sample", "coverage", "worst system", "width", "ranks")
    header += ("differences", "their width", "overall mean", "overall error")
    table("SummEval, in percent but for widths", header, summeval(data / "judges"))
    header = ("task", "prompts", "checked", "judges alone pass", "gate passes", "coverage")
    table("A gate on equal systems, in percent", header, gates())
    table("1,000 groups, a million votes", ("command", "CPU s", "MB", "times"), speed())


def summeval(folder: Path) -> Iterator[tuple]:
    """The truth is the mean of three experts. The judges are fitted once for each criterion."""
    session = Run({"settings": {"input.task": "ratings"}})
    judges, experts = (
        session.read([folder / f"summeval-{who}.csv"], ["system"]) for who in ("judges", "experts")
    )
    truths = {each.dataset.question: _mean_ratings(each.dataset) for each in experts}
    for fit in session.aggregate(judges):
        dataset = fit.consensus.dataset
        groups, ids = Groups.of(dataset, "system"), dataset.corpus.ids
        true = np.array([truths[dataset.question][item] for item in ids])
        means = dict(zip(groups.names, groups.means(true[:, None])[:, 0], strict=True))
        error = np.abs(fit.consensus.posterior.value - true).mean()
        for design in ("shared prompts", "independent"):
            blocks = groups if design == "shared prompts" else groups.unpaired()
            found = []
            for seed in range(DRAWS):
                drawn = drawing_order(blocks, seed)[: PER_SYSTEM * len(groups)]
                gold = [Answer(ids[at], value=Rating(number=float(true[at]))) for at in drawn]
                config = session.config.changed({"seed": seed})
                asked = Breakdown(groups, groups.names[seed % len(groups)])
                found.append(audit(fit.consensus, config, Labelling(RATINGS, gold), by=asked))
            yield dataset.question, design, *_held([x.to_dict() for x in found], means, error)


def _mean_ratings(dataset) -> dict[str, float]:
    given: dict[str, list[float]] = {}
    for answer in dataset.answers():
        given.setdefault(answer.item, []).append(answer.value.number)
    return {item: np.mean(numbers) for item, numbers in given.items()}


def _held(audits: list[dict], means: dict[str, float], error: float) -> tuple:
    rank = {name: 1 + sum(x > mean for x in means.values()) for name, mean in means.items()}
    own, ranks, gaps = [], [], []
    for each in audits:
        groups = each["groups"]
        own.append([_outcome(groups[name]["mean_rating"], means[name]) for name in means])
        for name, group in groups.items():
            ranks.append(_outcome({"interval": group["rank_interval"]}, rank[name])[0])
            if "difference" in group:
                gap = means[name] - means[each["versus"]]
                gaps.append(_outcome(group["difference"]["mean_rating"], gap))
    held, widths = np.moveaxis(own, 2, 0)
    gaps_held, gap_width = np.mean(gaps, axis=0)
    overall = (
        np.mean([_outcome(each[name], truth)[0] for each in audits])
        for name, truth in (("mean_rating", np.mean(list(means.values()))), ("mae", error))
    )
    mine = held.mean(), held.mean(axis=0).min(), f"{widths.mean():.3f}", np.mean(ranks)
    return *mine, gaps_held, f"{gap_width:.3f}", *overall


def _outcome(figure: dict, truth: float) -> tuple[float, float]:
    """100 if the interval holds the truth, and its width."""
    low, high = figure["interval"]
    return 100.0 * (low - 1e-6 <= truth <= high + 1e-6), high - low


def gates() -> Iterator[tuple]:
    """A and B are equally good. Three judges share their errors, and all of them favour B."""
    for task in ("ratings", "classes"):
        figure = "mean_rating" if task == "ratings" else "shares.pass"
        options = {"by": "system", "method": "mv", "settings": {"input.task": task}}
        for prompts, checked in ((100, 10), (100, 20), (100, 80), (500, 50)):
            rows = []
            for seed in range(PROJECTS):
                votes, truth, naive = _project(task, prompts, np.random.default_rng(seed))
                drawn = audit_sample(votes, size=2 * checked, seed=seed, **options)
                gold = [{"item": x["item"], "label": truth[x["item"]]} for x in drawn]
                require = f"groups.B.difference.{figure}>0"
                found = audit_labels(
                    votes, gold=gold, versus="A", require=require, seed=seed, **options
                )
                own = found["groups"]["B"]
                own = own["mean_rating"] if task == "ratings" else own["shares"]["pass"]
                of_b = [label for item, label in truth.items() if item.endswith("B")]
                true = np.mean(of_b if task == "ratings" else [x == "pass" for x in of_b])
                passes = 100.0 * found["requirements"][0]["met"]
                rows.append((100.0 * naive, passes, _outcome(own, true)[0]))
            yield task, prompts, checked, *np.mean(rows, axis=0).tolist()


def _project(task: str, prompts: int, rng: np.random.Generator) -> tuple[list, dict, bool]:
    """The votes, the truth, and whether a paired test of the judges' means prefers B."""
    quality = rng.normal(0, 0.8, (prompts, 1)) + rng.normal(0, 0.6, (prompts, 2))
    seen = quality + rng.normal(0, 0.3, (prompts, 1)) + rng.normal([0, 0.4], 0.3, (prompts, 2))
    judged = seen + rng.normal(0, 0.4, (3, prompts, 2))

    def number(values: np.ndarray) -> np.ndarray:
        return (3 + values).round().clip(1, 5) if task == "ratings" else 1.0 * (values > -0.7)

    def label(value: float) -> int | str:
        return int(value) if task == "ratings" else ("fail", "pass")[int(value)]

    votes = [
        {"item": f"p{p}-{'AB'[s]}", "system": "AB"[s], "annotator": f"j{j}", "label": label(x)}
        for (j, p, s), x in np.ndenumerate(number(judged))
    ]
    truth = {f"p{p}-{'AB'[s]}": label(x) for (p, s), x in np.ndenumerate(number(quality))}
    gap = np.diff(number(judged).mean(axis=0))
    return votes, truth, gap.mean() > 1.96 * gap.std() / np.sqrt(prompts)


def speed() -> Iterator[tuple]:
    """Five judges rate 1,000 systems on 200 prompts, and an expert checks 10 of each."""
    rng = np.random.default_rng(0)
    true = 3 + rng.normal(0, 0.7, (200, 1)) + rng.normal(0, 0.4, 1000)
    true += rng.normal(0, 0.6, true.shape)
    given = (true + rng.normal(0, 0.7, (6, *true.shape))).round().clip(1, 5).astype(int)
    with TemporaryDirectory() as name:
        votes, expert, output = (Path(name, x) for x in ("votes.csv", "expert.csv", "out.json"))
        with votes.open("w") as stream:
            stream.write("item,system,annotator,label\n")
            stream.writelines(
                f"p{p}-s{s},s{s},j{j},{x}\n" for (j, p, s), x in np.ndenumerate(given[1:])
            )
        drawn = [each["item"] for each in audit_sample(votes, size=10_000, by="system")]
        places = (tuple(int(part[1:]) for part in item.split("-")) for item in drawn)
        lines = (f"{item},{given[0][at]}\n" for item, at in zip(drawn, places, strict=True))
        expert.write_text("item,label\n" + "".join(lines))
        shared = [votes, "--task", "ratings"]
        by = [*CROWDTK, "audit", *shared, "--by", "system", "--versus", "s0", "-o", output]
        commands = {
            "aggregate": [*CROWDTK, "aggregate", *shared, "-o", Path(name, "out.jsonl")],
            "audit --gold": [*by, "--gold", expert],
            "audit --trust": [*by, expert, "--trust", "expert"],
        }
        costs = in_turns(commands, 1)
    for command, cost in costs.items():
        times = cost.cpu_seconds / costs["aggregate"].cpu_seconds
        yield command, cost.cpu_seconds, round(cost.megabytes), times
