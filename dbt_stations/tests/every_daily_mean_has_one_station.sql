-- A row here is a daily mean that is repeated, or that could not be placed on the map.
select
    days.station_id,
    days.date,
    days.pollutant
from {{ ref('station_days') }} as days
left join {{ ref('stations') }} as stations on days.station_id = stations.station_id and days.date = stations.date
group by days.station_id, days.date, days.pollutant
having count(*) > 1 or count(stations.station_id) = 0
