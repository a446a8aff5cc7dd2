"""Measure the repair stage on real data: the faults that it mends, and the moves that it leaves.

    python scripts/score_repairs.py ../shared/data --trials 200

Each kind of fault is planted at random in clean series. A trial passes for a model if its one-day
and 21-day forecasts and its one-day VaR are all within 10% of those from the clean series.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import volcore

MODELS = ("pretrained", "har", "gjr-t")
CLEAN_FILES = ("stocks/us_ohlcv_2019_2024", "world/funds", "world/us_2023_2025")
WILD_FILES = ("stocks/us_ohlcv_2019_2024", "world/funds", "world/us_small")
PRICES = ["open", "high", "low", "close"]
DAYS = 740
RECENT = 60  # days in which a fault is planted: an older one would hardly move a forecast
TOLERANCE = 0.1
LARGE_MOVE = 0.15

Fault = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def any_factor(random):
    return random.choice([1.3, 1.5, 1.7, 2, 3, 10, 100, 1000]) ** random.choice([-1, 1])


def any_row(bars, random, least_age=1):
    return len(bars) - 1 - random.integers(least_age, RECENT)


def scaled(bars, rows, columns, factor):
    bars = bars.copy()
    bars.loc[bars.index[rows], columns] *= factor
    return bars


def bad_close(bars, random):
    return scaled(bars, [any_row(bars, random, least_age=0)], ["close"], any_factor(random))


def bad_close_alone(bars, random):
    return scaled(bars, [any_row(bars, random)], ["close"], any_factor(random))


def bad_run(bars, random):
    last = any_row(bars, random)
    rows = slice(last - random.integers(4), last + 1)
    return scaled(bars, rows, bars.columns.intersection(PRICES), any_factor(random))


def last_bars_in_other_units(bars, random):
    rows = slice(-random.integers(1, 10), None)
    return scaled(bars, rows, bars.columns.intersection(PRICES), 100.0 ** random.choice([-1, 1]))


def bad_high_or_low(bars, random):
    factor = any_factor(random)
    column = "high" if factor > 1 else "low"
    return scaled(bars, [any_row(bars, random, least_age=0)], [column], factor)


def raw_split(bars, random):
    ratio = random.choice([5 / 4, 3 / 2, 2, 3, 4, 10, 1 / 2, 1 / 5, 1 / 10])
    before = slice(any_row(bars, random))
    return scaled(scaled(bars, before, PRICES, ratio), before, ["volume"], 1 / ratio)


def stated_dividend(bars, random):
    row, share = any_row(bars, random, least_age=0), random.uniform(0.03, 0.3)
    bars = scaled(bars, slice(row), PRICES, 1 + share).assign(dividend=0.0)
    bars.loc[bars.index[row], "dividend"] = share * bars["close"].iloc[row]
    return bars


def filled(bars, days):
    bars = bars.reindex(days)
    close = bars["close"].ffill()
    return bars.fillna(dict.fromkeys(PRICES, close) | {"volume": 0}).rename_axis("date")


def filled_holidays(bars, random):
    return filled(bars, pd.date_range(*bars.index[[0, -1]], freq=random.choice(["B", "D"])))


def sunday_stubs(bars, random):
    mondays = bars[bars.index.day_of_week == 0]
    stubs = mondays.assign(**dict.fromkeys(PRICES, mondays["open"]), volume=mondays["volume"] / 50)
    return pd.concat([bars, stubs.shift(-1, freq="D")]).sort_index()


def unfinished_bar(bars, random):
    last = bars.iloc[-1]
    stub = last["close"] * pd.Series([1, 1.001, 0.999, 1.0005], PRICES)
    stub["volume"] = bars["volume"][-20:].median() * random.uniform(0.01, 0.15)
    stub = stub.to_frame(bars.index[-1] + pd.offsets.BDay()).T
    return pd.concat([bars, stub]).rename_axis("date")


def row_of_zeros(bars, random):
    return scaled(bars, [any_row(bars, random)], bars.columns, 0)


def copied_open(bars, random):
    first = any_row(bars, random, least_age=5)
    return bars.assign(open=bars["open"].where(bars.index < bars.index[first], bars["close"]))


def long_gap(bars, random):
    """The older rows move back a year, and the price drifts as it would in that time."""
    row = any_row(bars, random, least_age=5)
    drift = np.log(bars["close"]).diff().iloc[row] * (np.sqrt(261) - 1)
    older = scaled(bars, slice(row), PRICES, np.exp(-drift))[:row].shift(-364, freq="D")
    return pd.concat([older, bars[row:]])


# Each with whether the series is cut down to its closes.
FAULTS: dict[str, tuple[Fault, bool]] = {
    "One close, in bars": (bad_close, False),
    "One close, closes alone": (bad_close_alone, True),
    "One to four bars": (bad_run, False),
    "One to four closes alone": (bad_run, True),
    "The last bars in other units": (last_bars_in_other_units, False),
    "The last closes in other units": (last_bars_in_other_units, True),
    "One high or low": (bad_high_or_low, False),
    "A raw split": (raw_split, False),
    "A stated dividend": (stated_dividend, False),
    "Filled holidays": (filled_holidays, False),
    "Sunday stubs": (sunday_stubs, False),
    "An unfinished bar": (unfinished_bar, False),
    "A row of zeros": (row_of_zeros, False),
    "Opens that copy the close": (copied_open, False),
    "A year's gap": (long_gap, False),
}


def clean_samples(folder, count, random):
    """Stretches of adjusted bars, each from a random series and ending on a random day."""
    panels = [volcore.read_prices(folder / f"{name}.parquet", raw=True) for name in CLEAN_FILES]
    samples = []
    while len(samples) < count:
        panel = panels[random.integers(len(panels))]
        name = random.choice(panel.names)
        bars = pd.DataFrame({field: frame[name] for field, frame in panel.fields.items()}).dropna()
        if len(bars) >= DAYS:
            samples.append(bars[: random.integers(DAYS, len(bars) + 1)][-DAYS:])
    return samples


def figures(bars, model):
    table = volcore.forecast(volcore.as_panel(bars), [1, 21], model, risk=True, jobs=1)
    return np.append(table["forecast"], table["var_1"].iloc[0])


def score_planted_faults(folder, trials, seed):
    random = np.random.default_rng(seed)
    passes = {(kind, model): 0 for kind in FAULTS for model in MODELS}
    for bars in clean_samples(folder, trials, random):
        forms = {False: bars, True: bars[["close"]]}
        clean = {(alone, m): figures(forms[alone], m) for alone in forms for m in MODELS}
        for kind, (plant, alone) in FAULTS.items():
            dirty = plant(forms[alone], random)
            for model in MODELS:
                errors = figures(dirty, model) / clean[alone, model] - 1
                passes[kind, model] += bool((np.abs(errors) < TOLERANCE).all())
    shares = (pd.Series(passes) / trials).unstack().loc[list(FAULTS), list(MODELS)]
    print(shares.to_string(float_format="{:.1%}".format))


def returns_of(file, raw):
    histories = volcore.read_prices(file, raw=raw).histories()
    return pd.concat({own.name: pd.Series(own.returns, own.dates) for own in histories})


def score_real_moves(folder):
    for name in WILD_FILES:
        given, repaired = (returns_of(folder / f"{name}.parquet", raw) for raw in (True, False))
        large = given[np.expm1(given).abs() > LARGE_MOVE]
        is_kept = np.isclose(repaired.reindex(large.index), large, rtol=1e-6)
        print(f"{name}: {is_kept.sum():,} of {len(large):,} untouched ({is_kept.mean():.2%})")
        for series, date in large.index[~is_kept]:
            print(f"  {series} on {date:%Y-%m-%d}: {np.expm1(large[series, date]):+.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one that holds stocks/ and world/")
    parser.add_argument("--trials", type=int, default=200, help="for each kind of fault")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", volcore.DataWarning)
    score_real_moves(options.folder)
    if options.trials:
        score_planted_faults(options.folder, options.trials, options.seed)


if __name__ == "__main__":
    main()
