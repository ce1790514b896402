"""What a fit maximises: the likelihood of the votes, times the priors of the parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from crowdtk.numeric.arrays import Floats, normalised
from crowdtk.tasks.classes.model.parameters import Confusions, Parameters
from crowdtk.tasks.classes.model.statistics import Statistics

_USUAL_SKILL, _USUAL_VARIANCE = 1.5, 2.0  # between two labels: right four times in five
_SIMILARITY_VARIANCE = 0.15**2
_WIDTH_PRIOR = 6.0  # parameters that were seen to have the first `Variances`
_SHARE_PRIOR = 2.0  # items of each label

# More items soon stop revealing these, because the model is never quite true. So their priors grow
# with the data.
_CROWD_BIAS_READINGS, _CROWD_BIAS_PER_ITEM = 1.0, 0.003  # of the crowd's mean bias as zero
_EVEN_SHARES_PER_ITEM = 0.2  # items of each label, times the variance of the crowd's mean bias
_CROWD_PULL_PER_ITEM = 3.0  # the precision of the crowd's mean pull as zero
_MOST_CROWD_BIAS = 0.4  # of that variance, since a rule's bias has no bound
_LEAST_SPREAD = 0.2  # of the biases, as if one more annotator had shown it
_LEAST_SKILL = 0.05  # so that even a crowd of guessers has a voice


class Variances(NamedTuple):
    """How much annotators differ."""

    skill: float = 0.3
    bias: float = 0.5
    pull: float = 1.0
    quirk: float = 0.05


def usual_skill(n_labels: int) -> float:
    return float(_USUAL_SKILL + np.log(max(n_labels - 1, 1)) / 2)


def expected_log_likelihood(
    confusions: Confusions, seen: Statistics
) -> tuple[float, dict[str, Floats]]:
    """Of the votes under the labels that `seen` expects, with its gradient."""
    parameters, met = confusions.parameters, seen.met
    value = (confusions.skill * seen.hits).sum() - (met * confusions.log_total).sum()
    skill = seen.hits - np.einsum("az,az->a", met, confusions.accuracy)
    gradient = {"usual": skill.sum(keepdims=True), "skill": skill}
    if parameters.bias is not None:
        value += (parameters.bias * seen.given).sum()
        gradient["bias"] = seen.given - confusions.given(met)
    if parameters.similarity is not None:
        value += (parameters.similarity * seen.meetings).sum()
        excess = seen.meetings - np.diag(np.diag(seen.meetings)) - confusions.mistakes(met)
        gradient["similarity"] = (excess + excess.T) / 2
    if parameters.quirk is not None:
        value += (parameters.quirk * seen.counts).sum()
        gradient["quirk"] = seen.counts - met[parameters.busy, None] * confusions.whole
    if parameters.pull is not None:
        gradient["pull"] = seen.team_surplus
    if parameters.intercept is not None:
        gradient["intercept"] = seen.surplus
    return float(value), gradient


def information(confusions: Confusions, seen: Statistics) -> dict[str, Floats]:
    """The curvature of the log likelihood along each parameter, were the labels known."""
    accuracy, met = confusions.accuracy, seen.met
    skill = np.einsum("az,az->a", met, accuracy * (1 - accuracy))
    mistakes, shares = confusions.mistakes(met), normalised(met.sum(axis=0) + 1)
    return {
        "usual": skill.sum(keepdims=True),
        "skill": skill,
        "bias": (confusions.given(met) - confusions.given(met, 2)).clip(min=0),
        "similarity": (mistakes + mistakes.T) / 2,
        "quirk": met[confusions.parameters.busy, None] * confusions.whole * (1 - confusions.whole),
        "pull": seen.team_variance,
        "intercept": seen.n_items * shares * (1 - shares),
    }


def learned_variances(confusions: Confusions, seen: Statistics, old: Variances) -> Variances:
    """A step of empirical Bayes (MacKay's): the squares over the number that the data determine."""
    curvature, weight = information(confusions, seen), _mean_weight(seen)
    blocks, variances = confusions.parameters.blocks(), old._asdict()
    for name in variances.keys() & blocks.keys():
        who = confusions.parameters.busy if name == "quirk" else slice(None)
        values, known, free, answered = blocks[name], curvature[name], 1.0, seen.answered[who]
        if name != "pull":
            known = (known.T / weight[who]).T
        if values.ndim > 1:  # what all annotators have, or all labels, is no difference
            values = (values - _mean(normalised(answered), values))[answered > 0]
            free = 1 - 1 / values.shape[1]
        determined = free * (known / (known + 1 / variances[name])).sum()
        squares = (values**2).sum() + _WIDTH_PRIOR * getattr(Variances(), name)
        variances[name] = float(squares / (determined + _WIDTH_PRIOR))
    return Variances(**variances)


@dataclass(frozen=True, eq=False)
class Priors:
    """The priors of one round, whose widths follow from the round before."""

    variances: Variances
    seen: Statistics
    before: Parameters
    n_labels: int
    stated: Floats | float = 0.0  # [labels] items, for the shares that someone has stated

    def log_density(self, parameters: Parameters) -> tuple[float, dict[str, Floats]]:
        """Up to a constant, with its gradient."""
        value, gradient = 0.0, {}
        for name, block in parameters.blocks().items():
            distance = block - usual_skill(self.n_labels) if name == "usual" else block
            gradient[name] = -self._precision[name] * distance
            value += (gradient[name] * distance).sum() / 2
        for name, voice in self._voices.items():
            mean = _mean(voice, getattr(parameters, name))
            value -= self._mean_precision(name) * (mean**2).sum() / 2
            gradient[name] -= self._mean_precision(name) * np.multiply.outer(voice, mean)
        if parameters.intercept is not None and parameters.pull is not None:
            logs = log_shares(parameters, self.seen)
            value += (self._items * logs).sum()
            excess = self._items - self._items.sum() * np.exp(logs)
            gradient["intercept"] += excess
            gradient["pull"] += np.outer(self.seen.presence / self.seen.n_items, excess)
        return float(value), gradient

    def curvature(self, name: str) -> Floats | float:
        if name in self._voices:
            shared = self._mean_precision(name) * self._voices[name] ** 2
            return (np.transpose(self._precision[name]) + shared).T
        return self._items if name == "intercept" else self._precision[name]

    @cached_property
    def _precision(self) -> dict[str, Floats | float]:
        """A discounted annotator's priors are discounted as their votes are."""
        weight, variances = _mean_weight(self.seen), self.variances
        return {
            "usual": 1 / _USUAL_VARIANCE,
            "skill": weight / variances.skill,
            "bias": weight[:, None] / variances.bias,
            "similarity": 0.5 / _SIMILARITY_VARIANCE,  # each value stands twice
            "pull": np.full((len(weight), 1), 1 / variances.pull),
            "intercept": 0.0,
            "quirk": weight[self.before.busy, None, None] / variances.quirk,
        }

    @cached_property
    def _voice(self) -> Floats:
        """[annotators] Their shares in the crowd's leaning. Spammers and rules have little."""
        skill = (self.before.usual + self.before.skill).clip(min=_LEAST_SKILL)
        varies = np.count_nonzero(self.seen.given, axis=1) > 1
        return normalised(self.seen.answered * np.where(varies, skill, _LEAST_SKILL) ** 2)

    @cached_property
    def _voices(self) -> dict[str, Floats]:
        """Of the annotators in each block whose mean is the whole crowd's leaning."""
        voices = {
            "bias": self._voice,
            "quirk": self._voice[self.before.busy],
            "pull": normalised(self.seen.presence),
        }
        return {name: voice for name, voice in voices.items() if name in self.before.blocks()}

    @cached_property
    def _crowd_size(self) -> float:
        return float(1 / (self._voice**2).sum())

    @cached_property
    def _crowd_bias(self) -> float:
        """The variance of the crowd's mean bias. Many annotators who are alike have little."""
        bias, size = self.before.bias, self._crowd_size
        if bias is None or not bias.any():
            return self.variances.bias / size
        squares = ((bias - _mean(self._voice, bias)) ** 2).sum(axis=1)
        spread = (self._voice * squares).sum() / max(self.n_labels - 1, 1) + _LEAST_SPREAD / size
        return float(spread / size)

    def _mean_precision(self, name: str) -> float:
        """A mean pull would make evidence of how many answered, which their votes often decided."""
        if name == "pull":
            return _CROWD_PULL_PER_ITEM * self.seen.n_items
        return (_CROWD_BIAS_READINGS + _CROWD_BIAS_PER_ITEM * self.seen.n_items) / self._crowd_bias

    @cached_property
    def _items(self) -> Floats:
        """[labels] Where annotators differ on the shares, the votes say little about them."""
        doubt = min(self._crowd_bias, _MOST_CROWD_BIAS)
        even = _SHARE_PRIOR + _EVEN_SHARES_PER_ITEM * self.seen.n_items * doubt
        return np.full(self.n_labels, even) + self.stated


def log_shares(parameters: Parameters, seen: Statistics) -> Floats:
    """[labels] The prior of an item that the average team answered."""
    blocks = parameters.blocks()
    logs: Floats = log_softmax(
        blocks["intercept"] + _mean(seen.presence / seen.n_items, blocks["pull"])
    )
    return logs


def _mean(weights: Floats, values: Floats) -> Floats:
    mean: Floats = np.einsum("a,a...->...", weights, values)
    return mean


def _mean_weight(seen: Statistics) -> Floats:
    """[annotators] Of their votes; 1 for those who have none."""
    return np.where(seen.answered > 0, seen.met.sum(axis=1) / seen.answered.clip(min=1e-9), 1)
