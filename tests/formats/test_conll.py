import pytest

from crowdtk.data.labels import Scheme
from crowdtk.reading.read import read_labelling

CROWD = """\
# id = s1
# annotators = ann bo cy
FGF1      B-GENE  B-GENE  ?
activates O       O       ?

# id = s2
it O ? O
binds O B-GENE O
"""
VOTES = {
    ("s1", "ann"): "B-GENE O",
    ("s1", "bo"): "B-GENE O",
    ("s2", "ann"): "O O",
    ("s2", "bo"): "? B-GENE",
    ("s2", "cy"): "O O",
}
STORY = "The/O U.S./B-LOC team/O flew/O home/O ./O|Ann/B-PER Lee/I-PER stayed/O in/O York/B-LOC ./O"
OTHER = "Markets/O fell/O sharply/O on/O Monday/O|Nobody/O at/O Acme/B-ORG knew/O why/O"


def column(text):
    sentences = ([word.rsplit("/", 1) for word in each.split()] for each in text.split("|"))
    return "\n".join("".join(f"{token} {tag}\n" for token, tag in each) for each in sentences)


@pytest.mark.parametrize(
    "saved",
    [
        CROWD,
        CROWD.replace("\n", "\r\n"),
        CROWD.replace("\n", "\r"),
        CROWD.replace("\n", " \t\n"),
        CROWD.replace("\n\n", "\n\n\n \n").rstrip(),
        CROWD.replace("      ", "\t\t"),
        CROWD.replace("it O ? O", "it\tO\t\tO"),
        CROWD.replace("it O ? O", "it\tO ? O"),
        CROWD.replace("cy\n", "cy\n\n"),
        "# crowd = simulated\n" + CROWD.replace("ann bo cy", "ann, bo, cy"),
        CROWD.encode("utf-16"),
        CROWD.encode("utf-8-sig"),
    ],
)
def test_the_crowd_format_however_it_is_saved(write, load, saved):
    loaded = load(write("crowd.txt", saved))
    assert (loaded.votes, loaded.notes) == (VOTES, "")


def test_without_comments_columns_and_sentences_are_numbered(write, load):
    loaded = load(write("crowd", "a O B-X\n\nb B-X O\n"))
    assert loaded.votes == {("1", "1"): "O", ("1", "2"): "B-X", ("2", "1"): "B-X", ("2", "2"): "O"}
    assert not loaded.dataset.has_ids


def test_tabs_let_tokens_tags_and_names_hold_spaces(write, load):
    loaded = load(write("c.conll", "# annotators = a b\tc\nNew York\tB-big city\tO\n"))
    assert loaded.tokens == [["New York"]]
    assert loaded.votes == {("1", "a b"): "B-big city", ("1", "c"): "O"}


def test_a_header_row_names_the_annotators(write, load):
    loaded = load(write("c.tsv", "token\tann\tbo\nAnn\tB-PER\tO\nleft\tO\tO\n"))
    assert loaded.votes == {("1", "ann"): "B-PER O", ("1", "bo"): "O O"}


def test_a_first_token_called_word_is_no_header(write, load):
    assert load(write("c.conll", "word NOUN\nruns VERB\n")).tokens == [["word", "runs"]]


@pytest.mark.parametrize(
    ("tags", "scheme"),
    [
        ("B-X I-X B-X O", Scheme.BIO),
        ("I-X I-X B-X O I-Y", Scheme.IOB1),
        ("I-X O I-X O I-Y I-X", Scheme.IOB1),
        ("B-X I-X E-X S-X O", Scheme.BIOES),
        ("B-X I-X L-X U-X O", Scheme.BILOU),
        ("B M E S", Scheme.BMES),
        ("B E S", Scheme.BMES),
        ("NOUN . O", Scheme.PLAIN),
    ],
)
def test_the_output_keeps_the_scheme(write, load, run, tags, scheme):
    path = write("c.conll", "".join(f"w {tag} {tag}\n" for tag in tags.split()))
    loaded = load(path, strict=True)
    assert (loaded.labels.scheme, loaded.labels.covering) == (scheme, scheme is Scheme.BMES)
    expected = "# id = 1\n" + "".join(f"w\t{tag}\n" for tag in tags.split()) + "\n"
    assert run("aggregate", path, "--method", "mv").stdout == expected


@pytest.mark.parametrize(
    ("tags", "repaired", "repairs"),
    [
        ("B-X O I-X I-Y", "B-X O B-X B-Y", 2),
        ("S-X B-X O", "S-X S-X O", 1),
        ("S-X E-X O", "S-X S-X O", 1),
        ("B-X ? I-X", "B-X ? B-X", 0),
        ("b-X i_X o", "B-X I-X O", 0),
        ("S-X S-X B-X L-X", "S-X S-X B-X E-X", 0),
    ],
)
def test_illegal_tags_are_repaired_and_counted(write, load, tags, repaired, repairs):
    loaded = load(write("c.conll", "".join(f"w {tag}\n" for tag in tags.split())))
    assert (loaded.votes["1", "1"], loaded.repairs) == (repaired, repairs)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a O O\nb O\nc O O\n", "c.conll:2: 1 label on this line, where 2 should be"),
        ("# annotators = x y\na O O O\n", "c.conll:2: 3 labels on this line, where 2"),
        ("a B-X O\nb O O\nc O PER\n", "c.conll:3: 'PER' is not O or a span tag"),
        ("a O O\n# not a comment at all\nb O O\n", "c.conll:2: 5 labels"),
        ("a O\n B-X\nb O\n", "c.conll:2: this line has labels but no token"),
        ("# id = s\nhello O\n\n# id = s\nquite O\nunlike O\n", "c.conll:5: the id 's' names"),
    ],
)
def test_faults_name_their_line(write, refusal, content, message):
    assert refusal(write("c.conll", content)).startswith(message)


def test_conll_2003_gives_its_entities_or_the_chosen_column(write, load):
    text = "-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\nrejects VBZ B-VP O\n"
    paths = [write(f"{name}.txt", text) for name in ("ann", "bo")]
    assert load(*paths).votes == {("1", "ann"): "B-ORG O", ("1", "bo"): "B-ORG O"}
    assert load(paths[0], label_column="2").votes == {("1", "ann"): "NNP VBZ"}
    assert read_labelling(paths[0]).answers[0].value.tags == ["B-ORG", "O"]


def test_of_several_named_columns_the_only_one_in_use_is_the_answer(write, load, refusal):
    paths = [write(f"{who}.tsv", "word\tner\tspare\nAnn\tB-PER\tO\n") for who in ("ann", "bo")]
    assert load(*paths).votes == {("1", "ann"): "B-PER", ("1", "bo"): "B-PER"}
    write("bo.tsv", "word\tner\tspare\nAnn\tB-PER\tB-X\n")
    assert "--label-column spare" in refusal(*paths)
    assert load(*paths, label_column="spare").votes["1", "bo"] == "B-X"


def test_conllu_gives_words_and_upos(write, load):
    rows = [("1-2", "du", "_"), ("1", "de", "ADP"), ("2", "le", "DET"), ("2.1", "x", "X")]
    lines = "".join(f"{at}\t{form}\t_\t{tag}\tT\t_\t0\t_\t_\t_\n" for at, form, tag in rows)
    paths = [write(name, f"# newdoc\n# sent_id = s9\n{lines}") for name in ("ann.conllu", "bo.txt")]
    assert load(*paths).votes == {("s9", "ann"): "ADP DET", ("s9", "bo"): "ADP DET"}
    assert load(paths[0], label_column="XPOS").votes == {("s9", "ann"): "T T"}


@pytest.mark.parametrize("pattern", ["{who}/{doc}.txt", "{doc}/{who}.txt"])
def test_folders_by_annotator_or_by_document(write, load, tmp_path, pattern):
    for who in ("ann", "bo", "gold"):
        for doc, text in (("story", STORY), ("other", OTHER)):
            write(pattern.format(who=who, doc=doc), column(text))
    loaded = load(tmp_path)
    assert loaded.items == ["other-1", "other-2", "story-1", "story-2"] == list(loaded.gold)
    assert loaded.dataset.annotators == ("ann", "bo")
    assert len(loaded.votes) == 8


def test_a_folder_of_gold_has_the_ids_of_the_crowds_folders(write, tmp_path):
    write("story.txt", column(STORY))
    write("other.txt", column(OTHER))
    items = [each.item for each in read_labelling(tmp_path).answers]
    assert items == ["other-1", "other-2", "story-1", "story-2"]


@pytest.mark.parametrize(
    "changed",
    [
        STORY.replace("U.S./B-LOC", "U.S/B-LOC ./O"),
        STORY.replace("York/", "York/LOC/").replace("U.S./", "U.S./LOC/"),
        STORY.replace("Ann/", "/B-PER Ann/I-PER An/").replace("Ann/I-PER An/B", "Ann/I"),
        STORY.replace("Ann/B-PER Lee/I-PER", "AnnLee/B-PER"),
        STORY.replace("|", " "),
        STORY.replace(" stayed", "|stayed"),
        "|".join(reversed(STORY.split("|"))),
    ],
)
def test_other_tokens_and_breaks_are_aligned_by_character(write, load, changed):
    texts = {"ann": changed, "bo": STORY, "cy": STORY}
    loaded = load(*(write(f"{who}.conll", column(text)) for who, text in texts.items()))
    assert loaded.items == ["1", "2"]
    assert [loaded.votes[item, "ann"] for item in "12"] == [
        loaded.votes[item, "bo"] for item in "12"
    ]


def test_debris_never_becomes_the_text(write, load):
    texts = {"ann": STORY, "bo": STORY.replace("York/", "York/LOC/")}
    texts["cy"] = texts["bo"]
    loaded = load(*(write(f"{who}.conll", column(text)) for who, text in texts.items()))
    assert loaded.tokens[1][-2] == "York"


def test_files_that_share_only_some_sentences_lose_none(write, load):
    first, second = STORY.split("|")
    ann, bo = write("ann.conll", column(STORY)), write("bo.conll", column(f"{second}|{OTHER}"))
    loaded = load(ann, bo)
    assert (len(loaded.items), len(loaded.votes)) == (4, 5)
    assert [word.split("/")[0] for word in first.split()] in loaded.tokens


def test_one_long_document_without_breaks(write, load):
    words = [f"w{number * number % 9973}" for number in range(20_000)]
    split = [piece for at, word in enumerate(words) for piece in ([word] if at % 50 else word)]
    files = {"ann": words, "bo": words, "cy": split[:-100]}
    paths = [write(f"{who}.conll", " O\n".join([*each, ""])) for who, each in files.items()]
    loaded = load(*paths)
    assert loaded.tokens == [words]
    assert 19_900 <= loaded.votes["1", "cy"].count("O") < 20_000


@pytest.mark.parametrize("copies", [1, 10])
def test_entities_are_read_beside_chunks_in_a_file_of_any_length(write, load, copies):
    sentence = "Maria B-NP B-PER\nLopez I-NP I-PER\nleft B-VP O\n\n"
    assert set(load(write("a.conll", sentence * copies)).votes.values()) == {"B-PER I-PER O"}
