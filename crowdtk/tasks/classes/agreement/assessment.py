"""Each annotator beside a consensus of one label for each site."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from crowdtk.data.evidence import Measurement
from crowdtk.data.labels import Spans
from crowdtk.data.layers import LayeredConsensus
from crowdtk.metrics.disputes import Dispute, Phrases, Units, clash_rate, ranked_disputes
from crowdtk.metrics.figures import Figure
from crowdtk.metrics.marks import MarkComparison
from crowdtk.metrics.roles import Roles
from crowdtk.metrics.suspects import Profile
from crowdtk.models.accuracy import annotator_accuracy
from crowdtk.models.fit import Fit
from crowdtk.numeric.arrays import Floats, Ints, sums
from crowdtk.tasks.classes.agreement.accuracy import ACCURACY, LabelChecks
from crowdtk.tasks.classes.agreement.spam import label_spam
from crowdtk.tasks.interface.agreement import Checks, Editor, LabelAssessment, Mention
from crowdtk.text.matching import Matcher, WordSettings

_LIKELIEST = 5  # labels of an item
_LEAST_PROBABILITY = 0.005


class ClassAssessment(LabelAssessment):
    consensus: LayeredConsensus[Any]
    measure = ACCURACY
    noun = "answer"

    def __init__(
        self, consensus: LayeredConsensus[Any], fits: Sequence[Fit[Any]], editor: Editor
    ) -> None:
        self.consensus, self.dataset, self.editor = consensus, consensus.dataset, editor
        self.fitted: list[Any] = [fit.annotators for fit in fits if fit.annotators is not None]
        self.roles = self._roles()
        self.covers, self.blocks, _, self.model_accuracy, _ = self.roles

    @cached_property
    def checks(self) -> Checks:
        evidence, item_of = self.dataset.evidence, self.dataset.corpus.item_of
        return LabelChecks.of(evidence, self.consensus.posterior, item_of, self.roles)

    @cached_property
    def comparison(self) -> MarkComparison:
        return MarkComparison.of_labels(self.editor.given, self.consensus.posterior.best)

    @cached_property
    def chosen(self) -> Spans:
        site = np.flatnonzero(self.consensus.posterior.known)
        return Spans(site, site + 1, self.consensus.posterior.best[site])

    @property
    def site_confidence(self) -> Floats:
        return self.consensus.site_confidence

    def spam_evidence(self, people: Sequence[Profile]) -> Sequence[Sequence[str]]:
        return label_spam(people, self.measure, self.editor, len(self.dataset.corpus))

    def changes(self, vote: LayeredConsensus[Any]) -> Ints:
        corpus = self.dataset.corpus
        both = zip(self.consensus.posteriors, vote.posteriors, strict=True)
        items = [corpus.item_of[voted.known & (ours.best != voted.best)] for ours, voted in both]
        return np.bincount(np.concatenate(items), minlength=len(corpus))

    def disputes(self, most: int) -> Sequence[Dispute]:
        votes, n_sites = self.dataset.evidence.votes, self.dataset.corpus.n_sites
        answer, site, _, label = self.editor.given
        share = np.ones(len(votes)) if votes.share is None else votes.share
        share_of_answer = share[self.dataset.answer_starts()[:-1]]
        shape = (n_sites, len(self.dataset.label_names) + 1)
        table = csr_array((share_of_answer[answer], (site, label)), shape)
        voters, sites = sums(votes.site, n_sites, share).round(), np.arange(n_sites)
        units = self._disputed(Units(sites, sites + 1, table, voters, clash_rate(table)))
        return ranked_disputes(units, Phrases.of_sites(self.dataset.corpus), most)

    def reach(self, phrases: Sequence[str], words: WordSettings) -> Sequence[Sequence[Mention]]:
        """A ruling gives its label to the texts that have the phrase, but for an expert's items."""
        corpus, chosen = self.dataset.corpus, self.chosen
        rulings = [Measurement("", "phrase", each, "") for each in phrases]
        group_of, group, start, _ = Matcher(corpus, words).match(rulings)
        is_open = ~self.dataset.evidence.expert_sites(corpus.n_sites)[start]

        def mentions(items: Ints) -> list[Mention]:
            rows = zip(
                items.tolist(), *np.searchsorted(chosen.start, [items, items + 1]), strict=True
            )
            return [self._mention(item, range(first, last)) for item, first, last in rows]

        return [mentions(start[is_open & (group == each)]) for each in group_of]

    def belief(self, item: int) -> Sequence[tuple[int, float]] | Figure:
        if not self.consensus.known[item]:
            return ()
        chances = self._probabilities[item]
        likeliest = np.argsort(-chances, kind="stable")[:_LIKELIEST].tolist()
        return [(at, float(chances[at])) for at in likeliest if chances[at] >= _LEAST_PROBABILITY]

    @cached_property
    def _probabilities(self) -> Floats:
        return self.consensus.probabilities()

    def _roles(self) -> Roles:
        learned = [each.coverage for each in self.fitted if each.coverage is not None]
        roles = Roles.of(self.dataset, self.fitted, learned)
        if not self.fitted or self.fitted[0].untempered is None:
            return roles
        marginals = self.fitted[0].untempered()
        accuracy = annotator_accuracy(self.dataset.evidence, marginals)
        return roles._replace(accuracy=accuracy, untempered=marginals)

    def _disputed(self, units: Units) -> Units:
        """The sites, with the disagreement on each as this task measures it."""
        return units

    def _mention(self, item: int, present: range) -> Mention:
        return Mention(item, item + 1, self.chosen.type[present].tolist(), present)
