"""One question's audit, from its consensus and an expert's answers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from crowdtk.audit.checks import GoldChecks, SampleDesign
from crowdtk.audit.cross_fitting import held_out
from crowdtk.audit.cuts import candidate_cuts, more_answers, vouch
from crowdtk.audit.expert_answers import ExpertAnswers, NoSampleError, expert_answers
from crowdtk.audit.figures import annotator_figures, curve, overall, quantities
from crowdtk.audit.groups import Groups
from crowdtk.audit.result import Audit
from crowdtk.audit.standings import Breakdown, leaderboard, leaderboard_notes
from crowdtk.audit.tallies import Tallies
from crowdtk.config import Config
from crowdtk.data.answers import Labelling
from crowdtk.data.consensus import DECIMALS, Consensus
from crowdtk.errors import Caution, DataError, UsageError, counted
from crowdtk.metrics.glossary import metrics
from crowdtk.numeric.arrays import Floats

FEW_ANSWERS = 30


def audit(
    consensus: Consensus,
    config: Config,
    gold: Labelling | None,
    target: float | None = None,
    by: Breakdown | None = None,
) -> Audit:
    """`config` made the consensus. Without gold, its trusted annotators' answers are the sample."""
    truth = expert_answers(consensus, config, gold, None if by is None else by.groups)
    return _audit(consensus, config, truth, target, by)


def audit_if_sampled(
    consensus: Consensus, config: Config, gold: Labelling | None, by: str | None = None
) -> Audit:
    """The audit, if the gold or the experts' answers hold a random sample of some size.

    Otherwise it has no figures, and if an expert answered anything, a note says why. A column
    `by` gives the figures of its groups, if it describes the items.
    """
    nothing = Audit(consensus.dataset.question, len(consensus.dataset.corpus))
    if not consensus.dataset.is_by_item or not _has_crowd(consensus):
        return nothing
    groups = None
    with suppress(UsageError):
        groups = None if by is None else Groups.of(consensus.dataset, by)
    try:
        truth = expert_answers(consensus, config, gold, groups)
    except (NoSampleError, UsageError):
        return nothing
    if not truth.is_random:
        why = "the checked items don't look like a random sample"
    elif (size := int(truth.sample.sum())) < FEW_ANSWERS:
        why = f"the random sample has {counted(size, 'item')}, and it needs {FEW_ANSWERS}"
    else:
        return _audit(consensus, config, truth, None, None if groups is None else Breakdown(groups))
    return replace(nothing, notes=(f"there is no audit, because {why}",))


def _audit(
    consensus: Consensus,
    config: Config,
    truth: ExpertAnswers,
    target: float | None,
    by: Breakdown | None,
) -> Audit:
    dataset, notes = consensus.dataset, list(truth.notes)
    if not _has_crowd(consensus):
        cause = "there are no labels to audit, other than the experts' own"
        raise DataError(cause, "add the other annotators' answers")
    auditor, metric = truth.auditor, truth.auditor.metric.name
    checks, predicted = _checks(consensus, config, truth)
    notes += _notes(consensus, checks, truth)
    board = None
    if by is not None:
        board = leaderboard(by, checks, predicted, auditor)
        notes += leaderboard_notes(board, auditor)
    figures = overall(checks, auditor)
    rest = None
    if truth.were_seen and len(checks.unchecked_confidence):
        unchecked = replace(checks, delivered=checks.delivered.take(np.arange(0)))
        rest = overall(unchecked, auditor)[metric]
    elif truth.were_seen:
        alone = overall(checks.without_expert(), auditor)[metric].value
        title = auditor.metric.title
        notes.append(f"the expert settled every item; cross-fitted, the {title} is {alone:.3f}")
    sample = np.flatnonzero(truth.sample)
    found = Audit(
        dataset.question,
        checks.n_items,
        metric,
        len(sample),
        len(checks.apart),
        truth.is_random,
        figures,
        rest,
        auditor.right_answer,
        annotators=annotator_figures(auditor, sample, truth.of(sample), truth.strata),
        curve=curve(checks, auditor, candidate_cuts(checks)),
        leaderboard=board,
        notes=tuple(notes),
    )
    found = quantities(found, checks, auditor, consensus)
    if target is None:
        return found
    name = next((each for each in figures if not metrics()[each].lower_is_better), None)
    if name is None:
        raise UsageError(f"--target is an accuracy or F1, which {dataset.task} lacks", "drop it")
    cut = vouch(checks, name, target) if truth.is_random else None
    more = more_answers(checks, name, target) if truth.is_random and cut is None else None
    return replace(found, target=target, accepted=cut, more_answers=more)


def _notes(consensus: Consensus, checks: GoldChecks, truth: ExpertAnswers) -> Iterator[str]:
    dataset, auditor, strata = consensus.dataset, truth.auditor, truth.strata
    if unseen := int((~np.isin(strata.group, strata.group[truth.sample])).sum()):
        yield Caution(
            f"the overall figures take it that the {counted(unseen, 'item')} of groups in which "
            "nothing was checked are like the others"
        )
    if len(checks.sample) < min(FEW_ANSWERS, checks.n_items):
        yield Caution(f"a sample of {counted(len(checks.sample), 'item')} gives wide intervals")
    if not dataset.task.is_sequence and (unlabelled := int((~consensus.known).sum())):
        yield f"the consensus lacks {counted(unlabelled, 'label')}, which counts against it"
    known = {None, *dataset.label_names}
    if strange := [each.label for each in auditor.quantities if each.label not in known]:
        yield f"only the expert gave {', '.join(map(repr, strange[:5]))}"


def _has_crowd(consensus: Consensus) -> bool:
    dataset = consensus.dataset
    return bool(dataset.measurements) or not dataset.panel.trusted[dataset.answered()[1]].all()


def _checks(
    consensus: Consensus, config: Config, truth: ExpertAnswers
) -> tuple[GoldChecks, Floats]:
    """The checks, and [items, quantities] predictions that saw no expert's answer to the item.

    Under cross-fitting, the unchecked items' predictions are the mean of the folds' fits. That
    keeps them like the sample's, as in cross-prediction (Zrnic and Candès 2024).
    """
    auditor, items, unchecked = truth.auditor, np.flatnonzero(truth.checked), ~truth.checked
    delivered = Tallies.of(auditor, consensus, items, truth.of(items))
    fits = (
        held_out(consensus.dataset, config, truth.checked)
        if truth.were_seen
        else [(items, consensus)]
    )
    parts, predicted = [], np.zeros((len(unchecked), len(auditor.quantities)))
    for fold, fit in fits:
        parts.append(Tallies.of(auditor, fit, fold, truth.of(fold)))
        predicted += auditor.predicted(fit)
    unseen = Tallies.joined(parts)
    predicted /= len(parts)
    predicted[unseen.item] = unseen.predicted
    is_sample, strata = truth.sample[unseen.item], truth.strata
    sample, apart = unseen.take(is_sample), unseen.take(~is_sample)
    confidence = np.sort(consensus.confidence[unchecked].round(DECIMALS))
    design = SampleDesign(strata.weights(sample.item), strata.block[sample.item])
    total = predicted[unchecked].sum(axis=0)
    return GoldChecks(sample, apart, delivered, confidence, total, design), predicted
