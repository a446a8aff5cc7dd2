"""The chart of a training run."""

import pandas as pd

from volcore.report.document import Canvas, Chart


def gains_chart(scores: pd.DataFrame) -> Chart:
    """From `model`, `horizon` and `gain`. The first model is the baseline."""
    baseline, *models = scores["model"].unique()

    def draw(figure: Canvas) -> None:
        axes = figure.subplots()
        gains = 100 * scores.pivot(index="horizon", columns="model", values="gain")[models]
        gains.plot.bar(ax=axes, rot=0, grid=True, xlabel="days ahead", ylabel="%")
        axes.axhline(0, color="black", linewidth=0.8)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return Chart(f"QLIKE under {baseline} on the held-out dates", draw)
