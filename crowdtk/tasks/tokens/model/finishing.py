"""What a fit settles after EM: its calibration, its fallback, and what experts' answers teach."""

from dataclasses import replace

import numpy as np

from crowdtk.numeric.arrays import Bools, Floats, Ints, distinct
from crowdtk.numeric.chain import forward_backward, viterbi
from crowdtk.tasks.tokens.model.calibration import (
    Calibration,
    Confidence,
    consensus_hits,
    shared_error_rate,
)
from crowdtk.tasks.tokens.model.decoding import Decoder
from crowdtk.tasks.tokens.model.em import Em
from crowdtk.tasks.tokens.model.model import Chain, SequenceModel
from crowdtk.tasks.tokens.model.observations import Part
from crowdtk.tasks.tokens.model.recalibration import (
    Candidates,
    Recalibration,
    find_candidates,
    judge,
    learn_recalibration,
)
from crowdtk.tasks.tokens.model.safety import Fallback, check, comparison

_ONLY_CORRECTIONS = (
    "nearly all of the trusted answers overturn the crowd, so they are taken for corrections and "
    "not for a sample: they do not reweigh the annotators or calibrate the confidences"
)


def finish(
    em: Em, model: SequenceModel, text: Floats, chain: Chain
) -> tuple[Decoder, float, tuple[str, ...]]:
    """The decoder, the shared error rate, and what the user should be told."""
    settings, observed, decoder = em.settings, em.observed, model.decoder
    if settings.decode == "crf":
        return decoder, 0.0, ()
    scores, transitions, settled = chain

    def compare(part: Part) -> tuple[Ints, Floats]:
        best = em.lattice.label[viterbi(scores[part.sites], transitions, part.corpus.starts)]
        judged = observed.voted[part.sites] & ~settled[part.sites]
        return consensus_hits(part, best), comparison(part, observed.vote[part.sites], best, judged)

    hits, comparisons = zip(*observed.each(compare), strict=True)
    rate = shared_error_rate(np.hstack(hits)) if settings.calibrate else 0.0
    decoder = replace(decoder, calibration=Calibration.at(rate))
    notes: tuple[str, ...] = ()
    if settings.anchor:
        voters = distinct(observed.evidence.without_experts().votes.annotator)[0]
        if len(voters) != 1:
            fallback, notes = check(em.labels, np.sum(comparisons, axis=0))
        else:
            fallback = Fallback(np.ones(len(em.labels.types), bool), sole_annotator=True)
        decoder = replace(decoder, fallback=fallback)
    if not (settings.calibrate and observed.checked.any()) or notes:
        return decoder, rate, notes
    if em.is_biased:
        return decoder, rate, (_ONLY_CORRECTIONS,)
    recalibration = _recalibration(em, replace(model, decoder=decoder), text, transitions)
    return replace(decoder, recalibration=recalibration), rate, notes


def _recalibration(
    em: Em, model: SequenceModel, all_text: Floats, transitions: Floats
) -> Recalibration | None:
    truth = em.observed.vote

    def examine(part: Part) -> tuple[Candidates, Bools, Bools] | None:
        if not part.checked.any():
            return None
        corpus, text = part.corpus, all_text[part.sites]
        scores = model.crowd_scores(part, text)
        fit = Confidence(part, part.crowd, scores, transitions, model.decoder.calibration)
        alone = forward_backward(text[:, em.lattice.label], transitions, corpus.starts)
        candidates = find_candidates(fit, alone)
        spans, unchecked = candidates.spans, np.append(0, np.cumsum(~part.fully_checked))
        judged = unchecked[spans.end] == unchecked[spans.start]
        return candidates, judged, judge(corpus, em.labels, spans, truth[part.sites])

    examples = [each for each in em.observed.each(examine) if each and each[1].any()]
    return learn_recalibration(examples, len(em.labels.types)) if examples else None
