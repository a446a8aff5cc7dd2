"""From prices and positions to a book's risk."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.arrays import Dates
from volcore.data.outputs import paths_among
from volcore.data.readers.frames import Data, DataOrFile, as_panel
from volcore.data.readers.positions import Holdings, read_book
from volcore.data.reading import listed, warn
from volcore.engine.executors import Jobs
from volcore.engine.problem import (
    TRAIN_DAYS,
    Knowledge,
    Problem,
    aim_at,
    extended,
    pose,
    require_training_days,
)
from volcore.engine.run import Entrant
from volcore.engine.schedule import first_day
from volcore.engine.statuses import FALLBACK, IN_SAMPLE, OK, STALE, stale_series
from volcore.engine.table import Block, long_table
from volcore.errors import InputError
from volcore.models.protocol import Model
from volcore.risk.book import BookRisk, book_risk
from volcore.risk.joint import JointReturns
from volcore.risk.nightly import nightly_forecasts
from volcore.risk.stress import worst_days
from volcore.risk.value_at_risk import RISK_HORIZONS, aimed_at_risk, risk_cells, shocks_of
from volcore.workflows.risk import exceptions
from volcore.workflows.risk.pack import BOOK, Pack
from volcore.workflows.risk.result import PortfolioRisk
from volcore.workflows.risk.stamp import stamp

LEVELS = (0.99, 0.975)
TEST_DAYS = 1010  # four years, and enough for a hundred periods of ten days
MAX_POSITIONS, _MAX_LEVELS = 10_000, 10
_MAPPED = 40  # positions in the correlation map


def portfolio_risk(
    data: Data,
    positions: Any,
    model: str | Path | Model | None = None,
    *,
    levels: float | Iterable[float] = LEVELS,
    previous: str | Path | None = None,
    test_start: str | date | np.datetime64 | None = None,
    train_days: int | None = TRAIN_DAYS,
    events: DataOrFile | Sequence[Any] | None = None,
    implied: DataOrFile | None = None,
    alone: bool = False,
    positions_decimal: str | None = None,
    seed: int = 0,
    jobs: Jobs = None,
) -> PortfolioRisk:
    """A book's volatility, value at risk and expected shortfall from the data's last date.

    `positions` is a file, a frame or a mapping: each `series` has a `value`, a `weight` or
    `shares`, negative for a short. The validation replays this book from `test_start`. `previous`
    is the folder of an earlier run, against which revised prices show. The model and the other
    options are as in `forecast`. A position without usable prices is in `failures()`, and in the
    verdict.
    """
    require_training_days(train_days)
    levels = tuple(dict.fromkeys(levels if isinstance(levels, Iterable) else [levels]))
    if not 1 <= len(levels) <= _MAX_LEVELS or any(isinstance(each, str) for each in levels):
        raise InputError(f"The levels are 1 to {_MAX_LEVELS} numbers, such as 0.99.")
    panel = as_panel(data)
    book = read_book(positions, panel, positions_decimal)
    if len(book.values) > MAX_POSITIONS:
        raise InputError(f"A book can hold {MAX_POSITIONS:,} series, not {len(book.values):,}.")
    earlier = None if previous is None else exceptions.read_kept_returns(previous)
    target = aim_at(panel, "forward", RISK_HORIZONS, "returns")
    for level in levels:
        target = aimed_at_risk(target, level)
    problem = pose(panel, target, Knowledge(None, events, implied, alone))
    left_out = _without_prices(book, problem)
    held = book.values.drop(list(left_out))
    histories = {history.name: history for history in problem.histories}
    joint = JointReturns.of([histories[name] for name in held.index])
    days = _replayed_days(joint.dates, test_start)
    blocks, entrant = nightly_forecasts(
        problem, model, list(held.index), joint.dates[days], train_days, seed, jobs
    )
    stale = stale_series(problem.histories)
    for block in blocks:
        if block.history.name in stale:
            block.status[-1] = max(block.status[-1], STALE)

    pack, stints = Pack(levels[0], joint.dates[days]), []
    notices: list[exceptions.Notice] = []
    for block, value in zip(blocks, held, strict=True):
        shocks = list(shocks_of(block))
        parts = list(risk_cells(block, shocks, levels, -1 if value < 0 else 1))
        pack.add_position(parts, abs(value))
        notices += exceptions.position_breaches(block, value, parts[0][1]["var"], joint.dates[-2])
        # The shocks of many fits are too large to keep, so the book makes them again.
        stints.append(shocks if len(shocks) == 1 else shocks_of(block))
    own_risks = held.abs().to_numpy() * [block.forecast.value[-1, 0] for block in blocks]
    mapped = np.argsort(-own_risks, kind="stable")[:_MAPPED]
    risk = book_risk(joint, blocks, stints, held.to_numpy(), days, levels, mapped)
    pack.add_book(_book_history(risk, joint.dates[days], levels, blocks))
    if np.isnan(risk.figures[:, :, -1]).any():
        needed = round(1 / (1 - max(levels)))
        raise InputError(f"The book has too few days for this level, which takes over {needed:,}.")

    tonight = max(history.dates[-1] for history in problem.histories)
    notices += exceptions.left_out(left_out, tonight)
    notices += _notices(blocks, entrant, problem, tonight)
    last_night = risk.losses[0, -2:-1], risk.figures[0, 0, -2:-1, 0]
    notices += exceptions.breaches(BOOK, joint.dates[-1:], *last_night)
    if earlier is not None:
        notices += exceptions.revisions(earlier, [block.history for block in blocks])
    for name in list(left_out)[:1]:
        warn(f"The totals leave out {listed(list(left_out))}. {name}: {left_out[name]}")
    settings = {"source": problem.source, "date": tonight, "model": entrant.model.name}
    settings |= {"levels": levels, "test_start": joint.dates[days[0]], "train_days": train_days}
    settings |= {key: problem.settings()[key] for key in ("period", "events", "implied", "alone")}
    return PortfolioRisk(
        _portfolio(risk, levels).assign(positions_left_out=len(left_out)),
        _positions(risk, pack, blocks, book),
        exceptions.exception_table(notices, book.values),
        worst_days(joint, held.to_numpy(), list(held.index), book.values.abs().sum()),
        pd.DataFrame(risk.correlations, held.index[mapped], held.index[mapped]),
        pack,
        [block.history for block in blocks],
        left_out,
        settings=settings | stamp(book, problem.universe, entrant.model.name, model),
        reading=extended(problem.reading, book.findings, paths_among(positions)),
    )


def _without_prices(book: Holdings, problem: Problem) -> dict[str, str]:
    usable = {history.name for history in problem.histories}
    reasons = {
        name: problem.failures.get(name) or _unknown(name, usable)
        for name in book.values.index
        if name not in usable
    }
    if len(reasons) == len(book.values):
        raise InputError(
            f"No position has usable prices. The book holds {listed(list(reasons))}, "
            f"and the data {listed([history.name for history in problem.histories])}."
        )
    return reasons


def _unknown(name: str, series: set[str]) -> str:
    root = re.split(r"[ .:]", name)[0].upper()
    hint = f" Is it {root}?" if root in series else ""
    return f"The data has no series of that name.{hint}"


def _replayed_days(dates: Dates, test_start: Any) -> np.ndarray:
    """They hold last night at least, so that a breach can be seen."""
    first = len(dates) - TEST_DAYS if test_start is None else first_day(dates, test_start)
    return np.arange(max(min(first, len(dates) - 2), 0), len(dates))


def _book_history(
    risk: BookRisk, dates: Dates, levels: Sequence[float], blocks: Sequence[Block]
) -> pd.DataFrame:
    seen = [block.history.dates[block.origins][block.status == IN_SAMPLE] for block in blocks]
    status = np.where(np.isin(dates, np.concatenate(seen)), IN_SAMPLE, OK).astype(np.int8)
    cells = {
        "series": BOOK,
        "horizon": np.array(RISK_HORIZONS)[:, None],
        "origin": dates.astype("datetime64[s]"),
        "level": np.array(levels)[:, None, None],
        "var": risk.figures[..., 0],
        "es": risk.figures[..., 1],
        "loss": np.where(risk.testable, risk.losses, np.nan),
        "status": status,
    }
    return long_table([(risk.figures.shape[:-1], cells)])


def _portfolio(risk: BookRisk, levels: Sequence[float]) -> pd.DataFrame:
    rows = [
        (horizon, level, deviation, *figures)
        for level, by_horizon in zip(levels, risk.figures[:, :, -1], strict=True)
        for horizon, deviation, figures in zip(
            RISK_HORIZONS, risk.deviations[:, -1], by_horizon, strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["horizon", "level", "volatility", "var", "es"])


def _positions(risk: BookRisk, pack: Pack, blocks: Sequence[Block], book: Holdings) -> pd.DataFrame:
    """At each horizon, the largest contribution first. A position that is left out has blanks."""
    names, tables = [block.history.name for block in blocks], []
    for column, horizon in enumerate(RISK_HORIZONS):
        table = pack.tonight(horizon).loc[names, ["var", "es", "status"]].astype({"status": str})
        table[["var_contribution", "es_contribution"]] = risk.contributions[column]
        table["forecast"] = [block.forecast.value[-1, column] for block in blocks]
        table = table.reindex(book.values.index).assign(value=book.values, horizon=horizon)
        tables.append(table.sort_values("var_contribution", ascending=False, kind="stable"))
    positions = pd.concat(tables).rename_axis("series").reset_index().fillna({"status": "left out"})
    figures = ["var", "es", "var_contribution", "es_contribution", "forecast"]
    return positions[["series", "horizon", "value", *figures, "status"]]


def _notices(
    blocks: Sequence[Block], entrant: Entrant, problem: Problem, tonight: np.datetime64
) -> Iterator[exceptions.Notice]:
    doubts = defaultdict(list)
    for finding in problem.reading.findings:
        if finding.action != "noted":
            doubts[finding.series].append(finding)
    reasons = {fit.series: fit.reason for fit in entrant.failed_fits}
    for block in blocks:
        name = block.history.name
        failure = reasons.get(name) if block.status[-1] == FALLBACK else None
        yield from exceptions.of_series(block, tonight, doubts[name], failure)
