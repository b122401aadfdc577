with readings as (
    select
        series.series_id,
        staged.date,
        staged.hour_start,
        staged.start,
        staged.value,
        staged.hours,
        staged.is_preliminary,
        staged.fault
    from {{ ref('stg_readings') }} as staged
    inner join {{ ref('int_series') }} as series
        on
            staged.source = series.source
            and staged.station_id = series.station_id
            and staged.grade = series.grade
            and staged.instrument = series.instrument
            and staged.pollutant = series.pollutant
            and staged.is_daily = series.is_daily
),

distinct_readings as (
    select
        series_id,
        date,
        hour_start,
        value,
        fault,
        max(hours) as hours,
        bool_and(is_preliminary) as is_preliminary,
        count(*)::integer as copies
    from readings
    group by series_id, date, hour_start, start, value, fault
)

select
    series_id,
    date,
    hour_start,
    fault,
    avg(value)::decimal(18, 8) as value,
    max(hours) as hours,
    bool_or(is_preliminary) as is_preliminary,
    count(*)::integer as readings,
    sum(copies - 1)::integer as duplicates
from distinct_readings
group by series_id, date, hour_start, fault
