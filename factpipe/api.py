"""The Python interface. Each method does what the command of its name does, and its keywords are the flags."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import polars as pl

from factpipe.assets import asset_graph
from factpipe.assets.leaderboards import ranked_slices
from factpipe.config import checked_domain, checked_language
from factpipe.config.file import load_config
from factpipe.context import RunContext
from factpipe.engine.build import build_asset, refresh_warehouse
from factpipe.engine.estimate import estimate_frame, estimate_run
from factpipe.engine.graph import RANK
from factpipe.engine.sequence import Sequencer
from factpipe.engine.stage import Scope, Stage
from factpipe.engine.status import SliceStatus, snapshot_status
from factpipe.home import Home, checked_snapshot_name, default_snapshot_name
from factpipe.models.money.spend import read_spend
from factpipe.operations.diff import compare_snapshots
from factpipe.operations.gc import beyond_the_newest, collect
from factpipe.operations.narration import log_spend, narrated_run, summed_up
from factpipe.operations.preflight import check_run, open_context
from factpipe.release.folder import cut_release
from factpipe.release.verify import Verified, verify
from factpipe.review import audit, calibration, submissions
from factpipe.review.audit_sheet import draw_sheet
from factpipe.review.score_files import score_files
from factpipe.review.sheets import write_sheet
from factpipe.schema.tables import HEALTH, LEADERBOARD, PAIRED_TESTS
from factpipe.schema.vocabulary import DOMAINS, TRACKS, Track
from factpipe.scoring.health import failed_checks, verdict
from factpipe.scoring.thresholds import Calibrated
from factpipe.sources.fetch.archives import fetch_archive
from factpipe.util.errors import FactpipeError, InputError, suggest
from factpipe.util.hashing import hash_value
from factpipe.util.progress import log
from factpipe.warehouse.feeds import landed_snapshots
from factpipe.warehouse.manifest import Entry
from factpipe.warehouse.store import SnapshotStore, stored_snapshots
from factpipe.warehouse.views import connect, connect_to

PathLike = str | Path
PRESETS = Path(__file__).with_name("presets")
_EARLIER_DEFAULT = "4f348d87e2b7bb3f"
"""The hash of the config that version 0.1's `init` wrote, which a preset may replace."""


@dataclass(frozen=True)
class RunResults:
    """A snapshot's rows as polars frames, as they stood when this was made."""

    store: SnapshotStore = field(repr=False)
    entries: Sequence[Entry] = field(repr=False)
    estimate: pl.DataFrame | None = None
    """After a dry run: calls, tokens and dollars by stage, task and model."""

    @property
    def snapshot(self) -> str:
        return self.store.snapshot

    def table(self, view: str) -> pl.DataFrame:
        """Return this snapshot's rows of any view, such as `funnel` or `contamination`."""
        spend = [row for row in read_spend(self.store.home) if row["snapshot"] == self.snapshot]
        with connect_to([(self.store, self.entries)], spend) as database:
            if view not in (views := [name for (name,) in database.sql("SHOW TABLES").fetchall()]):
                raise InputError(f'There is no view "{view}". {suggest(view, views)}')
            return pl.DataFrame(database.sql(f"FROM {view}").pl())

    @cached_property
    def leaderboard(self) -> pl.DataFrame:
        """A row per system, language, domain and subset. `all` names a total."""
        return self.table("leaderboard")

    @cached_property
    def claims(self) -> pl.DataFrame:
        return self.table("claims")

    @cached_property
    def predictions(self) -> pl.DataFrame:
        return self.table("predictions")

    @cached_property
    def health(self) -> pl.DataFrame:
        """A row per language and check. It is fit to rank on if no `required` check of `all` has failed."""
        return self.table("benchmark_health")

    @property
    def report(self) -> Path:
        return self.store.home.report(self.snapshot)


class Scores(NamedTuple):
    leaderboard: pl.DataFrame
    paired_tests: pl.DataFrame


class IncompleteRunError(FactpipeError):
    """Some calls or languages failed. `results` holds what was built all the same, for each snapshot."""

    def __init__(self, message: str, results: Sequence[RunResults] = ()) -> None:
        super().__init__(message)
        self.results = results


def open_home(path: PathLike | None = None) -> "FactpipeHome":
    """Open a home: by default FACTPIPE_HOME, else ./factpipe-data. It is made when something is first stored."""
    return FactpipeHome(Home.locate(path))


def verify_release(folder: PathLike) -> Verified:
    """Check a release's files and compute its numbers again, offline. Raises at the first difference."""
    return verify(Path(folder))


@dataclass(frozen=True)
class FactpipeHome:
    """One home. Each call reads its config anew. `snapshot` defaults to the one that landed last."""

    paths: Home

    def init(self, preset: str | None = None) -> bool:
        """Make the inbox and write a commented config. Returns False where the user's own config was kept."""
        home, presets = self.paths, {path.stem: path.read_text("utf-8") for path in PRESETS.glob("*.toml")}
        if (wanted := presets.get(preset or "default")) is None:
            raise InputError(f'"{preset}" is not a preset. {suggest(preset or "", presets)}')
        home.inbox.mkdir(parents=True, exist_ok=True)
        home.prepare_dagster()
        found = home.config.read_text("utf-8", "replace") if home.config.exists() else wanted
        is_earlier_default = preset and hash_value(found).startswith(_EARLIER_DEFAULT)
        if is_free := bool(found in (presets["default"], wanted) or is_earlier_default):
            home.write(home.config, wanted)
        elif preset:
            raise InputError(f"{home.config} holds your own settings, and was kept. Move it away to take the preset.")
        return is_free

    def fetch(self, kind: str, *, date: date | None = None, url: str | None = None) -> Path:
        """Download `notes`, `claimreview` or `averitec` into the inbox, and return its path."""
        if not (default := getattr(load_config(self.paths.config).fetch, f"{kind}_url", None)):
            raise InputError(f'"{kind}" cannot be fetched. Choose from: averitec, claimreview, notes.')
        if date and kind != "notes":
            raise InputError(f"--date is for notes. There is only one {kind} file at a time.")
        if url and not url.startswith(("http://", "https://")):
            raise InputError(f'--url: "{url}" is not an http or https address.')
        return fetch_archive(self.paths, kind, url or default, date)

    def run(
        self,
        archive: PathLike,
        *,
        snapshot: str | None = None,
        source: str | None = None,
        languages: Sequence[str] = (),
        domains: Sequence[str] = (),
        systems: Sequence[str] = (),
        until: str | None = None,
        limit: int | None = None,
        dry_run: bool = False,
    ) -> RunResults:
        """Take an archive to a leaderboard, or as far as the asset `until`. Work that is up to date is skipped."""
        path = Path(archive).expanduser().resolve()
        if limit is not None and limit < 1:
            raise InputError(f"limit must be at least 1, not {limit}.")
        name = checked_snapshot_name(snapshot or default_snapshot_name(path))
        scope = Scope(name, None, [checked_domain(d) for d in _listed(domains)], _listed(systems), path, limit, source)
        return self._build(
            scope, [checked_language(own) for own in _listed(languages)], asset_graph().run_until(until), dry_run
        )

    def backfill(
        self,
        language: str,
        domain: str | None = None,
        *,
        snapshots: Sequence[str] = (),
        systems: Sequence[str] = (),
        dry_run: bool = False,
    ) -> list[RunResults]:
        """Build or mend one language and domain in stored snapshots, by default all, and rank again."""
        language, domains = checked_language(language), [checked_domain(domain)] if domain else []
        stages = [stage for stage in asset_graph().upstream(None) if stage not in asset_graph().upstream("candidates")]
        results, problems = list[RunResults](), []
        for store in self._stores(_listed(snapshots)):
            try:
                if not dry_run:
                    store.forget_damaged(
                        lambda key: key.language == language and key.domain in (None, *(domains or DOMAINS))
                    )
                results.append(
                    self._build(Scope(store.snapshot, None, domains, _listed(systems)), [language], stages, dry_run)
                )
            except FactpipeError as error:
                if error.stops_every_language:
                    raise
                results += error.results if isinstance(error, IncompleteRunError) else []
                problems.append(f"{store.snapshot}: {error}")
        if problems:
            raise IncompleteRunError("\n".join(problems), results)
        return results

    def snapshots(self) -> list[str]:
        """Return the snapshots' names, in the order in which they landed."""
        return [store.snapshot for store, _ in landed_snapshots(self.paths)]

    def results(self, snapshot: str | None = None) -> RunResults:
        """Return what is stored of a snapshot, without running anything."""
        store = self._store(snapshot)
        return RunResults(store, store.manifest().consistent())

    def connect(self) -> duckdb.DuckDBPyConnection:
        """Return a DuckDB connection with every view over every snapshot."""
        return connect(stored_snapshots(self.paths), read_spend(self.paths))

    def sql(self, query: str, parameters: object = None) -> pl.DataFrame:
        """Query the warehouse. Pass a user's text in `parameters`, for `?` or `$name` in the query."""
        with self.connect() as database:
            try:
                rows = database.sql(query, params=parameters)
                return pl.DataFrame(None if rows is None else rows.pl())
            except duckdb.Error as error:
                raise InputError(str(error)) from None

    def status(self) -> pl.DataFrame:
        """Return whether each snapshot's assets, and each language and domain, are done, stale or failed."""
        context, graph = open_context(self.paths), asset_graph()
        states = (graph.read(context, Scope(store.snapshot)) for store in stored_snapshots(self.paths))
        schema = dict.fromkeys(SliceStatus._fields, pl.String) | {"test_claims": pl.Int64}
        return pl.DataFrame([row for state in states for row in snapshot_status(graph, state)], schema, orient="row")

    def diff(self, a: str, b: str) -> dict[str, Any]:
        """Return the claims that changed from snapshot `a` to `b`, and the scores on those in common."""
        claims, scores, tests = compare_snapshots(self._store(a), self._store(b))
        return {"claims": claims, "scores": scores, "test_claims": tests}

    def gc(
        self, *, keep: int | None = None, snapshots: Sequence[str] = (), archives: bool = False, dry_run: bool = False
    ) -> tuple[list[str], dict[Path, int]]:
        """Free the files that nothing refers to. Returns the deleted snapshots, and the bytes freed by place."""
        if keep is not None and keep < 1:
            raise InputError(f"keep must be at least 1, not {keep}.")
        named = [store.snapshot for store in self._stores(_listed(snapshots))] if snapshots else []
        old = list(dict.fromkeys([*named, *(beyond_the_newest(self.paths, keep) if keep else [])]))
        freed = collect(self.paths, old, archives, dry_run)
        if old and not dry_run:
            from factpipe.defs import launch

            launch.forget_snapshots(self.paths, old)
        return old, freed

    def score(self, claims: PathLike, *predictions: PathLike, baselines: bool = False) -> Scores:
        """Score files of predictions against a table of labelled claims."""
        board = score_files(open_context(self.paths), Path(claims), [Path(own) for own in predictions], baselines)
        name = pl.lit(default_snapshot_name(Path(claims))).alias("snapshot")
        return Scores(
            *(f.select(name, pl.all()) for f in (LEADERBOARD.frame(board.scores), PAIRED_TESTS.frame(board.tests)))
        )

    def submit(
        self, predictions: PathLike, *, snapshot: str | None = None, name: str | None = None, track: Track = "standard"
    ) -> list[str]:
        """Put predictions that were made elsewhere on a leaderboard, and return their systems' names."""
        if track not in TRACKS:
            raise InputError(f'"{track}" is not a track. {suggest(track, TRACKS)}')
        context, store, entries = self._current(snapshot)
        names = submissions.submit(context, store, entries, Path(predictions), name, track)
        self._rescore(context, store)
        return names

    def withdraw(self, name: str, *, snapshot: str | None = None) -> None:
        """Take a submitted system off a leaderboard."""
        context, store = open_context(self.paths), self._store(snapshot)
        submissions.withdraw(self.paths, store.snapshot, name)
        self._rescore(context, store)

    def export_audit(self, sheet: PathLike, *, snapshot: str | None = None, per_language: int = 100) -> pl.DataFrame:
        """Write a blinded, stratified sample of the test claims to a .csv or .xlsx file, and return its rows."""
        context, store, entries = self._current(snapshot)
        columns, rows = draw_sheet(context, store, entries or store.manifest().consistent(), per_language)
        write_sheet(Path(sheet), columns, rows)
        return pl.DataFrame(rows, columns, orient="row")

    def import_audit(self, *sheets: PathLike, snapshot: str | None = None, by: str = "an audit") -> RunResults:
        """Read the judgements in audit sheets, and rescore."""
        context, store, entries = self._current(snapshot)
        audit.import_sheets(context, store, entries, [Path(sheet) for sheet in sheets], by)
        return self._rescore(context, store)

    def export_calibration(self, sheet: PathLike, *, snapshot: str | None = None) -> int:
        """Write a seeded fifth of the scored articles to a .csv or .xlsx file, and return how many that is."""
        write_sheet(Path(sheet), calibration.SHEET_COLUMNS, rows := calibration.sample_rows(*self._current(snapshot)))
        return len(rows)

    def import_calibration(self, sheet: PathLike, *, snapshot: str | None = None) -> dict[str, Calibrated]:
        """Store the contamination thresholds that fit a labelled sheet best, rescore, and return them by metric."""
        found = calibration.calibrate(*self._current(snapshot), Path(sheet))
        self._rescore(open_context(self.paths), self._store(snapshot))
        return found

    def report(self, snapshot: str | None = None, *, out: PathLike | None = None) -> Path:
        """Write a snapshot's site anew, and return its first page. `out` is a folder to copy it to."""
        context, store = open_context(self.paths), self._store(snapshot)
        page, copy = self.paths.report(store.snapshot), Path(out).expanduser().resolve() if out else None
        if copy and (copy / page.name).exists() and not (copy / "static" / "explorer.js").exists():
            raise InputError(f"{copy} holds an {page.name} that is not factpipe's. Name another folder.")
        self._rescore(context, store)
        return (
            Path(shutil.copytree(page.parent, copy, dirs_exist_ok=True), page.name)
            if copy and copy != page.parent
            else page
        )

    def release(
        self,
        snapshot: str | None = None,
        *,
        out: PathLike | None = None,
        license: str | None = None,
        with_extractive_claims: bool = False,
        with_source_text: bool = False,
        strict: bool = False,
    ) -> Path:
        """Freeze a snapshot's benchmark, answers and site in one folder. `strict` refuses an unhealthy benchmark."""
        context, store, graph = open_context(self.paths), self._store(snapshot), asset_graph()
        target = Path(out or self.paths.root / "releases" / store.snapshot).expanduser().resolve()
        if target.exists() and (target.is_file() or any(target.iterdir())):
            raise InputError(f"{target} is there already, and a release is never changed. Name another with --out.")
        Sequencer(graph, context, Scope(store.snapshot), graph.jobs[RANK]).run()
        refresh_warehouse(self.paths)
        with self.paths.working():
            state = graph.read(context, Scope(store.snapshot))
            board, withheld = (
                state.need("leaderboards"),
                {"source_text": with_source_text, "extractive": with_extractive_claims},
            )
            if failed_checks(health := store.read(HEALTH, state.need("benchmark_health"))) and strict:
                raise FactpipeError(
                    "\n".join([*verdict(health), "Nothing was released. Without --strict, its card says this."])
                )
            cut_release(context, store, ranked_slices(state), board, target, **withheld, licence=license)
        for notice in [*board.recipe.settings["notices"], *verdict(health) * bool(failed_checks(health))]:
            log.warning("%s", notice)
        return target

    def _build(self, scope: Scope, languages: Sequence[str], stages: Sequence[Stage], dry_run: bool) -> RunResults:
        context, store = open_context(self.paths), SnapshotStore(self.paths, scope.snapshot)
        sequencer = Sequencer(asset_graph(), context, scope, stages, languages)
        check_run(sequencer)
        if dry_run:
            log.info("Making the run on a scratch copy, with no model.")
            estimates = estimate_run(sequencer)
            log_spend(context, scope.snapshot, sum(estimate.usd or 0 for estimate in estimates))
            return RunResults(store, store.manifest().consistent(), estimate_frame(estimates))
        # Dagster takes seconds to import, and only a run needs it.
        from factpipe.defs import launch

        with launch.open_instance(self.paths) as instance:
            problems = narrated_run(sequencer, launch.Launcher(instance, context).launch)
        refresh_warehouse(self.paths)
        if problems:
            raise IncompleteRunError(summed_up(problems), [self.results(scope.snapshot)])
        return self.results(scope.snapshot)

    def _stores(self, names: Sequence[str]) -> list[SnapshotStore]:
        if not (stored := self.snapshots()):
            raise InputError(f"{self.paths.root} holds no snapshot yet. Try `factpipe demo` or `factpipe run INPUT`.")
        for name in (name for name in names if name not in stored):
            raise InputError(f'There is no snapshot "{name}". This home has: {", ".join(stored)}.')
        return [SnapshotStore(self.paths, name) for name in stored if name in names or not names]

    def _store(self, snapshot: str | None) -> SnapshotStore:
        return self._stores([snapshot] if snapshot else [])[-1]

    def _current(self, snapshot: str | None) -> tuple[RunContext, SnapshotStore, list[Entry]]:
        context, store = open_context(self.paths), self._store(snapshot)
        languages = asset_graph().read(context, Scope(store.snapshot)).languages
        return context, store, [entry for state in languages for key, entry in state.current.items() if key.language]

    def _rescore(self, context: RunContext, store: SnapshotStore) -> RunResults:
        for asset in ("benchmark_health", "leaderboards"):
            build_asset(asset_graph(), context, asset, Scope(store.snapshot, redraws=True))
        refresh_warehouse(self.paths)
        return self.results(store.snapshot)


def _listed(names: Sequence[str]) -> list[str]:
    """Take a lone name for a list of one, and not for a list of letters."""
    return [names] if isinstance(names, str) else list(names)


# Importing the assets defines their tables, and so their views.
asset_graph()
