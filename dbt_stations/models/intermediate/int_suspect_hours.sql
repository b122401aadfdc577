with usable as (
    select
        hours.series_id,
        hours.date,
        hours.hour_start,
        hours.value,
        series.is_daily
    from {{ ref('int_instrument_hours') }} as hours
    inner join {{ ref('int_series') }} as series on hours.series_id = series.series_id
    where hours.fault is null
),

-- A run needs 12 equal values within three days, so at least 4 on one day. Few have that, and only they are sorted.
repeating_days as (
    select
        series_id,
        date
    from usable
    where not is_daily
    group by series_id, date, value
    having count(*) >= 4
),

candidate_days as (
    select distinct
        repeating_days.series_id,
        repeating_days.date + steps.step::integer as date
    from repeating_days
    cross join range(-2, 3) as steps (step)
),

changes as (
    select
        usable.*,
        coalesce(usable.value <> lag(usable.value) over in_order, true) as is_new_value
    from usable
    inner join candidate_days on usable.series_id = candidate_days.series_id and usable.date = candidate_days.date
    window in_order as (partition by usable.series_id order by usable.hour_start)
),

runs as (
    select
        *,
        count(*) filter (where is_new_value) over (partition by series_id order by hour_start) as run
    from changes
),

long_runs as (
    select
        series_id,
        run
    from runs
    group by series_id, run
    having count(*) >= 12
),

stuck as (
    select
        runs.series_id,
        runs.hour_start
    from runs
    inner join long_runs on runs.series_id = long_runs.series_id and runs.run = long_runs.run
    -- Only the day and its neighbours count, so that the result does not depend on where a range was cut.
    -- Clean air can hold a low whole number for most of a day.
    qualify
        count(*) over (
            partition by runs.series_id, runs.run order by runs.date
            range between interval 1 day preceding and interval 1 day following
        ) >= case when runs.value <= 5 then 24 else 12 end
),

heavy_days as (
    select distinct date
    from usable
    where value > 300 and value not in (999, 999.9)
)

select
    series_id,
    hour_start,
    'stuck' as fault
from stuck
union all
-- In smoke or dust, 999 is a reading. On a day when nothing else comes near, it is a marker.
select
    usable.series_id,
    usable.hour_start,
    'missing-value marker' as fault
from usable
anti join heavy_days on usable.date = heavy_days.date
anti join stuck on usable.series_id = stuck.series_id and usable.hour_start = stuck.hour_start
where usable.value in (999, 999.9)
