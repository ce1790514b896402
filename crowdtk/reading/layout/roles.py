"""The columns of the text, the gold and the annotator: named as usual, and with cells that fit."""

from crowdtk.reading.layout import names
from crowdtk.reading.layout.layout import Layout
from crowdtk.reading.layout.lists import split_votes
from crowdtk.reading.layout.profile import Profile
from crowdtk.reading.layout.survey import Survey
from crowdtk.reading.sources.columns import plain
from crowdtk.reading.sources.nested import KEY

_TEXT = frozenset(("text", "sentence", "tweet", "post", "utterance", "content", "body"))
_MODEL = frozenset(("model", "llm"))
_ON_FORMS = ("email", "emailaddress")
_BY = ("annotatedby", "labeledby", "labelledby", "codedby", "ratedby", "createdby")


def text_column(survey: Survey, layout: Layout) -> str | None:
    if survey.text is not None:
        return survey.text
    free = {name: each for name, each in survey.columns.items() if _is_free(survey, layout, name)}
    if survey.grid.answers_at is not None:
        free = {name: each for name, each in free.items() if not survey.is_of_an_answer(name)}
    prose = [
        each for each in free.values() if 2 * each.filled >= len(survey.grid) and each.is_prose
    ]
    prose = [each for each in prose if not each.has(names.BOOKKEEPING - {"comment", "source"})]
    for name in names.ranked(free, "text"):
        if not free[name].has(names.REMARK) or _is_commented_on(survey, free[name], prose):
            return name
    prose = [
        each for each in prose if not _holds_labels(survey, each) and plain(each.name) != "comment"
    ]
    ids = names.ranked(free, "item")
    prose = [each for each in prose if layout.item or each.name not in ids[:1] or len(ids) > 1]
    called = [each for each in prose if each.has(_TEXT)]
    found = called or prose
    return found[0].name if len(found) == 1 and len(survey.columns) > 1 else None


def gold_column(survey: Survey, layout: Layout) -> str | None:
    free = [name for name in survey.columns if _is_free(survey, layout, name)]
    free = [name for name in free if name not in survey.kept.values() or plain(name) == "gold"]
    allowed = names.GOLD | {"label", "answer", "class", "standard", "ground"}
    spelled = [
        n for n in free if names.has(n, names.GOLD - {"true"}) and set(names.words_of(n)) <= allowed
    ]
    return next(iter(names.ranked(free, "gold") or spelled), None)


def annotator_column(survey: Survey, layout: Layout) -> tuple[str | None, bool]:
    """The column, and whether it surely names who gave each row's answers."""
    if survey.annotators:
        column = survey.columns[survey.annotators[0]]
        return column.name, not holds_lists(column)
    spare = [each for each in survey.spare(layout) if _is_free(survey, layout, each.name)]
    spare = [each for each in spare if survey.is_of_an_answer(each.name)]
    if (key := f"{survey.grid.answers_at}.{KEY}") in survey.columns:
        return key, True
    spare = [each for each in spare if not _counts_people(survey, each)]
    usual = names.ranked([each.name for each in spare], "annotator")
    sure = [e for e in spare if names.names_a(e.name, names.ANNOTATOR) or plain(e.name) in _BY]
    judges = [
        e for e in spare if e.has(names.ANNOTATOR) and e.has(_MODEL) and not e.has(names.ANSWER)
    ]
    possible = [each for each in judges if not each.is_constant]
    possible += [each for each in spare if names.names_a(each.name, names.MAYBE_ANNOTATOR)]
    possible += [each for each in spare if plain(each.name) in _ON_FORMS]
    for group in (sure, possible):
        group.sort(key=lambda each: usual.index(each.name) if each.name in usual else len(usual))
        for column in group:
            is_usual = plain(column.name) == "annotator"
            if (
                (is_usual or not column.is_prose)
                and not holds_lists(column)
                and not _votes(survey, layout, column)
            ):
                return column.name, group is sure
    return None, False


def _is_free(survey: Survey, layout: Layout, name: str) -> bool:
    flagged = [*survey.annotators, *survey.wide, survey.text, *survey.settings.questions]
    is_label = survey.label is not None and survey.find(survey.label) == name
    return name not in layout.used and name not in flagged and not is_label


def _counts_people(survey: Survey, column: Profile) -> bool:
    """Whether it is `annotators` with their number, in a table with a row per item."""
    if not (column.name.lower().endswith("s") and column.has(names.ANNOTATOR) and column.is_whole):
        return False
    return any(each.is_unique for each in survey.profiles(names.ranked(survey.columns, "item")))


def _is_commented_on(survey: Survey, column: Profile, prose: list[Profile]) -> bool:
    """Whether a column called `comment` is what people labelled, and not their remark on it."""
    order = list(survey.columns)
    before = order[: order.index(column.name)]
    follows_answer = bool(names.ranked(before, "label")) and len(before) > 1
    is_alone = all(each is column for each in prose)
    return column.filled > 0.9 * len(survey.grid) and is_alone and not follows_answer


def _holds_labels(survey: Survey, column: Profile) -> bool:
    """Whether its sentences are a form's long answers, which other columns have too."""
    if plain(column.name) in ("label", "annotator") or (
        column.has(names.ANSWER) and not column.is_free_text
    ):
        return True
    others = (
        each for each in survey.columns.values() if each is not column and each.distinct <= 12
    )
    return column.distinct <= 12 and any(column.share_among(each.labels) > 0.5 for each in others)


def holds_lists(column: Profile) -> bool:
    lists = split_votes(column.sample)
    is_plural = names.words_of(column.name)[-1:] != () and names.words_of(column.name)[-1].endswith(
        "s"
    )
    is_bracketed = all(cell.startswith("[") for cell in column.sample)
    several = sum(len(each) > 1 for each in lists)
    if is_plural and is_bracketed:  # the voters of one label may be few
        return several > 0 or column.filled < len(column.cells.codes)
    return (is_plural or is_bracketed) and 2 * several > len(lists)


def _votes(survey: Survey, layout: Layout, column: Profile) -> bool:
    """In a wide table, a column called `coder` or `reviewer` holds that person's labels."""
    if names.is_identifier(column.name) or column.has(frozenset(("name", "email"))):
        return False
    others = [each for each in survey.may_answer(layout) if each is not column]
    if names.ranked([each.name for each in others], "label") and plain(column.name) in (
        "annotator",
        "worker",
    ):
        return False
    ids = survey.profiles(
        layout.item or names.ranked(survey.columns, "item")[:1] or filter(None, [layout.text])
    )
    is_one_row_each = all(each.distinct > 0.9 * len(survey.grid) > 1 for each in ids)
    is_alike = any(
        2 * len(column.labels.keys() & each.labels.keys()) > len(column.labels) for each in others
    )
    has_label = bool(names.ranked([each.name for each in others], "label"))
    return (
        is_alike
        and is_one_row_each
        and (bool(ids) or not column.is_numeric)
        and not (has_label and column.is_numeric)
    )
