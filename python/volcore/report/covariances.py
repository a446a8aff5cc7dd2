"""The table and the chart of a covariance contest."""

from functools import partial

import pandas as pd

from volcore.report.contest import colours_of, draw_differences
from volcore.report.document import P_VALUE, Chart, Table, laid_out


def score_table(scores: pd.DataFrame, baseline: str) -> list[Table | str]:
    layout = {
        "model": ("model", ""),
        "loss": ("loss", ".3f"),
        "loss_p": ("p", P_VALUE),
        "in_mcs": ("best set", ""),
        "volatility": ("portfolio", ".2%"),
        "volatility_p": ("p ", P_VALUE),
        "calibration": ("realised/forecast", ".2f"),
    }
    legend = (
        "Loss: the normal one per series; lower is better. Portfolio: the realised volatility of "
        "the minimum-variance portfolio, whose realised over forecast risk should be near 1. "
        f"p: Diebold-Mariano against {baseline}. Best set: the 90% model confidence set."
    )
    shown = scores.assign(in_mcs=scores["in_mcs"].map({True: "yes", False: "no"}))
    return [laid_out(shown, layout), legend]


def loss_chart(losses: pd.DataFrame, baseline: str) -> Chart:
    by_model = losses.pivot(index="origin", columns="model", values="loss")
    draw = partial(draw_differences, by_model, baseline, colours_of(losses["model"]))
    return Chart(f"Cumulative loss less {baseline}'s", draw)
