"""ARIMA, with its order chosen by KPSS tests and AIC."""

from volcore.models.arima.estimate import ArimaFit, select_arima
from volcore.models.arima.forecaster import Arima, FittedArima

__all__ = ["Arima", "ArimaFit", "FittedArima", "select_arima"]
