"""Running a home over time: its inbox, its disk, and what changed between snapshots."""
