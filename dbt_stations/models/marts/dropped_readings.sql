with dropped as (
    select
        series_id,
        date,
        'duplicate' as reason,
        duplicates as readings
    from {{ ref('int_checked_hours') }}
    where duplicates > 0
    union all
    select
        series_id,
        date,
        fault as reason,
        readings
    from {{ ref('int_checked_hours') }}
    where fault is not null
    union all
    select
        series_id,
        date,
        fault as reason,
        readings
    from {{ ref('int_instrument_days') }}
    where fault is not null
)

select
    dropped.date,
    series.source,
    series.pollutant,
    dropped.reason,
    sum(dropped.readings)::bigint as readings
from dropped
inner join {{ ref('int_series') }} as series on dropped.series_id = series.series_id
group by dropped.date, series.source, series.pollutant, dropped.reason
