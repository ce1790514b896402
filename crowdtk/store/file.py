"""Saving a model, and loading one of any format."""

from pathlib import Path

from crowdtk.errors import DataError, Source
from crowdtk.models.schema import InconsistentError, Place, UnknownPartError
from crowdtk.store import format1
from crowdtk.store.consistency import check
from crowdtk.store.container import UPGRADE, read_container, write_container
from crowdtk.store.format2 import MODEL
from crowdtk.store.model import SavedModel


def save_model(model: SavedModel, path: str | Path | None) -> None:
    """Write the file whole or not at all. The same model gives the same bytes."""
    write_container(MODEL.dump(model), path)


def load_model(path: str | Path) -> SavedModel:
    """Read and check a model file. Nothing in it is ever run."""
    source = Source(str(path))
    try:
        version, plain = read_container(path)
        if version == 1:
            plain = format1.migrated(plain)
        model: SavedModel = MODEL.load(plain, Place("model", {}))
        check(model)
    except UnknownPartError as error:
        raise DataError(f"this release does not know {error}", UPGRADE, source) from None
    except InconsistentError as error:
        raise DataError(f"the model is inconsistent: {error}", "train it again", source) from None
    return model
