import pytest

BOB = "T1\tPER 0 3\tBob\n"


@pytest.fixture
def collection(write, tmp_path):
    def folder(files):
        for name, content in files.items():
            write(f"brat/{name}", content)
        return tmp_path / "brat"

    return folder


def test_each_annotators_folder_may_be_named_or_their_parent(load, exports):
    whole = load(exports / "brat")
    assert (whole.items, len(whole.annotators)) == (["doc1", "doc2"], 3)
    assert load(*sorted((exports / "brat").iterdir())).votes == whole.votes
    assert load(*sorted((exports / "brat").glob("*/*.ann"))).votes == whole.votes


def test_only_text_bound_lines_are_spans(load, collection):
    others = "R1\tKnows Arg1:T1 Arg2:T1\nE1\tGo:T1\nA1\tNeg E1\nM1\tNeg E1\n*\tEquiv T1 T1\n"
    notes = "N1\tReference T1 Wiki:1\tBob\n#1\tAnnotatorNotes T1\tunsure\n\n"
    read = load(collection({"ann/d.txt": "Bob left", "ann/d.ann": BOB + others + notes}))
    assert read.votes == {("d", "ann"): [("Bob", "PER")]}


def test_fragments_in_any_order(load, refusal, collection):
    marks = "T1\tSIGN 13 17;0 4\tpain left\nT2\tLOC 21 24;25 29\tNew York\n"
    path = collection({"ann/d.txt": "left arm and pain in New\nYork", "ann/d.ann": marks})
    assert load(path, task="spans").votes["d", "ann"] == [
        ("left", "SIGN"),
        ("pain", "SIGN"),
        ("New\nYork", "LOC"),
    ]
    assert "discontinuous" in refusal(path, task="spans", strict=True)


@pytest.mark.parametrize(
    ("text", "mark"),
    [("Hi\r\nBob", "4 7"), ("Hi\r\nBob", "3 6"), ("\ufeffHi Bob", "4 7"), ("\ufeffHi Bob", "3 6")],
)
def test_line_ends_and_byte_order_marks(load, collection, text, mark):
    read = load(collection({"ann/d.txt": text, "ann/d.ann": f"T1\tPER {mark}\tBob\r\n"}))
    assert read.votes == {("d", "ann"): [("Bob", "PER")]}
    assert read.texts == [text.lstrip("\ufeff")]


def test_empty_and_missing_files(load, collection):
    files = {f"{who}/{name}.txt": f"Bob {name}" for who in ("ann", "idle") for name in "abc"}
    path = collection(files | {"ann/a.ann": BOB, "ann/b.ann": "", "idle/a.ann": ""})
    read = load(path)
    assert read.votes == {("a", "ann"): [("Bob", "PER")], ("b", "ann"): []}
    assert read.items == ["a", "b", "c"]
    assert "idle marked nothing at all" in read.notes


def test_a_folder_for_each_document(load, collection):
    files = {"d1/text.txt": "Bob left", "d2/text.txt": "Bob came"}
    files |= {f"{name}/{who}.ann": BOB for name in ("d1", "d2") for who in ("ann", "bo")}
    read = load(collection(files))
    assert (read.items, read.annotators) == (["d1", "d2"], ["ann", "bo"])


def test_one_annotators_splits_are_not_annotators(load, collection):
    names = [f"{who}/{split}/d" for who in ("ann", "bo") for split in ("dev", "train")]
    path = collection(
        {f"{name}.ann": BOB for name in names}
        | {f"{name}.txt": "Bob " + name[-5:] for name in names}
    )
    for read in (load(path), load(path / "ann", path / "bo"), load(path, annotator_from="folder")):
        assert (read.items, read.annotators) == (["dev/d", "train/d"], ["ann", "bo"])


def test_one_shared_copy_of_the_texts(load, collection):
    read = load(collection({"texts/d.txt": "Bob left", "ann/d.ann": BOB, "bo/d.ann": BOB}))
    assert list(read.votes) == [("d", "ann"), ("d", "bo")]


def test_faults_name_the_file_and_line(refusal, collection):
    assert "put d.txt beside it" in refusal(collection({"ann/d.ann": BOB}))
    assert "d.ann:2" in refusal(collection({"ann/d.txt": "Bob", "ann/d.ann": BOB + "T2\tPER 0\n"}))


def test_ids_cannot_leave_the_folder_and_labels_lose_their_spaces(run, write, load, tmp_path):
    answer = {"item": "../up", "annotator": "..", "text": "Bob", "spans": [[0, 3, "First name"]]}
    run("convert", write("a.jsonl", [answer]), "--to", "brat", "-o", tmp_path / "out")
    (written,) = tmp_path.rglob("*.ann")
    assert written.parent.parent == tmp_path / "out"
    assert written.read_text() == "T1\tFirst_name 0 3\tBob\n"
    assert load(tmp_path / "out").votes == {("../up", ".."): [("Bob", "First name")]}


def test_written_types_are_ascii_and_read_back_as_they_were(load, run, write, tmp_path):
    spans = [[0, 3, "人名"], [4, 9, "地名"], [10, 12, "Straße é"]]
    crowd = write(
        "a.jsonl", [{"item": "d", "annotator": "a", "text": "Ida wohnt am", "spans": spans}]
    )
    run("convert", crowd, "--to", "brat", "-o", tmp_path / "out")
    assert (tmp_path / "out/annotation.conf").read_bytes().isascii()
    assert (tmp_path / "out/a/d.ann").read_bytes().isascii()
    assert load(tmp_path / "out").votes == load(crowd).votes


def test_what_is_no_span_is_counted(load, write):
    write("a/d.txt", "Ida left")
    lines = "T1\tP 0 3\tIda\nR1\tof Arg1:T1 Arg2:T1\nA1\tNegated T1\n#1\tAnnotatorNotes T1\thm\n"
    unread = load(write("a/d.ann", lines), task="spans", strict=True).account.unread
    assert {noun: tally.count for noun, tally in unread.items()} == {"relation": 1, "attribute": 1}
