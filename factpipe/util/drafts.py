"""Makes a folder appear whole or not at all."""

import glob
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `target` on success. It first clears those that a killed try left."""
    for earlier in target.parent.glob(f".{glob.escape(target.name)}-{'[0-9a-f]' * 8}"):
        shutil.rmtree(earlier, ignore_errors=True)
    draft = target.with_name(f".{target.name}-{uuid.uuid4().hex[:8]}")
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.replace(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
