"""Daily volatility forecasts, with an honest verdict on whether they are worth anything.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "errors": ["DataWarning", "InputError"],
    "data.history": ["History"],
    "data.panel": ["Panel"],
    "data.frames": ["as_panel"],
    "data.markets": ["load_implied", "load_market"],
    "data.read": ["read_prices"],
    "data.chains": ["read_chain"],
    "data.yahoo": ["download_prices"],
    "volatility": ["ewma_volatility", "log_returns", "range_volatility", "rolling_volatility"],
    "embedding": ["delay_embed"],
    "kernels": ["gaussian_kernel"],
    "models.protocol": ["Forecast", "Forecaster", "PooledForecaster"],
    "models.target": ["Target"],
    "models.sparse.estimators": ["NPRVM", "RVM"],
    "models.arima": ["select_arima"],
    "models.garch": ["fit_garch"],
    "trading.black": ["black_delta", "black_price", "implied_volatility"],
    "workflows.vol": ["measure_volatility"],
    "workflows.study": ["fit_nprvm"],
    "workflows.arima": ["evaluate_arima"],
    "workflows.cnn": ["cnn_study"],
    "workflows.backtest": ["backtest"],
    "workflows.compare": ["compare"],
    "workflows.forecast": ["forecast", "outlook"],
    "workflows.train": ["train"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'volcore' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"volcore.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
