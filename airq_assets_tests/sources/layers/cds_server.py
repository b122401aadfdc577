"""A stand-in for the Climate Data Store on 127.0.0.1, for the real client. Its weather is synthetic.

with CdsServer(monkeypatch, tmp_path) as service:  # also sets the address and a dummy key
    service.weather["t2m"] = lambda time, latitude, longitude: ...  # arrays; totals are those of one hour
    table = {"source": "cds", "dataset": "era5"}
"""

import io
import zipfile

import numpy as np
import pandas as pd
import xarray as xr

from airq_assets_tests.loopback import Loopback, Reply
from airq_assets_tests.sources.layers.offline import allow_only_loopback

KEY = "dummy-cds-key"
SUBMIT, JOB, RESULT_FILE = r"/api/retrieve/v1/processes/[^/]+/execution", r"/api/retrieve/v1/jobs/\d+", r"/files/\d+"
VARIABLES = {
    "2m_temperature": ("t2m", "K", 293.15),
    "2m_dewpoint_temperature": ("d2m", "K", 283.15),
    "10m_u_component_of_wind": ("u10", "m s**-1", 3),
    "10m_v_component_of_wind": ("v10", "m s**-1", 4),
    "surface_pressure": ("sp", "Pa", 100_000),
    "boundary_layer_height": ("blh", "m", 800),
    "total_cloud_cover": ("tcc", "(0 - 1)", 0.5),
    "total_precipitation": ("tp", "m", 0.001),
    "surface_solar_radiation_downwards": ("ssrd", "J m**-2", 500_000),
    "temperature": ("t", "K", 280),
    "relative_humidity": ("r", "%", 60),
}


def refusal(status, title, detail="", **headers):
    return Reply({"status": status, "title": title, "detail": detail}, status, headers)


class CdsServer(Loopback):
    def __init__(self, monkeypatch, folder):
        super().__init__()
        self.folder, self.jobs, self.files = folder, [], {}
        self.weather = {name: lambda *_, usual=usual: usual for name, _, usual in VARIABLES.values()}
        self.newest_hour = self.preliminary_from = pd.Timestamp.max
        self.status, self.most_days = "successful", 31
        allow_only_loopback(monkeypatch)
        monkeypatch.setenv("CDSAPI_URL", f"{self.url}/api")
        monkeypatch.setenv("CDSAPI_KEY", KEY)
        monkeypatch.setenv("CDSAPI_RC", str(folder / "cdsapirc"))
        self.on("/api/catalogue/v1/messages", Reply({"messages": []}))
        self.on(r"/api/retrieve/v1/processes/[^/]+", Reply({}))
        self.on("/api/profiles/v1/account/verification/pat", lambda request: self._refused(request) or Reply({}))
        self.on(SUBMIT, self.submit)
        self.on(JOB, self.job)
        self.on(f"{JOB}/results", self.results)
        self.on(RESULT_FILE, self.file)

    def _refused(self, request):
        return None if request.headers["PRIVATE-TOKEN"] == KEY else refusal(401, "permission denied")

    def submit(self, request):
        inputs = request.json["inputs"]
        if refused := self._refused(request):
            return refused
        if len(inputs["day"]) > self.most_days:
            return refusal(403, "cost limits exceeded", "Your request is too large, please reduce your selection.")
        if self._hours(inputs).empty:
            return refusal(400, "invalid request", "None of the data you have requested is available yet")
        self.jobs.append((request.path.split("/")[-2], inputs))
        return Reply({"links": [{"rel": "monitor", "href": f"{self.url}/api/retrieve/v1/jobs/{len(self.jobs) - 1}"}]})

    def job(self, request):
        return Reply({"status": self.status, "links": [{"rel": "self", "href": self.url + request.path}]})

    def results(self, request):
        number = request.path.split("/")[-2]
        self.files[number] = self._made(*self.jobs[int(number)])
        return Reply({"asset": {"value": {"href": f"{self.url}/files/{number}", "file:size": len(self.files[number])}}})

    def file(self, request):
        return Reply(self.files[request.path.split("/")[-1]])

    def _hours(self, inputs):
        (year,), (month,) = inputs["year"], inputs["month"]
        hours = pd.to_datetime([f"{year}-{month}-{day} {time}" for day in inputs["day"] for time in inputs["time"]])
        return hours[hours <= self.newest_hour]

    def _made(self, dataset, inputs):
        """NetCDF or, where totals are mixed with other variables, a zip of two."""
        is_land, hours = dataset.endswith("land"), self._hours(inputs)
        cell, (north, west, south, east) = 0.1 if is_land else 0.25, inputs["area"]
        axes = {"valid_time": hours}
        if "pressure_level" in inputs:
            axes["pressure_level"] = sorted(map(float, inputs["pressure_level"]), reverse=True)
        axes |= {"latitude": np.arange(north, south - 0.01, -cell), "longitude": np.arange(west, east + 0.01, cell)}
        time, *levels, latitude, longitude = np.meshgrid(*map(np.asarray, axes.values()), indexing="ij")
        members = {}
        for name, units, _ in map(VARIABLES.get, inputs["variable"]):
            kind = "accum" if name in ("tp", "ssrd") else "instant"
            values = np.zeros(time.shape) + self.weather[name](time, latitude, longitude, *levels)
            if is_land and kind == "accum":
                for back in range(1, 24):
                    earlier = self.weather[name](time - np.timedelta64(back, "h"), latitude, longitude)
                    values += earlier * (back <= (hours.hour.values[:, None, None] - 1) % 24)
            attributes = {"units": units, "GRIB_stepType": kind}
            members.setdefault(kind, {})[name] = list(axes), values.astype("float32"), attributes
        versions = "valid_time", np.where(hours < self.preliminary_from, "0001", "0005")
        files = {}
        for kind, variables in members.items():
            xr.Dataset(variables, axes | {"expver": versions, "number": 0}).to_netcdf(self.folder / "made.nc")
            files[f"data_stream-oper_stepType-{kind}.nc"] = (self.folder / "made.nc").read_bytes()
        if len(files) == 1:
            return next(iter(files.values()))
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return packed.getvalue()
