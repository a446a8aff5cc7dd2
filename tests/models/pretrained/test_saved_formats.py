"""A file of each released format forecasts what it did when it was written."""

from pathlib import Path

import numpy as np

import volcore

SAVED = Path(__file__).with_name("saved")


def test_format_1():
    table = volcore.forecast(volcore.load_market("sp500"), model=SAVED / "format1.safetensors")
    recorded = [
        [0.28652, 0.01391, 0.58171],
        [0.28552, 0.12113, 0.4742],
        [0.26814, 0.15266, 0.41021],
    ]
    np.testing.assert_allclose(table[["forecast", "lower", "upper"]], recorded, atol=1e-4)
