models:
  - name: stg_readings
    description: >
      One row per reading, in µg/m³ and on the region's local day, with the fault, if any, that the reading shows
      by itself.
    columns:
      - {name: date, description: The local standard-time day in which the period starts.}
      - {name: hour_start, description: The UTC start of the local hour in which the period starts.}
      - {name: value, description: µg/m³. Mixing ratios are converted at 25 °C and 1013.25 hPa.}
      - {name: fault, description: Why the reading is dropped. Null if it is usable.}

unit_tests:
  - name: units_become_micrograms_and_only_the_impossible_goes
    model: stg_readings
    given:
      - input: source('inputs', 'readings')
        format: csv
        rows: |
          station_id,pollutant,start,minutes,value,unit
          ppb,no2,2024-01-01 00:00:00,60,10,ppb
          ppm,no2,2024-01-01 00:00:00,60,0.02,ppm
          smoke,pm25,2024-01-01 00:00:00,60,3200,ug/m3
          clean,pm25,2024-01-01 00:00:00,60,-2,ug/m3
          broken,pm25,2024-01-01 00:00:00,60,-50,ug/m3
          marker,pm25,2024-01-01 00:00:00,60,9999,ug/m3
          not a gas,pm25,2024-01-01 00:00:00,60,5,ppb
          weekly,no2,2024-01-01 00:00:00,2880,5,ug/m3
      - input: source('inputs', 'clock')
        rows:
          - {quarter: "2024-01-01 00:00:00", date: "2024-01-01"}
    expect:
      format: csv
      rows: |
        station_id,value,fault
        ppb,18.804,
        ppm,37.608,
        smoke,3200,
        clean,-2,
        broken,-50,impossible
        marker,9999,missing-value marker
        not a gas,,unknown unit
        weekly,5,neither hourly nor daily
