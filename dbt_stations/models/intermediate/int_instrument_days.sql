with days as (
    select
        series_id,
        date,
        avg(value)::decimal(18, 8) as value,
        sum(hours)::integer as hours,
        bool_or(is_preliminary) as is_preliminary,
        sum(readings) as readings
    from {{ ref('int_checked_hours') }}
    where fault is null
    group by series_id, date
),

described as (
    select
        days.*,
        series.source,
        series.instrument,
        series.pollutant,
        series.is_daily,
        monitors.monitor_id,
        days.hours >= settings.min_hours as is_complete
    from days
    inner join {{ ref('int_series') }} as series on days.series_id = series.series_id
    inner join {{ ref('int_monitors') }} as monitors
        on
            days.date = monitors.date and series.source = monitors.source
            and series.station_id = monitors.station_id and series.grade = monitors.grade
    cross join {{ source('inputs', 'settings') }} as settings
),

-- A monitor's day comes from one feed: one that has a whole day, and verified values before preliminary ones.
ranked as (
    select
        *,
        dense_rank() over (
            partition by monitor_id, pollutant, date order by is_complete desc, is_preliminary asc, source asc
        ) = 1 as is_best_feed,
        dense_rank() over (
            partition by monitor_id, pollutant, date, is_daily order by is_complete desc, is_preliminary asc, source asc
        ) = 1 as is_best_of_its_kind
    from described
)

select
    series_id,
    date,
    source,
    monitor_id,
    pollutant,
    value,
    hours,
    readings,
    is_best_of_its_kind and not is_daily as gives_hours,
    case
        when not is_complete then 'incomplete day'
        when not is_best_feed then 'same monitor in another feed'
        when is_daily and bool_or(is_best_feed and not is_daily) over (
            partition by monitor_id, pollutant, date, instrument
        ) then 'daily mean of hours that are present'
    end as fault
from ranked
