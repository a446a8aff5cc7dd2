"""Each instruction level is a build of its own, so the core's tests run on the others too."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from volcore import _core

CORE_TESTS = [
    "test_volatility.py",
    "test_kernels.py",
    "models/test_sparse.py",
    "models/test_arima.py",
    "models/test_garch.py",
    "models/test_garch_family.py",
    "models/pretrained/test_features.py",
    "models/pretrained/test_context.py",
    "studies/nprvm/test_protocol.py",
    "trading/test_black.py",
    "risk/test_dcc.py",
    "engine/test_record.py::test_the_sliding_record_is_that_of_sorting_each_day_anew",
]


@pytest.mark.parametrize("level", [level for level in _core.LEVELS if level != _core.LEVEL])
def test_the_core_matches_its_oracles(level):
    def run(*args):
        return subprocess.run(
            [sys.executable, *args],
            cwd=Path(__file__).parent,
            env=os.environ | {"VOLCORE_LEVEL": level},
            capture_output=True,
            text=True,
        )

    assert f"({level})" in run("-c", "from volcore.cli import main; main()", "--version").stdout
    tests = run("-m", "pytest", "-q", "-p", "no:cacheprovider", *CORE_TESTS)
    assert tests.returncode == 0, tests.stdout
