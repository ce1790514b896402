"""`sembler`: a CRF prior times a model of each annotator (Wu, Fan and Yu, AAAI 2012)."""

from dataclasses import replace
from functools import cache

import numpy as np

from crowdtk import progress
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.errors import counted
from crowdtk.models.blocks import block_notes, with_copies
from crowdtk.models.fit import Fit, Model
from crowdtk.numeric.arrays import Ints, sums
from crowdtk.numeric.convergence import iterate
from crowdtk.numeric.parallel import shards
from crowdtk.tasks.tokens.model.dependence import sequence_blocks
from crowdtk.tasks.tokens.model.em import Em
from crowdtk.tasks.tokens.model.estimates import annotator_estimates, coverage_notes, marked_types
from crowdtk.tasks.tokens.model.finishing import finish
from crowdtk.tasks.tokens.model.model import SequenceModel, joined
from crowdtk.tasks.tokens.model.settings import SemblerSettings

_USUAL_TAGS = 16  # memory goes with tokens times tags, so more tags make the sample smaller


def fit(
    corpus: Corpus, evidence: Evidence, settings: SemblerSettings, rng: np.random.Generator
) -> Fit:
    most = settings.fit_tokens * _USUAL_TAGS // max(len(evidence.labels), _USUAL_TAGS)
    if corpus.n_sites <= most:
        return _fit_whole(corpus, evidence, settings)
    items = _sample(corpus, evidence, most, rng)
    sampled = _fit_whole(corpus.take(items), evidence.take(corpus, items), settings)
    assert sampled.model is not None
    model = sampled.model()
    note = (
        f"fitted on a random {counted(len(items), 'item')}, then labelled all {len(corpus):,}; "
        "the setting fit_tokens sets the sample's size"
    )
    sampled = replace(sampled, model=lambda: model, notes=(*sampled.notes, note))
    return replace(sampled, posterior=_infer_in_batches(model, corpus, evidence, most // 4 + 1))


def fit_thoroughly(
    corpus: Corpus, evidence: Evidence, settings: SemblerSettings, rng: np.random.Generator
) -> Fit:
    """`auto` gives the same model more rounds, and each word's other mentions."""
    pools = settings.pool_mentions is not False
    settings = replace(settings, pool_mentions=pools, iterations=settings.iterations or 4)
    return fit(corpus, evidence, settings, rng)


def _fit_whole(corpus: Corpus, evidence: Evidence, settings: SemblerSettings) -> Fit:
    blocks = sequence_blocks(corpus, evidence) if settings.correlation else ()
    em = Em(corpus, evidence, with_copies(evidence.family, blocks), settings)
    state, trace = iterate(
        em.step,
        em.start(),
        iterations=settings.rounds,
        tolerance=settings.tolerance,
        name="sembler",
    )
    model, text = state.model, state.text
    del state
    chain = model.chain(em.observed, text)
    decoder, shared_error_rate = finish(em, model, text, chain)
    model = replace(model, decoder=decoder)
    if settings.folds == 1 and not settings.pool_mentions:
        model = replace(model, held_out=None)

    @cache
    def with_tagger() -> SequenceModel:
        if model.held_out is None:
            return model
        crf = em.trainer.tagger(em.trainer.targets(chain.scores, chain.transitions), model.held_out)
        return replace(model, text=replace(model.text, crf=crf))

    # Only items without votes need the tagger, which takes a while to train.
    if not em.observed.in_voted_item.all():
        text = with_tagger().text_scores(em.observed, em.trainer.design)
    posterior = model.posterior(em.observed, text)
    if not len(em.trainer.start):
        posterior = replace(posterior, known=np.zeros(corpus.n_sites, bool))
    # Annotators who cover the same few types agree for that reason alone.
    marked = marked_types(em.coverage)
    blocks = tuple(each for each in blocks if each.are_copies or marked[list(each.members)].all())
    notes = (
        *coverage_notes(em.coverage, evidence, settings),
        *block_notes(blocks, evidence.annotators),
    )
    parameters = {
        "doubt": shared_error_rate,
        "anchor": model.anchor.weight,
        "silence": em.coverage.usual_silence,
    } | ({"threshold": decoder.threshold} if evidence.labels.has_spans else {})
    return Fit(
        posterior,
        trace,
        with_tagger,
        notes,
        parameters,
        annotator_estimates(model.annotators, blocks),
    )


def _sample(corpus: Corpus, evidence: Evidence, n_tokens: int, rng: np.random.Generator) -> Ints:
    """Items with about `n_tokens` in all: experts' first, then others with votes."""
    voted, checked = (
        sums(corpus.item_of[sites], len(corpus)) > 0
        for sites in (evidence.voted(corpus.n_sites), evidence.expert_sites(corpus.n_sites))
    )
    order = np.lexsort((rng.random(len(corpus))[corpus.hash_rank], ~voted, ~checked))
    filled = np.cumsum(np.diff(corpus.starts)[order])
    return np.sort(order[: np.searchsorted(filled, n_tokens) + 1])


def _infer_in_batches(model: Model, corpus: Corpus, evidence: Evidence, size: int) -> Posterior:
    marginals, parts = np.empty((corpus.n_sites, len(evidence.labels)), np.float32), []
    batches = shards(corpus.starts, size)
    first_vote = np.searchsorted(corpus.item_of[evidence.votes.site], batches)
    with progress.stage("labelling", len(batches)) as advance:
        for (first, last), votes in zip(batches, first_vote, strict=True):
            items, sites = np.arange(first, last), slice(corpus.starts[first], corpus.starts[last])
            own = replace(evidence, votes=evidence.votes.where(slice(*votes)))
            batch = model.infer(corpus.take(items), own.take(corpus, items))
            marginals[sites] = batch.marginals
            parts.append(
                replace(batch, marginals=marginals[sites], best=batch.best.astype(np.int32))
            )
            advance(1)
    return joined(marginals, parts)
