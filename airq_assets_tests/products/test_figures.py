from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from airq_assets.products.figures import map_thumbnail


def test_a_thumbnail_is_north_up_with_white_gaps():
    image = Image.open(BytesIO(map_thumbnail(np.array([[50, np.nan], [10, 10]]), "NO₂, µg/m³")))
    assert image.format == "PNG"
    high, gap, low = (image.getpixel(place) for place in [(80, 80), (240, 80), (80, 240)])
    assert gap == (255, 255, 255)
    assert sum(gap) > sum(high) > 2 * sum(low)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [np.full((3, 3), np.nan), np.ones((1, 5000)), np.zeros((5000, 1), np.float32)])
def test_an_empty_flat_or_thin_map_has_a_thumbnail(values):
    assert max(Image.open(BytesIO(map_thumbnail(values, "a\nb"))).size) < 400
