"""Chunks of series, other executors and a real Dask cluster all give what threads give."""

import json
import multiprocessing
import pickle
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest

import volcore
from doomed_model import KillsItsWorker
from simulate import prices
from volcore.engine import archive, run

PANEL = pd.concat(
    [prices(900 - 90 * i, i, f"S{i}", pd.Timestamp(2001, 1 + i, 1)) for i in range(7)],
    axis=1,
    sort=True,
)
MODELS = ["gjr", "har"]


def in_order(table, *keys):
    table = table.astype({"series": str, "model": str})
    return table.sort_values(["series", "model", "horizon", *keys], ignore_index=True)


@pytest.fixture(scope="module")
def on_threads():
    return volcore.compare(PANEL, MODELS, risk=True, jobs=2)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
    ) as client:
        yield client


class CountingPool(ThreadPoolExecutor):
    submitted = 0

    def submit(self, task):
        self.submitted += 1
        return super().submit(task)


def test_a_large_table_is_spilt_to_disk_and_never_made_again(on_threads, monkeypatch, tmp_path):
    monkeypatch.setattr(run, "SERIES_PER_CHUNK", 3)
    monkeypatch.setattr(archive, "MEMORY_BYTES", 1000)
    with CountingPool(2) as pool:
        chunked = volcore.compare(PANEL, MODELS, risk=True, jobs=pool)
    assert pool.submitted
    monkeypatch.setattr(run, "walk", None)
    pd.testing.assert_frame_equal(chunked.scores, on_threads.scores, rtol=1e-10)
    for name, keys in {"forecasts": ["origin"], "risk": ["origin"], "risk_backtests": []}.items():
        ours, theirs = (in_order(getattr(each, name), *keys) for each in (chunked, on_threads))
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    assert pickle.loads(pickle.dumps(chunked)).scores.equals(chunked.scores)
    chunked.save(tmp_path)
    assert len(pd.read_csv(tmp_path / "forecasts.csv")) == len(on_threads.forecasts)


def test_spilt_forecasts_take_no_memory(monkeypatch):
    def held():
        tracemalloc.start()
        result = volcore.compare(PANEL, ["ewma"], range(1, 31), jobs=1)
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size / len(result.forecasts)

    held()  # loads the modules
    in_memory = held()
    monkeypatch.setattr(archive, "MEMORY_BYTES", 0)
    held()
    assert in_memory - held() == pytest.approx(3 * 8, abs=2)  # a forecast and its two bounds


def test_spawned_processes(on_threads):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert volcore.compare(PANEL, MODELS, jobs=pool).forecasts.equals(on_threads.forecasts)
        study = volcore.fit_nprvm(PANEL["S0"], train=50, jobs=pool)
    assert study.forecasts.equals(volcore.fit_nprvm(PANEL["S0"], train=50).forecasts)


def test_the_command_runs_on_dask(client, cli, tmp_path):
    PANEL.to_csv(tmp_path / "panel.csv")
    arguments = ["compare", tmp_path / "panel.csv", "--models", "gjr,har", "--json"]
    local = json.loads(cli(*arguments).stdout)
    remote = json.loads(cli(*arguments, "--scheduler", client.scheduler.address).stdout)
    assert remote["scores"] == local["scores"]
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_a_killed_worker_loses_nothing(client, on_threads, tmp_path):
    models = [KillsItsWorker(tmp_path / "claim"), "har"]
    result = volcore.compare(PANEL, models, jobs=client.get_executor(pure=False))
    assert (tmp_path / "claim").exists()
    assert result.forecasts.equals(on_threads.forecasts)


def test_a_bad_scheduler_address_is_named(cli):
    pytest.importorskip("distributed")
    result = cli("compare", "--market", "ftse", "--scheduler", "nonsense://127.0.0.1:1", status=2)
    assert "No Dask scheduler answers at nonsense://127.0.0.1:1" in result.stderr
