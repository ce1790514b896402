"""Saving a model, and loading one of any format."""

from pathlib import Path

from crowdtk.errors import DataError, Source
from crowdtk.models.schema import InconsistentError, Place, UnknownPartError, require
from crowdtk.store import format2
from crowdtk.store.container import UPGRADE, read_container, write_container
from crowdtk.store.format3 import MODEL
from crowdtk.store.model import SavedModel
from crowdtk.text.tokens import TOKENISER_VERSION


def save_model(model: SavedModel, path: str | Path | None) -> None:
    """Write the file whole or not at all. The same model gives the same bytes."""
    write_container(MODEL.dump(model), path)


def load_model(path: str | Path) -> SavedModel:
    """Read and check a model file. Nothing in it is ever run."""
    source = Source(str(path))
    try:
        version, plain = read_container(path)
        if version == 1:
            from crowdtk.store import format1  # it loads the models of several tasks

            plain = format1.migrated(plain)
        if version <= 2:
            plain = format2.migrated(plain)
        model: SavedModel = MODEL.load(plain, Place("model", {}))
        _check(model)
    except UnknownPartError as error:
        raise DataError(f"this release does not know {error}", UPGRADE, source) from None
    except InconsistentError as error:
        raise DataError(f"the model is inconsistent: {error}", "train it again", source) from None
    return model


def _check(model: SavedModel) -> None:
    """That the parts fit together, before any of them meets the user's data."""
    if model.tokeniser != TOKENISER_VERSION:
        raise UnknownPartError(f"version {model.tokeniser} of the tokeniser")
    names = [each.question for each in model.questions]
    require(bool(names), "it has no question")
    require(len(names) == 1 or len(set(names) - {None}) == len(names), "a question is repeated")
    for question in model.questions:
        require(bool(question.label_names), "it has no labels")
        for each in (question.label_names, question.annotators):
            require(len(set(each)) == len(each), "a name is repeated")
        question.check()
