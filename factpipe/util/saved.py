"""Reads the versioned JSON files in which a home keeps what its users put in."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from factpipe.util.errors import FactpipeError

Saved = TypeVar("Saved", bound=BaseModel)


def read_saved(path: Path, shape: type[Saved], advice: str = "Restore it, or remove it and import it again.") -> Saved:
    """Read a JSON file as `shape`, whose field `format` defaults to the newest format that this version reads."""
    try:
        stored, newest = json.loads(path.read_bytes()), shape.model_fields["format"].default
        if stored["format"] > newest:
            raise FactpipeError(
                f"{path} has format {stored['format']}, and this factpipe reads up to {newest}. Upgrade factpipe."
            )
        return shape.model_validate(stored)
    except (ValueError, KeyError, TypeError) as error:
        raise FactpipeError(f"{path} is damaged ({str(error).splitlines()[0]}). {advice}") from None
