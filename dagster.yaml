# Dagster's instance settings. Each new home gets a copy in its dagster/ folder.
telemetry:
  enabled: false
nux:
  enabled: false

# Each run loads its own copy of the local models, so memory limits how many can run at once.
concurrency:
  runs:
    max_concurrent_runs: 2

# Ends a run whose process never came up.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600

python_logs:
  managed_python_loggers: [factpipe]
