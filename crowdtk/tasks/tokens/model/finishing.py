"""What a fit settles after EM: its calibration, and what experts' answers teach."""

from dataclasses import replace

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats, distinct
from crowdtk.numeric.chain import forward_backward, viterbi
from crowdtk.tasks.tokens.model.calibration import (
    Confidence,
    consensus_hits,
    learn_calibration,
)
from crowdtk.tasks.tokens.model.decoding import LEAST_THRESHOLD, Decoder, Fallback, best_threshold
from crowdtk.tasks.tokens.model.em import Em
from crowdtk.tasks.tokens.model.model import Chain, SequenceModel
from crowdtk.tasks.tokens.model.observations import ObservedBatch
from crowdtk.tasks.tokens.model.recalibration import (
    CandidateSpans,
    Recalibration,
    find_candidates,
    judge,
    learn_recalibration,
    sample_fairness,
)
from crowdtk.tasks.tokens.model.span_probabilities import likely_spans, span_probabilities


def finish(em: Em, model: SequenceModel, text: Floats, chain: Chain) -> tuple[Decoder, float]:
    """The decoder, and the shared error rate."""
    settings, observed, decoder = em.settings, em.observed, model.decoder
    if settings.decode == "crf":
        return decoder, 0.0
    voters = distinct(observed.evidence.without_experts().votes.annotator)[0]
    if settings.anchor and len(voters) == 1:
        every_type = np.ones(len(em.labels.types), bool)
        decoder = replace(decoder, fallback=Fallback(every_type, sole_annotator=True))

    def examine(part: ObservedBatch) -> tuple[Floats, Floats, float]:
        corpus, labels, scores = part.corpus, em.labels, chain.scores[part.sites]
        hits = consensus_hits(
            part, em.lattice.label[viterbi(scores, chain.transitions, corpus.starts)]
        )
        if not labels.has_spans:
            return hits, np.zeros(0), 0.0
        found = forward_backward(scores, chain.transitions, corpus.starts)
        likely = likely_spans(corpus, labels, found, LEAST_THRESHOLD)
        expected = float(found.marginals[:, labels.begin_of].sum())
        return hits, span_probabilities(corpus, labels, found, likely), expected

    hits, likely, expected = zip(*observed.each(examine), strict=True)
    if settings.threshold is None:
        decoder = replace(decoder, threshold=best_threshold(np.concatenate(likely), sum(expected)))
    if not settings.calibrate:
        return decoder, 0.0
    calibration, rate = learn_calibration(np.hstack(hits))
    decoder = replace(decoder, calibration=calibration)
    if observed.checked.any():
        learned = _recalibration(em, replace(model, decoder=decoder), text, chain.transitions)
        decoder = replace(decoder, recalibration=learned)
    return decoder, rate


def _recalibration(
    em: Em, model: SequenceModel, all_text: Floats, transitions: Floats
) -> Recalibration | None:
    truth = em.observed.vote
    disputed = em.observed.crowd_vote != truth

    def examine(part: ObservedBatch) -> tuple[CandidateSpans, Bools, Bools] | None:
        if not part.checked.any():
            return None
        corpus, text = part.corpus, all_text[part.sites]
        scores = model.crowd_scores(part, text)
        fit = Confidence(part, part.crowd, scores, transitions, model.decoder.calibration)
        best = em.lattice.label[viterbi(scores, transitions, corpus.starts)]
        disputed[part.sites] |= best != truth[part.sites]
        alone = forward_backward(text[:, em.lattice.label], transitions, corpus.starts)
        candidates = find_candidates(fit, alone)
        spans, unchecked = candidates.spans, np.append(0, np.cumsum(~part.fully_checked))
        judged = unchecked[spans.end] == unchecked[spans.start]
        return candidates, judged, judge(corpus, em.labels, spans, truth[part.sites])

    examples = [each for each in em.observed.each(examine) if each and each[1].any()]
    if not examples:
        return None
    checked = em.observed.checked & em.observed.evidence.without_experts().voted(len(truth))
    fairness = sample_fairness(em.corpus, checked, disputed & checked)
    return learn_recalibration(examples, len(em.labels.types), fairness)
