"""Relations, attributes and discontinuous spans in each tool's own format."""

import json

import pytest

import crowdtk
from crowdtk.errors import DataError

TEXT = "😀 Ada has left and right arm pain"
SPANS = [
    {"start": 2, "end": 5, "label": "PER", "attributes": {"mood": "calm", "new": "true"}},
    {"start": 10, "end": 33, "label": "SIGN", "parts": [[10, 14], [25, 33]]},
    {"start": 19, "end": 33, "label": "SIGN", "attributes": {"side": ["a", "b"]}},
]
RELATIONS = [{"head": 0, "tail": 1, "label": "has"}, {"head": 2, "tail": 0, "label": "related"}]
ANSWER = {"item": "d", "annotator": "ann", "text": TEXT, "spans": SPANS, "relations": RELATIONS}


def links(*paths, **settings):
    """The relations and attributes of the first answer, by the words of their spans."""
    settings = {f"input.{name}": value for name, value in settings.items()}
    record = next(iter(crowdtk.read(*paths, settings=settings)))
    words = [
        " ".join(record["text"][a:b] for a, b in each.get("parts", [(each["start"], each["end"])]))
        for each in record["spans"]
    ]
    return {(words[x["head"]], x["label"], words[x["tail"]]) for x in record["relations"]} | {
        (word, name, str(value))
        for word, span in zip(words, record["spans"], strict=True)
        for name, value in span.get("attributes", {}).items()
    }


@pytest.mark.parametrize("to", ["jsonl", "csv", "parquet", "brat", "label-studio", "inception"])
def test_everything_comes_back_from_what_is_written(tmp_path, to):
    path = tmp_path / {"parquet": "out.parquet", "label-studio": "out.json"}.get(to, "out")
    crowdtk.read([ANSWER, ANSWER | {"annotator": "bo"}]).write(path, to=to)
    again = list(crowdtk.read(path))
    assert [(each["annotator"], each["spans"], each["relations"]) for each in again] == [
        (who, SPANS, RELATIONS) for who in ("ann", "bo")
    ]


def test_a_table_whose_rows_were_sorted_is_refused(tmp_path):
    crowdtk.read([ANSWER]).write(path := tmp_path / "out.csv")
    header, *rows = path.read_text("utf-8").splitlines()
    path.write_text("\n".join([header, *reversed(rows)]), "utf-8")
    with pytest.raises(DataError, match=r"out\.csv:2: this row is not the head"):
        crowdtk.read(path)


@pytest.mark.parametrize("to", ["doccano", "prodigy", "conll"])
def test_a_format_for_plain_spans_warns(run, write, to):
    assert "warning: this format holds only plain spans" in (
        run("convert", write("a.jsonl", [ANSWER]), "--to", to).stderr
    )


BRAT = """T1\tGene 0 3\tIL2
T2\tBinding 4 9\tbinds
T3\tGene 10 13\tCD4
T4\tGene 14 17\tCD8
T5\tBlock 18 25\tblocked
T6\tGene 26 29\tTNF
R1\tNear Left:T1 Right:T6
E1\tBinding:T2 Theme:T1 Theme2:T3
E2\tBlock:T5 Theme:E1 Cause:T6
*\tAlias T3 T4 T6
A1\tSpeculated E1
A2\tLevel T6 high
"""


@pytest.fixture
def project(write, tmp_path):
    for who in ("ann", "bo"):
        write(f"p/{who}/news/d.txt", "IL2 binds CD4 CD8 blocked TNF")
        write(f"p/{who}/news/d.ann", BRAT)
        write(f"p/{who}/news/tools.conf", "[options]\n")
    return tmp_path / "p"


def test_a_brat_event_is_its_trigger_with_relations(project):
    assert links(project) == {
        ("IL2", "Near", "TNF"),
        *(("binds", "Theme", each) for each in ("IL2", "CD4")),
        *(("blocked", *each) for each in (("Theme", "binds"), ("Cause", "TNF"))),
        *((a, "Alias", b) for a, b in (("CD4", "CD8"), ("CD4", "TNF"), ("CD8", "TNF"))),
        ("binds", "Speculated", "true"),
        ("TNF", "Level", "high"),
    }


def test_a_brat_project_keeps_its_lines_folders_and_configuration(project, write, run, tmp_path):
    conf = write("p/annotation.conf", "[entities]\nGene\n# ours\n")
    result = run("aggregate", project, "--to", "brat", "-o", tmp_path / "out")
    lines = (tmp_path / "out/news/d.ann").read_text().splitlines(keepends=True)
    assert "".join(each for each in lines if each[0] != "#") == BRAT
    assert (tmp_path / "out/annotation.conf").read_bytes() == conf.read_bytes()
    assert (tmp_path / "out/news/tools.conf").read_text() == "[options]\n"
    assert "does not declare 'Binding'" in result.stderr


def test_brats_configuration_makes_a_type_symmetric(project, write):
    write("p/ann/news/d.ann", BRAT.replace("Left:T1 Right:T6", "Left:T6 Right:T1"))
    assert ("TNF", "Near", "IL2") in links(project)
    write("p/annotation.conf", "[relations]\nNear\tLeft:Gene, Right:Gene, <REL-TYPE>:symmetric\n")
    assert ("IL2", "Near", "TNF") in links(project)


@pytest.mark.parametrize(
    ("line", "message"), [("R9\tNear Arg1:T1 Arg2:T9", "span T9"), ("R9\tNear T1", "no brat")]
)
def test_a_faulty_brat_relation_names_its_line(project, write, load, line, message):
    write("p/bo/news/d.ann", f"{BRAT}{line}\n")
    with pytest.raises(DataError, match=rf"bo/news/d\.ann:13: .*{message}"):
        load(project)
    assert len(load(project, task="spans").votes) == 2


def test_label_studio_arrows_and_choices_on_a_span(write, load):
    def region(name, start, end, control, **value):
        kind, value = next(iter(value)), {"start": start, "end": end, **value}
        return {"id": name, "from_name": control, "to_name": "text", "type": kind, "value": value}

    def arrow(direction, label):
        ends = {"from_id": "a", "to_id": "b", "direction": direction}
        return {"type": "relation", **ends, "labels": [label]}

    results = [
        region("a", 0, 3, "tone", choices=["warm"]),
        region("a", 0, 3, "label", labels=["PER"]),
        region("b", 8, 11, "label", labels=["PER"]),
        region("b", 8, 11, "stars", rating=4),
        *(arrow(way, way) for way in ("right", "left", "bi")),
    ]
    task = {"id": 1, "data": {"text": "Ada met Bob"}}
    path = write(
        "a.json", json.dumps([task | {"annotations": [{"completed_by": 1, "result": results}]}])
    )
    assert links(path) == {
        *(("Ada", way, "Bob") for way in ("right", "bi")),
        *(("Bob", way, "Ada") for way in ("left", "bi")),
        ("Ada", "tone", "warm"),
        ("Bob", "stars", "4"),
    }
    assert load(path, label_column="tone").votes == {("1", "1"): [("Ada", "warm")]}
    crowdtk.aggregate(path, method="mv").write(path.with_name("out.json"), to="label-studio")
    written = json.loads(path.with_name("out.json").read_bytes())[0]["predictions"][0]["result"]
    assert [x["value"]["rating"] for x in written if x["type"] == "rating"] == [4]


TSV = """#FORMAT=WebAnno TSV 3.3
#T_SP=webanno.custom.Thing|isNew|label|mood
#T_RL=webanno.custom.Link|kind|BT_webanno.custom.Thing


#Text=Ada Berg met Bob
1-1~0-3~Ada~true[1]|false[2]~PER[1]|NAME[2]~calm[1]|*[2]~knows~1-4[0_1]~
1-2~4-8~Berg~true[1]~PER[1]~calm[1]~_~_~
1-3~9-12~met~_~_~_~_~_~
1-4~13-16~Bob~false~PER~*~met|*~1-1[1_0]|1-1[2_0]~
""".replace("~", "\t")


def test_inception_features_are_attributes_and_its_layers_are_kept(write, tmp_path):
    path = write("ann.tsv", TSV)
    assert links(path) == {
        ("Bob", "knows", "Ada Berg"),
        ("Ada Berg", "met", "Bob"),
        ("Ada", "related", "Bob"),
        ("Ada Berg", "isNew", "true"),
        ("Ada Berg", "mood", "calm"),
    }
    crowdtk.aggregate(path, method="mv").write(tmp_path / "out", to="inception")
    types = (tmp_path / "out/TypeSystem.xml").read_text()
    assert all(f"<name>{x}</name>" in types for x in ("webanno.custom.Link", "kind", "isNew"))
    with pytest.raises(DataError, match=r"bad\.tsv:10: .*names the span"):
        links(write("bad.tsv", TSV.replace("[2_0]", "[7_0]")))


def test_cassis_reads_what_is_written_for_inception(tmp_path):
    cassis = pytest.importorskip("cassis")
    crowdtk.aggregate([ANSWER], method="mv").write(tmp_path / "out", to="inception")
    types = cassis.load_typesystem(tmp_path / "out/TypeSystem.xml")
    cas = cassis.load_cas_from_xmi(tmp_path / "out/d.xmi", types)
    arcs = {
        (each.Governor.get_covered_text(), each.label, each.Dependent.get_covered_text())
        for each in cas.select("custom.Relation")
    }
    assert arcs == {
        ("Ada", "has", "left"),
        ("left", "has_part_of_span", "arm pain"),
        ("right arm pain", None, "Ada"),
    }
    ada, _, right, _ = cas.select("custom.Span")
    assert (ada.label, ada.mood, ada.new, right.side.elements) == ("PER", "calm", True, ["a", "b"])


def test_doccano_relations(write):
    entities = [
        {"id": 7, "label": "PER", "start_offset": 3, "end_offset": 6},
        {"id": 9, "label": "PER", "start_offset": 11, "end_offset": 14},
    ]
    relation = {"id": 1, "from_id": 9, "to_id": 7, "type": "met"}
    record = {"id": 1, "text": "😀 Ada met Bob", "entities": entities, "relations": [relation]}
    assert links(write("ann.jsonl", [record])) == {("Bob", "met", "Ada")}


def test_prodigy_relations_may_end_on_a_bare_token(write):
    ada = {"start": 0, "end": 3, "token_start": 0, "token_end": 0, "label": "PER"}
    met = {"start": 4, "end": 7, "token_start": 1, "token_end": 1, "label": None}
    arc = {"head": 1, "child": 0, "head_span": met, "child_span": ada, "label": "subject"}
    line = {"text": "Ada met", "_input_hash": 1, "_view_id": "relations", "answer": "accept"}
    path = write("ann.jsonl", [line | {"spans": [ada], "relations": [arc]}])
    assert links(path) == {("met", "subject", "Ada")}


def test_potatos_additional_parts(write, tmp_path):
    span = {"schema": "s", "name": "LOC", "start": 0, "end": 5}
    spans = {"d": [[span | {"additional_parts": [{"start": 16, "end": 22}]}, "LOC"]]}
    state = {"user_id": "ann", "instance_id_ordering": ["d"], "instance_id_to_span_to_value": spans}
    write("out/ann/user_state.json", json.dumps(state | {"instance_id_to_label_to_value": {}}))
    texts = write("data.jsonl", [{"id": "d", "text": "North and South Brenby"}])
    (answer,) = crowdtk.read(tmp_path / "out", texts)
    assert answer["spans"][0]["parts"] == [[0, 5], [16, 22]]
