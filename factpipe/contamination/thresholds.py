"""The threshold of each metric, and where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from pydantic import BaseModel

from factpipe.config import Config
from factpipe.home import Home
from factpipe.progress import log
from factpipe.saved import read_saved

_FORMAT = 1


class Calibrated(BaseModel):
    threshold: float
    accuracies: list[float]
    """At each threshold of the sweep."""
    setup: str
    """What made the scores. Under another extractor or embedder, the threshold does not hold."""
    snapshot: str
    sheet: str
    sheet_sha256: str
    day: date
    labelled: int
    raters: int
    agreement: float
    kappa: float | None

    @property
    def source(self) -> str:
        return f"calibrated on {self.labelled} labels of {self.snapshot}, from {self.sheet} ({self.day})"


class CalibrationFile(BaseModel):
    format: int = _FORMAT
    metrics: dict[str, Calibrated] = {}

    @classmethod
    def read(cls, home: Home) -> "CalibrationFile":
        return read_saved(home.calibration, cls) if home.calibration.exists() else cls()


def setup_of(metric: str, config: Config) -> str:
    names = [config.contamination.extractors[0], metric.removeprefix("cosine-")]
    return " + ".join(
        f"{m.public_name} {m.embedding_prompt or ''}".strip() if (m := config.models.get(n)) else n for n in names
    )


@dataclass(frozen=True)
class Thresholds:
    """The config's come first, then the calibrated ones, then the defaults."""

    own: Mapping[str, float] = field(default_factory=dict)
    calibrated: Mapping[str, Calibrated] = field(default_factory=dict)
    strict: bool = False

    @classmethod
    def load(cls, home: Home, config: Config) -> "Thresholds":
        own, valid = config.contamination.thresholds, {}
        for metric, found in CalibrationFile.read(home).metrics.items():
            if found.setup != setup_of(metric, config):
                log.warning("The threshold of %s was calibrated for %s, and so is not used.", metric, found.setup)
            elif metric not in own:
                valid[metric] = found
        return cls(own, valid, config.contamination.strict)

    def of(self, metric: str) -> float:
        if metric in self.calibrated:
            return self.calibrated[metric].threshold
        return self.own.get(metric, 0.25 if metric.startswith("meteor") else 0.5)

    def source(self, metric: str) -> str:
        if metric in self.calibrated:
            return self.calibrated[metric].source
        return "factpipe.toml" if metric in self.own else "uncalibrated default"

    def recipe(self) -> dict[str, object]:
        calibrated = {
            metric: found.model_dump(mode="json", exclude={"accuracies"}) for metric, found in self.calibrated.items()
        }
        return {"own": dict(self.own), "calibrated": calibrated, "strict": self.strict}
