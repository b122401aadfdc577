{{ config(materialized='view') }}

select
    hours.series_id,
    hours.date,
    hours.hour_start,
    hours.value,
    hours.hours,
    hours.is_preliminary,
    hours.readings,
    hours.duplicates,
    coalesce(hours.fault, suspect.fault) as fault
from {{ ref('int_instrument_hours') }} as hours
left join {{ ref('int_suspect_hours') }} as suspect
    on hours.series_id = suspect.series_id and hours.hour_start = suspect.hour_start
where hours.date in (
    select clock.date from {{ source('inputs', 'clock') }} as clock
    where clock.is_wanted
)
