"""One trade after another, a day at a time, by the textbook. It needs every quote that it meets."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr

from option_markets import textbook_price


def walk(chain, sides, days, hold, rate=0.0, size="premium", stake=1.0, hedge=False, **costs):
    """The trades, and each day's amounts. `sides` is ±1 or 0 by date, and `chain` has `forward`."""
    quotes = chain.assign(
        mid=(chain["bid"] + chain["ask"]) / 2, half=(chain["ask"] - chain["bid"]) / 2
    )
    straddles = quotes.groupby(["date", "expiry", "strike"]).agg(
        price=("mid", "sum"), half=("half", "sum"), forward=("forward", "first")
    )
    spot = chain.groupby("date")["underlying"].first()

    def state(date, expiry, strike):
        if date == expiry:
            return {"price": abs(spot[date] - strike), "forward": spot[date], "fee": 0}
        price, half, forward = straddles.loc[date, expiry, strike]
        years = (expiry - date).days / 365
        discount = np.exp(-rate * years)

        def value(volatility):
            return (
                discount * textbook_price(volatility, forward, strike, years, [True, False]).sum()
            )

        implied = brentq(lambda volatility: value(volatility) - price, 1e-3, 5, xtol=1e-14)
        total = implied * np.sqrt(years)
        fee = costs.get("spread", 1) * half + costs.get("cost", 0) * price
        return {
            "price": price,
            "forward": forward,
            "implied": implied,
            "delta": discount * (2 * ndtr(np.log(forward / strike) / total + total / 2) - 1),
            "vega": value(implied + 0.005) - value(implied - 0.005),
            "fee": fee + 2 * costs.get("commission", 0) / 100,
        }

    dates, at, trades, ledger = spot.index, 0, [], []
    while at < len(dates) - 1:
        opened = dates[at]
        if not sides[opened]:
            at += 1
            continue
        listed = straddles.loc[opened].reset_index()
        listed = listed[
            listed["expiry"]
            == listed["expiry"][((listed["expiry"] - opened).dt.days - days).abs().idxmin()]
        ]
        expiry, strike = listed.loc[
            (listed["strike"] - listed["forward"]).abs().idxmin(), ["expiry", "strike"]
        ]
        before = first = state(opened, expiry, strike)
        units, short, held = (
            sides[opened] * stake / first[{"premium": "price"}.get(size, size)],
            0,
            0,
        )
        cost, is_over = abs(units) * first["fee"], False
        while not is_over and at < len(dates) - 1:
            at, held = at + 1, held + 1
            now, wanted = state(dates[at], expiry, strike), hedge * units * before["delta"]
            cost += costs.get("hedge_cost", 0) * abs(wanted - short) * before["forward"]
            short, is_over = wanted, dates[at] == expiry or held == hold
            if is_over:
                cost += (
                    abs(units) * now["fee"]
                    + costs.get("hedge_cost", 0) * abs(short) * now["forward"]
                )
            growth = np.exp(rate * (dates[at] - dates[at - 1]).days / 365)
            amounts = {
                "option": units * (now["price"] - before["price"]),
                "hedge": -short * (now["forward"] - before["forward"]),
                "interest": -units * before["price"] * (growth - 1),
                "cost": cost,
            }
            ledger.append({"date": dates[at], **amounts, "spot": spot.iloc[at]})
            ledger[-1] |= {"implied": now.get("implied"), "delta": units * now.get("delta", np.nan)}
            before, cost = now, 0
        if is_over:
            trades.append((opened, dates[at], expiry, strike, first["price"], now["price"]))
    columns = ["date", "exit_date", "expiry", "strike", "entry", "exit"]
    return pd.DataFrame(trades, columns=columns), pd.DataFrame(ledger)
