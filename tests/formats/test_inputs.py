"""Stdin, compression, archives, encodings and damage."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowdtk.errors import DataError
from crowdtk.reading.sources import inputs

CSV = b'item,annotator,label\nt1,ann,x\nt1,bo,"y"\n'
VOTES = {("t1", "ann"): "x", ("t1", "bo"): "y"}


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def tarred(name, member):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(member)
        archive.addfile(entry, io.BytesIO(member))
    return content.getvalue()


PACKED = {
    "gzip": gzip.compress(CSV, mtime=0),
    "bz2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zip": zipped({"a/v.csv": CSV, "__MACOSX/._v.csv": b"\0", ".DS_Store": b"\0"}),
    "zip in zip": zipped({"inner.zip": zipped({"v.csv.gz": gzip.compress(CSV, mtime=0)})}),
    "tar.gz": gzip.compress(tarred("./v.csv", CSV), mtime=0),
}
SAMPLES = [
    *PACKED.values(),
    CSV,
    b"id\tann\tbo\n1\tx|y\tx\n2\ty\t\n",
    b"item,annotator,start,end,label,text\nd,ann,0,3,X,Bob left\n",
    b"# id = s\n# annotators = a b\nAnn B-X ?\nLee I-X O\n\nhi O O\n",
    b"1\tHi\t_\tINTJ\t_\t_\t0\t_\t_\t_\n",
    b'{"item": 1, "annotator": "a", "text": "Bob left", "spans": [[0, 3, "X"]]}\n',
    b'{"item": 1, "tokens": ["a"], "labels": ["O"]}\n{"word": "a", "label": "X", "value": 1}\n',
]


@pytest.mark.parametrize("kind", PACKED)
def test_packed_input_reads_from_a_file_and_from_stdin(write, load, run, kind):
    assert load(write("data", PACKED[kind])).votes == VOTES
    assert run("convert", "-", "--to", "csv", stdin=PACKED[kind]).stdout.endswith("t1,bo,y\n")


@pytest.mark.parametrize("kind", PACKED)
def test_a_cut_off_archive_says_so(write, refusal, kind):
    assert refusal(write("data", PACKED[kind][:-12])).startswith("data: damaged or cut short")


def test_bombs_are_refused(write, refusal, monkeypatch):
    monkeypatch.setattr(inputs, "FREE_BYTES", 1 << 16)
    flood = CSV + b"\n" * (1 << 21)
    layered = zipped({f"{at}.zip": zipped({"v.csv": flood[:100_000]}) for at in range(50)})
    for bomb in (gzip.compress(flood), zipped({"v.csv": flood}), zipped({"all.zip": layered})):
        assert "over 200 times its size" in refusal(write("bomb", bomb))
    nested = CSV
    for _ in range(4):
        nested = zipped({"deeper": nested})
    assert "nested 3 deep" in refusal(write("nested.zip", nested))


def test_a_link_back_up_ends(write, load, tmp_path):
    write("data/v.csv", CSV)
    (tmp_path / "data" / "again").symlink_to(tmp_path / "data")
    assert load(tmp_path / "data").skipped == {}


def test_an_encoding_is_guessed_only_for_western_text(write, load, refusal):
    path = write("v.csv", CSV.replace(b",ann,", ",Zoë,".encode("cp1252")))
    assert (load(path).dataset.annotators[0], load(path).repairs) == ("Zoë", 1)
    path = write("v.csv", CSV.replace(b"bo", "李小龙".encode("gbk")))
    assert refusal(path).startswith("v.csv:3: not text in UTF-8")
    assert load(path, encoding="gbk").dataset.annotators[1] == "李小龙"
    marked = write("v.csv", CSV.decode().replace("bo", "李").encode("utf-16"))
    assert load(marked, encoding="gbk").dataset.annotators[1] == "李"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "an old or encrypted Excel workbook"),
        (b"Dear all,\nhere are the labels that you asked for.\n", "no answers in any known format"),
        (zipped({}), "holds nothing to read"),
        (b" \n", "the file is empty"),
        (zipped({"xl/workbook.xml": b"<"}), "damaged"),
    ],
    ids=range(6),
)
def test_what_is_no_data_is_named(write, refusal, content, message):
    assert message in refusal(write("input", content))


def test_a_missing_file_and_an_unknown_format(run, write):
    assert "nope.csv: no such file" in run("convert", "nope.csv", code=1).stderr
    assert (
        "did you mean 'conll'" in run("convert", write("v", CSV), "--from", "connl", code=2).stderr
    )


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(SAMPLES), st.data())
def test_damage_gives_data_or_an_error_with_a_place(write, load, sample, data):
    start = data.draw(st.integers(0, len(sample)))
    end = start + data.draw(st.integers(0, 12))
    patch = data.draw(
        st.binary(max_size=2) | st.text('\n\t ,"#?[]{}-0', max_size=3).map(str.encode)
    )
    path = write("input", sample[:start] + patch + sample[end:])
    try:
        place = next(iter(load(path).reading.account.files))
    except DataError as error:
        place = error.source.file
    assert place.startswith(str(path))
