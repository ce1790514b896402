"""Where names and structure leave a table open, the right reading is among those offered.

The crowds are simulated.
"""

import json
import os
import random
import subprocess
import sys

import pytest

import crowdtk
from tests.tables.test_structure import ANSWERS, WORDS, coin, majority, truth, vote, votes

GRADES = (1, 2, 3, 4, 5)
ITEMS = range(60)


def summary(found):
    """The items, annotators, questions and answers."""
    answers = [each for each in found.records if each.get("label") is not None]
    people = {each for each in found.annotators if not each.startswith("anonymous")}
    return len(found.items), len(people), len(found.questions), len(answers)


def settled(i):
    return vote(0, i) if coin(i) else vote(1, i)


@pytest.mark.parametrize(
    ("header", "row", "right"),
    [
        ("ann,bo,cy,hasil", lambda i: [*votes(i), majority(i)], (60, 3, 1, 180)),
        ("sam,kim,hasil", lambda i: [*votes(i)[:2], settled(i)], (60, 2, 1, 120)),
        ("r1,r2,hasil", lambda i: [*votes(i)[:2], truth(i)], (60, 2, 1, 120)),
        ("r1,r2,maria", votes, (60, 3, 1, 180)),
        ("gpt4,claude,label", votes, (60, 3, 1, 180)),
        ("Max,Min,MS", lambda i: votes(i, labels=GRADES), (60, 3, 1, 180)),
        ("A1,A2,B1,B2", lambda i: [vote(w, i) for w in range(4)], (60, 4, 1, 240)),
        ("gpt4_0,gpt4_few,llama_0,llama_few", lambda i: [*votes(i), truth(i)], (60, 4, 1, 240)),
        ("shape,size", lambda i: [truth(i), truth(i, 2)], (60, 1, 2, 120)),
        ("sam,kim,lee,set", lambda i: [*votes(i, labels=(0, 1)), 1], (60, 3, 1, 180)),
        ("cat,dog", lambda i: [i % 4, 4 - i % 4 + i % 3], (60, 0, 1, 300)),
        ("expert,crowd,al,bo,cy", lambda i: ["LR"[coin(i)]] * 2 + votes(i), (60, 3, 1, 180)),
        ("r1,r2", lambda i: [vote(0, i), vote(1, i) if i % 3 else "N/A"], (60, 2, 1, 100)),
        ("r1,r2", lambda i: [i % 3, i % 3 if i % 4 else -1], (60, 2, 1, 105)),
        (
            "rude_al,rude_bo,rude_cy,rude_akhir,spam_al,spam_bo,spam_cy,spam_akhir",
            lambda i: [*votes(i), majority(i), *votes(-i), majority(-i)],
            (60, 3, 2, 360),
        ),
        (
            "annotator,label,reviewer,reviewer_label",
            lambda i: [f"a{i % 2}", vote(0, i), f"r{i % 3}", vote(1, i)],
            (60, 5, 1, 120),
        ),
    ],
)
def test_a_row_for_each_item(table, offered, header, row, right):
    assert right in map(summary, offered(table(f"id,{header}", [[i, *row(i)] for i in ITEMS])))


@pytest.mark.parametrize(
    ("header", "row", "right"),
    [
        ("wer,was,wie", lambda i, w: [f"p{w}", f"n{i}", vote(w, i)], (60, 4, 1, 240)),
        ("id,worker,label,answer", lambda i, w: [i, w, truth(i), vote(w, i)], (60, 4, 1, 240)),
        ("id,rater,tone,device", lambda i, w: [i, w, vote(w, i), coin(i, w)], (60, 4, 1, 240)),
        ("qid,pid,label", lambda i, w: [i, w, vote(w, i)], (60, 4, 1, 240)),
        ("id,bot,rater,mood", lambda i, w: [i // 2, "xy"[i % 2], w, vote(w, i)], (60, 4, 1, 240)),
        ("id,bot,rater,mood", lambda i, w: [i // 2, "xy"[i % 2], w, vote(w, i)], (30, 4, 2, 240)),
        (
            "participant,question_no,verb,response",
            lambda i, w: [w, (i + 7 * w) % 60, f"v{i}", vote(w, i)],
            (60, 4, 1, 240),
        ),
        (
            "ResponseId,stim,DV,attn",
            lambda i, w: [f"R_{w}", f"s{i}", vote(w, i, labels=(0, 1, 2)), w % 2],
            (60, 4, 1, 240),
        ),
    ],
)
def test_a_row_for_each_answer(table, offered, header, row, right):
    assert right in map(summary, offered(table(header, [row(*each) for each in ANSWERS])))


def test_triples_without_a_header_that_show_no_agreement(write, offered):
    rows = "".join(f"{i + 100},{(i + w) % 9 + 20},{coin(i, w)}\n" for i, w in ANSWERS)
    assert {(60, 9, 1, 240), (9, 60, 1, 240)} <= set(map(summary, offered(write("v.csv", rows))))


def test_a_sheet_per_person_or_two_exports_of_one_sheet(table, offered):
    sheets = [
        table("id,x,y,z", [[i, *votes(i, n)] for i in ITEMS], f"{n}.csv") for n in ("al", "bo")
    ]
    assert list(map(summary, offered(*sheets)))[:2] == [(60, 2, 3, 360), (60, 3, 1, 180)]


def test_an_object_keyed_by_annotator(write, offered):
    by_person = {who: {f"n{i}": vote(who, i) for i in ITEMS} for who in "xyz"}
    assert (60, 3, 1, 180) in map(summary, offered(write("t.json", json.dumps(by_person))))


def test_the_end_of_a_span_of_tokens(write, offered):
    records = [{"id": 1, "rater": "a", "words": ["in", "New", "Ona", "."], "ner": [[1, 2, "X"]]}]
    tags = [each.answers[0]["labels"] for each in offered(write("t.jsonl", records))]
    assert tags[:2] == [["O", "B-X", "I-X", "O"], ["O", "B-X", "O", "O"]]


@pytest.fixture
def unclear(table):
    return table("id,r1,r2,maria", [[i, *votes(i)] for i in ITEMS])


def test_each_offer_has_a_preview_and_a_command(run, unclear):
    lines = run("aggregate", unclear, "--method", "mv", code=1).stderr.splitlines()
    assert lines[1:4] == [
        "  1. 'r1', 'r2' are annotators",
        "     60 items, 2 annotators, 1 question, 120 answers; 3 labels: 'mixed', 'neg', 'pos'",
        f"     crowdtk aggregate {unclear} --method mv --layout wide --item-column id "
        "--wide-columns r1,r2",
    ]
    assert len(lines) <= 1 + 3 * 4


def test_in_python_the_error_carries_each_readings_settings(unclear):
    with pytest.raises(crowdtk.DataError) as caught:
        crowdtk.read(unclear)
    settings = caught.value.readings[1].settings
    assert len(crowdtk.inspect(unclear, settings=settings)["questions"][0]["annotators"]) == 3


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "code"), [(b"9\n2\n", 0), (b"\n", 1)])
def test_on_a_terminal_the_user_picks_a_reading(unclear, typed, code):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "crowdtk", "inspect", unclear, "--json"]
    os.write(ours, typed)
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, check=False)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert done.returncode == code
    if not code:
        assert len(json.loads(done.stdout)["questions"][0]["annotators"]) == 3
        assert "add --layout wide --item-column id --wide-columns r1,r2,maria" in shown


def test_a_layout_that_fits_no_input_is_refused(write, seen):
    path = write("v.jsonl", [{"item": "d", "annotator": "a", "text": "Bo", "spans": [[0, 2, "G"]]}])
    with pytest.raises(crowdtk.UsageError, match="--layout wide fits no input"):
        seen(path, layout="wide")


def test_files_that_share_no_items_are_not_matched_by_their_rows(table, seen):
    rng = random.Random(0)
    files = [
        table("id,mood", [[f"{name}{i}", rng.choice(WORDS)] for i in ITEMS], f"{name}.csv")
        for name in ("al", "bo")
    ]
    assert summary(seen(*files)) == (120, 2, 1, 120)


def test_a_persons_name_in_their_own_header(table, seen):
    files = [
        table(f"id,source,label_{who}", [[i, truth(-i), vote(who, i)] for i in ITEMS], f"{who}.csv")
        for who in ("al", "bo")
    ]
    assert seen(*files).votes == {
        (str(i), who): vote(who, i) for i in ITEMS for who in ("al", "bo")
    }


def test_a_few_ids_whose_texts_differ_between_files(table, offered):
    def text(i, who):
        return (
            "quite another remark" if (i, who) == (7, "bo") else f"the soup at table {i} came late"
        )

    files = [
        table("id,text,label", [[i, text(i, who), vote(who, i)] for i in ITEMS], f"{who}.csv")
        for who in ("al", "bo")
    ]
    assert [len(each.items) for each in offered(*files)] == [60, 61]


def test_the_best_annotator_of_three_is_kept(table, seen):
    rows = [[i, *votes(i, labels=GRADES)[:2], truth(i, labels=GRADES)] for i in range(100)]
    assert seen(table("id,al,bo,cy", rows)).annotators == {"al", "bo", "cy"}
