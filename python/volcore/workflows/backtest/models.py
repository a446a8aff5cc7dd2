"""Models as strategies: each trades its forecast variance to expiry against the implied."""

from dataclasses import replace

import numpy as np
import pandas as pd

from volcore.arrays import Floats
from volcore.data.universe import Universe
from volcore.engine.executors import Jobs
from volcore.engine.problem import MAX_HORIZON
from volcore.engine.statuses import FALLBACK
from volcore.engine.table import forecast_table
from volcore.errors import InputError
from volcore.models import registry
from volcore.models.pretrained.horizons import LONGEST
from volcore.models.protocol import trained_until
from volcore.studies.nprvm.strategies import Lineup, Rules, fixed
from volcore.trading.ledger import Book
from volcore.trading.market import Market
from volcore.trading.signals import calls_from, positions_from
from volcore.trading.thresholds import best_thresholds, with_flat_zone
from volcore.workflows.replay import least_returns, replay


def with_model_calls(
    lineup: Lineup, market: Market, book: Book, threshold: float | None, seed: int, jobs: Jobs
) -> tuple[Lineup, pd.DataFrame]:
    """The lineup with its models' calls made, and what each of them saw on each day."""
    if threshold is not None and not 0 <= threshold <= 2:
        raise InputError(
            f"The threshold is a ratio's log from 0 to 2, such as 0.1, not {threshold}."
        )
    entries, notes, tables = dict(lineup.entries), list(lineup.notes), []
    for name, entry in lineup.entries.items():
        if not (isinstance(entry, Rules) and entry.model):
            continue
        edges, failures = _edges(entry.model, market, seed, jobs)
        thresholds = best_thresholds(edges, book) if threshold is None else threshold
        calls = with_flat_zone(edges, thresholds)
        entries[name] = replace(entry, calls=[fixed(calls)])
        if failures:
            notes.append(f"{name} stays out after {len(failures):,} failed fits: {failures[0]}")
        seen = {
            "strategy": name,
            "date": market.history.dates,
            "sessions": market.sessions,
            "implied": market.priced.implied,
            "forecast": market.priced.implied * np.exp(edges),
            "threshold": thresholds,
            "position": positions_from(calls).astype(np.int64),
        }
        tables.append(pd.DataFrame(seen)[~np.isnan(edges)])
    signals = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return replace(lineup, entries=entries, notes=notes), signals


def _edges(name: str, market: Market, seed: int, jobs: Jobs) -> tuple[Floats, list[str]]:
    """The log of forecast over implied volatility, and the reasons of the fits that failed."""
    underlying, model = market.underlying, registry.build(name, seed=seed)
    assert underlying is not None
    origins = underlying.dates[least_returns(model) :]
    first = market.history.dates[0]
    origins = origins[origins >= max(trained_until(model) or first, first)]
    if not len(origins):
        return np.full(len(market.history), np.nan), []
    horizons = np.minimum(market.sessions, LONGEST if trained_until(model) else MAX_HORIZON)
    blocks, failed = replay(model, Universe([underlying]), origins, horizons, jobs)
    if failed and not any((block.status < FALLBACK).any() for block in blocks):
        raise InputError(f"{name} cannot forecast {underlying.name}: {failed[0].reason}")
    return calls_from(forecast_table(blocks), market), [fit.reason for fit in failed]
