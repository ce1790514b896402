"""Everything that the report says about one question: the object that `report --json` prints."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from crowdtk import pipeline
from crowdtk.audit.auditing import audit_if_sampled
from crowdtk.audit.presentation import sentences
from crowdtk.config import Config, RunSettings
from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import DECIMALS, Consensus
from crowdtk.metrics.agreement import agreement
from crowdtk.metrics.annotators import Assessment
from crowdtk.metrics.marks import NOTHING, consensus_marks
from crowdtk.metrics.roles import Roles
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.reading.account import Account
from crowdtk.report.coverage import span_coverage
from crowdtk.report.disputes import Dispute, disputed_phrases
from crowdtk.report.explanations import agreement_notes
from crowdtk.report.gold import against_gold
from crowdtk.report.history import Periods, only_rejected
from crowdtk.report.people import families, is_named, people
from crowdtk.report.settings import ReportSettings
from crowdtk.text.matching import WordSettings

CONFIDENCE_BINS = 10

Findings = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Examination:
    """The findings, and the arrays behind them from which the page finds their items."""

    findings: Findings
    assessment: Assessment
    order: Ints  # the items, from the least to the most certain
    changed: Bools  # [items] from the majority vote
    disputes: list[Dispute]
    periods: Periods | None
    words: WordSettings  # by which a ruling on a phrase would be matched

    @cached_property
    def place(self) -> Ints:
        """[items] Each one's index in `order`."""
        return np.argsort(self.order)


def examine(
    result: pipeline.Aggregation,
    config: Config,
    account: Account,
    gold: Labelling | None = None,
) -> Examination:
    """Examine a consensus; docs/report.md describes each field."""
    consensus, settings = result.consensus, config.section(ReportSettings)
    dataset = consensus.dataset
    vote = pipeline.aggregate(dataset, Config(RunSettings("mv", trust=config.run.trust))).consensus
    coverage = span_coverage(result)
    estimates = [fit.annotators for fit in result.fits]
    assessment = Assessment.of(consensus, Roles.of(dataset, estimates, coverage.covered))
    item, annotator = dataset.answered()
    overlap = np.bincount(item, minlength=len(dataset.corpus))
    changed, n_changed = _changed(consensus, vote)
    confidence = consensus.confidence.round(DECIMALS)
    order = np.lexsort((vote.confidence, confidence))
    # An item with neither an answer nor a label offers nothing to review.
    queue = order[((overlap > 0) | (confidence > 0))[order]][: settings.queue].tolist()

    busiest = np.argsort(-np.bincount(annotator, minlength=len(dataset.annotators)), kind="stable")
    paired = np.sort(busiest[is_named(dataset)[busiest]][: settings.paired])
    rng = np.random.default_rng(config.run.seed)
    figures = agreement(dataset, assessment.mark_votes, paired, settings.resamples, rng)
    periods = Periods.of(dataset)
    profiles = people(assessment, periods, coverage.among_rules)
    disputes = disputed_phrases(dataset, assessment.mark_votes, settings.phrases)
    (confusion,) = assessment.confusions(np.zeros_like(assessment.comparison.given.annotator), 1)
    audit = audit_if_sampled(consensus, config, gold)
    findings = {
        "task": dataset.task.name,
        "method": config.run.method,
        "input": account.as_json(),
        "notes": [*account.notes(), *result.notes],
        "overview": {
            "items": len(dataset.corpus),
            "annotators": len(profiles),
            "anonymous": bool(dataset.anonymous),
            "answers": len(item),
            "overlap": _overlap(overlap),
            "labels": _label_counts(assessment),
            "changed_from_vote": {"items": int(changed.sum()), "labels": n_changed},
            "confidence": np.bincount(
                confidence_bins(consensus) + 1, minlength=CONFIDENCE_BINS + 1
            )[1:].tolist(),
        },
        "agreement": {
            "paired": len(paired),
            **figures,
            "notes": agreement_notes(figures, assessment),
        },
        "confusion": confusion,
        "annotators": profiles,
        "only_rejected": only_rejected(dataset),
        "families": families(assessment),
        "periods": periods and periods.summary(assessment),
        "phrases": [each.finding for each in disputes],
        "queue": [
            {
                "item": dataset.corpus.ids[at],
                "confidence": float(confidence[at]),
                "changed": bool(changed[at]),
            }
            for at in queue
        ],
        "gold": gold and against_gold(assessment, vote, profiles, gold),
        "audit": audit.to_dict() | {"sentences": sentences(audit)} if audit.figures else None,
    }
    return Examination(
        findings, assessment, order, changed, disputes, periods, config.section(WordSettings)
    )


def confidence_bins(consensus: Consensus) -> Ints:
    """[items] The tenth of confidence that each is in; -1 where it has no label."""
    tenth = (consensus.confidence.round(DECIMALS) * CONFIDENCE_BINS).astype(np.int64)
    return np.where(consensus.confidence > 0, np.minimum(tenth, CONFIDENCE_BINS - 1), -1)


def _changed(consensus: Consensus, vote: Consensus) -> tuple[Bools, int]:
    """Whether the model overturned the vote on each item, and on how many labels in all."""
    corpus = consensus.dataset.corpus
    changed, count = np.zeros(len(corpus), bool), 0
    for ours, voted in zip(consensus.posteriors, vote.posteriors, strict=True):
        differs = voted.known & (ours.best != voted.best)
        changed[corpus.item_of[differs]] = True
        count += int(differs.sum())
    return changed, count


def _overlap(answers: Ints) -> list[dict[str, int]]:
    sizes, counts = (each.tolist() for each in np.unique(answers, return_counts=True))
    return [{"answers": size, "items": count} for size, count in zip(sizes, counts, strict=True)]


def _label_counts(assessment: Assessment) -> list[dict[str, Any]]:
    """How often the annotators gave each label, and how often the consensus has it."""
    names, given = assessment.consensus.dataset.label_names, assessment.comparison.given.type
    sides = given[given != NOTHING], consensus_marks(assessment.consensus)[0].type
    counts = (np.bincount(each, minlength=len(names)).tolist() for each in sides)
    return [
        {"label": name, "given": in_answers, "consensus": in_consensus}
        for name, in_answers, in_consensus in zip(names, *counts, strict=True)
    ]
