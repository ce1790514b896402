import random
from itertools import product

import pytest

import crowdtk
from crowdtk.tasks.text.median import Wording, median_text
from crowdtk.tasks.text.words import Vocabulary, distances

TEXT = {"input.task": "text"}


def answers(*texts, item="t"):
    return [{"item": item, "annotator": f"a{n}", "label": text} for n, text in enumerate(texts)]


def consensus(records, **options):
    return crowdtk.aggregate(records, settings=TEXT, **options)


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for i, a in enumerate(one, 1):
        above, row = row, [i]
        for j, b in enumerate(other, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    return row[-1]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            ["A cat sat on the mat.", "The cat sad on the mat.", "The cat sat on mat."],
            "The cat sat on the mat.",
        ),
        (["我们今天去学效。", "我门今天去学校。", "我们明天去学校。"], "我们今天去学校。"),
        (["Paris", "paris.", "Lyon", "Paris"], "Paris"),
        (["5", "-5", "-5.", "0.5", "-5"], "-5"),
        (["?", "?", "no idea"], "?"),
    ],
)
def test_each_word_goes_to_the_majority_and_keeps_its_spelling(texts, expected):
    assert consensus(answers(*texts))["t"]["label"] == expected


def test_the_vote_takes_one_of_the_answers_and_flags_a_tie():
    texts = ["a b c d", "a b x d", "a y c d"]
    assert consensus(answers(*texts), method="mv")["t"]["label"] == "a b c d"
    assert consensus(answers("yes", "no"), method="mv")["t"]["tied"]


def test_a_careful_annotator_outweighs_two_careless_ones():
    rng, records = random.Random(0), []
    for item in range(30):
        right = [f"w{item}-{n}" for n in range(6)]
        careless = [
            " ".join(w if rng.random() < 0.5 else f"x{rng.random()}" for w in right) for _ in "ab"
        ]
        records += answers(*[" ".join(right)] * 3, *careless, item=item)
    last = answers("the red door", "", "", "the bed door", "the bed door", item="last")
    assert consensus(records + last)["last"]["label"] == "the red door"
    assert consensus(records + last, method="mv")["last"]["label"] == "the bed door"


def test_the_confidence_falls_with_disagreement():
    records = answers(*["a b c"] * 4, item="all") + answers("a b c", item="one")
    found = consensus(records + answers("a b c", "a x y", "z b w", "q r c", item="split"))
    assert found["all"]["confidence"] > found["one"]["confidence"] > found["split"]["confidence"]


def test_combining_never_moves_away_from_the_answers():
    rng = random.Random(1)
    for _ in range(200):
        said = [tuple(rng.choices(range(3), k=rng.randint(1, 5))) for _ in range(4)]
        weights = [rng.random() for _ in said]
        wordings = [Wording(each, list(map(str, each))) for each in said]
        median = median_text(wordings[0], wordings, weights)
        before, after = (
            sum(w * edit_distance(text, each) for each, w in zip(said, weights, strict=True))
            for text in (said[0], median.words)
        )
        assert after <= before
        assert list(median.written) == list(map(str, median.words))


def test_distances_count_words():
    texts = ["", "a b c", "A, b c!", "b c d e", "c"]
    words = Vocabulary().words
    for one, other in product(texts, repeat=2):
        plain = (each.lower().replace(",", "").strip("!").split() for each in (one, other))
        assert distances([words(one)], [words(other)])[0] == edit_distance(*plain)


def test_the_word_error_rate_counts_a_missing_answer_as_empty():
    gold = [{"item": "1", "label": "It is late."}, {"item": "2", "label": "Go home"}]
    scores = crowdtk.evaluate([{"item": "1", "label": "it was late now"}], gold=gold, settings=TEXT)
    assert scores["wer"] == pytest.approx((2 + 2) / 5)


def test_the_report_ranks_the_annotators(samples):
    findings = crowdtk.build_report(samples / "transcripts.jsonl", settings=TEXT).findings
    worst = min(findings["annotators"], key=lambda each: each["reliability"])
    assert worst["annotator"] == "annotator5"
    assert 0.6 < findings["agreement"]["overall"]["alpha"]["value"] < 0.9


def test_a_sheet_with_a_column_for_each_person(run, write):
    rows = "id,ann,bo,cy\n1,the red door is open,the bed door is open,the red door was open\n"
    sheet = write("s.csv", rows + "2,come in and sit,come in and sit,come on and sit\n")
    printed = run("aggregate", sheet, "--task", "text", "--to", "csv").stdout
    assert [line.split(",")[1] for line in printed.splitlines()[1:]] == [
        "the red door is open",
        "come in and sit",
    ]
