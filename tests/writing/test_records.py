"""Several questions, ratings and kept columns, in JSONL and in tables."""

import csv
import io
import json

import pytest

from crowdtk.reading.read import read_questions

VOTE = ("--method", "mv")
RATINGS = "item,annotator,label\nt,a,1\nt,b,2\nt,c,5\nu,a,4\nu,b,4\n"


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_each_item_and_question_has_a_record(run, questions):
    found = lines(run("aggregate", questions, *VOTE, "--keep-columns", "split"))
    assert [each["item"] for each in found] == ["i1"] * 3 + ["i2"] * 3
    second = {each["question"]: each for each in found[3:]}
    assert (second["mood"]["label"], second["topics"]["label"]) == ("sad", ["city", "rain"])
    assert [span["start"] for span in second["names"]["spans"]] == [8]
    assert [each["split"] for each in found] == ["train"] * 3 + ["test"] * 3


def test_a_table_has_a_row_per_question_or_a_column_on_request(run, questions):
    flags = (*VOTE, "--to", "csv", "--keep-columns", "split")
    long = {
        (each["item"], each["question"]): each for each in rows(run("aggregate", questions, *flags))
    }
    assert [long["i2", name]["label"] for name in ("mood", "names")] == ["sad", "LOC"]
    assert long["i2", "topics"]["choices"] == '["city","rain"]'
    _, wide = rows(run("aggregate", questions, *flags, "--set", "output.questions=columns"))
    assert (wide["mood"], wide["mood_confidence"], wide["split"]) == ("sad", "0.666667", "test")
    assert json.loads(wide["names"])[0]["label"] == "LOC"
    assert wide["text"] == "Rain in Oslo"


@pytest.mark.parametrize("to", ["jsonl", "parquet"])
def test_a_crowd_on_several_questions_round_trips(run, questions, tmp_path, to):
    run("convert", questions, "-o", tmp_path / f"out.{to}")
    before, after = (
        {each.dataset.question: list(each.dataset.answers()) for each in read_questions([path])}
        for path in (questions, tmp_path / f"out.{to}")
    )
    assert len(before) == 3
    assert after == before


def test_a_format_for_one_question_refuses_several(run, write, tmp_path):
    tagged = {"item": "s", "annotator": "a", "tokens": ["Oslo"], "labels": ["B-LOC"]}
    path = write("two.jsonl", [tagged | {"question": name} for name in ("ner", "chunks")])
    assert "--questions" in run("aggregate", path, "-o", tmp_path / "out.conll", code=2).stderr
    assert not (tmp_path / "out.conll").exists()


@pytest.mark.parametrize("to", ["jsonl", "csv", "parquet"])
def test_a_rating_has_its_value_and_interval_and_can_be_scored(run, write, tmp_path, to):
    votes, out = write("v.csv", RATINGS), tmp_path / f"out.{to}"
    flags = ("--task", "ratings", *VOTE, "--set", "ratings.average=mean")
    record, _ = lines(run("aggregate", votes, *flags))
    assert (record["value"], record["label"]) == (2.666667, "3")
    assert record["interval"][0] < record["value"] < record["interval"][1]
    row, _ = rows(run("aggregate", votes, *flags, "--to", "csv"))
    assert [float(row["interval_low"]), float(row["interval_high"])] == record["interval"]
    run("aggregate", votes, *flags, "-o", out)
    scores = run("evaluate", out, "--gold", write("g.csv", "item,label\nt,2\nu,4\n"), "--json")
    assert json.loads(scores.stdout)["mae"] == pytest.approx(1 / 3, abs=1e-5)


def test_a_kept_column_never_overwrites_a_field_of_the_output(run, write):
    votes = write("v.csv", "item,annotator,label,text,tied\nt,a,x,Hello,=1\nt,b,x,Hello,=1\n")
    result = run("aggregate", votes, *VOTE, "--keep-columns", "tied,text")
    (record,) = lines(result)
    assert (record["text"], record["input_tied"]) == ("Hello", "=1")
    assert not {"tied", "input_text"} & record.keys()
    assert "'input_tied'" in result.stderr


@pytest.mark.parametrize(("n_items", "declared"), [(5, None), (150, False)])
def test_a_late_tie_is_declared_on_the_first_line(run, late_tie, n_items, declared):
    found = [each.get("tied") for each in lines(run("aggregate", late_tie(n_items), *VOTE))]
    assert found == [declared, *[None] * (n_items - 1), True]


def test_conll_without_comments_has_only_tokens_and_a_column_per_annotator(run, write):
    crowd = write("c.conll", "# annotators = a b\nOslo B-LOC O\n\n# annotators = b\nrain O\n")
    flag = ("--set", "output.comments=false")
    assert run("convert", crowd, *flag).stdout == "Oslo\tB-LOC\tO\n\nrain\t?\tO\n\n"
    assert "#" not in run("aggregate", crowd, *VOTE, *flag).stdout


@pytest.mark.parametrize("setting", ["output.comments=false", "output.questions=columns"])
def test_a_setting_that_the_format_ignores_is_told(run, samples, setting):
    result = run("aggregate", samples / "votes.csv", *VOTE, "--set", setting)
    assert f"{setting.split('=')[0]} has no effect" in result.stderr


def test_repeated_tags_are_kept_apart_or_the_loss_is_told(run, write):
    given = {"item": "s", "annotator": "a", "tokens": ["Oslo"]}
    path = write("r.jsonl", [given | {"labels": [tag]} for tag in ("O", "B-LOC")])
    assert "repeated answers to a text apart" in run("convert", path, "--to", "csv").stderr
    bare = ("--to", "conll", "--set", "output.comments=false")
    assert "several answers to item 's'" in run("convert", path, *bare, code=1).stderr
