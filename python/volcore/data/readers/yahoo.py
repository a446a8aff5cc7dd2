"""Daily history and option chains from Yahoo Finance, through the optional yfinance package."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from volcore.data.panel import Panel
from volcore.data.readers.assembly import assemble
from volcore.data.readers.chains import frames_in
from volcore.data.readers.frames import frame_batches
from volcore.data.readers.settings import ReadingKeywords, Settings
from volcore.data.reading import Finding, Reading
from volcore.errors import InputError

_NOTHING_CAME = (
    "Yahoo Finance sent no prices. Check the symbol and the connection; "
    "after many requests, wait a while."
)


def download_prices(tickers: str | Sequence[str], **settings: Unpack[ReadingKeywords]) -> Panel:
    """The whole history of each ticker. The keywords are those of `read_prices`."""
    chosen = Settings(**settings)
    symbols = [symbol.upper() for symbol in ([tickers] if isinstance(tickers, str) else tickers)]
    frame = download_table(symbols)
    arrived = frame.columns.unique("Ticker")
    rejected = {symbol: _NOTHING_CAME for symbol in symbols if symbol not in arrived}
    chosen = replace(chosen, series=chosen.series or [s for s in symbols if s in arrived])
    log = Reading()
    if not (chosen.raw or chosen.end):
        frame = _without_today(frame, log)
    batches = frame_batches(frame, symbols[0], chosen, log)
    panel = assemble(batches, "Yahoo Finance", chosen, log, rejected)
    log.warn()
    return panel


def _without_today(frame: pd.DataFrame, log: Reading) -> pd.DataFrame:
    """A download does not say whether a market has closed. All have by midnight in UTC."""
    days = pd.DatetimeIndex(frame.index).tz_localize(None).to_numpy()
    is_open = days >= np.datetime64("now", "D")
    if is_open.any():
        detail = "today's session may not be over; --end with its date keeps it"
        log.add(Finding("unfinished bar", "dropped", detail, date=days[-1]), is_open.sum())
    return frame[~is_open]


def download_chains(symbols: Sequence[str]) -> tuple[list[pd.DataFrame], dict[str, str]]:
    """Today's options of every expiry, for `read_chains`, and why any symbol has none."""
    yfinance, frames, failures = _library(), [], {}
    for symbol in symbols:
        try:
            ticker = yfinance.Ticker(symbol)
            own = list(frames_in([ticker.option_chain(expiry) for expiry in ticker.options]))
        except Exception as error:  # as for prices
            own, failures[symbol] = [], f"The download failed: {error}"
        if not own:
            failures.setdefault(symbol, "Yahoo Finance lists no options on it.")
        frames += [frame.assign(underlying_symbol=symbol) for frame in own]
    if not frames:
        raise InputError(f"{symbols[0]}: {failures[symbols[0]]}")
    return frames, failures


def _library() -> Any:
    try:
        import yfinance
    except ImportError as error:
        raise InputError("Downloads need yfinance: pip install yfinance.") from error
    return yfinance


def download_table(symbols: Sequence[str]) -> pd.DataFrame:
    """As yfinance gives it, with both the traded and the adjusted close."""
    yfinance = _library()
    try:
        frame = yfinance.download(list(symbols), period="max", auto_adjust=False, progress=False)
    except Exception as error:  # its own errors and those of its HTTP library share no base
        raise InputError(f"The download failed: {error}") from error
    # yfinance only logs a failed ticker, and leaves its columns blank.
    frame = None if frame is None else frame.dropna(axis="columns", how="all")
    if frame is None or frame.empty:
        raise InputError(f"{', '.join(symbols)}: {_NOTHING_CAME}")
    return frame
