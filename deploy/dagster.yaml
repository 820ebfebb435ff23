# Dagster's instance on a cluster: its storage in PostgreSQL, and each run as one Celery task.
# A whole run and not each step, so that a worker loads the local models once.
telemetry:
  enabled: false

storage:
  postgres:
    postgres_url:
      env: FACTPIPE_DAGSTER_URL

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: CELERY_BROKER_URL
    backend:
      env: CELERY_RESULT_BACKEND

# One per worker. With more, a run would wait in Redis and miss its start_timeout_seconds.
concurrency:
  runs:
    max_concurrent_runs: 2

run_monitoring:
  enabled: true
  start_timeout_seconds: 600

python_logs:
  managed_python_loggers: [factpipe]
