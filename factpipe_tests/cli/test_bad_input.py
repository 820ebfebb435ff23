import zipfile

import pytest

from factpipe_tests.support.archives import NOTE_COLUMNS, ingest, note, table, write_archive

NOTES = [note(number) for number in range(6)]


def rewrite(folder, notes=NOTES, columns=NOTE_COLUMNS, name="notes-00000.tsv"):
    (folder / name).write_text(table(notes, columns))


def truncate_zip(folder):
    with zipfile.ZipFile(packed := folder / "notes-00000.zip", "w") as archive:
        archive.write(folder / "notes-00000.tsv", "notes-00000.tsv")
    (folder / "notes-00000.tsv").unlink()
    packed.write_bytes(packed.read_bytes()[:-60])


FAULTS = {
    "no status table (noteStatusHistory-00000.tsv)": lambda folder: (folder / "noteStatusHistory-00000.tsv").unlink(),
    "notes-00000.zip is cut short": truncate_zip,
    "notes-00000.tsv, line 1: the column tweetId is missing": lambda folder: rewrite(
        folder, columns=[name for name in NOTE_COLUMNS if name != "tweetId"]
    ),
    'notes-00000.tsv, line 3: tweetId "1.78317E+18" has lost digits': lambda folder: rewrite(
        folder, [note(0), note(1, tweetId="1.78317E+18")]
    ),
    'line 2: tweetId "1783171851818000000" has lost digits': lambda folder: rewrite(
        folder, [note(n, tweetId=1783171851818000000 + n * 10_000) for n in range(6)]
    ),
    "shard 00001 of that table is not": lambda folder: rewrite(folder, name="notes-00002.tsv"),
    "a status for none of the notes": lambda folder: rewrite(folder, [note(50)]),
    "notes-00000.tsv is empty": lambda folder: (folder / "notes-00000.tsv").write_text(""),
    'evidence.csv, line 2: "soon" is not a date': lambda folder: (folder / "evidence.csv").write_text(
        "text,date\na,soon"
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_archive_gets_one_message_and_changes_nothing(cli, tmp_path, message):
    folder = write_archive(tmp_path / "drop", NOTES, posts=[])
    ingest(cli, folder, snapshot="drop")
    manifest = (cli.home.data / "drop" / "manifest.json").read_bytes()
    FAULTS[message](folder)
    result = cli("run", folder, exit_code=2)
    assert message in result.stderr
    assert (len(result.stderr.splitlines()), result.stdout) == (1, "")
    assert (cli.home.data / "drop" / "manifest.json").read_bytes() == manifest
    assert cli.value("SELECT count(*) FROM notes") == 6


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[model.mine]\nprovider = "openai"', "A model's section is [models.NAME]"),
        ('[models.m]\nprovider = "openai"\nmodel = "x"\nusd_per_million = 2', "give both prices"),
        ('curation = "mine"', "curation is a section, [curation]"),
        ('langauges = ["en"]', 'unknown key "langauges". Did you mean "languages"?'),
        ("[selection]\nsinse = 2025-01-01", 'unknown key "selection.sinse". Did you mean "since"?'),
        ("since = 2025-01-01", "It belongs under [selection]"),
        ('[selection]\nlanguages = ["en"]', "It belongs at the top"),
        ('[models.m]\nprovider = "local"\nmodle = "x"', 'Did you mean "model"?'),
        ('domains = ["politcs"]', 'Did you mean "politics"?'),
        ('languages = ["english"]', "is not a language code"),
        (
            '[systems.s]\nkind = "closed_book"',
            'systems.s.kind: "closed_book" is not known. Did you mean "closed-book"?',
        ),
        ('[systems.s]\nkind = "closed-book"\nmodel = "mine"', "there is no [models.mine]"),
        ('[systems.s]\nkind = "majority"\ntop_k = 3', "systems.s.top_k"),
        ("[selection]\nsince = 2025-02-01\nuntil = 2025-01-01", "is after until"),
        ("seed = \n", "line 1"),
    ],
)
def test_a_config_mistake_names_its_file_and_key(cli, tmp_path, toml, message):
    cli.configure(toml)
    error = cli("run", tmp_path, exit_code=2).stderr
    assert message in error
    assert "factpipe.toml" in error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--snapshot", "a|b"], "cannot name a snapshot"),
        (["--snapshot", "../up"], "cannot name a snapshot"),
        (["--domain", "finanse"], 'Did you mean "finance"?'),
        (["--system", "closedbook"], 'Did you mean "closed-book"?'),
        ([], "is no archive that factpipe reads"),
    ],
)
def test_a_wrong_argument_is_told_before_any_work(cli, tmp_path, flags, message):
    assert message in cli("run", tmp_path, *flags, exit_code=2).stderr
    assert not cli.home.root.exists()
