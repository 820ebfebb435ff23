"""The checks that many assets share."""

from collections.abc import Sequence

import pyarrow.parquet as pq

from factpipe.engine.stage import Check, Finding, State
from factpipe.schema.tables import DROPPED, FAILURES
from factpipe.warehouse.manifest import Entry


def _schema(state: State, entries: Sequence[Entry]) -> Finding:
    files = {state.store.folder / t.file: t.rows for entry in entries for t in entry.tables.values() if t.file}
    faults = []
    for path, rows in files.items():
        try:
            if (found := pq.read_metadata(path).num_rows) != rows:
                faults.append(f"{path} holds {found} rows, and was published with {rows}.")
        except (OSError, ValueError):
            faults.append(f"{path} is missing or damaged.")
    return Finding(faults, {"expectations met": sum(entry.expectations for entry in entries), "files": len(files)})


def _accounting(state: State, entries: Sequence[Entry]) -> Finding:
    counted = [entry for entry in entries if entry.rows_in is not None and entry.rows_kept is not None]
    given, kept = sum(e.rows_in or 0 for e in counted), sum(e.rows_kept or 0 for e in counted)
    dropped, failed = (sum(entry.rows(table.name) for entry in counted) for table in (DROPPED, FAILURES))
    lost = [f"{missing} rows are not accounted for."] if (missing := given - kept - dropped - failed) else []
    return Finding(lost, {"rows in": given, "kept": kept, "dropped": dropped, "failed": failed})


def failed_calls(entries: Sequence[Entry]) -> list[str]:
    """Return a line for each system or model that has failed calls in these slices."""
    failed, lines = [entry for entry in entries if entry.failures], []
    for part in dict.fromkeys(entry.key.part for entry in failed):
        own = [entry for entry in failed if entry.key.part == part]
        where, count = own[0].key._replace(domain=None), sum(entry.failures for entry in own)
        lines.append(f"{where}: {count} calls failed, as with: {own[0].first_failure}")
    return lines


SCHEMA = Check("schema", "Each table met its Great Expectations suite, and its file still holds those rows.", _schema)
ROWS_ACCOUNTED_FOR = Check("rows_accounted_for", "Rows in equal rows kept, dropped and failed.", _accounting)
CALLS_SUCCEEDED = Check(
    "calls_succeeded",
    "No model call failed. The next run tries failed calls again.",
    lambda _, entries: Finding(failed_calls(entries), {"failed calls": sum(entry.failures for entry in entries)}),
)
