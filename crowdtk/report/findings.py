"""Everything that the report says about one question: the object that `report --json` prints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from crowdtk import pipeline, progress
from crowdtk.audit.auditing import audit_if_sampled
from crowdtk.audit.presentation import sentences
from crowdtk.audit.result import Audit
from crowdtk.config import Config, RunSettings
from crowdtk.data.account import Account
from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import DECIMALS, Consensus
from crowdtk.data.dataset import Dataset
from crowdtk.errors import Caution
from crowdtk.metrics.annotators import answers_per_item, confusions
from crowdtk.metrics.disputes import Dispute
from crowdtk.metrics.figures import Figure, Measure, rounded, to_json
from crowdtk.metrics.marks import NOTHING
from crowdtk.metrics.sections import Section
from crowdtk.metrics.suspects import Profile
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.report.by_column.bias import bias
from crowdtk.report.by_column.groups import by_groups
from crowdtk.report.by_column.levels import Levels
from crowdtk.report.gold import against_gold
from crowdtk.report.history import Periods, only_rejected
from crowdtk.report.pairing import pairing
from crowdtk.report.people import families, people
from crowdtk.report.plain import plain_section
from crowdtk.report.settings import ReportSettings
from crowdtk.tasks.interface.agreement import Assessment, Coefficients, Crowd, LabelAssessment
from crowdtk.tasks.interface.fitting import Aggregation
from crowdtk.text.matching import WordSettings
from crowdtk.text.quoting import quotation

CONFIDENCE_BINS = 10

Findings = dict[str, Any]


class ByColumn(NamedTuple):
    """The columns of the input by which the answers are broken down, if any."""

    by: str | None = None
    bias: str | None = None


@dataclass(frozen=True, eq=False)
class Examination:
    """The findings, and what lies behind them for the page and the summary."""

    findings: Findings
    assessment: Assessment
    coefficients: Coefficients
    traits: Sequence[Measure]  # of each annotator
    sections: Sequence[Section]  # the task's own, and those that options asked for
    audit: Audit
    order: Ints  # the items, from the least to the most certain
    changed: Bools  # [items] from the majority vote
    disputes: Sequence[Dispute]
    periods: Periods | None
    words: WordSettings  # by which a ruling on a phrase would be matched

    @property
    def dataset(self) -> Dataset:
        return self.assessment.consensus.dataset

    @property
    def labelled(self) -> LabelAssessment | None:
        """The assessment, if its task has labels to map and items to review."""
        return self.assessment if isinstance(self.assessment, LabelAssessment) else None

    @cached_property
    def place(self) -> Ints:
        """[items] Each one's index in `order`."""
        return np.argsort(self.order)


def examine(
    result: Aggregation, config: Config, account: Account, gold: Labelling | None, columns: ByColumn
) -> Examination:
    """Examine a consensus; docs/report.md describes each field."""
    consensus, settings = result.consensus, config.section(ReportSettings)
    dataset = consensus.dataset
    crowd = dataset.task.agreement(dataset)
    with progress.stage("comparing the annotators"):
        paired = pairing(dataset, config)
        coefficients = _led_by(crowd.coefficients(paired), settings.lead)
        assessment = crowd.assess(consensus, result.fits)
        periods = Periods.of(dataset)
        profiles = people(crowd, assessment, periods)
    vote = pipeline.aggregate(dataset, Config(RunSettings("mv", trust=config.run.trust))).consensus
    changes, overlap = assessment.changes(vote), answers_per_item(dataset)
    confidence = consensus.confidence.round(DECIMALS)
    order = np.lexsort((vote.confidence, confidence))
    # An item with neither an answer nor a label offers nothing to review.
    is_open = (overlap > 0) | consensus.known if dataset.is_by_item else np.zeros(len(order), bool)
    queue = order[is_open[order]][: settings.queue].tolist()
    labelled = assessment if isinstance(assessment, LabelAssessment) else None
    disputes = labelled.disputes(settings.phrases) if labelled else ()
    audit, own = audit_if_sampled(consensus, config, gold, columns.by), assessment.sections()
    broken_down, asked = _by_column(dataset, crowd, coefficients, columns, config)
    findings = {
        "task": dataset.task.name,
        "method": config.run.method,
        "input": account.as_json(),
        "notes": [*account.notes(), *result.notes],
        "overview": {
            "items": len(dataset.corpus),
            "annotators": len(profiles),
            "anonymous": bool(dataset.anonymous),
            "answers": len(dataset.answered()[0]),
            "overlap": _overlap(overlap),
            "labels": _label_counts(labelled) if labelled else [],
            "changed_from_vote": {"items": int((changes > 0).sum()), "labels": int(changes.sum())},
            "confidence": np.bincount(
                confidence_bins(consensus) + 1, minlength=CONFIDENCE_BINS + 1
            )[1:].tolist(),
        },
        "agreement": {"paired": len(paired.annotators)}
        | _agreement(coefficients, dataset, profiles),
        "confusion": _confusion(labelled) if labelled else [],
        "annotators": profiles,
        "only_rejected": only_rejected(dataset),
        "families": families(assessment),
        "periods": periods and periods.summary(assessment),
        "phrases": [_phrase(each, dataset) for each in disputes],
        "queue": [
            {
                "item": dataset.corpus.ids[at],
                "confidence": float(confidence[at]),
                "changed": bool(changes[at]),
            }
            for at in queue
        ],
        "gold": gold and against_gold(assessment, vote, profiles, gold),
        "audit": _audit(audit) if audit.figures else None,
        "no_audit": None if audit.figures else next(iter(audit.notes), None),
        "sections": [plain_section(each) for each in own],
        **broken_down,
    }
    traits, words = list(assessment.traits()), config.section(WordSettings)
    return Examination(
        findings,
        assessment,
        coefficients,
        traits,
        [*own, *asked],
        audit,
        order,
        changes > 0,
        disputes,
        periods,
        words,
    )


def confidence_bins(consensus: Consensus) -> Ints:
    """[items] The tenth of confidence that each is in; -1 where it has no label."""
    tenth = (consensus.confidence.round(DECIMALS) * CONFIDENCE_BINS).astype(np.int64)
    return np.where(consensus.known, np.minimum(tenth, CONFIDENCE_BINS - 1), -1)


def by_name(figures: Mapping[Measure, Figure]) -> dict[str, Figure]:
    return {measure.name: figure for measure, figure in figures.items()}


def _led_by(coefficients: Coefficients, names: Sequence[str]) -> Coefficients:
    """The coefficients that the user chose lead, as far as they apply to this question."""
    known = {each.name: each for each in coefficients.overall}
    chosen = [known[name] for name in dict.fromkeys(names) if name in known]
    return replace(coefficients, lead=chosen or coefficients.lead)


def _by_column(
    dataset: Dataset, crowd: Crowd, coefficients: Coefficients, columns: ByColumn, config: Config
) -> tuple[Findings, list[Section]]:
    found: Findings = dict.fromkeys(columns._fields)
    sections: list[Section] = []
    if columns.by is not None:
        levels = Levels.of(dataset, columns.by, "--by")
        found["by"], sections = by_groups(dataset, levels, coefficients, crowd.quantities(), config)
    if columns.bias is not None:
        found["bias"], moves = bias(
            dataset, Levels.of(dataset, columns.bias, "--bias"), crowd.quantities()
        )
        sections += moves
    return found, sections


def _agreement(
    coefficients: Coefficients, dataset: Dataset, profiles: Sequence[Profile]
) -> dict[str, Any]:
    names, notes = (
        dataset.annotators,
        [*coefficients.notes, *dict.fromkeys(coefficients.bases.values())],
    )
    if dataset.anonymous:
        notes.append("Anonymous votes count in the agreement, but name nobody to rank or to pair.")
    partial = (each["annotator"] for each in profiles if each["covers"] is not None)
    if undeclared := [name for name in partial if name not in dataset.panel.covers]:
        who = f"{len(undeclared):,} annotators seem" if undeclared[1:] else f"{undeclared[0]} seems"
        notes.append(
            f"{who} to cover only some of the labels. The figures above allow for that only if "
            "you declare it with the setting covers."
        )
    if dataset.panel.trusted[dataset.answered()[1]].any():
        notes.append("The answers of the trusted annotators count in the agreement too.")
    return {
        "overall": by_name(coefficients.overall),
        "labels": [{"label": key} | by_name(each) for key, each in coefficients.by_label.items()],
        "pairs": [
            {"annotators": [names[each] for each in pair.annotators], "items": pair.items}
            | {"enough": pair.enough, **by_name(pair.figures)}
            for pair in coefficients.pairs
        ],
        "documents": list(_documents(coefficients, dataset)),
        "notes": notes,
        "lead": [each.name for each in coefficients.lead],
    }


def _documents(coefficients: Coefficients, dataset: Dataset) -> Iterator[dict[str, Any]]:
    """Every item on which there is something to compare, the least agreed first."""
    if coefficients.by_item is None:
        return
    value, answers = rounded(coefficients.by_item[1]), answers_per_item(dataset)
    for item in np.lexsort((-answers, value))[: np.isfinite(value).sum()].tolist():
        agreement = {"answers": int(answers[item]), "agreement": float(value[item])}
        yield {"item": dataset.corpus.ids[item]} | agreement


def _audit(audit: Audit) -> dict[str, Any]:
    doubts = [each for each in audit.notes if isinstance(each, Caution)]
    return audit.to_dict() | {"sentences": sentences(audit), "warnings": doubts}


def _overlap(answers: Ints) -> list[dict[str, int]]:
    sizes, counts = (each.tolist() for each in np.unique(answers, return_counts=True))
    return [{"answers": size, "items": count} for size, count in zip(sizes, counts, strict=True)]


def _label_counts(assessment: LabelAssessment) -> list[dict[str, Any]]:
    """How often the annotators gave each label, and how often the consensus has it."""
    names, given = assessment.consensus.dataset.label_names, assessment.comparison.given.type
    sides = given[given != NOTHING], assessment.chosen.type
    counts = (np.bincount(each, minlength=len(names)).tolist() for each in sides)
    return [
        {"label": name, "given": in_answers, "consensus": in_consensus}
        for name, in_answers, in_consensus in zip(names, *counts, strict=True)
    ]


def _confusion(assessment: LabelAssessment) -> list[dict[str, Any]]:
    return confusions(assessment, np.zeros(len(assessment.comparison.outcome), int), 1)[0]


def _phrase(dispute: Dispute, dataset: Dataset) -> dict[str, Any]:
    """A repeat is a share of one vote, so a count need not be whole."""
    names = [*dataset.label_names, None]
    counts = [int(n) if n.is_integer() else round(n, 2) for _, n in dispute.votes]
    return {
        "phrase": quotation(dispute.phrase),
        "mentions": len(dispute.start),
        "disagreement": to_json(dispute.disagreement),
        "votes": [
            {"label": names[label], "count": count}
            for (label, _), count in zip(dispute.votes, counts, strict=True)
        ],
    }
