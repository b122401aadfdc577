"""Gap-free daily maps of ground-level NO2 and PM2.5."""

import os

# airq spreads folds and tiles over the cores itself. BLAS threads on top of that spin against each other, and their
# number would change the last digits of a result. This has to be set before NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
