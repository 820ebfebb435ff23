"""The run config that all assets share."""

from pathlib import Path

import dagster as dg
from pydantic import Field

from factpipe.config import checked_domain, checked_language
from factpipe.defs.partitions import LANGUAGE, SNAPSHOT
from factpipe.home import Home, checked_snapshot_name
from factpipe.project import Project
from factpipe.stages.plan import Scope
from factpipe.util.errors import InputError
from factpipe.util.liveness import ProcessLock

_running: dict[str, ProcessLock] = {}


def signs_of_life(instance: dg.DagsterInstance) -> Path:
    return Path(instance.root_directory, "alive")


class Factpipe(dg.ConfigurableResource):  # type: ignore[type-arg]
    """Where the home is, and what to build in it."""

    home: str | None = Field(default=None, description="Default: FACTPIPE_HOME, else ./factpipe-data.")
    path: str | None = Field(
        default=None, description="The archive. Default: the inbox entry with the snapshot's name."
    )
    limit: int | None = Field(default=None, description="Keep a seeded sample of this many candidates per language.")
    source: str | None = Field(default=None, description="Default: told from the archive's content.")
    domains: list[str] = Field(default=[], description="Default: those in factpipe.toml.")
    systems: list[str] = Field(default=[], description="Default: those in factpipe.toml.")
    refuse_damaged: bool = Field(default=False, description="Stop at a drop that shrank sharply or lost columns.")

    def show_life(self, instance: dg.DagsterInstance, run_id: str) -> None:
        """Until the process ends or begins another run, so that it outlasts this run's last event."""
        if run_id not in _running:
            _running.clear()
            _running[run_id] = ProcessLock(signs_of_life(instance), run_id)

    def project(self) -> Project:
        return Project.open(Home.locate(self.home))

    def scope(self, context: dg.AssetExecutionContext) -> Scope:
        if self.limit is not None and self.limit < 1:
            raise InputError(f"limit must be at least 1, not {self.limit}.")
        key = context.partition_key
        keys = key.keys_by_dimension if isinstance(key, dg.MultiPartitionKey) else {SNAPSHOT: key}
        return Scope(
            checked_snapshot_name(keys[SNAPSHOT]),
            checked_language(keys[LANGUAGE]) if LANGUAGE in keys else None,
            [checked_domain(domain) for domain in self.domains],
            self.systems,
            Path(self.path).expanduser().resolve() if self.path else None,
            self.limit,
            self.source,
            self.refuse_damaged,
        )
