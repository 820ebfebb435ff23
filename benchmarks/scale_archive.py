"""Grow a small Community Notes archive to any size, for speed and memory measurements.

Texts are the source's own, repeated with a serial number so that no two are equal. Ids
and times are new. A third of the notes fall in 2025 and about 6% are helpful, as in X's
archive of March 2026. The same arguments always give the same files.

    python benchmarks/scale_archive.py factpipe/demo big-archive --notes 2500000
"""

import argparse
import random
from pathlib import Path

START_2021, START_2025, START_2026 = 1_611_400_000_000, 1_735_689_600_000, 1_767_225_600_000
HELPFUL_SHARE = 0.062
SHARD_ROWS = 2_000_000


def read_table(path: Path) -> tuple[list[str], list[list[str]]]:
    header, *rows = (line.split("\t") for line in path.read_text("utf-8").split("\n") if line)
    return header, rows


def write_shard(source: Path, target: Path, shard: int, serials: range) -> None:
    rng = random.Random(shard)
    note_header, samples = read_table(source / "notes-00000.tsv")
    status_header, _ = read_table(source / "noteStatusHistory-00000.tsv")
    with (
        (target / f"notes-{shard:05}.tsv").open("w", encoding="utf-8") as notes,
        (target / f"noteStatusHistory-{shard:05}.tsv").open("w", encoding="utf-8") as statuses,
    ):
        print(*note_header, sep="\t", file=notes)
        print(*status_header, sep="\t", file=statuses)
        for serial in serials:
            period = (START_2025, START_2026) if serial % 3 == 0 else (START_2021, START_2025)
            created = str(rng.randrange(*period))
            note = dict(zip(note_header, rng.choice(samples), strict=True))
            note |= {
                "noteId": str(1_800_000_000_000_000_001 + serial * 7),
                "noteAuthorParticipantId": f"{rng.getrandbits(256):064X}",
                "tweetId": str(1_700_000_000_000_000_001 + serial * 2 // 3 * 11),
                "createdAtMillis": created,
                "classification": "MISINFORMED_OR_POTENTIALLY_MISLEADING",
                "summary": f"{note['summary']} ({serial})",
            }
            helpful = rng.random() < HELPFUL_SHARE
            status = note | {
                "currentStatus": "CURRENTLY_RATED_HELPFUL" if helpful else "NEEDS_MORE_RATINGS",
                "timestampMillisOfCurrentStatus": created,
            }
            notes.write("\t".join(note[name] for name in note_header) + "\n")
            statuses.write("\t".join(status.get(name, "") for name in status_header) + "\n")


def scale_archive(source: Path, target: Path, notes: int) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for shard, first in enumerate(range(0, notes, SHARD_ROWS)):
        write_shard(source, target, shard, range(first, min(first + SHARD_ROWS, notes)))


def next_day(archive: Path, day: int) -> None:
    """Make it the next day's drop: 0.3% new notes, a tenth of the newest 3% with another status, and 20 deleted."""
    rng, shards = random.Random(day), sorted(archive.glob("notes-*.tsv"))
    total = sum(path.read_bytes().count(b"\n") - 1 for path in shards)
    old = shards[0].read_bytes().splitlines(keepends=True)
    for line in sorted(rng.sample(range(1, len(old)), 20), reverse=True):
        del old[line]
    shards[0].write_bytes(b"".join(old))
    for path in (shards[-1], shards[-1].with_name(shards[-1].name.replace("notes-", "noteStatusHistory-"))):
        header, rows = read_table(path)
        for row in rows[-(total * 3 // 1000) :]:
            ids = dict.fromkeys(("noteId", "tweetId"), 10**10 * day)
            new = [str(int(cell) + ids[name]) if name in ids else cell for name, cell in zip(header, row, strict=True)]
            rows.append(
                [f"{cell} {day}" if name == "summary" else cell for name, cell in zip(header, new, strict=True)]
            )
        for row in rng.sample(rows[-(total * 3 // 100) :], total * 3 // 1000) if "currentStatus" in header else ():
            helpful = rng.random() < HELPFUL_SHARE
            row[header.index("currentStatus")] = "CURRENTLY_RATED_HELPFUL" if helpful else "CURRENTLY_RATED_NOT_HELPFUL"
        path.write_text("".join("\t".join(row) + "\n" for row in (header, *rows)), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--notes", type=int, default=2_500_000)
    args = parser.parse_args()
    scale_archive(args.source, args.target, args.notes)


if __name__ == "__main__":
    main()
