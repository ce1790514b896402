"""What a column's name suggests. A name only proposes a role; the cells have to bear it out."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from crowdtk.reading.sources.columns import plain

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
    "annotator worker rater coder labeler labeller judge contributor assessor turker turk "
    "evaluator grader tagger scorer annot anotador annotateur avaliador participant respondent"
)
# These also name the author or the subject of an item.
MAYBE_ANNOTATOR = _words(
    "user username reviewer subject subj observer reader listener ppt person voter member "
    "volunteer mturk expert doctor radiologist pathologist physician clinician teacher"
)
PERSON = (
    ANNOTATOR
    | MAYBE_ANNOTATOR
    | _words(
        "ann anno human amateur crowd student lf llm gpt "
        "claude gemini llama model chatgpt mistral qwen gemma deepseek"
    )
)
IDENTIFIER = _words("id identifier idx index no nr num number key code uid uuid guid hash")
LOCATION = _words("path file filename url link image img audio video clip photo")
ITEM = _words(
    "item question q stimulus stim trial sentence sent image img example sample doc document "
    "text tweet post clip video audio case pair word query"
)
ANSWER = _words(
    "label annotation answer response rating vote judgment judgement score decision verdict "
    "choice grade"
)
QUESTION = _words(
    "question aspect criterion criteria dimension attribute metric facet construct variable "
    "property measure task"
)
# Qualities that people are asked about, and that head columns as their names might.
CRITERION = _words(
    "fluency coherence relevance consistency adequacy accuracy correctness helpfulness clarity "
    "naturalness grammaticality informativeness completeness faithfulness factuality quality "
    "readability overall valence arousal dominance toxicity toxic insult threat obscene hate "
    "offensive sarcasm irony sentiment stance emotion topic joy anger fear sadness disgust "
    "surprise politeness safety creativity conciseness"
)
OUTCOME = _words(
    "class category tag code result outcome diagnosis target original expected intended correct "
    "actual reference polarity key"
)
GOLD = _words("gold golden truth groundtruth true gt")
FINAL = _words(
    "final majority maj consensus adjudicated adjudication agreed resolved reconciled aggregate "
    "aggregated agg comb combined merged mv hard"
)
COUNT = _words("count n num number total sum cnt nb freq")
STATISTIC = COUNT | _words(
    "conflict mean avg average median mode std stdev sd var variance entropy agreement "
    "agree disagreement disagree kappa match diff soft dist distribution prob probability "
    "percent pct ratio normalized unanimous"
)
CONFIDENCE = _words("confidence conf certainty")
REMARK = _words("note comment remark rationale explanation reason reasoning justification feedback")
DURATION = _words("duration seconds sec ms millisecond elapsed rt spent taken lead latency")
TIME = _words("time timestamp date datetime created updated submitted started modified")
BATCH = _words("batch round week wave")
PERSONAL = _words(
    "gender sex age race ethnicity education country city region ip ipaddress email occupation"
)
CIRCUMSTANCE = _words(
    "unnamed tied split fold source lang language version session phase order trial status "
    "length len attention progress finished likes retweet replies upvote follower views year"
)
SITTING = BATCH | _words("session phase trial")
BOOKKEEPING = CONFIDENCE | REMARK | DURATION | TIME | BATCH | PERSONAL | CIRCUMSTANCE

_OF_AN_ID = IDENTIFIER | {"name", "email", "private", "public", "anon", "anonymous", "hashed"}
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_OPAQUE = re.compile(r"(?=.*\d[A-Za-z])(?:[A-Z\d]{8,}|[a-f\d-]{8,})")
_KNOWN = ANNOTATOR | MAYBE_ANNOTATOR | ITEM - {"q"} | _words("hit assignment")


def tokens(name: str) -> list[re.Match[str]]:
    """The words and numbers of a name, however they are joined. A worker's id is one word."""
    return list((_OPAQUE if _OPAQUE.fullmatch(name) else _TOKEN).finditer(name))


@lru_cache(maxsize=1 << 16)
def words_of(name: str) -> tuple[str, ...]:
    """In lower case, and with `workerid` as two."""
    words: list[str] = []
    for word in (each[0].lower() for each in tokens(name)):
        is_joined = word.endswith("id") and word[:-2] in _KNOWN
        words += [word[:-2], "id"] if is_joined else [word]
        if word.isdecimal() and words[-2:-1] in (["n"], ["num"], ["number"]):  # and so no count
            words[-2] = "#"
    return tuple(words)


def own_name(column: str) -> str:
    """A nested field's name without its parents'."""
    parent, _, own = column.rpartition(".")
    return own if parent and " " not in own and own[:1].isidentifier() else column


def has(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def names_a(name: str, words: frozenset[str]) -> bool:
    """Whether it is one of `words` itself, as `rater`, `rater_id` and `id_rater` are."""
    parts = words_of(name)
    kept = [word for word in parts if word not in _OF_AN_ID]
    is_counted = not STATISTIC.isdisjoint(parts[:-1] if parts[-1:] == ("number",) else parts)
    return bool(kept) and kept[-1] in words and len(kept) <= 3 and not is_counted


def is_identifier(name: str) -> bool:
    parts = words_of(name)
    if len(parts) > 1 and parts[-1].isdecimal() and parts[-2].startswith("id"):  # id1 and id2
        parts = parts[:-1]
    if not parts or parts in (("no",), ("code",), ("codes",)):  # these may be labels or hold them
        return False
    if parts[-1] == "no" and parts[0] in COUNT | ANSWER | {"is"}:  # beside is_yes or count_yes
        return False
    is_short = len(parts) == 1 and len(parts[0]) == 3 and parts[0].endswith("id")  # qid, pid
    return is_short or parts[-1] in IDENTIFIER - {"code", "codes"} or parts[0] == "id"


def is_question_like(name: str) -> bool:
    return names_a(name, QUESTION) or words_of(name)[-2:] == ("question", "type")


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
