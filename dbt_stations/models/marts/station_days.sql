select
    monitor_id as station_id,
    date,
    pollutant,
    avg(value) as value,
    max(hours) as hours
from {{ ref('int_instrument_days') }}
where fault is null
group by monitor_id, date, pollutant
