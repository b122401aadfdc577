with series as (
    select distinct
        source,
        station_id,
        grade,
        instrument,
        pollutant,
        is_daily
    from {{ ref('stg_readings') }}
)

select
    *,
    row_number() over (order by source, station_id, grade, instrument, pollutant, is_daily)::integer as series_id
from series
