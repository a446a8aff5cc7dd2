import numpy as np
import pytest
from click.testing import CliRunner

from volcore.cli import main


@pytest.fixture
def cli():
    """Runs `volcore ARGS...` in this process and checks the exit status."""

    def run(*args, status=0, stdin=None):
        threads = {"OMP_NUM_THREADS": None, "OPENBLAS_NUM_THREADS": None}  # restored afterwards
        result = CliRunner(env=threads).invoke(
            main, [str(arg) for arg in args], input=stdin, catch_exceptions=False
        )
        assert result.exit_code in np.atleast_1d(status), result.output
        return result

    return run
