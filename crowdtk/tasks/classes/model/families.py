"""Which annotators are discounted for sharing mistakes, and how far the model is then believed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.evidence import Evidence
from crowdtk.models.blocks import (
    Block,
    block_notes,
    blocks_beside_crowd,
    find_blocks,
    measure_groups,
    unchecked_copies,
)
from crowdtk.numeric.arrays import sums
from crowdtk.tasks.classes.model.votes import Families

_MOST_VOTE_WEIGHT = 0.85  # the model still breaks the vote's ties and near-ties


@dataclass(frozen=True, eq=False)
class Dependence:
    """What the agreement between annotators says about their independence.

    One block may merely be the best annotators, but of several at most one is, so several are
    discounted. Either way EM can take shared mistakes for skill, so the result moves toward the
    vote by the share of the votes that blocks cast. Nameless votes count likewise, as no
    annotator can be followed through them.
    """

    groups: tuple[Block, ...]  # declared
    blocks: tuple[Block, ...]  # found
    discounts_blocks: bool  # near-copies are always discounted
    vote_weight: float
    unchecked: tuple[int, ...] = ()  # near-copies that may be right, and so are only named

    @classmethod
    def of(cls, evidence: Evidence) -> "Dependence":
        blocks = visible = find_blocks(evidence) or blocks_beside_crowd(evidence)
        if evidence.groups:
            visible = find_blocks(replace(evidence, groups={}))
        dependent = np.array([name in evidence.anonymous for name in evidence.annotators], bool)
        for block in visible:
            dependent[list(block.members)] = not block.are_copies
        vote_weight = 0.0
        if dependent.any():
            workload = sums(evidence.votes.annotator, len(dependent)) * ~evidence.trusted
            vote_weight = min(workload[dependent].sum() / max(workload.sum(), 1), _MOST_VOTE_WEIGHT)
        are_several = sum(not block.are_copies for block in blocks) > 1
        unchecked = () if blocks else unchecked_copies(evidence)
        return cls(measure_groups(evidence), blocks, are_several, float(vote_weight), unchecked)

    def alternative(self) -> "Dependence | None":
        """The reading in which a lone block does share its mistakes, for experts to decide."""
        if self.discounts_blocks or all(block.are_copies for block in self.blocks):
            return None
        return replace(self, discounts_blocks=True, vote_weight=0.0)

    def families(self, evidence: Evidence) -> Families:
        """A declared group that could not be measured counts as one annotator."""
        size = len(evidence.annotators)
        family, correlation, is_guess = evidence.family.copy(), np.ones(size), np.zeros(size, bool)
        for group in self.groups:
            correlation[list(group.members)] = min(group.correlation, 1)
        for block in self.blocks:
            if block.are_copies or self.discounts_blocks:
                members = list(block.members)
                family[members], correlation[members] = members[0], min(block.correlation, 1)
                is_guess[members] = not block.are_copies
        return Families(family, correlation, is_guess)

    def notes(self, annotators: Sequence[str], *, settled: bool) -> tuple[str, ...]:
        """Once experts have `settled` whom to believe, only near-copies are worth a word."""
        named = [block for block in self.blocks if block.are_copies or not settled]
        if self.unchecked and not settled:
            named.append(Block(self.unchecked, 1, 1, are_copies=False))
        return block_notes(named, annotators, discounted=self.discounts_blocks)
