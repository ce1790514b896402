"""One simulated data set, written in every layout, comes back whole or is refused."""

import csv
import io
import json
import random
from collections import Counter
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import crowdtk
from crowdtk.reading.layout.asking import AmbiguousLayoutError

LABELS = [("pos", "neg", "neutral"), ("yes", "no"), ("0", "1"), ("1", "2", "3", "4", "5")]
PEOPLE = [("ann", "bo", "cy", "di"), ("coder1", "coder2", "coder3", "coder4"), ("A", "B", "C", "D")]
WORDS = ["the", "soup", "came", "late", "again", "and", "nobody", "said", "why", "today"]


@dataclass
class Crowd:
    votes: dict  # item: annotator: label
    labels: tuple
    people: tuple
    texts: dict
    names: dict  # of the columns, by role
    extras: list
    rng: random.Random

    def about(self, item):
        """An item's own columns, among which some distract."""
        number, said = int(item[1:]), list(self.votes[item].values())
        every = {
            "source": ["web", "app"][number % 2],
            "majority": Counter(said).most_common(1)[0][0],
            "n_votes": len(said),
            "agreement": round(Counter(said).most_common(1)[0][1] / len(said), 2),
            "notes": "hard to say what this one means" * (number % 7 == 3),
            "thread_id": number // 4,
            "date": f"2024-01-{number % 28 + 1:02}",
        }
        own = {self.names["item"]: item, self.names["text"]: self.texts[item]}
        return own | {name: every[name] for name in self.extras if name in every}

    def beside(self, person):
        """Distracting columns of one answer."""
        every = {
            "age": 20 + self.people.index(person),
            "confidence": self.rng.randint(1, 5),
            "seconds": self.rng.randint(2, 60),
        }
        return {name: every[name] for name in self.extras if name in every}

    def answers(self):
        return [(i, who, label) for i, own in self.votes.items() for who, label in own.items()]


@st.composite
def crowds(draw):
    rng = random.Random(draw(st.integers(0, 10**6)))
    labels, people = draw(st.sampled_from(LABELS)), draw(st.sampled_from(PEOPLE))
    people, is_sparse = people[: draw(st.integers(3, 4))], draw(st.booleans())
    votes = {}
    for number in range(draw(st.integers(12, 40))):
        truth, voters = rng.choice(labels), rng.sample(people, len(people) - is_sparse)
        said = {who: truth if rng.random() < 0.7 else rng.choice(labels) for who in voters}
        votes[f"i{number}"] = dict(sorted(said.items()))
    names = {
        "item": draw(st.sampled_from(["id", "item", "post_id"])),
        "text": draw(st.sampled_from(["text", "sentence", "headline"])),
        "annotator": draw(st.sampled_from(["annotator", "worker_id", "user"])),
        "label": draw(st.sampled_from(["label", "answer", "mood"])),
    }
    every = "source majority n_votes agreement notes thread_id date age confidence seconds"
    extras = draw(st.lists(st.sampled_from(every.split()), unique=True, max_size=4))
    texts = {item: " ".join([*rng.choices(WORDS, k=6), item]) for item in votes}
    return Crowd(votes, labels, people, texts, names, extras, rng)


def long(c):
    who, label = c.names["annotator"], c.names["label"]
    return [c.about(i) | {who: a, label: said} | c.beside(a) for i, a, said in c.answers()]


def anonymous(c):
    return [c.about(item) | {c.names["label"]: said} for item, _, said in c.answers()]


def one_hot(c):
    return [
        c.about(item) | {c.names["annotator"]: who} | {f"is_{x}": int(x == said) for x in c.labels}
        for item, who, said in c.answers()
    ]


def wide(c):
    return [c.about(i) | {who: own.get(who) for who in c.people} for i, own in c.votes.items()]


def pairs(c):
    def cells(own):
        numbered = enumerate(own.items(), 1)
        return {k: v for n, (a, x) in numbered for k, v in ((f"worker{n}", a), (f"label{n}", x))}

    return [c.about(item) | cells(own) for item, own in c.votes.items()]


def counts(c):
    return [
        c.about(item) | {f"count_{x}": list(own.values()).count(x) for x in c.labels}
        for item, own in c.votes.items()
    ]


def lists(c):
    return [c.about(item) | {"votes": list(own.values())} for item, own in c.votes.items()]


def named_lists(c):
    return [
        c.about(item) | {"annotators": ",".join(own), "annotations": ",".join(own.values())}
        for item, own in c.votes.items()
    ]


def nested(c):
    who, label = c.names["annotator"], c.names["label"]
    return [
        c.about(item) | {"judgments": [{who: a, label: x} | c.beside(a) for a, x in own.items()]}
        for item, own in c.votes.items()
    ]


def mapped(c):
    return [c.about(item) | {"annotations": own} for item, own in c.votes.items()]


def without_braces(c):
    return [
        c.about(item) | {"votes": "; ".join(f"{who}:{label}" for who, label in own.items())}
        for item, own in c.votes.items()
    ]


def voters_by_label(c):
    def voters(own, label):
        people = [who for who in own if own[who] == label]
        return {"count": len(people), "workers": people}

    return [
        c.about(item) | {"labels": {x: voters(own, x) for x in c.labels if x in own.values()}}
        for item, own in c.votes.items()
    ]


def one_hot_per_person(c):
    def ticks(own, who):
        return {f"{who}_{x}": int(own[who] == x) if who in own else None for x in c.labels}

    return [
        c.about(item) | {name: tick for who in c.people for name, tick in ticks(own, who).items()}
        for item, own in c.votes.items()
    ]


def transposed(c):
    return [
        {"rater": who} | c.beside(who) | {item: own.get(who) for item, own in c.votes.items()}
        for who in c.people
    ]


def as_csv(records):
    content = io.StringIO()
    writer = csv.DictWriter(content, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return content.getvalue()


def as_jsonl(records):
    return "".join(json.dumps(each) + "\n" for each in records)


LAYOUTS = [long, one_hot, wide, pairs, named_lists, nested, mapped, transposed]
LAYOUTS += [without_braces, voters_by_label, one_hot_per_person]
WITHOUT_NAMES = [anonymous, counts, lists]


@pytest.mark.parametrize("layout", [*LAYOUTS, *WITHOUT_NAMES])
@settings(
    max_examples=12,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(crowd=crowds(), save=st.sampled_from([as_csv, as_jsonl, json.dumps]))
def test_it_comes_back_or_is_refused(write, seen, layout, crowd, save):
    def is_right(found):
        if layout in WITHOUT_NAMES:
            return all(found.said(i) == sorted(own.values()) for i, own in crowd.votes.items())
        return found.votes == {(item, who): label for item, who, label in crowd.answers()}

    path = write("data.csv" if save is as_csv else "data.json", save(layout(crowd)))
    try:
        found = seen(path)
    except AmbiguousLayoutError as error:
        readings = [seen(path, **pins) for _, pins, _ in error.readings]
        assert any(map(is_right, readings))
    else:
        assert is_right(found)
        pinned = crowdtk.inspect(path)["inputs"][0]["settings"]["input"]
        assert is_right(seen(path, **pinned))
