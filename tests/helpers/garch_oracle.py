"""The GARCH family as arch has it, and plain loops for the members that it lacks."""

import numpy as np
from arch import arch_model


def arch_twin(percent, model="garch", distribution="normal", p=1, q=1, mean="zero", lags=None):
    """The model that `fit_garch` fits, given the same arguments."""
    return arch_model(
        percent,
        mean=mean,
        lags=(lags or 1) * (mean == "ar"),
        vol="garch" if model == "gjr" else model,
        p=p,
        o=0 if model in ("garch", "figarch") else p,
        q=q,
        dist=distribution.replace("-", ""),
        rescale=False,
    )


def start_variance(returns):
    return np.average(returns[:75] ** 2, weights=0.94 ** np.arange(75))


def component(shocks, omega, alpha, beta, rho, phi, start=1.0, given=()):
    """Returns and their variances: the `given` returns first, then one for each shock."""
    returns, variances = [], []
    trend = variance = omega + rho * start
    for day in range(len(given) + len(shocks)):
        move = given[day] if day < len(given) else np.sqrt(variance) * shocks[day - len(given)]
        returns.append(move)
        variances.append(variance)
        passing = alpha * (move**2 - trend) + beta * (variance - trend)
        trend = omega + rho * trend + phi * (move**2 - variance)
        variance = trend + passing
    return returns, variances


def realised(shocks, noise, omega, beta, gamma, xi, phi, tau1, tau2, sigma, start=1.0):
    """Returns, their variances and the measures. A day's shock may be an array of paths."""
    days, log_variance = [], np.log(start) + 0 * shocks[0]
    for z, u in zip(shocks, noise, strict=True):
        log_measure = xi + phi * log_variance + tau1 * z + tau2 * (z**2 - 1) + sigma * u
        days.append((np.exp(log_variance / 2) * z, np.exp(log_variance), np.exp(log_measure)))
        log_variance = omega + beta * log_variance + gamma * log_measure
    return np.moveaxis(days, 1, 0)
