"""People stay the same people from one export to the next."""

import json
import zipfile
from collections import Counter
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

import crowdtk
from crowdtk.data.answer_table import ANONYMOUS
from crowdtk.data.answers import Answer, Revision
from crowdtk.errors import DataError, UsageError
from crowdtk.reading.read import read
from crowdtk.reading.settings import InputSettings
from crowdtk.tasks.classes.answer import Label

VOTES = "item,annotator,label\n1,ann,x\n1,bot-1,x\n1,bot-2,z\n1,Expert,y\n1,cy@example.com,x\n"


def sheet(labels):
    return "item,label\n" + "".join(f"t{at},{label}\n" for at, label in enumerate(labels))


def reading(*paths, trust=(), **settings):
    return read(paths, InputSettings(**settings), trust)


def notes(found):
    return "\n".join(found.account.notes())


@pytest.mark.parametrize(
    "pattern",
    [
        "week{week}/{who}.csv",
        "2026-01-0{week}/{who}.csv",
        "{who}/week{week}.csv",
        "{who}_week{week}.csv",
        "batch{week}-{who}.csv",
        "{who}-2026-01-0{week}.csv",
        "{who} ({week}).csv",
        "week{week}/{who}/labels.csv",
        "c{week}/{who}.csv",
    ],
)
def test_files_of_several_weeks_do_not_clone_people(write, tmp_path, pattern):
    for who, week, labels in (
        ("ann", 1, "xx"),
        ("bo", 1, "xy"),
        ("ann", 2, "yxx"),
        ("bo", 2, "xyy"),
    ):
        write(pattern.format(who=who, week=week), sheet(labels))
    dataset = reading(tmp_path).dataset
    assert dataset.annotators == ("ann", "bo")
    assert "".join(each.value.name for each in dataset.answers()) == "yxxyxy"


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["ann/doc1.csv", "bo/doc1.csv"], ["ann", "bo"]),
        (["round1/labels.csv", "round2/labels.csv"], ["round1", "round2"]),
        (["gpt_v1.csv", "gpt_v2.csv", "llama_v1.csv"], ["gpt_v1", "gpt_v2", "llama_v1"]),
        (["m-20240513.csv", "m-20240806.csv", "cy.csv"], ["cy", "m-20240513", "m-20240806"]),
        (["export (1).csv", "export (2).csv", "cy.csv"], ["cy", "export (1)", "export (2)"]),
        (
            ["north/rater1.csv", "north/rater2.csv", "south/rater1.csv", "south/rater2.csv"],
            ["north/rater1", "north/rater2", "south/rater1", "south/rater2"],
        ),
    ],
)
def test_different_people_stay_apart(write, paths, names):
    files = [write(path, sheet(["x", "y", str(at)])) for at, path in enumerate(paths)]
    assert list(reading(*files).dataset.annotators) == names


@pytest.mark.parametrize("folder", ["w", "session"])
def test_numbered_folders_of_documents_are_people(write, tmp_path, folder):
    for number, label in ("1x", "2y"):
        for document in "ab":
            write(f"{folder}{number}/{document}.csv", f"item,label\n{document},{label}\n")
    assert reading(tmp_path).dataset.annotators == (f"{folder}1", f"{folder}2")


@pytest.mark.parametrize("items", [(range(4), range(4)), (range(4), range(4, 8))])
def test_two_doccano_exports_hold_the_same_members(tmp_path, items):
    for name, done in (("c1.zip", 3), ("c2.zip", 4)):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for who, own in zip(("ann", "bo"), items, strict=True):
                lines = (
                    {"id": n, "text": f"Text {n}", "label": [who], "Comments": []} for n in own
                )
                archive.writestr(f"{who}.jsonl", "\n".join(map(json.dumps, list(lines)[:done])))
    found = reading(tmp_path / "c1.zip", tmp_path / "c2.zip")
    assert (found.dataset.annotators, found.account.used["answers"]) == (("ann", "bo"), 8)


def export(who, times, label="x"):
    return [
        Answer(str(at), who, value=Label(label), revision=Revision(str(at), time))
        for at, time in enumerate(times)
    ]


def test_two_exports_of_user_one_are_one_person_only_if_they_share_annotations(assembled):
    first = export("1", [1, 2, 3])
    (same,) = assembled(first, export("1", [1, 2, 9, 10]), form="label-studio")
    assert (same.dataset.annotators, same.account.used["answers"]) == (("1",), 4)
    (other,) = assembled(first, export("1", [4, 5, 6]), form="label-studio")
    assert "named after their files" in notes(other)


def test_a_users_number_is_matched_to_their_address(assembled):
    by_number = [*export("4", [1, 2]), *export("5", [3, 4])]
    (found,) = assembled(by_number, export("cy@example.com", [1, 2, 5]), form="label-studio")
    assert found.dataset.annotators == ("5", "cy@example.com")
    (found,) = assembled(by_number, export("cy@example.com", [1, 2, 5]), aliases={"4": "cy"})
    assert found.dataset.annotators == ("5", "cy")


def test_one_person_under_two_names_is_pointed_out(write):
    labels = np.random.default_rng(0).choice(list("xyz"), (3, 30))
    files = [write(f"{who}.csv", sheet(labels[at])) for at, who in enumerate(("ann", "bo", "cy"))]
    assert not notes(reading(*files))
    files.append(write("7.csv", sheet(labels[0])))
    assert "'ann' and '7' come from" in notes(reading(*files))
    assert not notes(reading(*files, trust=["7"]))


def test_aliases_merge_names_and_flags_may_use_either(write):
    aliases = {"bot-*": "bot", "cy@example.com": "4", "4": "cy"}
    found = reading(write("v.csv", VOTES), trust=["cy@example.com"], aliases=aliases)
    assert found.dataset.annotators == ("Expert", "ann", "bot", "cy")
    assert found.dataset.layers[0].trusted.tolist() == [False, False, False, True]
    assert "matches no" not in notes(found)


def test_excluded_annotators_leave_no_trace_but_in_the_account(write):
    words = write("w.jsonl", [{"annotator": "bot-3", "word": "hi", "label": "w"}])
    found = reading(write("v.csv", VOTES), words, exclude=("bot-*",))
    assert found.dataset.annotators == ("Expert", "ann", "cy@example.com")
    assert (found.dataset.label_names, found.account.skipped["excluded"].count) == (("x", "y"), 3)


@pytest.mark.parametrize(
    ("typed", "meant"), [("expert", "Expert"), ("Exprt", "Expert"), ("cy", "cy@example.com")]
)
@pytest.mark.parametrize("setting", ["trust", "exclude", "aliases"])
def test_a_near_miss_is_a_warning_and_under_strict_an_error(write, typed, meant, setting):
    given = {setting: {typed: "x"} if setting == "aliases" else (typed,)}
    path = write("v.csv", VOTES)
    assert f"matches no annotator; did you mean {meant!r}?" in notes(reading(path, **given))
    with pytest.raises(UsageError, match=meant):
        reading(path, strict=True, **given)


@pytest.mark.parametrize("name", ["reviewer", "bot-3"])
def test_an_expert_may_have_no_answers_yet(write, name):
    assert "matches no" in notes(reading(write("v.csv", VOTES), trust=[name], strict=True))


def test_anonymous_votes_are_dealt_evenly_whatever_their_order(assembled):
    votes = [
        Answer(str(item), ANONYMOUS, value=Label(label)) for item in range(300) for label in "aab"
    ]
    dealt = [
        {
            (each.item, each.annotator): each.value.name
            for each in assembled(order)[0].dataset.answers()
        }
        for order in (votes, votes[::-1])
    ]
    assert dealt[0] == dealt[1]
    holders = Counter(slot for (_, slot), label in dealt[0].items() if label == "b")
    assert holders.keys() == assembled(votes)[0].dataset.anonymous
    assert (holders.total(), min(holders.values()) > 75) == (300, True)


def test_a_brat_folder_per_week_holds_the_same_people(write, tmp_path):
    for week, kind in (("week1", "OLD"), ("week2", "NEW")):
        for who in ("ann", "bo"):
            write(f"{week}/{who}/doc.txt", "Bo ran")
            write(f"{week}/{who}/doc.ann", f"T1\t{kind} 0 2\tBo\n")
    dataset = reading(tmp_path).dataset
    assert (dataset.annotators, dataset.label_names) == (("ann", "bo"), ("NEW",))


@pytest.mark.parametrize("pattern", ["week{week}/{who}.conll", "{who}/week{week}.conll"])
def test_sentences_without_ids_are_not_repeated_by_a_later_week(write, tmp_path, pattern):
    for who in ("ann", "bo"):
        for week, tag in ((1, "OLD"), (2, "NEW")):
            lines = (f"w{at} B-{tag}\nsaw O\nx{at} O\n\n" for at in range(3 * week))
            write(pattern.format(who=who, week=week), "".join(lines))
    dataset = reading(tmp_path).dataset
    assert dataset.corpus.ids == [f"week{1 + at // 3}-{at + 1}" for at in range(6)]
    assert (dataset.annotators, dataset.label_names) == (("ann", "bo"), ("NEW",))


def folders(write, pattern):
    """Two people who answer the same two documents differently."""
    for who, label in (("ann", "x"), ("bo", "y")):
        for topic, document in (("news", "d1"), ("blogs", "d2")):
            rows = "".join(f"{document}-{at},{label}\n" for at in range(3))
            write(pattern.format(who=who, topic=topic, document=document), "item,label\n" + rows)


@pytest.mark.parametrize("mode", ["auto", "folder"])
@pytest.mark.parametrize(
    "pattern",
    [
        "{who}/plain/{document}.csv",
        "{who}/{topic}/{document}.csv",
        "{who}/out/{topic}/result.csv",
        "team/{who}/a/b/{document}.csv",
    ],
)
def test_a_folder_per_person_is_found_at_any_depth(write, tmp_path, pattern, mode):
    folders(write, pattern)
    found = reading(tmp_path, annotator_from=mode)
    assert (found.dataset.annotators, found.account.used["answers"]) == (("ann", "bo"), 12)
    assert found.account.unnamed == {"ann", "bo"}


def test_the_level_of_the_folder_can_be_stated(write, tmp_path):
    folders(write, "{who}/{who}-{topic}/{document}.csv")
    assert reading(tmp_path, annotator_from="folder:2").dataset.annotators == ("ann", "bo")
    assert len(reading(tmp_path, annotator_from="folder:1").dataset.annotators) == 4


def offers(error):
    return [each.pins["annotator_from"] for each in error.value.readings]


def test_several_peoples_files_do_not_become_one_annotator(write):
    rows = "item,annotator,label\n1,admin,{}\n"
    files = [write(f"{who}.csv", rows.format(label)) for who, label in (("ann", "x"), ("bo", "y"))]
    with pytest.raises(DataError, match="would both count as the annotator 'admin'") as error:
        reading(*files)
    found = [reading(*files, annotator_from=each).dataset.annotators for each in offers(error)]
    assert found == [("ann", "bo"), ("admin",)]


@pytest.mark.parametrize(("stem", "second"), [("maria", "yyyyyy"), ("rater1", "xxxxxx")])
def test_answers_that_belie_the_paths_stop_the_run(write, tmp_path, stem, second):
    for team, labels in (("north", "xxxxxx"), ("south", second)):
        write(f"{team}/{stem}.csv", sheet(labels))
        write(f"{team}/{stem}2.csv", sheet(labels))
    with pytest.raises(DataError, match="choose a reading") as error:
        reading(tmp_path)
    found = (reading(tmp_path, annotator_from=each).dataset.annotators for each in offers(error))
    assert sorted(map(len, found)) == [2, 4]


@pytest.mark.parametrize(
    "pattern",
    ["c{n}/{who}.csv", "round{n}/{who}.csv", "{who}/round{n}.csv", "t{n}/rater_{who}.csv"],
)
def test_the_answers_never_choose_the_annotators(write, tmp_path, pattern):
    rng, found = np.random.default_rng(0), set()
    for changed in (0, 0.1, 0.5, 1):
        for n, who in product("12", "ab"):
            labels = np.where(rng.random(20) < changed, rng.choice(list("yz"), 20), "x")
            items = range(20) if who == "a" else range(20, 40)
            rows = "".join(f"{item},{x}\n" for item, x in zip(items, labels, strict=True))
            write(pattern.format(n=n, who=who), "item,label\n" + rows)
        with suppress(DataError):
            found.add(reading(tmp_path).dataset.annotators)
    assert len(found) == 1


def test_gold_in_brat_subfolders_matches_the_items(write, tmp_path):
    documents = ("news/d1", "blogs/d1", "blogs/d2")
    for path in (*product(("project/ann", "project/bo", "gold"), documents), ("few", "blogs/d2")):
        write("/".join(path) + ".txt", "Ana left.")
        write("/".join(path) + ".ann", "T1\tPER 0 3\tAna\n")
    for gold, items in (("gold", 3), ("few", 1)):
        scores = crowdtk.aggregate(tmp_path / "project", gold=tmp_path / gold, method="mv").scores
        assert (scores["f1"], scores["items"]) == (1, items)
