"""Seeded option markets for tests, priced by the textbook formula."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, pdtr


def textbook_price(volatility, forward, strike, years, is_call):
    total, side = volatility * np.sqrt(years), np.where(is_call, 1, -1)
    d = np.log(forward / strike) / total + total / 2
    return side * (forward * ndtr(side * d) - strike * ndtr(side * (d - total)))


def simulated_chain(days, seed=0, signal=0.0, spread=0.0, start="2001-01-01"):
    """Monthly options on a random walk whose volatility is the implied one.

    Each change in log volatility repeats `signal` of the last. With none, a straddle is a fair bet.
    """
    rng = np.random.default_rng(seed)
    dates = pd.bdate_range(start, periods=days).to_numpy().astype("datetime64[D]")
    moves = rng.normal(0, 0.02, days)
    for day in range(1, days):
        moves[day] += signal * moves[day - 1]
    volatility = 0.2 * np.exp(np.cumsum(moves - moves.var() / 2))
    steps = volatility[:-1] * np.sqrt(np.diff(dates).astype(float) / 365)
    spot = 100 * np.exp(np.cumsum([0, *(steps * rng.standard_normal(days - 1) - steps**2 / 2)]))

    grid = np.meshgrid(np.arange(days), [0, 1], np.arange(-12, 13), [True, False], indexing="ij")
    day, month, rung, is_call = (axis.ravel() for axis in grid)
    months = dates[day].astype("datetime64[M]") + month.astype("timedelta64[M]")
    expiry = np.busday_offset(months, 2, "forward", "Fri")
    strike = np.round(np.exp((np.round(np.log(spot[day]) / 0.02) + rung) * 0.02), 4)
    years = np.maximum((expiry - dates[day]).astype(float), 1e-9) / 365
    price = textbook_price(volatility[day], spot[day], strike, years, is_call)
    chain = pd.DataFrame(
        {
            "date": dates[day],
            "expiry": expiry,
            "strike": strike,
            "type": pd.Categorical.from_codes(1 - is_call, ["call", "put"]),
            "bid": price * (1 - spread / 2),
            "ask": price * (1 + spread / 2),
            "underlying": spot[day],
        }
    )
    return chain[(expiry >= dates[day]) & (price > 1e-6)].reset_index(drop=True)


def straddle_rows(date, call, put, strike=100, expiry="2020-02-21", underlying=100.0, **extra):
    """A call and a put, each given as (bid, ask) or as one price for both."""
    terms = {"date": date, "expiry": expiry, "strike": strike, "underlying": underlying, **extra}
    legs = {"call": np.broadcast_to(call, 2), "put": np.broadcast_to(put, 2)}
    return [terms | {"type": side, "bid": bid, "ask": ask} for side, (bid, ask) in legs.items()]


def chain_of(*straddles):
    return pd.DataFrame([row for rows in straddles for row in rows])


JUMP_CHANCE, JUMP_SIZE, DAILY = 1 / 60, 0.04, 0.01  # daily returns have a kurtosis of 11


def jumpy_chain(days, seed=0, premium=0.0, dividends=0.0, spread=0.0, rate=0.0, strikes=7):
    """Monthly options on Merton's jump diffusion, with each row's true `forward`.

    With no `premium` on the ordinary days' volatility, every trade is a fair bet at the mid. A
    year's `dividends` are all paid in April and May.
    """
    rng = np.random.default_rng(seed)
    calendar = pd.bdate_range("2005-01-03", periods=days + 70)
    paid = np.cumsum(calendar.month.isin([4, 5]) * dividends / 43)
    dates = calendar.to_numpy().astype("datetime64[D]")
    carry = rate * (dates - dates[0]).astype(float) / 365 - paid
    variance = DAILY**2 + JUMP_SIZE**2 * rng.poisson(JUMP_CHANCE, days)
    spot = 100 * np.exp(np.cumsum(rng.normal(-variance / 2, np.sqrt(variance))) + carry[:days])

    day, month, rung, is_put = np.indices((days, 2, 2 * strikes + 1, 2)).reshape(4, -1)
    expiry = np.busday_offset(dates[day].astype("datetime64[M]") + month, 2, "forward", "Fri")
    day, rung, is_put, expiry = (each[expiry > dates[day]] for each in (day, rung, is_put, expiry))
    last = np.searchsorted(dates, expiry)
    forward, left = spot[day] * np.exp(carry[last] - carry[day]), last - day
    strike = np.round(np.exp((np.round(np.log(spot[day]) / 0.025) + rung - strikes) * 0.025), 4)
    price, chance = 0, np.exp(-JUMP_CHANCE * left)
    for jumps in range(7):
        total = np.sqrt(left * (DAILY * (1 + premium)) ** 2 + jumps * JUMP_SIZE**2)
        price += chance * textbook_price(total, forward, strike, 1, is_put == 0)
        chance = chance * JUMP_CHANCE * left / (jumps + 1)
    price *= np.exp(-rate * (expiry - dates[day]).astype(float) / 365)
    price /= pdtr(6, JUMP_CHANCE * left)  # the chance of those jumps, so that parity is exact
    return pd.DataFrame(
        {
            "date": dates[day],
            "expiry": expiry,
            "strike": strike,
            "type": pd.Categorical.from_codes(is_put, ["call", "put"]),
            "bid": price * (1 - spread / 2),
            "ask": price * (1 + spread / 2),
            "underlying": spot[day],
            "forward": forward,
        }
    )
