"""Gold files, and inputs that are only called gold."""

import json

import pytest

import crowdtk
from crowdtk.reading.read import read_labelling

WORD = "1\tdogs\tdog\t{}\t{}\t_\t0\troot\t_\t_\n"


def test_people_in_a_folder_called_gold_stay_apart(write, load):
    files = write("gold/ann.conll", "a O\nb B-X\n"), write("gold/bo.conll", "a O\nb O\n")
    assert load(*files).votes == {("1", "ann"): "O B-X", ("1", "bo"): "O O"}


def test_a_file_called_gold_can_still_vote(write, load):
    files = write("ann.csv", "item,label\nt,x\n"), write("eva-gold.csv", "item,label\nt,y\n")
    assert "'eva-gold' was taken for gold" in load(*files).notes
    for loaded in (load(*files, trust=["eva-gold"]), load(*files, annotator_from="file")):
        assert loaded.votes == {("t", "ann"): "x", ("t", "eva-gold"): "y"}


@pytest.mark.parametrize(
    ("content", "said"),
    [({"text": "Bo ran"}, {"spans": [[0, 2, "X"]]}), ({"tokens": ["Bo"]}, {"labels": ["B-X"]})],
)
def test_gold_need_not_repeat_the_text(write, run, content, said):
    votes = write("v.jsonl", [{"item": "s", "annotator": "a", **content, **said}])
    gold = write("g.jsonl", [{"item": "s", **said}])
    assert "f1 1.000" in run("aggregate", votes, "--gold", gold).stderr
    assert crowdtk.evaluate(votes, gold)["f1"] == 1


def test_a_conllu_layer_holds_for_the_gold_too(write, run):
    ours, gold = (
        write("p.conllu", WORD.format("X", "NNS")),
        write("g.conllu", WORD.format("N", "NNS")),
    )
    printed = run("evaluate", ours, "--gold", gold, "--label-column", "xpos", "--json").stdout
    assert json.loads(printed)["accuracy"] == 1


@pytest.mark.parametrize(("header", "accuracy"), [("label,guess", 0), ("other,guess", 1)])
def test_gold_takes_the_inputs_columns_only_if_it_needs_them(write, header, accuracy):
    table = write("t.csv", f"item,{header}\nt,x,p\nu,y,q\n")
    assert (
        crowdtk.evaluate(table, table, settings={"label_column": "guess"})["accuracy"] == accuracy
    )


def test_a_report_reads_gold_as_aggregate_does(write, run):
    votes = write("v.csv", "item,annotator,label\nt,a,x\nt,b,x\n")
    gold = write("g.jsonl", [{"item": "t", "label": "x"}])
    assert json.loads(run("report", votes, "--from", "csv", "--gold", gold, "--json").stdout)[
        "gold"
    ]


def test_a_folder_of_gold_is_one_authors_documents_everywhere(write, run, tmp_path):
    write("truth/one.conll", "a O\n"), write("truth/two.conll", "a B-X\n")
    assert "# id = two-1" in run("simulate", tmp_path / "truth").stdout
    assert crowdtk.evaluate(tmp_path / "truth", tmp_path / "truth")["items"] == 2


def test_stdin_is_read_once(run):
    assert "stdin" in run("aggregate", "-", "--gold", "-", code=2).stderr


def test_a_misspelt_gold_label_is_told():
    gold = [{"item": "t", "label": "yes"}, {"item": "u", "label": "Yes"}]
    assert "'Yes' as 'yes'" in crowdtk.evaluate(gold[:1], gold)["notes"][0]


def test_zeros_among_many_probabilities_are_not_stored(write):
    probabilities = {str(label): float(label == 0) for label in range(60)}
    path = write("p.jsonl", [{"item": "t", "label": "0", "probabilities": probabilities}])
    assert read_labelling(path).answers[0].value.probabilities == {"0": 1}
