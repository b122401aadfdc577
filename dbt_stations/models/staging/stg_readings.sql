with converted as (
    select
        *,
        value * case
            when unit = 'ug/m3' then 1
            when unit = 'mg/m3' then 1000
            -- NO2 at 25 °C and 1013.25 hPa.
            when pollutant = 'no2' and unit = 'ppb' then 1.8804
            when pollutant = 'no2' and unit = 'ppm' then 1880.4
            when pollutant = 'no2' and unit = 'ug/m3 at 0C' then 273 / 298.15
        end as micrograms,
        time_bucket(interval 15 minute, start) as quarter
    from {{ source('inputs', 'readings') }}
)

select
    converted.source,
    converted.station_id,
    converted.latitude,
    converted.longitude,
    converted.type,
    converted.grade,
    converted.instrument,
    converted.pollutant,
    converted.start,
    converted.is_preliminary,
    clock.date,
    clock.hour_start,
    clock.is_wanted,
    converted.minutes = 1440 as is_daily,
    case
        when converted.minutes <> 1440 then 1
        when converted.hours > 0 then converted.hours
        else 24
    end::tinyint as hours,
    -- Decimals add up exactly, so that a mean does not depend on the order of its rows.
    try_cast(converted.micrograms as decimal(18, 8)) as value,
    case
        when converted.flag <> '' then converted.flag
        when converted.minutes > 60 and converted.minutes <> 1440 then 'neither hourly nor daily'
        when converted.micrograms is null then 'unknown unit'
        when converted.value in (-99, -999, -9999, 9999) then 'missing-value marker'
        when converted.pollutant = 'no2' and converted.value in (999, 999.9) then 'missing-value marker'
        -- Instruments read a little below zero in clean air. Smoke and dust reach thousands of µg/m³.
        when converted.micrograms < -15 then 'impossible'
        when converted.pollutant = 'no2' and converted.micrograms > 2000 then 'impossible'
        when converted.micrograms > 9000 then 'impossible'
    end as fault
from converted
inner join {{ source('inputs', 'clock') }} as clock on converted.quarter = clock.quarter
