"""Reading only a drop's new lines gives what reading all of them does."""

import os
import random

import pytest

from factpipe import open_home
from factpipe.sources.files import blocks
from factpipe.sources.files.known_lines import KnownLines, split_lines
from factpipe.warehouse.slices import RAW
from factpipe.warehouse.store import SnapshotStore
from factpipe_tests.support.archives import NOTE_COLUMNS, ingest, note, table, write_archive
from factpipe_tests.support.cli import Cli

NOTES = [note(number) for number in range(30)]


def landed(cli, snapshot):
    views = ("notes", "candidates", "dropped")
    rows = [cli.rows(f"FROM {view} WHERE snapshot = '{snapshot}' ORDER BY ALL") for view in views]
    return rows, SnapshotStore(cli.home, snapshot).manifest().get(RAW).rows_in


@pytest.fixture
def parsed(monkeypatch):
    """How many lines each block gave to the parser."""
    counts, parse = [], blocks._parse_with_arrow
    monkeypatch.setattr(
        blocks, "_parse_with_arrow", lambda lines, *rest: counts.append(len(lines)) or parse(lines, *rest)
    )
    return counts


def edited(lines, rng, number):
    def line(own, **changes):
        return table([note(own, **changes)], NOTE_COLUMNS).split("\n", 1)[1]

    additions = [
        line(number),
        line(number, summary='"It opens a quote &amp; never ends it'),
        line(number, summary='"It runs\nover two lines."'),
        line(number, createdAtMillis="yesterday"),
        line(number, tweetId="none"),
        line(rng.randrange(30), summary=f"Rewritten on day {number}."),
        rng.choice(lines),
        "123\ttoo short\n",
        "\n",
        "\n" + line(number).replace("\n", "\r") + line(number + 20),
        "\t" * 6 + "\n",
        table([], NOTE_COLUMNS),
    ]
    lines = [own for own in lines if rng.random() > 0.05]
    lines = [own.replace("AUTHOR", "WRITER") if rng.random() < 0.1 else own for own in lines]
    for added in (line(number + 1), *rng.sample(additions, 2)):
        lines.insert(rng.randrange(len(lines)), added)
    return lines


@pytest.mark.parametrize("seed", range(3))
def test_each_drop_equals_a_whole_reading_whatever_its_lines_hold(cli, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 700)
    rng, archive = random.Random(seed), write_archive(tmp_path / "in", [note(number) for number in range(50)])
    header, *sound = table(NOTES, NOTE_COLUMNS).splitlines(keepends=True)
    lines = sound
    for day in range(5):
        lines = edited(rng.choice([sound, lines]), rng, 30 + 2 * day)
        (archive / "notes-00000.tsv").write_text("".join([header, *lines]))
        for own in (cli, empty := Cli(tmp_path / f"empty{day}")):
            ingest(own, archive, snapshot=f"d-{day}")
        assert landed(cli, f"d-{day}") == landed(empty, f"d-{day}")


def test_only_new_lines_are_parsed(cli, tmp_path, parsed):
    ingest(cli, write_archive(tmp_path / "in", NOTES), snapshot="d-1")
    parsed.clear()
    ingest(cli, write_archive(tmp_path / "in", [note(40), *reversed(NOTES[2:])]), snapshot="d-2")
    assert sum(parsed) == 2
    assert cli.value("SELECT count(*) FROM notes WHERE snapshot = 'd-2'") == 29


def test_equal_lines_under_another_header_are_read_anew(cli, tmp_path):
    ingest(cli, archive := write_archive(tmp_path / "in", [own | {"isMediaNote": 1} for own in NOTES]), snapshot="d-1")
    path = archive / "notes-00000.tsv"
    path.write_text(path.read_text().replace("isMediaNote", "isCollaborativeNote"))
    ingest(cli, archive, snapshot="d-2")
    found = cli.rows("SELECT DISTINCT snapshot, media_note, collaborative FROM notes ORDER BY 1")
    assert found == [("d-1", True, None), ("d-2", False, True)]


@pytest.mark.parametrize("cause", ["no hard links", "most rows are gone"])
def test_rows_that_cannot_be_shared_are_stored_whole(cli, tmp_path, monkeypatch, cause):
    ingest(cli, write_archive(tmp_path / "in", NOTES), snapshot="d-1")
    if cause == "no hard links":
        monkeypatch.setattr(os, "link", lambda *paths: os.stat(tmp_path / "nothing"))  # noqa: PTH116
    archive = write_archive(tmp_path / "in", [*NOTES[: 29 if cause == "no hard links" else 9], note(40)])
    for own in (cli, empty := Cli(tmp_path / "empty")):
        ingest(own, archive, snapshot="d-2")
    assert landed(cli, "d-2") == landed(empty, "d-2")
    assert {path.stat().st_nlink for path in cli.home.data.glob("d-2/raw_archive/*")} == {1}


def test_unnoticed_damage_does_not_spread_to_the_next_drop(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("factpipe.warehouse.integrity._SMALL_BYTES", 0)
    ingest(cli, archive := write_archive(tmp_path / "in", NOTES), snapshot="d-1")
    (path,) = cli.home.data.glob("d-1/raw_archive/notes-*")
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"Averil", b"Avaril"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    ingest(cli, archive, snapshot="d-2")
    assert cli.value("SELECT count(*) FROM notes WHERE snapshot = 'd-2' AND contains(text, 'Averil')") == 30


def test_mending_a_drop_that_was_read_in_part_keeps_later_slices_valid(cli, tmp_path, monkeypatch):
    ingest(cli, write_archive(tmp_path / "in", NOTES[1:]), snapshot="d-1")
    ingest(cli, archive := write_archive(tmp_path / "in", NOTES), snapshot="d-2")
    before = SnapshotStore(cli.home, "d-2").manifest().slices["candidates"]
    for path in cli.home.data.glob("*/raw_archive/notes-*"):
        path.unlink()
    monkeypatch.setattr("factpipe.warehouse.store.__version__", "99")
    ingest(cli, archive, snapshot="d-2")
    assert SnapshotStore(cli.home, "d-2").manifest().consistent("candidates") == [before]
    assert cli.value("SELECT count(*) FROM notes WHERE snapshot = 'd-2'") == 30


def test_every_byte_of_a_line_changes_its_hash():
    line = random.Random(0).randbytes(700).replace(b"\n", b" ").replace(b"\x0b", b" ")
    changed = [line[:n] + bytes([line[n] ^ 1]) + line[n + 1 :] for n in range(len(line))]
    lines = split_lines(memoryview(b"\n".join([line, *changed, *(line[:n] for n in range(len(line))), b""])))
    assert KnownLines([]).hashes(lines, None).n_unique() == len(lines) == 2 * len(line) + 1


@pytest.mark.parametrize(
    "version",
    [
        "sources.files.known_lines.__version__",
        "sources.notes.source.CommunityNotes.version",
        "assets.raw_archive.RawArchive.version",
    ],
)
def test_after_an_upgrade_one_drop_is_read_whole_and_the_next_is_not(cli, tmp_path, monkeypatch, parsed, version):
    monkeypatch.setattr("factpipe.sources.notes.landing._SLOW_TO_PARSE", 10)
    ingest(cli, archive := write_archive(tmp_path / "in", NOTES), snapshot="d-1")
    monkeypatch.setattr(f"factpipe.{version}", 99)
    for snapshot, tables in (("d-2", 2), ("d-3", 1)):
        parsed.clear()
        ingest(cli, archive, snapshot=snapshot)
        assert sum(parsed) == tables * len(NOTES)


def test_a_carriage_return_and_an_empty_line_do_not_shift_the_hashes(cli, tmp_path):
    archive = write_archive(tmp_path / "in", NOTES)
    header, *lines = table(NOTES, NOTE_COLUMNS).splitlines(keepends=True)
    odd = [header, lines[0].replace("\n", "\r"), *lines[1:25], "\n", *lines[25:]]
    (archive / "notes-00000.tsv").write_bytes("".join(odd).encode())
    ingest(cli, archive, snapshot="d-1")
    ingest(cli, write_archive(archive, kept := [*NOTES[2:10], *NOTES[11:]]), snapshot="d-2")
    assert cli.rows("SELECT note_id FROM notes WHERE snapshot = 'd-2' ORDER BY 1") == [(own["noteId"],) for own in kept]


def test_an_archive_that_a_later_version_reads_again_keeps_its_place(cli, tmp_path, monkeypatch):
    for name in ("d-1", "d-2"):
        ingest(cli, write_archive(tmp_path / "in", NOTES), snapshot=name)
    monkeypatch.setattr("factpipe.sources.notes.source.CommunityNotes.version", 99)
    ingest(cli, tmp_path / "in", snapshot="d-1")
    assert open_home(cli.home.root).snapshots() == ["d-1", "d-2"]
