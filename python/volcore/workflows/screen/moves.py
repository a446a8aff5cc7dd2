"""The move that options imply for each underlying's next known event, beside the one expected."""

import numpy as np
import pandas as pd

from volcore.trading.term_structure import implied_move

MOVES = ["series", "event", "timing", "expiry", "implied_move", "expected_move", "ordinary_from"]


def event_moves(rows: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """From today's rows, in order of expiry. Each move is a standard deviation of the log return.

    An event of unknown timing is taken to come after the close. Any others that fall before the
    same expiry are part of both moves.
    """
    is_over_by_close = events["timing"].isin(["before open", "during"])
    events = events.assign(known=events["date"] + pd.to_timedelta(1 - is_over_by_close, "D"))
    events = events[events["known"] > rows["date"].min()].sort_values("known")
    known, names = events["known"].to_numpy(), events["series"].to_numpy(str)
    date, last_day, sessions = (rows[name].to_numpy() for name in ("date", "last_day", "sessions"))
    variance = (rows["implied"] ** 2 * rows["years"]).to_numpy()
    expected = rows["event_move"].to_numpy(float)
    ordinary = ((rows["forecast"] ** 2 * rows["years"]).to_numpy() - expected**2) / sessions
    moves = []
    for series, own in rows.groupby("series", sort=False).indices.items():
        own = np.asarray(own)
        ahead = np.flatnonzero(((names == series) | (names == "")) & (known > date[own[0]]))
        counts = np.searchsorted(known[ahead], last_day[own], side="right")
        if counts.any():
            event, row = events.iloc[ahead[0]], own[np.argmax(counts > 0)]
            implied, source = implied_move(variance[own], sessions[own], counts, ordinary[row])
            terms = series, event["date"], event["timing"], rows["expiry"].iloc[row]
            moves.append((*terms, implied, expected[row], source))
    return pd.DataFrame(moves, columns=MOVES)
