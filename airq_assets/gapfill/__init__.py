"""Ways to fill the gaps that clouds leave in a layer. Each is a value of the layer's `fill` key."""

from airq_assets.gapfill.filler import Filler
from airq_assets.registry import Registry

DEFAULT_FILLER = "anomaly"
"""What `fill = true` means."""

FILLERS: Registry[Filler] = Registry(
    "filling method",
    {
        "anomaly": "airq_assets.gapfill.anomaly:Anomaly",
    },
)
