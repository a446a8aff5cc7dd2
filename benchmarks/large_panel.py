"""Run the default forecast, risk and contest on 5,000 simulated series × 20 years, on Linux.

python benchmarks/large_panel.py [COMMAND]...
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

SERIES, DAYS, POSITIONS = 5000, 5040, 3000
COMMAND_THEN_PEAK = """
from volcore.cli import main
main(standalone_mode=False)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def garch_prices():
    rng, variance = np.random.default_rng(0), np.full(SERIES, 2e-4)
    returns = rng.standard_t(6, (DAYS, SERIES)) / np.sqrt(1.5)
    for day in returns:
        day *= np.sqrt(variance)
        variance = 4e-6 + 0.08 * day**2 + 0.9 * variance
    dates = pd.bdate_range(end="2025-12-31", periods=DAYS, name="date")
    return pd.DataFrame(100 * np.exp(returns.cumsum(axis=0)), dates).add_prefix("S")


with tempfile.TemporaryDirectory() as folder:
    garch_prices().to_parquet(file := Path(folder) / "panel.parquet")
    book = pd.DataFrame({"series": [f"S{n}" for n in range(POSITIONS)], "value": 1e5})
    book.to_csv(positions := Path(folder) / "positions.csv", index=False)
    options = {"risk": ["--positions", positions, "--out", Path(folder) / "out"]}
    for command in sys.argv[1:] or ("forecast", "risk", "compare"):
        arguments = [command, file, *options.get(command, [])]
        started = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-c", COMMAND_THEN_PEAK, *arguments])
        seconds, kilobytes = time.perf_counter() - started, int(output.split()[-1])
        print(f"volcore {command}: {seconds:.1f} s, {kilobytes * 1024 / 1e9:.2f} GB")
