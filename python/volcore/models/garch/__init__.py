"""GARCH(1,1) and GJR, with normal or Student-t shocks and optional outside inputs."""

from volcore.models.garch.estimate import GarchFit, fit_garch
from volcore.models.garch.forecaster import Garch

__all__ = ["Garch", "GarchFit", "fit_garch"]
