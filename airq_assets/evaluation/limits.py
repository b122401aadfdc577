"""Limits for 24-hour means, in µg/m³, against which hits and false alarms are counted."""

DAILY_LIMITS = {
    "no2": {
        "WHO 2021 guideline": 25.0,
        "WHO interim target 2": 50.0,
        "China 2012, India 2009": 80.0,
        "WHO interim target 1": 120.0,
    },
    "pm25": {
        "WHO 2021 guideline": 15.0,
        "EU from 2030": 25.0,
        "US NAAQS": 35.0,
        "China 2026, India 2009": 60.0,
        "WHO interim target 1": 75.0,
    },
}
