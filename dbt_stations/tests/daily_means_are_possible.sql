-- A row here is a daily mean that no air could give, or one from more hours than a day has.
select
    station_id,
    date,
    pollutant
from {{ ref('station_days') }}
where value is null or value not between -15 and 9000 or hours not between 1 and 24
