"""Dagster allows two partition dimensions, so the domain is run config."""

import dagster as dg

SNAPSHOT, LANGUAGE = "snapshot", "language"

by_snapshot = dg.DynamicPartitionsDefinition(name=SNAPSHOT)
by_language = dg.DynamicPartitionsDefinition(name=LANGUAGE)
by_snapshot_and_language = dg.MultiPartitionsDefinition({SNAPSHOT: by_snapshot, LANGUAGE: by_language})
