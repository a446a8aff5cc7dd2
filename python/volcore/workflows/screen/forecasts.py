"""The forecast to each expiry, on the basis on which options are quoted."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from volcore.data.history import History
from volcore.data.panel import Panel
from volcore.engine.executors import Jobs
from volcore.engine.problem import MAX_HORIZON, Knowledge, pose
from volcore.engine.statuses import FALLBACK
from volcore.models import registry
from volcore.models.pretrained.horizons import LONGEST
from volcore.models.protocol import Model, PanelModel, trained_until
from volcore.models.target import Target
from volcore.trading.black import DAYS_PER_YEAR
from volcore.trading.calendars import as_quoted
from volcore.workflows.forecast import outlook
from volcore.workflows.replay import least_returns, replay

FIGURES = ["forecast", "lower", "upper"]
COLUMNS = [*FIGURES, "event_move", "model", "status"]


@dataclass
class ToExpiry:
    """Forecasts for rows of `series`, `date`, `last_day` and `sessions`, and keeps the failures."""

    panel: Panel
    histories: list[History]
    model: str | Path | Model | None
    events: Any
    level: float
    seed: int
    jobs: Jobs
    failures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def latest(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`COLUMNS` as `volcore forecast` gives them. Its default model depends on the horizon."""
        model = self._built()
        is_near = rows["sessions"] <= self._reach(model)
        parts = [self._outlook(self.panel, rows[is_near], model)] if is_near.any() else []
        far = rows[~is_near & (rows["sessions"] <= MAX_HORIZON)]
        if len(far) and self.model is None:
            own = list(far["series"].unique())
            fields = {name: frame[own] for name, frame in self.panel.fields.items()}
            parts.append(self._outlook(replace(self.panel, fields=fields), far, None))
        found = pd.concat(parts) if parts else pd.DataFrame()
        return found.reindex(index=rows.index, columns=COLUMNS)

    def earlier(self, rows: pd.DataFrame) -> pd.Series:
        """The forecast as it would have been made on each row's date, or NaN."""
        model, forecasts = self._built(), pd.Series(np.nan, rows.index)
        rows = rows[rows["sessions"] <= self._reach(model)]
        universe = pose(self.panel, Target(), Knowledge(events=self._events_for(model))).universe
        dates = self.panel.main.index.to_numpy().astype("datetime64[D]")[least_returns(model) + 1 :]
        origins = dates[dates >= rows["date"].min()]
        if not len(origins):
            return forecasts
        blocks, _ = replay(model, universe, origins, rows["sessions"].to_numpy(), self.jobs)
        groups = rows.groupby("series").indices
        for block in (block for block in blocks if block.history.name in groups):
            own = rows.iloc[groups[block.history.name]]
            origins = block.history.dates[block.origins]
            at = pd.DatetimeIndex(origins).get_indexer(pd.DatetimeIndex(own["date"]))
            values = block.forecast.value[
                at, np.searchsorted(block.target.horizons, own["sessions"])
            ]
            forecasts[own.index] = np.where(
                (at >= 0) & (block.status[at] < FALLBACK), values, np.nan
            )
        return forecasts * self._to_quoted(rows)

    def _built(self) -> PanelModel:
        default = registry.default_model(self.histories, Target(), has_inputs=False)
        return registry.build(self.model or default, seed=self.seed)

    def _outlook(self, panel: Panel, rows: pd.DataFrame, model: PanelModel | None) -> pd.DataFrame:
        result = outlook(
            panel,
            rows["sessions"].unique().tolist(),
            model,
            target="forward",
            level=self.level,
            events=self._events_for(model),
            seed=self.seed,
            jobs=self.jobs,
        )
        self.failures |= result.failures()
        self.notes += result.notes
        table = result.forecasts.astype({"series": str, "model": str, "status": str})
        found = rows[["series", "sessions"]].join(
            table.set_index(["series", "horizon"]), on=["series", "sessions"]
        )
        found[FIGURES] = found[FIGURES].mul(self._to_quoted(rows), axis=0)
        return found

    def _events_for(self, model: PanelModel | None) -> Any:
        return self.events if model is not None and model.reads_panel else None

    def _to_quoted(self, rows: pd.DataFrame) -> pd.Series:
        per_year = rows["series"].map(self.panel.periods_of).to_numpy(float)
        days = (rows["last_day"] - rows["date"]).dt.days.to_numpy()
        return pd.Series(
            as_quoted(rows["sessions"].to_numpy(), days / DAYS_PER_YEAR, per_year), rows.index
        )

    @staticmethod
    def _reach(model: PanelModel) -> int:
        return LONGEST if trained_until(model) else MAX_HORIZON
