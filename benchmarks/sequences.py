"""Accuracy on sequences: the real sets, cuts of them, and simulated crowds of many kinds."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

import crowdtk
from benchmarks import harness
from benchmarks.span_crowds import PROJECTS, project
from crowdtk.config import load_config
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.dataset import Dataset
from crowdtk.metrics.scores import score
from crowdtk.pipeline import aggregate
from crowdtk.reading.read import read, read_labelling
from crowdtk.simulate.settings import SimulateSettings, SpanErrors
from crowdtk.simulation import simulate
from crowdtk.tasks import TOKENS
from crowdtk.tasks.tokens.answer import Tags

CROWDS = ("ner-mturk", "pico", "pos-twitter")
PARTIAL = ("twitter-by-type", "bc5cdr-rules", "laptop-rules", "wikigold-rules", "wnut-systems")
REAL = (*CROWDS, *(f"partial/{name}" for name in PARTIAL), "more-spans/events")
METHODS = {
    "mv": {"method": "mv"},
    "mv, O abstains": {"method": "mv", "mv.silence": "abstain"},
    "ir": {"method": "ir"},
    "sembler": {"method": "sembler"},
    "auto": {"method": "auto"},
}
VARIANTS = {
    "the defaults": {},
    "silence always means no": {"auto.sequences.silence": "against"},
    "silence always abstains": {"auto.sequences.silence": "abstain"},
    "no discount for shared errors": {"auto.sequences.correlation": 0},
    "a confusion matrix over tags": {"auto.sequences.annotators": "confusion"},
    "no shrinkage": {"auto.sequences.shrinkage": 0},
    "no pull toward one accuracy": {"auto.sequences.one_coin": 0},
    "no folds": {"auto.sequences.folds": 1},
    "no other mentions": {"auto.sequences.pool_mentions": False},
    "touching spans are free": {"auto.sequences.touching": 0},
    "no anchor on the vote": {"auto.sequences.anchor": 0},
    "the likeliest sequence": {"auto.sequences.decode": "path"},
    "two rounds": {"auto.sequences.iterations": 2},
    "one annotator update per round": {"auto.sequences.annotator_steps": 1},
}
EXPERT_ITEMS = 100
EXPERT_SETS = ("ner-mturk", "partial/laptop-rules", "partial/wnut-systems")
MOST_TOKENS = 25_000  # of a set, while the variants are compared
DRAWS, SMALL_DRAWS = 3, 30  # of a simulated crowd; a span or two can decide one of 50 sentences
SMALL_CUTS = {10: 30, 50: 10}  # items: draws

Case = tuple[str, list[tuple[Dataset, Labelling]]]


def run(data: Path) -> None:
    header = ["set", "method", "F1 or accuracy", "calibration error", "seconds", "MB"]
    harness.table("Real sets, the whole command", header, _whole(data))
    leave_sets_out(data)
    harness.table(
        "Partial annotators made from ner-mturk", ["cut", *METHODS], map(_row, _restricted(data))
    )
    header = ["set", "the expert's items", "without", "with"]
    harness.table(f"An expert on {EXPERT_ITEMS} items; the rest are scored", header, _expert(data))
    harness.table("Cuts of the real crowds", ["cut", *METHODS], map(_row, _cuts(data)))
    harness.table("Simulated crowds", ["crowd", *METHODS], map(_row, _simulated(data)))
    header = ["project", "mv", "mv, O abstains", "auto", "least gain over mv"]
    harness.table("Simulated projects", header, map(_project, PROJECTS))


def _project(kind: str) -> list[object]:
    figures = []
    for crowd, gold in (project(kind, seed) for seed in range(10)):
        votes = [{"method": "mv"}, {"method": "mv", "settings": {"silence": "abstain"}}]
        results = (crowdtk.aggregate(crowd, **each) for each in (*votes, {}))
        figures.append([100 * crowdtk.evaluate(each, gold)["f1"] for each in results])
    return [kind, *np.mean(figures, axis=0), min(auto - vote for vote, _, auto in figures)]


def leave_sets_out(data: Path) -> None:
    """Score each set under the variant that has the best mean on the other sets."""
    votes, scores = [], []
    for name in REAL:
        dataset, gold = _with_gold(data, name)
        dataset = dataset.take(np.flatnonzero(dataset.corpus.starts[1:] <= MOST_TOKENS))
        votes.append(
            max(_figure(dataset, gold, METHODS[each]) for each in ("mv", "mv, O abstains"))
        )
        scores.append([])
        scores[-1] += [_figure(dataset, gold, flags) for flags in VARIANTS.values()]
    table, names = np.array(scores), list(VARIANTS)
    gains = table - np.array(votes)[:, None]
    header = ["variant", *(Path(name).name for name in REAL), "mean", "least gain over the vote"]
    rows = zip(names, *table, table.mean(axis=0), gains.min(axis=0), strict=True)
    harness.table("Each variant on each set", header, rows)
    chosen = (table.sum(axis=0) - table).argmax(axis=1)
    header = ["set", "better vote", "defaults", "chosen without it", "its score"]
    held_out = table[np.arange(len(REAL)), chosen]
    rows = zip(REAL, votes, table[:, 0], np.array(names)[chosen], held_out, strict=True)
    harness.table("Leaving each set out", header, rows)


def _files(data: Path, name: str) -> tuple[Path, Path]:
    return next((data / name).glob("crowd.*")), next((data / name).glob("gold.*"))


def _with_gold(data: Path, name: str) -> tuple[Dataset, Labelling]:
    """The items that have gold, and their gold."""
    crowd, gold_file = _files(data, name)
    dataset, gold = read([crowd]).dataset, read_labelling(gold_file)
    scored = np.isin(dataset.corpus.ids, [each.item for each in gold.answers])
    return dataset.take(np.flatnonzero(scored)), gold


def _whole(data: Path) -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "consensus.jsonl")
        for name in REAL:
            crowd, gold = _files(data, name)
            for method, settings in METHODS.items():
                flags = [f"--set={key}={value}" for key, value in settings.items()]
                _, cost = harness.crowdtk("aggregate", crowd, *flags, "-o", out)
                scores = score(read_labelling(out), read_labelling(gold))
                error = scores.get("calibration_error")  # there is none without spans
                figures = [100 * scores[scores["metric"]], "" if error is None else f"{error:.3f}"]
                yield [name, method, *figures, cost.seconds, round(cost.megabytes)]


def _figure(dataset: Dataset, gold: Labelling, settings: dict[str, Any]) -> float:
    consensus = aggregate(dataset, load_config(flags=settings)).consensus
    scores = score(consensus.labelling(), gold, skip_missing=True)
    return 100 * float(scores[scores["metric"]])


def _row(case: Case) -> list[object]:
    name, draws = case
    return [name, *(np.mean([_figure(*draw, each) for draw in draws]) for each in METHODS.values())]


def _expert(data: Path) -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for name in EXPERT_SETS:
        crowd, gold_file = _files(data, name)
        gold = {each["item"]: each for each in crowdtk.read(gold_file)}
        records = [each for each in crowdtk.read(crowd) if each["item"] in gold]
        alone = list(crowdtk.aggregate(records))
        by_doubt = [each["item"] for each in sorted(alone, key=itemgetter("confidence"))]
        wrong = [each["item"] for each in alone if _tags(each) != _tags(gold[each["item"]])]
        samples = {
            "random": [rng.permutation(list(gold)) for _ in range(DRAWS)],
            "least confident": [by_doubt],
            "corrections only": [rng.permutation(wrong) for _ in range(DRAWS)],
        }
        for kind, draws in samples.items():
            figures = []
            for chosen in (set(each[:EXPERT_ITEMS]) for each in draws):
                answers = [gold[item] | {"annotator": "expert"} for item in gold if item in chosen]
                taught = crowdtk.aggregate(records + answers, trust="expert")
                rest = [gold[item] for item in gold if item not in chosen]
                figures.append([100 * crowdtk.evaluate(own, rest)["f1"] for own in (alone, taught)])
            yield [name, kind, *np.mean(figures, axis=0)]


def _tags(record: dict[str, Any]) -> object:
    spans = record.get("spans", ())
    return record.get("labels") or sorted(map(itemgetter("start", "end", "label"), spans))


def _restricted(data: Path) -> Iterator[Case]:
    """Real workers, less their spans of the types that each is taken not to have been asked for."""
    dataset, gold = _with_gold(data, "ner-mturk")
    (layer,) = dataset.layers
    votes, shape = layer.votes, (len(layer.annotators), len(layer.labels.types))
    coverage = {
        "one type per worker": np.eye(shape[1], dtype=bool)[np.arange(shape[0]) % shape[1]],
        "a random half of the types": np.random.default_rng(0).random(shape) < 0.5,
    }
    for name, covered in coverage.items():
        label = votes.label * covered[votes.annotator, layer.labels.type_of[votes.label]]
        own = replace(layer, votes=replace(votes, label=label))
        yield name, [(replace(dataset, layers=(own,)), gold)]


def _cuts(data: Path) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for name in CROWDS:
        dataset, gold = _with_gold(data, name)
        scored = np.arange(len(dataset.corpus))
        for voters in (1, 2, 3):
            thinned = _thinned(dataset, voters, rng)
            yield f"{name}, {voters} per item", [(thinned, gold)]
        for size, draws in SMALL_CUTS.items():
            firsts = rng.integers(len(scored) - size, size=draws)
            small = [_thinned(dataset.take(scored[at : at + size]), 3, rng) for at in firsts]
            yield f"{name}, {size} items, 3 per item", [(each, gold) for each in small]


def _thinned(dataset: Dataset, voters: int, rng: np.random.Generator) -> Dataset:
    """Keep whole answers for spans, and single votes for plain tags, which people gave singly."""
    layer = dataset.evidence
    unit = dataset.answered()[0] if layer.labels.has_spans else layer.votes.site
    order = np.lexsort((rng.random(len(unit)), unit))
    rank = np.argsort(order) - np.searchsorted(unit[order], unit)
    if layer.labels.has_spans:
        return dataset.keep_answers(rank < voters)
    return replace(dataset, layers=(replace(layer, votes=layer.votes.where(rank < voters)),))


def _simulated(data: Path) -> Iterator[Case]:
    genes = read_labelling(data / "bc2gm" / "gold.conll")
    news = read_labelling(data / "ner-mturk" / "tagger-gold.conll")
    tags = read_labelling(data / "pos-twitter" / "gold.conll")
    varied = SpanErrors(type=1, spurious=0.5)
    uneven = {"skill_spread": 0.7, "workload_spread": 1.0, "errors": varied}
    crowds: dict[str, tuple[Labelling, int, float, dict[str, Any]]] = {
        "genes, 6 poor annotators": (genes, 6, 0.2, {}),
        "genes, 50 sentences, 3 annotators": (genes, 3, 0.75, {"sample": 50}),
        "names, 8 sentences, 3 annotators": (news, 3, 0.85, {"sample": 8, "errors": varied}),
        "names, 1 good annotator": (news, 1, 0.9, {"errors": varied}),
        "names, 3 good annotators": (news, 3, 0.93, {"errors": varied}),
        "names, a third spammers": (news, 12, 0.7, {"per_item": 5, "spammers": 0.33, **uneven}),
        "names, a fifth adversaries": (
            news,
            10,
            0.8,
            {"per_item": 5, "adversaries": 0.2, **uneven},
        ),
        "names, shared errors and hard items": (
            news,
            20,
            0.7,
            {"per_item": 3, "shared_errors": 0.2, "difficulty": 0.6, **uneven},
        ),
        "names, by character": (_by_character(news, False), 4, 0.7, {"sample": 150, **uneven}),
        "word segmentation": (_by_character(news, True), 3, 0.8, {"sample": 150}),
        "parts of speech, 50 tweets": (tags, 3, 0.9, {"sample": 50}),
        "parts of speech, spammers": (tags, 6, 0.75, {"sample": 200, "spammers": 0.34}),
    }
    for name, (gold, annotators, expertise, rest) in crowds.items():
        settings = SimulateSettings(annotators, (expertise,), **{"sample": 400} | rest)
        draws = SMALL_DRAWS if settings.sample <= 50 else DRAWS
        made = [simulate(gold, settings, np.random.default_rng(seed)) for seed in range(draws)]
        yield name, [(each.dataset, each.gold) for each in made]


def _by_character(gold: Labelling, segment: bool) -> Labelling:
    """The text without its spaces, a character a token, as a stand-in for Chinese."""

    def spelled(word: str, tag: str | None) -> Sequence[str | None]:
        if segment:
            return "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"
        return [tag, *[tag and tag.replace("B-", "I-")] * (len(word) - 1)]

    answers = []
    for each in gold.answers:
        pairs = zip(each.tokens or (), each.value.labels(), strict=True)
        labels = [label for pair in pairs for label in spelled(*pair)]
        answers.append(
            Answer(each.item, tokens=list("".join(each.tokens or ())), value=Tags(labels))
        )
    return Labelling(TOKENS, answers)
