"""A tagger for the methods that learn nothing of the text: a CRF trained on their consensus."""

import errno
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from shutil import disk_usage
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import csr_array

from crowdtk import progress
from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.data.posterior import Posterior
from crowdtk.models.confusion import Responses, expert_constraints
from crowdtk.models.experts import obey_experts
from crowdtk.models.shared_errors import family_weights
from crowdtk.numeric.arrays import Ints
from crowdtk.numeric.chain import forward_backward, restricted, viterbi
from crowdtk.numeric.crf import Crf, CrfLoss, Examples, blank_crf, count_transitions, train_crf
from crowdtk.settings import setting
from crowdtk.tasks.tokens.model.confusions import Confusions
from crowdtk.tasks.tokens.model.span_probabilities import span_probabilities
from crowdtk.tasks.tokens.model.text_crf import TextCrf, learned_transitions, token_design
from crowdtk.text.features import DEFAULT_TEMPLATES, NO_FEATURE, learn_features, parse_template

SHRINKAGE = 10.0  # pseudo-votes that draw a row of an annotator's confusion matrix to the crowd's
_UNUSED_LABEL = -10.0  # the weight of moving to a label that the consensus never uses


@dataclass(frozen=True)
class TaggerSettings:
    """The tagger that `train` fits to the consensus of mv, ir or rs."""

    templates: tuple[str, ...] = setting(DEFAULT_TEMPLATES, "The token features.")
    min_count: int = setting(2, "Leave out features that occur less often.", least=1)
    penalty: float = setting(2.0, "The L2 penalty on the weights.", above=0)
    iterations: int = setting(100, "The most steps of L-BFGS.", least=1, most=10**6)
    vote_weight: float = setting(
        0.5, "How far `predict` counts new votes, which share mistakes.", above=0, most=1
    )

    def __post_init__(self) -> None:
        for template in self.templates:
            parse_template(template)


@dataclass(frozen=True, eq=False)
class Tagger:
    """P(labels | text, votes) ~ CRF(labels | text) * prod P(vote | label) ^ vote_weight"""

    text: TextCrf
    confusions: Confusions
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
    """Train on each run of tokens that the consensus knows.

    CRFsuite does the training, unless there are an encoder's vectors, which it would have to take
    as hundreds of named features a token.
    """
    assert corpus.tokens is not None
    ids, attributes = learn_features(corpus.tokens, settings.templates, settings.min_count)
    sites, n_labels = np.flatnonzero(consensus.known), len(evidence.labels)
    opens = corpus.opens[sites] | (np.diff(sites, prepend=-2) > 1)
    starts = np.append(np.flatnonzero(opens), len(sites))
    best, certain = consensus.best[sites], consensus.best[:, None] == np.arange(n_labels)
    if corpus.vectors is None:
        crf = _train_crfsuite(ids[sites], len(attributes), starts, best, n_labels, settings)
    else:
        design = token_design(corpus, settings.templates, ids, len(attributes))
        examples = Examples(
            design, sites, starts, certain, count_transitions(best, opens, n_labels)
        )
        legal, learned = evidence.labels.legal, learned_transitions(evidence.labels, best, opens)
        loss = CrfLoss(examples, blank_crf(examples), legal, learned, settings.penalty)
        crf = train_crf(loss, settings.iterations)
    responses = _responses(corpus, evidence)
    confusions = Confusions(responses.spread(responses.counts(certain)), SHRINKAGE)
    return Tagger(
        TextCrf(settings.templates, tuple(attributes), crf), confusions, settings.vote_weight
    )


def _responses(corpus: Corpus, evidence: Evidence) -> Responses:
    return Responses.of(evidence, corpus.n_sites, family_weights(evidence.votes, evidence.family))


def _train_crfsuite(
    ids: Ints,
    n_attributes: int,
    starts: Ints,
    labels: Ints,
    n_labels: int,
    settings: TaggerSettings,
) -> Crf:
    """CRFsuite sees only numbers as names, so that no word can upset its text dump."""
    import pycrfsuite

    class Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
        advance: Callable[[int], object]

        def message(self, message: str) -> None:
            if message.startswith("***** Iteration"):
                self.advance(1)

    trainer = Trainer(
        "lbfgs",
        {
            "c2": settings.penalty / 2,
            "max_iterations": settings.iterations,
            "feature.possible_transitions": True,
        },
    )
    start = n_attributes  # one more attribute, whose weights are those of entering a chain
    names = np.array([b"%d" % attribute for attribute in range(start + 1)], object)
    for first, last in pairwise(starts.tolist()):
        tokens = [names[row[row != NO_FEATURE]].tolist() for row in ids[first:last]]
        tokens[0].append(names[start])
        trainer.append(tokens, list(map(str, labels[first:last].tolist())))
    with TemporaryDirectory() as folder, progress.stage("tagger", settings.iterations) as advance:
        path, trainer.advance = Path(folder, "tagger"), advance
        trainer.train(str(path))
        _check_written(path)
        with pycrfsuite.Tagger().open(str(path)) as tagger:
            trained = tagger.info()
    weights, moves = np.zeros((start + 1, n_labels)), np.zeros((n_labels, n_labels))
    for table, cells in ((weights, trained.state_features), (moves, trained.transitions)):
        for (row, label), value in cells.items():
            table[int(row), int(label)] = value
    unused = np.bincount(labels, minlength=n_labels) == 0  # CRFsuite never heard of these
    transitions = np.vstack([moves, weights[start]]) + _UNUSED_LABEL * unused
    return Crf(csr_array(weights[:start]), np.zeros((0, n_labels)), transitions)


def _check_written(path: Path) -> None:
    """CRFsuite ignores a failed write, and crashes when it reads the result."""
    with path.open("rb") as stream:
        promised = int.from_bytes(stream.read(8)[4:], "little")
    if not promised or promised != path.stat().st_size or not disk_usage(path).free:
        raise OSError(errno.ENOSPC, "no room for a temporary file; set TMPDIR", str(path))
