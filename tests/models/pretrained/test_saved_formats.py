"""A file of each released format forecasts what it did when it was written."""

from pathlib import Path

import numpy as np
import pandas as pd

import volcore
from simulate import prices

SAVED = Path(__file__).with_name("saved")


def test_format_1():
    table = volcore.forecast(volcore.load_market("sp500"), model=SAVED / "format1.safetensors")
    recorded = [
        [0.28652, 0.01391, 0.58171],
        [0.28552, 0.12113, 0.4742],
        [0.26814, 0.15266, 0.41021],
    ]
    np.testing.assert_allclose(table[["forecast", "lower", "upper"]], recorded, atol=1e-4)


def test_format_1_ignores_the_other_series_and_can_be_fine_tuned():
    path, stocks = SAVED / "format1.safetensors", volcore.load_market("stocks")
    together, alone = (volcore.forecast(stocks, 5, path, alone=alone) for alone in (False, True))
    pd.testing.assert_frame_equal(together, alone)
    tuned = volcore.train(prices(300, start="2021-01-04"), start=path, steps=2, check_share=0).model
    np.testing.assert_allclose(
        volcore.forecast(stocks, 5, tuned)["forecast"], alone["forecast"], rtol=0.2
    )


def test_format_2():
    path, horizons = SAVED / "format2.safetensors", [1, 21, 252]
    events = pd.DataFrame({"date": ["2018-10-25", "2019-01-08"], "timing": "after close"})
    informed = volcore.forecast(
        volcore.load_market("sp500"), horizons, path, events=events, implied="vix"
    )
    in_panel = volcore.forecast(volcore.load_market("stocks"), horizons, path)[:3]
    recorded = [
        [0.27159, 0.0176, 0.55659],
        [0.33088, 0.15683, 0.54768],
        [0.32392, 0.16078, 0.59131],
        [0.30555, 0.01067, 0.5948],
        [0.43401, 0.24054, 0.67099],
        [0.42263, 0.24266, 0.70648],
    ]
    table = pd.concat([informed, in_panel])
    np.testing.assert_allclose(table[["forecast", "lower", "upper"]], recorded, atol=1e-4)
