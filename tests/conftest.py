"""The tests run in several processes, whose BLAS threads would otherwise spin against each other."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
