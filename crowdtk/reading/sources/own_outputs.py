"""Outputs that lie in an input folder, which a later run must not take for an annotator's file.

A consensus in CoNLL looks like anyone's answers, so a hidden file beside it holds its checksum.
"""

from pathlib import Path

_BLOCK_BYTES = 1 << 20


def marker(path: Path) -> Path:
    return path.with_name(f".{path.name[:200]}.crowdtk")


def checksum(path: Path) -> bytes:
    from hashlib import sha256

    digest = sha256()
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest().encode()


def is_own_output(path: Path) -> bool:
    """Whether crowdtk wrote the file, and nobody has changed it since."""
    return marker(path).is_file() and marker(path).read_bytes() == checksum(path)
