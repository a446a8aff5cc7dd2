"""A set of GARCH models on each series, ranked by BIC."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from volcore.data.halts import traded
from volcore.data.history import History
from volcore.data.readers.frames import Data, as_panel
from volcore.engine.executors import Jobs, run_tasks
from volcore.engine.problem import Knowledge, pose, require_any
from volcore.errors import InputError
from volcore.models.garch.inputs import has_realised_measure, realised_measure
from volcore.models.garch.specification import MEMBERS, Specification, first_order, named
from volcore.models.target import Target
from volcore.report.document import Document, Table
from volcore.report.garch import ranking_table, standings_chart, standings_table
from volcore.report.result import Result
from volcore.wording import in_words, span
from volcore.workflows.garch.fit import fit_specified
from volcore.workflows.garch.result import GarchFit

_MOST_MODELS, _SERIES_SHOWN = 200, 25
_CLOSE = 2  # in BIC: a smaller gap is no evidence
_PATTERNS = {
    "ARCH-LM": "clustering",
    "Joint sign bias": "asymmetry",
    "Ljung-Box": "autocorrelation",
}


class Candidate(NamedTuple):
    specification: Specification
    inputs: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.specification.name + ("-x" if self.inputs else "")


@dataclass(frozen=True, repr=False, eq=False)
class GarchRanking(Result):
    """`fits[series][model]` is each fit, lowest BIC first, and `ranking` has a row for each."""

    fits: Mapping[str, Mapping[str, GarchFit]]
    ranking: pd.DataFrame
    failed_fits: pd.DataFrame
    failed: Mapping[str, str]

    @property
    def best(self) -> dict[str, GarchFit]:
        """By series."""
        return {series: next(iter(fits.values())) for series, fits in self.fits.items()}

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """The estimates of each series' best model."""
        return self._of_the_best(lambda fit: fit.estimates)

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """The tests of each series' best model."""
        return self._of_the_best(lambda fit: fit.diagnostics)

    @property
    def fitted(self) -> pd.DataFrame:
        """By each series' best model: a day's residual, and the volatility expected of that day."""
        columns = ("residuals", "conditional_volatility", "standardised_residuals")
        names = ("residual", "volatility", "standardised_residual")
        return self._of_the_best(
            lambda fit: pd.concat([getattr(fit, c) for c in columns], axis=1, keys=names).dropna()
        )

    @property
    def standings(self) -> pd.DataFrame:
        """By model: how many series it fitted, on how many it is best, and its median gap."""
        by_model = self.ranking.assign(wins=self.ranking["rank"] == 1).groupby("model", sort=False)
        table = by_model.agg(
            series=("series", "size"), wins=("wins", "sum"), median_bic_gap=("bic_gap", "median")
        )
        return table.sort_values(["median_bic_gap", "wins"], ascending=[True, False]).reset_index()

    @property
    def verdict(self) -> str:
        finding = self._verdict_on_many() if len(self.fits) > 1 else self._verdict_on_one()
        return f"{finding} BIC judges the fit to the past; volcore compare tests forecasts."

    def document(self) -> Document:
        body: list[str | Table]
        if len(self.fits) == 1:
            ((series, best),) = self.best.items()
            detail = best.document()
            title, charts = f"GARCH models of {series}", detail.charts
            body = [ranking_table(self.ranking), detail.title, *detail.body]
        else:
            title = f"GARCH models of {len(self.fits):,} series"
            winners = ranking_table(self._winners.head(_SERIES_SHOWN), by_series=True)
            body, charts = (
                [standings_table(self.standings), winners],
                [standings_chart(self.standings)],
            )
            if len(self.fits) > _SERIES_SHOWN:
                body.append(
                    f"{len(self.fits) - _SERIES_SHOWN:,} more series are in --json and --out."
                )
        if len(self.failed_fits):
            series, model, reason = self.failed_fits.iloc[0]
            count = span(len(self.failed_fits), "fit")
            body.append(
                f"Not ranked: {count}, in failed_fits.csv. First, {model} on {series}: {reason}"
            )
        return Document(title, body, self.verdict, charts)

    def facts(self) -> Mapping[str, Any]:
        names = ("ranking", "parameters", "diagnostics", "failed_fits")
        return {name: getattr(self, name) for name in names}

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {**self.facts(), "fitted": self.fitted}

    def failures(self) -> Mapping[str, str]:
        return self.failed

    @property
    def _winners(self) -> pd.DataFrame:
        return self.ranking[self.ranking["rank"] == 1]

    def _of_the_best(self, table: Any) -> pd.DataFrame:
        keys = zip(self._winners["series"], self._winners["model"], strict=True)
        parts = {(series, model): table(self.fits[series][model]) for series, model in keys}
        return pd.concat(parts, names=["series", "model"]).reset_index()

    def _verdict_on_one(self) -> str:
        (best,), models, gaps = self.best.values(), self.ranking["model"], self.ranking["bic_gap"]
        if len(models) == 1:
            finding = f"{models.iloc[0]} is the only model ranked."
        elif close := list(models[gaps < _CLOSE][1:]):
            others = in_words(close) if len(close) < 4 else f"{len(close)} others"
            finding = f"{models.iloc[0]} has the lowest BIC, but is within {_CLOSE} of {others}."
        else:
            finding = (
                f"{models.iloc[0]} has the lowest BIC, {gaps.iloc[1]:,.1f} under {models.iloc[1]}."
            )
        p_values = best.diagnostics["p_value"]
        if left := [pattern for test, pattern in _PATTERNS.items() if p_values[test] < 0.01]:
            finding += f" Its residuals still show {in_words(left)} (p < 0.01)."
        return finding

    def _verdict_on_many(self) -> str:
        most = self.standings.nlargest(1, "wins").iloc[0]
        return (
            f"{most['model']} has the lowest BIC most often, on {most['wins']:,} of "
            f"{len(self.fits):,} series."
        )


def rank_garch(
    data: Data,
    models: str | Iterable[str] | None = None,
    *,
    mean: str | None = None,
    inputs: Any = None,
    jobs: Jobs = None,
) -> GarchRanking:
    """Fit each of `models` to each series' log returns, on the same days, and rank them by BIC.

    By default they are all the recursions with all the distributions; realised GARCH joins where
    the data has realised variance or ranges. `mean` is `constant`, `ar1`, `ar2` and so on, for the
    names that give none. With `inputs`, each model that can take them also runs as `NAME-x`.
    """
    panel = as_panel(data)
    if panel.kind == "volatility":
        raise InputError("GARCH needs prices or returns, and this is a volatility series.")
    problem = pose(panel, Target(), Knowledge(inputs), within_inputs=True)
    candidates = _candidates(models, mean, problem.universe.inputs)
    tasks = [
        partial(_fit_each, history, candidates, models is None) for history in problem.histories
    ]
    fits, rows, failed_fits, failed = {}, [], [], dict(problem.failures)
    for history, (own, reasons) in zip(problem.histories, run_tasks(tasks, jobs), strict=True):
        if not own:
            failed[history.name] = next(iter(reasons.values()))
            continue
        fits[history.name] = own
        rows += _ranked(history, own)
        failed_fits += [(history.name, *each) for each in reasons.items()]
    require_any(rows, failed)
    settings = {"source": panel.source, "models": [each.name for each in candidates], "mean": mean}
    return GarchRanking(
        fits,
        pd.DataFrame(rows),
        pd.DataFrame(failed_fits, columns=["series", "model", "reason"]),
        failed,
        settings=settings | {"inputs": problem.universe.inputs},
        reading=problem.reading,
    )


def _candidates(
    models: str | Iterable[str] | None, mean: str | None, inputs: tuple[str, ...]
) -> list[Candidate]:
    if not (usual := named("garch" if mean in (None, "zero") else f"{mean}-garch")):
        raise InputError(f"The mean must be zero, constant, or ar1, ar2 and so on, not {mean!r}.")
    if models is None:
        models = [each.name for each in first_order()]
    names = models.split(",") if isinstance(models, str) else list(models)
    if not 1 <= len(names) <= _MOST_MODELS:
        raise InputError(f"Give from 1 to {_MOST_MODELS} models, not {len(names):,}.")
    candidates = []
    for name in (str(name).strip() for name in names):
        if not (specification := named(name.removesuffix("-x"))):
            raise InputError(
                f"{name!r} is no GARCH model. Choose from {', '.join(MEMBERS)}, with -t, -skew-t "
                "or -ged for other shocks."
            )
        specification = specification._replace(
            mean_terms=specification.mean_terms or usual.mean_terms
        )
        takes_inputs = bool(inputs) and MEMBERS[specification.model].open
        if not name.endswith("-x"):
            candidates.append(Candidate(specification))
        elif not takes_inputs:
            raise InputError(f"{name} needs outside inputs, and a model that takes them.")
        if takes_inputs:
            candidates.append(Candidate(specification, inputs))
    if inputs and not any(each.inputs for each in candidates):
        raise InputError("None of these models takes outside inputs.")
    return list(dict.fromkeys(candidates))


def _fit_each(
    history: History, candidates: Sequence[Candidate], is_default: bool
) -> tuple[dict[str, GarchFit], dict[str, str]]:
    """The fits, lowest BIC first, and the reason for each model that has none."""
    history, inputs = traded(history), {name for each in candidates for name in each.inputs}
    table = pd.DataFrame({**history.fields, **realised_measure(history)})
    table.index = pd.DatetimeIndex(history.dates, name="date")
    returns = pd.Series(history.returns, table.index, name=history.name)
    begun = max((int(table[name].notna().to_numpy().argmax()) for name in inputs), default=0)
    begun += max(each.specification.lags for each in candidates)
    fits, reasons = {}, {}
    for candidate in candidates:
        specification, columns = candidate.specification, list(candidate.inputs)
        if specification.model == "realised":
            columns = ["realised_variance"]
            if not has_realised_measure(history):
                if not is_default:
                    reasons[candidate.name] = "It needs realised variance, or highs and lows."
                continue
        rows = slice(begun - specification.lags, None)
        given = table[columns].ffill()[rows] if columns else None
        try:
            fit = fit_specified(specification, returns[rows], given, None, history.periods_per_year)
        except InputError as error:
            reasons[candidate.name] = str(error)
            continue
        if not np.isfinite(fit.bic):
            reasons[candidate.name] = "The series never moves."
        elif not fit.converged:
            reasons[candidate.name] = f"Search {fit.stop_reason}."
        elif fit.overstates_variance:
            reasons[candidate.name] = "Its variances are over twice the squared residuals."
        else:
            fits[candidate.name] = fit
    return dict(sorted(fits.items(), key=lambda item: item[1].bic)), reasons


def _ranked(history: History, fits: Mapping[str, GarchFit]) -> list[dict[str, Any]]:
    lowest = min(fit.bic for fit in fits.values())
    return [
        {
            "series": history.name,
            "date": history.dates[-1],
            "model": name,
            "rank": rank,
            "observations": fit.observations,
            "parameters": fit.free_parameters,
            "loglikelihood": fit.loglikelihood,
            "aic": fit.aic,
            "bic": fit.bic,
            "bic_gap": fit.bic - lowest,
            "persistence": fit.persistence,
            "half_life": fit.half_life,
            "volatility": fit.forecast(1).iloc[0],
        }
        for rank, (name, fit) in enumerate(fits.items(), 1)
    ]
