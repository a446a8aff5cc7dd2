"""The NPRVM study's sliding-window protocol, beside Simple and NPRVM+Simple."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.frames import as_panel
from volcore.data.history import History
from volcore.data.panel import Panel
from volcore.errors import InputError
from volcore.evaluation.blocks import DEFAULT_BLOCK, MIN_BLOCKS, STUDY_BLOCKS, block_test
from volcore.evaluation.sliding import SlidingWindows, forecast_candidates
from volcore.evaluation.table import FALLBACK, OK, Block, forecast_table
from volcore.evaluation.tasks import Jobs
from volcore.models.baselines import KNOWN_RETURNS
from volcore.models.family import Alternatives, Family
from volcore.models.protocol import Forecast
from volcore.models.sparse.sliding import STUDY_CUTS, SlidingNprvm, study_widths
from volcore.models.target import Target
from volcore.models.trivial import TRIVIAL_RULES
from volcore.report.document import Document, Table
from volcore.report.study import cumulative_chart, vectors_chart
from volcore.trading.selection import LongPayoff
from volcore.trading.strategies import Record, run_strategies
from volcore.workflows.result import Result

POINTS = 100  # volatility points per unit of decimal volatility
SIGNIFICANCE = 0.05


@dataclass(frozen=True, repr=False)
class Study(Result):
    """`scores` has a row per strategy, `payoffs` a row per test day, `windows` a row per refit."""

    series: str
    settings: Mapping[str, Any]
    scores: pd.DataFrame
    payoffs: pd.DataFrame
    windows: pd.DataFrame
    forecasts: pd.DataFrame
    tomorrow: Mapping[str, Any]

    @property
    def rival(self) -> str:
        """What NPRVM must beat. Historical volatility is largely known a day ahead."""
        return "known-returns" if "known-returns" in self.payoffs else "simple"

    @property
    def verdict(self) -> str:
        block = self.settings["block"]
        if len(self.payoffs) < MIN_BLOCKS * block:
            return (
                f"No verdict: the tests need {MIN_BLOCKS * block} test days, "
                f"and there are {len(self.payoffs)}."
            )
        own = self.scores.loc["nprvm", "p_value"]
        lead = self.payoffs["nprvm"] - self.payoffs[self.rival]
        paired = block_test(lead.to_numpy(), block).p_value
        if own >= SIGNIFICANCE:
            return f"No skill: NPRVM's mean payoff is not significantly above zero ({_p(own)})."
        if paired >= SIGNIFICANCE:
            return (
                f"No skill beyond {self.rival}: NPRVM's payoff is above zero ({_p(own)}), but not "
                f"significantly above that of {self.rival} ({_p(paired)})."
            )
        return (
            f"Skill: NPRVM's payoff is above zero ({_p(own)}) and above that of {self.rival} "
            f"({_p(paired)})."
        )

    def facts(self) -> Mapping[str, Any]:
        return {
            "series": self.series,
            "settings": self.settings,
            "test_days": len(self.payoffs),
            "payoff_unit": "volatility points",
            "strategies": self.scores.reset_index(),
            "vectors": self._vectors(),
            "tomorrow": self.tomorrow,
            "verdict": self.verdict,
        }

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {
            "forecasts": self.forecasts,
            "payoffs": self.payoffs.reset_index(),
            "windows": self.windows.reset_index(),
        }

    def document(self) -> Document:
        days = self.payoffs.index
        measure = (
            f"{self.settings['window']}-day historical volatility"
            if self.rival == "known-returns"
            else "the volatility series as given"
        )
        columns = {
            "strategy": ("strategy", ""),
            "accuracy": ("right", ".1%"),
            "mean_payoff": ("mean payoff", "+.4f"),
            "p_value": ("p", ".3f"),
            "p_vs_simple": ("p vs simple", ".3f"),
            "jarque_bera_p": ("normality p", ".3f"),
        }
        shown = self.scores.reset_index()[list(columns)]
        shown.columns = [name for name, _ in columns.values()]
        notes = (
            "Payoff is in volatility points a day, not money. Each p is one-sided, from a t-test "
            f"on the means of {self.settings['block']}-day blocks."
        )
        if self.rival == "known-returns":
            notes += (
                " known-returns only works out which return leaves the window, so skill means "
                "beating it."
            )
        return Document(
            f"NPRVM on {self.series}: {measure}",
            [
                f"{len(days):,} test days from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}, "
                f"in {len(self.windows):,} windows.",
                Table(shown, dict(columns.values())),
                notes,
                f"{self._vectors_line()}\n{self._tomorrow_line()}",
            ],
            self.verdict,
            [
                cumulative_chart(self.payoffs, "Cumulative payoff", "volatility points"),
                vectors_chart(self.windows["vectors"]),
            ],
        )

    def _vectors(self) -> dict[str, Any]:
        vectors = self.windows["vectors"]
        fitted = vectors[vectors > 0]
        return {
            "median": fitted.median(),
            "min": fitted.min(),
            "max": fitted.max(),
            "latest": vectors.iloc[-1],
            "empty_windows": len(vectors) - len(fitted),
        }

    def _vectors_line(self) -> str:
        vectors = self._vectors()
        if vectors["empty_windows"] == len(self.windows):
            return "Vectors kept: none in any window, so NPRVM took no position."
        line = "Vectors kept: median {median:g} of {train}, from {min} to {max}; {latest} now."
        if vectors["empty_windows"]:
            line += " In {empty_windows} of the windows none was kept, and NPRVM stayed out."
        return line.format(**vectors, train=self.settings["train"])

    def _tomorrow_line(self) -> str:
        start = "Next day after {origin:%Y-%m-%d}: "
        if pd.isna(self.tomorrow["change"]):
            return (start + "no forecast; volatility is {volatility:.2%}.").format(**self.tomorrow)
        line = start + "{volatility:.2%} to {forecast:.2%} ({points:+.3f} points), so {position}."
        return line.format(**self.tomorrow, points=POINTS * self.tomorrow["change"])


def fit_nprvm(
    data: Any,
    *,
    window: int = 21,
    train: int = 500,
    validation: int = 125,
    test: int = 5,
    dimension: int = 10,
    delay: int = 1,
    cuts: Sequence[float] = STUDY_CUTS,
    widths: Sequence[float] | None = None,
    block: int | None = None,
    jobs: Jobs = None,
) -> Study:
    """Run the study on one series: prices or returns, or a panel of `kind="volatility"`.

    `widths` are values of s² for inputs of unit variance. `block` is the length in days of the
    blocks that the significance tests average over.
    """
    panel = as_panel(data)
    widths = study_widths(dimension) if widths is None else widths
    block = STUDY_BLOCKS.get(panel.source, DEFAULT_BLOCK) if block is None else block
    if min(dimension, delay, block, len(cuts), len(widths)) < 1:
        raise InputError("dimension, delay and block must be at least 1, with a cut and a width.")
    target = Target("change", window=window)
    spans = SlidingWindows(train, validation, test, lookback=(dimension - 1) * delay + 1)
    history = _one_long_series(panel, target, spans)

    models: dict[str, Sequence[Family]] = {
        "nprvm": [SlidingNprvm(s2, cuts, dimension=dimension, delay=delay) for s2 in widths],
        "simple": [Alternatives(TRIVIAL_RULES)],
    }
    strategies = ["nprvm", "simple", "nprvm+simple"]
    if history.kind == "returns":
        models["known-returns"] = [Alternatives([KNOWN_RETURNS])]
        strategies.append("known-returns")
    outcomes = target.outcomes(history)[:, 0]
    records = run_strategies(
        strategies,
        forecast_candidates(models, history, target, spans, jobs),
        {name: [x for f in families for x in f.labels] for name, families in models.items()},
        LongPayoff(POINTS * outcomes),
        spans.validation_origins(history, target),
        spans.test_origins(history, target),
    )

    origins = records["nprvm"].origins
    dates = pd.DatetimeIndex(history.dates[origins], name="origin")
    payoffs = pd.DataFrame({name: record.payoffs for name, record in records.items()}, dates)[:-1]
    windows = pd.DataFrame({name: records[name].choices for name in strategies[:3]}, dates[::test])
    windows.insert(1, "vectors", records["nprvm"].sizes)
    settings = asdict(spans) | {
        "kind": panel.kind,
        "periods_per_year": panel.periods_per_year,
        "window": window,
        "dimension": dimension,
        "delay": delay,
        "cuts": list(cuts),
        "widths": list(widths),
        "block": block,
    }
    return Study(
        history.name,
        settings,
        _scores(records, outcomes[origins[:-1]] > 0, block),
        payoffs,
        windows,
        forecast_table([_block(history, target, *item) for item in records.items()]),
        _tomorrow(history, target, records["nprvm"].forecasts[-1]),
    )


def _one_long_series(panel: Panel, target: Target, spans: SlidingWindows) -> History:
    if len(panel.names) != 1:
        raise InputError(
            f"The study takes one series, and there are {len(panel.names)}. "
            f"Pick one, as in --series {panel.names[0]}."
        )
    (history,) = panel.histories()
    missing = spans.first_test_origin(history, target) + 2 - len(history)
    if missing > 0:
        rows = int(panel.main.count().iloc[0])
        raise InputError(
            f"{history.name} has {rows:,} days, and the protocol needs {rows + missing:,}: "
            f"{spans.train:,} to train, {spans.validation:,} to validate, one to test, and the "
            "rest to form the first input. Give more data, or lower --train and --validation."
        )
    return history


def _scores(records: Mapping[str, Record], rose: Any, block: int) -> pd.DataFrame:
    simple = records["simple"].payoffs[:-1]
    rows = {}
    for name, record in records.items():
        payoffs, positions = record.payoffs[:-1], record.positions[:-1]
        right = ((positions > 0) == rose)[positions != 0]
        paired = np.nan if name == "simple" else block_test(payoffs - simple, block).p_value
        rows[name] = {
            "accuracy": right.mean() if len(right) else np.nan,
            "mean_payoff": payoffs.mean(),
            **asdict(block_test(payoffs, block)),
            "p_vs_simple": paired,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")


def _block(history: History, target: Target, strategy: str, record: Record) -> Block:
    """Simple gives only a sign. A day without a model forecasts no change, and is flagged."""
    values = record.forecasts
    if "simple" in strategy:
        target, values = Target("direction", window=target.window), record.positions
    status = np.where(np.isnan(record.forecasts), FALLBACK, OK)
    forecast = Forecast(np.nan_to_num(values)[:, None])
    return Block(history, strategy, target, record.origins, forecast, status)


def _tomorrow(history: History, target: Target, change: float) -> dict[str, Any]:
    volatility = target.current(history)[-1]
    return {
        "origin": pd.Timestamp(history.dates[-1]),
        "volatility": volatility,
        "change": change,
        "forecast": np.maximum(volatility + change, 0),
        "position": None if np.isnan(change) else "buy" if change > 0 else "sell",
    }


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
