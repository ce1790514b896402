"""The answers that an audit takes for the truth, and which of them are a random sample."""

from dataclasses import dataclass

import numpy as np

from crowdtk.audit.cross_fitting import without_experts
from crowdtk.audit.groups import Groups
from crowdtk.audit.sampling import drawn_sample, expert_batches, random_batches
from crowdtk.config import Config
from crowdtk.data.answers import Answer, Labelling
from crowdtk.data.consensus import Consensus
from crowdtk.errors import Caution, DataError, counted
from crowdtk.metrics.pairing import gold_within
from crowdtk.numeric.arrays import Bools, Ints
from crowdtk.tasks.interface.scoring import Auditor

_NOT_RANDOM = Caution(
    "the checked items don't look like a random sample: they differ from the others in their "
    "confidence or labels, as a review queue does. The figures may be far off; draw a sample with "
    "`crowdtk audit --sample N`"
)


class NoSampleError(DataError):
    """There is no gold, and no expert's answer."""

    def __init__(self, *_: object) -> None:
        remedy = "draw one with --sample N, and give its answers with --gold FILE or --trust NAME"
        super().__init__("no expert has answered a sample", remedy)


@dataclass(frozen=True, eq=False)
class ExpertAnswers:
    """One answer for each checked item."""

    by_item: dict[int, Answer]
    auditor: Auditor
    checked: Bools  # [items]
    sample: Bools  # [items] the checked items that stand for all the others
    strata: Groups  # within which they were drawn
    is_random: bool
    were_seen: bool  # by the fit, so that they need cross-fitting
    notes: tuple[str, ...]

    def of(self, items: Ints) -> list[Answer]:
        return [self.by_item[item] for item in items.tolist()]


def expert_answers(
    consensus: Consensus, config: Config, gold: Labelling | None, groups: Groups | None = None
) -> ExpertAnswers:
    """The gold, or else the trusted annotators' answers. They may have been drawn by `groups`."""
    dataset, notes = consensus.dataset, list[str]()
    trusted = _trusted_answers(consensus)
    by_item, task, were_seen = trusted, dataset.task, True
    if gold is not None:
        gold, notes = gold_within(dataset, gold)
        position = {item: index for index, item in enumerate(dataset.corpus.ids)}
        by_item, task = {position[each.item]: each for each in gold.answers}, gold.task
        # Gold that meets the experts' items by chance checks the experts too.
        overlap, chance = len(by_item.keys() & trusted) / len(by_item), len(trusted) / len(position)
        were_seen = overlap > (1 + chance) / 2 or overlap == 1
    if not by_item:
        raise NoSampleError
    auditor = dataset.task.scoring.auditor(dataset, list(by_item.values()), task)
    checked = np.zeros(len(dataset.corpus), bool)
    checked[list(by_item)] = True
    designs = [
        Groups.one(dataset.corpus.ids),
        *([] if groups is None else [groups.unpaired(), groups]),
    ]
    draws = [(drawn_sample(each, config.run.seed, checked), each) for each in designs]
    drawn, strata = max(draws, key=lambda draw: checked[draw[0]].sum())
    if len(drawn):
        sample = checked & np.isin(np.arange(len(checked)), drawn)
        if skipped := len(drawn) - int(sample.sum()):
            notes.append(
                Caution(
                    f"{counted(skipped, 'item')} of the {len(drawn):,} drawn had no answer; if the "
                    "hard ones were skipped, the figures are too good. Items that were added after "
                    f"the draw need answers too: draw again with --sample {len(drawn)}"
                )
            )
    else:
        crowd = without_experts(dataset, config, checked) if were_seen else consensus
        batch, strata = expert_batches(dataset) * (gold is None), designs[-1]
        sample = random_batches(
            crowd.confidence, auditor.predicted(crowd, chosen=True), checked, batch, strata
        )
    if not sample.any():
        return ExpertAnswers(
            by_item, auditor, checked, checked, strata, False, were_seen, (*notes, _NOT_RANDOM)
        )
    if apart := int((checked & ~sample).sum()):
        notes.append(f"{counted(apart, 'checked item')} outside the random sample kept apart")
    return ExpertAnswers(by_item, auditor, checked, sample, strata, True, were_seen, tuple(notes))


def _trusted_answers(consensus: Consensus) -> dict[int, Answer]:
    """Where several experts answered an item, the consensus has settled it among them."""
    dataset = consensus.dataset
    trusted = dataset.panel.trusted
    item, annotator = dataset.answered()
    items, experts = np.unique(item[trusted[annotator]], return_counts=True)
    alone, shared = items[experts == 1], items[experts > 1]
    own = dataset.take(alone)
    own = own.keep_answers(trusted[own.answered()[1]])
    answers = [*own.answers(), *consensus.take(shared).answers()]
    return dict(zip([*alone.tolist(), *shared.tolist()], answers, strict=True))
