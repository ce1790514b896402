"""Expectation maximisation for Sembler.

    P(labels, votes | text) = CRF(labels | text) * prod over annotators P(votes | labels)

The E-step is exact forward-backward, where the paper enumerates a pruned list of labellings. With
the paper's settings every round raises the objective: the votes' log likelihood plus the log
priors. Cross-fitting and discounting give that guarantee up, and gain accuracy.
"""

from dataclasses import dataclass, replace

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.numeric.arrays import Floats, Ints, normalised
from crowdtk.numeric.chain import forward_backward, restricted
from crowdtk.numeric.parallel import release_free_memory
from crowdtk.tasks.tokens.model import moves
from crowdtk.tasks.tokens.model.annotators import AnnotatorModel, Statistics
from crowdtk.tasks.tokens.model.confusions import TagConfusions
from crowdtk.tasks.tokens.model.corrections import learn_corrections
from crowdtk.tasks.tokens.model.decoding import LEAST_THRESHOLD, Decoder
from crowdtk.tasks.tokens.model.lattice import Lattice
from crowdtk.tasks.tokens.model.measurements import Credibility, TokenMeasurements
from crowdtk.tasks.tokens.model.model import SequenceModel, expectations, summed
from crowdtk.tasks.tokens.model.observations import ObservedBatch, TagObservations
from crowdtk.tasks.tokens.model.prior import PriorTrainer, Targets, mean_crf
from crowdtk.tasks.tokens.model.settings import SemblerSettings
from crowdtk.tasks.tokens.model.silence import learn_silence
from crowdtk.tasks.tokens.model.vote import Anchor

# EM starts from a power of the vote's shares, which keeps to a majority and divides a tie.
_SHARPNESS, _UNVOTED = 4, 1e-3
_TIE_ODDS = 1.5  # log odds for the side that the vote takes


@dataclass(frozen=True, eq=False)
class State:
    """A model, and what the next M-step needs from its E-step."""

    model: SequenceModel
    statistics: Statistics
    targets: Targets
    text: Floats  # [sites, labels] each from the CRF that did not train on it
    rounds: int


class Em:
    """What stays fixed through a fit, and the steps from one `State` to the next."""

    def __init__(
        self, corpus: Corpus, evidence: Evidence, family: Ints, settings: SemblerSettings
    ) -> None:
        self.corpus, self.labels, self.settings = corpus, evidence.labels, settings
        self.family, self.lattice = family, Lattice(evidence.labels, settings.touching)
        silence = settings.silence
        if silence == "learned" and settings.annotators == "confusion":
            silence = "against"  # the paper's model takes every O at its word
        self.coverage = learn_silence(corpus, evidence, family, silence)
        release_free_memory()
        self.by_moves = self.labels.has_spans and settings.annotators == "moves"
        observed = TagObservations(corpus, evidence, self.coverage, family, self.by_moves)
        self.observed, seen = observed, observed.voted
        marked = np.zeros(corpus.n_sites, bool)
        marked[evidence.votes.site[evidence.votes.label != self.labels.outside]] = True
        if evidence.measurements:
            measurements = TokenMeasurements(corpus, evidence, observed.vote, Credibility())
            seen, marked = (each | measurements.mentioned() for each in (seen, marked))
        self.trainer = PriorTrainer(corpus, observed.vote, seen, marked, self.lattice, settings)
        self.corrections = None
        if observed.checked.any():
            vote, expert, checked = observed.crowd_vote, observed.vote, observed.checked
            self.corrections = learn_corrections(corpus, self.labels, vote, expert, checked)

    def start(self) -> State:
        """One E-step without the text, from annotators and transitions that fit the vote."""
        settings, vote = self.settings, self.observed.vote
        legal = Lattice(self.labels).transitions(0.0)

        def tally(part: ObservedBatch) -> Statistics:
            shares = normalised(part.counts(part.overruled)) + _UNVOTED
            scores = _SHARPNESS * np.log(shares)[:, self.lattice.label]
            scores += _TIE_ODDS * (vote[part.sites, None] == self.lattice.label)
            start = forward_backward(scores, legal, part.corpus.starts)
            return part.likelihood.statistics(start.marginals)

        statistics = summed(self.observed.each(tally))
        confusions = TagConfusions(statistics["confusions"], settings.shrinkage, settings.smoothing)
        own = None
        if self.by_moves:
            shrinkage = settings.shrinkage + settings.smoothing
            own = moves.Moves(
                statistics["moves"], shrinkage, moves.CROWD_PRIOR, statistics["by_type"]
            )
        annotators = AnnotatorModel(
            confusions, own, self.coverage, self.family, settings.correlation, settings.one_coin
        )
        model = SequenceModel(
            self.trainer.textless(),
            None,
            annotators,
            settings.touching,
            Anchor.of(settings.anchor, settings.min_votes, self.labels, vote),
            Decoder(settings.decode, settings.threshold or LEAST_THRESHOLD),
            self.corrections,
        )
        text = np.broadcast_to(0.0, (self.corpus.n_sites, len(self.labels)))
        chain = model.chain(self.observed, text)
        statistics = expectations(self.observed, chain)[0]
        return State(model, statistics, self.trainer.targets(*chain[:2]), text, 0)

    def step(self, state: State) -> tuple[State, float]:
        model, statistics = state.model, state.statistics
        held_out, design = self.trainer.trained(state.targets, model.held_out, state.rounds)
        tagger = replace(model.text, crf=mean_crf(held_out.crfs, len(model.text.attributes)))
        model = replace(model, text=tagger, held_out=held_out)
        text = held_out.scores(self.corpus, design)
        for _ in range(self.settings.annotator_steps):
            model = model.with_annotators(statistics)
            chain = model.chain(self.observed, text)
            statistics, log_partition = expectations(self.observed, chain)
        state = State(model, statistics, self.trainer.targets(*chain[:2]), text, state.rounds + 1)
        return state, self._objective(model, text, log_partition)

    def _objective(self, model: SequenceModel, text: Floats, log_partition: float) -> float:
        assert model.held_out is not None
        transitions = restricted(model.text.crf.transitions, self.labels.legal)

        def text_alone(part: ObservedBatch) -> float:
            scores = text[part.sites]
            return forward_backward(scores, transitions, part.corpus.starts).log_partition

        norm = float(np.mean([crf.squared_norm for crf in model.held_out.crfs]))
        log_priors = model.annotators.confusions.log_prior() - self.settings.penalty / 2 * norm
        return log_partition - sum(self.observed.each(text_alone)) + log_priors
