from .cli.repeating import rerun as rerun
from .data.bundled import load_implied as load_implied, load_market as load_market
from .data.history import History as History
from .data.panel import Panel as Panel
from .data.readers.chains import Chain as Chain, read_chain as read_chain
from .data.readers.frames import as_panel as as_panel
from .data.readers.prices import read_prices as read_prices
from .data.readers.yahoo import download_prices as download_prices
from .embedding import delay_embed as delay_embed
from .errors import DataWarning as DataWarning, InputError as InputError
from .kernels import gaussian_kernel as gaussian_kernel
from .models.arima import ArimaFit as ArimaFit, select_arima as select_arima
from .models.protocol import (
    Forecast as Forecast,
    Forecaster as Forecaster,
    PooledForecaster as PooledForecaster,
)
from .models.sparse import NPRVM as NPRVM, RVM as RVM
from .models.target import Target as Target
from .report.result import Result as Result
from .studies.cnn.arima import ArimaStudy as ArimaStudy, evaluate_arima as evaluate_arima
from .studies.cnn.networks import CnnStudy as CnnStudy, cnn_study as cnn_study
from .studies.nprvm.result import NprvmStudy as NprvmStudy
from .trading.black import (
    ImpliedVolatility as ImpliedVolatility,
    black_delta as black_delta,
    black_price as black_price,
    implied_volatility as implied_volatility,
)
from .volatility import (
    ewma_volatility as ewma_volatility,
    log_returns as log_returns,
    range_volatility as range_volatility,
    rolling_volatility as rolling_volatility,
)
from .workflows.backtest.result import Backtest as Backtest
from .workflows.backtest.run import backtest as backtest
from .workflows.compare.contest import compare as compare
from .workflows.compare.result import Comparison as Comparison
from .workflows.covariance.contest import (
    CovarianceComparison as CovarianceComparison,
    compare_covariance as compare_covariance,
)
from .workflows.covariance.estimator import ForecastCovariance as ForecastCovariance
from .workflows.covariance.fit_dcc import DccFit as DccFit, fit_dcc as fit_dcc
from .workflows.covariance.latest import covariance as covariance
from .workflows.fit_nprvm import fit_nprvm as fit_nprvm
from .workflows.forecast import Outlook as Outlook, forecast as forecast, outlook as outlook
from .workflows.garch.fit import fit_garch as fit_garch
from .workflows.garch.ranking import GarchRanking as GarchRanking, rank_garch as rank_garch
from .workflows.garch.result import GarchFit as GarchFit
from .workflows.risk.result import PortfolioRisk as PortfolioRisk
from .workflows.risk.run import portfolio_risk as portfolio_risk
from .workflows.screen.result import Screen as Screen
from .workflows.screen.run import screen as screen
from .workflows.train import Training as Training, train as train
from .workflows.vol import (
    VolatilityResult as VolatilityResult,
    measure_volatility as measure_volatility,
)

__version__: str
