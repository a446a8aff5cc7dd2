"""The CNN study: next-day forecasts of trailing volatility, on series held out of training."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from volcore.data.bundled import load_market
from volcore.data.halts import traded
from volcore.data.history import History
from volcore.data.readers.frames import Data, as_panel
from volcore.engine.executors import Jobs
from volcore.engine.walk import FailedFit
from volcore.errors import InputError
from volcore.models.arima import Arima
from volcore.models.cnn import IndividualCnn, JointCnn, Recipe, TrainedCnn, load
from volcore.models.cnn.forecasters import days_needed
from volcore.models.cnn.trained import INDIVIDUAL, JOINT
from volcore.models.destination import require_destination
from volcore.models.pretrained import PooledNetwork
from volcore.models.pretrained.surroundings import is_daily
from volcore.models.protocol import PooledForecaster
from volcore.models.target import Target
from volcore.report.document import Document
from volcore.studies.cnn.holdout import PAPER_STOCKS, hold_out
from volcore.studies.cnn.report import score_heat_maps, score_table
from volcore.studies.cnn.scores import TRAIN_SHARE, split_by_date
from volcore.studies.cnn.split import SplitStudy, forecast_with_baselines

COMPLETED = "known-returns-net"  # the pooled network gives known-returns its unknown day
#: Each mode's rows of the table, beside the baselines.
_MODES = {
    "individual": [INDIVIDUAL],
    "joint": [JOINT],
    "all": [INDIVIDUAL, Arima.name, JOINT, COMPLETED],
}


def cnn_study(
    data: Data | None = None,
    mode: str | None = None,
    holdout: str | Sequence[str] | None = None,
    *,
    model: str | Path | TrainedCnn | None = None,
    save: str | Path | None = None,
    vol_window: int | None = None,
    train_share: float = TRAIN_SHARE,
    seed: int = 0,
    device: str = "auto",
    jobs: Jobs = None,
    progress: bool | None = None,
    **recipe: Any,
) -> "CnnStudy":
    """Train on the first `train_share` of the dates, and test on the `holdout` series' rest.

    `data` defaults to the bundled stocks. `mode` is `joint`, `individual` or `all`; by default,
    joint unless there is only one series.
    `recipe` takes `depth`, `filters`, `window`, `optimiser`, `learning_rate` and `epochs`, and
    `vol_window` is the volatility's own window, 21 by default. A saved `model` is scored as it is,
    in place of training that row. `save` names a file for the result's `model`.
    """
    if mode is not None and mode not in _MODES:
        raise InputError(f"The mode must be one of {', '.join(_MODES)}, not {mode!r}.")
    if save:
        require_destination(save, model)
    saved = load(model) if isinstance(model, str | Path) else model
    panel = load_market("stocks") if data is None else as_panel(data)
    if mode is None:
        individual = saved.name == INDIVIDUAL if saved else len(panel.names) == 1
        mode = "individual" if individual else "joint"
    target = Target("rolling", window=vol_window or (saved.target if saved else Target()).window)
    ready: dict[str, Any] = {saved.name: saved.aimed_at(target)} if saved else {}
    rows = list(dict.fromkeys([*_MODES[mode], *ready]))
    if saved and recipe and len(rows) == 1:
        raise InputError(f"A saved model is not trained again, so drop {', '.join(recipe)}.")
    chosen = Recipe(**recipe) if recipe or not saved else saved.recipe

    histories = panel.histories()
    if panel.kind == "volatility" or not all(map(is_daily, histories)):
        rows = [row for row in rows if row != COMPLETED]
    schedule = split_by_date(histories, train_share, days_needed(histories[0], target, chosen))
    needs_others = any(row in rows and row not in ready for row in (JOINT, COMPLETED))
    if holdout is None:
        holdout = _obvious_holdout(panel.names, saved, needs_others)
    series = hold_out(histories, schedule, [holdout] if isinstance(holdout, str) else holdout)
    if needs_others and not series.others:
        raise InputError(
            "The joint model learns from the series that are not held out, and none is left. "
            "Give more series, or use the mode individual."
        )
    if saved and saved.trained_until >= max(history.dates[-2] for history in series.tested):
        raise InputError(
            f"The model was trained up to {saved.trained_until}, which leaves no day to test it on."
        )

    training: dict[str, Any] = {"seed": seed, "device": device, "progress": progress}
    learners: dict[str, tuple[PooledForecaster, Sequence[History]]] = {
        INDIVIDUAL: (IndividualCnn(chosen, **training), series.tested),
        JOINT: (JointCnn(chosen, **training), series.others),
        COMPLETED: (PooledNetwork(COMPLETED, **training), series.others),
    }
    for row, (learner, taught) in learners.items():
        if row in rows and row not in ready:
            spans = [traded(schedule.training(history, 0)) for history in taught]
            ready[row] = learner.fit_pooled(spans, target)
    models = [ready.get(row) or Arima() for row in rows]
    forecasts, failed_fits = forecast_with_baselines(models, series.tested, target, schedule, jobs)
    trained = {each.name: each for each in models if isinstance(each, TrainedCnn)}
    settings = {
        "mode": mode,
        "source": panel.source,
        "holdout": [history.name for history in series.tested],
        "training_series": len(trained[JOINT].trained_on) if JOINT in trained else 0,
        "split": schedule.cutoffs[0],
        "train_share": train_share,
        "vol_window": None if panel.kind == "volatility" else target.window,
        "saved_model": saved and saved.name,
        "device": device,
        "seed": seed,
        **asdict(chosen),
    }
    study = CnnStudy(
        forecasts, series.unfit, trained, failed_fits, settings=settings, reading=panel.reading
    )
    if save:
        study.model.save(save)
    return study


def _obvious_holdout(
    names: list[str], saved: TrainedCnn | None, needs_others: bool
) -> list[str] | None:
    """The series that a saved model is for, or all of a few. None leaves it to `hold_out`."""
    if saved and saved.name == INDIVIDUAL:
        return [name for name in saved.networks if name in names] or list(saved.networks)
    if saved:
        return [name for name in names if name not in saved.trained_on] or names
    return names if len(names) <= len(PAPER_STOCKS) and not needs_others else None


@dataclass(frozen=True, repr=False, eq=False)
class CnnStudy(SplitStudy):
    """`models` holds the CNNs by name."""

    models: Mapping[str, TrainedCnn]
    failed_fits: Sequence[FailedFit]

    @property
    def model(self) -> TrainedCnn:
        """The joint model if the study has one, else the individual one."""
        return self.models.get(JOINT) or self.models[INDIVIDUAL]

    def facts(self) -> dict[str, Any]:
        restarts = {name: model.restarts for name, model in self.models.items()}
        return super().facts() | {"restarts": restarts, "failed_fits": self.failed_fits}

    def document(self) -> Document:
        window = self.settings["vol_window"]
        subject = f"{window}-day volatility" if window else "volatility"
        return Document(
            f"CNN study: tomorrow's {subject}",
            [self._design(), *score_table(self.table, window), "\n".join(self._mishaps())],
            self.verdict,
            score_heat_maps(self.scores),
        )

    def _design(self) -> str:
        settings, names = self.settings, self.settings["holdout"]
        listed = ", ".join(names) if len(names) <= 2 * len(PAPER_STOCKS) else f"{len(names)} series"
        until = max(settings["split"], *(model.trained_until for model in self.models.values()))
        last = self.forecasts["origin"].max()
        lines = [f"Tested on {listed}, from {until} to {last:%Y-%m-%d}."]
        for name, model in self.models.items():
            recipe = model.recipe
            if name == settings["saved_model"]:
                source = f"was trained earlier, on {len(model.trained_on)} series"
            elif name == JOINT:
                source = f"learnt from the other {settings['training_series']} series"
            else:
                source = "learnt from each tested series alone,"
            lines.append(
                f"{name} {source} up to {model.trained_until} ({recipe.depth} × {recipe.filters} "
                f"filters, {recipe.epochs} epochs)."
            )
        if COMPLETED in self.scores["model"].to_numpy():
            lines.append(
                f"{COMPLETED} is known-returns, with the unknown day's variance from the "
                "architecture of pretrained, trained afresh on the same days of the other series."
            )
        return "\n".join(lines)

    def _mishaps(self) -> list[str]:
        restarts = [
            f"{name}: a network died in training and was restarted ({model.restarts} in all)."
            for name, model in self.models.items()
            if model.restarts
        ]
        return restarts + [
            f"{fit.model} fell back to no change on {fit.series}: {fit.reason}"
            for fit in self.failed_fits
        ]
