"""Every shape in which comparisons come gives the same answers, and a doubtful one is refused."""

import json

import pandas as pd
import pytest

import crowdtk
from crowdtk import DataError, UsageError

TASK = {"input.task": "comparisons"}
PAIRS = [
    {"left": "x", "right": "y", "winner": "y"},
    {"left": "y", "right": "z", "winner": "y"},
    {"left": "z", "right": "x", "winner": "tie"},
]


def said(*inputs, **settings):
    records = crowdtk.read(*inputs, settings=TASK | settings)
    return [{k: v for k, v in each.items() if k not in ("item", "annotator")} for each in records]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", PAIRS),
        ("a.json", json.dumps(PAIRS, indent=1)),
        ("a.jsonl", [{"battle": each, "turns": [{"role": "user"}]} for each in PAIRS]),
        ("a.csv", "\ufeffLeft;Right;Winner\r\nx ;y;right\r\n\r\ny;z;Left\r\nz;x;draw\r\n"),
        ("a.csv", "model_a,model_b,winner\nx,y,model_b\ny,z,a\nz,x,tie (bothbad)\n"),
        ("a.tsv", "worker\tleft\tright\tlabel\nw\tx\ty\ty\nw\ty\tz\ty\nw\tz\tx\tboth_bad\n"),
        (
            "a.csv",
            "id,model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
            "1,x,y,0,1,0\n2,y,z,1,0,0\n3,z,x,0,0,1\n",
        ),
    ],
)
def test_pairs(write, name, content):
    assert said(write(name, content)) == PAIRS


def test_records_frames_and_parquet(tmp_path):
    pd.DataFrame(PAIRS).to_parquet(path := tmp_path / "a.parquet")
    assert said(PAIRS) == said(pd.DataFrame(PAIRS)) == said(path) == PAIRS


@pytest.mark.parametrize("to", ["jsonl", "csv", "parquet"])
def test_all_forms_mix_and_survive_conversion(tmp_path, to):
    given = [
        PAIRS[0],
        {"ranking": [["y"], ["x", "z"]]},
        {"options": ["x", "y", "z"], "best": "y", "worst": "x"},
        {"options": ["x", "y", "z"], "best": "z"},
    ]
    crowdtk.read(given, settings=TASK).write(path := tmp_path / f"a.{to}")
    assert said(path) == given


@pytest.mark.parametrize("cell", ["y > x > z", '"y, x, z"', "\"['y', 'x', 'z']\"", "y|x|z"])
def test_a_ranking_in_a_cell(write, cell):
    assert said(write("a.csv", f"rater,ranking\nann,{cell}\n")) == [{"ranking": ["y", "x", "z"]}]


def test_a_name_comes_before_a_side():
    assert said([{"left": "b", "right": "a", "winner": "a"}])[0]["winner"] == "a"


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"left": "B", "right": "C", "winner": "D"}, "neither 'B' nor 'C'"),
        ({"left": "B", "right": "C", "winner": "A"}, "neither 'B' nor 'C'"),
        ({"left": "B", "right": "C", "winner": 1}, "neither 'B' nor 'C'"),
        ({"left": "B", "right": "B", "winner": "B"}, "compared with itself"),
        ({"left": "B", "winner": "B"}, "lacks an option"),
        ({"ranking": ["A", "B", "A"]}, "compared with itself"),
        ({"ranking": ["A"]}, "compared with nothing"),
        ({"options": ["A", "B"], "best": "C", "worst": "A"}, "not among the options"),
        ({"options": ["A", "B"], "best": "A", "worst": "A"}, "both the best and the worst"),
    ],
)
def test_a_faulty_answer_is_refused_with_its_line(run, write, record, cause):
    path = write("a.jsonl", [{"left": "A", "right": "B", "winner": "A"}, record])
    error = run("rank", path, code=1).stderr
    assert "a.jsonl:2:" in error
    assert cause in error


def test_a_blank_winner_is_told_of(run, write):
    path = write("a.csv", "left,right,winner\nx,y,x\nx,y,\nx,y,y\nx,y,skip\n")
    result = run("rank", path, "--missing", "skip")
    assert "read 2 answers" in result.stderr
    assert "warning:" in result.stderr


def test_other_answers_are_refused(samples):
    with pytest.raises(DataError, match="left, right and winner"):
        crowdtk.rank(samples / "votes.csv")
    with pytest.raises(UsageError, match="no input has 'size'"):
        crowdtk.rank(samples / "battles.csv", control="size")


def test_repeats_share_a_vote_and_a_later_file_replaces_only_its_own_pair(write):
    header = "question_id,turn,judge,left,right,winner\n"
    rows = "q,1,ann,a,b,a\nq,1,ann,b,a,b\nq,1,ann,a,c,a\nq,2,ann,a,c,c\nq,1,ann,b,c,b\n"
    board = crowdtk.rank(write("1.csv", header + rows), write("2.csv", header + "q,1,ann,c,b,c\n"))
    rates = {each["option"]: each["win_rate"] for each in board}
    assert rates == pytest.approx({"a": 1.5 / 3, "b": 0.5 / 2, "c": 2 / 3})


def test_files_without_prompts_add_up(write):
    files = (write(name, [each | {"annotator": "ann"} for each in PAIRS]) for name in "12")
    assert [each["comparisons"] for each in crowdtk.rank(*files)] == [4, 4, 4]


def test_rankings_need_no_task():
    (first, _) = crowdtk.aggregate([{"annotator": "ann", "ranking": ["y", "x"]}])
    assert first["option"] == "y"


@pytest.mark.parametrize("winners", [("y", "y", "x"), ("model_b", "model_a", "model_b")])
def test_aggregate_takes_both_orders_for_one_item(write, winners):
    rows = zip(("ann,x,y", "bo,y,x", "cy,y,x"), winners, strict=True)
    table = "judge,model_a,model_b,winner\n" + "".join(f"{row},{won}\n" for row, won in rows)
    (record,) = crowdtk.aggregate(write("a.csv", table), method="mv")
    assert (record["item"], record["label"]) == ("x|y", winners[0])


def test_a_pair_keeps_its_order_where_the_answer_is_no_winner(write):
    table = "judge,left,right,label\nann,x,y,entails\nann,y,x,neutral\nbo,x,y,entails\n"
    assert len(crowdtk.aggregate(write("a.csv", table), method="mv")) == 2


def label_studio(data, *results):
    return json.dumps(
        [{"id": 1, "data": data, "annotations": [{"completed_by": 1, "result": results}]}]
    )


@pytest.mark.parametrize(
    "data",
    [{"answer1": "Hi", "answer2": "Ho", "model_a": "x", "model_b": "y"}, {"a1": "x", "a2": "y"}],
)
def test_label_studios_pairwise(write, data):
    pairwise = {"from_name": "pw", "type": "pairwise", "value": {"selected": "right"}}
    topic = {"from_name": "topic", "type": "choices", "value": {"choices": ["maths"]}}
    (found,) = said(write("a.json", label_studio(data, topic, pairwise)))
    assert found.items() >= PAIRS[0].items()
    row = data | {"id": 1, "pw": [pairwise["value"]], "annotator": 1, "annotation_id": 1}
    (found,) = said(write("b.json", json.dumps([row | {"lead_time": 2}])))
    assert found.items() >= PAIRS[0].items()


def test_label_studios_ranker(write):
    data = {"items": [{"id": 1, "model": "x"}, {"id": 2, "model": "y"}, {"id": "z"}]}
    ranker = {"from_name": "r", "type": "ranker", "value": {"ranker": {"r": ["2", "z", "1"]}}}
    assert said(write("a.json", label_studio(data, ranker))) == [{"ranking": ["y", "z", "x"]}]


def test_argillas_ranking_with_a_tie(write):
    ranks = [{"value": f"response-{n}", "rank": rank} for n, rank in ((1, 2), (2, 1), (3, 2))]
    record = {
        "id": "r1",
        "fields": {"prompt": "Why?"},
        "metadata": {"model-1": "x", "model-2": "y", "model-3": "z"},
        "responses": {"order": [{"user_id": "u", "value": ranks, "status": "submitted"}]},
    }
    assert said(write("a.jsonl", [record]))[0]["ranking"] == [["y"], ["x", "z"]]


@pytest.mark.parametrize(("items", "boards"), [("pq", 0), ("pp", 2)])
def test_a_question_is_a_prompt_unless_an_item_has_several(items, boards):
    asked = zip(items, ("Why?", "How?"), strict=True)
    records = [PAIRS[0] | {"item": item, "question": question} for item, question in asked]
    assert len(crowdtk.rank(records).questions) == boards
