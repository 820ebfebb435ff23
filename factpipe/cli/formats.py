"""Rows on stdout, as a table, CSV or JSON."""

import json
import sys
from collections.abc import Iterable, Sequence
from itertools import islice

from factpipe.cli.terminal import print_table
from factpipe.util.export import json_value, write_csv_rows
from factpipe.util.progress import log

_TABLE_ROWS = 1_000


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], output: str) -> None:
    if output == "csv":
        write_csv_rows(sys.stdout, columns, rows)
    elif output == "json":
        names = _distinct(columns)
        objects = (json.dumps(json_value(dict(zip(names, row, strict=True))), ensure_ascii=False) for row in rows)
        # The first row is fetched before anything is written, so that a query that fails prints nothing.
        sys.stdout.write("[" + next(objects, ""))
        sys.stdout.writelines(",\n " + text for text in objects)
        sys.stdout.write("]\n")
    else:
        shown = list(islice(rows, _TABLE_ROWS + 1))
        print_table(columns, ([f"{v:.4f}" if isinstance(v, float) else v for v in row] for row in shown[:_TABLE_ROWS]))
        if len(shown) > _TABLE_ROWS:
            log.warning("Only the first %d rows are shown. --format csv or json gives all.", _TABLE_ROWS)


def _distinct(columns: Sequence[str]) -> list[str]:
    """A join can repeat a name, and an object would keep only one of the values."""
    return [f"{name}_{n}" if (n := columns[:i].count(name)) else name for i, name in enumerate(columns)]
