import csv
import json
from collections import Counter

import numpy as np
import pytest

from crowdtk.select import selector


def vote(item, annotator, label):
    return {"item": item, "annotator": annotator, "label": label}


@pytest.fixture
def votes(crowd, write):
    """Three good annotators and a guesser; i0 to i9 have no vote from ann or the guesser."""
    given, _ = crowd({"ann": 0.95, "bo": 0.85, "cy": 0.85, "guesser": 0.33})
    spared = {f"i{item}" for item in range(10)}
    kept = [v for v in given if v["item"] not in spared or v["annotator"] in ("bo", "cy")]
    return write("votes.jsonl", kept)


@pytest.mark.parametrize("method", ["auto", "pan", "mv", "ir", "rs"])
def test_unlabelled_then_contested_items_go_to_the_best_annotator(ask, votes, write, method):
    more = [{"item": "blank", "text": "?"}, vote("split", "bo", "x"), vote("split", "cy", "y")]
    requests = ask(votes, write("more.jsonl", more), "--method", method, "--ask", "items")
    gains = {each["item"]: each["gain"] for each in reversed(requests)}
    assert (requests[0]["item"], requests[0]["annotator"]) == ("blank", "ann")
    assert gains["split"] > 1.5 * requests[-1]["gain"]
    assert [each["gain"] for each in requests] == sorted(
        (r["gain"] for r in requests), reverse=True
    )


@pytest.mark.parametrize("strategy", ["gain", "even", "random"])
def test_a_large_batch_is_exactly_the_open_pairs(run, votes, strategy):
    result = run("active-select", votes, "--batch", 500, "--strategy", strategy)
    pairs = [(r["item"], r["annotator"]) for r in map(json.loads, result.stdout.splitlines())]
    assert sorted(pairs) == [(f"i{n}", name) for n in range(10) for name in ("ann", "guesser")]
    assert "only 20 questions" in result.stderr


def test_an_item_gets_its_best_annotators(ask, votes):
    requests = ask(votes, "--item", "i3")
    assert [(r["item"], r["annotator"]) for r in requests] == [("i3", "ann"), ("i3", "guesser")]


def test_costs_budget_and_capacity(ask, write, samples):
    config = """
    trust: [expert]
    select:
      available: [annotator1, annotator2, expert]
      capacity: 4
      costs: {item: 2, token: 0.5}
      annotators: {expert: {rate: 3, capacity: 2}}
    """
    arguments = samples / "ann.conll", "--method", "mv", "--config", write("c.yaml", config)
    requests = ask(*arguments, "--batch", 99)
    asked = Counter(each["annotator"] for each in requests)
    assert asked == {"annotator1": 4, "annotator2": 4, "expert": 2}
    for each in requests:
        rate = 3 if each["annotator"] == "expert" else 1
        assert each["cost"] == rate * (2 + len(each["tokens"]) / 2)
    assert 25 < sum(each["cost"] for each in ask(*arguments, "--budget", 35)) <= 35


def test_an_expert_is_asked_unless_too_dear(ask, votes):
    def first(rate):
        terms = f"select.annotators.expert.rate={rate}"
        return ask(votes, "--trust", "expert", "--set", terms)[0]["annotator"]

    assert (first(1), first(100)) == ("expert", "ann")


def test_a_batch_passes_over_near_duplicates(ask, write, votes):
    text = "my parcel never came and the shop will not answer any of these calls"
    texts = [{"item": f"copy{n}", "text": f"{text} {n}"} for n in range(30)]
    texts += [{"item": f"other{n}", "text": f"a{n} b{n} c{n}"} for n in range(9)]
    requests = ask(votes, write("texts.jsonl", texts), "--method", "ir")
    assert Counter(each["item"][:4] for each in requests) == {"copy": 1, "othe": 9}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffTask;Worker\r\ni1;ann\r\n\r\ni2;new\r\ni2;bo\r\nnowhere;ann\r\n",
        [{"item": i, "annotator": a} for i, a in [("i1", "ann"), ("i2", "new"), ("nowhere", "cy")]],
    ],
)
def test_a_pool_limits_the_pairs(run, votes, write, content):
    result = run("active-select", votes, "--pool", write("pool", content))
    pairs = {(r["item"], r["annotator"]) for r in map(json.loads, result.stdout.splitlines())}
    assert pairs == {("i1", "ann"), ("i2", "new")}
    assert "1 pair left out for an unknown item, such as 'nowhere'" in result.stderr


def test_words_are_asked_once_and_an_answered_request_is_input(ask, write, samples):
    inputs = samples / "votes.csv", samples / "items.jsonl"
    flags = "--ask", "words", "--annotator", "annotator1", "--method", "pan", "--batch", 999
    first = ask(*inputs, *flags)
    assert all(each["matches"] > 1 and each["word"] != "the" for each in first)
    answers = [{**each, "word": each["word"].upper(), "label": "neutral"} for each in first[:5]]
    second = ask(*inputs, write("answers.jsonl", answers), *flags)
    assert {each["word"] for each in second} == {each["word"] for each in first[5:]}


def test_a_part_of_a_longer_name_is_not_worth_a_question(ask, write):
    cup = "World B-X B-X B-X O\nCup I-X I-X I-X B-X\nends O O O O\n"
    ajax = "Ajax B-X B-X B-X O\nwins O O O O\n"
    file = write("c.conll", "\n".join([cup] * 8 + [ajax] * 3))
    flags = "--trust", "expert", "--annotator", "expert", "--method", "mv", "--ask", "words"
    gains = {each["phrase"]: each["gain"] for each in ask(file, *flags)}
    assert gains["World Cup"] > gains["Ajax"] > gains["Cup"] == 0


def test_a_word_in_most_texts_is_not_worth_a_question(ask, write):
    texts = [f"forecast {'hail' if n < 6 else f'word{n}'}" for n in range(100)]
    items = [{"item": f"i{n}", "text": text} for n, text in enumerate(texts)]
    file = write("items.jsonl", [*items, vote("i98", "ann", "x"), vote("i99", "ann", "y")])
    assert [each["word"] for each in ask(file, "--ask", "words")] == ["hail", "forecast"]


def test_a_repeated_mention_is_worth_one_phrase_or_one_sentence(ask, write):
    def sentences(name, count):
        rows = (
            f"{name} B-ORG B-ORG B-LOC B-LOC\n" + "".join(f"{c}{name}{n} O O O O\n" for c in "abc")
            for n in range(count)
        )
        return "\n".join(rows)

    file = write("c.conll", "\n".join(map(sentences, ["Lyon", "Ajax", "Roma"], [1, 8, 4])))
    flags = "--trust", "expert", "--annotator", "expert", "--method", "sembler", "--batch", 2
    phrases = ask(file, *flags, "--ask", "words")
    assert [(each["phrase"], each["matches"]) for each in phrases] == [("Ajax", 8), ("Roma", 4)]
    assert [each["tokens"][0] for each in ask(file, *flags, "--ask", "items")] == ["Ajax", "Roma"]


@pytest.mark.parametrize(
    ("key", "one", "other"),
    [
        ("label", ["x", "y"], ["x"]),
        ("labels", ["NOUN", "VERB"], ["NOUN", "NOUN"]),
        ("labels", ["B-X", "O"], ["O", "O"]),
        ("spans", [{"start": 0, "end": 3, "label": "X"}], []),
    ],
)
def test_every_task_asks_about_its_disputed_item(ask, write, key, one, other):
    content = {"tokens": ["Ann", "left"]} if key == "labels" else {"text": "Ann left"}
    records = [
        {"item": item, "annotator": name, **content, key: answer}
        for item, answers in {"calm": (one, one, one), "disputed": (one, one, other)}.items()
        for name, answer in zip(("ann", "bo", "cy"), answers, strict=True)
    ]
    (request,) = ask(
        write("v.jsonl", records), "--method", "mv", "--annotator", "new", "--batch", 1
    )
    assert (request["item"], request["text"], request["guess"]) == ("disputed", "Ann left", one)


@pytest.mark.parametrize("method", ["mv", "sembler"])
def test_a_sentence_that_nobody_has_read_comes_first(ask, write, samples, method):
    tokens = ["Imre", "Toth", "sold", "Velox", "Motors", "to", "Orbis", "in", "Gyor"]
    unread = [{"item": "unread", "tokens": tokens}]
    inputs = samples / "ann.conll", write("unread.jsonl", unread)
    assert ask(*inputs, "--method", method, "--ask", "items")[0]["item"] == "unread"


def test_a_project_with_only_texts_can_begin(ask, samples):
    requests = ask(samples / "items.jsonl", "--ask", "items")
    assert len({each["item"] for each in requests}) == 10
    assert {(each["annotator"], each["guess"]) for each in requests} == {("anyone", None)}


def test_a_project_without_answers_is_told_to_name_its_labels(run, samples):
    arguments = "active-select", samples / "items.jsonl", "--to", "label-studio"
    assert "input.labels" in run(*arguments).stderr
    named = run(*arguments, "--set", "input.labels=[a, b]")
    assert "input.labels" not in named.stderr
    assert json.loads(named.stdout)[0]["data"]["options"] == [{"value": "a"}, {"value": "b"}]


def test_row_order_changes_nothing_and_the_seed_breaks_ties(ask, write, votes):
    records = [json.loads(line) for line in votes.read_text().splitlines()]
    records += [{"item": f"new{n}", "text": f"w{n}"} for n in range(40)]
    forward = ask(write("a.jsonl", records), "--method", "mv")
    assert forward == ask(write("b.jsonl", records[::-1]), "--method", "mv")
    assert forward != ask(write("a.jsonl", records), "--method", "mv", "--seed", 1)


def test_a_shortlist_keeps_the_best_pair(ask, votes, monkeypatch):
    arguments = votes, "--trust", "expert", "--batch", 1
    everything = ask(*arguments)
    monkeypatch.setattr(selector, "MAX_CANDIDATES", 8)
    monkeypatch.setattr(selector, "_LEAST_ANNOTATORS", 2)
    assert ask(*arguments) == everything


def test_the_outlook_and_a_csv(run, votes, tmp_path):
    run("active-select", votes, "-o", tmp_path / "r.csv", "--metrics", tmp_path / "m.json")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines()))
    outlook = json.loads((tmp_path / "m.json").read_text())
    assert outlook["requests"] == len(rows) == 10
    assert outlook["expected_gain"] == pytest.approx(sum(float(r["gain"]) for r in rows), abs=1e-4)
    assert 0 < outlook["expected_gain"] < outlook["expected_errors"] < 25


def test_the_papers_selector_prefers_open_items_and_can_ask_for_shares(ask, write, votes):
    blank = write("blank.jsonl", [{"item": f"new{n}", "text": f"w{n}"} for n in range(10)])
    paper = votes, blank, "--method", "pan", "--strategy", "paper", "--annotator", "expert"
    thorough = "--set", "select.paper.candidates=70", "--set", "select.paper.samples=8"
    requests = ask(*paper, *thorough, "--ask", "items")
    assert sum(each["item"].startswith("new") for each in requests) >= 7
    shares = ask(*paper, "--ask", "proportions")
    assert sorted(each["label"] for each in shares) == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--item", "i100"], "did you mean 'i10'"),
        (["--ask", "words"], "no item has a text"),
        (["--ask", "words", "--item", "i1"], "leave one out"),
        (["--strategy", "paper"], "--method pan"),
        (["--batch", "0"], "at least 1"),
        (["--set", "costs.item=0"], "cost nothing"),
    ],
)
def test_bad_usage_names_the_remedy(run, votes, flags, message):
    assert message in run("active-select", votes, *flags, code=2).stderr


def test_a_bad_pool_names_its_line(run, votes, write):
    pool = write("pool.csv", "item,annotator\ni1,ann\ni2,\n")
    assert "pool.csv:3: " in run("active-select", votes, "--pool", pool, code=1).stderr


def test_the_extension_tells_the_format(run, votes, tmp_path):
    run("active-select", votes, "-o", tmp_path / "r.tsv")
    assert (tmp_path / "r.tsv").read_text().startswith("item\tannotator\tgain")
    assert ".csv" in run("active-select", votes, "-o", tmp_path / "r.xlsx", code=2).stderr


def test_untyped_spans_can_be_named_for_a_tool(run, write):
    asked = "active-select", write("crowd.conll", "New B B\nYork I O\n"), "--annotator", "cy"
    assert """input.rename={"": NAME}""" in run(*asked).stderr
    named = run(*asked, "--set", 'input.rename={"": LOC}', "--to", "label-studio")
    assert json.loads(named.stdout)[0]["data"]["options"] == [{"value": "LOC"}]
    assert "no type" not in named.stderr


def test_ratings_ask_the_steadiest_rater_about_the_least_known_item(ask, write):
    noises = {"steady": 0.2, "fair": 1.0, "usual": 1.0, "erratic": 3.0}
    rng = np.random.default_rng(0)
    ratings = [
        {"item": f"i{item}", "annotator": name, "label": round(truth + noise * rng.normal())}
        for item, truth in enumerate(rng.uniform(0, 10, 60))
        for name, noise in noises.items()
    ]
    ratings.append({"item": "lone", "annotator": "erratic", "label": 5})
    first, *_ = ask(write("ratings.jsonl", ratings), "--task", "ratings")
    assert (first["item"], first["annotator"]) == ("lone", "steady")


def test_several_questions_share_a_batch_and_each_annotators_capacity(ask, write, crowd):
    votes, _ = crowd({"ann": 0.8, "bo": 0.8})
    both = [each | {"aspect": name} for name in ("food", "noise") for each in votes]
    flags = "--question-column", "aspect", "--annotator", "cy", "--batch", 6
    requests = ask(write("both.jsonl", both), *flags)
    assert [each["question"] for each in requests] == ["food", "noise"] * 3
    assert len(ask(write("both.jsonl", both), *flags, "--capacity", 4)) == 4


def test_blind_requests_show_no_guess(ask, votes):
    assert not {"guess", "confidence", "gain"} & set(ask(votes, "--blind")[0])


def test_requests_go_to_anyone_where_votes_are_anonymous(ask, write):
    counts = write("counts.csv", "item,yes,no\na,3,0\nb,1,2\nc,0,2\n")
    requests = ask(counts, "--layout", "counts", "--batch", 2)
    assert [each["annotator"] for each in requests] == ["anyone", "anyone"]


def test_a_question_with_nothing_to_ask_leaves_its_share_to_the_others(ask, write):
    unfinished = [vote(item, "ab"[item % 2], "xy"[item % 3 > 0]) for item in range(9)]
    finished = [vote(item, who, "xy"[item % 2]) for item in range(9) for who in "ab"]
    questions = {"open": unfinished, "done": finished}
    rows = [each | {"question": name} for name, own in questions.items() for each in own]
    requests = ask(write("votes.jsonl", rows), "--batch", 6)
    assert [each["question"] for each in requests] == ["open"] * 6


@pytest.mark.filterwarnings("error")
def test_an_expert_is_asked_for_ratings(ask, samples):
    requests = ask(samples / "ratings.csv", "--task", "ratings", "--trust", "new", "--batch", 2)
    assert [each["annotator"] for each in requests] == ["new", "new"]
