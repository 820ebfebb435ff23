"""What each asset does, free of Dagster: plan the slices, skip the current ones, build the rest."""
