"""Who is probably not doing the task and why we think so, and which raters stand apart."""

from collections import Counter

import numpy as np

from crowdtk.data.dataset import Dataset
from crowdtk.metrics.annotators import Profile
from crowdtk.metrics.marks import has_spans
from crowdtk.tasks import CHOICES, RATINGS

LEAST_CHECKED = 5  # answers; nobody is accused on fewer
SKILL_OF_CROWD = 0.5  # flagged when surely below this share of the crowd's lead over guessing
ONE_LABEL_SHARE = 0.95  # of an annotator's answers
ONE_LABEL_EXCESS = 10  # answers, and a fifth of all, beyond what the consensus has of that label
NOTABLE_BIAS = 0.25  # standard deviations of all the ratings
NOTABLE_NOISE = 1.25  # times the median rater's

_MEASURE_NAMES = {"accuracy": "Accuracy", "f1": "F1", "correlation": "Correlation"}


def spam_evidence(people: list[Profile], dataset: Dataset, among_rules: bool) -> list[list[str]]:
    """For each annotator, sentences that give the evidence; none for most.

    `among_rules` says that the annotators mark spans as rules do, each knowing only a few.
    """
    judged = {
        index: _LabelUse(profile, dataset)
        for index, profile in enumerate(people)
        if profile["reliability"] is not None and profile["checked"] >= LEAST_CHECKED
    }
    evidence: list[list[str]] = [[] for _ in people]
    if not judged:
        return evidence
    # The upper quartile stands for honest work even where half of the crowd are spammers.
    skills = [use.skill(people[index]["reliability"]) for index, use in judged.items()]
    bar = SKILL_OF_CROWD * float(np.quantile(skills, 0.75))
    typical = float(np.median([people[index]["reliability"] for index in judged]))
    most_give_one = np.mean([use.is_one_label for use in judged.values()]) >= 0.5
    # Beside partial annotators, one who covers everything seems to mark far too much.
    among_rules |= has_spans(dataset) and bool(
        np.mean([bool(each["covers"]) for each in people]) > 0.5
    )
    for index, use in judged.items():
        profile = people[index]
        at_worst, at_best = profile["interval"]
        # A rule gives its one label only where it applies; a spammer gives it to anything.
        abstains = use.is_one_label and profile["answers"] < len(dataset.corpus)
        is_rule = abstains and (most_give_one or at_worst > use.chance)
        is_rule = is_rule or (among_rules and bool(use.given))
        if profile["trusted"] or profile["covers"] is not None or is_rule:
            continue
        evidence[index] = use.one_label()
        if use.skill(at_best) < bar and at_best < typical:
            evidence[index][:0] = [_weak(profile, use.chance, typical), *_commonest_error(profile)]
    return evidence


def tendencies(raters: list[Profile], dataset: Dataset) -> list[list[str]]:
    """For each rater, which of "harsh", "lenient" and "erratic" their intervals bear out."""
    first = dataset.layers[0]
    notable = NOTABLE_BIAS * np.std(np.array(first.labels.values)[first.votes.label])
    noises = [each["noise"]["value"] for each in raters if each["noise"]["value"] is not None]
    usual_noise = float(np.median(noises or [0]))

    def words(rater: Profile) -> list[str]:
        bias, noise = rater["bias"], rater["noise"]
        if bias["value"] is None or rater["checked"] < LEAST_CHECKED:
            return []
        holds = {
            "harsh": bias["value"] < -notable and bias["interval"][1] < 0,
            "lenient": bias["value"] > notable and bias["interval"][0] > 0,
            "erratic": noise["interval"][0] > NOTABLE_NOISE * usual_noise,
        }
        return [word for word, is_true in holds.items() if is_true]

    return list(map(words, raters))


class _LabelUse:
    """The labels that an annotator gave, beside those of the consensus on the same items."""

    def __init__(self, profile: Profile, dataset: Dataset) -> None:
        self.given: Counter[str | None] = Counter()
        self.expected: Counter[str | None] = Counter()
        for cell in profile["confusion"]:
            self.given[cell["given"]] += cell["count"]
            self.expected[cell["consensus"]] += cell["count"]
        del self.given[None], self.expected[None]
        self.has_spans, total = has_spans(dataset), self.given.total()
        self.is_one_label = len(self.given) == 1 and not self.has_spans
        self.sites = profile["answers"] if dataset.task is CHOICES else total
        # The score of giving the same labels to sites drawn at random
        lucky = sum(count * self.expected[label] for label, count in self.given.items())
        possible = self.sites * (total + self.expected.total()) / 2
        scores_nothing = self.has_spans or dataset.task is RATINGS or not possible
        self.chance = 0.0 if scores_nothing else lucky / possible

    def skill(self, reliability: float) -> float:
        """0 for guessing and 1 for perfection; where guessing is perfect, so is everyone."""
        return (reliability - self.chance) / (1 - self.chance) if self.chance < 1 else 1.0

    def one_label(self) -> list[str]:
        if self.has_spans or not self.given:
            return []
        ((label, count),) = self.given.most_common(1)
        excess = count - self.expected[label]
        if count < ONE_LABEL_SHARE * self.sites or excess < max(ONE_LABEL_EXCESS, self.sites / 5):
            return []
        ours, theirs = count / self.sites, self.expected[label] / self.sites
        return [f"Answers “{label}” {ours:.0%} of the time, where the consensus has {theirs:.0%}."]


def _weak(profile: Profile, chance: float, typical: float) -> str:
    low, high = profile["interval"]
    form = ".2f" if profile["measure"] == "correlation" else ".0%"
    said = f"{_MEASURE_NAMES[profile['measure']]} {profile['reliability']:{form}}"
    said += f" ({low:{form}} to {high:{form}})"
    if high < chance:
        return f"{said} is worse than guessing ({chance:{form}}): are the labels swapped?"
    guessing = f"guessing gives {chance:{form}} and " if chance else ""
    return f"{said}, where {guessing}the median annotator has {typical:{form}}."


def _commonest_error(profile: Profile) -> list[str]:
    if "spans" not in profile:
        return []
    counts = profile["spans"]
    near = counts["exact"] + counts["wrong_type"] + counts["wrong_boundary"]
    marked, due = near + counts["extra"], near + counts["missed"]
    sentences = {
        "missed": f"Misses {counts['missed']:,} of {due:,} spans.",
        "extra": f"{counts['extra']:,} of {marked:,} spans are where the consensus has none.",
        "wrong_type": f"{counts['wrong_type']:,} of {marked:,} spans have the wrong type.",
        "wrong_boundary": f"{counts['wrong_boundary']:,} of {marked:,} spans are cut wrongly.",
    }
    return [sentences[max(sentences, key=counts.__getitem__)]]
