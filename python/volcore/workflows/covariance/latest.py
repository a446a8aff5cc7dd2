"""The covariance from the data's last date."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.readers.frames import Data, DataOrFile, as_panel
from volcore.data.reading import listed, warn
from volcore.engine.executors import Jobs
from volcore.engine.problem import TRAIN_DAYS, Knowledge, aim_at, pose, require_training_days
from volcore.engine.statuses import stale_series
from volcore.errors import InputError
from volcore.models.protocol import Model
from volcore.risk.covariance.structure import Structure
from volcore.risk.joint import JointReturns
from volcore.risk.nightly import nightly_forecasts


def covariance(
    data: Data,
    horizon: int = 1,
    model: str | Path | Model | None = None,
    *,
    train_days: int | None = TRAIN_DAYS,
    events: DataOrFile | Sequence[Any] | None = None,
    implied: DataOrFile | None = None,
    alone: bool = False,
    seed: int = 0,
    jobs: Jobs = None,
) -> pd.DataFrame:
    """Series × series: the annualised covariance of log returns over the next `horizon` days.

    It is positive definite, and built on the volatilities of `model`. That and the other options
    are as in `forecast`. A series with too few days is left out, with a warning.
    """
    require_training_days(train_days)
    panel = as_panel(data)
    target = aim_at(panel, "forward", [horizon], "returns")
    problem = pose(panel, target, Knowledge(None, events, implied, alone))
    joint, names = JointReturns.of(problem.histories), [h.name for h in problem.histories]
    blocks, entrant = nightly_forecasts(
        problem, model, names, joint.dates[-1:], train_days, seed, jobs
    )
    if len(entrant.failed_fits) == len(names):
        raise InputError(f"{names[0]}: {entrant.failed_fits[0].reason}")
    for name, reason in problem.failures.items():
        warn(f"{name!r} is left out: {reason}")
    for fit in entrant.failed_fits:
        warn(f"{fit.series!r} has its recent volatility, and not a forecast: {fit.reason}")
    if stale := list(stale_series(problem.histories)):
        warn(f"These series end early, and keep their last forecast: {listed(stale)}.")
    [structure] = Structure.fit(joint.values, [horizon])
    volatilities = np.array([block.forecast.value[-1, 0] for block in blocks])
    return pd.DataFrame(structure.matrix(volatilities), names, names, copy=False)
