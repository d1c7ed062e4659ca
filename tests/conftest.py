import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """A function from a data set's name to its folder, which skips the test where it is absent."""
    root = Path(os.environ.get("GAZESLAM_DATA", Path(__file__).parents[2] / "shared" / "data"))

    def find(name):
        if not (root / name).exists():
            pytest.skip(f"the data set {name} is not in {root}; set GAZESLAM_DATA")
        return root / name

    return find
