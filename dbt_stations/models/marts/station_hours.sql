{{ config(materialized='view') }}

select
    days.monitor_id as station_id,
    hours.date,
    days.pollutant,
    hours.hour_start as time,
    avg(hours.value) as value
from {{ ref('int_checked_hours') }} as hours
inner join {{ ref('int_instrument_days') }} as days on hours.series_id = days.series_id and hours.date = days.date
where hours.fault is null and days.gives_hours
group by days.monitor_id, hours.date, days.pollutant, hours.hour_start
