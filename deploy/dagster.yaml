# Dagster's settings for several machines. docs/operating.md says how to use them.
storage:
  postgres:
    postgres_db:
      scheme: postgresql+psycopg2
      hostname: {env: PGHOST}
      port: {env: PGPORT}
      db_name: {env: PGDATABASE}
      username: {env: PGUSER}
      password: {env: PGPASSWORD}

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    default_queue: dagster
    broker: {env: CELERY_BROKER_URL}
    backend: {env: CELERY_RESULT_BACKEND}

concurrency:
  runs:
    # Set this to the number of workers.
    max_concurrent_runs: 2

run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  start_timeout_seconds: 3600
  # A machine that vanishes reports nothing, so its run ends here.
  max_runtime_seconds: 43200

# A retry skips the days that were finished.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

telemetry:
  enabled: false
nux:
  enabled: false
