"""What a column's name says of its role."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache, lru_cache

from crowdtk.reading.sources.columns import plain


class Kind(Enum):
    ID = auto()  # item_id, image, url
    INDEX = auto()  # the row's number, as pandas and R write it
    TEXT = auto()
    PART = auto()  # what tells the items of one id apart: system, turn
    OPTION = auto()  # what was compared: left, model_a
    QUESTION = auto()  # names each row's question: criterion
    ANNOTATOR = auto()
    PERSON = auto()  # an annotator, or else an item's author or subject: user, name
    ANSWER = auto()  # label, rating
    CRITERION = auto()  # an answer that is named after its question: fluency
    TRAIT = auto()  # of an item or a person, unless it varies within both: language, age
    GOLD = auto()
    FINAL = auto()  # the outcome of the answers: majority
    FIGURE = auto()  # computed from the answers: mean, n_votes
    SITTING = auto()  # tells one person's answers on an item apart: order, run
    RECORD = auto()  # kept about an answer: time, status, confidence, notes
    UNKNOWN = auto()


# The usual names for each role, the surest first. `id` or `name` may follow some of them.
USUAL = {
    "item": "item task question document doc example instance sample unit object sentence "
    "tweet image id",
    "annotator": "annotator worker rater coder labeler labeller judge reviewer contributor "
    "user assessor",
    "label": "label choices labels answer annotation class category response rating tag choice "
    "vote judgment judgement ans",
    "text": "text sentence content tweet document body utterance message review comment",
    "gold": "gold goldlabel truth groundtruth truelabel goldanswer",
}


def _words(text: str) -> frozenset[str]:
    """With their plurals."""
    return frozenset(word + ending for word in text.split() for ending in ("", "s"))


ANNOTATOR = _words(
    "annotator annotater worker rater coder labeler labeller judge contributor assessor turker "
    "turk evaluator grader tagger scorer annot ann anno participant respondent prolific listener "
    "anotador annotateur annotatore avaliador evaluador anotator bewerter kodierer juez "
    "transcriber translator"
)
MAYBE_ANNOTATOR = _words(
    "user username reviewer subject subj observer reader ppt person voter member volunteer "
    "mturk expert doctor radiologist pathologist physician clinician teacher student player "
    "name email initials nickname pseudonym"
)
MODEL = _words(
    "lf llm gpt claude gemini llama chatgpt mistral mixtral qwen gemma deepseek grok sonnet opus "
    "haiku phi openai bert roberta"
)
PERSON = (ANNOTATOR | MAYBE_ANNOTATOR | MODEL | _words("human amateur crowd model rule")) - _words(
    "name email initials nickname pseudonym"
)
ANSWER = _words(
    "label annotation answer ans response resp rating vote judgment judgement score decision "
    "verdict choice grade winner preference prediction pred evaluation assessment coding best "
    "worst etiqueta etiquette bewertung"
)
OUTCOME = _words("class classification category tag code result outcome diagnosis")
CRITERION = _words(
    "fluency coherence relevance consistency adequacy accuracy correctness helpfulness clarity "
    "naturalness grammaticality informativeness completeness faithfulness factuality quality "
    "readability overall valence arousal dominance toxicity toxic insult threat obscene hate "
    "offensive offensiveness sarcasm irony sentiment stance emotion joy anger fear sadness disgust "
    "surprise politeness safety creativity conciseness relevant fluent severity similarity "
    "simplicity usefulness acceptability plausibility specificity polarity intent humor sarcastic "
    "hatespeech grammar hateful abusive spam"
)
# Columns under these names count or tick the votes for a label.
LABEL = _words(
    "pos neg positive negative neutral mixed yes no true false neither none other unsure "
    "entailment contradiction agree disagree"
)
ITEM = _words(
    "item stimulus stim sent example sample doc document post case pair task instance unit object "
    "path file filename url link image img audio video clip photo wav track article word"
)
TEXT = _words("text sentence tweet utterance content body message review prompt query headline")
TOKEN = _words("token tok word form")
GOLD = _words("gold golden truth groundtruth gt expected intended actual")
FINAL = _words(
    "final majority maj consensus adjudicated adjudication adjudicator agreed resolved resolution "
    "reconciled reconciliation aggregate aggregated agg comb combined merged mv hard both joint"
)
COUNT = _words("count n num number total sum cnt nb freq counter")
FIGURE = COUNT - {"number"} | _words(
    "conflict mean avg av average median mode std stdev sd var variance entropy agreement "
    "disagreement kappa match diff soft dist distribution prob probability percent pct ratio "
    "normalized unanimous same"
)
PERSONAL = _words("gender sex age race ethnicity education country city region occupation")
CONFIDENCE = _words("confidence conf certainty")
REMARK = _words(
    "note comment remark rationale explanation reason reasoning justification feedback error"
)
DURATION = _words("duration seconds sec ms millisecond elapsed rt spent taken lead latency")
TIME = _words("time timestamp date datetime created updated submitted started modified")
STATUS = _words("status state rejected")
BATCH = _words("batch round week wave")
SITTING = BATCH | _words("session phase trial order run seed repeat repetition rep attempt hit")

_IDENTIFIER = _words("id identifier idx index no nr num number key uid uuid guid hash")
_OF_AN_ID = _IDENTIFIER | _words(
    "name email code private public anon anonymous hashed pid pseudonym initials"
)
_OPTION = _words("model system sys option candidate response output summary method")
_SIDES = {"left", "right", "a", "b", "1", "2", "3", "4"}
# The last of a name's words that is listed here gives its kind: `label_time` is a time.
_KINDS = {
    word: kind
    for kind, words in {
        Kind.ID: ITEM,
        Kind.TEXT: TEXT,
        Kind.PART: _words("system sys model turn method algorithm generator"),
        Kind.QUESTION: _words(
            "question aspect criterion criteria dimension attribute metric facet construct "
            "variable property measure"
        ),
        Kind.TRAIT: PERSONAL
        | _words(
            "source lang language version year topic domain genre condition group type dataset "
            "title author target original reference correct"
        ),
        Kind.ANSWER: ANSWER,
        Kind.CRITERION: CRITERION | OUTCOME,
        Kind.SITTING: SITTING | _words("assignment position"),
        Kind.RECORD: REMARK
        | DURATION
        | TIME
        | STATUS
        | _words(
            "tied split fold length len ip ipaddress attention progress finished likes retweet "
            "replies upvote follower views token latitude longitude consent"
        ),
    }.items()
    for word in words
}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_OPAQUE = re.compile(r"(?=.*\d[A-Za-z])(?:[A-Z\d]{8,}|[a-f\d-]{8,})")
_TAKES_AN_ID = ANNOTATOR | MAYBE_ANNOTATOR | ITEM | TEXT | _words("hit assignment question")
_SENTENCE_WORDS = 5


@lru_cache(maxsize=1 << 16)
def tokens(name: str) -> list[re.Match[str]]:
    """The words and numbers of a name, however they are joined. A worker's id is one word."""
    return list((_OPAQUE if _OPAQUE.fullmatch(name) else _TOKEN).finditer(name))


@lru_cache(maxsize=1 << 16)
def words_of(name: str) -> tuple[str, ...]:
    """In lower case, and with `workerid` as two."""
    words: list[str] = []
    for word in (each[0].lower() for each in tokens(name)):
        words += [word[:-2], "id"] if word.endswith("id") and word[:-2] in _TAKES_AN_ID else [word]
        if word.isdecimal() and words[-2:-1] in (["n"], ["num"]):  # n1 is numbered, and no count
            words[-2] = "#"
    return tuple(words)


def stem_of(name: str) -> tuple[str, ...]:
    """The words that a numbered series of columns shares."""
    return tuple(word for word in words_of(name) if not word.isdecimal())


def own_name(column: str) -> str:
    """A nested field's name without its parents'."""
    parent, _, own = column.rpartition(".")
    return own if parent and " " not in own and own[:1].isidentifier() else column


def has(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def is_numbered(name: str) -> bool:
    """Whether a number or a letter tells it from others, as in `rater 2` and `rater_b`."""
    words = words_of(name)
    return any(word.isdecimal() or (len(word) == 1 and word != "n") for word in words)


def is_sentence(name: str) -> bool:
    """Whether it is a question as a form puts it, which may hold any word."""
    return len(name.split()) >= _SENTENCE_WORDS or (" " in name and name.rstrip()[-1:] in ".?]")


def is_someones(name: str) -> bool:
    """Whether it names one annotator among several: `rater2`, `gpt4`, `human_label`."""
    return has(name, PERSON) and not is_sentence(name) and not is_identifier(own_name(name))


def is_an_item(name: str) -> bool:
    """Whether a header names an item or a question on a form: `Q3`, `image 7`, a sentence."""
    words = words_of(name)
    is_counted = has(name, ITEM | TEXT | {"q", "question", "trial", "qid"}) and is_numbered(name)
    return is_sentence(name) or is_counted or words[-1:] in (("jpg",), ("png",), ("wav",))


def is_identifier(name: str) -> bool:
    words = words_of(name)
    if len(words) > 1 and words[-1].isdecimal() and words[-2].startswith("id"):  # id1 and id2
        words = words[:-1]
    if not words or (words[-1] in ("no", "num") and words[0] in COUNT | ANSWER | {"is", "no"}):
        return name == "#"
    is_short = len(words) == 1 and len(words[0]) == 3 and words[0].endswith("id")  # qid, sid
    return is_short or words[-1] in _IDENTIFIER or words[0] == "id"


@lru_cache(maxsize=1 << 16)
def kind_of(column: str) -> Kind:
    name = own_name(column)
    words = words_of(name)
    if words[:1] == ("unnamed",) or name.strip() in ("", "index", "X", "...1"):
        return Kind.INDEX
    if is_sentence(name) and not has(name.split()[0], REMARK):
        return _kind_of_a_question(words)
    if has(name, CONFIDENCE):
        return Kind.RECORD
    is_true = words[:1] == ("true",) and has(name, ANSWER | OUTCOME | CRITERION)
    if is_true or has(column, GOLD | FINAL):
        return Kind.GOLD if is_true or has(column, GOLD) else Kind.FINAL
    kept = [word for word in words if word not in _OF_AN_ID] or list(words[:1])
    if person := _kind_of_a_person(name, kept):
        return person
    if is_identifier(name) and not has(name, ANSWER - {"response", "annotation"}):
        kind = _KINDS.get(kept[-1] if kept else "")
        is_own = kind in (Kind.SITTING, Kind.PART) or (
            kind is Kind.QUESTION and kept != ["question"]
        )
        return kind if kind and is_own else Kind.ID
    if words[-1:] in (("text",), ("name",), ("str",)) and has(name, ANSWER | OUTCOME):
        return Kind.ANSWER
    if has(column, FIGURE) or words[:2] == ("number", "of"):
        return Kind.FIGURE
    if words in (("left",), ("right",), ("options",)) or (
        len(words) == 2 and _OPTION.intersection(words) and _SIDES.intersection(words)
    ):
        return Kind.OPTION
    return _kind_by_last_word(words_of(name.partition("(")[0]) or words)


def _kind_of_a_person(name: str, kept: list[str]) -> Kind | None:
    if not kept or len(kept) > 3 or has(name, FIGURE - {"num"}) or name.lower().startswith("num"):
        return None
    is_judge = has(name, ANNOTATOR) and kept[-1] in ("model", "llm")
    is_a_first_name = kept[-1] == "ann" and len(kept) > 1
    if (kept[-1] in ANNOTATOR | {"by"} and not is_a_first_name) or is_judge:
        return Kind.ANNOTATOR
    is_address = kept == ["address"] and has(name, MAYBE_ANNOTATOR)
    is_own_name = kept in (["your"], ["full"], ["first"]) and has(name, MAYBE_ANNOTATOR)
    is_person = kept[-1] in MAYBE_ANNOTATOR | {"llm", "anon"} or is_address or is_own_name
    return Kind.PERSON if is_person else None


def _kind_of_a_question(words: tuple[str, ...]) -> Kind:
    """A form also asks who the respondent is."""
    after = words[words.index("your") + 1 :][:3] if "your" in words else ()
    if not {"name", "email", "initials", "id"}.isdisjoint(after):
        return Kind.PERSON
    return Kind.TRAIT if Kind.TRAIT in map(_KINDS.get, after) else Kind.UNKNOWN


def _kind_by_last_word(words: tuple[str, ...]) -> Kind:
    for word, following in reversed(list(zip(words, [*words[1:], ""], strict=False))):
        kind = _KINDS.get(word)
        # `round2` and `item7` head one of several columns of answers.
        is_one_of_many = following.isdecimal() and kind in (Kind.SITTING, Kind.ID, Kind.PART)
        if kind is not None and not is_one_of_many:
            return Kind.TRAIT if words[0] in ("is", "has") and kind is Kind.ID else kind
    return Kind.TRAIT if words[:1] in (("is",), ("has",)) else Kind.UNKNOWN


def ranked(columns: Iterable[str], role: str) -> list[str]:
    """The columns that have one of the role's usual names, the surest first."""
    rank = _ranks(role)
    found = [each for each in columns if _spelling(each) in rank]
    return sorted(found, key=lambda each: (own_name(each) != each, rank[_spelling(each)]))


@cache
def _ranks(role: str) -> dict[str, int]:
    endings = {"item": ("id", "", "no"), "annotator": ("", "id", "name")}.get(role, ("",))
    usual = [name + ending for name in USUAL[role].split() for ending in endings]
    return {name: at for at, name in enumerate(dict.fromkeys([role, *usual]))}


@lru_cache(maxsize=1 << 16)
def _spelling(column: str) -> str:
    return plain(own_name(column))


def known_roles(columns: list[str]) -> dict[str, str]:
    """The columns whose names say what they are for."""
    roles: dict[str, str] = {}
    for role in ("text", "annotator", "label", "gold", "item"):
        named = (each for each in ranked(columns, role) if own_name(each) == each)
        if column := next((each for each in named if each not in roles.values()), None):
            roles[role] = column
    return roles
