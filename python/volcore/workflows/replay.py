"""One model's forecasts of variance from each of many past days, to set against options' prices."""

import numpy as np

from volcore.arrays import Dates, Integers
from volcore.data.universe import Universe
from volcore.engine.executors import Jobs
from volcore.engine.problem import TRAIN_DAYS
from volcore.engine.run import run_once
from volcore.engine.schedule import Schedule
from volcore.engine.table import Block
from volcore.engine.walk import FailedFit
from volcore.models import registry
from volcore.models.pretrained.features import MIN_DAYS
from volcore.models.protocol import PanelModel, trained_until
from volcore.models.target import Target


def least_returns(model: PanelModel) -> int:
    """Before a model's first forecast."""
    return MIN_DAYS if trained_until(model) else Schedule.min_days


def replay(
    model: PanelModel, universe: Universe, origins: Dates, horizons: Integers, jobs: Jobs
) -> tuple[list[Block], list[FailedFit]]:
    """From the first of `origins` on. A model that needs fitting is refitted as in `compare`."""
    target = Target("forward", tuple(np.unique(horizons).tolist()))
    schedule = Schedule(origins[:: registry.refit_days(model.name)], TRAIN_DAYS)
    if trained_until(model):
        schedule = Schedule(origins[:1], min_days=MIN_DAYS)
    return run_once([model], universe, target, schedule, jobs)
