"""Who seems to guess, or to give one label to everything."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from crowdtk.metrics.figures import Measure, written
from crowdtk.metrics.suspects import Profile, is_judged, surely_poor
from crowdtk.tasks.interface.agreement import Editor

ONE_LABEL_SHARE = 0.95  # of an annotator's answers
ONE_LABEL_EXCESS = 10  # answers, and a fifth of all, beyond what the consensus has of that label


def label_spam(
    people: Sequence[Profile], measure: Measure, editor: Editor, n_items: int
) -> list[list[str]]:
    """For each annotator, sentences that give the evidence; none for most."""
    uses = [_LabelUse(each, editor) for each in people]
    evidence = surely_poor(people, measure, [use.guessing for use in uses])
    judged = [at for at, each in enumerate(people) if is_judged(each)]
    most_give_one = bool(judged) and np.mean([len(uses[at].given) == 1 for at in judged]) >= 0.5
    for at in judged:
        profile, use = people[at], uses[at]
        # A rule gives its one label only where it applies; a spammer gives it to anything.
        abstains = len(use.given) == 1 and profile["answers"] < n_items
        is_rule = abstains and (most_give_one or profile["interval"][0] > use.guessing)
        is_excused = profile["trusted"] or profile["covers"] is not None or is_rule
        evidence[at] = [] if is_excused else evidence[at] + use.one_label()
    return evidence


class _LabelUse:
    """The labels that an annotator gave, beside those of the consensus on the same items."""

    def __init__(self, profile: Profile, editor: Editor) -> None:
        self.given: Counter[str | None] = Counter()
        self.expected: Counter[str | None] = Counter()
        for cell in profile["confusion"]:
            self.given[cell["given"]] += cell["count"]
            self.expected[cell["consensus"]] += cell["count"]
        del self.given[None], self.expected[None]
        self.sites = profile["answers"] if editor.is_set else self.given.total()
        # The score of giving the same labels to sites drawn at random; a correlation's is 0.
        lucky = sum(count * self.expected[label] for label, count in self.given.items())
        possible = self.sites * (self.given.total() + self.expected.total()) / 2
        self.guessing = lucky / possible if possible and not editor.scale else 0.0

    def one_label(self) -> list[str]:
        if not self.given:
            return []
        ((label, count),) = self.given.most_common(1)
        excess = count - self.expected[label]
        if count < ONE_LABEL_SHARE * self.sites or excess < max(ONE_LABEL_EXCESS, self.sites / 5):
            return []
        ours, theirs = (written(n / self.sites, "share") for n in (count, self.expected[label]))
        return [f"Answers “{label}” {ours} of the time, where the consensus has {theirs}."]
