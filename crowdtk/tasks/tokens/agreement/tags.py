"""Agreement on the tag of each token."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.evidence import Votes
from crowdtk.data.labels import Spans
from crowdtk.data.layers import LayeredDataset
from crowdtk.metrics.agreement.measures import RAW_AGREEMENT
from crowdtk.metrics.agreement.nominal import Codings, ones
from crowdtk.metrics.figures import Figure, Measure
from crowdtk.metrics.marks import NOTHING
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Floats, sums
from crowdtk.tasks.classes.agreement import ClassCrowd
from crowdtk.tasks.classes.agreement.assessment import ClassAssessment
from crowdtk.tasks.interface.agreement import Assessment, Editor, Mention, Quantities
from crowdtk.tasks.tokens.rulings import reach
from crowdtk.text.matching import WordSettings


class TagCrowd(ClassCrowd):
    unit = "tokens"

    def assess(self, consensus: Any, fits: Sequence[Fit[Any]]) -> Assessment:
        return TagAssessment(consensus, fits, self.editor())

    def quantities(self) -> Quantities:
        """The share of an answer's tokens that have each tag."""
        (measures, _, _), (answer, _, _, tag) = super().quantities(), self.given
        share = 1 / np.bincount(answer)[answer]
        shape = (len(self.dataset.answered()[0]), len(measures))
        return Quantities(measures, csr_array((share, (answer, tag)), shape))

    def editor(self) -> Editor:
        return Editor("token", self.given)

    @cached_property
    def codings(self) -> Codings:
        """One token stands for a stretch along which no vote changes, which spares most work."""
        size = _stretches(self.dataset)
        keep = size[self.dataset.evidence.votes.site] > 0
        layers = [layer.votes.where(keep) for layer in self.dataset.layers]
        return Codings.of(layers[0], self._gave(layers), self.dataset.corpus.item_of, size)

    def by_item(self) -> tuple[Measure, Floats] | None:
        return RAW_AGREEMENT, self.codings.by_item(len(self.dataset.corpus))

    def _gave(self, layers: Sequence[Votes]) -> csr_array:
        (votes,) = layers
        shape = (len(votes), len(self.dataset.label_names))
        return ones(np.arange(len(votes)), votes.label, shape)


class TagAssessment(ClassAssessment):
    noun = "tag"

    def reach(self, phrases: Sequence[str], words: WordSettings) -> Sequence[Sequence[Mention]]:
        return ruled_mentions(self.dataset, self.chosen, phrases, words)

    def belief(self, item: int) -> Sequence[tuple[int, float]] | Figure:
        return ()


def ruled_mentions(
    dataset: LayeredDataset, chosen: Spans, phrases: Sequence[str], words: WordSettings
) -> list[list[Mention]]:
    """What `rulings.reach` finds, for each phrase."""
    found, (start, end, kind) = reach(dataset, chosen, phrases, words), np.array(chosen).tolist()
    bounds = np.searchsorted(found.mention, np.arange(len(found.start) + 1)).tolist()
    mentions: list[list[Mention]] = [[] for _ in phrases]
    columns = (each.tolist() for each in (found.phrase, found.start, found.end))
    for phrase, first, last, rows in zip(*columns, pairwise(bounds), strict=True):
        replaced = found.replaced[slice(*rows)].tolist()
        labels = [] if replaced else [NOTHING]
        if [(start[each], end[each]) for each in replaced] == [(first, last)]:
            labels = [kind[replaced[0]]]
        mentions[phrase].append(Mention(first, last, labels, replaced))
    return mentions


def _stretches(dataset: LayeredDataset) -> Floats:
    """[sites] At the start of a stretch along which no vote changes, its length; elsewhere 0."""
    corpus, votes = dataset.corpus, dataset.evidence.votes
    changes = votes.opens(corpus)
    begins = np.append(corpus.opens, True)
    begins[votes.site[np.roll(changes, -1)] + 1] = True
    for layer in dataset.layers:
        changes[1:] |= np.diff(layer.votes.label) != 0
    begins[votes.site[changes]] = True
    first = np.flatnonzero(begins)
    return sums(first[:-1], corpus.n_sites, np.diff(first))
