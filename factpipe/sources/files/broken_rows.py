"""A few broken rows are dropped with a warning. Many mean that the file is wrong."""

from dataclasses import dataclass, field

from factpipe.sources.files.streams import DataFile
from factpipe.util.errors import InputError
from factpipe.util.progress import log

_ALWAYS_TOLERATED = 20
_TOLERATED_SHARE = 0.05
_NEVER_TOLERATED = 100_000


@dataclass(frozen=True)
class BrokenRow:
    place: str
    """Such as `line 12`."""
    cause: str
    item_id: str | None = None


@dataclass
class BrokenRows:
    file: DataFile
    strict: bool = False
    """For files whose every row counts in a score."""
    rows: list[BrokenRow] = field(default_factory=list)
    rows_read: int = 0

    def add(self, place: str, cause: str) -> None:
        """Note a row that could not be read at all."""
        self.rows_read += 1
        self.reject(place, cause)

    def reject(self, place: str, cause: str, item_id: str | None = None) -> None:
        """Note a row that was read, and counted, and then proved unusable."""
        if self.strict:
            raise InputError(f"{self.file}, {place}: {cause}.")
        self.rows.append(BrokenRow(place, cause, item_id))
        if len(self.rows) > _NEVER_TOLERATED:
            raise self._error(f"Over {_NEVER_TOLERATED:,}")

    def settle(self, good_rows: int) -> None:
        if not self.rows:
            return
        total = good_rows + len(self.rows)
        if not good_rows or len(self.rows) > max(_ALWAYS_TOLERATED, _TOLERATED_SHARE * total):
            raise self._error(f"{len(self.rows):,} of {total:,}")
        first = self.rows[0]
        log.warning(
            "%s, %s: %s. %d of %d rows are broken; they are listed in the view `dropped`.",
            *(self.file, first.place, first.cause, len(self.rows), total),
        )

    def _error(self, how_many: str) -> InputError:
        first = self.rows[0]
        return InputError(
            f"{self.file}, {first.place}: {first.cause}. {how_many} rows are broken, so nothing was loaded."
        )
