"""Write the bundled market `simulated`: made-up closes, and a made-up chain on their last days.

Variance follows a GARCH with Student-t shocks. Options are priced at the variance that it expects,
marked up by a premium that wanders around 8% of the volatility.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from volcore import black_price
from volcore.data.bundled import MADE_UP, MARKETS

FOLDER = Path(__file__).resolve().parents[1] / "python/volcore/data/bundled"
DAYS, CHAIN_DAYS, EXPIRIES, STRIKES = 2000, 900, 3, 9
USUAL, REACTION, PERSISTENCE = 0.2**2 / 252, 0.06, 0.97
PREMIUM, DIVIDEND_YIELD, SPREAD = 0.08, 0.02, 0.015


def main() -> None:
    rng = np.random.default_rng(0)
    dates = pd.bdate_range(end="2024-12-31", periods=DAYS).to_numpy().astype("datetime64[D]")
    shocks, returns = rng.standard_t(6, DAYS) / np.sqrt(1.5), np.zeros(DAYS)
    variance, markup = np.full(DAYS, USUAL), np.full(DAYS, PREMIUM)  # as known at each close
    for day in range(1, DAYS):
        before = variance[day - 1]
        returns[day] = np.sqrt(before) * shocks[day] - before / 2 - DIVIDEND_YIELD / 252
        surprise = before * (shocks[day] ** 2 - 1)
        variance[day] = USUAL + PERSISTENCE * (before - USUAL) + REACTION * surprise
        markup[day] = PREMIUM + 0.98 * (markup[day - 1] - PREMIUM) + rng.normal(0, 0.015)
    spot = (100 * np.exp(returns.cumsum())).round(2)

    day, month, rung, is_put = np.indices((CHAIN_DAYS, EXPIRIES + 1, STRIKES, 2)).reshape(4, -1)
    day += DAYS - CHAIN_DAYS
    expiry = np.busday_offset(dates[day].astype("datetime64[M]") + month, 2, "forward", "Fri")
    sessions = np.maximum(np.busday_count(dates[day], expiry), 1)
    fading = (1 - PERSISTENCE**sessions) / (1 - PERSISTENCE)
    total = np.sqrt(USUAL * sessions + (variance[day] - USUAL) * fading) * np.exp(markup[day])
    forward = spot[day] * np.exp(-DIVIDEND_YIELD * sessions / 252)
    strike = 2 * (np.round(spot[day] / 2) + rung - STRIKES // 2)
    price = black_price(total, forward, strike, 1.0, is_put == 0)
    chain = pd.DataFrame(
        {
            "date": dates[day],
            "expiry": expiry,
            "strike": strike,
            "type": np.where(is_put, "put", "call"),
            "bid": np.floor(100 * price * (1 - SPREAD / 2)) / 100,
            "ask": np.ceil(100 * price * (1 + SPREAD / 2) + 1e-9) / 100,
            "underlying": spot[day],
            "symbol": MADE_UP,
        }
    )
    chain = chain[expiry > dates[day]]
    chain.to_parquet(FOLDER / MARKETS["simulated"].options, index=False, compression="zstd")
    closes = pd.DataFrame({"date": dates, "ticker": MADE_UP, "close": spot})
    undated_gzip = {"method": "gzip", "mtime": 0}
    closes.to_csv(FOLDER / "simulated.csv.gz", index=False, compression=undated_gzip)


if __name__ == "__main__":
    main()
