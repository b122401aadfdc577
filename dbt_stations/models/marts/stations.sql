select
    date,
    monitor_id as station_id,
    min(latitude) as latitude,
    min(longitude) as longitude,
    -- Every known type sorts before 'unknown'.
    min(type) as type,
    min(grade) as grade,
    min(monitor_source) as source
from {{ ref('int_monitors') }}
group by date, monitor_id
