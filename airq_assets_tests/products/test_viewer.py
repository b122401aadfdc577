import subprocess
from datetime import date
from io import BytesIO

import dagster as dg
import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from airq_assets.defs.instance import open_instance
from airq_assets.products import VIEWER_PORT
from airq_assets.products.archive import DailyMaps
from airq_assets.products.viewer.tiles import SHADES, TILE_PIXELS, draw_tile, scales_of
from airq_assets_tests.region import AIRQ, day

MARKUP = "<img src=x onerror=alert(1)> 北京"


def test_a_tile_has_each_cells_colour_and_hatches_the_unsupported(store):
    (maps,) = DailyMaps.of(store)
    scale = scales_of(maps)["estimate"]
    tile = np.array(
        Image.open(BytesIO(draw_tile(maps, date(2024, 1, 1), "estimate", scale, 8, 135, 91))).convert("RGBA")
    )

    def colours_at(latitude, longitude):
        x, y = (longitude + 180) / 360, (1 - np.arcsinh(np.tan(np.radians(latitude))) / np.pi) / 2
        column, row = (int(share * 2**8 % 1 * TILE_PIXELS) for share in (x, y))
        return {f"#{pixel.tobytes().hex()}" for pixel in tile[row, column - 4 : column + 4]}

    assert colours_at(45.85, 10.25) == {scale.colours[int(126 / scale.ticks[-1] * SHADES)] + "ff"}
    assert len(colours_at(45.95, 10.25)) == 2
    assert colours_at(45.65, 10.55) == colours_at(45.3, 10.25) == {"#00000000"}


@pytest.fixture
def address(region):
    region.edit_config('"synthetic"', f'"{MARKUP}"')
    region.edit_readings(lambda rows: rows.assign(station_id=rows["station_id"] + MARKUP))
    region.run(only="stations")
    with subprocess.Popen([AIRQ, "view", region.config, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stderr.readline().split()[4].rstrip(".")
        finally:
            server.terminate()


def links_in_dagster(region, *key, days=None):
    with open_instance(region.pipeline().store) as instance:
        wanted = dg.AssetRecordsFilter(dg.AssetKey(key), asset_partitions=days)
        metadata = instance.fetch_materializations(wanted, limit=1).records[0].asset_materialization.metadata
    return {name.split()[0]: entry.url for name, entry in metadata.items() if isinstance(entry, dg.UrlMetadataValue)}


@pytest.mark.slow
def test_dagsters_links_open_the_days_map_and_the_report(address, region, browser):
    usual, page = f"http://127.0.0.1:{VIEWER_PORT}", browser.new_page()
    page.set_default_timeout(60_000)
    of_map = links_in_dagster(region, "rasters", "no2", days=[str(day(4))])
    for links, shown in ((of_map, day(4)), (links_in_dagster(region, "reports", "no2"), day(12))):
        assert all(url.startswith(f"{usual}/") for url in links.values())
        page.goto(links["viewer"].replace(usual, address))
        page.wait_for_selector(f"#status:has-text('{shown}')")
        page.goto(links["report"].replace(usual, address))
        assert "Verdict" in page.inner_text("body")


@pytest.mark.slow
def test_the_viewer_works_offline_on_a_laptop_and_a_phone(address, region, browser):
    assert httpx.get(address, headers={"host": "elsewhere.example"}).status_code == 400
    assert httpx.get(f"{address}/no2/1999-01-01/day").status_code == 404
    page, requests, errors = browser.new_page(), [], []
    page.set_default_timeout(60_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(f"{address}/#day={day(5)}")
    page.wait_for_selector(f"#status:has-text('{day(5)}')")
    assert page.inner_text("h1") == MARKUP
    expect(page.locator("#simulated")).to_be_visible()

    page.click("#map")
    page.wait_for_selector("#chart .estimate", state="attached")
    shown = page.inner_text("#place-value")
    assert any(
        f"{e:.1f} µg/m³ ({low:.1f} to {high:.1f})" in shown for e, low, high, _ in region.maps()[day(5)][:, 24:26, 37].T
    )
    page.click("#close")

    area = page.locator("#map").bounding_box()
    for y in range(-60, 60, 8):
        for x in range(-200, 200, 8):
            page.mouse.move(area["width"] / 2 + x, area["y"] + area["height"] / 2 + y)
            if names := page.locator(".leaflet-tooltip").all_inner_texts():
                break
        if names:
            break
    assert MARKUP in names[0]

    page.check("#uncertainty")
    page.wait_for_selector("#legend-title:has-text('width of 90% interval')")
    page.fill("#date", str(day(11)))
    page.click("#play")
    page.wait_for_selector(f"#status:has-text('{day(2)}')")
    page.click("#play")
    assert any(f"{day(12)}/tiles/width/" in url for url in requests)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "Verdict" in httpx.get(f"{address}/{page.get_attribute('#report', 'href')}").text
    assert not errors
    assert all(url.startswith((address, "data:")) for url in requests)
