"""Lands the image files that claims name, so that the home holds all that a system is shown."""

import base64
import binascii
from collections.abc import Iterable, Sequence
from pathlib import Path

from factpipe.models.messages import MAX_IMAGE_BYTES, Image
from factpipe.schema.records.archive import ClaimImage
from factpipe.util.errors import InputError
from factpipe.util.hashing import hash_file


def land_images(names: Iterable[str], root: Path, folders: Sequence[Path]) -> tuple[list[ClaimImage], dict[str, str]]:
    """With each file's hash, by its path. A name is looked for in `folders`, and a link is left to the crawler."""
    images, hashes = [], {}
    for name in sorted({name for name in names if not name.startswith(("http://", "https://"))}):
        if name.startswith("data:"):
            content = _decoded(name)
        else:
            path = _found(name, root, folders)
            with path.open("rb") as file:
                content = file.read(MAX_IMAGE_BYTES + 1)
            hashes[str(path)] = hash_file(path)
        try:
            images.append(ClaimImage(name=name, **dict(Image.of(content))))
        except ValueError as error:
            raise InputError(f'{root}: the image "{name[:80]}" {error}.') from None
    return images, hashes


def are_unchanged(hashes: dict[str, str]) -> bool:
    return all(Path(path).is_file() and hash_file(Path(path)) == was for path, was in hashes.items())


def _decoded(address: str) -> bytes:
    try:
        return base64.b64decode(address.partition(",")[2])
    except (binascii.Error, ValueError):
        return b""


def _found(name: str, root: Path, folders: Sequence[Path]) -> Path:
    """Inside the input only: a stranger's table must not get this machine's pictures sent to a provider."""
    inside = (root if root.is_dir() else root.parent).resolve()
    for folder in (*folders, inside):
        path = (folder / name.replace("\\", "/").replace("\0", "")).resolve()
        if path.is_relative_to(inside) and len(name) < 1_000 and path.is_file():
            return path
    raise InputError(
        f'{root}: the image "{name[:200]}" is not a file inside {inside}. Put it there, or clear the cell.'
    )
