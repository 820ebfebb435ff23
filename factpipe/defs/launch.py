"""Runs jobs in this process, recorded in the home's Dagster instance so that they show in the UI."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg
from filelock import FileLock

from factpipe.defs import defs
from factpipe.defs.partitions import LANGUAGE, SNAPSHOT
from factpipe.defs.tags import DRIVER
from factpipe.home import Home
from factpipe.schema.vocabulary import LANGUAGE_ASSETS, Asset
from factpipe.util.errors import FactpipeError

# Dagster's own capture redirects the terminal, which would hide the progress bars.
_NO_CAPTURE = {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}


def needed_for(asset: Asset) -> set[str]:
    return {
        key.to_user_string() for key in dg.AssetSelection.assets(asset).upstream().resolve(defs.resolve_asset_graph())
    }


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    # Two first runs at once would both create the instance's tables.
    with FileLock(home.prepare_dagster() / "instance.lock"):
        instance = dg.DagsterInstance.local_temp(str(home.dagster), overrides={"compute_logs": _NO_CAPTURE})
    with instance:
        yield instance


@dataclass(frozen=True)
class Launcher:
    instance: dg.DagsterInstance
    snapshot: str
    assets: Collection[str]
    config: dict[str, Any]
    """Of the `factpipe` resource."""

    def run(self, job_name: str, language: str | None = None) -> list[str]:
        """Runs those of the job's assets that are wanted, and returns the failed checks. An error is raised."""
        job = defs.resolve_job_def(job_name)
        keys = [key for key in job.asset_layer.executable_asset_keys if key.to_user_string() in self.assets]
        if not keys:
            return []
        self.instance.add_dynamic_partitions(SNAPSHOT, [self.snapshot])
        self.instance.add_dynamic_partitions(LANGUAGE, [language] if language else [])
        partition = dg.MultiPartitionKey({SNAPSHOT: self.snapshot, LANGUAGE: language}) if language else self.snapshot
        try:
            result = job.execute_in_process(
                {
                    "resources": {"factpipe": {"config": self.config}},
                    "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
                },
                self.instance,
                partition,
                asset_selection=keys,
                tags={DRIVER: "command line"},
            )
        except dg.Failure as failure:
            raise failure.__cause__ if isinstance(failure.__cause__, FactpipeError) else failure from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
        return [check.description or "" for check in failed if check.severity == dg.AssetCheckSeverity.ERROR]

    def has_recorded(self, language: str) -> bool:
        """Whether the UI already shows this language's assets as materialized."""
        partition = dg.MultiPartitionKey({SNAPSHOT: self.snapshot, LANGUAGE: language})
        keys = [dg.AssetKey(asset) for asset in LANGUAGE_ASSETS if asset in self.assets]
        return all(partition in self.instance.get_materialized_partitions(key) for key in keys)
