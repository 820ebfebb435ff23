"""`raw_archive`: detect the source, land its tables and record what was read."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from factpipe.config import as_json
from factpipe.project import Project
from factpipe.schema.records.archive import ArchiveFile
from factpipe.schema.tables import ARCHIVE_FILES, DROPPED, IMAGES, ITEMS
from factpipe.sources.base import FilesByRole, LandedArchive, Staging
from factpipe.sources.images import are_unchanged, land_images
from factpipe.sources.registry import detect_source
from factpipe.sources.supplied_evidence import land_evidence
from factpipe.stages.damage import damage
from factpipe.stages.freshness import newest_day
from factpipe.stages.plan import RAW, Built, Job, Scope
from factpipe.util.errors import InputError
from factpipe.util.hashing import hash_file
from factpipe.util.progress import log
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import Output, Rows, SnapshotStore
from factpipe.warehouse.validation import InvalidSliceError, prepare_validation

_VERSION = 1


def land_archive(project: Project, scope: Scope) -> Built:
    store = SnapshotStore(project.home, scope.snapshot)
    stored = store.manifest().get(RAW)
    path = scope.path or project.home.drops().get(scope.snapshot) or _last_path(stored)
    if path is None:
        if stored:
            return Built([stored])
        raise InputError(
            f'Nothing is known of the snapshot "{scope.snapshot}". Put its archive in {project.home.inbox}, '
            "or give `path` in the run's config."
        )
    # A source that was named once stays, so that a run from the UI reads the same files alike.
    is_same_input = stored and stored.facts["path"] == str(path)
    named = scope.source or (stored.facts.get("named") if stored and is_same_input else None)
    source, found = detect_source(path, named)
    roles = {role: files for role, files in found.items() if role != "unread"}
    reading = project.config.reading
    # Hashing runs beside the landing, unless its result may make the landing needless.
    with ThreadPoolExecutor(2) as beside, project.home.scratch() as scratch:
        files = beside.submit(_describe, path, roles)

        def job() -> Job:
            hashes = {file.name: file.sha256 for file in files.result()}
            return Job.of(RAW, _VERSION, [], files=hashes, source=source.name, reading=as_json(reading))

        if stored and stored.recipe == job().recipe and are_unchanged(stored.facts["images"]):
            return Built([stored])
        beside.submit(prepare_validation)
        if unread := found.get("unread"):
            log.warning("These files are not read as %s: %s.", source.name, ", ".join(f.name for f in unread[:8]))
        landed = source.land(roles, Staging(scope.snapshot, scratch), reading)
        land_evidence(roles["evidence"], reading, landed)
        images, image_hashes = land_images(_image_names(landed), path, [f.path.parent for f in roles.get("items", ())])
        facts: dict[str, Any] = {
            "source": source.name,
            "path": str(path),
            "named": named,
            "labels": list(landed.labels),
        }
        faults = list(
            damage(project.home, scope.snapshot, source.name, landed.tables, project.config.refresh.max_shrink)
        )
        if faults and scope.refuse_damaged:
            cause = f"{scope.snapshot} was not taken: {'; '.join(faults)}. If that is right, run it by hand."
            raise InvalidSliceError("feed_is_intact", cause)
        for fault in faults:
            log.warning("In %s, %s.", scope.snapshot, fault)
        facts |= {"damage": faults, "newest": newest_day(landed.tables), "in_inbox": path.parent == project.home.inbox}
        output = Output(
            {**landed.tables, IMAGES: images, ARCHIVE_FILES: files.result(), DROPPED: landed.dropped},
            rows_in=landed.rows_read,
            rows_kept=sum(map(_row_count, landed.tables.values())),
            facts=facts | {"images": image_hashes},
        )
        entry = store.publish(*job(), output)
    if stored and (before := stored.facts["path"]) != str(path):
        log.warning('The snapshot "%s" came from %s, and now comes from %s.', scope.snapshot, before, path)
    return Built([entry], rebuilt=1)


def _image_names(landed: LandedArchive) -> list[str]:
    items = landed.tables.get(ITEMS)
    return (
        list(pq.read_table(items, columns=["images"])["images"].combine_chunks().flatten().to_pylist()) if items else []
    )


def _row_count(rows: Rows) -> int:
    return int(pq.read_metadata(rows).num_rows) if isinstance(rows, Path) else len(rows)


def _last_path(stored: Entry | None) -> Path | None:
    path = stored and Path(stored.facts["path"])
    return path if path and path.exists() else None


def _describe(root: Path, roles: FilesByRole) -> list[ArchiveFile]:
    held: dict[Path, dict[str, None]] = {}
    for role, files in roles.items():
        for file in files:
            held.setdefault(file.path, {})[role] = None
    with ThreadPoolExecutor(4) as pool:
        hashes = list(pool.map(hash_file, held))
    return [
        ArchiveFile(
            name=path.relative_to(root).as_posix() if root.is_dir() else path.name,
            role=", ".join(held[path]),
            bytes=path.stat().st_size,
            sha256=sha256,
        )
        for path, sha256 in zip(held, hashes, strict=True)
    ]
