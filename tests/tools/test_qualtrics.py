import json
import random

import pytest

from crowdtk.errors import DataError
from crowdtk.reading.read import read_questions
from crowdtk.reading.settings import InputSettings

OWN = {
    "StartDate": "Anfangsdatum",
    "Status": "Antworttyp",
    "IPAddress": "IP-Adresse",
    "Duration (in seconds)": "Dauer",
    "ResponseId": "Antwort-ID",
}
ADDRESS = "203.0.113.9"
ITEMS = {"Q1": "The soup was cold", "Q2": "What a view"}


@pytest.fixture
def survey(write_table):
    """`columns` has each wording, or the wording with what its third header holds."""

    def to_file(columns, *answers, statuses=(), with_ids=True):
        about = [each if isinstance(each, tuple) else (each, {}) for each in columns.values()]
        ids = [{"ImportId": "own"}] * len(OWN) + [{"ImportId": "QID1"} | more for _, more in about]
        rows = [[*OWN, *columns], [*OWN.values(), *(wording for wording, _ in about)]]
        rows += [list(map(json.dumps, ids))] * with_ids
        for at, cells in enumerate(answers):
            status = statuses[at] if statuses else 0
            rows.append(["2025-03-01 10:00:00", status, ADDRESS, 60, f"R{at}", *cells])
        return write_table("survey.csv", rows)

    return to_file


@pytest.mark.parametrize("with_ids", [True, False])
def test_each_question_is_an_item_with_its_wording(load, survey, with_ids):
    read = load(survey(ITEMS, "12", ["1", ""], with_ids=with_ids))
    assert read.votes == {("Q1", "R0"): "1", ("Q2", "R0"): "2", ("Q1", "R1"): "1"}
    assert (read.formats, read.texts) == ({"qualtrics"}, list(ITEMS.values()))
    assert sorted(read.dataset.history.seconds.tolist()) == [30, 30, 60]


def test_the_legacy_export_names_its_columns_in_the_second_row(load, write_table):
    rows = [
        ["V1", "V2", "V3", "Q1", "Q2", "LocationLatitude"],
        ["ResponseID", "IPAddress", "Status", *ITEMS.values(), "LocationLatitude"],
        ["R0", ADDRESS, 0, 1, 2, 47],
        ["R1", ADDRESS, 1, 2, 2, 47],
    ]
    read = load(write_table("survey.csv", rows))
    assert (read.votes, read.skipped) == ({("Q1", "R0"): "1", ("Q2", "R0"): "2"}, {"preview": 1})


@pytest.mark.parametrize(
    "statuses", [(0, 1, 2, 8), ("IP Address", "Survey Preview", "Survey Test", "Spam")]
)
def test_previews_tests_and_spam_are_no_votes(load, survey, statuses):
    read = load(survey(ITEMS, "12", "33", "33", "33", statuses=statuses))
    assert (read.annotators, read.skipped) == (["R0"], {"preview": 1, "test": 1, "spam": 1})


def test_an_unknown_status_stops_the_run(refusal, survey):
    assert "Status is unknown" in refusal(survey(ITEMS, "12", statuses=["Bot"]))


def test_an_export_of_chosen_fields_needs_no_id(load, write_table):
    rows = [list(ITEMS), list(ITEMS.values()), ['{"ImportId":"QID1"}'] * 2, [1, 2]]
    assert load(write_table("s.csv", rows)).votes == {("Q1", "row 4"): "1", ("Q2", "row 4"): "2"}


def test_minus_99_is_no_vote_unless_another_cell_is(load, survey):
    path = survey(ITEMS, [-99, 2], [1, 2])
    assert ("Q1", "R0") not in load(path).votes
    assert load(path, missing=("",)).votes["Q1", "R0"] == "-99"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("x,y", {"x", "y"}),
        ("1,3", {"1", "3"}),
        ("Yes, partly", "Yes, partly"),
        ("$10,000", "$10,000"),
    ],
)
def test_commas_part_choices(load, survey, cell, expected):
    assert load(survey(ITEMS, [cell, cell])).votes["Q1", "R0"] == expected


def test_choices_that_were_split_into_columns(load, survey):
    columns = {
        f"{name}_{at}": (f"{wording} - {choice}", {"choiceId": str(at)})
        for name, wording in ITEMS.items()
        for at, choice in enumerate(["food", "time"], 1)
    }
    read = load(survey(columns, [1, 1, "", 1]))
    assert read.votes == {("Q1", "R0"): {"food", "time"}, ("Q2", "R0"): {"time"}}


def test_free_text_timings_and_embedded_data_are_no_items(load, survey):
    others = {
        "Q3": ("Any remarks?", {"ImportId": "QID3_TEXT"}),
        "Q4_First Click": ("Timing", {"ImportId": "QID4_FIRST_CLICK"}),
        "Q5": ("Q5", {"ImportId": "condition"}),
        "age": "How old are you?",
    }
    read = load(survey(ITEMS | others, [1, 2, 1, 1, 1, 34]))
    assert read.items == ["Q1", "Q2"]
    assert "'age'" in read.notes


def test_a_question_about_the_respondent_is_asked_about(load, refusal, survey):
    path = survey(ITEMS | {"Q3": "Your country"}, ["good", "bad", "Peru"], ["bad", "bad", "Chad"])
    assert "--wide-columns Q1,Q2" in refusal(path)
    assert load(path, wide_columns=("Q1", "Q2")).items == ["Q1", "Q2"]


def test_the_answers_never_choose_the_items(load, survey):
    generator, found = random.Random(0), set()
    for _ in range(30):
        columns = ITEMS | {"Q3": "A bus came", "group": "Which list were you given?"}
        answers = [generator.choices("abcd", k=4) for _ in range(2)]
        try:
            found.add(tuple(load(survey(columns, *answers)).items))
        except DataError as error:
            found.add("choose a reading" in str(error))
    assert found == {("Q1", "Q2", "Q3"), True}


def test_the_questions_of_a_loop_share_its_rounds(refusal, survey):
    columns = {f"{at}_{name}": f"Post {at} - {name}?" for at in "12" for name in ("tone", "topic")}
    path = survey(columns, ["rude", "jobs", "kind", "food"])
    assert "--questions '*'" in refusal(path)
    readings = read_questions([path], InputSettings(questions=("*",)))
    found = [answer for each in readings for answer in each.dataset.answers()]
    assert [(each.question, each.item, each.text, each.value.name) for each in found] == [
        ("tone", "1", "Post 1", "rude"),
        ("tone", "2", "Post 2", "kind"),
        ("topic", "1", "Post 1", "jobs"),
        ("topic", "2", "Post 2", "food"),
    ]


def test_a_response_may_be_about_one_item(load, survey):
    columns = {
        "Q1": "Is it rude?",
        "post": ("post", {"ImportId": "post"}),
        "who": ("Name", {"ImportId": "QID2_TEXT"}),
    }
    path = survey(columns, ["yes", "p1", "ann"], ["no", "p1", "bo"])
    read = load(path, item_column="post", annotator_column="who")
    assert read.votes == {("p1", "ann"): "yes", ("p1", "bo"): "no"}


@pytest.mark.parametrize("role", ["item", "annotator", "label", "text"])
def test_no_flag_brings_out_an_address(load, survey, role):
    try:
        read = load(survey(ITEMS, "12"), **{f"{role}_column": "IPAddress"})
        said = str([read.votes, read.texts, read.notes])
    except DataError as error:
        said = str(error)
    assert ADDRESS not in said
