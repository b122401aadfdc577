"""A stand-in for Earth Engine on 127.0.0.1, for the real client.

with EarthEngineServer(monkeypatch, tmp_path) as service:  # also sets dummy credentials
    service.add("COPERNICUS/S5P/OFFL/L3_NO2", "2023-09-03 12:30", {band: lambda longitude, latitude: ...})
    table = {"source": "earth-engine", "dataset": "tropomi-no2", "url": service.url}

A day of overpasses is final once the collection has an image three days later.
"""

import io
import json
from functools import cache
from pathlib import Path

import ee
import numpy as np
import pandas as pd
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from airq_assets_tests.loopback import Loopback, Reply
from airq_assets_tests.sources.layers.earth_engine_expressions import Cells, ExpressionError, Image, band_of, evaluate
from airq_assets_tests.sources.layers.offline import allow_only_loopback

DOCUMENTS = Path(ee.__file__).parent / "tests"
TOKEN = "dummy-access-token"
PIXELS, VALUES = "/v1/projects/test-project/image:computePixels", "/v1/projects/test-project/value:compute"
MOST_BYTES = 50_331_648


@cache
def _dummy_key():
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(*form).decode()


def refusal(status, message="refused", **headers):
    return Reply({"error": {"code": status, "message": message}}, status, headers)


class EarthEngineServer(Loopback):
    def __init__(self, monkeypatch, folder):
        super().__init__()
        self.assets = {}
        allow_only_loopback(monkeypatch)
        key = {"client_email": "test@example.invalid", "project_id": "test-project", "private_key": _dummy_key()}
        (folder / "key.json").write_text(
            json.dumps(key | {"type": "service_account", "token_uri": f"{self.url}/token"})
        )
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(folder / "key.json"))
        for name in ("EARTHENGINE_PROJECT", "GOOGLE_CLOUD_PROJECT"):
            monkeypatch.delenv(name, raising=False)
        discovery = (DOCUMENTS / "cloud_api_discovery_document.json").read_text().replace("v1alpha", "v1")
        self.on("/token", Reply({"access_token": TOKEN, "expires_in": 3600}))
        self.on(r"/\$discovery/rest", Reply(discovery.replace("https://earthengine.googleapis.com", self.url)))
        self.on("/v1/projects/test-project/algorithms", Reply((DOCUMENTS / "algorithms.json").read_bytes()))
        self.on(PIXELS, self.answer)
        self.on(VALUES, self.answer)

    def add(self, asset, time, bands, **properties):
        """One image. A band is a number or a function of longitude and latitude, and NaN is masked."""
        if time is not None:
            properties["system:time_start"] = int(pd.Timestamp(time, tz="UTC").timestamp() * 1000)
        image = Image({name: band_of(values) for name, values in bands.items()}, properties)
        self.assets.setdefault(asset, []).append(image)

    def answer(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return refusal(401)
        try:
            result = evaluate(request.json["expression"], self.assets)
            return Reply(_pixels(result, request.json["grid"]) if request.path == PIXELS else {"result": result})
        except ExpressionError as error:
            return refusal(400, str(error))


def _pixels(image, grid):
    size, place = grid["dimensions"], grid["affineTransform"]
    if (total := size["width"] * size["height"] * len(image.bands) * 5) > MOST_BYTES:
        raise ExpressionError(f"Total request size ({total} bytes) must be less than or equal to {MOST_BYTES} bytes.")
    longitude = place["translateX"] + (np.arange(size["width"]) + 0.5) * place["scaleX"]
    latitude = place["translateY"] + (np.arange(size["height"]) + 0.5) * place["scaleY"]
    cells = Cells(*np.meshgrid(longitude, latitude), place["scaleX"], -place["scaleY"])
    pixels = np.zeros(cells.longitude.shape, [(name, "<f4") for name in image.bands])
    for name, band in image.bands.items():
        pixels[name] = band(cells).filled(0)
    file = io.BytesIO()
    np.save(file, pixels)
    return file.getvalue()
