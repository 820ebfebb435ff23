import random
import shutil

import factpipe
from factpipe.warehouse import sharing
from factpipe_tests.support.archives import HELPFUL, build, ingest, note, post_id, write_archive
from factpipe_tests.support.cli import Cli
from factpipe_tests.support.hosted_home import config_for, content

WORDS = "pier dock ferry toll crane barge anchor quay pilot buoy harbour lantern rope tide sail hull net gull".split()
STATUSES = [HELPFUL, "NEEDS_MORE_RATINGS"]


def drops(seed, count):
    """Each adds notes, deletes some, changes statuses, and may bring a deleted one back."""
    rng, notes, deleted = random.Random(seed), {}, {}
    for _ in range(count):
        for number in range(first := len(notes) + len(deleted), first + (rng.randrange(4) if notes else 24)):
            text = f"The {' and the '.join(rng.sample(WORDS, 4))} were closed, the office says."
            notes[number] = note(number, summary=text, currentStatus=rng.choice(STATUSES))
        if deleted and rng.random() < 0.5:
            notes.update([deleted.popitem()])
        deleted |= {number: notes.pop(number) for number in rng.sample(sorted(notes), rng.randrange(3))}
        for number in rng.sample(sorted(notes), 2):
            notes[number] = notes[number] | {"currentStatus": rng.choice(STATUSES)}
        posts = [
            {"id": post_id(n), "text": f"It is said: {own['summary'][::-1]}", "lang": "en"} for n, own in notes.items()
        ]
        yield rng.sample(list(notes.values()), len(notes)), posts


def rows_of(cli, snapshot):
    home = factpipe.open_home(cli.home.root)
    found = {
        view: sorted(map(repr, home.results(snapshot).table(view).rows())) for view in ("posts", "dropped", "funnel")
    }
    return found | {key: rows for key, rows in content(cli.home).items() if key[1] == snapshot}


def test_each_drop_equals_what_an_empty_home_makes_of_it_and_outlives_the_others(cli, provider, tmp_path, monkeypatch):
    monkeypatch.setattr(sharing, "_MOST_FILES", 3)
    cli.configure(config_for(provider))
    expected = {}
    for number, drop in enumerate(drops(0, 5)):
        archive, empty = write_archive(tmp_path / f"in{number}", *drop), Cli(tmp_path / f"empty{number}")
        empty.configure(config_for(provider))
        for own in (cli, empty):
            build(own, archive, snapshot=f"d-{number}", until=None if number == 4 else "extracted_claims")
        expected[f"d-{number}"] = rows_of(empty, f"d-{number}")
    assert {name: rows_of(cli, name) for name in expected} == expected
    last = factpipe.open_home(cli.home.root).results("d-4").entries
    shared = {name for entry in last for name, table in entry.tables.items() if table.shared}
    assert shared >= {"notes", "note_statuses", "posts", "candidates"}

    cli("backup", tmp_path / "copy")
    assert max(path.stat().st_nlink for path in (tmp_path / "copy").glob("data/d-4/raw_archive/*")) > 1
    shutil.rmtree(cli.home.data / "d-0")
    cli("gc", "--snapshot", "d-1", "--snapshot", "d-3")
    assert {name: rows_of(cli, name) for name in ("d-2", "d-4")} == {name: expected[name] for name in ("d-2", "d-4")}


def test_the_same_archive_under_a_new_name_stores_no_row_again(cli, tmp_path):
    notes, posts = next(drops(1, 1))
    archive, count = write_archive(tmp_path / "in", notes, posts), len(notes)
    for name in ("a", "b"):
        ingest(cli, archive, snapshot=name)
    own = [path.name.split("-")[0] for path in cli.home.data.glob("b/**/*.parquet") if path.stat().st_nlink == 1]
    assert own == ["archive_files"]
    assert cli.rows("SELECT snapshot, count(*) FROM notes GROUP BY 1 ORDER BY 1") == [("a", count), ("b", count)]
