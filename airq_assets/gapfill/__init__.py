"""Ways to fill the gaps that clouds leave in a layer. Each is a value of the layer's `fill` key."""

from airq_assets.gapfill.filler import Filler
from airq_assets.registry import Registry

DEFAULT_FILLER = "anomaly"
"""What `fill = true` means."""

FILLERS: Registry[Filler] = Registry(
    "filling method",
    {
        "anomaly": "airq_assets.gapfill.anomaly:Anomaly",
        "cell-mean": "airq_assets.gapfill.cell_mean:CellMean",
        "nearest": "airq_assets.gapfill.geostatistical:Nearest",
        "idw": "airq_assets.gapfill.geostatistical:InverseDistance",
        "kriging": "airq_assets.gapfill.kriging:Kriging",
        "space-time-kriging": "airq_assets.gapfill.kriging:SpaceTimeKriging",
        "two-step": "airq_assets.gapfill.two_step:TwoStep",
        "random-forest": "airq_assets.gapfill.learned:RandomForest",
        "xgboost": "airq_assets.gapfill.learned:XGBoost",
        "svm": "airq_assets.gapfill.learned:SupportVectors",
        "brnn": "airq_assets.gapfill.learned:NeuralNetwork",
        "gbm": "airq_assets.gapfill.learned:GradientBoosting",
        "gam": "airq_assets.gapfill.learned:AdditiveModel",
        "lasso": "airq_assets.gapfill.learned:Lasso",
        "calibration": "airq_assets.gapfill.learned:Calibration",
    },
)
