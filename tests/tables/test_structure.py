"""Readings that the structure decides where the names do not. The crowds are simulated."""

import json
import random
import zipfile
from collections import Counter

import pytest

from crowdtk.errors import DataError

WORDS = ("pos", "neg", "mixed")


def truth(*site, labels=WORDS):
    return random.Random(str((site, labels))).choice(labels)


def vote(who, *site, labels=WORDS):
    rng = random.Random(str((who, site, labels)))
    return truth(*site, labels=labels) if rng.random() < 0.7 else rng.choice(labels)


def votes(*site, labels=WORDS):
    return [vote(who, *site, labels=labels) for who in range(3)]


def majority(item):
    return Counter(votes(item)).most_common(1)[0][0]


def coin(*seed):
    return random.Random(str(seed)).randrange(2)


ANSWERS = [(item, who) for item in range(60) for who in range(4)]


@pytest.fixture
def lines(write):
    return lambda records: write("t.jsonl", "".join(json.dumps(e) + "\n" for e in records))


@pytest.mark.parametrize("header", ["match,category", "is_true,topic", "time_relation,genre"])
def test_an_answer_is_found_under_a_misleading_name(table, seen, header):
    rows = [[i, w, vote(w, i), coin(i)] for i, w in ANSWERS]
    assert seen(table(f"id,rater,{header}", rows)).votes == {
        (str(i), str(w)): vote(w, i) for i, w in ANSWERS
    }


def test_a_mark_of_correctness_is_no_question_and_no_part_of_the_id(table, seen):
    rows = [[i, w, vote(w, i), int(vote(w, i) == truth(i))] for i, w in ANSWERS]
    found = seen(table("id,rater,guess,hit", rows))
    assert found.votes == {(str(i), str(w)): vote(w, i) for i, w in ANSWERS}
    assert not found.notes


@pytest.mark.parametrize(("part", "items", "questions"), [("system", 120, 1), ("criterion", 60, 2)])
def test_an_id_may_have_a_part_though_nobody_has_it_twice(table, offered, part, items, questions):
    rows = [[i, p, f"{p}{w}{i % 7}", vote(w, i, p)] for i, w in ANSWERS for p in "ab"]
    rows = [[i, "ab"[(p == "a") ^ (i % 2)], *rest] for i, p, *rest in rows]
    found = offered(table(f"doc_id,{part},worker,label", rows))[0]
    assert (len(found.items), len(found.questions)) == (items, questions)


def test_an_item_posted_twice_stays_one(table, seen):
    rows = [[i, f"h{p}", f"{p}{w}{i % 7}", vote((w, p), i)] for i, w in ANSWERS for p in "ab"]
    assert len(seen(table("doc_id,hit_id,worker,label", rows)).items) == 60


def test_a_reader_is_the_annotator_where_the_id_has_two_parts(table, seen):
    rows = [[i // 2, i % 2, w, vote(w, i), vote(w, i, "edge")] for i, w in ANSWERS]
    found = seen(table("scan_id,nodule_id,reader,shape,edge", rows))
    assert (len(found.items), found.questions) == (60, ["shape", "edge"])


@pytest.mark.parametrize(
    "names", ["label,label2,label3", "label,label.1,label.2", "round1,round2,round3"]
)
def test_numbered_opinions_are_all_read(table, seen, names):
    found = seen(table(f"id,{names}", [[i, *votes(i)] for i in range(60)]))
    assert found.annotators == set(names.split(","))


def test_a_second_session_is_no_second_question(table, seen):
    names = [f"reader{who}_session{at}" for who in (1, 2) for at in (1, 2)]
    rows = [[i, *(vote(each, i) for each in names)] for i in range(60)]
    assert seen(table(",".join(["id", *names]), rows)).annotators == set(names)


def test_figures_beside_and_below_a_sheet_are_no_votes(table, seen):
    rows = [[i, *votes(i), "", WORDS[i] if i < 3 else ""] for i in range(60)]
    rows += [["Fleiss' kappa", 0.61, "", "", "", ""], ["Agreement", "80%", "", "", "", ""]]
    found = seen(table("id,ann,bo,cy,,label", rows))
    assert (len(found.items), found.annotators) == (60, {"ann", "bo", "cy"})


def test_a_header_may_leave_several_columns_unnamed(table, seen):
    rows = [["pop", f"x{i}", f"y{i}", *votes(i)] for i in range(60)]
    found = seen(table("genre,,,ann,bo,cy", rows))
    assert (len(found.items), found.annotators) == (60, {"ann", "bo", "cy"})


def test_an_item_named_on_its_first_row_only(table, seen):
    rows = [["" if w else i, f"a{w}", vote(w, i)] for i, w in ANSWERS]
    found = seen(table("id,annotator,label", rows))
    assert found.votes == {(str(i), f"a{w}"): vote(w, i) for i, w in ANSWERS}


@pytest.mark.parametrize(
    "fields",
    [
        lambda own: {"labels": "/".join(own)},
        lambda own: {"labels": " ".join(own)},
        lambda own: {"labels": [WORDS.index(each) for each in own], "label_names": own},
        lambda own: {"label": own[0], "raw": [[f"w{at}", each] for at, each in enumerate(own)]},
        lambda own: {"label": own[0], "passages": [{"title": "x", "votes": own}]},
        lambda own: {"annotations": str([{"worker": w, "label": e} for w, e in enumerate(own)])},
        lambda own: {"label": own, "annotator": ["ann", "bo", "cy"]},
    ],
)
def test_votes_inside_a_record(lines, seen, fields):
    found = seen(lines({"id": i, **fields(votes(i))} for i in range(60)))
    said = [each["label"] for each in found.records if each.get("item") == "7" and "label" in each]
    assert sorted(said) == sorted(votes(7))


@pytest.mark.parametrize(
    "fields",
    [
        lambda tone, depth: {"ratings": {"tone": tone, "depth": depth}},
        lambda tone, depth: {
            "annotations": [{"tone": a, "depth": b} for a, b in zip(tone, depth, strict=True)]
        },
    ],
)
def test_anonymous_answers_to_several_questions(lines, seen, fields):
    records = ({"id": i // 2, "run_id": i % 2, **fields(votes(i), votes(i, 1))} for i in range(60))
    answers = [each for each in seen(lines(records)).records if "label" in each]
    counts = Counter((each["item"], each["question"].split(".")[-1]) for each in answers)
    assert {question for _, question in counts} == {"tone", "depth"}
    assert (len(counts), set(counts.values())) == (120, {3})


def test_an_unknown_status_can_be_left_out(table, seen):
    rows = [[i, w, vote(w, i), "done" if w else "Needs rework"] for i, w in ANSWERS]
    path = table("item,annotator,label,status", rows)
    with pytest.raises(DataError, match="'Needs rework' does not say whether"):
        seen(path)
    found = seen(path, missing=["Needs rework"])
    assert found.annotators == {"1", "2", "3"}
    assert "--missing" not in found.notes


def test_a_row_for_each_label_with_its_count(table, seen):
    rows = [[i, *each] for i in range(60) for each in Counter(votes(i)).items()]
    records = seen(table("item,label,count", rows)).records
    said = Counter((each["item"], each["label"]) for each in records if "label" in each)
    assert said == Counter((str(i), each) for i in range(60) for each in votes(i))


def test_a_few_rows_show_that_a_topic_is_not_the_answer(table, seen):
    rows = [[i, w, coin(i), coin(i, w)] for i in range(6) for w in range(3)]
    assert seen(table("id,rater,topic,match", rows)).votes == {
        (str(i), str(w)): str(said) for i, w, _, said in rows
    }


def test_a_blank_line_does_not_make_na_a_label(table, seen):
    rows = [[i, *votes(i)[:2], vote(2, i) if i % 4 else "NA"] for i in range(60)]
    assert set(seen(table("id,ann,bo,cy", [*rows, []])).votes.values()) == set(WORDS)


def test_a_constant_total_is_no_label_though_an_item_lacks_it(table, seen):
    rows = [[i, 3, *map(votes(i).count, WORDS)] for i in range(60)]
    found = seen(table("id,count,pos,neg,mixed", [*rows, [60, "", "", "", ""]]))
    assert {each.get("label") for each in found.records} - {None} == set(WORDS)


def test_what_was_intended_is_no_annotator(table, seen):
    rows = [[f"{i}.wav", f"L{w}", truth(i), vote(w, i)] for i, w in ANSWERS]
    found = seen(table("wav,listener,intended,perceived", rows))
    assert found.votes == {(f"{i}.wav", f"L{w}"): vote(w, i) for i, w in ANSWERS}


def test_the_number_of_annotators_is_not_their_name(table, seen):
    found = seen(table("id,labels,annotators", [[i, json.dumps(votes(i)), 3] for i in range(60)]))
    assert sum("label" in each for each in found.records) == 180


def test_a_name_is_the_items_where_its_row_agrees(table, seen):
    found = seen(table("name,S01,S02,S03", [[f"face{i}", *votes(i)] for i in range(60)]))
    assert found.annotators == {"S01", "S02", "S03"}


def test_the_many_are_the_items_and_the_few_the_questions(table, seen):
    sites = [(i, task, each) for i in range(20) for task in (1, 2) for each in ("form", "content")]
    rows = [[w, f"E{i}", *rest, vote(w, i, *rest)] for i, *rest in sites for w in range(3)]
    found = seen(table("Rater,Examinee,Task,Criterion,Score", rows))
    assert (len(found.items), found.questions) == (40, ["form", "content"])


@pytest.mark.parametrize(("between", "within"), [("; ", ":"), ("|", "="), (", ", ": ")])
def test_votes_by_name_in_one_cell_are_read_among_many_workers(table, seen, between, within):
    cast = {(str(i), f"w{(i + 13 * w) % 45}"): vote(w, i) for i, w in ANSWERS}
    rows = [
        [i, between.join(f"{w}{within}{said}" for (own, w), said in cast.items() if own == str(i))]
        for i in range(60)
    ]
    assert seen(table("id,annotations", rows)).votes == cast


def test_counts_by_label_in_one_cell_are_anonymous_votes(table, seen):
    rows = [[i, "; ".join(f"{x}:{n}" for x, n in Counter(votes(i)).items())] for i in range(60)]
    found = seen(table("id,votes", rows))
    assert all(found.said(str(i)) == sorted(votes(i)) for i in range(60))


def test_labels_with_a_colon_stay_labels(table, seen):
    cells = ("food:good", "food:bad", "food:good; service:bad", "service:bad")
    rows = [[i, cells[i % 4]] for i in range(60)]
    found = seen(table("id,labels", rows))
    assert found.said("2") == [["food:good", "service:bad"]]


def test_flags_keep_pairs_in_a_cell_as_labels(table, seen):
    rows = [[i, f"food:{vote(0, i)}; service:{vote(1, i)}"] for i in range(60)]
    found = seen(table("id,labels", rows), choice_separator=";")
    assert found.said("0") == [[f"food:{vote(0, 0)}", f"service:{vote(1, 0)}"]]


def test_a_final_label_among_each_persons_one_hot_columns_is_no_vote(table, seen):
    header = [f"{x}_{who}" for who in ("ann", "bo", "cy", "final") for x in WORDS]
    rows = [
        [i, *(int(said == x) for said in (*votes(i), majority(i)) for x in WORDS)]
        for i in range(60)
    ]
    assert seen(table(",".join(["id", *header]), rows)).votes == {
        (str(i), who): vote(w, i) for i in range(60) for w, who in enumerate(("ann", "bo", "cy"))
    }


def test_yes_or_no_questions_that_overlap_are_no_one_hot_columns(table, seen):
    asked = ("rude", "spam")
    rows = [
        [i, *(vote(w, i, q, labels=(0, 1)) for w in range(3) for q in asked)] for i in range(60)
    ]
    header = ["id", *(f"rater{w}_{q}" for w in range(3) for q in asked)]
    assert seen(table(",".join(header), rows)).questions == list(asked)


def test_dummy_columns_beside_annotators_are_not_read(table, seen):
    rows = [[i, coin(i), 1 - coin(i), coin(i, 1), 1 - coin(i, 1), *votes(i)] for i in range(60)]
    found = seen(table("id,reply_yes,reply_no,edited_yes,edited_no,ann,bo,cy", rows))
    assert found.annotators == {"ann", "bo", "cy"}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (f"text,{','.join(WORDS)}", lambda i: [f"text {i}", *map(votes(i).count, WORDS)]),
        ("votes", lambda i: [",".join(votes(i))]),
    ],
)
def test_dummy_columns_beside_anonymous_votes_are_not_read(table, seen, header, cells):
    rows = [[i, coin(i), 1 - coin(i), coin(i, 1), 1 - coin(i, 1), *cells(i)] for i in range(60)]
    found = seen(table(f"id,reply_yes,reply_no,edited_yes,edited_no,{header}", rows))
    assert all(found.said(str(i)) == sorted(votes(i)) for i in range(60))


def test_a_nested_label_may_be_named_as_a_person_is(lines, seen):
    labels = ("human", "machine")
    cast = {(str(i), f"w{w}"): vote(w, i, labels=labels) for i, w in ANSWERS}

    def voters(item):
        return {x: [w for (i, w), said in cast.items() if (i, said) == (item, x)] for x in labels}

    records = [{"id": i, "meta": {"labels": voters(str(i))}} for i in range(60)]
    assert seen(lines(records)).votes == cast


def test_a_stray_space_does_not_make_a_trait_vary(table, seen):
    rows = [
        [i, WORDS[coin(i)] + " " * (w == i == 0), w, vote(w, i, labels="xy")] for i, w in ANSWERS
    ]
    assert seen(table("id,venue,rater,mood", rows)).questions == [None]


def test_numbered_items_that_look_like_the_grades(table, seen):
    rows = [[i, who, vote(who, i, labels=range(1, 9))] for who in "ABCD" for i in range(1, 9)]
    found = seen(table("Cheese,Judge,Scores", rows))
    assert found.votes == {(str(i), who): str(grade) for i, who, grade in rows}


def test_a_wide_reading_leaves_no_column_of_annotators_unread(table, offered):
    rows = [[vote(0, i), "ABC"[i % 3], vote(1, i)] for i in range(60)]
    assert offered(table("maria,judge,jon", rows))


def test_a_box_on_which_nobody_differs_is_still_a_label(table, seen):
    """Only the first ten posts have two annotators, and neither ticked the rare boxes there."""
    pairs = [(i, i % 4) for i in range(200)] + [(i, (i + 1) % 4) for i in range(10)]
    rows = [
        [who, i, *(coin(who, i, box) * (box < 10 or i > 150) for box in range(12))]
        for i, who in pairs
    ]
    boxes = [f"topic_{box}" for box in range(12)]
    found = seen(table(",".join(["user_id,post_id", *boxes]), rows))
    assert len(found.annotators) == 4
    assert {label for each in found.answers for label in each["label"]} == set(boxes)


def test_a_condition_is_offered_as_a_part_of_the_item(table, offered):
    rows = [[w, i, ("few", "many")[coin(w, i)], (w * i) % 97 + 0.5] for i, w in ANSWERS]
    readings = offered(table("participant,image,quantifier,value", rows))
    assert len({(i, shown) for _, i, shown, _ in rows}) in [len(e.items) for e in readings]


def test_headers_with_one_prefix_are_the_same_kind_of_answer(table, seen, offered):
    rows = [[w, i, (w * i) % 97, (w + 3 * i) % 89, 1 + coin(w, i)] for i, w in ANSWERS]
    named = seen(table("rater_id,filename,taste_sweet,taste_salty,taste_known", rows))
    likeliest = offered(table("anon_id,filename,human_sweet,human_salty,human_known", rows))[0]
    for found in (named, likeliest):
        assert (len(found.annotators), len(found.items), len(found.questions)) == (4, 60, 3)


def test_first_rows_with_an_empty_cell_are_data_where_there_is_no_header(write, seen):
    turns = [
        f"USER\tthis is what I said in turn {i}\tOTHER\t{','.join(votes(i))}"
        if i % 2
        else f"SYSTEM\tand this was the reply in turn {i}\tOTHER\t"
        for i in range(60)
    ]
    found = seen(write("t.tsv", "\n".join(turns)))
    assert (len(found.items), len(found.answers)) == (60, 90)


def test_a_closing_markdown_fence_is_no_item(table, seen):
    found = seen(table("id,rater1,rater2,rater3", [*([i, *votes(i)] for i in range(20)), ["```"]]))
    assert len(found.items) == 20
    assert "Markdown fences left out" in found.notes


def test_fields_of_an_export_that_share_their_labels_are_questions(table, seen):
    rows = [[f"h{i}", f"w{w}", f"text {i}", vote(w, i), vote(w, i, 1)] for i, w in ANSWERS]
    found = seen(table("HITId,WorkerId,Input.text,Answer.title,Answer.body", rows))
    assert sorted(found.questions) == ["body", "title"]


def test_an_opendocument_file_is_refused_with_a_remedy(tmp_path, seen):
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
    with pytest.raises(DataError, match="OpenDocument"):
        seen(tmp_path / "t.ods")


def test_an_array_of_arrays_is_a_table(write, seen, offered):
    rows = [[i, *votes(i)] for i in range(40)]
    headed = json.dumps([["id", "rater1", "rater2", "rater3"], *rows], indent=1)
    assert seen(write("t.json", headed)).votes[("7", "rater2")] == vote(1, 7)
    assert len(offered(write("t.json", json.dumps(rows)))[0].answers) == 120


def test_lists_of_votes_that_are_called_gold_are_offered(lines, offered):
    readings = offered(lines({"id": i, "gold": votes(i)} for i in range(40)))
    assert readings[0].said("7") == sorted(votes(7))
