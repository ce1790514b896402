"""Comparisons: accuracy, log loss, coverage, selection and speed, beside evalica and arena-rank.

PEER_PYTHON names an interpreter that has those two.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import spearmanr

from benchmarks import harness

PEER = os.environ.get("PEER_PYTHON", sys.executable)
FOLDS = 5
# Arguments of `arena`, beside 8,000 battles among 12 systems on 60 prompts.
CROWDS: dict[str, dict[str, Any]] = {
    "systems differ by prompt": {"knack": 0.6},
    "no prompt matters": {},
    "13 prompts": {"knack": 0.6, "prompts": 13},
    "8 annotators with tastes": {"judges": 8, "taste": 0.4},
    "200 annotators, a fifth of them spammers": {"judges": 200, "knack": 0.6, "spammers": 0.2},
    "1,500 annotators, a fifth of them spammers": {"judges": 1500, "knack": 0.6, "spammers": 0.2},
    "2,000 prompts": {"knack": 0.6, "prompts": 2000},
}


def run(data: Path) -> None:
    sets = sorted((data / "comparisons").iterdir())
    accuracy(sets)
    log_loss(sets)
    coverage()
    correction()
    selection(sets)
    speed()


def arena(
    seed: int,
    battles: int = 8000,
    systems: int = 12,
    prompts: int = 60,
    judges: int = 0,
    knack: float = 0,
    taste: float = 0,
    spammers: float = 0,
) -> tuple[Any, dict[str, float]]:
    """A simulated log as a data frame, and the true values for the mean annotator."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    value, names = rng.normal(0, 0.8, systems), np.array([f"m{at}" for at in range(systems)])
    one = rng.integers(systems, size=battles)
    other = (one + rng.integers(1, systems, size=battles)) % systems
    odds, columns = value[one] - value[other], {"model_a": names[one], "model_b": names[other]}
    for column, size, spread in (("question_id", prompts, knack), ("judge", judges, taste)):
        if size:
            columns[column] = whose = rng.integers(size, size=battles)
            effect = rng.normal(0, spread, (size, systems))
            odds += effect[whose, one] - effect[whose, other]
    if spammers:
        odds *= (columns["judge"] >= spammers * judges) / (1 - spammers)
    columns["winner"] = np.where(rng.random(battles) < expit(odds), "model_a", "model_b")
    return pd.DataFrame(columns), dict(zip(names.tolist(), value - value.mean(), strict=True))


def accuracy(sets: list[Path]) -> None:
    import crowdtk

    rows = []
    for folder in sets:
        crowd, gold = folder / "crowd.jsonl", _gold(folder)
        boards = [list(crowdtk.rank(crowd, method=each)) for each in ("mv", "bt", "auto")]
        part = {each["option"]: each.get("part") for each in boards[0]}
        values = [{each["option"]: each["value"] for each in board} for board in boards]
        peer = json.loads(harness.measure(harness.calling(evalica, crowd, by=PEER))[0])
        rows.append([_spearman(each, gold, part) for each in (peer, *values)])
    _table("Spearman within parts", ("evalica", "mv", "bt", "auto"), sets, rows)


def evalica(crowd: str) -> None:
    from itertools import combinations

    import evalica as peer

    pairs = []
    for each in map(json.loads, Path(crowd).read_text("utf-8").splitlines()):
        if "ranking" in each:
            pairs += [(*pair, pair[0]) for pair in combinations(each["ranking"], 2)]
        elif "best" in each:
            best, worst = each["best"], each["worst"]
            pairs += [(best, x, best) for x in each["options"] if x != best]
            pairs += [(x, worst, x) for x in each["options"] if x not in (best, worst)]
        else:
            pairs.append((each["left"], each["right"], each["winner"]))
    sides = [{x: peer.Winner.X, y: peer.Winner.Y}.get(won, peer.Winner.Draw) for x, y, won in pairs]
    left, right, _ = map(list, zip(*pairs, strict=True))
    print(peer.bradley_terry(left, right, sides).scores.to_json())


def log_loss(sets: list[Path]) -> None:
    """The held-out answers have no weight in the fit, but keep their annotators and prompts."""
    from dataclasses import replace

    from crowdtk.reading.read import read
    from crowdtk.reading.settings import InputSettings
    from crowdtk.tasks.comparisons.battles import KNACK, Battles
    from crowdtk.tasks.comparisons.methods import bradley_terry, with_annotators
    from crowdtk.tasks.comparisons.pairs import pairs_of

    rows = []
    for folder in sets:
        dataset: Any = read([folder / "crowd.jsonl"], InputSettings(task="comparisons")).dataset
        fold, losses = np.random.default_rng(0).integers(FOLDS, size=len(dataset.item)), []
        for is_held in (fold == at for at in range(FOLDS)):
            battles = Battles(replace(dataset, share=np.where(is_held, 1e-12, dataset.share)), {})
            pairs = (every := pairs_of(dataset)).take(is_held[every.answer])
            plain, full = bradley_terry(battles, 0), with_annotators(battles, 0)
            # Without its knack, the fit is that of an input that names no prompts.
            unnamed = Battles(battles.dataset, {})
            unnamed.groups.pop(KNACK, None)
            own = []
            for model in (plain, with_annotators(unnamed, 0), full):
                odds = model.log_odds(pairs)
                own.append(np.mean(np.logaddexp(0, odds) - pairs.won * odds))
            losses.append(own)
        rows.append(np.mean(losses, axis=0))
    _table("Log loss on held-out fifths", ("bt", "auto, no prompts", "auto"), sets, rows)


def coverage(repeats: int = 40) -> None:
    import crowdtk

    def row(name: str) -> list[str]:
        cells, logs = [name], [arena(seed, **CROWDS[name]) for seed in range(repeats)]
        for method in ("bt", "auto"):
            found = []
            for frame, truth in logs:
                for each in crowdtk.rank(frame, method=method):
                    true, (low, high) = truth[each["option"]], each["interval"]
                    rank, (best, worst) = (
                        sum(x >= true for x in truth.values()),
                        each["rank_interval"],
                    )
                    found.append((low <= true <= high, high - low, best <= rank <= worst))
            held, width, ranks = np.mean(found, axis=0)
            cells += [f"{held:.1%}", f"{width:.2f}", f"{ranks:.1%}"]
        return cells

    header = [f"{method}: {x}" for method in ("bt", "auto") for x in ("held", "width", "ranks")]
    harness.table("Coverage of 95% intervals", ("simulated crowd", *header), map(row, CROWDS))


def correction(repeats: int = 20) -> None:
    """Three models give 6,000 answers, and share a bias toward each system."""
    import pandas as pd

    import crowdtk

    def row(size: int) -> list[object]:
        found = []
        for seed in range(repeats):
            people, truth = arena(seed, size, prompts=0)
            rng = np.random.default_rng([seed, 1])
            models = arena(seed, 6000, prompts=0, judges=3)[0].astype({"judge": str})
            seen = {name: value + rng.normal(0, 0.4) for name, value in truth.items()}
            odds = models.model_a.map(seen) - models.model_b.map(seen)
            models["winner"] = np.where(rng.random(6000) < expit(odds), "model_a", "model_b")
            both = pd.concat([people.assign(judge="ann"), models], ignore_index=True)
            boards = crowdtk.rank(people), crowdtk.rank(both), crowdtk.rank(both, trust="ann")
            pairs = ([(x, truth[x["option"]]) for x in board] for board in boards)
            found.append(
                [
                    [
                        ((x["value"] - v) ** 2, x["interval"][0] <= v <= x["interval"][1])
                        for x, v in own
                    ]
                    for own in pairs
                ]
            )
        return [size, *(f"{e**0.5:.2f}, {held:.0%}" for e, held in np.mean(found, axis=(0, 2)))]

    header = ("a person's answers", "those alone", "with the models'", "and with --trust")
    harness.table("Root mean square error, and coverage", header, map(row, (60, 250, 1000)))


def selection(sets: list[Path], repeats: int = 6) -> None:
    """The share of random's answers with which `gain` reaches the Spearman that random has."""
    import crowdtk

    def row(name: str, crowd: Any, gold: Any, budget: int) -> list[str]:
        replay = {"steps": 10, "repeats": repeats, "strategies": ["gain", "random"]}
        settings = {"input.task": "comparisons", "select": {"budget": budget, "replay": replay}}
        rows = crowdtk.replay(crowd, gold=gold, settings=settings)["rows"]
        ours, random = (
            np.array([(x["answers"], x["spearman"]) for x in rows if x["strategy"] == each]).T
            for each in replay["strategies"]
        )
        reached = np.maximum.accumulate(ours[1])
        needed = np.interp(random[1, -1], reached, ours[0], right=np.nan) / budget
        return [name, f"{budget:,}", f"{random[1, -1]:.3f}", f"{ours[1, -1]:.3f}", f"{needed:.0%}"]

    def rows() -> Any:
        for systems, budget in ((30, 1500), (100, 2000), (100, 6000)):
            frame, truth = arena(0, 30_000, systems, prompts=0)
            gold = [{"option": name, "value": value} for name, value in truth.items()]
            yield row(f"{systems} simulated systems", frame, gold, budget)
        for folder in sets[:-1]:  # the last one's parts can't be compared
            crowd = folder / "crowd.jsonl"
            budget = len(crowd.read_bytes().splitlines()) // 4
            yield row(folder.name, crowd, folder / "gold.jsonl", budget)

    header = ("set", "answers", "random", "selected", "answers needed to match random")
    harness.table("Spearman, selected beside random", header, rows())


def speed() -> None:
    logs: dict[str, dict[str, Any]] = {
        "100 systems": {"systems": 100, "prompts": 0},
        "and 5,000 prompts, 2,000 judges": {"systems": 100, "prompts": 5000, "judges": 2000},
        "which all matter": {"systems": 100, "prompts": 5000, "judges": 2000}
        | {"knack": 0.6, "taste": 0.3, "spammers": 0.2},
        "100,000 options": {"systems": 100_000, "prompts": 0},
    }

    def row(name: str) -> list[str]:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "battles.csv"
            arena(0, 1_000_000, **logs[name])[0].to_csv(path, index=False)
            ours = [*harness.CROWDTK, "rank", path, "-o", path.with_name("out.csv"), "--method"]
            commands = {method: [*ours, method] for method in ("bt", "auto")}
            if logs[name]["systems"] <= 100:
                commands["peer"] = harness.calling(arena_rank, path, by=PEER)
            costs = harness.in_turns(commands, 1)
        shown = {key: f"{x.cpu_seconds:.1f} s, {x.megabytes:.0f} MB" for key, x in costs.items()}
        return [name, shown.get("peer", ""), shown["bt"], shown["auto"]]

    header = ("a million battles", "arena-rank", "bt", "auto")
    harness.table("CPU time and memory, from CSV to leaderboard", header, map(row, logs))


def arena_rank(path: str) -> None:
    import pandas as pd
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    dataset = PairDataset.from_pandas(pd.read_csv(path))
    model = BradleyTerry(n_competitors=len(dataset.competitors))
    print(pd.DataFrame(model.compute_ratings_and_cis(dataset, significance_level=0.05)).to_csv())


def _gold(folder: Path) -> dict[str, float]:
    lines = (folder / "gold.jsonl").read_text("utf-8").splitlines()
    return {each["option"]: each["value"] for each in map(json.loads, lines)}


def _spearman(values: dict[str, float], gold: dict[str, float], part: dict[str, Any]) -> float:
    parts = ([(values[x], gold[x]) for x in gold if part[x] == own] for own in set(part.values()))
    return float(np.mean([spearmanr(each).statistic for each in parts]))


def _table(title: str, header: tuple[str, ...], sets: list[Path], rows: list[Any]) -> None:
    named = zip(
        [*(each.name for each in sets), "mean"], [*rows, np.mean(rows, axis=0)], strict=True
    )
    harness.table(
        title, ("set", *header), ([name, *(f"{x:.3f}" for x in own)] for name, own in named)
    )
