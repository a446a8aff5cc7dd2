"""The fixture that tests and benchmarks share. pyproject.toml loads it as a plugin."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Market data that may not be redistributed, in a folder beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the ../shared data folder")
    return SHARED
