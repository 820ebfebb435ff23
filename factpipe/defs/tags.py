"""The tags that factpipe puts on its runs."""

DRIVER = "factpipe/driver"
"""Who takes the snapshot on to its leaderboard: the command line, or the refresh."""
REFRESHED = "factpipe/refreshed"
DROP = "factpipe/drop"
STEP = "factpipe/step"
FINAL = "factpipe/final"
"""It failed for a cause that another try would meet again."""
