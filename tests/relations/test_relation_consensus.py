"""What the consensus on relations, attributes and discontinuous spans owes its users."""

import random

import pytest

import crowdtk
from crowdtk.errors import DataError

TEXT = "Ada joined Acme Labs with left and right arm pain in Rome"
ADA, ACME, ROME = [0, 3, "PER"], [11, 20, "ORG"], [53, 57, "LOC"]
LEFT = {"start": 26, "end": 49, "label": "SIGN", "parts": [[26, 30], [41, 49]]}
RIGHT = [35, 49, "SIGN"]
METHODS = ["auto", "sembler", "mv", "ir", "rs"]


def answer(who, spans, *relations, item="d", **more):
    links = [{"head": head, "tail": tail, "label": label} for head, label, tail in relations]
    return {"item": item, "annotator": who, "text": TEXT, "spans": spans, "relations": links} | more


def surface(span):
    parts = span.get("parts") or [(span["start"], span["end"])]
    return " ".join(TEXT[start:end] for start, end in parts)


def relations(record):
    names = list(map(surface, record["spans"]))
    return {
        (names[each["head"]], each["label"], names[each["tail"]]) for each in record["relations"]
    }


def consensus(answers, **options):
    return next(iter(crowdtk.aggregate(answers, **options)))


def without_confidences(value):
    if isinstance(value, dict):
        return {k: without_confidences(v) for k, v in value.items() if "confidence" not in k}
    return list(map(without_confidences, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("people", ["a", "ab", "abc"])
def test_what_all_agree_on_comes_back_unchanged(method, people):
    ada = {"start": 0, "end": 3, "label": "PER", "attributes": {"role": ["x", "y"], "new": "no"}}
    spans = [ada, [11, 15, "ORG"], ACME, LEFT, RIGHT]
    links = (0, "has", 3), (0, "has", 4), (0, "owns", 2), (0, "works", 2), (2, "is", 2)
    answers = [answer(who, spans, *links) for who in people]
    given = next(iter(crowdtk.read(answers)))
    assert len(given["spans"]) == len(given["relations"]) == 5
    found = consensus(answers, method=method)
    assert without_confidences(found) | {"annotator": "a"} == given
    assert all(len(people) / 6 < each["confidence"] <= 1 for each in found["relations"])


@pytest.mark.parametrize("method", ["auto", "mv"])
def test_a_relation_moves_to_the_consensus_span_that_its_end_overlaps(method):
    answers = [
        answer("a", [ADA, ACME], (0, "works", 1)),
        answer("b", [ADA, [11, 15, "ORG"]], (0, "works", 1)),
        answer("c", [ADA, ACME]),
    ]
    assert relations(consensus(answers, method=method)) == {("Ada", "works", "Acme Labs")}


def test_only_those_who_marked_both_ends_can_deny_a_relation():
    def kept(others):
        answers = [answer(who, [ADA, ACME], (0, "works", 1)) for who in "ab"]
        answers += [answer("c", [ADA, ACME]), *(answer(who, others) for who in "de")]
        return relations(consensus(answers, method="mv"))

    assert kept([ADA])
    assert not kept([ADA, ACME])


def test_rival_labels_and_values_give_one_each():
    def own(who, label):
        ada = {"start": 0, "end": 3, "label": "PER", "attributes": {"role": label}}
        return answer(who, [ada, ACME], (0, label, 1))

    for labels in ("xy", "xyz", "xxy"):
        found = consensus([own(f"a{at}", label) for at, label in enumerate(labels)])
        assert len(found["relations"]) == 1
        assert found["spans"][0]["attributes"]["role"] in labels
    assert relations(found) == {("Ada", "x", "Acme Labs")}


def test_a_symmetric_type_has_no_direction():
    answers = [answer("a", [ADA, ACME], (0, "near", 1)), answer("b", [ADA, ACME], (1, "near", 0))]
    plain, symmetric = (
        consensus(answers, method="mv", settings={"input.symmetric": names})["relations"]
        for names in ([], ["near"])
    )
    assert [each["confidence"] for each in plain] == [0.5]
    assert [(each["head"], each["confidence"]) for each in symmetric] == [(0, 1)]


@pytest.mark.parametrize("method", METHODS)
def test_an_expert_settles_relations_only_by_stating_them(method):
    spans = [ADA, ACME, LEFT, ROME]
    crowd = [answer(who, spans, (0, "works", 1), (0, "has", 2), (1, "in", 3)) for who in "abc"]
    parts = [ADA, [11, 15, "ORG"], [26, 30, "SIGN"], [41, 49, "SIGN"]]
    page = {"item": "d", "annotator": "expert", "spans": parts}

    def found(expert):
        return relations(consensus([*crowd, expert], method=method, trust="expert"))

    assert found(page) == {("Ada", "works", "Acme"), ("Ada", "has", "left arm pain")}
    assert ("Ada", "has", "left arm pain") in found(page | {"spans": [*parts[:3], RIGHT]})
    assert found(page | {"relations": []}) == set()
    assert found(answer("expert", spans, (1, "owns", 0))) == {("Acme Labs", "owns", "Ada")}


def test_a_ruling_on_a_phrase_holds_against_its_relations():
    crowd = [answer(who, [ADA, ACME, ROME], (0, "works", 1), (1, "in", 2)) for who in "ab"]
    ruling = {"annotator": "expert", "phrase": "Rome", "label": "O"}
    found = consensus([*crowd, ruling], trust="expert")
    assert list(map(surface, found["spans"])) == ["Ada", "Acme Labs"]
    assert relations(found) == {("Ada", "works", "Acme Labs")}


def test_systems_that_each_find_a_third_find_most_together():
    rng, answers = random.Random(0), []
    true, false = [(0, "works", 1), (1, "in", 2)], [(0, "in", 2), (2, "works", 1), (1, "works", 0)]
    for item in range(60):
        for system in range(9):
            own = [x for x in true if rng.random() < 0.3] + [
                x for x in false if rng.random() < 0.03
            ]
            answers.append(answer(f"s{system}", [ADA, ACME, ROME], *own, item=f"d{item}"))
    right = {("Ada", "works", "Acme Labs"), ("Acme Labs", "in", "Rome")}

    def f1(method):
        found = list(map(relations, crowdtk.aggregate(answers, method=method)))
        return 2 * sum(len(each & right) for each in found) / (sum(map(len, found)) + 120)

    assert f1("mv") < 0.3
    assert f1("auto") > 0.75


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"relations": [{"head": 0, "tail": 2, "label": "x"}]}, "names the span 2"),
        ({"relations": [{"head": -1, "tail": 0, "label": "x"}]}, "names the span -1"),
        ({"relations": [["T1", "T2", "x"]]}, 'needs a "head"'),
        ({"relations": [{"head": 0, "tail": 1}]}, "label is missing"),
        ({"spans": [LEFT | {"start": 0}]}, "other outer edges"),
    ],
)
def test_a_faulty_link_is_refused_with_its_line_unless_only_spans_are_wanted(
    write, fields, message
):
    path = write("a.jsonl", [answer("a", [ADA, ACME]), answer("b", [ADA, ACME]) | fields])
    with pytest.raises(DataError, match=rf"a\.jsonl:2: .*{message}"):
        crowdtk.read(path)
    assert len(list(crowdtk.read(path, settings={"input.task": "spans"}))) == 2


def test_a_position_may_be_spelled_as_a_table_would():
    found = consensus([answer("a", [ADA, ACME], (0.0, "works", "1"))], method="mv")
    assert relations(found) == {("Ada", "works", "Acme Labs")}


def test_input_with_no_link_is_plain_spans():
    assert "relations" not in consensus([answer(who, [ADA]) for who in "ab"])


def test_a_dropped_span_takes_its_links_along_and_says_so():
    answers = [answer("a", [ADA, ACME, ROME], (0, "works", 1), (1, "in", 2))]
    found = crowdtk.read(answers, settings={"input.rename": {"PER": "", "in": "at"}})
    assert relations(next(iter(found))) == {("Acme Labs", "at", "Rome")}
    assert any("dropped with their spans: 1" in note for note in found.notes)


def test_each_layer_is_scored_on_whole_spans():
    def labelled(spans, *links):
        return [{k: v for k, v in answer("", spans, *links).items() if k != "annotator"}]

    negated = LEFT | {"attributes": {"negated": True}}
    gold = labelled([ADA, ACME, negated], (0, "works", 1), (0, "has", 2), (1, "near", 0))
    ours = labelled([ADA, ACME, [26, 49, "SIGN"]], (0, "has", 2), (0, "near", 1))
    scores = crowdtk.evaluate(ours, gold=gold, settings={"input.symmetric": ["near"]})
    figures = [scores["relations"][name] for name in ("precision", "recall", "f1")]
    assert figures == pytest.approx([1 / 2, 1 / 3, 2 / 5])
    assert (scores["f1"], scores["attributes"]["f1"]) == (pytest.approx(2 / 3), 0)


def test_agreement_is_also_given_where_both_marked_the_ends():
    answers = [
        answer("a", [ADA, ACME, ROME], (0, "works", 1), (1, "in", 2), (1, "pays", 0)),
        answer("b", [ADA, ACME], (0, "works", 1)),
    ]
    report = crowdtk.build_report(answers, method="mv")
    overall = report.findings["agreement"]["overall"]
    assert overall["relation_f1"]["value"] == pytest.approx(2 / 4)
    assert overall["relation_f1_given_ends"]["value"] == pytest.approx(2 / 3, abs=1e-4)
    disputed = report.summary().partition("Disputed relations")[2]
    assert "Acme Labs pays Ada" in disputed
    assert "Rome" not in disputed


@pytest.mark.parametrize(
    "words",
    [
        "train clinic --method mv -o {out}",
        "active-select clinic --method ir --batch 2",
        "audit clinic --method mv --gold clinic-gold",
        "audit clinic --method mv --sample 3",
        "simulate clinic-gold",
        "aggregate clinic --method mv --task spans --gold clinic-gold",
    ],
)
def test_commands_for_plain_spans_say_what_they_leave_out(run, samples, tmp_path, words):
    given = words.format(out=tmp_path / "out").split()
    result = run(*(samples / each if each.startswith("clinic") else each for each in given))
    assert "relations not read" in result.stderr
    assert '"relations"' not in result.stdout


@pytest.mark.parametrize("crowd", ["clinic", "ann.conll"])
def test_a_saved_tagger_labels_the_spans_of_a_project(samples, crowd):
    model = crowdtk.train(samples / crowd, method="mv")
    predicted = list(model.predict(samples / "clinic", ignore_votes=crowd != "clinic"))
    assert len(predicted) == 6
    assert "relations" not in predicted[0]
