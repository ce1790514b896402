"""What a fit tells others about its annotators: estimates for the report, and notes."""

from collections.abc import Sequence

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.errors import counted
from crowdtk.models.blocks import Block
from crowdtk.models.fit import AnnotatorEstimates
from crowdtk.numeric.arrays import Bools, Floats, Ints, normalised
from crowdtk.tasks.tokens.model import moves
from crowdtk.tasks.tokens.model.annotators import AnnotatorModel
from crowdtk.tasks.tokens.model.coverage import WEAK_SILENCE, Coverage
from crowdtk.tasks.tokens.model.lattice import Role
from crowdtk.tasks.tokens.model.settings import SemblerSettings

_SHOWN = 4  # annotators in a note, and types of each


def annotator_estimates(model: AnnotatorModel, blocks: Sequence[Block]) -> AnnotatorEstimates:
    n_labels, marked = model.confusions.n_labels, marked_types(model.coverage)

    def confusion(chosen: Ints) -> Floats:
        pairs = np.repeat(chosen, n_labels), np.tile(np.arange(n_labels), len(chosen))
        by_given = model.confusions.probabilities(*pairs).reshape(-1, n_labels, n_labels)
        return by_given.transpose(0, 2, 1)

    return AnnotatorEstimates(
        _accuracy(model, marked),
        confusion if model.moves is None else None,
        marked,
        model.correlation,
        tuple(block.members for block in blocks),
    )


def marked_types(coverage: Coverage) -> Bools:
    """[annotators, types] The types that each looks for."""
    return coverage.covered & ((coverage.silence > 0) | (coverage.usual_silence == 0))


def _accuracy(model: AnnotatorModel, marked: Bools) -> Floats:
    """[annotators] The chance of a right tag, or of beginning a true span of their own types."""
    everyone = np.arange(len(model.family))
    if model.moves is None or model.moves.by_type is None:
        return model.confusions.accuracy(everyone, model.accuracy_prior)
    usual = model.moves.probabilities(everyone, moves.IDLE, moves.BEGIN)[:, Role.BEGIN]
    chances = (model.moves.by_type.sum(axis=2) + 1) * marked
    return usual * (model.moves.attention(everyone) * normalised(chances)).sum(axis=1)


def coverage_notes(
    coverage: Coverage, evidence: Evidence, settings: SemblerSettings
) -> tuple[str, ...]:
    """What was learned of the annotators' silence, where it is not taken to mean "no"."""
    notes, types = [], np.array(evidence.labels.types, object)
    marked = marked_types(coverage)
    partial = np.flatnonzero((marked != evidence.covered).any(axis=1))
    if len(partial):
        shown = "; ".join(
            f"{evidence.annotators[each]} ({_listed(types[marked[each]].tolist())})"
            for each in partial[:_SHOWN]
        )
        more = f" and {len(partial) - _SHOWN} more" if len(partial) > _SHOWN else ""
        notes.append(
            f"{counted(len(partial), 'annotator')} marked only some types, so their silence does "
            f"not count against the others: {shown}{more}. "
            "The setting covers states who was asked for what"
        )
    if settings.silence == "learned" and coverage.usual_silence < WEAK_SILENCE:
        notes.append(
            "the annotators mark few of each other's spans, as rules do, so their silence counts "
            "little against a span. If it does mean no, use the setting silence: against"
        )
    return tuple(notes)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (", ..." if names[_SHOWN:] else "")
