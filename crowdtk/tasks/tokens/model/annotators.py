"""The annotators' half of the model: from votes to a score for each state of each token.

For a vote on a token whose true state is s, with spans:

    log P(vote | s) = log P(move | history, role of s)
                      + type_weight * log P(given type | type of s), if the move begins a span

For plain tags, or with `annotators: confusion`:

    log P(vote | s) = (1 - one_coin) * log P(given | s) + one_coin * log P(given | s, one accuracy)

Someone who attends less to the type of s begins a span there nearly as seldom as at an O, and to
someone who was not asked for that type, s is O. What a weak silence (silence.py) says for O against
s is scaled down. A family's votes share the weight of one, and a token's total is divided by the
design effect of its voters.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from crowdtk.data.corpus import Corpus
from crowdtk.data.evidence import Evidence
from crowdtk.models.confusion import Responses
from crowdtk.models.shared_errors import design_effect
from crowdtk.numeric.arrays import Bools, Floats, Ints, sums
from crowdtk.tasks.tokens.model import moves
from crowdtk.tasks.tokens.model.confusions import ACCURACY_PRIOR, TagConfusions
from crowdtk.tasks.tokens.model.coverage import WEAK_SILENCE, Coverage
from crowdtk.tasks.tokens.model.lattice import Lattice, Role
from crowdtk.tasks.tokens.model.moves import Moves
from crowdtk.tasks.tokens.model.vote import vote_weights

Statistics = Mapping[str, Any]  # dense or sparse arrays, which add up over sets of items

# The design effect fits the decision to mark a span. Annotators share fewer mistakes of type, so
# this gives part of the discount back.
TYPE_WEIGHT = 1.4
# Even a rule's silence counts this much in the likelihood. With nothing to hold it back, the text
# would find more spans in each round, and learn from them.
LEAST_SILENCE = 0.5
_SUREST = 0.99  # the highest hit rate that attention to a type gives


@dataclass(frozen=True, eq=False)
class AnnotatorModel:
    confusions: TagConfusions  # over labels; with `moves`, over "no span" and then the types
    moves: Moves | None
    coverage: Coverage
    family: Ints  # [annotators] as in `Evidence.family`, with near-copies too
    correlation: float
    one_coin: float
    type_weight: float = TYPE_WEIGHT
    least_silence: float = LEAST_SILENCE
    full_silence: float = WEAK_SILENCE  # from this weight on, an O counts in full here
    accuracy_prior: tuple[float, ...] = ACCURACY_PRIOR

    def refitted(self, statistics: Statistics) -> "AnnotatorModel":
        """The M-step."""
        confusions = replace(self.confusions, counts=statistics["confusions"])
        own = self.moves
        if own is not None:
            own = replace(own, counts=statistics["moves"], by_type=statistics["by_type"])
        return replace(self, confusions=confusions, moves=own)

    def family_in(self, evidence: Evidence) -> Ints:
        """[annotators] The families of the fit, and those that `evidence` declares for others."""
        family, known = evidence.family.copy(), len(self.family)
        related = np.flatnonzero(sums(self.family, known)[self.family] > 1)
        family[related] = self.family[related]
        return family


class VoteLikelihood:
    """Some items' votes, arranged once for all the E-steps and M-steps over them."""

    def __init__(
        self, corpus: Corpus, crowd: Evidence, coverage: Coverage, family: Ints, by_moves: bool
    ) -> None:
        votes, labels, lattice = crowd.votes, crowd.labels, Lattice(crowd.labels)
        sizes = (corpus.n_sites, len(crowd.annotators))
        weights = vote_weights(votes, family)
        self._lattice, self._coverage = lattice, coverage
        self._voters = sums(
            votes.site, corpus.n_sites, weights * coverage.presence[votes.annotator]
        )
        # The confusion matrices' column of each state, each column's type, and the column of O.
        self._column, self._kind, self._outside = lattice.label, labels.type_of, labels.outside
        self._situations = None
        if by_moves:
            history, move = moves.situations(corpus, crowd)
            situated = replace(votes, label=history * moves.SHAPE[1] + move)
            self._situations = Responses.among(situated, (*sizes, prod(moves.SHAPE[:2])), weights)
            votes, weights = votes.where(move == moves.BEGIN), weights[move == moves.BEGIN]
            votes = replace(votes, label=labels.type_of[votes.label] + 1)
            self._column, self._outside = labels.type_of[lattice.label] + 1, 0
            self._kind = np.arange(-1, len(labels.types))
        self._responses = Responses.among(votes, (*sizes, len(self._kind)), weights)

    def statistics(self, marginals: Floats) -> Statistics:
        """The expected counts that the M-step needs, from marginals [sites, states]."""
        responses = self._responses
        counts: Floats = np.zeros((len(responses.given), len(self._kind)))
        columns = self._confusion_columns()[:, self._column]
        np.add.at(counts, (np.arange(len(counts))[:, None], columns), responses.counts(marginals))
        statistics = {"confusions": responses.spread(counts)}
        if (situations := self._situations) is not None:
            counts, roles = situations.counts(marginals), self._roles(situations)
            by_role = np.column_stack([counts.sum(axis=1, where=roles == role) for role in Role])
            statistics["moves"] = situations.spread(by_role).toarray().reshape(-1, *moves.SHAPE)
            statistics["by_type"] = self._hits_by_type(situations, counts)
        return statistics

    def scores(self, model: AnnotatorModel) -> Floats:
        """[sites, states] The discounted log likelihood of the votes."""
        responses, situations = self._responses, self._situations
        table = np.log(model.confusions.probabilities(responses.annotator, responses.given))
        if model.moves is None:
            table += model.one_coin * (self._one_coin(model) - table)
        else:
            table *= model.type_weight
        table = np.take_along_axis(table, self._confusion_columns(), axis=1)[:, self._column]
        if model.moves is None and self._outside is not None:
            self._weigh_silence(table, responses, responses.given == self._outside, model)
        scores = responses.scores(table)
        if model.moves is not None and situations is not None:
            history, move = np.divmod(situations.given, moves.SHAPE[1])
            by_role = np.log(model.moves.probabilities(situations.annotator, history, move))
            table = np.take_along_axis(by_role, self._roles(situations), axis=1)
            if model.moves.by_type is not None:
                self._attend(table, situations, model.moves)
            silent = (moves.WITHIN[history] == 0) & (move == moves.BARE)
            self._weigh_silence(table, situations, silent, model)
            scores += situations.scores(table)
        scores /= design_effect(self._voters, model.correlation)[:, None]
        return scores

    def _hits_by_type(self, situations: Responses, counts: Floats) -> Floats:
        """`Moves.by_type`, from the counts [situations, states]."""
        history, move = np.divmod(situations.given, moves.SHAPE[1])
        idle, begin_of = history == moves.IDLE, self._lattice.labels.begin_of
        who, hits = situations.annotator[idle], np.zeros((*self._coverage.covered.shape, 2))
        hits[who, :, move[idle]] = counts[idle][:, begin_of] * self._coverage.covered[who]
        return hits

    def _attend(self, table: Floats, situations: Responses, own: Moves) -> None:
        """Give the moves from outside a span the annotator's hit rate on each state's type."""
        history, move = np.divmod(situations.given, moves.SHAPE[1])
        free = moves.WITHIN[history] == 0
        who, kind = situations.annotator[free], self._lattice.labels.type_of[self._lattice.label]
        by_role = own.probabilities(who, history[free], moves.BEGIN)
        usual = np.take_along_axis(by_role, self._roles(situations)[free], axis=1)
        attention = _by_kind(own.attention(who), slice(None), kind)
        less = attention * usual + (1 - attention) * by_role[:, [Role.OUTSIDE]]
        more = np.minimum(attention * usual, np.maximum(usual, _SUREST))
        begins = np.where(attention < 1, less, more)
        table[free] = np.log(np.where(move[free, None] == moves.BEGIN, begins, 1 - begins))

    def _weigh_silence(
        self, table: Floats, pairs: Responses, silent: Bools, model: AnnotatorModel
    ) -> None:
        kind = self._lattice.labels.type_of[self._lattice.label]
        weight = _by_kind(self._coverage.silence, pairs.annotator[silent], kind)
        outside = table[silent, self._outside or 0][:, None]
        weight = np.clip(weight / model.full_silence, model.least_silence, 1)
        table[silent] = outside + weight * (table[silent] - outside)

    def _roles(self, situations: Responses) -> Ints:
        """[situations, states] Each state's role, to that situation's annotator."""
        kind = self._lattice.labels.type_of[self._lattice.label]
        covered = _by_kind(self._coverage.covered, situations.annotator, kind)
        return np.where(covered, self._lattice.role, Role.OUTSIDE)

    def _confusion_columns(self) -> Ints:
        """[responses, columns] Each column, or that of O where the annotator does not cover it."""
        covered = _by_kind(self._coverage.covered, self._responses.annotator, self._kind)
        columns = np.arange(len(self._kind))
        return np.where(covered, columns, columns if self._outside is None else self._outside)

    def _one_coin(self, model: AnnotatorModel) -> Floats:
        """The log table for annotators who have one accuracy, and no favourite mistakes."""
        own = model.confusions.accuracy(self._responses.annotator, model.accuracy_prior)[:, None]
        n_labels = model.confusions.n_labels
        is_right = self._responses.given[:, None] == np.arange(n_labels)
        table: Floats = np.log(np.where(is_right, own, (1 - own) / max(n_labels - 1, 1)))
        return table


def _by_kind(by_type: Any, annotator: Ints | slice, kind: Ints) -> Any:
    """[annotator, kind] Cells of a table [annotators, types], with a one for the kind of O."""
    return np.pad(by_type[annotator], [(0, 0), (0, 1)], constant_values=1)[:, kind]
