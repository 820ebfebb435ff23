"""The Dagster code location. `defs` is made on first use, since its code versions follow the home's config."""

import gc
from functools import cache
from importlib import import_module
from typing import Any


@cache
def __getattr__(name: str) -> Any:
    if name == "Factpipe":
        return import_module("factpipe.defs.resource").Factpipe
    if name == "defs":
        # Each run starts a process. The libraries create millions of lasting objects, and scanning them is slow.
        gc.set_threshold(100_000)
        return import_module("factpipe.defs.definitions").load_definitions()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return ["Factpipe", "defs"]
