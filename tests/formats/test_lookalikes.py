"""Files that resemble another format or layout are still read as what they are."""

import pytest

from crowdtk.tasks import CLASSES, TOKENS


@pytest.mark.parametrize("name", ["crowd.conll", "crowd.txt"])
@pytest.mark.parametrize(
    "content",
    [
        "the\tO\tO\tO\ncat\tB-X\tB-X\tO\n\nthe\tO\tO\tO\n",  # a few values, as in MACE
        "Question\tO\tB-X\ncat\tB-X\tB-X\n",  # first tokens that head tables' columns
        "Judge\tO\nBob\tB-X\n",
        "@USER\tNOUN\nhi\tPRT\n",
        "Output:\tO\tO\nx\tB-X\tO\n",
        "word noun noun\nis verb verb\n",  # and those that head CoNLL's
        "WORD NN NNP\nis VB VB\n",
        "# annotators = a b\nwords noun name\nare verb verb\n",
        "I O N N\nrun ? V N\nfast ? R A\n",  # O as a part of speech, and no layer of spans
        "我 S S\n\u3000 S S\n好 S S\n",
        "# made by = me\n#lang = en\nx B-X O\ny O O\n",
    ],
)
def test_every_token_and_column_of_a_crowd_is_read(write, load, name, content):
    lines = [line for line in content.split("\n") if line and line[0] != "#"]
    rows = [line.replace("\t", " ").split(" ") for line in lines]
    loaded = load(write(name, content))
    assert [token for each in loaded.tokens for token in each] == [row[0] for row in rows]
    assert len(loaded.dataset.annotators) == len(rows[0]) - 1


def test_a_header_row_above_plain_tags_is_told(write, load):
    loaded = load(write("c.conll", "token ann bo\nis verb verb\n"))
    assert loaded.tokens == [["is"]]
    assert "header row" in loaded.notes


@pytest.mark.parametrize(
    "content",
    [
        "item,annotator,label\nitem,annotator,label\nt,a,x\n",
        "item,annotator,label,tokens\nt,a,x,12\n",
        "item,annotator,label,start,end\nt,a,x,,\n",
    ],
)
def test_the_usual_columns_are_votes_whatever_is_beside_them(write, load, content):
    assert load(write("v.csv", content)).votes == {("t", "a"): "x"}


def test_an_id_in_a_table_is_no_comment(write, load):
    assert load(write("v.csv", "item,annotator,label\n# id = 3,a,x\n")).items == ["# id = 3"]


@pytest.mark.parametrize("task", [CLASSES, TOKENS])
@pytest.mark.parametrize(
    "content", ["well,ok\nno,yes\n", "I am O\n", "我住在北京市\n\n他去了上海市\n"]
)
def test_lines_to_label_stay_text(write, load, task, content):
    lines = [line for line in content.split("\n") if line]
    assert load(write("new.txt", content), expected=task).texts == lines


def test_one_ended_sentence_of_tokens_is_conll(write, load):
    assert load(write("new", "Ann\nleft\n\n"), expected=TOKENS).tokens == [["Ann", "left"]]


@pytest.mark.parametrize("names", [("coder", "reviewer"), ("Ann", "Fatime"), ("Ann", "Ip")])
def test_anyone_may_head_a_column_of_a_wide_table(write, load, names):
    loaded = load(write("v.csv", f"item,{','.join(names)}\n1,x,x\n2,y,x\n3,y,y\n"))
    assert set(loaded.dataset.annotators) == set(names)


@pytest.mark.parametrize(("header", "unread"), [("ann,bo,confidence", "'confidence'")])
def test_columns_that_were_not_read_are_named(write, load, header, unread):
    assert unread in load(write("v.csv", f"item,{header}\na,1,1,1\nb,2,1,2\nc,2,2,2\n")).notes


@pytest.mark.parametrize("content", ["1,x\n2,x\n3,y\n", "t,x,y\nu,x,x\nv,y,y\nw,y,x\n"])
def test_a_first_row_of_answers_is_not_taken_for_a_header(write, refusal, content):
    assert "v.csv:1: there is no header row" in refusal(write("v.csv", content))


@pytest.mark.parametrize(
    "content",
    [
        "item,ann,bo\nt,x,x\nu,y,x\nTotal,2,2\n",
        "item,annotator,label\nt,a,x\nu,a,y\nTotal:,,=COUNTA(C2:C3)\n",
        "item,annotator,label\nt,a,x\nu,a,y\nGrand total,,\n",
    ],
)
def test_a_row_of_totals_is_left_out_and_counted(write, load, content):
    loaded = load(write("v.csv", content))
    assert (loaded.items, loaded.labels.types, loaded.repairs) == (["t", "u"], ("x", "y"), 1)


@pytest.mark.parametrize("last", ["total,a,7", "total,c,1", "total,c,z"])
def test_an_item_may_be_called_total(write, load, last):
    loaded = load(write("v.csv", f"item,annotator,label\nt,a,1\nu,a,2\n{last}\n"))
    assert loaded.items == ["t", "u", "total"]


def test_ids_with_and_without_a_point_are_apart_and_told(write, load):
    loaded = load(write("a.csv", "item,label\n1,x\n"), write("b.csv", "item,label\n1.0,x\n"))
    assert loaded.items == ["1", "1.0"]
    assert "'1.0' and '1' were kept apart" in loaded.notes


def test_the_items_text_is_refused_as_their_label(write, refusal):
    rows = (f"{at // 3},{at % 3},{'so many words ' * 4}{at // 3}\n" for at in range(180))
    assert "the limit" in refusal(write("v.csv", "item,annotator,label\n" + "".join(rows)))


def test_a_header_alone_is_refused_like_an_empty_file(write, refusal):
    assert "v.csv:1: there are no items" in refusal(write("v.csv", "item,annotator,label\n"))


def test_offsets_in_scientific_notation_are_still_spans(write, load):
    path = write("v.csv", "item,annotator,start,end,label,text\nd,a,0E+00,2,X,Bo ran\n")
    assert load(path).votes == {("d", "a"): [("Bo", "X")]}


@pytest.mark.parametrize("extra", [{"lead_time": 3, "annotation_id": 4}, {"_server_id": 1}])
def test_a_tools_fields_beside_ours_change_nothing(write, load, extra):
    path = write("v.jsonl", [{"item": "t", "annotator": "a", "label": "x", **extra}])
    assert load(path).votes == {("t", "a"): "x"}


def test_our_own_ids_stand_though_the_texts_are_equal(write, load):
    voted = write("v.jsonl", [{"item": "t", "annotator": "a", "label": "x", "text": "Hi"}])
    assert load(voted, write("new.jsonl", [{"item": "u", "text": "Hi"}])).items == ["t", "u"]


def test_one_voter_beside_a_word_label_needs_no_overlap(write, load):
    vote = {"item": "t", "annotator": "a", "label": "x", "text": "Hi"}
    assert not load(write("v.jsonl", [vote, {"annotator": "b", "word": "Hi", "label": "x"}])).notes
