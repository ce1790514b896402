"""What holds for every table. The crowds are simulated."""

import json
import random
import shlex
from collections import Counter

import pytest

import crowdtk
from crowdtk.reading.layout.asking import AmbiguousLayoutError

SCALES = [("pos", "neg", "mixed"), ("0", "1"), ("1", "2", "3", "4", "5"), ("yes", "no", "NA")]
WORDS = ["the", "soup", "came", "late", "again", "and", "nobody", "said", "why", "today"]
# A column that starts with * holds answers, and one that starts with @ names who gave them.
HEADERS = [
    "id,*gpt4,*claude,*maria",
    "id,*maria,*jon,*wei",
    "id,text,*rater1,*rater2,*rater3,source",
    "text,*label_sam,*label_kim",
    "id,*sam,*kim,*lee,*joe",
    "id,*rude_1,*rude_2,*spam_1,*spam_2",
    "id,*coder1,*coder2,*ruling",
    "id,@worker,*mood",
    "comment_id,@worker,*all rude,*answer",
    "id,source,@coder,*severity,*sexist,*racist",
    "text,@rater,*fluency,*depth",
    "id,@user,*label,*system",
]


def drawn(rng, labels, columns):
    """For each item and person the answer in each column, by people of any skill and habit."""
    skills = [rng.choice([0, 0.4, 0.8, 1, "constant", "majority"]) for _ in range(columns)]
    rows = []
    for _ in range(rng.choice([20, 100])):
        truth, own = rng.choice(labels), []
        for skill in skills:
            if skill == "majority":
                own.append(Counter(own or [truth]).most_common(1)[0][0])
            elif skill == "constant":
                own.append(labels[0])
            else:
                own.append(truth if rng.random() < skill else rng.choice(labels))
        rows.append(own)
    return rows


def rows_for(header, rng, labels):
    columns = header.split(",")
    people = ["sam", "kim", "lee"] if "@" in header else [""]
    asked = [each for each in columns if each.startswith("*")]
    for item, said in enumerate(drawn(rng, labels, len(asked) * len(people))):
        text = " ".join([*random.Random(item).choices(WORDS, k=6), str(item)])
        cells = {"text": text, "source": ["web", "app"][item % 2]}
        for at, person in enumerate(people):
            cells |= dict(zip(asked, said[at * len(asked) :], strict=False))
            yield [person if each[0] == "@" else cells.get(each, f"t{item}") for each in columns]


def plain(header):
    return header.replace("*", "").replace("@", "")


@pytest.mark.parametrize("header", HEADERS)
def test_other_answers_give_the_same_reading_or_a_question(table, header):
    for labels in SCALES:
        readings = set()
        for seed in range(12):
            path = table(plain(header), rows_for(header, random.Random(seed), labels))
            try:
                (found,) = crowdtk.inspect(path)["inputs"]
            except AmbiguousLayoutError:
                continue
            readings.add(found["flags"].replace(" --missing NA", ""))
            read = {each["name"] for each in found["columns"] if each["role"]}
            assert read >= {each[1:] for each in header.split(",") if each[0] in "*@"}, seed
        assert len(readings) <= 1


def messy(rng):
    """Any names over any cells."""
    names = ["id", "text", "rater", "user", "label", "score", "r1", "r2", "sam", "kim", "system"]
    names += ["question", "gold", "n", "q1_a", "q1_b", "q2_a", "q2_b", "votes", "word", "time"]
    kinds = [
        lambda row: row,
        lambda row: f"d{row // 3}",
        lambda row: "abc"[row % 3],
        lambda row: rng.choice(["pos", "neg", "", "NA"]),
        lambda row: rng.choice(["pos", "neg"]),
        lambda row: rng.randint(0, 1),
        lambda row: rng.randint(-1, 4),
        lambda row: f"the soup at table {row // 3} came late",
        lambda row: json.dumps(rng.choices(["x", "y"], k=3)),
        lambda row: "",
    ]
    header = rng.sample(names, rng.randint(2, 6))
    cells = rng.choices(kinds, k=len(header))
    return header, [[each(row) for each in cells] for row in range(rng.choice([2, 12, 36]))]


def test_every_offered_command_works(table, run):
    tried = 0
    for seed in range(60):
        header, rows = messy(random.Random(seed))
        path = table(",".join(header), rows)
        try:
            crowdtk.inspect(path)
        except AmbiguousLayoutError:
            lines = run("inspect", path, "--json", code=1).stderr.splitlines()
            offers = [shlex.split(each) for each in lines if each.lstrip().startswith("crowdtk")]
            assert 1 <= len(offers) <= 4
            for offer in offers:
                tried += bool(json.loads(run(*offer[1:]).stdout)["questions"])
        except crowdtk.DataError:
            pass
    assert tried > 40


ROLES = {
    "item_column": {"item"},
    "text_column": {"text"},
    "annotator_column": {"annotator"},
    "question_column": {"question"},
    "label_column": {"label", "votes", "counts"},
    "wide_columns": {"annotators", "items", "counts", "label", "votes"},
    "questions": {"label", "votes", "counts"},
}


def test_every_flag_is_obeyed_or_refused(table):
    obeyed = 0
    for seed in range(400):
        rng = random.Random(seed)
        header, rows = messy(rng)
        flags = {}
        for key in rng.sample(sorted(ROLES), rng.randint(1, 3)):
            columns = rng.sample(header, rng.randint(1, 2))
            flags[key] = columns if key in ("wide_columns", "questions") else columns[:1]
        settings = {f"input.{k}": v if k.endswith("s") else v[0] for k, v in flags.items()}
        if rng.random() < 0.3:
            settings["input.layout"] = rng.choice(["long", "wide", "transposed", "counts", "list"])
        try:
            (found,) = crowdtk.inspect(table(",".join(header), rows), settings=settings)["inputs"]
        except (crowdtk.DataError, crowdtk.UsageError):
            continue
        obeyed += 1
        assert settings.get("input.layout", found["layout"]) == found["layout"], seed
        for key, columns in flags.items():
            read = {each["name"] for each in found["columns"] if each["role"] in ROLES[key]}
            are_parts = key == "questions" and found["layout"] in ("wide", "transposed")
            assert are_parts or read.issuperset(columns), (seed, key)
    assert obeyed > 40


def test_the_flags_that_inspect_prints_give_the_same_reading(table):
    for seed in range(150):
        header, rows = messy(random.Random(seed))
        path = table(",".join(header), rows)
        try:
            found = crowdtk.inspect(path)
        except crowdtk.DataError:
            continue
        again = crowdtk.inspect(path, settings=found["inputs"][0]["settings"])
        assert again["questions"] == found["questions"], seed
