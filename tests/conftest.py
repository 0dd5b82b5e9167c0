import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Read when scipy is first imported. Without it, scikit-learn skips its array API check.
os.environ.setdefault("SCIPY_ARRAY_API", "1")
# Workers that each start a thread per core spend most of their time waiting for one another.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of the public benchmark data."""
    if "NOISYML_DATA" not in os.environ:
        pytest.skip("needs the public data sets: set NOISYML_DATA to their folder (see doc/benchmarks.rst)")
    return Path(os.environ["NOISYML_DATA"])
