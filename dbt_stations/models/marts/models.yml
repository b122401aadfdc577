models:
  - name: stations
    description: One row per monitor and day on which it has a usable reading, at that day's position.
    columns:
      - {name: date, description: The local standard-time day.}
      - {name: station_id, description: The source's own id.}
      - {name: latitude, description: Degrees north.}
      - {name: longitude, description: Degrees east.}
      - name: type
        description: What surrounds the monitor.
        data_tests:
          - accepted_values:
              name: station_types_are_known
              arguments: {values: [background, traffic, industrial, unknown]}
      - {name: grade, description: "reference or low-cost. Low-cost sensors are stored, but never modelled or scored."}
      - {name: source, description: "The `[[stations]]` table that the id belongs to."}

  - name: station_hours
    description: One row per monitor, pollutant and hour, whether or not the day is complete.
    columns:
      - {name: station_id, description: As in stations.}
      - {name: date, description: The local standard-time day.}
      - {name: pollutant, description: no2 or pm25.}
      - {name: time, description: "The start of the local hour, in UTC."}
      - {name: value, description: "µg/m³, the mean of the monitor's instruments."}

  - name: station_days
    description: >
      One row per monitor, pollutant and local day: the mean of those of its instruments that have enough hours
      (18 by default) or a 24-hour sample.
    columns:
      - {name: station_id, description: As in stations.}
      - {name: date, description: The local standard-time day.}
      - {name: pollutant, description: no2 or pm25.}
      - {name: value, description: µg/m³.}
      - {name: hours, description: The hours of its most complete instrument. A 24-hour sample has 24.}

  - name: dropped_readings
    description: The readings that are in no daily mean, counted by day, source, pollutant and reason.
    columns:
      - {name: date, description: The local standard-time day.}
      - {name: source, description: "The `[[stations]]` table."}
      - {name: pollutant, description: no2 or pm25.}
      - {name: reason, description: The first rule that the readings failed.}
      - {name: readings, description: How many.}

unit_tests:
  - name: instruments_weigh_the_same_whatever_their_hours
    model: station_days
    given:
      - input: ref('int_instrument_days')
        rows:
          - {monitor_id: a, value: 10, hours: 24}
          - {monitor_id: a, value: 20, hours: 18}
          - {monitor_id: a, value: 90, hours: 3, fault: incomplete day}
    expect:
      rows:
        - {station_id: a, value: 15, hours: 24}
