name: dbt_stations
profile: dbt_stations

flags:
  send_anonymous_usage_stats: false

models:
  dbt_stations:
    +materialized: table
    staging:
      +materialized: view

# A failed test is reported beside the marts. It must not keep the other days of a range from being built.
data_tests:
  +severity: warn
