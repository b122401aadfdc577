-- A row here is a day on which readings were lost, or counted twice.
with ledger as (
    select
        date,
        count(*) as readings
    from {{ ref('stg_readings') }}
    where is_wanted
    group by date
    union all
    select
        date,
        -readings as readings
    from {{ ref('int_instrument_days') }}
    where fault is null
    union all
    select
        date,
        -readings as readings
    from {{ ref('dropped_readings') }}
)

select date
from ledger
group by date
having sum(readings) <> 0
