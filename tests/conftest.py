import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(os.environ.get("PROBE_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("needs the outside data; set PROBE_SHARED")
    return SHARED
