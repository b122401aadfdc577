-- A row here is a day on which a feed sent a unit that airq cannot convert. Those readings were left out.
select
    date,
    source,
    pollutant
from {{ ref('dropped_readings') }}
where reason = 'unknown unit'
