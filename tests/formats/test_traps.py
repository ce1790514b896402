"""Inputs that commonly break annotation tools, each through the command line."""

import json
import math

import pytest

from crowdtk.data.answers import Span
from crowdtk.errors import Source
from crowdtk.reading.join.assemble import assemble
from crowdtk.reading.join.collector import Collector
from crowdtk.reading.settings import InputSettings
from crowdtk.tools.export.responses import Marked, Response, deliver
from crowdtk.tools.subjects import Subject

HEADER = "item,annotator,label\n"


@pytest.fixture
def vote(run):
    def records(*arguments, method="mv"):
        result = run("aggregate", *arguments, "--method", method, "--to", "jsonl")
        return [json.loads(line) for line in result.stdout.splitlines()]

    return records


def marking(text, *answers):
    return [
        {"item": "d", "annotator": f"a{number}", "text": text, "spans": spans}
        for number, spans in enumerate(answers)
    ]


def surfaces(record):
    return [(record["text"][s["start"] : s["end"]], s["label"]) for s in record["spans"]]


def test_an_item_whose_only_vote_is_empty_is_unlabelled(write, vote, load):
    path = write("v.csv", HEADER + "t1,ann,x\nt2,ann,\n")
    assert [(each["item"], each["label"]) for each in vote(path)] == [("t1", "x"), ("t2", None)]
    assert load(path).skipped == {"empty": 1}


def test_numbers_and_strings_are_one_label(write, vote):
    votes = zip((7, "7", 7.0), "abc", (1, "1", 0), strict=True)
    (found,) = vote(
        write("v.jsonl", [{"item": i, "annotator": a, "label": x} for i, a, x in votes])
    )
    assert (found["item"], found["label"], found["confidence"]) == ("7", "1", 0.666667)


def test_labels_that_look_like_other_values_stay_as_typed(write, vote):
    labels = ["NONE", "NA", "null", "TRUE", "0", "007", "nan", "-1"]
    path = write("v.csv", HEADER + "".join(f"t{at},ann,{x}\n" for at, x in enumerate(labels)))
    found = vote(path, "--config", write("c.yaml", "input:\n  labels: [NO, 010]\n"))
    assert [each["label"] for each in found] == labels
    assert set(found[0]["probabilities"]) == {*labels, "NO", "010"}


def test_repeats_count_once(write, vote, load):
    path = write("v.csv", HEADER + "t,a,x\n" * 3 + "t,b,y\nt,c,y\n")
    assert vote(path)[0]["label"] == "y"
    locations = load(path).reading.account.as_json()["skipped"]["repeated"]["locations"]
    assert locations == [f"{path}:3", f"{path}:4"]


@pytest.mark.parametrize("method", ["mv", "ir", "auto"])
def test_a_file_of_nothing_but_o_is_kept(write, vote, method):
    found = vote(write("c.conll", "a O O\nb O O\n\nc O O\n"), method=method)
    assert [each["labels"] for each in found] == [["O", "O"], ["O"]]


def test_rare_and_unused_labels_keep_finite_columns(write, vote):
    path = write("v.csv", HEADER + "t1,a,x\nt1,b,x\nt2,a,x\nt2,b,once\n")
    for each in vote(path, "--set", "input.labels=[x, once, never]", method="ir"):
        assert list(each["probabilities"]) == ["never", "once", "x"]
        assert math.isclose(sum(each["probabilities"].values()), 1, abs_tol=1e-5)


@pytest.mark.parametrize(
    "tags", [["NOUN", "VERB", "INTJ", "B"], ["B"], ["S", "M", "L"], ["I", "X"]]
)
def test_plain_tags_keep_their_names(write, vote, load, tags):
    path = write("c.conll", "".join(f"w {tag} {tag}\n" for tag in tags))
    assert vote(path)[0]["labels"] == tags
    assert not load(path).labels.has_spans


def test_a_type_may_hold_a_hyphen(write, load):
    loaded = load(write("c.conll", "in B-ARG-LOC\nRome I-ARG-LOC\n"))
    assert loaded.labels.types == ("ARG-LOC",)
    assert loaded.dataset.layers[0].votes.label.tolist() == [1, 2]


def test_a_stray_continuation_begins_a_span_and_is_counted(write, vote, load, refusal):
    path = write("c.conll", "a O O\nb I-X I-X\nc I-X I-X\n")
    assert vote(path)[0]["labels"] == ["O", "B-X", "I-X"]
    assert load(path).repairs == 2
    assert refusal(path, strict=True).startswith("c.conll:2: --strict")


def test_names_in_any_script_survive(write, run):
    path = write("modèle/ö.conll", "李 B-人名 B-人名\n来 O O\n")
    assert run("aggregate", path, "--method", "mv").stdout == "# id = 1\n李\tB-人名\n来\tO\n\n"


def test_the_vote_is_a_legal_sequence(write, vote):
    path = write("c.conll", "a B-PER B-PER O O O\nb I-PER I-PER B-PER O B-LOC\n")
    assert vote(path)[0]["labels"] != ["O", "I-PER"]


@pytest.mark.parametrize("line", ["#tag B-X B-X", "# O O", "#\tO\tO", "#id O O"])
def test_a_hash_can_be_a_token(write, load, line):
    assert load(write("c.conll", f"# id = s\n{line}\nb O O\n")).tokens == [[line.split()[0], "b"]]


@pytest.mark.parametrize(
    ("text", "given", "expected", "note"),
    [
        ("😀 Bob", (3, 6), (2, 5), "UTF-16"),
        ("Hi\r\nBob", (3, 6), (4, 7), "CRLF"),
        ("😀\r\n😀 Bob.", (6, 9), (5, 8), "UTF-16 offsets that count CRLF"),
        ("😀 Bob", (2, 5), (2, 5), None),
        ("Hi Rob", (3, 6), (3, 6), "text differs"),
    ],
)
def test_offsets_are_checked_against_the_surface(text, given, expected, note):
    collector = Collector(InputSettings())
    collector.begin(None, "label-studio")
    marked = Marked([Span(*given, "PER")], ["Bob"])
    deliver([Response(Subject("item", "d"), "ann", text, marked, Source("f", 1))], collector)
    reading = assemble(collector)
    assert next(reading.dataset.answers()).value.spans[0][:2] == expected
    assert [note in each for each in reading.account.notes()] == [True] * (note is not None)


def test_spans_with_edge_spaces_and_inside_punctuation_are_kept(write, vote):
    (found,) = vote(write("s.jsonl", marking("see Bob (1999)", [[3, 7, "PER"], [9, 13, "DATE"]])))
    assert surfaces(found) == [("Bob", "PER"), ("1999", "DATE")]


@pytest.mark.parametrize(("text", "surface"), [("我在北京", "北京"), ("unhappy", "ha")])
def test_a_span_inside_a_run_of_letters_is_that_span(write, vote, text, surface):
    (found,) = vote(write("s.jsonl", marking(text, [[2, 4, "X"]])))
    assert surfaces(found) == [(surface, "X")]


def test_the_order_of_spans_is_no_disagreement(write, vote):
    spans = [[0, 3, "PER"], [8, 11, "PER"]]
    (found,) = vote(write("s.jsonl", marking("Ann met Bob", spans, spans[::-1])))
    assert [each["confidence"] for each in found["spans"]] == [1, 1]


@pytest.mark.parametrize("method", ["mv", "ir", "auto"])
def test_nested_spans_are_both_kept(write, vote, method):
    spans = [[0, 12, "ORG"], [8, 12, "LOC"]]
    (found,) = vote(write("s.jsonl", marking("Bank of Rome", *[spans] * 3)), method=method)
    assert surfaces(found) == [("Bank of Rome", "ORG"), ("Rome", "LOC")]


@pytest.mark.parametrize("separator", [",", "|", ";", "\n", "#", ", "])
def test_several_choices_are_never_one_class(write, vote, separator):
    rows = f't,a,"x{separator}y"\nt,b,x\nt,c,"y{separator}x"\n'
    assert vote(write("v.csv", HEADER + rows))[0]["label"] == ["x", "y"]


def test_a_list_of_labels_is_several_choices(write, vote):
    said = {"a": ["x", "y"], "b": "x", "c": ["y", "x"], "d": ["x", "y", "z"]}
    path = write("v.jsonl", [{"item": "t", "annotator": a, "label": x} for a, x in said.items()])
    assert vote(path)[0]["label"] == ["x", "y"]
