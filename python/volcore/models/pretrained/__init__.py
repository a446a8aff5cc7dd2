"""The pooled network that ships in the wheel. Only training imports torch."""

from volcore.models.pretrained.pooled import PooledNetwork
from volcore.models.pretrained.trained import WEIGHTS, TrainedNetwork, load, shipped

__all__ = ["WEIGHTS", "PooledNetwork", "TrainedNetwork", "load", "shipped"]
