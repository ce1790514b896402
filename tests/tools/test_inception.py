import json

import pytest

NER = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value"
POS = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue"


def tsv(body, layers=NER):
    return f"#FORMAT=WebAnno TSV 3.3\n{layers}\n\n\n" + body.replace("~", "\t")


def bob(label):
    return tsv(f"#Text=Bob left\n1-1~0-3~Bob~*~{label}~\n1-2~4-8~left~_~_~\n")


def test_ties_stacks_parts_escapes_and_utf16(load, write):
    body = r"""#Text=😀 Bank of Rome
1-1~0-2~😀~_~_~
1-2~3-7~Bank~*[1]~Big ORG[1]~
1-3~8-10~of~*[1]~Big ORG[1]~
1-4~11-15~Rome~*[1]|*[2]~Big ORG[1]|LOC[2]~

#Sentence.id=s2
#Text=a\\b plays
#Text=x y
2-1~16-19~a\\b~*~A\|B\_\[1\]~
2-2~20-25~plays~_~_~
2-2.1~20-24~play~*~STEM~
2-3~26-27~x~*~*~
2-4~28-29~y~_~_~
"""
    read = load(write("ann.tsv", tsv(body)))
    assert read.texts == ["😀 Bank of Rome\na\\b plays\nx y"]
    assert list(read.votes.values()) == [
        [("Bank of Rome", "Big ORG"), ("Rome", "LOC"), ("a\\b", "A|B_[1]"), ("play", "STEM")]
    ]
    assert "spans without a label dropped: 1" in read.notes


def test_neighbours_without_a_tie_stay_apart(load, write):
    read = load(write("ann.tsv", tsv("#Text=a b\n1-1~0-1~a~*~X\n1-2~2-3~b~*~X\n")))
    assert list(read.votes.values()) == [[("a", "X"), ("b", "X")]]


def test_slots_and_layers_without_features_take_their_columns(load, write):
    layers = "#T_SP=custom.Frame|ROLE_custom.Frame:r_custom.Link|custom.Lu\n#T_SP=custom.Cue|"
    read = load(write("ann.tsv", tsv("#Text=not\n1-1~0-3~not~agent~1-1~*\n", layers)))
    assert list(read.votes.values()) == [[("not", "Cue")]]


def test_two_layers_need_a_flag_and_parts_of_speech_are_tags(load, refusal, write):
    body = "#Text=Bob left\n1-1~0-3~Bob~NOUN~*~PER\n1-2~4-8~left~_~_~_\n"
    path = write("ann.tsv", tsv(body, f"{POS}\n{NER}"))
    assert "'POS.PosValue', 'NamedEntity.value'" in refusal(path)
    assert list(load(path, label_column="pos").votes.values()) == [["NOUN", None]]
    assert list(load(path, label_column="NamedEntity").votes.values()) == [[("Bob", "PER")]]


def test_a_project_is_documents_then_users_and_curation_is_gold(load, write_zip):
    states = {"ann": "FINISHED", "bo": "FINISHED", "cy": "IN_PROGRESS", "di": "IGNORE"}
    progress = [{"name": "d.txt", "user": user, "state": states[user]} for user in states]
    members = {f"annotation/d.txt/{user}.tsv": bob("LOC") for user in [*states, "INITIAL_CAS"]}
    members |= {
        "exportedproject.json": json.dumps({"annotation_documents": progress}),
        "curation/d.txt/CURATION_USER.tsv": bob("PER"),
        "annotation_ser/d.txt/ann.ser": b"\xac\xed",
        "source/d.txt": "Bob left  \r\n",
        "__MACOSX/annotation/d.txt/._ann.tsv": "junk",
    }
    read = load(write_zip("project.zip", members))
    assert read.votes == {("d.txt", "ann"): [("Bob", "LOC")], ("d.txt", "bo"): [("Bob", "LOC")]}
    assert read.gold == {"d.txt": [("Bob", "PER")]}
    assert read.skipped == {"unfinished": 1, "locked": 1}
    assert read.texts == ["Bob left  \r\n"]


def test_unfinished_work_counts_where_nobody_finishes(load, write_zip):
    progress = [{"name": "d.txt", "user": "ann", "state": "IN_PROGRESS"}]
    description = json.dumps({"annotation_documents": progress})
    members = {"exportedproject.json": description, "annotation/d.txt/ann.tsv": bob("PER")}
    assert load(write_zip("project.zip", members)).annotators == ["ann"]


def test_conll_in_a_project_even_zipped_by_user(load, write_zip):
    inner = write_zip("inner.zip", {"bo.conll": "Bob O\n\nNew B-LOC\nYork I-LOC\n"}).read_bytes()
    members = {
        "annotation/d.txt/ann.conll": "Bob B-PER\n\nNew B-LOC\nYork I-LOC\n\n",
        "annotation/d.txt/webanno123export.zip": inner,
    }
    assert load(write_zip("project.zip", members)).votes == {
        ("d.txt:1", "ann"): ["B-PER"],
        ("d.txt:1", "bo"): ["O"],
        ("d.txt:2", "ann"): ["B-LOC", "I-LOC"],
        ("d.txt:2", "bo"): ["B-LOC", "I-LOC"],
    }


@pytest.mark.parametrize(
    "body",
    ["#Text=a\n1-1~0-1~a~_\n", "#Text=a\n1-1~0-9~a~_~_\n", "#Text=a\n1-1~99999999999-1~a~_~_\n"],
)
def test_damaged_rows_name_their_line(refusal, write, body):
    assert "ann.tsv:6" in refusal(write("ann.tsv", tsv(body)))


@pytest.mark.parametrize(
    ("state", "gold"),
    [("CURATION_FINISHED", {"d": [("Bob", "PER")]}), ("CURATION_IN_PROGRESS", {})],
)
def test_the_documents_state_says_whether_curation_is_finished(load, write_zip, state, gold):
    users = {"ann": "FINISHED", "CURATION_USER": "IN_PROGRESS"}
    project = {
        "source_documents": [{"name": "d", "state": state}],
        "annotation_documents": [
            {"name": "d", "user": each, "state": users[each]} for each in users
        ],
    }
    members = {"annotation/d/ann.tsv": bob("LOC"), "curation/d/CURATION_USER.tsv": bob("PER")}
    path = write_zip("project.zip", members | {"exportedproject.json": json.dumps(project)})
    assert load(path).gold == gold


@pytest.mark.parametrize(
    ("suffix", "line", "column", "expected"),
    [
        ("conll", "1~Ida~_~PROPN~NNP~_~0~root~_~_", None, "PROPN"),
        ("conll", "1~Ida~_~_~NNP~NNP~_~_~0~0~root~root~_~_", None, "NNP"),
        ("conll", "1~Ida~_~NNP~PERSON~0~root", None, "PERSON"),
        ("conll", "Ida NNP B-NP B-PER", None, "B-PER"),
        ("conll", "Ida NNP B-NP B-PER", "chunk", "B-NP"),
        ("conllu", "# text = Ida\n1~Ida~_~PROPN~NNP~_~_~_~_~_", "xpos", "NNP"),
        ("conllu", "1-2~Ida's~_~_~_~_~_~_~_~_\n1~Ida~_~_~NNP~_~_~_~_~_", None, "NNP"),
    ],
)
def test_each_conll_layout(load, write_zip, suffix, line, column, expected):
    path = write_zip("project.zip", {f"annotation/d.txt/ann.{suffix}": line.replace("~", "\t")})
    (answer,) = load(path, label_column=column).dataset.answers()
    assert (answer.tokens, answer.value.tags) == (["Ida"], [expected])


def test_a_token_keeps_its_backslash(load, write):
    path = write("ann.tsv", tsv("#Text=C:\\\\temp\n1-1~0-7~C:\\temp~NN\n", POS))
    assert next(load(path).dataset.answers()).tokens == ["C:\\temp"]


def test_highlights_that_have_no_label_anywhere_are_kept(load, write):
    path = write("ann.tsv", tsv("#Text=Bob left\n1-1~0-3~Bob~*\n", "#T_SP=custom.Cue|label"))
    assert list(load(path).votes.values()) == [[("Bob", "Cue")]]


def test_a_project_whose_files_hold_no_layer_is_refused(refusal, write_zip):
    members = {"annotation/d.txt/ann.tsv": tsv("#Text=Bob\n1-1~0-3~Bob~\n", "")}
    assert "export as UIMA CAS" in refusal(write_zip("project.zip", members))
    members = {"exportedproject.json": "{}", "annotation_ser/d.txt/ann.ser": "x"}
    assert "secondary format" in refusal(write_zip("project.zip", members))


def test_relations_are_counted(load, write):
    layers = "#T_SP=custom.Span|label\n#T_RL=custom.Link|kind|BT_custom.Span"
    body = "#Text=Bob left\n1-1~0-3~Bob~P~_~_~\n1-2~4-8~left~V~of|by~1-1|1-1~\n"
    assert "2 relations not read" in load(write("ann.tsv", tsv(body, layers)), task="spans").notes


@pytest.mark.parametrize("layout", ["{user}/{document}.tsv", "{document}/{user}.tsv"])
def test_loose_documents_keep_their_names(load, write, tmp_path, layout):
    for user in ("ann", "bo"):
        write("study/" + layout.format(user=user, document="memo"), bob("PER"))
        write(
            "study/" + layout.format(user=user, document="note"), bob("PER").replace("Bob", "Ida")
        )
    votes = load(tmp_path / "study").votes
    assert set(votes) == {(item, user) for item in ("memo", "note") for user in ("ann", "bo")}


def test_a_layers_list_of_spans(load, write):
    rows = "a.txt,ann,0,8,Ida Berg,PER\na.txt,bo,4,8,Berg,LOC\nb.txt,bo,3,7,Bern,LOC\n"
    read = load(write("spans.csv", "doc,user,begin,end,text,label\n" + rows))
    assert (read.texts, read.votes["a.txt", "bo"]) == (["Ida Berg", "   Bern"], [("Berg", "LOC")])
    assert "all other text is read as blanks" in read.notes


DKPRO = "de.tudarmstadt.ukp.dkpro.core.api"
STRUCTURES = [
    (f"{DKPRO}.metadata.type.DocumentMetaData", {"begin": 0, "end": 11, "documentId": "ann"}),
    (f"{DKPRO}.segmentation.type.Sentence", {"begin": 0, "end": 11}),
    (f"{DKPRO}.segmentation.type.Token", {"begin": 3, "end": 6}),
    (f"{DKPRO}.segmentation.type.Token", {"begin": 7, "end": 11}),
    (f"{DKPRO}.lexmorph.type.pos.POS_VERB", {"begin": 7, "end": 11, "PosValue": "VBD"}),
    (f"{DKPRO}.ner.type.NamedEntity", {"begin": 3, "end": 6, "value": "PER"}),
    ("webanno.custom.Genre", {"kind": "news"}),
    ("webanno.custom.Link", {"begin": 3, "end": 6, "Governor": 7, "Dependent": 7, "kind": "self"}),
]


def xmi():
    elements = "".join(
        f'<t:{kind.rpartition(".")[2]} xmi:id="{number}" sofa="1" '
        f'xmlns:t="http:///{kind.rpartition(".")[0].replace(".", "/")}.ecore" '
        + " ".join(f'{name}="{value}"' for name, value in features.items())
        + "/>\n"
        for number, (kind, features) in enumerate(STRUCTURES, 2)
    )
    return (
        '<?xml version="1.1"?><xmi:XMI xmlns:xmi="http://www.omg.org/XMI" '
        f'xmlns:cas="http:///uima/cas.ecore">\n{elements}'
        '<cas:Sofa xmi:id="1" sofaString="&#128512; Bob left"/></xmi:XMI>'
    )


def cas_json():
    structures = [{"%ID": 1, "%TYPE": "uima.cas.Sofa", "sofaString": "😀 Bob left"}]
    for number, (kind, features) in enumerate(STRUCTURES, 2):
        own = {
            "@" * name[0].isupper() * (name != "PosValue") + name: features[name]
            for name in features
        }
        structures.append({"%ID": number, "%TYPE": kind, "@sofa": 1, **own})
    return json.dumps({"%TYPES": {}, "%FEATURE_STRUCTURES": structures}, indent=1)


@pytest.mark.parametrize(("name", "content"), [("ann.xmi", xmi), ("ann.json", cas_json)])
def test_uima_cas(load, refusal, write_zip, name, content):
    inner = write_zip("inner.zip", {name: content(), "TypeSystem.xml": "<a/>"}).read_bytes()
    path = write_zip("project.zip", {"annotation/d.txt/webanno1export.zip": inner})
    assert "'POS.PosValue', 'NamedEntity.value', 'Genre.kind'" in refusal(path)
    entities = load(path, label_column="NamedEntity")
    assert entities.votes == {("d.txt", "ann"): [("Bob", "PER")]}
    assert "1 span and 1 relation" in entities.notes
    assert "1 relation not read" in load(path, label_column="Genre").notes
    assert load(path, label_column="POS").votes == {("d.txt:1", "ann"): [None, "VBD"]}
    assert load(path, label_column="Genre").votes == {("d.txt", "ann"): "news"}


@pytest.mark.parametrize(
    ("content", "message"),
    [(xmi()[:-20], "bad XML"), ('<!DOCTYPE a [<!ENTITY uima "b">]><a>&uima;</a>', "no DOCTYPE")],
    ids=["cut", "entities"],
)
def test_xml_that_is_no_xmi_is_refused(refusal, write, content, message):
    assert message in refusal(write("ann.xmi", content))


def small_cas(element, text="Ida left", version="1.0"):
    return (
        f'<?xml version="{version}" encoding="UTF-8"?><xmi:XMI xmlns:xmi="http://www.omg.org/XMI" '
        'xmlns:cas="http:///uima/cas.ecore" xmlns:custom="http:///webanno/custom.ecore" '
        'xmlns:sem="http:///de/tudarmstadt/ukp/dkpro/core/api/semantics/type.ecore">'
        f'{element}<cas:Sofa xmi:id="1" sofaString="{text}"/></xmi:XMI>'
    )


PREDICATE = '<sem:SemPred xmi:id="5" sofa="1" begin="4" end="8" category="leave.01"/>'


def test_a_built_in_layer_in_xml_that_refers_to_control_characters(load, write):
    read = load(write("ann.xmi", small_cas(PREDICATE, "Ida&#12;left&#x1;&#233;", "1.1")))
    assert (read.texts, list(read.votes.values())) == (["Ida\fleft\x01é"], [[("left", "leave.01")]])


@pytest.mark.parametrize("name", ["target", "first", "next"])
def test_a_feature_may_be_named_like_a_link(load, write, name):
    path = write("ann.xmi", small_cas(f'<custom:Stance xmi:id="5" sofa="1" {name}="ferry"/>'))
    assert list(load(path).votes.values()) == ["ferry"]


def test_a_document_that_a_manager_closed_is_unfinished(load, refusal, write_zip):
    def backup(own_state):
        entry = {"name": "d.txt", "state": "FINISHED"}
        states = {"ann": "FINISHED", "bo": own_state}
        entries = [entry | {"user": user, "annotatorState": own} for user, own in states.items()]
        members = {f"annotation/d.txt/{user}.xmi": small_cas(PREDICATE) for user in states}
        about = json.dumps({"annotation_documents": entries})
        return write_zip("project.zip", members | {"exportedproject.json": about})

    read = load(backup("IN_PROGRESS"))
    assert (read.annotators, read.skipped) == (["ann"], {"unfinished": 1})
    assert "annotatorState is unknown" in refusal(backup("DISPUTED"))
