import json
import shutil

from factpipe_tests.support.archives import (
    DAY,
    HELPFUL,
    NEW_YEAR_2025,
    ingest,
    note,
    note_id,
    post_id,
    real_data,
    write_archive,
)


def fates(cli):
    found = dict(cli.rows("SELECT item_id, reason FROM dropped UNION ALL SELECT item_id, 'kept' FROM candidates"))
    return [found[item_id] for item_id in sorted(found)]


def test_each_rule_drops_with_its_own_reason(cli, tmp_path):
    notes = [
        note(1, tweetId=post_id(2)),
        note(2),
        note(3, tweetId=post_id(2), currentStatus="NEEDS_MORE_RATINGS"),
        note(4, currentStatus=None),
        note(5, currentStatus=""),
        note(6, classification="NOT_MISLEADING"),
        note(7, tweetId=post_id(8)),
        note(8, isMediaNote=1),
        note(9, createdAtMillis=-1),
        note(10, currentStatus=HELPFUL.lower()),
    ]
    ingest(cli, write_archive(tmp_path / "drop", notes))
    assert fates(cli) == [
        "newer_note_on_post", "kept", "not_helpful", "no_status", "no_status",
        "not_misleading", "newer_note_on_post", "media_note", "undated", "kept",
    ]  # fmt: skip
    withheld = cli.value(f"SELECT withheld FROM candidates WHERE item_id = '{note_id(2)}'")
    assert withheld == [row["summary"] for row in notes[:3]]


def test_the_window_holds_both_days_whole_in_utc(cli, tmp_path):
    cli.configure("[selection]\nsince = 2025-01-01\nuntil = 2025-01-02")
    offsets = [-1, 0, 2 * DAY - 1, 2 * DAY]
    notes = [note(number, createdAtMillis=NEW_YEAR_2025 + offset) for number, offset in enumerate(offsets)]
    ingest(cli, write_archive(tmp_path / "drop", notes))
    assert fates(cli) == ["outside_window", "kept", "kept", "outside_window"]
    assert cli.value("SELECT max(date) FROM candidates") == "2025-01-02T23:59:59.999000"


def test_a_status_can_be_required_to_have_settled(cli, tmp_path):
    archive = write_archive(tmp_path / "drop", [note(1), note(9, lockedStatus=HELPFUL), note(10)])
    cli.configure("[selection]\nmin_status_days = 7")
    ingest(cli, archive)
    assert fates(cli) == ["kept", "kept", "status_too_recent"]
    cli.configure("[selection]\nrequire_locked = true")
    ingest(cli, archive)
    assert fates(cli) == ["status_not_locked", "kept", "status_not_locked"]


def test_a_status_of_unknown_age_is_not_dropped_silently(cli, tmp_path, caplog):
    in_seconds = note(2, timestampMillisOfCurrentStatus=NEW_YEAR_2025 // 1000)
    cli.configure("[selection]\nmin_status_days = 7")
    ingest(cli, write_archive(tmp_path / "drop", [note(1), in_seconds, note(10)]))
    assert fates(cli) == ["kept", "status_too_recent", "status_too_recent"]
    assert "no time in milliseconds for 1 helpful notes" in caplog.text


def test_limits_apply_per_language_and_a_smaller_sample_lies_inside_a_larger(cli, tmp_path):
    spanish = note(30, summary="El puerto de la ciudad no está cerrado al tráfico.")
    archive = write_archive(tmp_path / "drop", [*map(note, range(20)), spanish])
    samples = []
    for limit in (3, 6):
        ingest(cli, archive, limit)
        samples.append(set(cli.rows("SELECT item_id FROM candidates")))
    assert [len(sample) for sample in samples] == [4, 7]
    assert samples[0] < samples[1]
    cli.configure("[selection]\nmin_per_language = 2\nmax_per_language = 5")
    ingest(cli, archive)
    assert cli.rows("SELECT reason, count(*) FROM dropped GROUP BY 1 ORDER BY 1") == [
        ("language_maximum", 15),
        ("language_too_small", 1),
    ]


def test_posts_come_from_api_pages_flat_lines_and_tables(cli, tmp_path):
    long_post = {"id": post_id(1), "text": "cut…", "note_tweet": {"text": "The whole &amp; long text"}}
    pages = [{"data": [long_post], "errors": [{"value": "5"}]}, {"errors": []}, {"id": int(post_id(2)), "text": "flat"}]
    archive = write_archive(tmp_path / "drop", [note(1)], pages)
    (archive / "tweets.csv").write_text(f'Tweet ID,full_text\n{post_id(3)},"two\n5,946 lines"\n')
    ingest(cli, archive)
    assert cli.rows("SELECT post_id, text FROM posts ORDER BY 1") == [
        (post_id(1), "The whole & long text"),
        (post_id(2), "flat"),
        (post_id(3), "two\n5,946 lines"),
    ]


def test_real_twarc_pages_load_and_the_cut_line_is_dropped(cli, tmp_path):
    archive = write_archive(tmp_path / "drop", [note(1)])
    shutil.copytree(real_data("posts-formats"), archive, dirs_exist_ok=True)
    expected = set()
    for line in (line for path in archive.glob("*.jsonl") for line in path.read_text().splitlines()):
        if line.endswith("}") and (data := json.loads(line).get("data")):
            expected |= {(post["id"],) for post in (data if isinstance(data, list) else [data])}
    ingest(cli, archive)
    assert set(cli.rows("SELECT post_id FROM posts")) == expected
    assert cli.value("SELECT count(*) FROM dropped WHERE reason = 'broken_post_row'") == 1
