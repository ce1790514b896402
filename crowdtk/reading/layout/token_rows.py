"""Tables of tagged text: a token on each row, or a whole sequence in a cell."""

from collections.abc import Iterator

from crowdtk.data.labels import split_tag
from crowdtk.reading.conll.sentences import UNSEEN_TAG
from crowdtk.reading.layout import keys, names
from crowdtk.reading.layout.column import Column, coded_alike, named
from crowdtk.reading.layout.layout import CandidateLayout, Layout
from crowdtk.reading.layout.names import Kind
from crowdtk.reading.layout.sequences import span_ends, tags_or_spans, values_in
from crowdtk.reading.layout.sheet import FILE, Sheet
from crowdtk.reading.sources.columns import plain

_TOKENS = ("token", "word", "form", "tok", "tokens", "words")
_UNIT = frozenset(("sentence", "sent", "doc", "document", "item", "tweet", "utterance", "text"))
_LINGUISTIC = frozenset(("lemma", "pos", "upos", "xpos", "chunk", "head", "deprel", "morph"))
_SURE = 9


def candidates(sheet: Sheet) -> Iterator[CandidateLayout]:
    flags, task = sheet.flags, sheet.task
    on_tokens = task is not None and task.values.on_tokens
    on_text = task is not None and task.values.fields == ("spans",)
    if flags.shape is not None or flags.asked or not (task is None or on_tokens or on_text):
        return
    yield from _sequences_in_cells(sheet)
    called = [name for wanted in _TOKENS for name in sheet.columns if plain(name) == wanted]
    token = flags.text if on_tokens and flags.text else next(iter(called), None)
    if (
        token is None
        or on_text
        or sheet[token].is_prose
        or any(cell[:2] in ('["', "['") for cell in sheet[token].sample[:1])
    ):
        return
    free = sheet.free([token], flags.answers)
    units = [
        e for e in free if e.has(_UNIT) and e.distinct < len(sheet) and e.kind is not Kind.FIGURE
    ]
    item = flags.item or named([each for each in units if not each.is_prose] or units)
    people = [each for each in free if each.kind is Kind.ANNOTATOR and not _has_spans(each)]
    who = flags.annotator or named(people[:1])
    tags = [
        e for e in sheet.may_answer([token], item, who) if e.kind not in (Kind.GOLD, Kind.FINAL)
    ]
    tags = [e for e in tags if not e.has(_LINGUISTIC) and e.kind not in (Kind.ID, Kind.SITTING)]
    spans = [each for each in tags if _has_spans(each) and "b-np" not in each.labels]
    # Words that recur for one annotator are running text, and not the items.
    is_running = plain(token) != "word" or keys.repeats(sheet, [token, *who, FILE]) > keys.SLIPS
    is_running &= bool(item) or all(e.kind is not Kind.ID for e in free)
    is_running &= plain(token).startswith("tok") or (task is None and not people and not item)
    groups = coded_alike(tags) if not who else [[each] for each in tags]
    groups = [[each] for each in spans] if spans and who else [spans] if spans else groups
    if flags.answers:
        groups = [[sheet[name] for name in flags.answers]]
    for group in groups:
        is_sure = on_tokens or all(map(_has_spans, group))
        if is_sure or is_running:
            is_named = len(group) > 1 or group[0].kind in (Kind.ANSWER, Kind.CRITERION)
            is_token = plain(token).startswith("tok")
            score = (_SURE if is_sure or is_token else -4) + 2 * is_named
            yield CandidateLayout(Layout("tokens", named(group), (), item, token, who), score)


def _has_spans(column: Column) -> bool:
    tags = {cell for cell in column.cells.names[:2000] if cell not in ("", UNSEEN_TAG)}
    return bool(tags) and all(tag == "O" or (len(tag) > 2 and split_tag(tag)) for tag in tags)


def _sequences_in_cells(sheet: Sheet) -> Iterator[CandidateLayout]:
    """A text or a list of tokens, beside lists of as many tags or of spans."""
    flags = sheet.flags
    listed = [each for each in sheet.columns.values() if each.sample and each.sample[0][0] == "["]
    texts = [e for e in listed if e.has(names.TEXT | names.TOKEN) and e.name not in flags.answers]
    text = flags.text or next(iter(named(texts)), None)
    if not listed or (text := text or keys.text_for(sheet, (), named(listed))) is None:
        return
    others = [e for e in listed if e.name != text and e.kind not in (Kind.GOLD, Kind.FINAL)]
    others = [sheet[name] for name in flags.answers] or [
        e for e in others if not e.has(_LINGUISTIC)
    ]
    first = slice(0, 200)
    contents = values_in(sheet[text].cells, first)
    tagged = [e for e in others if tags_or_spans(contents, values_in(e.cells, first))]
    people = [each for each in sheet.free(named(tagged)) if each.kind is Kind.ANNOTATOR]
    who = flags.annotator or named(each for each in people[:1] if not each.lists)
    are_people = flags.wide or all(
        names.is_someones(e.name) or names.is_numbered(e.name) for e in tagged
    )
    for group in [tagged] if tagged and are_people and not who else [[each] for each in tagged]:
        found = keys.answer_keys(sheet, who or (FILE,), named(group))
        key = max(
            found, key=lambda each: keys.is_shared(sheet, each.item, who or (FILE,)), default=None
        )
        item = flags.item or (
            () if key is None or key.item == (text,) or key.score < 2 else key.item
        )
        is_text = sheet[text] not in listed
        layout = Layout("tokens", named(group), (), item, text, who, has_offsets=is_text)
        ends = span_ends(sheet[text].cells, [each.cells for each in group])
        for end in ends if sheet.settings.span_end == "auto" else [sheet.settings.span_end]:
            yield CandidateLayout(layout, _SURE).but(0, span_end=end)
