"""How often the verdict errs on simulated contests: `python benchmarks/verdict_errors.py`.

Five models forecast one series of constant variance. Each errs persistently in log variance, so its
expected QLIKE is known from the size of that error.
"""

import numpy as np
import pandas as pd

from volcore.scoring.choice import choose, standing
from volcore.scoring.losses import Losses, qlike
from volcore.scoring.ranking import score
from volcore.volatility import exponential_mean, rolling_mean

MODELS = list("abcde")
_DECAY, _WARM_UP = 0.95, 200
_COLLAPSE_DAYS, _COLLAPSE = 5, 0.01

#: Each model's error. The erratic one also forecasts almost no variance for one week.
DESIGNS = {
    "equal": [0.3, 0.3, 0.3, 0.3, 0.3],
    "one erratic": [0.3, 0.3, 0.3, 0.3, 0.3],
    "near": [0.3, 0.33, 0.6, 0.6, 0.6],
    "two equal": [0.3, 0.3, 0.6, 0.6, 0.6],
    "one better": [0.3, 0.6, 0.6, 0.6, 0.6],
}


def simulated_losses(random, design, dates, horizon):
    outcome = rolling_mean(random.standard_t(8, dates + horizon) ** 2 * 6 / 8, horizon)[horizon:]
    shocks = random.standard_normal((_WARM_UP + dates, len(MODELS)))
    errors = exponential_mean(shocks, _DECAY)[_WARM_UP:] * np.sqrt((1 + _DECAY) / (1 - _DECAY))
    forecasts = np.exp(errors * DESIGNS[design])
    if design == "one erratic":
        start = random.integers(dates - _COLLAPSE_DAYS)
        forecasts[start : start + _COLLAPSE_DAYS, -1] *= _COLLAPSE
    index = pd.bdate_range("2001", periods=dates, name="origin")
    daily = pd.DataFrame(qlike(outcome[:, None], forecasts), index, MODELS)
    means = daily.mean().to_numpy()
    rows = {"series": "X", "model": MODELS, "qlike": means, "mse": means, "coverage": np.nan}
    return Losses(horizon, pd.DataFrame(rows), {"qlike": daily, "mse": daily}, daily["a"], 0)


def verdict_rates(design, dates, horizon, contests, seed=0):
    """The shares of contests in which each thing happens.

    `chosen`: a best model is chosen. `clear`: the choice is called clearly the best. `wrong`: it is
    called that, and is not alone the best. `caught`: the erratic model is called erratic.
    `best erratic` and `worse erratic`: so is any best model, or any steadily worse one.
    """
    random, rows = np.random.default_rng(seed), []
    errors = dict(zip(MODELS, DESIGNS[design], strict=True))
    steady = MODELS[:-1] if design == "one erratic" else MODELS
    best = [model for model in steady if errors[model] == min(errors.values())]
    for _ in range(contests):
        scores = score(simulated_losses(random, design, dates, horizon), "a")
        choice = choose(scores)
        is_clear = standing(scores, choice) == "clear"
        erratic = set(scores["model"][scores["erratic"]])
        rows.append(
            {
                "chosen": choice in best,
                "clear": is_clear,
                "wrong": is_clear and best != [choice],
                "caught": bool(erratic - set(steady)),
                "best erratic": bool(erratic & set(best)),
                "worse erratic": bool(erratic & (set(steady) - set(best))),
            }
        )
    return pd.DataFrame(rows).mean()


if __name__ == "__main__":
    rates = {
        (design, dates, horizon): verdict_rates(design, dates, horizon, 400)
        for design in DESIGNS
        for dates, horizon in [(250, 1), (250, 21), (2500, 1), (2500, 21)]
    }
    print(pd.DataFrame(rates).T.to_string(float_format="{:.1%}".format))
