"""The table and the chart of a covariance contest."""

from functools import partial

import pandas as pd

from volcore.report.document import P_VALUE, Canvas, Chart, Table, laid_out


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
    return Chart(f"Cumulative loss less {baseline}'s", partial(_draw_losses, by_model, baseline))


def _draw_losses(losses: pd.DataFrame, baseline: str, figure: Canvas) -> None:
    axes = figure.subplots()
    for model, total in losses.sub(losses[baseline], axis=0).cumsum().items():
        axes.plot(total, label=model, color="black" if model == baseline else None)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set_ylabel("lower is better")
    axes.margins(x=0)
