"""Small pictures of maps, quick enough to make for every day."""

from io import BytesIO

import numpy as np
from matplotlib import colormaps
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

CONCENTRATION_COLOURS = "viridis"
THUMBNAIL_PIXELS = 320
LEGEND_PIXELS = 48


def colour_range(values: np.ndarray) -> tuple[float, float]:
    """The ends of a colour scale that a few extreme cells cannot flatten."""
    finite = values[np.isfinite(values)]
    low, high = np.quantile(finite, [0.005, 0.995]) if len(finite) else (0, 1)
    return float(low), float(high if high > low else low + 1)


def map_thumbnail(values: np.ndarray, label: str) -> bytes:
    """A PNG of a north-up grid above its colour scale and `label`. Missing cells are white."""
    scale = THUMBNAIL_PIXELS / max(values.shape)
    rows, columns = (np.linspace(0, size, max(round(size * scale), 1), False).astype(int) for size in values.shape)
    shown = values[np.ix_(rows, columns)]
    low, high = colour_range(shown)
    top = len(rows) + 4
    levels = np.full((len(rows) + LEGEND_PIXELS, THUMBNAIL_PIXELS), np.nan)
    left = (THUMBNAIL_PIXELS - len(columns)) // 2
    levels[: len(rows), left : left + len(columns)] = (shown - low) / (high - low)
    levels[top : top + 8] = np.linspace(0, 1, THUMBNAIL_PIXELS)
    colours = colormaps[CONCENTRATION_COLOURS].resampled(64).with_extremes(bad="white")(levels, bytes=True)

    image = Image.fromarray(colours[..., :3])
    draw, font = ImageDraw.Draw(image), ImageFont.truetype(findfont("DejaVu Sans"), 11)
    draw.text((2, top + 10), f"{low:.3g}", "black", font, "la")
    draw.text((THUMBNAIL_PIXELS - 2, top + 10), f"{high:.3g}", "black", font, "ra")
    draw.text((THUMBNAIL_PIXELS / 2, top + 26), " ".join(label.split()), "black", font, "ma")
    png = BytesIO()
    image.save(png, "png")
    return png.getvalue()
