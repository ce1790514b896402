"""Names and structure choose each column's role, or the user is asked. The crowds are simulated."""

import json
import random
from collections import Counter
from types import SimpleNamespace

import pytest

import crowdtk

WORDS = ("pos", "neg", "mixed")
GRADES = (1, 2, 3, 4, 5)


def crowd(labels=WORDS, voters=3, items=60, seed=0):
    rng = random.Random(seed)
    for number in range(items):
        truth = rng.choice(labels)
        votes = [truth if rng.random() < 0.7 else rng.choice(labels) for _ in range(voters)]
        yield SimpleNamespace(
            id=number,
            text=f"the soup at table {number} came late",
            votes=votes,
            truth=truth,
            majority=Counter(votes).most_common(1)[0][0],
            settled=votes[0] if len(set(votes)) == 1 else truth,
            coin=rng.randrange(2),
        )


@pytest.mark.parametrize(
    ("names", "extra", "cell", "labels"),
    [
        ("ann,bo,cy", "Etiqueta", lambda i: i.majority, WORDS),
        ("ann,bo,cy", "label", lambda i: i.majority, (0, 1)),
        ("ann,bo,cy", "sentiment", lambda i: i.majority, WORDS),
        ("coder1,coder2", "Decision", lambda i: i.truth, WORDS),
        ("coder1,coder2", "same", lambda i: int(len(set(i.votes)) == 1), (0, 1)),
        ("coder1,coder2,coder3", "retweet", lambda i: i.coin, (0, 1)),
        ("stance_ann,stance_bo", "stance", lambda i: i.truth, WORDS),
        ("tag_ann1,tag_ann2", "participant_id", lambda i: i.id // 2, WORDS),
        ("A3SD5GT7Q,A1MS2RT9X,AQ7N5W8ID", "source", lambda i: "web", GRADES),
        ("label,label2", "split", lambda i: "dev", WORDS),
    ],
)
def test_only_the_people_are_annotators(table, seen, names, extra, cell, labels):
    items = crowd(labels, len(names.split(",")), items=90)
    found = seen(
        table(f"id,text,{names},{extra}", [[i.id, i.text, *i.votes, cell(i)] for i in items])
    )
    assert (found.annotators, found.questions) == (set(names.split(",")), [None])


def test_the_best_of_three_people_is_not_taken_for_their_outcome(table, seen):
    path = table("id,ann,bo,cy", [[i.id, *i.votes, i.truth] for i in crowd(voters=2)])
    assert seen(path).annotators == {"ann", "bo", "cy"}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,post_id,rater,label", lambda i, who, said: [f"{i.id}{who}", i.id, who, said]),
        ("id,text,annotator,label", lambda i, who, said: [f"{i.id}{who}", i.text, who, said]),
        ("doc_id,system,rater,mood", lambda i, who, said: [i.id // 3, "xyz"[i.id % 3], who, said]),
        (
            "word1,word2,rater,mood",
            lambda i, who, said: [f"a{i.id // 6}", f"b{i.id % 6}", who, said],
        ),
        ("id,worker,team,mood", lambda i, who, said: [i.id, who, who == "ann", said]),
        ("id,worker,language", lambda i, who, said: [i.id, who, said]),
        ("id,worker,question,label", lambda i, who, said: [i.id, who, f"topic{i.id % 4}", said]),
    ],
)
def test_a_long_table_finds_its_items_people_and_answers(table, seen, header, row):
    people = ("ann", "bo", "cy")
    answers = [(i, who, said) for i in crowd() for who, said in zip(people, i.votes, strict=True)]
    found = seen(table(header, [row(*each) for each in answers]))
    assert (len(found.items), found.questions) == (60, [None])
    assert [(each["annotator"], each["label"]) for each in found.answers] == [
        a[1:] for a in answers
    ]


def test_the_authors_of_tweets_are_not_their_annotators(table, seen):
    rows = [[i.id, 900 + i.id, i.text, i.truth] for i in crowd()]
    assert seen(table("tweet_id,user_id,text,label", rows, "ann.csv")).annotators == {"ann"}


def test_a_slip_among_counts_is_named(table):
    rows = [[i.id, *map(i.votes.count, WORDS)] for i in crowd()]
    rows[4][1] = "2?"
    with pytest.raises(crowdtk.DataError, match=r"t.csv:6: '2\?' in the column 'pos' is no count"):
        crowdtk.read(table("id,pos,neg,mixed", rows))


@pytest.mark.parametrize("asked", [{"questions": ["spam"]}, {"label_column": "spam"}])
def test_one_set_of_columns_can_be_chosen_by_its_stem(table, seen, asked):
    path = table("id,rude_1,rude_2,spam_1,spam_2,spam_comb", [["t", "a", "b", "c", "d", "c"]])
    assert seen(path, **asked).votes == {("t", "1"): "c", ("t", "2"): "d"}


def test_one_value_of_a_question_column_can_be_chosen(table, seen):
    rows = [[item, "ann", asked, asked[0]] for item in "tu" for asked in ("toxic", "helpful")]
    found = seen(table("item,annotator,aspect,label", rows), questions=["helpful"])
    assert found.votes == {("t", "ann"): "h", ("u", "ann"): "h"}


@pytest.mark.parametrize(
    ("rows", "settings", "labels"),
    [
        ("EU,NA EU,EU AS,NA", {}, "AS EU NA"),
        ("x,NA x,y NA,y", {}, "x y"),
        ("x,NA x, NA,y", {}, "x y"),
        ("x,NA x,y NA,y", {"missing": [""]}, "NA x y"),
        ("x,NA x,y NA,y", {"missing": ["y"]}, "NA x"),
        ("x,nan x,y y,y", {}, "x y"),
        ("1,- 2,2 -,1", {}, "1 2"),
        ("+,- -,- +,+", {}, "+ -"),
        ("-1,-1 0,0 1,1 -1,0", {}, "-1 0 1"),
    ],
)
def test_which_cells_are_no_vote(table, seen, rows, settings, labels):
    path = table("id,r1,r2", [[f"t{at}", *row.split(",")] for at, row in enumerate(rows.split())])
    assert sorted(set(seen(path, **settings).votes.values())) == labels.split()


@pytest.mark.parametrize("separator", ["\t", " "])
@pytest.mark.parametrize("header", [[], ["item", "worker", "label"]])
def test_rows_of_ids_are_not_one_long_sentence(write, seen, separator, header):
    rows = [[f"d{i.id}", f"w{at}", said] for i in crowd() for at, said in enumerate(i.votes)]
    path = write("v.txt", "".join(separator.join(row) + "\n" for row in [header, *rows] if row))
    assert seen(path).votes == {(item, annotator): said for item, annotator, said in rows}


def test_words_may_be_the_items(write, seen):
    rows = "".join(f"w{i.id}\t" + "\t".join(i.votes) + "\n" for i in crowd())
    assert len(seen(write("v.tsv", "word\tann1\tann2\tann3\n" + rows)).items) == 60
    assert seen(write("v.csv", "word,worker,rating\ncat,a,1\ncat,b,2\n")).said("cat") == ["1", "2"]
    assert "--item-column word" in seen(write("v.csv", "word,annotator,label\ncat,a,x\n")).notes
    both = write("v.csv", "word,annotator,label\ncat,a,x\ncat,b,y\n")
    assert seen(both).said("cat") == ["x", "y"]
    beside_texts = crowdtk.inspect(write("t.csv", "item,text\n1,a cat\n"), both)
    assert beside_texts["questions"][0]["measurements"] == 2


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def triples(labels=(0, 1)):
    return [
        (i.id, (i.id + at) % 9, said) for i in crowd(labels, 5) for at, said in enumerate(i.votes)
    ]


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2)])
def test_triples_without_a_header_keep_their_first_row(write, seen, order):
    path = write("v.csv", lines([row[at] for at in order] for row in triples()))
    votes = {(str(item), str(annotator)): str(said) for item, annotator, said in triples()}
    found = seen(path)
    assert found.votes == votes
    assert "there is no header row" in found.notes
    item, annotator = (str(order.index(at) + 1) for at in (0, 1))
    assert seen(path, item_column=item, annotator_column=annotator, label_column="3").votes == votes


def test_numbered_columns_read_any_table_without_a_header(write, seen):
    path = write("v.csv", lines([i.id + 100, *i.votes] for i in crowd()))
    with pytest.raises(crowdtk.DataError, match="--item-column 1 --wide-columns 2,3,4"):
        seen(path)
    assert len(seen(path, item_column="1", wide_columns=["2", "3", "4"]).votes) == 180


def test_gold_without_a_header_is_read_whole(write):
    votes = write("v.csv", lines(triples()))
    gold = write("g.csv", lines((i.id, i.truth) for i in crowd((0, 1), 5)))
    assert len(list(crowdtk.read(gold))) >= 60
    assert crowdtk.inspect(votes, gold)["questions"][0]["answers"] == 360


@pytest.mark.parametrize("header", ["stimulus,1,2,3", "stimulus,0,1,2", "clip,3,2,5"])
def test_annotators_may_be_numbered_as_grades_are(table, seen, header):
    path = table(header, [[i.id, *i.votes] for i in crowd(GRADES)])
    assert len(seen(path, wide_columns=header.split(",")[1:], layout="wide").items) == 60


@pytest.mark.parametrize(
    "header",
    [
        "rude_1,rude_2,rude_3,rude_rating,spam_1,spam_2,spam_3,spam_rating",
        "al_rude,bo_rude,cy_rude,rude_result,al_spam,bo_spam,cy_spam,spam_result",
    ],
)
def test_the_outcome_of_each_question_does_not_vote(table, seen, header):
    both = zip(crowd(), crowd(seed=1), strict=True)
    found = seen(
        table(f"id,{header}", [[a.id, *a.votes, a.majority, *b.votes, b.majority] for a, b in both])
    )
    assert (found.questions, len(found.annotators), len(found.answers)) == (
        ["rude", "spam"],
        3,
        360,
    )


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("model_a,model_b", lambda i: random.Random(i.id).sample(["elm", "oak", "fir"], 2)),
        ("option1,option2,option3", lambda i: random.Random(i.id).sample("abcdefghijklmnop", 3)),
    ],
)
def test_options_and_respelled_copies_are_no_annotators(table, seen, header, cells):
    path = table(f"id,{header},al,bo,cy", [[i.id, *cells(i), *i.votes] for i in crowd()])
    assert seen(path).annotators == {"al", "bo", "cy"}


@pytest.mark.parametrize("name", ["Adjudicated", "label"])
def test_a_final_label_that_is_trusted_is_read(table, name):
    path = table(f"id,ann,bo,cy,{name}", [[i.id, *i.votes, i.settled] for i in crowd()])
    decided = crowdtk.aggregate(path, trust=[name], method="mv")
    assert [each["label"] for each in decided] == [i.settled for i in crowd()]


@pytest.mark.parametrize(
    ("header", "items", "questions"),
    [("judge_model,model", 60, 1), ("llm,system", 60, 1), ("ann,criteriaID", 20, 3)],
)
def test_two_columns_may_tell_an_items_rows_apart(table, seen, header, items, questions):
    rows = [
        [i.id // 3, f"p{at}", f"s{i.id % 3}", v] for i in crowd() for at, v in enumerate(i.votes)
    ]
    found = seen(table(f"art_id,{header},score", rows))
    assert found.annotators == {"p0", "p1", "p2"}
    assert (len(found.items), len(found.questions), len(found.answers)) == (items, questions, 180)


def test_a_column_called_item_is_the_item_though_it_has_one_value(table, seen):
    rows = [[1, who, asked, "x"] for who in "ab" for asked in "qr"]
    found = seen(table("item,annotator,question,label", rows))
    assert (found.items, found.questions) == (["1"], ["q", "r"])


def test_an_overall_score_does_not_hide_the_nested_ones(write, seen):
    records = [
        {
            "id": i.id,
            "rater": at,
            "scores": {"depth": v, "tone": 6 - v + at},
            "overall_score": v + at,
        }
        for i in crowd(GRADES)
        for at, v in enumerate(i.votes)
    ]
    found = seen(write("v.json", json.dumps(records)))
    assert found.questions == ["depth", "tone", "overall_score"]


def test_lemmas_and_word_classes_are_not_a_crowd(write, seen, offered):
    rng, sentence = (
        random.Random(0),
        ["the", "cats", "sat", "on", "a", "mat", "and", "saw", "the", "dogs"],
    )
    rows = [
        [
            (at, word, word.rstrip("s"), tag := rng.choice(["DET", "NOUN"]), tag[0])
            for at, word in enumerate(sentence, 1)
        ]
        for _ in range(4)
    ]
    path = write("v.txt", "\n".join(lines(each, "\t") for each in rows))
    first = offered(path)[2].answers[0]
    assert (first["tokens"], set(first["labels"])) == (sentence, {"DET", "NOUN"})


def test_rules_that_name_their_labels_abstain_with_minus_one(table, seen):
    rows = [[at, "bug" if at % 4 == 0 else -1, "bill" if at % 5 == 0 else -1] for at in range(40)]
    found = seen(table("id,rule_crash,rule_refund", rows))
    assert Counter(found.votes.values()) == {"bug": 10, "bill": 8}
    assert "'-1' was read as no vote" in found.notes


@pytest.mark.parametrize("labels", [WORDS, tuple("543210")])
def test_counts_may_stand_under_a_name_that_speaks_of_annotators(write, seen, labels):
    records = [
        {
            "id": i.id,
            "text1": {"place": WORDS[i.coin]},
            "text2": {"place": WORDS[i.id % 2]},
            "annotator_labels": {label: i.votes.count(label) for label in labels},
        }
        for i in crowd(labels)
    ]
    (question,) = crowdtk.inspect(write("v.json", json.dumps(records)))["questions"]
    assert (question["answers"], question["anonymous_answers"]) == (180, 180)


def test_the_judging_model_is_the_annotator_among_other_models(table, seen):
    rows = [[i.id, "elm", "elm", f"j{at}", v] for i in crowd() for at, v in enumerate(i.votes)]
    found = seen(table("case_id,user_model,writer_model,judge_model,choice", rows))
    assert (found.annotators, len(found.items)) == ({"j0", "j1", "j2"}, 60)
