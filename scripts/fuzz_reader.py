"""Damage small files at random, and check that the reader gives a result or an InputError.

python scripts/fuzz_reader.py --minutes 10 [SAMPLE...]
"""

import argparse
import gzip
import io
import random
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import volcore

TOKENS = [
    *(bytes([byte]) for byte in b"\n\r,;\t\"'.-/:%0 \0\xff"),
    *b"1e999 1e-320 -1 inf NaN 0000-00-00 9999-12-31 31/02/2021 99999999999999999999 12:61".split(),
    *b"Date Close Ticker RET PERMNO Series EQ Time rv5 VIX Adj_Close Total_Return Jan".split(),
    *"٣ ² € 年 \ufeff \u202e".encode().split(),
]
SETTINGS = [
    *[{}] * 6,
    *({"kind": kind} for kind in ("prices", "returns", "volatility")),
    {"column": "2"},
    {"decimal": "comma"},
    {"date_format": "%d/%m/%Y"},
    {"start": "2021-03-20"},
]


def made_samples() -> list[bytes]:
    dates = pd.bdate_range("2021-03-01", periods=30, name="Date")
    close = 1000 * np.exp(np.random.default_rng(0).normal(0, 0.01, 30).cumsum())
    bars = pd.DataFrame({"Open": close, "High": close + 9, "Low": close - 9, "Close": close}, dates)
    bars = bars.round(2)
    stacked = pd.concat({"A": bars, "B": bars * 2}, axis=1, names=["Ticker", "Price"])
    long = pd.concat({"A": bars, "B": bars * 2}, names=["Ticker"])
    hourly = bars.set_axis(pd.date_range("2021-03-01", periods=30, freq="4h", name="Date"))
    workbook = io.BytesIO()
    bars.to_excel(workbook)
    texts = [frame.to_csv() for frame in (bars, stacked, long, hourly, stacked["A"].pct_change())]
    texts.append(bars.to_csv(sep=";", decimal=",", date_format="%d.%m.%y"))
    packed = [gzip.compress(texts[0].encode()), texts[0].encode("utf-16"), long.to_parquet()]
    return [*(text.encode() for text in texts), *packed, workbook.getvalue()]


def damaged(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        at = rng.randrange(1 + min(len(content), rng.choice([120, len(content)])))
        piece = content[at : at + rng.choice([1, 1, 4, 12, 100])]
        token = rng.choice(TOKENS)
        match rng.randrange(7):
            case 0:
                content = content[:at] + token + content[at:]
            case 1:
                content = content[:at] + rng.choice([b"", token]) + content[at + len(piece) :]
            case 2 | 3:
                content = content[:at] + rng.randbytes(1) + content[at + 1 :]
            case 4:
                content = content.replace(piece or token, token)
            case 5:
                content = content[:at] + piece * 3 + content[at:]
            case _:
                content = content[:at] if rng.random() < 0.3 else content
    return content


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="*", type=Path)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    samples = made_samples() + [file.read_bytes() for file in options.samples]
    rng, folder = random.Random(options.seed), Path(tempfile.mkdtemp(prefix="volcore-fuzz-"))
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", volcore.DataWarning)
    outcomes = Counter()
    deadline = time.monotonic() + 60 * options.minutes
    while time.monotonic() < deadline:
        file, settings = folder / f"{outcomes.total()}.csv", rng.choice(SETTINGS)
        file.write_bytes(damaged(rng.choice(samples), rng))
        try:
            volcore.measure_volatility(volcore.read_prices(file, **settings), window=5).to_json()
            outcomes["read"] += 1
        except volcore.InputError:
            outcomes["refused"] += 1
        except Exception:
            outcomes["crashed"] += 1
            print(file, settings, traceback.format_exc(limit=-3), flush=True)
            continue
        file.unlink()
    print(dict(outcomes))
    raise SystemExit(outcomes["crashed"] > 0)


if __name__ == "__main__":
    main()
