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
        [0.27122, 0.01745, 0.55702],
        [0.33831, 0.16204, 0.55832],
        [0.32427, 0.16186, 0.5981],
        [0.30272, 0.01055, 0.5882],
        [0.42717, 0.23344, 0.65949],
        [0.41331, 0.23521, 0.69033],
    ]
    table = pd.concat([informed, in_panel])
    np.testing.assert_allclose(table[["forecast", "lower", "upper"]], recorded, atol=1e-4)
