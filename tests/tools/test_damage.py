"""A damaged export is read or refused with a message. It never raises anything else."""

import json
import random
import re

import pytest

from crowdtk.errors import CrowdtkError, DataError
from crowdtk.tools import FORMATS

WRONG = [None, True, -1, 10**18, 1.5, "", "x", [], [None], [[]], [{}], {}, {"a": []}]
NOISE = [b"", b"\0", b"\xff", b'"', b"\n", b"\t", b",", b"[", b"{", b"\\", b"-", b"9" * 30, b"|"]
FILES = [
    "label-studio.csv",
    "mturk.csv",
    "toloka.tsv",
    "crowdflower.csv",
    "mace.csv",
    "qualtrics.csv",
]
JSON_FILES = [
    "label-studio.json",
    "prodigy.jsonl",
    "argilla.json",
    "doccano/annotator1.jsonl",
    "crowdflower.json",
    "potato.jsonl",
]
FOLDERS = ["brat", "inception", "doccano", "sagemaker"]


def with_wrong_values(value):
    """Copies of `value`, each with one part replaced by something else."""
    yield from WRONG
    if isinstance(value, dict):
        for key in value:
            yield {other: value[other] for other in value if other != key}
            yield from ({**value, key: wrong} for wrong in with_wrong_values(value[key]))
    elif isinstance(value, list) and value:
        yield from ([wrong, *value[1:]] for wrong in with_wrong_values(value[0]))


def damaged(content, rng):
    at = rng.randrange(len(content))
    if rng.random() < 0.2:
        return content[:at]
    return content[:at] + rng.choice(NOISE) + content[at + rng.choice([0, 1, 5]) :]


def refusals(load, paths):
    refused = 0
    for path in paths:
        try:
            load(path)
        except CrowdtkError as error:
            refused += bool(error.remedy and path.name in str(error))
    return refused


@pytest.mark.parametrize("name", JSON_FILES)
def test_wrong_json_types_anywhere(load, write, exports, name):
    first, second = (
        json.loads(line.rstrip(",")) for line in (exports / name).read_text().splitlines()[1:3]
    )
    paths = (write("export.jsonl", [second, wrong]) for wrong in with_wrong_values(first))
    assert refusals(load, paths) > 20


@pytest.mark.parametrize("name", FILES + JSON_FILES[1:])
def test_damaged_bytes(load, write, exports, name):
    content, rng = (exports / name).read_bytes(), random.Random(0)
    assert refusals(load, (write(name, damaged(content, rng)) for _ in range(60))) > 0


@pytest.mark.parametrize("name", FOLDERS)
def test_damaged_members_and_archives(load, write, write_zip, exports, name):
    files = sorted(path for path in (exports / name).rglob("*") if path.is_file())
    members = {path.relative_to(exports).as_posix(): path.read_bytes() for path in files}
    rng = random.Random(0)
    victims = (rng.choice(list(members)) for _ in range(40))
    paths = (write_zip("a.zip", members | {each: damaged(members[each], rng)}) for each in victims)
    assert refusals(load, paths) > 0
    whole = write_zip("a.zip", members).read_bytes()
    assert refusals(load, (write("a.zip", damaged(whole, rng)) for _ in range(40))) > 10


@pytest.mark.parametrize("name", [*FILES, *JSON_FILES, "brat"])
def test_the_wrong_format_is_named(load, exports, name):
    for other in FORMATS:
        if other.module and not other.name.startswith((re.split("[./]", name)[0], "mace")):
            with pytest.raises(DataError):
                load(exports / name, format=other.name)
