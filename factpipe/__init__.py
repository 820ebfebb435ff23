"""Fresh fact-checking benchmarks from raw archives, with contamination-scored leaderboards."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from factpipe.api import FactpipeHome, IncompleteRunError, RunResults, evaluate, open_home, verify_release
    from factpipe.contamination.api import contamination_score, meteor
    from factpipe.scoring.comparison import Comparison, compare
    from factpipe.scoring.hot_claims import hcpi
    from factpipe.scoring.verdicts import parse_verdict
    from factpipe.systems.custom import Case
    from factpipe.util.errors import FactpipeError, InputError

__version__ = "0.2.0"
__all__ = [
    "Case",
    "Comparison",
    "FactpipeError",
    "FactpipeHome",
    "IncompleteRunError",
    "InputError",
    "RunResults",
    "compare",
    "contamination_score",
    "evaluate",
    "hcpi",
    "meteor",
    "open_home",
    "parse_verdict",
    "verify_release",
]

# Imported on first use, so that `factpipe --help` does not wait for NumPy and NLTK.
_MODULES = {
    **dict.fromkeys(("FactpipeHome", "IncompleteRunError", "RunResults", "open_home", "verify_release"), "api"),
    "Case": "systems.custom",
    "Comparison": "scoring.comparison",
    "FactpipeError": "util.errors",
    "InputError": "util.errors",
    "compare": "scoring.comparison",
    "contamination_score": "contamination.api",
    "evaluate": "api",
    "hcpi": "scoring.hot_claims",
    "meteor": "contamination.api",
    "parse_verdict": "scoring.verdicts",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'factpipe' has no attribute {name!r}")
    return getattr(import_module(f"factpipe.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
