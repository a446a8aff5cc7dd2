"""The joint CNN on 430 stocks: one epoch against window-by-window training, and peak memory."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch

import volcore
from volcore.models.cnn import Recipe
from volcore.models.cnn.network import network_inputs
from volcore.models.cnn.stack import CausalStack
from volcore.models.cnn.training import Lesson, Trainer
from volcore.models.nets.devices import one_thread
from volcore.studies.cnn.holdout import hold_out
from volcore.studies.cnn.scores import split_by_date
from windowed_cnn import layers_of, windowed_network

PANEL = "data/stocks/us440_2009_2018.parquet"
JOB = "CNN epoch, 430 stocks"
RECIPE = Recipe()
STUDY_THEN_PEAK = """
import sys, volcore
volcore.cnn_study(volcore.read_prices(sys.argv[1]), jobs=1)
print(*(line for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.fixture(scope="module")
def training_series(shared):
    """The standardised volatility of the stocks and dates that the joint model learns from."""
    histories = volcore.read_prices(shared / PANEL).histories()
    schedule = split_by_date(histories)
    series = [
        network_inputs(schedule.training(history, 0), volcore.Target("rolling"), ())
        for history in hold_out(histories, schedule).others
    ]
    pooled = np.concatenate(series)
    return [(values - pooled.mean()) / pooled.std() for values in series]


def test_epoch(measure, training_series):
    examples = [(values[:-1], values[1:, None]) for values in training_series]
    with one_thread(), torch.inference_mode():
        trainer = Trainer([Lesson(examples)], RECIPE, np.random.default_rng(0), torch.device("cpu"))
        assert measure(JOB, "volcore", lambda: trainer.run(range(1)))[0] is not None


def test_epoch_window_by_window(measure, training_series):
    rng = np.random.default_rng(0)
    runs = [torch.tensor(values, dtype=torch.float32) for values in training_series]
    windows = torch.cat([run.unfold(0, RECIPE.window + 1, 1) for run in runs])
    stack = CausalStack(RECIPE, 1, 1, rng, "cpu")
    network = windowed_network(layers_of(stack), RECIPE.dilations)
    optimiser = torch.optim.Adadelta(network.parameters(), rho=0.95)

    def epoch():
        for rows in torch.from_numpy(rng.permutation(len(windows))).split(1024):
            batch = windows[rows]
            loss = (network(batch[:, None, :-1])[:, 0, -1] - batch[:, -1]).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        return loss.item()

    with one_thread():
        assert measure(JOB, "conv1d, window by window", epoch, target=100, rounds=1) < 0.1


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory in Linux's units")
def test_joint_run_stays_under_1_gb(measure, shared, capsys):
    command = [sys.executable, "-c", STUDY_THEN_PEAK, shared / PANEL]
    run = partial(subprocess.run, command, capture_output=True, text=True, check=True)
    kilobytes = int(
        measure("CNN joint study, 440 stocks", "volcore", run, rounds=1).stdout.split()[1]
    )
    with capsys.disabled():
        print(f"\nCNN joint study, peak memory: {kilobytes / 1024:.0f} MiB")
    assert kilobytes * 1024 < 1e9
