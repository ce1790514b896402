"""A tagger for the methods that learn nothing of the text: a CRF trained on their consensus."""

from dataclasses import dataclass

import numpy as np

from crowdtk import progress
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.models.confusion import Responses, expert_constraints
from crowdtk.models.experts import obey_experts
from crowdtk.numeric.chain import forward_backward, restricted, viterbi
from crowdtk.numeric.crf import Chains, CrfLoss, Examples, blank_crf, count_transitions, train_crf
from crowdtk.settings import setting
from crowdtk.tasks.tokens.model.confusions import TagConfusions
from crowdtk.tasks.tokens.model.span_probabilities import span_probabilities
from crowdtk.tasks.tokens.model.text_crf import TextCrf, learned_transitions, token_design
from crowdtk.tasks.tokens.model.vote import vote_weights
from crowdtk.text.features import DEFAULT_TEMPLATES, learn_features, parse_template

SHRINKAGE = 10.0  # pseudo-votes that draw a row of an annotator's confusion matrix to the crowd's


@dataclass(frozen=True)
class TaggerSettings:
    """The tagger that `train` fits to the consensus of mv, ir or rs."""

    templates: tuple[str, ...] = setting(DEFAULT_TEMPLATES, "The token features.")
    min_count: int = setting(2, "Leave out features that occur less often.", least=1)
    penalty: float = setting(2.0, "The L2 penalty on the weights.", above=0)
    iterations: int = setting(100, "The most steps of L-BFGS.", least=1, most=10**6)
    vote_weight: float = setting(
        0.5,
        "The weight of new votes in `predict`. It is below 1 because votes share mistakes.",
        above=0,
        most=1,
    )

    def __post_init__(self) -> None:
        for template in self.templates:
            parse_template(template)


@dataclass(frozen=True, eq=False)
class Tagger:
    """P(labels | text, votes) ~ CRF(labels | text) * prod P(vote | label) ^ vote_weight"""

    text: TextCrf
    confusions: TagConfusions
    vote_weight: float

    def infer(self, corpus: Corpus, evidence: Evidence) -> Posterior:
        labels, scores = evidence.labels, self.text.scores(corpus)
        if len(evidence.votes):
            responses = _responses(corpus, evidence)
            table = np.log(self.confusions.probabilities(responses.annotator, responses.given))
            scores += self.vote_weight * responses.scores(table)
            sites, constraints = expert_constraints(evidence)
            scores[sites] += constraints
        transitions = restricted(self.text.crf.transitions, labels.legal)
        chain = forward_backward(scores, transitions, corpus.starts)
        best, confidence = viterbi(scores, transitions, corpus.starts), None
        if labels.has_spans:
            confidence = span_probabilities(corpus, labels, chain, labels.spans(best, corpus.opens))
        posterior = Posterior(chain.marginals, best, np.ones(len(best), bool), None, confidence)
        return obey_experts(corpus, evidence, posterior)


def learn(
    corpus: Corpus, evidence: Evidence, consensus: Posterior, settings: TaggerSettings
) -> Tagger:
    """Train on each run of tokens that the consensus knows."""
    assert corpus.tokens is not None
    ids, attributes = learn_features(corpus.tokens, settings.templates, settings.min_count)
    sites, n_labels = np.flatnonzero(consensus.known), len(evidence.labels)
    opens = corpus.opens[sites] | (np.diff(sites, prepend=-2) > 1)
    starts = np.append(np.flatnonzero(opens), len(sites))
    best, certain = consensus.best[sites], consensus.best[:, None] == np.arange(n_labels)
    design = token_design(corpus, settings.templates, ids, len(attributes))
    counts = count_transitions(best, opens, n_labels)
    examples = Examples(design, [Chains(sites, starts)], certain, counts)
    legal, learned = evidence.labels.legal, learned_transitions(evidence.labels, best, opens)
    loss = CrfLoss(examples, blank_crf(examples), legal, learned, settings.penalty)
    with progress.stage("tagger", settings.iterations) as advance:
        crf = train_crf(loss, settings.iterations, advance)
    responses = _responses(corpus, evidence)
    confusions = TagConfusions(responses.spread(responses.counts(certain)), SHRINKAGE)
    return Tagger(
        TextCrf(settings.templates, tuple(attributes), crf), confusions, settings.vote_weight
    )


def _responses(corpus: Corpus, evidence: Evidence) -> Responses:
    return Responses.of(evidence, corpus.n_sites, vote_weights(evidence.votes, evidence.family))
