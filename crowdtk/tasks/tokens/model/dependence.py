"""Annotators of sequences who share mistakes."""

from dataclasses import replace

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.blocks import Block, find_blocks
from crowdtk.numeric.arrays import sums

_MOST_VOTES = 1_000_000  # a sample of this size settles the kappas
_COPY_KAPPA = 0.9  # over tokens; a rule and its twin that ignores letter case reach 0.94
# Two careful people reach that too. Copies disagree this much less than their skill predicts.
_COPY_DISAGREEMENT = 0.08
# Tokens are not independent, so two people who share a few sentences can agree fully by chance.
_PANEL_SHARE = 0.5  # of the voted tokens, which each member of a block must have seen
_LEAST_MARKS = 50  # tokens of a block's main type, from each member
_LEAST_RIVALRY = 0.25  # others' marks of a block's main type, for each of its least member's


def sequence_blocks(corpus: Corpus, evidence: Evidence) -> tuple[Block, ...]:
    """The blocks among those who answered most items, as models and rules do."""
    votes, n_voted = evidence.votes, np.count_nonzero(evidence.voted(corpus.n_sites))
    on_panel = sums(votes.annotator, len(evidence.annotators)) >= _PANEL_SHARE * n_voted
    if np.count_nonzero(on_panel) < 2:
        return ()
    if len(votes) > _MOST_VOTES:
        sampled = corpus.hash_rank < len(corpus) * _MOST_VOTES / len(votes)
        evidence = replace(evidence, votes=votes.where(sampled[corpus.item_of][votes.site]))
    blocks = (
        each._replace(are_copies=1 - each.kappa <= _COPY_DISAGREEMENT * (1 - each.expected))
        if each.are_copies
        else each
        for each in find_blocks(evidence, _COPY_KAPPA)
    )
    return tuple(
        each
        for each in blocks
        if on_panel[list(each.members)].all() and _is_telling(each, evidence)
    )


def _is_telling(block: Block, evidence: Evidence) -> bool:
    """Agreement shows nothing on a few spans, or between the only annotators of a type."""
    labels = evidence.labels
    marks = evidence.votes.where(evidence.votes.label != labels.outside)
    kind, inside = labels.type_of[marks.label], np.isin(marks.annotator, block.members)
    main = kind == np.bincount(kind[inside], minlength=1).argmax()
    least = sums(marks.annotator[main], len(evidence.annotators))[list(block.members)].min()
    rivals = np.count_nonzero(main & ~inside)
    return bool(least >= _LEAST_MARKS and rivals >= _LEAST_RIVALRY * least)
