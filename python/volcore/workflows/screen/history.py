"""How today's ratios of implied to forecast volatility stand among those of earlier days."""

import numpy as np
import pandas as pd

RECORD_DAYS = 252
LEAST_DAYS = 20
STANDING = ["usual_ratio", "percentile", "earlier_days"]
_LIKE = np.log(2.001)  # an expiry is like one that is up to twice or half as far off


def standing(today: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """`STANDING` for each of today's rows. Each earlier day counts with its most similar expiry."""
    found = pd.DataFrame(np.nan, today.index, STANDING).assign(earlier_days=0)
    today, earlier = today.dropna(subset="ratio"), earlier.dropna(subset="ratio")
    if today.empty or earlier.empty:
        return found
    today, earlier = (rows.assign(life=np.log(rows["sessions"])) for rows in (today, earlier))
    wanted = today[["series", "life", "ratio"]].rename(columns={"ratio": "own"})
    wanted = wanted.reset_index(names="row").merge(earlier[["series", "date"]].drop_duplicates())
    like = pd.merge_asof(
        wanted.sort_values("life"),
        earlier[["series", "date", "life", "ratio"]].sort_values("life"),
        on="life",
        by=["series", "date"],
        direction="nearest",
        tolerance=_LIKE,
    ).dropna(subset="ratio")
    by_row = like.assign(is_lower=like["ratio"] < like["own"]).groupby("row")
    found["usual_ratio"], found["percentile"] = (
        by_row["ratio"].median(),
        100 * by_row["is_lower"].mean(),
    )
    found["earlier_days"] = by_row.size().reindex(found.index, fill_value=0)
    found.loc[found["earlier_days"] < LEAST_DAYS, STANDING[:2]] = np.nan
    return found
